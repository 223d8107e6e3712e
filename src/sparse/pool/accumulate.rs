//! Combines the items that meet in each cell of a band into a *total*: their sum, or the greatest of them.
//!
//! Where the items outnumber the cells, each cell has a total, and items are combined a chunk at a time as they are
//! routed. Otherwise all items are routed first, and only the cells that got one have a total, numbered by `rank`.

use super::band::Band;
use super::job::Job;
use super::route::{Bins, Router};
use crate::dense::parts::elementwise::{clear, fill};
use crate::dtype::Dtype;
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::simd::instructions::f64x2_pmax;
use crate::simd::{self, Element, Float};
use crate::sparse::csr::Csr;
use crate::sparse::norm;
use crate::sparse::rank::{self, rank};
use crate::sparse::sum::{add_each, restore_lost};
use crate::sparse::windows::Problem;

/// A plain sum of this many terms is as accurate as a float64 result must be.
const MOST_PLAIN_TERMS: usize = 8192;

/// No sum overflows whose terms are divided by this.
pub const HEADROOM: f64 = (1_u64 << 32) as f64;

/// What a band has gathered. Each array has an item for each key.
pub struct Totals<'a> {
    /// The cells, counted from the band's first. They ascend.
    pub keys: &'a [u64],
    /// The greatest value times the problem's sign, the sum, or the sum of a norm.
    pub values: &'a mut [f64],
    /// For a norm, its scale. For an average of which some sum `has_overflowed`, the sum over `HEADROOM`.
    pub scales: &'a [f64],
    pub has_overflowed: bool,
    /// The entries in the window. A sum counts them only if cells may be missing.
    pub entries: &'a [f64],
    /// Those of them that are missing cells, if there may be such.
    pub missing: &'a [u32],
    /// For the step that finishes them.
    pub spare: [&'a mut [f64]; 2],
}

/// What one pass over a band's items makes of them.
#[derive(Clone, Copy)]
enum Pass<'a> {
    /// The greatest of the values times this.
    Greatest(f64),
    GreatestMagnitude,
    /// The sum of the values times this.
    Sum(f64),
    /// The sum of a norm, given p and each total's scale.
    Powers(f64, &'a [f64]),
}

/// A band's items, which can be combined several times.
struct Accumulator<'a> {
    problem: &'a Problem<'a>,
    band: &'a Band,
    router: Router<'a>,
    /// For each item, the number of its total. None if that is its key.
    ranks: Option<&'a [u64]>,
    /// Whether the router holds all items, with values that no pass has changed.
    is_routed: bool,
    /// For each total, what its sum has rounded away. None where a plain sum will do.
    lost: Option<&'a mut [f64]>,
    entries: &'a mut [f64],
    missing: &'a mut [u32],
}

fn is_ranked(band: &Band) -> bool {
    2 * band.cell_count() > band.most_items()
}

/// The most items that are held at once, and the most totals. One total is for the items that have no destination.
#[inline(never)]
fn capacities(band: &Band) -> [u64; 2] {
    if is_ranked(band) { [band.most_items(); 2] } else { [Router::chunk_items(band) as u64, band.cell_count() + 1] }
}

/// The scratch space that `totals` takes.
pub fn scratch_bytes(band: &Band) -> u64 {
    let [items, totals] = capacities(band);
    let (ranks, keys) = (Scratch::room_for(8 * items), Scratch::room_for(8 * totals));
    // Ranking is over before the seven other arrays of the totals are taken, so they share their space.
    let shared = (7 * keys).max(rank::scratch_bytes(rank::WORDS_PER_KEY * (items + 1)));
    Router::scratch_bytes(band, items) + ranks + keys + shared
}

