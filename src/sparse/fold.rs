//! The kernel of sparse pooling: folds the items that meet in each cell of a band, and writes the results.
//!
//! ```text
//! for item in send(band.entries):
//!     total[slot(item.key)] += item.value         or max
//! for cell in slots:
//!     write(cell, total[cell] / taps(cell))       or max with 0, if the window has an absent cell
//! ```
//!
//! Where items outnumber the cells, each cell has a slot and items are folded as they come. Otherwise only the
//! cells that get an item have one, which is their rank.

use super::axes::Axes;
use super::bands::Band;
use super::fours::{in_fours, item};
use super::rank::{self, rank};
use super::result::Arrays;
use super::send::{Sender, Weigh};
use super::values::{add_exactly, exact_sum};
use super::{Csr, Rule, lanes, norm};
use crate::dense::parts::elementwise::{apply, clear, fill, update_with};
use crate::dtype::Dtype;
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::simd::{self, Element, Float};

/// A plain sum of this many terms is as accurate as a float64 result must be.
const MOST_PLAIN_TERMS: usize = 8192;

/// No sum overflows whose terms are divided by this.
const HEADROOM: f64 = (1_u64 << 32) as f64;

pub struct Folder<'a> {
    pub rule: &'a Rule<'a>,
    pub src: &'a Csr<'a>,
    /// From the source to the result.
    pub axes: &'a Axes,
    /// From the outputs to their cells.
    pub outputs: &'a Axes,
}

/// What is folded.
#[derive(Clone, Copy)]
enum Pass<'a> {
    /// The greatest of the values times this.
    Greatest(f64),
    GreatestMagnitude,
    /// The sum of the values times this.
    Sum(f64),
    /// The sum of a norm, given p and each slot's scale.
    Powers(f64, &'a [f64]),
}

/// A band's items and their slots, which can be folded several times.
struct Slots<'a> {
    rule: &'a Rule<'a>,
    band: &'a Band,
    sender: Sender<'a>,
    of_items: &'a mut [u64],
    is_ranked: bool,
    /// Whether the sender holds all items, unchanged.
    is_sent: bool,
    /// For each slot, what its sum has lost, or None where a plain sum will do.
    lost: Option<&'a mut [f64]>,
    /// For each slot, its entries and how many of those are missing cells, where a pass counts them.
    entries: &'a mut [f64],
    missing: &'a mut [u32],
}

fn is_ranked(band: &Band) -> bool {
    2 * band.span() > band.most_items()
}

/// The most items that are held at once, and the most slots.
fn capacities(band: &Band) -> [u64; 2] {
    if is_ranked(band) { [band.most_items(); 2] } else { [Sender::chunk_items(band) as u64, band.span() + 1] }
}

