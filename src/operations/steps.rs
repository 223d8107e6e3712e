//! Keeps tiles small whatever the window, by pooling in two steps with a tensor between them.
//!
//! | Windows | First step | Second step |
//! | --- | --- | --- |
//! | Vast, and overlapping little | Pieces of each window | The pieces |
//! | Wide on several axes | The later axes | The earlier ones |
//! | Vast on one axis | The cells of a batch of windows, condensed | That batch |

use super::{Call, Intermediate, Needs};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Batches, Plan, Tiling};
use crate::runtime::staging::Tensor;

#[allow(clippy::large_enum_variant, reason = "there is one at a time, on the stack")]
pub(super) enum Steps<'a> {
    Whole([Plan; 2]),
    Batched(Batches<'a>, &'a Plan),
}

impl Steps<'_> {
    /// Plans whose windows are at least as long as those of each step.
    pub fn longest(&self) -> [Plan; 2] {
        match self {
            Self::Whole(plans) => *plans,
            Self::Batched(batches, whole) => [batches.in_blocks(), **whole],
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

impl<'c> Call<'c> {
    /// None if one forward step will do.
    pub(super) fn steps<'a>(&self, plan: &'a Plan, needs: Needs) -> Option<Steps<'a>> {
        if let Some(plans) = self.in_pieces(plan, needs) {
            return Some(Steps::Whole(plans));
        }
        if self.fits_tiles(plan, Tiling::Forward, needs) {
            return None;
        }
        let by_axes = self.by_axes(plan, Tiling::Forward, needs);
        let is_enough = |plans: &[Plan; 2]| plans.iter().all(|plan| self.fits_tiles(plan, Tiling::Forward, needs));
        let batches = if by_axes.as_ref().is_some_and(is_enough) { None } else { self.in_batches(plan, needs) };
        batches.map(|batches| Steps::Batched(batches, plan)).or(by_axes.map(Steps::Whole))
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
        plan.in_pieces((tile_cells / plan.inner).max(least).max((cells / MOST_PIECES) as usize).max(1))
    }

    /// The later axes and the earlier ones, parted where that makes tiles smallest, if it makes them smaller.
    fn by_axes(&self, plan: &Plan, tiling: Tiling, needs: Needs) -> Option<[Plan; 2]> {
        /// So that float32 counts them exactly, and float64 sums that many integers exactly.
        const MOST_FIRST_TAPS: f64 = (1 << 20) as f64;
        let (mut best, mut least_bytes) = (None, self.tile_memory(plan, tiling, needs) / 2);
        for axis in [2, 1] {
            let plans = plan.split_before(axis);
            let bytes = self.tile_memory(&plans[0], tiling, needs).max(self.tile_memory(&plans[1], tiling, needs));
            if bytes < least_bytes && plans[0].product(Axis::most_taps) <= MOST_FIRST_TAPS {
                (best, least_bytes) = (Some(plans), bytes);
            }
        }
        best
    }

    /// For a gradient that depends on the input. None if one step will do, or if two would not help.
    pub(super) fn gradient_by_axes(&self, plan: &Plan, needs: Needs) -> Option<[Plan; 2]> {
        let tiling = Tiling::BackwardWithInput;
        if self.fits_tiles(plan, tiling, needs) { None } else { self.by_axes(plan, tiling, needs) }
    }

    fn in_batches<'a>(&self, plan: &'a Plan, needs: Needs) -> Option<Batches<'a>> {
        let most_bytes = self.runner.most_tile_memory();
        let axis = (0..3).max_by_key(|&i| plan.axes[i].most_taps())?;
        let (earlier, [vast, later @ ..]) = plan.axes.split_at(axis) else { return None };
        if !vast.is_regular() || vast.windows.dilation > 1 || vast.most_taps() as u64 * 4096 < most_bytes {
            return None;
        }
        // What a tile holds for each condensed position, of which there are two for each of the span.
        let run = later.iter().fold(plan.inner.min(8), |run, axis| (run * axis.out_size.min(8)).min(8));
        let lines: u64 = earlier.iter().map(|axis| axis.in_size.min(axis.reach().saturating_mul(3)) as u64).product();
        let bytes_each = 2 * lines * run as u64 * needs.bytes_per_cell() + 192;
        Some(Batches::new(plan, axis, (most_bytes / bytes_each) as usize))
    }

    /// `types` are those of the values between the steps, and of what goes with each, if anything does.
    pub(super) fn run_steps(
        &mut self,
        steps: &Steps,
        types: (Dtype, Option<Dtype>),
        run: &mut RunStep<'_, 'c>,
    ) -> Result<(), Error> {
        let mut run_plans = |plans: &[Plan]| {
            let [firsts @ .., second] = plans else { return Ok(()) };
            let values = Intermediate::new(self.runner, second.in_shape(), types.0)?;
            let kept = types.1.map(|dtype| Intermediate::new(self.runner, second.in_shape(), dtype)).transpose()?;
            plans.iter().enumerate().try_for_each(|(i, plan)| {
                let stage = if i < firsts.len() { Stage::First } else { Stage::Second };
                run(self, stage, plan, values.tensor(), kept.as_ref().map(Intermediate::tensor))
            })
        };
        match steps {
            Steps::Whole(plans) => run_plans(plans),
            Steps::Batched(batches, _) => (0..batches.count()).try_for_each(|batch| run_plans(&batches.plans(batch))),
        }
    }
}
