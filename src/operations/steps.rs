//! Keeps tiles small, and their overlap too, whatever the window, by pooling in two steps with a tensor between them.
//!
//! | Windows | First step | Second step |
//! | --- | --- | --- |
//! | Vast, and overlapping little | Pieces of each window | The pieces |
//! | Wide on several axes | The later axes | The earlier ones |
//! | Vast on one axis, or with no room for the tensor between | The cells of a batch of windows, condensed | That batch |

use super::{Call, Intermediate, Needs, Role};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Batch, Batches, Plan, Shape, Tiling};
use crate::runtime::staging::Tensor;

#[allow(clippy::large_enum_variant, reason = "there is one at a time, on the stack")]
pub(super) enum Steps<'a> {
    Whole([Plan; 2]),
    Batched(Batches<'a>),
}

impl Steps<'_> {
    /// Plans whose windows are at least as long as those of each step.
    pub fn longest(&self) -> [Plan; 2] {
        match self {
            Self::Whole(plans) => *plans,
            Self::Batched(batches) => [batches.block_step(0), *batches.plan],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Writes the tensors between the steps.
    First,
    /// Reads them.
    Second,
}

/// Runs a step, given the values between the steps and what goes with them.
type RunStep<'a, 'c> = dyn FnMut(&mut Call<'c>, Stage, &Plan, Tensor, Option<Tensor>) -> Result<(), Error> + 'a;

/// So that float32 counts the taps of a first step exactly, and float64 sums that many integers exactly.
const MOST_FIRST_TAPS: f64 = (1 << 20) as f64;

/// The values between two steps, and what goes with each.
struct Between(Intermediate, Option<Intermediate>);

impl<'c> Call<'c> {
    /// None if one forward step will do.
    pub(super) fn steps<'a>(&self, plan: &'a Plan, needs: Needs, role: Role) -> Option<Steps<'a>> {
        if let Some(plans) = self.in_pieces(plan, needs) {
            return Some(Steps::Whole(plans));
        }
        if self.suits_tiles(plan, Tiling::Forward, needs) {
            return None;
        }
        let (by_axes, is_enough) = self.by_axes(plan, Tiling::Forward, needs, role);
        if !is_enough && self.fits_tiles(plan, Tiling::Forward, needs) {
            return None;
        }
        let batches = if is_enough { None } else { self.in_batches(plan, needs) };
        batches.map(Steps::Batched).or(by_axes.map(Steps::Whole))
    }

    /// The two plans that pool vast windows piece by piece, if this plan has such.
    pub(super) fn in_pieces(&self, plan: &Plan, needs: Needs) -> Option<[Plan; 2]> {
        /// Bounds the memory that the results of pieces take.
        const MOST_PIECES: f64 = (1 << 20) as f64;
        let tile_cells = self.runner.tuning.tile_bytes / needs.computed.bytes();
        let cells = plan.outer as f64 * plan.inner as f64 * plan.product(|axis| axis.in_size);
        // With many channels, pieces that fit a tile would be so small that their results were no saving. But the
        // alternative is to cut the channels, and the host copies short runs slowly.
        let least = tile_cells / if needs.is_staged { 2048 } else { 128 };
        let plans = plan.in_pieces((tile_cells / plan.inner).max(least).max((cells / MOST_PIECES) as usize).max(1))?;
        // Then a tile's pieces may have far more cells between them than in them.
        let is_spread = plan.axes.iter().any(|axis| axis.windows.dilation > 1 || axis.slides_and_overlaps());
        (!is_spread || self.tile_memory(&plans[0], Tiling::Forward, needs) <= self.runner.most_tile_memory())
            .then_some(plans)
    }

    /// The later axes and the earlier ones, parted where that makes tiles smallest, if it makes them smaller. Also
    /// whether there is room for those tiles and for the tensor between the two.
    pub(super) fn by_axes(&self, plan: &Plan, tiling: Tiling, needs: Needs, role: Role) -> (Option<[Plan; 2]>, bool) {
        let (mut best, mut least_bytes, mut is_enough) = (None, self.tile_memory(plan, tiling, needs) / 8 * 7, false);
        let (most, planes) = (self.runner.most_tile_memory(), plan.outer as f64 * plan.inner as f64);
        // The tensor between takes up to 12 bytes a cell.
        let room =
            most as f64 / 24.0 / planes + if role == Role::Result { plan.product(|axis| axis.in_size) } else { 0.0 };
        for axis in [2, 1] {
            let plans = plan.split_before(axis);
            let bytes = self.tile_memory(&plans[0], tiling, needs).max(self.tile_memory(&plans[1], tiling, needs));
            if bytes < least_bytes && plans[0].product(Axis::most_taps) <= MOST_FIRST_TAPS {
                is_enough = bytes <= most && plans[1].product(|axis| axis.in_size) <= room;
                (best, least_bytes) = (Some(plans), bytes);
            }
        }
        (best, is_enough)
    }

    /// Along the first axis that slides, and after which the others fit a tile.
    fn in_batches<'a>(&self, plan: &'a Plan, needs: Needs) -> Option<Batches<'a>> {
        let (mut lines, most_bytes) = (1, self.runner.most_tile_memory());
        for (i, axis) in plan.axes.iter().enumerate() {
            let [later, _] = &plan.split_before(i + 1);
            if axis.is_regular() && !axis.is_identity() && (i == 2 || self.fits_tiles(later, Tiling::Forward, needs)) {
                // What a tile holds for each condensed position, of which there are two for each of the span.
                let run = later.out_shape()[i + 2..].iter().product::<usize>().min(8);
                let bytes_each = 2 * lines * run as u64 * needs.bytes_per_cell() + 192;
                let most_taps = MOST_FIRST_TAPS / later.product(Axis::most_taps);
                return Some(Batches::new(plan, i, (most_bytes / bytes_each) as usize, most_taps as usize));
            }
            lines *= axis.in_size.min(axis.reach().saturating_mul(3)) as u64;
        }
        None
    }

    #[inline(never)]
    fn between(&mut self, shape: Shape, (values, kept): (Dtype, Option<Dtype>)) -> Result<Between, Error> {
        let values = Intermediate::new(self.runner, shape, values)?;
        Ok(Between(values, kept.map(|dtype| Intermediate::new(self.runner, shape, dtype)).transpose()?))
    }

    /// `types` are those of the values between the steps, and of what goes with each, if anything does.
    pub(super) fn run_steps(
        &mut self,
        steps: &Steps,
        types: (Dtype, Option<Dtype>),
        run: &mut RunStep<'_, 'c>,
    ) -> Result<(), Error> {
        let mut step = |call: &mut Self, stage, plan: &Plan, Between(values, kept): &Between| {
            run(call, stage, plan, values.tensor(), kept.as_ref().map(Intermediate::tensor))
        };
        let batches = match steps {
            Steps::Whole([first, second]) => {
                let between = &self.between(second.in_shape(), types)?;
                step(self, Stage::First, first, between)?;
                return step(self, Stage::Second, second, between);
            }
            Steps::Batched(batches) => batches,
        };
        let (shape, axis) = (batches.blocks_shape(), batches.axis + 1);
        let (blocks, after) = (&self.between(shape, types)?, shape[axis + 1..].iter().product::<usize>());
        for i in 0..batches.block_steps() {
            step(self, Stage::First, &batches.block_step(i), blocks)?;
        }
        for i in 0..batches.count() {
            let Batch { edges, core, core_at, second } = &batches.batch(i);
            let (between, size) = (&self.between(second.in_shape(), types)?, second.in_shape()[axis]);
            for line in 0..if core.is_empty() { 0 } else { shape[..axis].iter().product() } {
                let (from, to) = ((line * shape[axis] + core.start) * after, (line * size + core_at) * after);
                between.0.copy_from(&blocks.0, from..from + core.len() * after, to);
                if let (Some(kept), Some(of_blocks)) = (&between.1, &blocks.1) {
                    kept.copy_from(of_blocks, from..from + core.len() * after, to);
                }
            }
            edges.iter().try_for_each(|edge| step(self, Stage::First, edge, between))?;
            step(self, Stage::Second, second, between)?;
        }
        Ok(())
    }
}
