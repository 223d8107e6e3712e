//! The first pass of an average that ignores a value: it sums and counts the rows of each window at once, so that the
//! cells are read one time, and the other axes have only those sums and counts to do.
//!
//! ```text
//! row 0    1 - 3 -        - is ignored
//! row 1    5 6 - -
//! sums     6 6 3 0
//! counts   2 1 1 0
//!
//! for each window of rows, for each column:
//!     sums[window][column] = sum(src[row][column] for row in window if it is not ignored), and likewise the counts
//! ```

use crate::dense::parts::nest::Taps;
use crate::dense::parts::unrolled::unroll;
use crate::geometry::{Pass, Span};
use crate::simd::{self, Float, Vector};

const VECTORS: usize = 2;

/// Where windows overlap much, reading each row once for all of them is cheaper.
pub fn fits<T: Float>(pass: &Pass) -> bool {
    let height = &pass.views[1];
    (2..=Taps::LISTED).contains(&height.most_taps())
        && height.most_taps() * height.dst_len <= 4 * height.src_len
        && pass.views[2].src_len * pass.inner >= VECTORS * T::LANES
}

/// `pass` pools the rows alone.
pub fn run<T: Float>(pass: &Pass, ignore: T, x: &[T], [sums, counts]: [&mut [T]; 2]) {
    let (height, len) = (&pass.views[1], pass.cells_after(1));
    assert!(x.len() == pass.src_cells() && sums.len() == pass.dst_cells() && len >= VECTORS * T::LANES);
    let step = height.tap_step() * len;
    for (row, to) in sums.chunks_exact_mut(len).zip(counts.chunks_exact_mut(len)).enumerate() {
        let Span { first, count } = height.taps(row % height.dst_len);
        let from = x.as_ptr().wrapping_add((row / height.dst_len * height.src_len + first) * len);
        // SAFETY: `taps` has checked the rows.
        unsafe {
            if ignore.into().is_nan() {
                sum_rows(from, step, count, to, |cells| T::equal(cells, cells))
            } else {
                sum_rows(from, step, count, to, |cells| T::unequal(cells, ignore.splat()))
            }
        }
    }
}

/// # Safety
/// There are `rows` at `first`, `step` apart. They and `counts` are as long as `sums`, which is at least a round.
#[inline(always)]
unsafe fn sum_rows<T: Float>(
    first: *const T,
    step: usize,
    rows: usize,
    (sums, counts): (&mut [T], &mut [T]),
    is_present: impl Fn(Vector) -> Vector,
) {
    debug_assert!(sums.len() == counts.len() && sums.len() >= VECTORS * T::LANES);
    let (one, last, mut column) = (T::constant(1.0), sums.len() - VECTORS * T::LANES, 0);
    loop {
        let (mut sum, mut count) = ([simd::zeros(), simd::zeros()], [simd::zeros(), simd::zeros()]);
        let mut from = first.wrapping_add(column);
        // SAFETY: the caller's promise. The last round overlaps the one before it.
        unsafe {
            for _ in 0..rows {
                unroll!(i < VECTORS => {
                    let cells = simd::load(from.add(i * T::LANES));
                    let present = is_present(cells);
                    sum[i] = T::add(sum[i], simd::and(cells, present));
                    count[i] = T::add(count[i], simd::and(one, present));
                });
                from = from.wrapping_add(step);
            }
            unroll!(i < VECTORS => {
                simd::store(sums.as_mut_ptr().add(column + i * T::LANES), sum[i]);
                simd::store(counts.as_mut_ptr().add(column + i * T::LANES), count[i]);
            });
        }
        if column == last {
            break;
        }
        column = last.min(column + VECTORS * T::LANES);
    }
}
