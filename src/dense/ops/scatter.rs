//! Writes values at saved indices.

use crate::dense::parts::elementwise::for_each_vector;
use crate::simd::{self, Float};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnCollision {
    Add,
    KeepLater,
}

/// The least index that is not -1, and the greatest; or None if one is below -1.
pub fn index_bounds(indices: &[i32]) -> Option<[i32; 2]> {
    // Without its sign bit, -1 is the greatest of all.
    let without_sign = simd::splat_i32(i32::MAX);
    let (mut least, mut least_used, mut greatest) = (without_sign, without_sign, simd::splat_i32(-1));
    let mut visit = |vector| {
        least = simd::min_i32(least, vector);
        least_used = simd::min_i32(least_used, simd::and(vector, without_sign));
        greatest = simd::max_i32(greatest, vector);
    };
    for_each_vector(indices, &mut visit).iter().for_each(|&index| visit(simd::splat_i32(index)));
    let fold = |vector, f: fn(i32, i32) -> i32| simd::lanes_i32(vector).into_iter().reduce(f).unwrap_or_default();
    (fold(least, i32::min) >= -1).then(|| [fold(least_used, i32::min), fold(greatest, i32::max)])
}

/// Scatters one plane of `[pixels, inner]` values into the zeroed `positions` of a plane. Other indices are skipped.
pub fn scatter<T: Float>(
    values: &[T],
    indices: &[i32],
    inner: usize,
    positions: Range<usize>,
    mode: OnCollision,
    to: &mut [T],
) {
    let mut channel = 0;
    for (&value, &index) in values.iter().zip(indices) {
        let position = (index as usize).wrapping_sub(positions.start);
        if position < positions.len() {
            let cell = &mut to[position * inner + channel];
            if mode == OnCollision::Add { *cell += value } else { *cell = value }
        }
        channel = if channel + 1 == inner { 0 } else { channel + 1 };
    }
}
