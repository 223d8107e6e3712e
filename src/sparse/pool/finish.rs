//! Turns the totals of a band into results. This is where the absent cells of a window get their say.

use super::accumulate::{HEADROOM, Totals};
use super::band::Band;
use super::job::{Job, divide};
use crate::dense::ops::missing::step_off;
use crate::dense::parts::elementwise::{apply, update_with};
use crate::reduction::{Per, Reduction};
use crate::simd::{self, Element, Float};
use crate::sparse::csr::Builder;
use crate::sparse::norm;
use crate::sparse::windows::Problem;

/// Replaces the entries of `to` with the band's results, zeros included.
#[inline(never)]
pub fn write(job: &Job, band: &Band, totals: Totals, to: &mut Builder) {
    let Totals { keys, values, scales, has_overflowed, entries, missing, spare: [taps, room] } = totals;
    let problem = job.problem;
    to.write(job.mapping.rows().dst_pitch, band.cells.start, keys, values, &mut |row, columns, first, values| {
        let (entries, missing, scales) = (&entries[first..], &missing[first..], &scales[first..]);
        let needs_taps = match problem.reduction {
            Reduction::Max { .. } | Reduction::Min => true,
            Reduction::Average(_) | Reduction::Norm { .. } => problem.ignore.is_some(),
        };
        if needs_taps {
            job.windows.count_taps(row, columns, false, taps);
        }
        let present =
            |i: usize| (if problem.absent_is_missing() { entries[i] } else { taps[i] }) - f64::from(missing[i]);

        match problem.reduction {
            Reduction::Max { .. } | Reduction::Min => finish_greatest(problem, values, taps, entries, room),
            // A gradient was divided before it was routed.
            Reduction::Average(per) if !job.is_forward() || (per == Per::Fixed(1.0) && !has_overflowed) => {}
            Reduction::Average(per) => {
                let (divisors, ignore) =
                    (job.divisors(row, columns, room), problem.ignore.filter(|_| per.fixed().is_none()));
                if ignore.is_some() {
                    divisors.iter_mut().enumerate().for_each(|(i, divisor)| *divisor = *divisor - taps[i] + present(i));
                }
                divide(values, divisors);
                if has_overflowed {
                    for (i, value) in values.iter_mut().enumerate().filter(|(_, value)| !value.is_finite()) {
                        *value = scales[i] / divisors[i] * HEADROOM;
                    }
                }
                if let Some(ignore) = ignore {
                    step_off(ignore, problem.result, values);
                }
            }
            Reduction::Norm { p } => {
                values.iter_mut().zip(scales).for_each(|(sum, &scale)| *sum = norm::norm(p, scale, *sum));
            }
        }
        if let Some(ignore) = problem.ignore {
            for (i, value) in values.iter_mut().enumerate().filter(|&(i, _)| present(i) == 0.0) {
                // A window with no taps is left to JavaScript, which also finds those that are in no band.
                *value = if taps[i] > 0.0 { ignore } else { 0.0 };
            }
        }
    });
}

/// Raises each total to 0 if its window has an absent cell or no cell, or with ReLU. Then it undoes the sign.
#[inline(never)]
fn finish_greatest(problem: &Problem, totals: &mut [f64], taps: &[f64], entries: &[f64], room: &mut [f64]) {
    let mask = |is_set: bool| simd::splat_i32(-i32::from(is_set));
    let (always, if_absent) = (mask(problem.reduction.has_relu()), mask(!problem.absent_is_missing()));
    let (sign, has_zero) = (problem.sign().splat(), &mut room[..totals.len()]);
    apply(Some(&taps[..totals.len()]), Some(&entries[..totals.len()]), has_zero, |taps, entries| {
        let gives_zero = simd::or(always, f64::equal(taps, simd::zeros()));
        simd::or(gives_zero, simd::and(if_absent, f64::less(entries, taps)))
    });
    update_with(totals, has_zero, |totals, has_zero| {
        let raised = simd::and_not(totals, simd::and(has_zero, f64::less(totals, simd::zeros())));
        // Adding 0 turns -0 into 0, and changes nothing else.
        f64::add(f64::mul(sign, raised), simd::zeros())
    });
}
