//! Max and min pooling with the position of each winner.

use super::{Call, Input, Intermediate, WindowJob, with_float};
use crate::Error;
use crate::dense::ops::argmax::{self, Positions};
use crate::dense::ops::missing;
use crate::dtype::Dtype;
use crate::geometry::{Direction, Pass, Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::staging::Tensor;

impl Call<'_> {
    pub fn max_with_indices(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Input,
        [y, indices]: [Tensor; 2],
    ) -> Result<(), Error> {
        let (x, y) = (x.reversed_if(reduction.is_reversed()), y.reversed_if(reduction.is_reversed()));
        let (plan, relu, computed) = (&plan.merged(), reduction.has_relu(), x.tensor.dtype.as_float());
        let Some([pieces, wholes]) = &self.in_pieces(plan, x.tensor, computed) else {
            return self.find_winners(plan, Step::Only, relu, &x, [y, indices]);
        };
        let (values, given) = (Intermediate::new(pieces, computed)?, Intermediate::new(pieces, Dtype::Int32)?);
        self.find_winners(pieces, Step::Pieces, false, &x, [values.tensor(), given.tensor()])?;
        let step = Step::Wholes { given: given.tensor(), has_gaps: x.may_lack_cells() };
        self.find_winners(wholes, step, relu, &Input { tensor: values.tensor(), mask: None, ..x }, [y, indices])
    }

    fn find_winners(
        &mut self,
        plan: &Plan,
        step: Step,
        relu: bool,
        input: &Input,
        [y, indices]: [Tensor; 2],
    ) -> Result<(), Error> {
        let (computed, (given, has_gaps)) = (
            input.tensor.dtype.as_float(),
            match step {
                Step::Only | Step::Pieces => (None, input.may_lack_cells()),
                Step::Wholes { given, has_gaps } => (Some(given), has_gaps),
            },
        );
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::Forward,
            computed,
            tensors: [Some(input.tensor), given, Some(y), Some(indices)],
            has_indices: true,
            mask: input.mask,
            buffers: argmax::BUFFERS + if has_gaps { missing::WINNER_BUFFERS } else { 0 },
            is_simple: false,
            kernel: &|tile, mut scratch| {
                with_float!(computed, T => {
                    let missing = input.missing_in::<T>(tile);
                    let (regions, x, labels, y, indices) = tile.parts::<T, i32, T, i32>();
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
        given: Tensor,
        has_gaps: bool,
    },
}