impl Folder<'_> {
    /// The scratch space that `run` takes.
    pub fn scratch_bytes(band: &Band) -> u64 {
        let [items, slots] = capacities(band);
        // Ranking is over before the slots' arrays are taken.
        let for_slots = (7 * Scratch::room_for(8 * slots)).max(rank::scratch_bytes(rank::WORDS_PER_KEY * (items + 1)));
        Sender::scratch_bytes(band, items) + Scratch::room_for(8 * items) + Scratch::room_for(8 * slots) + for_slots
    }

    /// # Safety
    /// `to` has the room of `band`, which nothing else uses meanwhile.
    #[inline(never)]
    pub unsafe fn run(&self, band: &Band, to: &mut Arrays, mut scratch: Scratch) {
        let (rule, is_forward, [items, most_slots]) = (self.rule, self.axes.rows().is_forward, capacities(band));
        let weigh: &Weigh = &|row, columns, values, taps| self.divide(row, columns, values, taps);
        let mut scratch = scratch.lend();
        let source = (self.src, self.axes, (!is_forward).then_some(weigh));
        let mut sender = Sender::new(source, band, items as usize, &mut scratch);
        let (of_items, keys) = (scratch.take(items as usize), scratch.take::<u64>(most_slots as usize));
        let is_ranked = is_ranked(band);
        let count = if is_ranked {
            sender.send_all(band);
            // SAFETY: the sender's keys are the band's cells, or their number.
            unsafe { rank(&sender.keys[..sender.count], band.span(), of_items, keys, scratch.lend()) }
        } else {
            keys.iter_mut().zip(0..).for_each(|(key, cell)| *key = cell);
            keys.len()
        };

        let [totals, others, lost, taps, padded] = [(); 5].map(|()| scratch.take::<f64>(count));
        let is_norm = matches!(rule.reduction, Reduction::Norm { .. });
        let is_float64 = rule.result == Dtype::Float64;
        let lost = (is_norm || (is_float64 && band.entries.len() > MOST_PLAIN_TERMS)).then_some(lost);
        let (entries, missing) = (scratch.take(count), scratch.take(count));
        let mut slots = Slots { rule, band, sender, of_items, is_ranked, is_sent: is_ranked, lost, entries, missing };
        let mut has_overflowed = false;
        match rule.reduction {
            Reduction::Max { .. } | Reduction::Min => slots.fold(Pass::Greatest(rule.sign()), totals),
            Reduction::Average { .. } => {
                slots.fold(Pass::Sum(1.0), totals);
                has_overflowed = is_forward && is_float64 && !totals.iter().all(|total| total.is_finite());
                if has_overflowed {
                    slots.fold(Pass::Sum(1.0 / HEADROOM), others);
                }
            }
            Reduction::Norm { p } => {
                slots.fold(Pass::GreatestMagnitude, others);
                slots.fold(Pass::Powers(p, others), totals);
            }
        }

        let mut finish = |row: usize, columns: &[u32], first: usize, totals: &mut [f64]| {
            let (entries, missing, others) = (&slots.entries[first..], &slots.missing[first..], &others[first..]);
            if rule.ignore.is_some() || matches!(rule.reduction, Reduction::Max { .. } | Reduction::Min) {
                self.outputs.count_taps(row, columns, false, taps);
            }
            match rule.reduction {
                Reduction::Max { .. } | Reduction::Min => finish_greatest(rule, totals, [taps, entries], padded),
                Reduction::Average { divisor, .. } if !is_forward || (divisor == Some(1.0) && !has_overflowed) => {}
                Reduction::Average { divisor, .. } => {
                    let divisors = self.divisors(row, columns, padded);
                    if rule.ignore.is_some() && divisor.is_none() {
                        for (i, divisor) in divisors.iter_mut().enumerate() {
                            *divisor = *divisor - taps[i] + live_cells(rule, taps[i], entries[i], missing[i]);
                        }
                    }
                    divide(totals, divisors);
                    for i in (0..if has_overflowed { totals.len() } else { 0 }).rev() {
                        if !totals[i].is_finite() {
                            totals[i] = others[i] / divisors[i] * HEADROOM;
                        }
                    }
                }
                Reduction::Norm { p } => {
                    totals.iter_mut().zip(others).for_each(|(sum, &scale)| *sum = norm::norm(p, scale, *sum));
                }
            }
            if let Some(ignore) = rule.ignore {
                for (i, total) in totals.iter_mut().enumerate() {
                    if taps[i] > 0.0 && live_cells(rule, taps[i], entries[i], missing[i]) == 0.0 {
                        *total = ignore;
                    }
                }
            }
        };
        // The last slot may be that of the items with no destination.
        let keys = keys[..count].strip_suffix(&[band.span()]).unwrap_or(&keys[..count]);
        // SAFETY: the caller's promise.
        unsafe { to.write((rule.result, self.axes.rows().dst_pitch), (band.cells.start, keys), totals, &mut finish) };
    }

    /// Divides values at some columns of an output row as an average does.
    fn divide(&self, row: usize, columns: &[u32], values: &mut [f64], room: &mut [f64]) {
        divide(values, self.divisors(row, columns, room));
    }

    fn divisors<'r>(&self, row: usize, columns: &[u32], room: &'r mut [f64]) -> &'r mut [f64] {
        let divisors = &mut room[..columns.len()];
        match self.rule.reduction {
            Reduction::Average { divisor: Some(divisor), .. } => fill(divisors, divisor),
            Reduction::Average { count_padding, .. } => self.outputs.count_taps(row, columns, count_padding, divisors),
            Reduction::Max { .. } | Reduction::Min | Reduction::Norm { .. } => unreachable!("only an average divides"),
        }
        divisors
    }
}

/// A divisor of 0 is that of a window with no cell, which gives 0.
#[inline(never)]
fn divide(values: &mut [f64], divisors: &[f64]) {
    update_with(values, divisors, |values, divisors| {
        simd::and(f64::div(values, divisors), f64::unequal(divisors, simd::zeros()))
    });
}

/// The cells of a window that are not missing.
fn live_cells(rule: &Rule, taps: f64, entries: f64, missing: u32) -> f64 {
    (if rule.absent_is_missing() { entries } else { taps }) - f64::from(missing)
}

