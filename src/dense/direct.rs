//! Reduces every tap of every window, with the kernel that suits each block.

use super::block::{Block, Loop, Taps, for_each_block};
use super::elementwise::fill;
use super::lanes::{Packed, Spaced};
use super::reducer::{Cursor, Reducer};
use super::sweep::{Kernel, for_each_row, sweep};
use super::window::{Along, FarAlong, Few, Listed, Long, Pairs};
use crate::geometry::Pass;
use crate::simd::{self, Element, VECTOR_BYTES, Vector, with_unit};

/// Returns the reducer's alarm.
///
/// # Safety
/// The cursors are at the start of buffers with the pass's source and destination cells, which do not overlap.
pub unsafe fn direct<R: Reducer>(pass: &Pass, src: Cursor<R::Cell>, dst: Cursor<R::Cell>) -> Vector {
    let mut alarm = simd::zeros();
    for_each_block(pass, &mut |block| {
        if block.taps.count == 0 {
            // SAFETY: blocks stay inside the buffers.
            return unsafe { fill_empty::<R>(block, dst) };
        }
        let (kernel, cells) = choose_kernel::<R>(block);
        for part in parts(block.span, cells) {
            block.for_each_nest(&mut |from, to| {
                // SAFETY: blocks stay inside the buffers, and `choose_kernel` arranged the loops for this kernel.
                alarm = R::watch(alarm, unsafe { kernel(block, src.add(from + part), dst.add(to + part)) });
            });
        }
    });
    alarm
}

/// # Safety
/// The block's destinations are writable.
unsafe fn fill_empty<R: Reducer>(block: &Block, dst: Cursor<R::Cell>) {
    let [line, rows, planes, ..] = block.loops;
    let [value, label] = R::empty_cell();
    block.for_each_nest(&mut |_, start| {
        for_each_row(rows, planes, |_, row| {
            for i in 0..line.len {
                // SAFETY: the caller's promise.
                unsafe {
                    let to = dst.add(start + row + i * line.dst_step);
                    fill(std::slice::from_raw_parts_mut(to.values, block.span), value);
                    if R::LABELLED {
                        fill(std::slice::from_raw_parts_mut(to.labels, block.span), label);
                    }
                }
            }
        });
    });
}

/// The starts of parts of `cells` that cover a span. The last may overlap the one before it.
pub fn parts(span: usize, cells: usize) -> impl Iterator<Item = usize> {
    (0..span).step_by(cells).map(move |start| start.min(span - cells))
}

/// The widest unit, in bytes, that fits a span shorter than a vector.
pub fn unit_for<T>(span: usize) -> usize {
    match span * size_of::<T>() {
        ..4 => 1,
        8.. if size_of::<T>() > 1 => 8,
        _ => 4,
    }
}

/// Whether spans of this many cells are one unit, which shuffles can move.
pub fn is_unit<T>(span: usize) -> bool {
    unit_for::<T>(span) == span * size_of::<T>()
}

/// Whether `Pairs` has a kernel for windows of this shape.
pub fn has_pairs<R: Reducer>(rows: usize, row_len: usize) -> bool {
    // Combining rows first would break ties in the wrong order.
    (2..=3).contains(&row_len) && (rows == 1 || (!R::LABELLED && (rows == 2 || (rows, row_len) == (3, 3))))
}

/// Arranges the block's loops for a kernel, and returns it with the cells of a span that one call takes.
fn choose_kernel<R: Reducer>(block: &mut Block) -> (Kernel<R::Cell>, usize) {
    if block.span >= R::Cell::LANES {
        let span = block.span;
        block.push_line(Loop { len: span, src_step: 1, dst_step: 1 });
        let kernel =
            with_unit!(R::Cell, size_of::<R::Cell>(), CELL => packed_kernel::<R, { VECTOR_BYTES / CELL }>(&block.taps));
        return (kernel, span);
    }
    let unit = unit_for::<R::Cell>(block.span);
    let kernel = with_unit!(R::Cell, unit, UNIT => narrow_kernel::<R, UNIT, { VECTOR_BYTES / UNIT }>(block));
    (kernel, unit / size_of::<R::Cell>())
}

fn packed_kernel<R: Reducer, const WIDTH: usize>(taps: &Taps) -> Kernel<R::Cell> {
    // A labelled vector takes two registers, and x86 has sixteen.
    match taps.count {
        count if count > Taps::LISTED => sweep::<R, Long<Packed>, Packed, WIDTH, 4>,
        _ if R::LABELLED => sweep::<R, Listed<Packed>, Packed, WIDTH, 2>,
        2 => sweep::<R, Few<Packed, 1>, Packed, WIDTH, 4>,
        3 => sweep::<R, Few<Packed, 2>, Packed, WIDTH, 4>,
        4 => sweep::<R, Few<Packed, 3>, Packed, WIDTH, 4>,
        _ => sweep::<R, Listed<Packed>, Packed, WIDTH, 4>,
    }
}

/// For spans shorter than a vector: the lanes then go to `WIDTH` different positions, or along a window.
fn narrow_kernel<R: Reducer, const UNIT: usize, const WIDTH: usize>(block: &mut Block) -> Kernel<R::Cell> {
    let (line, span) = (block.loops[0], block.span);
    let Taps { count, row_len, row_step, .. } = block.taps;
    let unit_cells = UNIT / size_of::<R::Cell>();

    let is_stride_two = span == unit_cells && (line.src_step, line.dst_step, row_step) == (2 * span, span, span);
    if is_stride_two && line.len >= WIDTH && has_pairs::<R>(count / row_len, row_len) {
        return match (count / row_len, row_len) {
            (2, 2) if !R::LABELLED => sweep::<R, Pairs<UNIT, 2, 1>, Packed, WIDTH, 4>,
            (2, 3) if !R::LABELLED => sweep::<R, Pairs<UNIT, 3, 1>, Packed, WIDTH, 4>,
            (3, 3) if !R::LABELLED => sweep::<R, Pairs<UNIT, 3, 2>, Packed, WIDTH, 4>,
            (_, 2) => sweep::<R, Pairs<UNIT, 2, 0>, Packed, WIDTH, 2>,
            _ => sweep::<R, Pairs<UNIT, 3, 0>, Packed, WIDTH, 2>,
        };
    }

    let is_one_run =
        const { !R::LABELLED && UNIT == size_of::<R::Cell>() } && (span, row_step, row_len) == (1, 1, count);
    // A window of bytes has too many lanes to be folded among others.
    if is_one_run && count >= if WIDTH <= 4 { Taps::LISTED * WIDTH } else { 4 * WIDTH } {
        block.push_line(Loop::ONCE);
        return sweep::<R, FarAlong<UNIT>, Spaced<UNIT>, 1, 1>;
    }
    block.choose_line(WIDTH);
    let is_packed = block.loops[0].dst_step == unit_cells;
    match count {
        _ if is_one_run && WIDTH <= 4 && count >= WIDTH && is_packed => {
            sweep::<R, Along<UNIT, WIDTH>, Packed, WIDTH, 1>
        }
        _ if is_one_run && WIDTH <= 4 && count >= WIDTH => sweep::<R, Along<UNIT, WIDTH>, Spaced<UNIT>, WIDTH, 1>,
        count if count > Taps::LISTED => sweep::<R, Long<Spaced<UNIT>>, Spaced<UNIT>, WIDTH, 1>,
        _ if is_packed => sweep::<R, Listed<Spaced<UNIT>>, Packed, WIDTH, 1>,
        _ => sweep::<R, Listed<Spaced<UNIT>>, Spaced<UNIT>, WIDTH, 1>,
    }
}
