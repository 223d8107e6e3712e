//! Reduces one window of any size after another, along its rows. Each leaves a vector of partial results.
//!
//! ```text
//! a row of a window   r0 g0 b0 … r4 g4 b4 | r5 g5 b5 … r9 g9 b9 | r10 g10 b10 -  -  -      the last step is masked
//! partial results     r  g  b  … r  g  b                                                   of pixels 0, 5, 10; 1, 6; …
//! ```

use super::reducer::Reducer;
use super::source::beyond;
use super::work::{Window, Work};
use crate::simd::{self, VECTOR_BYTES};

/// # Safety
/// `GAPS` is the kind of the cells, and the windows lie in the tile. The planes have room for the entries of all
/// windows, and 16 more.
pub unsafe fn run<R: Reducer, const GAPS: u8>(work: &Work) {
    let (work, source) = (*work, work.source);
    let runs = work.runs;
    let (pixel_bytes, pixels) = (source.pixel_bytes, source.pixels_a_step);
    let step = pixels * pixel_bytes;
    // SAFETY: the caller's promise. Only the last steps of a row may reach past it.
    unsafe {
        for window in 0..work.windows.count {
            let Window { first, width, .. } = work.windows.get(window);
            let (mut row, width) = (first + runs.origin, width.saturating_sub(runs.skipped).min(runs.taken));
            // Two states, so that a step need not wait for the one before it.
            let mut even = work.start::<R>(window);
            let mut odd = even;
            for _ in 0..runs.rows {
                let (mut pixel, mut at) = (row, row.wrapping_mul(pixel_bytes).wrapping_add(work.column));
                let mut left = width * pixel_bytes;
                while left >= step + VECTOR_BYTES {
                    even = work.step::<R, GAPS>(even, source.load(at), pixel, simd::zeros());
                    odd = work.step::<R, GAPS>(odd, source.load(at + step), pixel + pixels, simd::zeros());
                    (pixel, at, left) = (pixel + 2 * pixels, at + 2 * step, left - 2 * step);
                }
                while left > 0 {
                    even = work.step::<R, GAPS>(even, source.load_near_end(at), pixel, beyond(left));
                    (pixel, at, left) = (pixel + pixels, at + step, left.saturating_sub(step));
                }
                row = row.wrapping_add(runs.pitch);
            }
            work.spill::<R, GAPS>(R::join(even, odd), window);
        }
    }
}
