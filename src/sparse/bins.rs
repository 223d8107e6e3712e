//! Sums entries into windows that abut on the last axis, as when a matrix is binned, without making items of them.
//!
//! ```text
//! for each entry of a row:
//!     sums[row][(column + pad) / stride] += value
//! ```

use super::axes::Way;
use super::fours::{in_fours, item};
use crate::geometry::Sliding;

/// Whether each cell lies in one window, or past the last.
pub fn is_in_blocks(way: &Way) -> bool {
    let Sliding { kernel, stride, pad_start, .. } = way.axis.windows;
    way.is_forward && way.axis.is_regular() && kernel == stride && way.src_size + pad_start < 1 << 31
}

/// Adds each value to the sum of its window, on a last axis that `is_in_blocks`. The first window's sum would be at
/// `first`, and the last of `sums` is of no cell.
#[inline(never)]
pub fn add_to_blocks(way: &Way, (columns, skipped): (&[u32], usize), values: &[f64], first: i64, sums: &mut [f64]) {
    let Sliding { stride, pad_start, .. } = way.axis.windows;
    let cell = |key: i64| key.max(0).min(sums.len() as i64 - 1) as usize;
    let (start, end) = (cell(first), cell(first + way.dst_size as i64));
    let (sums, skipped_windows, to_padded) =
        (&mut sums[start..end], (start as i64 - first) as usize, pad_start.wrapping_sub(skipped));
    // This divides any number below 2^31 exactly (Granlund and Montgomery).
    let shift = 31 + stride.next_power_of_two().ilog2();
    let inverse = (1_u64 << shift).div_ceil(stride as u64);
    // SAFETY: both have these entries.
    in_fours!(i < columns.len().min(values.len()) => unsafe {
        let window = (((*item(columns.as_ptr(), i) as usize).wrapping_add(to_padded) as u64 * inverse) >> shift) as usize;
        if let Some(sum) = sums.get_mut(window.wrapping_sub(skipped_windows)) {
            *sum += *item(values.as_ptr(), i);
        }
    });
}
