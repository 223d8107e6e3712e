//! The gradient of max pooling for windows that do not overlap: one pass, which writes each cell once.
//!
//! A window's gradient is offered to its taps in order, and the first that equals the maximum takes it.

use super::block::{Block, Loop, Taps, for_each_block};
use super::direct::{is_unit, parts, unit_for};
use super::lanes::{Lanes, Packed, Spaced};
use super::sweep::for_each_row;
use super::window::unrolled;
use crate::geometry::Pass;
use crate::simd::{self, Float, VECTOR_BYTES, Vector, with_unit};

/// Returns false, with `dx` unspecified, if the windows do not suit this method or may hold a NaN.
pub fn route<T: Float>(pass: &Pass, relu: bool, x: &[T], dy: &[T], dx: &mut [T]) -> bool {
    let taps: f32 = pass.views.iter().map(|view| view.most_taps() as f32).product();
    if taps > Taps::LISTED as f32 || pass.views.iter().any(|view| view.axis.windows_overlap()) {
        return false;
    }
    assert!(x.len() == pass.src_cells() && dx.len() == x.len() && dy.len() == pass.dst_cells());
    let holds_every_cell =
        pass.views.iter().all(|view| view.interior().len() * view.axis.windows.kernel == view.src_len);
    if !holds_every_cell {
        dx.fill(T::default());
    }

    // No maximum is at most NaN, so without ReLU every window passes its gradient.
    let threshold = T::constant(if relu { 0.0 } else { f64::NAN });
    let (x, dy, dx) = (x.as_ptr(), dy.as_ptr(), dx.as_mut_ptr());
    let mut alarm = simd::zeros();
    for_each_block(pass, &mut |block| {
        if block.taps.count == 0 {
            return;
        }
        let (kernel, cells) = choose_kernel::<T>(block);
        for part in parts(block.span, cells) {
            block.for_each_nest(&mut |cell, output| {
                // SAFETY: blocks stay inside the buffers, and `choose_kernel` arranged the loops for this kernel.
                alarm = T::add(alarm, unsafe {
                    kernel(block, Place { x, dy, dx }.add(cell + part, output + part), threshold)
                });
            });
        }
    });
    !simd::any(T::is_nan(alarm))
}

#[derive(Clone, Copy)]
struct Place<T> {
    x: *const T,
    dy: *const T,
    dx: *mut T,
}

impl<T> Place<T> {
    /// # Safety
    /// The result stays inside the buffers.
    #[inline(always)]
    unsafe fn add(self, cells: usize, outputs: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self { x: self.x.add(cells), dy: self.dy.add(outputs), dx: self.dx.add(cells) } }
    }
}

/// Returns the sum of the cells, which is NaN if one of them is.
type Kernel<T> = unsafe fn(&Block, Place<T>, Vector) -> Vector;

fn choose_kernel<T: Float>(block: &mut Block) -> (Kernel<T>, usize) {
    let (line, span, taps) = (block.loops[0], block.span, &block.taps);
    if span >= T::LANES {
        let kernel: Kernel<T> = if taps.count == 4 { four_taps::<T> } else { any_taps::<T, Packed> };
        block.push_line(Loop { len: span, src_step: 1, dst_step: 1 });
        return (kernel, span);
    }
    let unit = unit_for::<T>(span);
    let is_paired = is_unit::<T>(span)
        && (taps.count, taps.row_len, taps.row_step) == (4, 2, span)
        && (line.src_step, line.dst_step) == (2 * span, span)
        && line.len >= VECTOR_BYTES / unit;
    if !is_paired {
        block.choose_line(VECTOR_BYTES / unit);
    }
    let kernel = with_unit!(T, unit, UNIT => if is_paired { two_pairs::<T, UNIT> as Kernel<T> } else { any_taps::<T, Spaced<UNIT>> });
    (kernel, unit / size_of::<T>())
}

/// Calls `route_vector` at each vector of the block's three innermost loops, and sums what it returns.
///
/// # Safety
/// `place` is at the block's start, and the innermost loop has at least `width` rounds.
#[inline(always)]
unsafe fn sweep<T: Float>(
    block: &Block,
    place: Place<T>,
    width: usize,
    route_vector: impl Fn(Place<T>) -> Vector,
) -> Vector {
    let [line, rows, planes, ..] = block.loops;
    let mut alarm = simd::zeros();
    for_each_row(rows, planes, |cell, output| {
        for position in parts(line.len, width) {
            // SAFETY: the position is one of the block's.
            let place = unsafe { place.add(cell + position * line.src_step, output + position * line.dst_step) };
            alarm = T::add(alarm, route_vector(place));
        }
    });
    alarm
}

/// Returns a cell's share, and takes it out of `gradient`.
#[inline(always)]
fn offer<T: Float>(gradient: &mut Vector, cell: Vector, greatest: Vector) -> Vector {
    let wins = T::equal(cell, greatest);
    let share = simd::and(*gradient, wins);
    *gradient = simd::and_not(*gradient, wins);
    share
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
/// As for `sweep`, with four taps and a packed line.
unsafe fn four_taps<T: Float>(block: &Block, place: Place<T>, threshold: Vector) -> Vector {
    let offsets = unrolled!(4, 0, |i| block.taps.offsets[i]);
    // SAFETY: the caller's promise.
    unsafe {
        sweep(block, place, T::LANES, |Place { x, dy, dx }| {
            let cells = unrolled!(4, simd::zeros(), |i| simd::load(x.add(offsets[i])));
            let (shares, sum) = share_out::<T>(cells, simd::load(dy), threshold);
            (0..4).for_each(|i| simd::store(dx.add(offsets[i]), shares[i]));
            sum
        })
    }
}

/// # Safety
/// As for `sweep`, with two rows of two adjacent units, at stride 2.
unsafe fn two_pairs<T: Float, const UNIT: usize>(block: &Block, place: Place<T>, threshold: Vector) -> Vector {
    let second_row = block.taps.offsets[2];
    // SAFETY: the caller's promise.
    unsafe {
        sweep(block, place, VECTOR_BYTES / UNIT, |Place { x, dy, dx }| {
            let load_row = |row| simd::unzip::<UNIT>(simd::load(x.add(row)), simd::load(x.add(row).add(T::LANES)));
            let ([a, b], [c, d]) = (load_row(0), load_row(second_row));
            let ([a, b, c, d], sum) = share_out::<T>([a, b, c, d], simd::load(dy), threshold);
            for (row, [low, high]) in [(0, simd::zip::<UNIT>(a, b)), (second_row, simd::zip::<UNIT>(c, d))] {
                simd::store(dx.add(row), low);
                simd::store(dx.add(row).add(T::LANES), high);
            }
            sum
        })
    }
}

/// # Safety
/// As for `sweep`, with a line whose steps suit `L`.
unsafe fn any_taps<T: Float, L: Lanes>(block: &Block, place: Place<T>, threshold: Vector) -> Vector {
    let (cells, outputs) = (L::new(block.loops[0].src_step), L::new(block.loops[0].dst_step));
    let offsets = block.taps.listed();
    // SAFETY: the caller's promise.
    unsafe {
        sweep(block, place, L::width::<T>(), |Place { x, dy, dx }| {
            let (mut greatest, mut sum) = (T::LOWEST.splat(), simd::zeros());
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
}
