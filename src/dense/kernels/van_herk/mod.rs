//! Reduces one axis with the kernel in strip.rs: lists its windows, and lays the tile out so that vectors are full.

pub mod strip;

use crate::dense::parts::nest::parts;
use crate::dense::parts::reducer::Cursor;
use crate::dense::parts::transpose::transpose;
use crate::dense::plan::select::KernelSet;
use crate::geometry::{AxisView, Pass, Span};
use crate::runtime::memory::Scratch;
use crate::simd::VECTOR_BYTES;
use strip::{Line, SUFFIX_BYTES, Step};

/// The scratch buffers that `scan` takes at most, each with the cells of the tile. Labels double them.
pub const BUFFERS: usize = 2;

/// The scratch space that `scan` takes besides, for an axis with this many positions and taps.
pub fn table_bytes(positions: u64, taps: u64) -> u64 {
    Scratch::room_for(positions * size_of::<Step>() as u64) + 2 * Scratch::room_for((taps + 1) * SUFFIX_BYTES as u64)
}

/// The most roundings that one tap goes through in the sum of a window.
pub fn rounding_depth(taps: usize) -> usize {
    let chain = chain_for(taps);
    taps.min(chain + taps / chain)
}

fn chain_for(taps: usize) -> usize {
    /// One chain is faster than several, and up to this long it is accurate enough.
    const LONGEST_ALONE: usize = 64;
    if taps <= LONGEST_ALONE { LONGEST_ALONE } else { ((taps as f32).sqrt() as usize).max(LONGEST_ALONE / 2) }
}

/// A pass along one axis, as `lines` of spans.
pub struct Layout {
    pub lines: usize,
    pub span: usize,
    /// Short spans fill no vectors, so this many lines are transposed to lie side by side.
    pub group: usize,
}

impl Layout {
    pub fn new(pass: &Pass, axis: usize, cell_bytes: usize) -> Self {
        let shape = pass.dst_shape();
        let (lines, span) =
            (shape[..=axis].iter().product::<usize>(), shape[axis + 2..].iter().product::<usize>() * cell_bytes);
        let is_wide = span >= SUFFIX_BYTES || span.is_multiple_of(VECTOR_BYTES);
        Self { lines, span, group: if is_wide { 1 } else { lines.min(SUFFIX_BYTES / cell_bytes) } }
    }
}

/// # Safety
/// The cursors are at the start of buffers with the pass's source and destination cells, which do not overlap.
/// No axis but `axis` is pooled.
pub unsafe fn scan(set: &KernelSet, pass: &Pass, axis: usize, src: Cursor, dst: Cursor, mut scratch: Scratch) {
    let (view, Layout { lines, span, group }) = (&pass.views[axis], Layout::new(pass, axis, set.cell_bytes));
    let pitch = span * group;
    let line = Line {
        steps: list_steps(view, pitch, scratch.take(view.dst_len)),
        tap_step: view.tap_step() * pitch,
        dst_step: view.period().wrapping_mul(pitch),
        chain: chain_for(view.most_taps()),
    };
    let suffixes = take_buffer(set, &mut scratch, (view.most_taps() + 1) * SUFFIX_BYTES);
    let widths = [set.wide_vectors * VECTOR_BYTES, VECTOR_BYTES, set.cell_bytes];
    let fitting = widths.iter().position(|&width| width <= pitch).unwrap_or(2);
    let is_one_chain = fitting == 0 && view.most_taps() <= line.chain;
    let strip = if is_one_chain { set.short_strip } else { set.strips[fitting] };
    let scan_line = |src: Cursor, dst: Cursor| {
        // SAFETY: each strip lies inside the spans, and `AxisView::taps` has checked the windows.
        parts(pitch, widths[fitting])
            .for_each(|part| unsafe { strip(&line, src.skip(part), dst.skip(part), suffixes) });
    };

    let (src_bytes, dst_bytes) = (view.src_len * span, view.dst_len * span);
    let turned = (group > 1).then(|| [src_bytes, dst_bytes].map(|bytes| take_buffer(set, &mut scratch, group * bytes)));
    for first in parts(lines, group) {
        let (src, dst) = (src.skip(first * src_bytes), dst.skip(first * dst_bytes));
        let Some([turned_src, turned_dst]) = turned else {
            scan_line(src, dst);
            continue;
        };
        // SAFETY: the lines lie inside the caller's buffers, and the scratch buffers were sized for them.
        unsafe {
            transpose_buffer(set, src, turned_src, group, src_bytes / set.cell_bytes);
            scan_line(turned_src, turned_dst);
            transpose_buffer(set, turned_dst, dst, dst_bytes / set.cell_bytes, group);
        }
    }
}

