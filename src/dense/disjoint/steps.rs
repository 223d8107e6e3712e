//! Reduces small windows of one shape, two at a time, by a table of the vectors that cover one. Each window leaves a
//! vector of partial results.
//!
//! ```text
//! step 0    a0 a1 a2 a3      b0 b1 b2 b3          two windows of two rows of six cells
//! step 1    a4 a5 -  -       b4 b5 -  -
//! step 2    a6 a7 a8 a9      b6 b7 b8 b9
//! …
//! ```
//!
//! If several windows fit a vector, the loop is given whole vectors as its windows, and so reduces only their rows.

use super::reducer::Reducer;
use super::work::Work;
use crate::simd;

/// # Safety
/// `GAPS` is the kind of the cells. There are at least two windows, not listed, and the tile has the whole vector of
/// each of their steps. The planes have room for the entries of all windows, and 16 more.
pub unsafe fn run<R: Reducer, const GAPS: u8>(work: &Work) {
    let (work, source) = (*work, work.source);
    let (first, stride, count) = (work.windows.first.first + work.runs.origin, work.windows.stride, work.windows.count);
    let apart = stride * source.pixel_bytes;
    // Knowing this, an engine works out the addresses before the outer loop, and not in each round.
    assert!(!work.steps.is_empty());
    // Of an odd number, the second pair overlaps the first.
    let (mut window, mut hop) = (0, 2 - count % 2);
    // SAFETY: the caller's promise.
    unsafe {
        while window + 1 < count {
            let pixel = first + window * stride;
            let at = pixel * source.pixel_bytes + work.column;
            let (mut a, mut b) = (R::start(simd::zeros()), R::start(simd::zeros()));
            for step in work.steps {
                let (at, pixel) = (at + step.bytes, pixel + step.pixels);
                a = work.step::<R, GAPS>(a, source.load(at), pixel, step.lanes);
                b = work.step::<R, GAPS>(b, source.load(at + apart), pixel + stride, step.lanes);
            }
            work.spill::<R, GAPS>(a, window);
            work.spill::<R, GAPS>(b, window + 1);
            (window, hop) = (window + hop, 2);
        }
    }
}
