//! Pools an axis whose windows are too long for a tile, a batch of neighbouring windows at a time.
//!
//! The windows of a batch share a core. A first step condenses their cells: those of the core a block at a time, and
//! the others one by one. On that shorter axis they are ordinary windows again, with their taps in the same order.
//! Each block is condensed once for all batches, to as many cells as the dilation.
//!
//! ```text
//! cells      a b c|d e f g|h i j k|l m     windows a..k, b..l and c..m
//! condensed  a b c   D       H     l m     windows a..H, b..l and c..m
//! ```

use super::{Axis, Part, Plan, Shape, Sliding};
use std::ops::Range;

/// However far the padding reaches, there are no more batches than this.
const MOST_BATCHES: usize = 1024;

#[derive(Clone, Copy)]
pub struct Batches<'a> {
    pub plan: &'a Plan,
    pub axis: usize,
    outputs_each: usize,
    /// The taps of a window in one block.
    taps: usize,
    dilation: usize,
    blocks: usize,
}

pub struct Batch {
    /// The first steps on the cells before the core, and on those after it. Either may have no output.
    pub edges: [Plan; 2],
    /// The core among the condensed blocks, and where it goes on the batch's axis.
    pub core: Range<usize>,
    pub core_at: usize,
    pub second: Plan,
}

impl<'a> Batches<'a> {
    /// The axis slides. The windows of a batch start within about `span` cells, and a block has at most `most_taps`.
    pub fn new(plan: &'a Plan, axis: usize, span: usize, most_taps: usize) -> Self {
        let Axis { in_size, out_size, windows: Sliding { stride, dilation, .. }, .. } = plan.axes[axis];
        debug_assert!(plan.axes[axis].is_regular());
        let taps = (((in_size / dilation) as f32).sqrt() as usize).min(most_taps).max(1);
        // A batch is a small part of the tensor, but no shorter than the blocks that it reads besides.
        let span = span.min(in_size / 16).max(taps * dilation);
        let outputs_each = (span / stride).max(out_size.div_ceil(MOST_BATCHES));
        Self { plan, axis, outputs_each, taps, dilation, blocks: in_size / (taps * dilation) }
    }

    pub fn count(&self) -> usize {
        self.plan.axes[self.axis].out_size.div_ceil(self.outputs_each)
    }

    /// Like all first steps it pools the later axes, so that taps stay in row-major order.
    #[inline(never)]
    fn first_step(&self, windows: Sliding, outputs: Range<usize>, stored_at: usize, stored_size: usize) -> Plan {
        let [mut first, _] = self.plan.split_before(self.axis);
        let axis = &mut first.axes[self.axis];
        *axis = Axis::sliding(axis.in_size, axis.in_size / windows.stride, windows);
        axis.part = Some(Part { first: outputs.start, count: outputs.len(), stored_at, stored_size });
        first
    }

    /// How many plans condense the blocks. The outputs of a dilated block are no window of the next.
    pub fn block_steps(&self) -> usize {
        if self.dilation == 1 { 1 } else { self.blocks }
    }

    pub fn block_step(&self, step: usize) -> Plan {
        let Self { taps, dilation, blocks, .. } = *self;
        let (stride, count) = if dilation == 1 { (taps, blocks) } else { (1, dilation) };
        let (windows, first) = (Sliding { stride, dilation, ..Sliding::blocks(taps) }, step * taps * dilation);
        self.first_step(windows, first..first + count, step * dilation, blocks * dilation)
    }

    pub fn blocks_shape(&self) -> Shape {
        let mut shape = self.block_step(0).out_shape();
        shape[self.axis + 1] = self.blocks * self.dilation;
        shape
    }

    pub fn batch(&self, batch: usize) -> Batch {
        let Self { taps, dilation, .. } = *self;
        let (axis, block, first) = (&self.plan.axes[self.axis], taps * dilation, batch * self.outputs_each);
        let count = self.outputs_each.min(axis.out_size - first);
        let (opening, closing) =
            (axis.cells_under(first..first + 1), axis.cells_under(first + count - 1..first + count));
        // Windows that lie in padding still get a cell to be beside.
        let start = opening.start.min(axis.in_size - 1);
        let end = closing.end.max(start + 1);
        let blocks = closing.start.div_ceil(block)..opening.end / block;
        let core = if blocks.is_empty() { end..end } else { blocks.start * block..blocks.end * block };
        let saved_taps = blocks.len() * (taps - 1);
        let stored_size = end - start - saved_taps * dilation;

        let [_, mut second] = self.plan.split_before(self.axis + 1);
        let Sliding { kernel, pad_start, .. } = axis.windows;
        let windows = Sliding { kernel: kernel - saved_taps, pad_start: pad_start + start, ..axis.windows };
        second.axes[self.axis] = Axis::sliding(stored_size, axis.out_size, windows);
        second.axes[self.axis].part = Some(Part { first, count, stored_at: first, stored_size: axis.out_size });
        let edge = |cells, stored_at| self.first_step(Sliding::blocks(1), cells, stored_at, stored_size);
        Batch {
            edges: [edge(start..core.start, 0), edge(core.end..end, stored_size - (end - core.end))],
            core: blocks.start * dilation..blocks.end * dilation,
            core_at: core.start - start,
            second,
        }
    }
}