#[inline(never)]
fn finish_greatest(rule: &Rule, totals: &mut [f64], [taps, entries]: [&[f64]; 2], room: &mut [f64]) {
    let (sign, relu, absent_is_zero) = (rule.sign().splat(), rule.reduction.has_relu(), !rule.absent_is_missing());
    let (always, if_absent) = (simd::splat_i32(-i32::from(relu)), simd::splat_i32(-i32::from(absent_is_zero)));
    let (taps, entries) = (&taps[..totals.len()], &entries[..totals.len()]);
    let has_zero = &mut room[..totals.len()];
    apply(Some(taps), Some(entries), has_zero, |taps, entries| {
        let gives_zero = simd::or(always, f64::equal(taps, simd::zeros()));
        simd::or(gives_zero, simd::and(if_absent, f64::less(entries, taps)))
    });
    update_with(totals, has_zero, |totals, has_zero| {
        let floored = simd::and_not(totals, simd::and(has_zero, f64::less(totals, simd::zeros())));
        // Adding 0 changes nothing but -0.
        f64::add(f64::mul(sign, floored), simd::zeros())
    });
}

impl Slots<'_> {
    #[inline(never)]
    fn fold(&mut self, pass: Pass, totals: &mut [f64]) {
        let Self { rule, band, sender, of_items, entries, missing, .. } = self;
        let is_sum = matches!(pass, Pass::Sum(_) | Pass::Powers(..));
        let neutral = if is_sum { 0.0 } else { f64::NEG_INFINITY };
        let mut lost = self.lost.as_deref_mut().filter(|_| is_sum);
        fill(totals, neutral);
        lost.iter_mut().for_each(|lost| clear(lost));
        let is_plain = rule.ignore.is_none() && matches!(pass, Pass::Greatest(_) | Pass::Sum(1.0));
        if !(is_plain && is_sum) {
            clear(entries);
        }
        if !is_plain {
            clear(missing);
        }

        let takes_sums = is_plain && is_sum && lost.is_none();
        let mut fold_held = |slots: &[u64], values: &mut [f64], totals: &mut [f64]| {
            if !is_plain {
                for (&slot, value) in slots.iter().zip(&mut *values) {
                    let (slot, is_missing) = (slot as usize, rule.is_missing(*value));
                    entries[slot] += f64::from(u8::from(is_sum));
                    missing[slot] += u32::from(is_missing);
                    *value = match pass {
                        Pass::Greatest(sign) if is_missing => neutral * sign,
                        _ if is_missing => neutral,
                        Pass::Greatest(_) => *value,
                        Pass::GreatestMagnitude => value.abs(),
                        Pass::Sum(factor) => *value * factor,
                        Pass::Powers(p, scales) => norm::term(p, scales[slot], *value),
                    };
                }
            }
            match pass {
                Pass::Greatest(sign) => fold_greatest(slots, values, sign, totals, entries),
                Pass::GreatestMagnitude => fold_greatest(slots, values, 1.0, totals, entries),
                Pass::Sum(_) | Pass::Powers(..) => fold_sum(slots, values, totals, lost.as_deref_mut()),
            }
        };
        if self.is_ranked {
            if !std::mem::take(&mut self.is_sent) {
                sender.send_all(band);
            }
            fold_held(of_items, &mut sender.values[..sender.count], totals);
        } else {
            for first in band.entries.clone().step_by(sender.chunk) {
                sender.count = 0;
                sender.send(first..band.entries.end.min(first + sender.chunk), takes_sums.then_some(&mut *totals));
                fold_held(sender.keys, &mut sender.values[..sender.count], totals);
            }
        }
        for (total, &lost) in totals.iter_mut().zip(lost.as_deref().unwrap_or_default()) {
            *total = exact_sum(*total, lost);
        }
    }
}

#[inline(never)]
fn fold_greatest(slots: &[u64], values: &[f64], sign: f64, totals: &mut [f64], entries: &mut [f64]) {
    let entries = &mut entries[..totals.len()];
    for (&slot, value) in slots.iter().zip(values) {
        let (total, value) = (&mut totals[slot as usize], (sign * value).splat());
        *total = simd::first_f64(simd::or(lanes::max(total.splat(), value), <f64 as Float>::is_nan(value)));
        entries[slot as usize] += 1.0;
    }
}

#[inline(never)]
pub fn fold_sum(slots: &[u64], values: &[f64], totals: &mut [f64], lost: Option<&mut [f64]>) {
    let slots = &slots[..values.len()];
    let Some(lost) = lost else {
        // SAFETY: both have these items.
        return in_fours!(i < values.len() => unsafe { totals[*item(slots.as_ptr(), i) as usize] += *item(values.as_ptr(), i) });
    };
    for (&slot, &value) in slots.iter().zip(values) {
        add_exactly(&mut totals[slot as usize], &mut lost[slot as usize], value);
    }
}
