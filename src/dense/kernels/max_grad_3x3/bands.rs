//! Rows of windows, and what is done with each vector of windows in either layout.

use crate::dense::parts::gradient::offer;
use crate::dense::parts::unrolled::unroll;
use crate::simd::{self, Float, Vector};

/// The most cells that are read or written past the end of a row without channels. Before it, there is one.
pub const OVERRUN: usize = 8;

/// The rows are those of the first band. Each further one lies two rows of x and dx on, and one of dy.
pub struct Bands<T> {
    pub count: usize,
    /// In pixels.
    pub width: usize,
    pub outputs: usize,
    pub pad: usize,
    pub channels: usize,
    pub x: [*const T; 3],
    pub dy: *const T,
    /// Of the first two rows of x.
    pub dx: [*mut T; 2],
    /// The third row's shares, a vector for each round: those of the band above, which are replaced.
    pub handed_down: *mut T,
    /// Room for two vectors for each vector of a pixel.
    pub handed_on: *mut T,
    /// A window whose maximum is at most this passes nothing.
    pub threshold: Vector,
}

/// Three taps of each of three rows.
pub type Taps = [[Vector; 3]; 3];

/// Adds the cells to a sum, which is NaN if one of them is. A third tap is the first of the next round.
#[inline(always)]
pub fn watch<T: Float>(alarm: Vector, [[a, b, _], [c, d, _], [e, f, _]]: Taps) -> Vector {
    T::add(T::add(alarm, T::add(a, b)), T::add(T::add(c, d), T::add(e, f)))
}

/// The shares of the first two rows' taps. A tap that is NaN counts as padding, unless it is the middle one.
///
/// # Safety
/// A vector is readable and writable at `handed_down`.
#[inline(always)]
pub unsafe fn share_out<T: Float>(taps: Taps, dy: Vector, threshold: Vector, handed_down: *mut T) -> [[Vector; 3]; 2] {
    let greatest_of = |[first, middle, last]: [Vector; 3]| T::max(T::max(middle, first), last);
    let three_ways = |mut gradient: Vector, [first, middle, _]: [Vector; 3], greatest: Vector| {
        [offer::<T>(&mut gradient, first, greatest), offer::<T>(&mut gradient, middle, greatest), gradient]
    };
    let maxima = [greatest_of(taps[0]), greatest_of(taps[1]), greatest_of(taps[2])];
    let greatest = greatest_of(maxima);
    let mut rows = three_ways(simd::and_not(dy, T::at_most(greatest, threshold)), maxima, greatest);
    // SAFETY: the caller's promise.
    unsafe {
        rows[0] = T::add(rows[0], simd::load(handed_down));
        simd::store(handed_down, rows[2]);
    }
    let mut shares = [rows, rows];
    unroll!(i < 2 => shares[i] = three_ways(rows[i], taps[i], maxima[i]));
    shares
}

/// A mask of the first `lanes` of four, or of none or all if that is out of range. As a float, a mask is NaN.
#[inline(always)]
pub fn first_lanes(lanes: isize) -> Vector {
    // SAFETY: four `i32` are a vector.
    let ramp = unsafe { simd::load([0, 1, 2, 3].as_ptr()) };
    let lane_less_lanes = simd::sub_i32(ramp, simd::splat_i32(lanes as i32));
    simd::min_i32(simd::max_i32(lane_less_lanes, simd::splat_i32(-1)), simd::zeros())
}