/// With dilation, windows a period apart draw on the same cells, so each such class is scanned in turn.
fn list_steps<'a>(view: &AxisView, pitch: usize, steps: &'a mut [Step]) -> &'a [Step] {
    let (period, tap_step) = (view.period(), view.tap_step());
    let shares = view.axis.slides_and_overlaps();
    let (mut dst, mut pivot, mut listed, mut before) = (0, 0, 0_usize, Step::default());
    // Here each window is the one before it, a tap further on.
    let even = if shares && (period, view.axis.windows.stride) == (1, 1) { view.interior() } else { 0..0 };
    let mut left = view.dst_len;
    while left > 0 {
        let Span { first, count } = view.taps(dst);
        let (end, moves) = (first + count * tap_step, first >= pivot || count == 0 || !shares);
        if moves {
            // Windows that share little need no suffixes.
            pivot = if shares || count == 0 { end } else { first + tap_step };
        }
        let own = Step {
            pivot: if moves { pivot * pitch } else { Step::STAYS },
            suffix: if tap_step == 1 { pivot - first } else { (pivot - first) / tap_step } * SUFFIX_BYTES,
            end: end * pitch,
            dst: [dst * pitch; 2],
            ..Step::default()
        };
        let (shrinkage, growth) = (before.suffix.wrapping_sub(own.suffix), own.end.wrapping_sub(before.end));
        let follows = |step: &&mut Step| {
            let is_even = step.dst[0] == step.dst[1] || (step.shrinkage, step.growth) == (shrinkage, growth);
            !moves && is_even && growth <= tap_step * pitch
        };
        if let Some(step) = steps[..listed].last_mut().filter(follows) {
            (step.dst[1], step.shrinkage, step.growth) = (own.dst[1], shrinkage, growth);
        } else {
            (steps[listed], listed) = (own, listed + 1);
        }
        (before, left) = (own, left - 1);
        if moves && even.contains(&dst) {
            let (followers, step) = ((count - 1).min(even.end - dst - 1), &mut steps[listed - 1]);
            (dst, left) = (dst + followers, left - followers);
            (step.dst[1], step.shrinkage, step.growth) = (dst * pitch, SUFFIX_BYTES, pitch);
            (before.suffix, before.end) = (own.suffix - followers * SUFFIX_BYTES, own.end + followers * pitch);
            // Strips read through raw pointers on the strength of this.
            assert!(before.end <= view.src_len * pitch);
        }
        dst += period;
        if dst >= view.dst_len {
            (dst, pivot) = (dst % period + 1, 0);
        }
    }
    &steps[..listed]
}

pub fn take_buffer(set: &KernelSet, scratch: &mut Scratch, bytes: usize) -> Cursor {
    let values: *mut [u8] = scratch.take(bytes);
    Cursor::new(values, if set.is_labelled { scratch.take(bytes) } else { values })
}

/// # Safety
/// Both cursors have `rows × columns` cells, which do not overlap.
pub unsafe fn transpose_buffer(set: &KernelSet, from: Cursor, to: Cursor, rows: usize, columns: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        transpose(set.width, from.values, to.values, rows, columns);
        if set.is_labelled {
            transpose(set.width, from.labels, to.labels, rows, columns);
        }
    }
}