#[inline(never)]
pub fn totals<'a>(
    job: &'a Job,
    bins: Option<&'a Bins>,
    src: &'a Csr,
    band: &'a Band,
    mut scratch: Scratch<'a>,
) -> Totals<'a> {
    let (problem, [items, most_totals], is_ranked) = (job.problem, capacities(band), is_ranked(band));
    let mut router = Router::new(job, bins, src, band, items as usize, &mut scratch);
    let (ranks, keys) = (scratch.take(items as usize), scratch.take::<u64>(most_totals as usize));
    let count = if is_ranked {
        router.route_all(band);
        // SAFETY: the router gives no key above the number of the band's cells.
        unsafe { rank(router.items().0, band.cell_count(), ranks, keys, scratch.lend()) }
    } else {
        keys.iter_mut().zip(0..).for_each(|(key, cell)| *key = cell);
        keys.len()
    };

    let mut floats = || scratch.take::<f64>(count);
    let (values, scales, lost, taps, room) = (floats(), floats(), floats(), floats(), floats());
    let (entries, missing, is_float64) = (scratch.take(count), scratch.take(count), problem.result == Dtype::Float64);
    let ranks = is_ranked.then_some(&*ranks);
    let mut items = Accumulator { problem, band, router, ranks, is_routed: is_ranked, lost: None, entries, missing };
    let mut has_overflowed = false;
    match problem.reduction {
        Reduction::Max { .. } | Reduction::Min => items.combine(Pass::Greatest(problem.sign()), values),
        Reduction::Average(_) => {
            items.lost = (is_float64 && band.entries.len() > MOST_PLAIN_TERMS).then_some(lost);
            items.combine(Pass::Sum(1.0), values);
            has_overflowed = job.is_forward() && is_float64 && !values.iter().all(|sum| sum.is_finite());
            if has_overflowed {
                items.combine(Pass::Sum(1.0 / HEADROOM), scales);
            }
        }
        Reduction::Norm { p } => {
            items.combine(Pass::GreatestMagnitude, scales);
            items.lost = Some(lost);
            items.combine(Pass::Powers(p, scales), values);
        }
    }
    let keys = keys[..count].strip_suffix(&[band.cell_count()]).unwrap_or(&keys[..count]);
    Totals { keys, values, scales, has_overflowed, entries: items.entries, missing: items.missing, spare: [taps, room] }
}

impl Accumulator<'_> {
    #[inline(never)]
    fn combine(&mut self, pass: Pass, totals: &mut [f64]) {
        let Self { problem, band, router, entries, missing, lost, .. } = self;
        let (is_sum, changes_values) = match pass {
            Pass::Greatest(_) => (false, false),
            Pass::GreatestMagnitude => (false, true),
            Pass::Sum(factor) => (true, factor != 1.0),
            Pass::Powers(..) => (true, true),
        };
        let needs_preparing = changes_values || problem.ignore.is_some();
        let neutral = if is_sum { 0.0 } else { f64::NEG_INFINITY };
        fill(totals, neutral);
        lost.iter_mut().for_each(|lost| clear(lost));
        if needs_preparing || !is_sum {
            clear(entries);
        }
        if needs_preparing {
            clear(missing);
        }

        let is_plain_sum = is_sum && !needs_preparing && lost.is_none();
        let mut combine_held = |numbers: &[u64], values: &mut [f64], totals: &mut [f64]| {
            if needs_preparing {
                for (&number, value) in numbers.iter().zip(&mut *values) {
                    let (number, is_missing) = (number as usize, problem.is_missing(*value));
                    // `keep_greatest` counts the entries itself.
                    entries[number] += f64::from(u8::from(is_sum));
                    missing[number] += u32::from(is_missing);
                    *value = match pass {
                        Pass::Greatest(sign) if is_missing => neutral * sign,
                        _ if is_missing => neutral,
                        Pass::Greatest(_) => *value,
                        Pass::GreatestMagnitude => value.abs(),
                        Pass::Sum(factor) => *value * factor,
                        Pass::Powers(p, scales) => norm::term(p, scales[number], *value),
                    };
                }
            }
            match pass {
                Pass::Greatest(sign) => keep_greatest(numbers, values, sign, totals, entries),
                Pass::GreatestMagnitude => keep_greatest(numbers, values, 1.0, totals, entries),
                Pass::Sum(_) | Pass::Powers(..) => add_each(numbers, values, totals, lost.as_deref_mut()),
            }
        };
        if let Some(ranks) = self.ranks {
            if !std::mem::take(&mut self.is_routed) {
                router.route_all(band);
            }
            combine_held(ranks, router.items().1, totals);
        } else {
            for first in band.entries.clone().step_by(router.chunk_entries()) {
                router.clear();
                router.route_chunk(first..band.entries.end, is_plain_sum.then_some(&mut *totals));
                let (keys, values) = router.items();
                combine_held(keys, values, totals);
            }
        }
        restore_lost(totals, lost.as_deref().unwrap_or_default());
    }
}

/// Raises each total to its values times `sign`, or makes it NaN, and counts those values in `entries`.
#[inline(never)]
fn keep_greatest(numbers: &[u64], values: &[f64], sign: f64, totals: &mut [f64], entries: &mut [f64]) {
    let entries = &mut entries[..totals.len()];
    for (&number, value) in numbers.iter().zip(values) {
        // On vectors this has no branch. A mask of all ones is a NaN.
        let (total, value) = (&mut totals[number as usize], (sign * value).splat());
        *total = simd::first_f64(simd::or(f64x2_pmax(total.splat(), value), <f64 as Float>::is_nan(value)));
        entries[number as usize] += 1.0;
    }
}
