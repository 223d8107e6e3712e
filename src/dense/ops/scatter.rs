//! Writes values at saved indices.

use crate::dense::parts::elementwise::{clear, for_each_vector};
use crate::dense::parts::unrolled::unroll;
use crate::dtype::{Dtype, Width};
use crate::geometry::{Axis, Region};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Meaning, convert};
use crate::simd::{self, Float};
use std::hint::select_unpredictable;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnCollision {
    /// With an error that does not grow with the number of terms.
    Add,
    /// In the type of the values, which is faster, and accurate enough while few meet in a cell.
    AddFew,
    KeepLater,
}

impl OnCollision {
    /// How to add up the gradients of the plan's windows at their winners.
    pub fn for_gradient(axes: [&Axis; 3], width: Width) -> Self {
        // Each addition errs by at most 6e-8, or 1.1e-16, of the terms' magnitudes. The promises are 1e-5 and 1e-12.
        let most_terms = if width == Width::Eight { 8000.0 } else { 160.0 };
        let cover: f32 = axes.iter().map(|axis| axis.most_cover() as f32).product();
        if cover <= most_terms { Self::AddFew } else { Self::Add }
    }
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

/// The scratch space that `scatter` takes for a result of this size.
pub fn scratch_bytes(mode: OnCollision, positions: usize, inner: usize) -> u64 {
    let wide = if mode == OnCollision::Add { positions as u64 * inner as u64 } else { 0 };
    Scratch::room_for(8 * wide) + Scratch::room_for(8 * inner.max(4) as u64)
}

/// Scatters planes of values to the same planes of a region, whose other cells become 0. Indices outside it are
/// skipped. Unless the region is one stretch of each plane, this takes a scratch buffer for the indices of a plane.
pub fn into_region<T: Float>(
    (values, indices): (&[T], &[i32]),
    region: &Region,
    mode: OnCollision,
    to: &mut [T],
    mut scratch: Scratch,
) {
    let ([planes, .., inner], mut pixels) = (region.size, region.in_mask(1));
    (pixels.shape[0], pixels.start[0], pixels.size[0]) = (1, 0, 1);
    let each = values.len() / planes;
    for (plane, to) in to.chunks_exact_mut(pixels.cells() * inner).enumerate() {
        let (values, mut indices) = (&values[plane * each..][..each], &indices[plane * each..][..each]);
        let (mut scratch, mut first) = (scratch.lend(), pixels.offset() as usize);
        if !pixels.is_contiguous() {
            let places = scratch.take(each);
            places.iter_mut().zip(indices).for_each(|(place, &index)| *place = place_in(&pixels, index));
            (indices, first) = (places, 0);
        }
        scatter((values, indices), inner, first..first + pixels.cells(), mode, to, scratch);
    }
}

/// Where a position of the whole plane lies among the pixels of a box, or -1.
fn place_in(Region { shape, start, size }: &Region, index: i32) -> i32 {
    let Ok(index) = usize::try_from(index) else { return -1 };
    let (line, column) = (index / shape[3], (index % shape[3]).wrapping_sub(start[3]));
    let (slab, row) = ((line / shape[2]).wrapping_sub(start[1]), (line % shape[2]).wrapping_sub(start[2]));
    let is_inside = slab < size[1] && row < size[2] && column < size[3];
    if is_inside { ((slab * size[2] + row) * size[3] + column) as i32 } else { -1 }
}

/// Scatters one plane of `[pixels, inner]` values to `positions` of a plane, whose other cells become 0.
/// Other indices are skipped.
#[inline(never)]
pub fn scatter<T: Float>(
    (values, indices): (&[T], &[i32]),
    inner: usize,
    positions: Range<usize>,
    mode: OnCollision,
    to: &mut [T],
    mut scratch: Scratch,
) {
    assert!(values.len() == indices.len() && values.len().is_multiple_of(inner) && to.len() == positions.len() * inner);
    let wide = scratch.take::<f64>(if mode == OnCollision::Add { to.len() } else { 0 });
    clear(wide);
    if mode == OnCollision::Add && T::BYTES == 4 {
        let add = if inner == 1 { add_at::<T, f64, false> } else { add_at::<T, f64, true> };
        // SAFETY: the lengths were just checked, and `wide` is as long as `to`.
        return unsafe {
            add(values, indices, inner, positions, wide, scratch);
            let (sums, cells) = (wide.as_ptr().cast(), to.as_mut_ptr().cast());
            convert((sums, Dtype::Float64), (cells, Dtype::Float32), Meaning::Values, to.len())
        };
    }
    clear(to);
    if mode == OnCollision::AddFew {
        let add = if inner == 1 { add_at::<T, T, false> } else { add_at::<T, T, true> };
        // SAFETY: the lengths were just checked.
        return unsafe { add(values, indices, inner, positions, to, scratch) };
    }
    let mut channel = 0;
    for (&value, &index) in values.iter().zip(indices) {
        let position = (index as usize).wrapping_sub(positions.start);
        if position < positions.end - positions.start {
            let place = position * inner + channel;
            to[place] = match wide.get_mut(place) {
                // Kahan's summation, which keeps what rounding takes from a sum.
                Some(lost) if T::BYTES == 8 => {
                    let (before, term): (f64, f64) = (to[place].into(), value.into() + *lost);
                    let sum = before + term;
                    *lost = if sum.is_finite() { term - (sum - before) } else { 0.0 };
                    T::nearest(sum)
                }
                _ => value,
            };
        }
        channel = if channel + 1 == inner { 0 } else { channel + 1 };
    }
}

/// Short enough that four stretches are read as one stream, and prime, so that they seldom lie whole rows apart.
const STRETCH: usize = 43;

/// Neighbours often have the same index, and the second must then wait for the first. So four stretches of a plane
/// take turns, or four channels do.
///
/// # Safety
/// The lengths are as `scatter` checks them, and `inner` is 1 unless `HAS_CHANNELS`.
#[inline(never)]
unsafe fn add_at<T: Float, Sum: Float, const HAS_CHANNELS: bool>(
    values: &[T],
    indices: &[i32],
    inner: usize,
    positions: Range<usize>,
    to: &mut [Sum],
    mut scratch: Scratch,
) {
    // Other indices go to spare cells, since a branch on that could not be predicted.
    let spare = scratch.take::<Sum>(inner.max(4));
    spare.iter_mut().for_each(|cell| *cell = Sum::default());
    let (first, count, to, spare) = (positions.start, positions.len(), to.as_mut_ptr(), spare.as_mut_ptr());
    let (mut value, mut index, end) = (values.as_ptr(), indices.as_ptr(), indices.as_ptr_range().end);
    let (apart, step) = if HAS_CHANNELS { (1, 4) } else { (STRETCH, 1) };
    // SAFETY: runs lie in the values, and a position is used only if it is in `to`.
    unsafe {
        while index < end {
            let left = end.offset_from_unsigned(index);
            let run = if HAS_CHANNELS { inner } else { left.min(4 * STRETCH) };
            let in_turns = if HAS_CHANNELS { run - run % 4 } else { run / (4 * STRETCH) * STRETCH };
            let (run_end, turns_end, mut to, mut spare) = (index.add(run), index.add(in_turns), to, spare);
            let add = |value: *const T, index: *const i32, [to, spare]: [*mut Sum; 2], turn: usize| {
                let position = (*index.add(turn * apart) as usize).wrapping_sub(first);
                let cell = if HAS_CHANNELS {
                    select_unpredictable(position < count, to.wrapping_add(position.wrapping_mul(inner)), spare)
                        .add(turn)
                } else {
                    select_unpredictable(position < count, to.wrapping_add(position), spare.add(turn))
                };
                *cell += Sum::nearest((*value.add(turn * apart)).into());
            };
            while index < turns_end {
                unroll!(turn < 4 => add(value, index, [to, spare], turn));
                (value, index) = (value.add(step), index.add(step));
                if HAS_CHANNELS {
                    (to, spare) = (to.wrapping_add(4), spare.add(4));
                }
            }
            if !HAS_CHANNELS {
                (value, index) = (value.add(3 * in_turns), index.add(3 * in_turns));
            }
            while index < run_end {
                add(value, index, [to, spare], 0);
                (value, index) = (value.add(1), index.add(1));
                if HAS_CHANNELS {
                    (to, spare) = (to.wrapping_add(1), spare.add(1));
                }
            }
        }
    }
}
