//! Chooses the kernels of a block whose spans are shorter than a vector. The lanes then go to several positions, or
//! along a window.

use super::select::KernelSet;
use crate::dense::parts::blocks::{Block, Coverage, Order};
use crate::dense::parts::nest::Taps;
use crate::dense::parts::rounds::Kernel;
use crate::geometry::{Direction, Pass, Sliding};
use crate::simd::VECTOR_BYTES;

/// Whether every block with a cell goes to a stride-2 kernel for rows of three, which can start with a tap in padding.
pub fn pairs_take_padding(
    set: &KernelSet,
    Pass { views: [depth, height, width], inner, direction, .. }: &Pass,
) -> bool {
    let (Sliding { kernel, stride, dilation, .. }, span) = (width.axis.windows, inner * set.cell_bytes);
    (kernel, stride, dilation, *direction) == (3, 2, 1, Direction::Forward)
        && !set.is_labelled
        && width.interior().len() * span >= VECTOR_BYTES
        && (1..=depth.most_taps() * height.most_taps()).all(|rows| pairs_kernel(set, span, 3 * rows, 3).is_some())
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

pub fn narrow_kernels(set: &KernelSet, block: &mut Block) -> ([Kernel; 2], Coverage) {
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
