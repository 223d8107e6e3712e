//! Reduces every tap of every window, with the kernels that suit each block.

use super::block::{Block, Coverage, Order, Taps, for_each_block};
use super::comb;
use super::kernel_set::KernelSet;
use super::reducer::Cursor;
use super::slide::stride_of;
use super::sweep::Kernel;
use super::unrolled::repeat;
use crate::geometry::{Direction, Divisor, Pass, Sliding};
use crate::simd::VECTOR_BYTES;

/// Returns whether the reducer's alarm rang.
///
/// # Safety
/// The cursors are at the start of buffers with the pass's source and destination cells, which do not overlap.
/// A window has at most `Taps::LISTED` taps, unless `reads_along` holds.
pub unsafe fn direct(set: &KernelSet, pass: &Pass, divisor: Option<&Divisor>, src: Cursor, dst: Cursor) -> bool {
    let empty = (set.empty)();
    let empty = (repeat::<_, 4>(empty.value), repeat::<_, 4>(empty.side));
    let mut rang = false;
    let mut pass = *pass;
    if divisor.is_none_or(Divisor::is_fixed) && pairs_take_padding(set, &pass) {
        pass.views[2].open_start();
    }
    for_each_block(&pass, set.cell_bytes, divisor, &mut |block| {
        let mut src = src;
        if block.taps.count == 0 {
            block.read_one_place();
            src = Cursor::new(&empty.0, &empty.1);
        }
        let (kernels, coverage) =
            if block.span >= VECTOR_BYTES { packed_kernels(set, block) } else { narrow_kernels(set, block) };
        block.for_each_nest(coverage, &mut |kernel, nest, from, to| {
            // SAFETY: blocks stay inside the buffers, and the loops were arranged for these kernels.
            rang |= unsafe { kernels[kernel](nest, src.skip(from), dst.skip(to)) };
        });
    });
    rang
}

/// Whether every block with a cell goes to a stride-2 kernel for rows of three, which can start with a tap in padding.
fn pairs_take_padding(set: &KernelSet, Pass { views: [depth, height, width], inner, direction, .. }: &Pass) -> bool {
    let (Sliding { kernel, stride, dilation, .. }, span) = (width.axis.windows, inner * set.cell_bytes);
    (kernel, stride, dilation, *direction) == (3, 2, 1, Direction::Forward)
        && !set.is_labelled
        && width.interior().len() * span >= VECTOR_BYTES
        && (1..=depth.most_taps() * height.most_taps()).all(|rows| pairs_kernel(set, span, 3 * rows, 3).is_some())
}

fn packed_kernels(set: &KernelSet, block: &mut Block) -> ([Kernel; 2], Coverage) {
    if let Some(comb) = set.comb.filter(|_| comb::suits(block)) {
        block.unroll_span();
        return ([comb; 2], Coverage { part: block.span, widths: [1; 2], order: Order::AlongLine });
    }
    // Sliding down the rows, not along them, leaves each row to be read in order.
    let sliding = [1, 0].into_iter().find_map(|i| Some((i, stride_of(&block.taps, block.loops[i].src_step)?)));
    let (kernels, vectors, order) = match (set.few, set.slides.zip(sliding), block.taps.count) {
        (Some(few), _, count @ 2..=4) => ([few[count - 2], set.listed[1]], 2, Order::Any),
        (_, Some((slides, (i, stride))), _) => {
            block.take_line(i);
            (slides[stride - 1], set.wide_vectors, Order::AcrossLine)
        }
        _ => (set.listed, set.wide_vectors, Order::Any),
    };
    block.unroll_span();
    (kernels, Coverage { part: block.span, widths: [vectors * VECTOR_BYTES, VECTOR_BYTES], order })
}

/// The stride-2 kernel for a window of this many adjacent units in each row, if there is one.
pub fn pairs_kernel(set: &KernelSet, span: usize, taps: usize, row_len: usize) -> Option<Kernel> {
    let narrow = set.narrow_for(span);
    match row_len {
        2 | 3 if span == narrow.unit && taps == row_len => Some(narrow.pairs[row_len - 2]),
        2 | 3 if span == narrow.unit && taps == row_len * row_len => narrow.squares[row_len - 2],
        2 if span == narrow.unit && taps == 8 => narrow.squares[2],
        3 if span == narrow.unit && taps == 6 => narrow.squares[3],
        _ => None,
    }
}

/// For spans shorter than a vector: the lanes then go to several positions, or along a window.
fn narrow_kernels(set: &KernelSet, block: &mut Block) -> ([Kernel; 2], Coverage) {
    let (line, span, narrow) = (block.loops[0], block.span, set.narrow_for(block.span));
    let Taps { count, row_len, row_step, .. } = block.taps;
    let (mut kernel, mut width) = (narrow.spaced, VECTOR_BYTES / narrow.unit);

    let is_stride_two = (line.src_step, line.dst_step, row_step) == (2 * span, span, span) && line.len >= width;
    if let Some(pairs) = pairs_kernel(set, span, count, row_len).filter(|_| is_stride_two) {
        if count > row_len && line.len * line.src_step >= 256 {
            block.read_in_streams();
        }
        if row_len == 3 {
            block.start_at_second_tap();
        }
        let order = if row_len == 3 { Order::AlongLine } else { Order::Any };
        return ([pairs; 2], Coverage { part: span, widths: [width; 2], order });
    }
    assert!(!block.starts_open);
    let next = block.loops[1];
    let doubles = (count, span, line.len, line.src_step, line.dst_step) == (1, set.cell_bytes, 2, 0, span);
    if let Some(doubled) =
        set.doubled.filter(|_| doubles && (next.src_step, next.dst_step) == (span, 2 * span) && next.len >= width)
    {
        block.absorb_loop();
        return ([doubled; 2], Coverage { part: span, widths: [width; 2], order: Order::Any });
    }
    let is_along = (span, row_step, row_len) == (set.cell_bytes, set.cell_bytes, count) && count >= width;
    if let (Some(strided), 4, 8 | 12, 4) = (set.strided, span, line.src_step, line.dst_step)
        && line.len >= width
        && !(is_along && count >= 2 * width)
    {
        return (
            strided[line.src_step / 4 - 2],
            Coverage { part: span, widths: [2 * width, width], order: Order::Any },
        );
    }
    if is_along {
        match (set.along, set.far_along) {
            (Some(along), _) if count <= Taps::LISTED * width => kernel = along,
            (_, Some(far_along)) => (kernel, width) = (far_along, 1),
            _ => {}
        }
    }
    block.choose_line(width);
    if is_along && width > 1 && count >= 8 * width {
        block.stream_each_lane(width);
    }
    let line = block.loops[0];
    if (count, row_len, row_step, span, line.src_step, line.dst_step) == (4, 4, 4, 4, VECTOR_BYTES, 4) {
        kernel = set.quads.unwrap_or(kernel);
    }
    if (span, line.src_step, line.dst_step) == (set.cell_bytes, 0, span) && width > 1 {
        kernel = set.repeated.unwrap_or(kernel);
    }
    ([kernel; 2], Coverage { part: narrow.unit, widths: [width; 2], order: Order::Any })
}
