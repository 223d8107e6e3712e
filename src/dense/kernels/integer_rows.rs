//! The first pass of an average of integers: it sums the rows of each window in integer lanes, and only those sums
//! become floats for the other axes. Sums of integers are exact, so where windows overlap, one is the one above it,
//! plus the rows that enter and less those that leave.
//!
//! ```text
//! row 0   a0 b0 c0 d0 … p0        sixteen bytes, or eight 16-bit cells, a round
//! row 1   a1 b1 c1 d1 … p1
//! sums    a  b  c  d  | … | m  n  o  p
//!
//! for each window of rows, for each column:
//!     dst[window][column] = sum(src[row][column] for row in window)
//! ```

use crate::dense::parts::integers::{IntegerAverage, Shift};
use crate::dense::parts::unrolled::unroll;
use crate::dtype::Dtype;
use crate::geometry::{Pass, Span};
use crate::simd::{self, Float, Integer, VECTOR_BYTES, Vector};

/// The sum of so many bytes fits a wide lane, with either sign.
const MOST_ROWS: usize = 128;

pub fn fits(IntegerAverage { plan, .. }: &IntegerAverage) -> bool {
    let [_, height, width] = &plan.axes;
    (2..=MOST_ROWS).contains(&height.most_taps()) && width.in_size * plan.inner >= VECTOR_BYTES
}

/// A call that fits may still have a tile that was cut to less than a vector.
pub fn fits_tile(pass: &Pass) -> bool {
    pass.views[2].src_len * pass.inner >= VECTOR_BYTES
}

/// `pass` pools the rows alone. `x` is the bytes of cells of type `stored`, which `I` has the lanes for.
pub fn run<I: Integer>(pass: &Pass, stored: Dtype, x: &[u8], sums: &mut [f32]) {
    let (height, len) = (&pass.views[1], pass.cells_after(1));
    assert!(
        x.len() == pass.src_cells() * I::BYTES && sums.len() == pass.dst_cells() && height.most_taps() <= MOST_ROWS
    );
    assert!(len >= I::LANES);
    let (pitch, shift) = (len * I::BYTES, Shift::of::<I>(stored));
    let (step, mut above) = (height.tap_step() * pitch, Span { first: 0, count: 0 });
    for row in 0..sums.len() / len {
        let (plane, output) = (row / height.dst_len * height.src_len, row % height.dst_len);
        let (own, to) = (height.taps(output), sums[row * len..].as_mut_ptr());
        let rows = |first: usize, count| Rows { first: x.as_ptr().wrapping_add((plane + first) * pitch), count, step };
        let (above_end, end) = (above.first + above.count, own.first + own.count);
        let (entering, leaving) = (end.wrapping_sub(above_end), own.first.wrapping_sub(above.first));
        let slides = output > 0 && step == pitch && entering.saturating_add(leaving) < own.count;
        let change = match slides {
            true => Change { plus: rows(above_end, entering), minus: rows(above.first, leaving), slides, shift },
            false => Change { plus: rows(own.first, own.count), minus: rows(0, 0), slides, shift },
        };
        // SAFETY: `taps` has checked the rows of both windows, and one that slides has a row of sums above it.
        unsafe { change.write::<I>(to, len) };
        above = own;
    }
}

#[derive(Clone, Copy)]
struct Rows {
    first: *const u8,
    count: usize,
    step: usize,
}

struct Change {
    plus: Rows,
    minus: Rows,
    /// Whether it is added to the row of sums above.
    slides: bool,
    shift: Shift,
}

impl Change {
    /// # Safety
    /// The rows and `to` have `len` cells, which are at least a vector of `I`. So has the row above, if it slides.
    unsafe fn write<I: Integer>(&self, to: *mut f32, len: usize) {
        debug_assert!(len >= I::LANES);
        let Self { plus, minus, slides, shift } = *self;
        let unshift = I::wide_splat(shift.zero * (minus.count as i32 - plus.count as i32));
        let mut column = 0;
        // SAFETY: the caller's promise. The last round overlaps the one before it.
        unsafe {
            loop {
                let mut wide = [unshift, unshift];
                macro_rules! take {
                    ($rows:expr, $operation:path) => {
                        let mut from = $rows.first.wrapping_add(column * I::BYTES);
                        for _ in 0..$rows.count {
                            let cells = simd::xor(simd::load(from), shift.bits);
                            wide =
                                [$operation(wide[0], I::widen_low(cells)), $operation(wide[1], I::widen_high(cells))];
                            from = from.wrapping_add($rows.step);
                        }
                    };
                }
                take!(plus, I::wide_add);
                take!(minus, I::wide_sub);
                let to = to.add(column);
                let above = slides.then(|| to.wrapping_sub(len));
                if I::BYTES == 1 {
                    write_eight(to, 0, above, [i16::widen_low(wide[0]), i16::widen_high(wide[0])]);
                    write_eight(to, 8, above, [i16::widen_low(wide[1]), i16::widen_high(wide[1])]);
                } else {
                    write_eight(to, 0, above, wide);
                }
                if column == len - I::LANES {
                    break;
                }
                column = (column + I::LANES).min(len - I::LANES);
            }
        }
    }
}

/// Writes eight 32-bit sums as floats, from cell `at` on, on top of those `above`.
///
/// # Safety
/// Both have those cells.
#[inline(always)]
unsafe fn write_eight(to: *mut f32, at: usize, above: Option<*mut f32>, [low, high]: [Vector; 2]) {
    let floats = [simd::i32_to_f32(low), simd::i32_to_f32(high)];
    // SAFETY: the caller's promise.
    unsafe {
        match above {
            Some(above) => unroll!(i < 2 => {
                simd::store(to.add(at + 4 * i), f32::add(floats[i], simd::load(above.add(at + 4 * i))))
            }),
            None => unroll!(i < 2 => simd::store(to.add(at + 4 * i), floats[i])),
        }
    }
}
