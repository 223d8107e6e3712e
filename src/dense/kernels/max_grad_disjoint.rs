//! The gradient of max pooling for windows that do not overlap: one pass, which writes each cell once.
//!
//! A window's gradient is offered to its taps in order, and the first that equals the maximum takes it.
//!
//! ```text
//! tap 0   1 7 3 3        a window in each lane        dx   0  gb gc 0
//! tap 1   4 7 2 5                                          ga 0  0  gd
//! dy      ga gb gc gd
//!
//! for each window:
//!     dx[its first greatest cell] = dy[window], and its other cells get 0
//! ```

use crate::dense::parts::blocks::{Block, Coverage, Order, for_each_block};
use crate::dense::parts::elementwise::clear;
use crate::dense::parts::gradient::{MaxGradient, offer};
use crate::dense::parts::lanes::{Lanes, Packed, Spaced};
use crate::dense::parts::nest::{Nest, Taps};
use crate::dense::parts::unrolled::{repeat, unroll};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float, VECTOR_BYTES, Vector};

pub fn fits<T>(MaxGradient { pass, tile, .. }: &MaxGradient<T>) -> bool {
    let taps: f32 = pass.views.iter().map(|view| view.most_taps() as f32).product();
    size_of::<T>() == 4
        && tile.x == tile.dx
        && taps <= Taps::LISTED as f32
        && !pass.views.iter().any(|view| view.axis.windows_overlap())
}

/// Returns false, with `dx` unspecified, if a window may hold a NaN.
pub fn run<T: Float>(&MaxGradient { pass, relu, x, dy, .. }: &MaxGradient<T>, dx: &mut [T], _: Scratch) -> bool {
    assert!(x.len() == pass.src_cells() && dx.len() == x.len() && dy.len() == pass.dst_cells());
    let holds_every_cell =
        pass.views.iter().all(|view| view.interior().len() * view.axis.windows.kernel == view.src_len);
    if !holds_every_cell {
        clear(dx);
    }

    // No maximum is at most NaN, so without ReLU every window passes its gradient.
    let threshold = T::constant(if relu { 0.0 } else { f64::NAN });
    let start = Place { x: x.as_ptr().cast(), dy: dy.as_ptr().cast(), dx: dx.as_mut_ptr().cast() };
    let mut alarm = simd::zeros();
    for_each_block(pass, size_of::<T>(), None, &mut |block| {
        if block.taps.count > 0 {
            let (kernel, coverage) = arrange::<T>(block);
            block.for_each_nest(coverage, &mut |_, nest, cell, output| {
                // SAFETY: blocks stay inside the buffers, and the loops were arranged for this kernel.
                alarm =
                    T::add(alarm, unsafe { kernel(nest, start.skip(cell, output), threshold, size_of_val(x) - cell) });
            });
        }
    });
    !simd::any(T::is_nan(alarm))
}

#[derive(Clone, Copy)]
struct Place {
    x: *const u8,
    dy: *const u8,
    dx: *mut u8,
}

const LOOK_AHEAD_BYTES: usize = 3 << 10;

impl Place {
    /// Reads x and dx in order, a cache line for each round of four vectors. Wasm has no prefetch, and the processor's
    /// own loses track of two rows that take turns.
    ///
    /// # Safety
    /// Both have `bytes` from here.
    #[inline(always)]
    unsafe fn look_ahead(self, ahead: &mut usize, bytes: usize) {
        if *ahead < bytes {
            // SAFETY: the caller's promise.
            unsafe { (self.x.add(*ahead).read_volatile(), self.dx.add(*ahead).read_volatile()) };
            *ahead += 4 * VECTOR_BYTES;
        }
    }

    #[inline(always)]
    fn skip(self, cells: usize, outputs: usize) -> Self {
        Self { x: self.x.wrapping_add(cells), dy: self.dy.wrapping_add(outputs), dx: self.dx.wrapping_add(cells) }
    }
}

/// Returns the sum of the cells, which is NaN if one of them is. Takes the threshold, and the bytes left in x.
type Run = unsafe fn(&Nest, Place, Vector, usize) -> Vector;

fn arrange<T: Float>(block: &mut Block) -> (Run, Coverage) {
    let (line, span, cell, Taps { count, row_len, row_step, .. }) =
        (block.loops[0], block.span, size_of::<T>(), &block.taps);
    let covering = |part, width| Coverage::even(part, width, Order::Any);
    if span >= VECTOR_BYTES {
        let kernel = if *count == 4 { four_taps::<T> } else { any_taps::<T, Packed> };
        block.unroll_span();
        return (kernel, covering(span, VECTOR_BYTES));
    }
    let is_square = (span, *count, *row_len, *row_step) == (cell, 4, 2, cell);
    let is_paired = is_square && (line.src_step, line.dst_step) == (2 * cell, cell) && line.len >= T::LANES;
    if !is_paired {
        block.choose_line(T::LANES);
    }
    // Short rows are read nearly in order, and long ones are streams of their own.
    let looks_ahead = T::BYTES == 4 && (256..=16 << 10).contains(&block.taps.offsets[2]);
    let pairs = if looks_ahead { two_pairs::<T, true> } else { two_pairs::<T, false> };
    (if is_paired { pairs } else { any_taps::<T, Spaced<T>> }, covering(cell, T::LANES))
}

