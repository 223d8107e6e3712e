//! Wide windows along one axis, in about three operations a cell however wide they are: van Herk's method, for any
//! windows that move forward.
//!
//! A window is split at a pivot. The part before the pivot is a suffix, and all of those are computed and stored when
//! the pivot is set. The part after it is a prefix, which grows. When a window starts past the pivot, the pivot moves
//! to that window's end. Nothing is subtracted, so no NaN or rounding error reaches a window that does not hold its
//! cause. Lanes lie across the axis; where a span fills no vector, lines are transposed to lie side by side.
//!
//! ```text
//! taps       0 1 2 3 4 | 5 6 7      the pivot is after tap 4
//! window a   s s s s s |
//! window b     s s s s | p          s is a stored suffix, and p the growing prefix
//! window c       s s s | p p
//!
//! for each position:
//!     dst[position] = combine(src[tap] for tap in window(position))
//! ```

mod steps;
mod strip;

use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::{Packed, Single};
use crate::dense::parts::nest::parts;
use crate::dense::parts::reducer::{Cells, Reducer};
use crate::geometry::Pass;
use crate::runtime::memory::Scratch;
use crate::simd::VECTOR_BYTES;
use steps::{Step, list_steps};
use strip::{Line, Strip, strip};

/// In bytes.
const WIDEST_STRIP: usize = 4 * VECTOR_BYTES;

/// The scratch buffers that `run` takes at most, each with the cells of the tile. Labels double them.
pub const BUFFERS: usize = 2;

/// The scratch space that `run` takes besides, for an axis with this many positions and taps, where at most
/// `bytes_across` lie side by side. Labels double it.
pub fn table_bytes(positions: u64, taps: u64, bytes_across: usize) -> u64 {
    let suffix_bytes = bytes_across.min(WIDEST_STRIP) as u64;
    Scratch::room_for(positions * size_of::<Step>() as u64) + Scratch::room_for((taps + 1) * suffix_bytes)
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

pub struct Kernel {
    cells: Cells,
    vectors: usize,
    /// Strips of that many vectors: for any windows, and for those that one chain sums accurately.
    wide: Strip,
    wide_in_one_chain: Strip,
    /// For pixels of one to three vectors, such as RGBA in float32, and windows of one chain: four lines at once.
    across_lines: Option<Strip>,
    one_vector: Strip,
    one_cell: Strip,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        // Winners of wide windows are too rare to be worth a copy of their own.
        let wide = if R::LABELLED { strip::<R, Packed, 1, true, false> } else { strip::<R, Packed, 4, true, false> };
        Some(Self {
            cells: Cells::of::<R>(),
            vectors: if R::LABELLED { 1 } else { 4 },
            wide,
            wide_in_one_chain: if R::ROUNDS && R::IS_TUNED { strip::<R, Packed, 4, false, false> } else { wide },
            across_lines: if R::IS_TUNED { Some(strip::<R, Packed, 4, false, true>) } else { None },
            one_vector: strip::<R, Packed, 1, true, false>,
            one_cell: strip::<R, Single<R::Cell>, 1, true, false>,
        })
    }

    /// `by_taps` is what reading every tap would cost, in vector loads and stores for each vector of a span, or None
    /// if no block kernel should take so many.
    pub fn fits(&self, pass: &Pass, axis: usize, by_taps: Option<f32>) -> bool {
        let (view, Layout { span, group, .. }) = (&pass.views[axis], Layout::new(pass, axis, self.cells.bytes()));
        let per_position = match (span * group < VECTOR_BYTES, group > 1) {
            (true, _) => 16.0,
            (_, true) => 5.0,
            _ => 3.0,
        } + if self.cells.is_labelled { 1.0 } else { 0.0 };
        let cost = per_position * (view.src_len + view.dst_len) as f32;
        by_taps.is_none_or(|by_taps| view.axis.slides_and_overlaps() && cost < by_taps)
    }

    /// It keeps no alarm.
    ///
    /// # Safety
    /// The cursors are at the start of buffers with the pass's source and destination cells, which do not overlap.
    /// No axis but `axis` is pooled.
    pub unsafe fn run(&self, pass: &Pass, axis: usize, src: Cursor, dst: Cursor, mut scratch: Scratch) {
        debug_assert!((0..3).all(|other| other == axis || pass.views[other].is_identity()));
        let cells = self.cells;
        let (view, Layout { lines, span, group }) = (&pass.views[axis], Layout::new(pass, axis, cells.bytes()));
        let pitch = span * group;
        let chain = chain_for(view.most_taps());
        let is_narrow = group == 1 && (VECTOR_BYTES..WIDEST_STRIP).contains(&span);
        let across = self.across_lines.filter(|_| is_narrow && lines >= 4 && view.most_taps() <= chain);
        let (strip, width) = match pitch / VECTOR_BYTES {
            _ if let Some(across) = across => (across, VECTOR_BYTES),
            0 => (self.one_cell, cells.bytes()),
            vectors if vectors < self.vectors => (self.one_vector, VECTOR_BYTES),
            _ if view.most_taps() <= chain => (self.wide_in_one_chain, self.vectors * VECTOR_BYTES),
            _ => (self.wide, self.vectors * VECTOR_BYTES),
        };
        let suffix_bytes = if across.is_some() { WIDEST_STRIP } else { width };
        let line = Line {
            steps: list_steps(view, pitch, suffix_bytes, scratch.take(view.dst_len)),
            tap_step: view.tap_step() * pitch,
            dst_step: view.period().wrapping_mul(pitch),
            apart: [view.src_len * span, view.dst_len * span],
            chain,
        };
        let suffixes = cells.buffer(&mut scratch, (view.most_taps() + 1) * suffix_bytes);
        let scan_line = |src: Cursor, dst: Cursor| {
            // SAFETY: each strip lies inside the spans, and `AxisView::taps` has checked the windows.
            parts(pitch, width).for_each(|part| unsafe { strip(&line, src.skip(part), dst.skip(part), suffixes) });
        };

        let (src_bytes, dst_bytes) = (view.src_len * span, view.dst_len * span);
        let turned = (group > 1).then(|| [src_bytes, dst_bytes].map(|bytes| cells.buffer(&mut scratch, group * bytes)));
        for first in parts(lines, if across.is_some() { 4 } else { group }) {
            let (src, dst) = (src.skip(first * src_bytes), dst.skip(first * dst_bytes));
            let Some([turned_src, turned_dst]) = turned else {
                scan_line(src, dst);
                continue;
            };
            // SAFETY: the lines lie inside the caller's buffers, and the scratch buffers were sized for them.
            unsafe {
                cells.transpose(src, turned_src, group, src_bytes / cells.bytes());
                scan_line(turned_src, turned_dst);
                cells.transpose(turned_dst, dst, dst_bytes / cells.bytes(), group);
            }
        }
    }
}

/// A pass along one axis, as `lines` of spans.
struct Layout {
    lines: usize,
    span: usize,
    /// Short spans fill no vectors, so this many lines are transposed to lie side by side.
    group: usize,
}

impl Layout {
    fn new(pass: &Pass, axis: usize, cell_bytes: usize) -> Self {
        let (lines, span) = (pass.lines_before(axis), pass.cells_after(axis) * cell_bytes);
        let is_wide = span >= WIDEST_STRIP || span.is_multiple_of(VECTOR_BYTES);
        Self { lines, span, group: if is_wide { 1 } else { lines.min(WIDEST_STRIP / cell_bytes) } }
    }
}
