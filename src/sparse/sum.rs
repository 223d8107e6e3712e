//! Sums whose error does not grow with the number of terms, after Knuth.

use crate::simd::{in_fours, item_at};

/// Adds `term` to `total`, and what that rounds away to `lost`.
#[inline(always)]
pub fn add_exactly(total: &mut f64, lost: &mut f64, term: f64) {
    let (before, after) = (*total, *total + term);
    let added = after - before;
    (*total, *lost) = (after, *lost + ((before - (after - added)) + (term - added)));
}

/// The sum that `add_exactly` has made. Once `total` is infinite, `lost` is NaN and is passed over.
#[inline(always)]
pub fn exact_sum(total: f64, lost: f64) -> f64 {
    if lost.is_nan() { total } else { total + lost }
}

/// Adds each term to the total that has its number: exactly if there is a `lost` for each total, and else plainly.
#[inline(never)]
pub fn add_each(numbers: &[u64], terms: &[f64], totals: &mut [f64], lost: Option<&mut [f64]>) {
    let numbers = &numbers[..terms.len()];
    let Some(lost) = lost else {
        // SAFETY: both slices have `terms.len()` items.
        return in_fours!(i < terms.len() => unsafe {
            totals[*item_at(numbers.as_ptr(), i) as usize] += *item_at(terms.as_ptr(), i);
        });
    };
    for (&number, &term) in numbers.iter().zip(terms) {
        add_exactly(&mut totals[number as usize], &mut lost[number as usize], term);
    }
}

/// Ends the exact sums of `add_each`.
#[inline(never)]
pub fn restore_lost(totals: &mut [f64], lost: &[f64]) {
    totals.iter_mut().zip(lost).for_each(|(total, &lost)| *total = exact_sum(*total, lost));
}
