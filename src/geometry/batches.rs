//! Pools an axis whose windows overlap and are too long for a tile, a batch of neighbouring windows at a time.
//!
//! The windows of a batch share a core. A first step condenses their cells: those of the core a block at a time, and
//! the others one by one. On that shorter axis they are ordinary windows again, with their taps in the same order.
//!
//! ```text
//! cells      a b c|d e f g|h i j k|l m     windows a..k, b..l and c..m
//! condensed  a b c   D       H     l m     windows a..H, b..l and c..m
//! ```

use super::{Axis, Part, Plan, Sliding};

/// A core is condensed anew for each batch. With no more batches than this, time still follows the length.
const MOST_BATCHES: usize = 64;

#[derive(Clone, Copy)]
pub struct Batches<'a> {
    plan: &'a Plan,
    axis: usize,
    outputs_each: usize,
    block: usize,
}

impl<'a> Batches<'a> {
    /// The axis slides without dilation. The windows of a batch start within about `span` cells.
    pub fn new(plan: &'a Plan, axis: usize, span: usize) -> Self {
        let Axis { in_size, out_size, windows, .. } = plan.axes[axis];
        debug_assert!(plan.axes[axis].is_regular() && windows.dilation == 1);
        let outputs_each = (span / windows.stride).max(out_size.div_ceil(MOST_BATCHES));
        Self { plan, axis, outputs_each, block: (in_size as f32).sqrt() as usize }
    }

    pub fn count(&self) -> usize {
        self.plan.axes[self.axis].out_size.div_ceil(self.outputs_each)
    }

    /// The first step on the cores. Like all first steps it pools the later axes, so that taps stay in row-major order.
    pub fn in_blocks(&self) -> Plan {
        self.first_step(self.block)
    }

    fn first_step(&self, block: usize) -> Plan {
        let [mut first, _] = self.plan.split_before(self.axis);
        let size = first.axes[self.axis].in_size;
        first.axes[self.axis] = Axis::sliding(size, size / block, Sliding::blocks(block));
        first
    }

    /// The three plans that write a batch's condensed tensor, of which some may have no output; then the one that
    /// pools it.
    pub fn plans(&self, batch: usize) -> [Plan; 4] {
        let (axis, block, first) = (&self.plan.axes[self.axis], self.block, batch * self.outputs_each);
        let count = self.outputs_each.min(axis.out_size - first);
        let [opening, closing] = [first, first + count - 1].map(|output| axis.cells_under(output..output + 1));
        // Windows that lie in padding still get a cell to be beside.
        let start = opening.start.min(axis.in_size - 1);
        let end = closing.end.max(start + 1);
        let blocks = closing.start.div_ceil(block)..opening.end / block;
        let core = if blocks.is_empty() { end..end } else { blocks.start * block..blocks.end * block };
        let saved = blocks.len() * (block - 1);
        let (stored_size, mut stored_at) = (end - start - saved, 0);

        let [_, mut second] = self.plan.split_before(self.axis + 1);
        let Sliding { kernel, pad_start, .. } = axis.windows;
        let windows = Sliding { kernel: kernel - saved, pad_start: pad_start + start, ..axis.windows };
        second.axes[self.axis] = Axis::sliding(stored_size, axis.out_size, windows);
        second.axes[self.axis].part = Some(Part { first, count, stored_at: first, stored_size: axis.out_size });
        let mut plans = [second; 4];
        for (plan, (block, outputs)) in
            plans.iter_mut().zip([(1, start..core.start), (block, blocks), (1, core.end..end)])
        {
            *plan = self.first_step(block);
            plan.axes[self.axis].part =
                Some(Part { first: outputs.start, count: outputs.len(), stored_at, stored_size });
            stored_at += outputs.len();
        }
        plans
    }
}
