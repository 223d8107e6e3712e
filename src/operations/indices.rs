//! Max and min pooling with the position of each winner.

use super::steps::Stage;
use super::{Call, Input, Needs, Role, WindowJob, with_float};
use crate::Error;
use crate::dense::ops::argmax::{self, Positions};
use crate::dense::ops::missing;
use crate::dtype::Dtype;
use crate::geometry::{Direction, Pass, Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::staging::Tensor;

pub(super) fn buffers(has_gaps: bool) -> usize {
    argmax::BUFFERS + if has_gaps { missing::WINNER_BUFFERS } else { 0 }
}

impl Call<'_> {
    /// Without `y`, only the indices are kept.
    pub(super) fn winners(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: &Input,
        y: Option<Tensor>,
        indices: Tensor,
    ) -> Result<(), Error> {
        let (x, y) = (x.reversed_if(reduction.is_reversed()), y.map(|y| y.reversed_if(reduction.is_reversed())));
        let (relu, computed, has_gaps) = (reduction.has_relu(), x.tensor.dtype.as_float(), x.may_lack_cells());
        let Some(steps) = &self.steps(plan, Needs::new(x.tensor, computed, buffers(has_gaps)), Role::Result) else {
            return self.find_winners(plan, Step::Only, relu, &x, [y, Some(indices)]);
        };
        self.run_steps(steps, (computed, Some(Dtype::Int32)), &mut |call, stage, plan, values, given| match stage {
            Stage::First => call.find_winners(plan, Step::Pieces, false, &x, [Some(values), given]),
            Stage::Second => {
                let pieces = Input { tensor: values, mask: None, ..x };
                call.find_winners(plan, Step::Wholes { given, has_gaps }, relu, &pieces, [y, Some(indices)])
            }
        })
    }

    fn find_winners(
        &mut self,
        plan: &Plan,
        step: Step,
        relu: bool,
        input: &Input,
        [y, indices]: [Option<Tensor>; 2],
    ) -> Result<(), Error> {
        let (computed, (given, has_gaps)) = (
            input.tensor.dtype.as_float(),
            match step {
                Step::Only | Step::Pieces => (None, input.may_lack_cells()),
                Step::Wholes { given, has_gaps } => (given, has_gaps),
            },
        );
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::Forward,
            computed,
            tensors: [Some(input.tensor), given.map(Tensor::as_stored), y, indices.map(Tensor::as_stored)],
            mask: input.mask,
            buffers: buffers(has_gaps) + usize::from(y.is_none()),
            is_simple: false,
            kernel: &|tile, mut scratch| {
                with_float!(computed, T => {
                    let missing = input.missing_in::<T>(tile);
                    let (regions, x, labels, y, indices) = tile.parts::<T, i32, T, i32>();
                    let y = if y.is_empty() { scratch.take(indices.len()) } else { y };
                    let pass = &Pass::new(plan, Direction::Forward, &regions[0], &regions[2]);
                    let (positions, cells) = match given {
                        Some(_) => (Positions::Given(labels), x),
                        None => (Positions::In(&regions[0]), missing.filled(x, f64::NEG_INFINITY, &mut scratch)),
                    };
                    argmax::with_indices(pass, relu, (cells, positions), (y, indices), scratch.lend());
                    if has_gaps {
                        let marks = !matches!(step, Step::Pieces);
                        missing.mend_winners(pass, [relu, marks], (x, positions), (y, indices), scratch);
                    }
                })
            },
        })
    }
}

/// Vast windows take two steps.
#[derive(Clone, Copy)]
enum Step {
    Only,
    Pieces,
    /// `given` are the indices of the cells that won the pieces.
    Wholes {
        given: Option<Tensor>,
        has_gaps: bool,
    },
}
