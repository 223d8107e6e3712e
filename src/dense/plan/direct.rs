//! Reduces every tap of every window, with the kernels that suit each block.

use super::narrow::{narrow_kernels, pairs_take_padding};
use super::select::KernelSet;
use crate::dense::kernels::stride1_row;
use crate::dense::kernels::window3x3::stride_of;
use crate::dense::parts::blocks::{Block, Coverage, Order, for_each_block};
use crate::dense::parts::reducer::Cursor;
use crate::dense::parts::rounds::Kernel;
use crate::dense::parts::unrolled::repeat;
use crate::geometry::{Divisor, Pass};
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

fn packed_kernels(set: &KernelSet, block: &mut Block) -> ([Kernel; 2], Coverage) {
    if let Some(comb) = set.comb.filter(|_| stride1_row::suits(block)) {
        block.unroll_span();
        return ([comb; 2], Coverage { part: block.span, widths: [1; 2], order: Order::AlongLine });
    }
    // Sliding down the rows, not along them, leaves each row to be read in order.
    let sliding = [1, 0].into_iter().find_map(|i| Some((i, stride_of(&block.taps, block.loops[i].src_step)?)));
    // Narrower pixels are read nearly in order, and wider ones are each a stream of their own.
    let is_wide = (block.taps.row_len, block.taps.row_step) == (2, block.span) && (512..2048).contains(&block.span);
    let (kernels, vectors, order) = match (set.few, set.slides.zip(sliding), block.taps.count) {
        (Some(few), _, 4) if is_wide => ([few[3], set.listed[1]], 2, Order::Any),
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
