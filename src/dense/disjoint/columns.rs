//! Reduces taps that each fill vectors, two vectors at a time. Lanes never meet.
//!
//! ```text
//! tap 0     a0 b0 c0 d0 | e0 f0 g0 h0 | …
//! tap 1     a1 b1 c1 d1 | e1 f1 g1 h1 | …
//! results   a  b  c  d  | e  f  g  h  | …
//! ```
//!
//! A tap is a wide pixel, and the results are then final. Or it is a row of many short windows of narrow pixels, which
//! `merge` then reduces along that one row.

use super::lanes::Lanes;
use super::reducer::{Reducer, Work};
use crate::simd::{self, VECTOR_BYTES};

/// # Safety
/// `GAPS` is the kind of the cells. Each tap lies in the tile with `work.entries` cells, and if the pixels are narrow, with
/// the whole vector of its last step. The planes have room for the entries of all windows, and 16 more.
pub unsafe fn run<R: Reducer, const GAPS: u8>(work: &Work) {
    let (source, flip) = (*work.source, work.flip);
    let (pixel_bytes, bytes) = (source.pixel_bytes, work.entries * R::Cell::BYTES);
    // The last vector of a wide pixel overlaps the one before it.
    let (step, pixels, last) = match source.is_narrow() {
        true => (source.pixels_a_step * pixel_bytes, source.pixels_a_step, usize::MAX),
        false => (VECTOR_BYTES, 0, bytes - VECTOR_BYTES),
    };
    let (tap_pitch, tap_bytes) = (work.tap_pitch, work.tap_pitch.wrapping_mul(pixel_bytes));
    // SAFETY: the caller's promise.
    unsafe {
        macro_rules! take {
            ($state:ident, $at:expr, $pixel:expr) => {{
                let cells = source.load($at);
                $state = R::step($state, simd::xor(cells, flip), source.absent::<R::Cell, GAPS>(cells, $pixel));
            }};
        }
        for window in 0..work.windows.count {
            let (first, taps) = work.part(window);
            let (mut column, mut column_pixel) = (0, first);
            while column < bytes {
                let (left, has_right) = (column.min(last), column + step < bytes);
                let (right, apart) = if has_right { ((column + step).min(last), pixels) } else { (left, 0) };
                let (mut a, mut b) = (work.start::<R>(window * bytes + left), work.start::<R>(window * bytes + right));
                let mut row = 0_usize;
                for _ in 0..work.rows {
                    let mut at = first.wrapping_add(row).wrapping_mul(pixel_bytes);
                    let mut pixel = column_pixel.wrapping_add(row);
                    for _ in 0..taps {
                        take!(a, at + left, pixel);
                        take!(b, at + right, pixel + apart);
                        (at, pixel) = (at.wrapping_add(tap_bytes), pixel.wrapping_add(tap_pitch));
                    }
                    row = row.wrapping_add(work.row_pitch);
                }
                work.spill::<R, GAPS>(a, window * work.entries + left / R::Cell::BYTES);
                work.spill::<R, GAPS>(b, window * work.entries + right / R::Cell::BYTES);
                (column, column_pixel) = (column + 2 * step, column_pixel + 2 * pixels);
            }
        }
    }
}