/// Calls `round` at each round of the nest, and sums what it returns.
#[inline(always)]
fn rounds<T: Float>(nest: &Nest, start: Place, mut round: impl FnMut(Place) -> Vector) -> Vector {
    let Nest { inner, middle, outer, .. } = *nest;
    let mut alarm = simd::zeros();
    for plane in 0..outer.len {
        let mut row = start.skip(plane * outer.src_step, plane * outer.dst_step);
        for _ in 0..middle.len {
            let mut place = row;
            for _ in 0..inner.len {
                alarm = T::add(alarm, round(place));
                place = place.skip(inner.src_step, inner.dst_step);
            }
            row = row.skip(middle.src_step, middle.dst_step);
        }
    }
    alarm
}

/// The shares of four taps, and their sum.
#[inline(always)]
fn share_out<T: Float>([a, b, c, d]: [Vector; 4], gradient: Vector, threshold: Vector) -> ([Vector; 4], Vector) {
    let greatest = T::max(T::max(a, b), T::max(c, d));
    let mut gradient = simd::and_not(gradient, T::at_most(greatest, threshold));
    let shares = [
        offer::<T>(&mut gradient, a, greatest),
        offer::<T>(&mut gradient, b, greatest),
        offer::<T>(&mut gradient, c, greatest),
        gradient,
    ];
    (shares, T::add(T::add(a, b), T::add(c, d)))
}

/// # Safety
/// `place` is at the start of a nest with four taps and a packed line.
unsafe fn four_taps<T: Float>(nest: &Nest, place: Place, threshold: Vector, _: usize) -> Vector {
    debug_assert_eq!(nest.taps.count, 4);
    let [_, second, third, fourth, ..] = nest.taps.offsets;
    let offsets = [0, second, third, fourth];
    // SAFETY: the caller's promise.
    rounds::<T>(nest, place, |Place { x, dy, dx }| unsafe {
        let mut cells = repeat(simd::zeros());
        unroll!(i < 4 => cells[i] = simd::load(x.add(offsets[i])));
        let (shares, sum) = share_out::<T>(cells, simd::load(dy), threshold);
        unroll!(i < 4 => simd::store(dx.add(offsets[i]), shares[i]));
        sum
    })
}

/// # Safety
/// `place` is at the start of a nest with two rows of two adjacent cells, at stride 2, and x and dx have `bytes`
/// from there.
unsafe fn two_pairs<T: Float, const LOOKS_AHEAD: bool>(
    nest: &Nest,
    place: Place,
    threshold: Vector,
    bytes: usize,
) -> Vector {
    debug_assert_eq!((nest.taps.count, nest.taps.row_step, nest.line.src_step), (4, T::BYTES, 2 * T::BYTES));
    let rows = [0, nest.taps.offsets[2]];
    let mut ahead = LOOK_AHEAD_BYTES;
    // SAFETY: the caller's promise.
    rounds::<T>(nest, place, |Place { x, dy, dx }| unsafe {
        if LOOKS_AHEAD {
            place.look_ahead(&mut ahead, bytes);
        }
        let mut cells = repeat(simd::zeros());
        unroll!(i < 2 => {
            let row = x.add(rows[i]);
            [cells[2 * i], cells[2 * i + 1]] = simd::unzip::<T>(simd::load(row), simd::load(row.add(VECTOR_BYTES)));
        });
        let (shares, sum) = share_out::<T>(cells, simd::load(dy), threshold);
        unroll!(i < 2 => {
            let (row, [low, high]) = (dx.add(rows[i]), simd::zip::<T>(shares[2 * i], shares[2 * i + 1]));
            simd::store(row, low);
            simd::store(row.add(VECTOR_BYTES), high);
        });
        sum
    })
}

/// # Safety
/// `place` is at the start of a nest whose line suits `L`.
unsafe fn any_taps<T: Float, L: Lanes>(nest: &Nest, place: Place, threshold: Vector, _: usize) -> Vector {
    let (cells, outputs, offsets) = (L::new(nest.line.src_step), L::new(nest.line.dst_step), nest.taps.listed());
    // SAFETY: the caller's promise.
    rounds::<T>(nest, place, |Place { x, dy, dx }| unsafe {
        let (mut greatest, mut sum) = (T::constant(f64::NEG_INFINITY), simd::zeros());
        for &offset in offsets {
            let cell = cells.load(x.add(offset));
            (greatest, sum) = (T::max(greatest, cell), T::add(sum, cell));
        }
        let mut gradient = simd::and_not(outputs.load(dy), T::at_most(greatest, threshold));
        for &offset in offsets {
            cells.store(dx.add(offset), offer::<T>(&mut gradient, cells.load(x.add(offset)), greatest));
        }
        sum
    })
}
