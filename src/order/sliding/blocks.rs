//! Cuts a tile into blocks of neighbouring windows, each a few windows long, so that what is kept about one stays in
//! the cache. On a dilated axis, windows a `period` apart share their cells, so a block takes every such window.
//!
//! The axes of a block are reordered. Steps along axis 1 bring in the fewest cells, and those along axis 0 the most.
//! For histograms, axis 1 is instead the shorter side of the window, since a result may sum all its columns.

use crate::dtype::Width;
use crate::geometry::{Axis, AxisView, Pass, Plan, Span};
use crate::order::cells::Cells;
use crate::order::{Order, Statistic};
use crate::runtime::memory::Scratch;

/// A histogram counts in 16 bits.
const MOST_HISTOGRAM_TAPS: f64 = u16::MAX as f64;

/// How blocks are cut from one axis.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    /// Which axis of the tile it is.
    axis: usize,
    pub taps: usize,
    /// How many taps a window has that the one before it has not: all, unless they overlap.
    pub advance: usize,
    period: usize,
    /// The most that a block has.
    pub windows: usize,
    pub cells: usize,
}

pub struct Cuts {
    pub cuts: [Cut; 3],
    /// Whether blocks are for histograms.rs.
    pub has_histograms: bool,
}

/// Some windows of one channel of one plane.
pub struct Block<'a> {
    /// Those under them.
    pub cells: Cells,
    /// On each axis, where each window starts and ends among the cells. Neighbours overlap or abut.
    pub windows: [&'a [[u32; 2]]; 3],
    /// The place of the first window's result, and the steps to the next.
    pub dst: usize,
    pub dst_steps: [usize; 3],
}

impl Cuts {
    #[inline(never)]
    pub fn new(order: &Order, plan: &Plan) -> Self {
        // The greater, the smaller the share of a window that a step brings in. Without overlap, length decides.
        let (mut cuts, mut merits, mut overlapping) = ([Cut::default(); 3], [0; 3], 0);
        for (i, axis) in plan.axes.iter().enumerate() {
            let (taps, period) = (axis.most_taps(), axis.cover_step());
            let advance = axis.windows.stride / (axis.windows.dilation / period);
            (cuts[i], merits[i]) = (Cut { axis: i, taps, advance: taps, period: 1, windows: 1, cells: taps }, taps);
            if axis.is_regular() && advance < taps && period < axis.out_size {
                (cuts[i].advance, cuts[i].period) = (advance, period);
                (merits[i], overlapping) = ((1 << 31) + taps / advance, overlapping + 1);
            }
        }
        let has_histograms = overlapping == 2
            && order.input.width() == Width::One
            && order.statistic != Statistic::Mode
            && plan.product(Axis::most_taps) <= MOST_HISTOGRAM_TAPS;
        // A block of small windows has enough cells to spread its fixed costs over.
        let least_cells = if has_histograms { 128 } else { [0, 1024, 48, 12][overlapping] };
        for (cut, axis) in cuts.iter_mut().zip(&plan.axes).filter(|(cut, _)| cut.advance < cut.taps) {
            let steps = ((2 * cut.taps).max(least_cells) / cut.advance).min((axis.out_size - 1) / cut.period);
            (cut.windows, cut.cells) = (steps + 1, (steps * cut.advance).saturating_add(cut.taps).min(axis.in_size));
        }

        let mut sorted = [0, 1, 2];
        for i in [0, 1, 0] {
            if merits[sorted[i]] > merits[sorted[i + 1]] {
                sorted.swap(i, i + 1);
            }
        }
        let [worst, next, best] = sorted;
        let [one, two] = if has_histograms && merits[best] > merits[next] { [next, best] } else { [best, next] };
        Self { cuts: [cuts[worst], cuts[one], cuts[two]], has_histograms }
    }

    pub fn for_each_block(&self, pass: &Pass, mut scratch: Scratch, mut visit: impl FnMut(&Block, Scratch)) {
        let (mut plane, mut firsts) = (0, [0; 3]);
        'blocks: while plane < pass.outer {
            let (mut scratch, mut spans) = (scratch.lend(), [Span { first: 0, count: 0 }; 3]);
            let (mut windows, mut dst_steps) = ([&[][..]; 3], [0; 3]);
            let mut dst = plane * pass.views[0].dst_len * pass.cells_after(0);
            for (i, cut) in self.cuts.iter().enumerate() {
                let (view, pitch) = (&pass.views[cut.axis], pass.cells_after(cut.axis));
                let list = scratch.take(cut.windows.min((view.dst_len - firsts[i]).div_ceil(cut.period)));
                spans[cut.axis] = list_windows(view, firsts[i], cut, list);
                (windows[i], dst_steps[i], dst) = (list, cut.period.wrapping_mul(pitch), dst + firsts[i] * pitch);
            }
            let in_tile = Cells::new(pass, plane, 0, spans);
            let mut block = Block { cells: in_tile, windows, dst, dst_steps };
            for (i, cut) in self.cuts.iter().enumerate() {
                (block.cells.counts[i], block.cells.steps[i]) = (in_tile.counts[cut.axis], in_tile.steps[cut.axis]);
            }
            for _ in 0..pass.inner {
                visit(&block, scratch.lend());
                (block.cells.first, block.dst) = (block.cells.first + 1, block.dst + 1);
            }

            // Each window of a period starts a block. After those come the windows past their ends.
            for (first, cut) in firsts.iter_mut().zip(&self.cuts) {
                *first += 1;
                if first.is_multiple_of(cut.period) {
                    *first += (cut.windows - 1) * cut.period;
                }
                if *first < pass.views[cut.axis].dst_len {
                    continue 'blocks;
                }
                *first = 0;
            }
            plane += 1;
        }
    }
}

/// Returns the taps under the windows from `first` on, and lists where each window starts and ends among those.
fn list_windows(view: &AxisView, first: usize, cut: &Cut, windows: &mut [[u32; 2]]) -> Span {
    let (mut all, mut start, interior) = (Span { first: 0, count: 0 }, 0, view.interior());
    for (i, window) in windows.iter_mut().enumerate() {
        let dst = first + i * cut.period;
        if i > 0 && dst - cut.period >= interior.start && dst < interior.end {
            (start, all.count) = (start + cut.advance, all.count + cut.advance);
        } else {
            let taps = view.taps(dst);
            all.first = if all.count == 0 { taps.first } else { all.first };
            // Windows without a cell come before the others, or after them.
            start = if taps.count == 0 { all.count } else { (taps.first - all.first) / view.tap_step() };
            all.count = start + taps.count;
        }
        *window = [start as u32, all.count as u32];
    }
    all
}
