//! Reduces small windows of one shape, two at a time, by a table of the vectors that cover one. Each window leaves a vector
//! of partial results.
//!
//! ```text
//! step 0    a0 a1 a2 a3      b0 b1 b2 b3          two windows of two rows of six cells
//! step 1    a4 a5 -  -       b4 b5 -  -
//! step 2    a6 a7 a8 a9      b6 b7 b8 b9
//! …
//! ```
//!
//! If several windows fit a vector, the loop is given whole vectors as its windows, and so reduces only their rows.

use super::reducer::{Reducer, Work};
use crate::dtype::Plain;
use crate::simd::{self, Vector};

/// A vector of a window, by its distance from the first.
#[derive(Clone, Copy)]
pub struct Step {
    pub pixels: usize,
    pub bytes: usize,
    /// What the loop needs of each lane: here, whether it lies beyond the window.
    pub lanes: Vector,
}

// SAFETY: it is made of numbers.
unsafe impl Plain for Step {}

/// # Safety
/// `GAPS` is the kind of the cells, and the tile has the whole vector of each step of each window. The planes have room
/// for the entries of all windows, and 16 more.
pub unsafe fn run<R: Reducer, const GAPS: u8>(work: &Work) {
    let (work, source) = (*work, *work.source);
    let (pixel_bytes, last) = (source.pixel_bytes, work.windows.count - 1);
    let mut left = 0;
    // SAFETY: the caller's promise.
    unsafe {
        while left <= last {
            let right = (left + 1).min(last);
            let pixels = [work.windows.get(left).first, work.windows.get(right).first];
            let starts = [pixels[0] * pixel_bytes + work.column, pixels[1] * pixel_bytes + work.column];
            let (mut a, mut b) = (work.start::<R>(left), work.start::<R>(right));
            for step in work.steps {
                macro_rules! take {
                    ($state:ident, $which:literal) => {{
                        let cells = source.load(starts[$which] + step.bytes);
                        let absent = source.absent::<R::Cell, GAPS>(cells, pixels[$which] + step.pixels);
                        $state = R::step($state, simd::xor(cells, work.flip), simd::or(absent, step.lanes));
                    }};
                }
                take!(a, 0);
                take!(b, 1);
            }
            work.spill::<R, GAPS>(a, left);
            work.spill::<R, GAPS>(b, right);
            left += 2;
        }
    }
}
