//! The gradient of an average whose windows lack cells. It is always in float64, which spares the download a second copy.

use super::steps::Stage;
use super::{Call, Input, Intermediate, Needs, Role, WindowJob};
use crate::Error;
use crate::dense::ops::{average, missing};
use crate::dtype::Dtype;
use crate::geometry::{Direction, Pass, Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Tensor, Tile};

const BUFFERS: usize = average::BUFFERS + missing::FORWARD_BUFFERS;

/// Counts, as an input whose cells `with_gaps` reads. None of them is NaN.
fn whole(counts: Tensor) -> Input {
    Input { ignore: Some(f64::NAN), ..counts.into() }
}

impl Call<'_> {
    pub(super) fn average_backward_with_gaps(
        &mut self,
        plan: &Plan,
        divisor: Option<f64>,
        count_padding: bool,
        x: &Input,
        [dy, dx]: [Tensor; 2],
    ) -> Result<(), Error> {
        let needs = Needs::new(x.tensor, Dtype::Float64, BUFFERS);
        let divide = |outputs: &_, counts: &_, dy: &_, shares: &mut _| {
            missing::list_divisors(plan, divisor, count_padding, 1.0, outputs, counts, shares);
            average::share_by_list(shares, dy);
        };
        if self.in_pieces(plan, needs).is_none() && self.suits_tiles(plan, Tiling::BackwardWithInput, needs) {
            return self.with_gaps(plan, Tiling::BackwardWithInput, x, (Some(dy), dx), &|tile, mut scratch| {
                let missing = x.missing_in::<f64>(tile);
                let ([around, outputs, cells, ..], x, dy, dx, _) = tile.parts::<f64, f64, f64, u8>();
                let (counts, shares) = (scratch.take(dy.len()), scratch.take(dy.len()));
                missing.count(&Pass::new(plan, Direction::Forward, around, outputs), x, counts, scratch.lend());
                divide(outputs, counts, dy, shares);
                average::sum(&Pass::new(plan, Direction::Backward, outputs, cells), shares, dx, scratch.lend());
                missing.clear(x, &cells.within(around), dx, scratch);
            });
        }

        // No tile should hold so wide a window, so each stage goes over whole tensors.
        let shares = Intermediate::new(self.runner, plan.out_shape(), dy.dtype)?;
        let counts = self.count_cells(plan, needs, x, dy.dtype)?;
        let outputs = &Plan::unpooled(plan.out_shape());
        self.with_gaps(outputs, Tiling::Forward, &whole(counts.tensor()), (Some(dy), shares.tensor()), &|tile, _| {
            let (regions, counts, dy, shares, _) = tile.parts::<f64, f64, f64, u8>();
            divide(&regions[0], counts, dy, shares);
        })?;
        drop(counts);
        let (mut rest, mut sums) = (*plan, shares);
        if !self.suits_tiles(plan, Tiling::Backward, needs) {
            let summed = Intermediate::new(self.runner, plan.in_shape(), dy.dtype)?;
            self.average_backward(plan, Reduction::SUM, [sums.tensor(), summed.tensor()], Role::Intermediate)?;
            (rest, sums) = (Plan::unpooled(plan.in_shape()), summed);
        }
        self.with_gaps(&rest, Tiling::Backward, x, (Some(sums.tensor()), dx), &|tile, mut scratch| {
            let missing = x.missing_in::<f64>(tile);
            let ([_, outputs, cells, ..], x, shares, dx, _) = tile.parts::<f64, f64, f64, u8>();
            average::sum(&Pass::new(&rest, Direction::Backward, outputs, cells), shares, dx, scratch.lend());
            missing.clear(x, &cells.within(cells), dx, scratch);
        })
    }

    /// The cells that each window has.
    fn count_cells(&mut self, plan: &Plan, needs: Needs, x: &Input, dtype: Dtype) -> Result<Intermediate, Error> {
        let counts = Intermediate::new(self.runner, plan.out_shape(), dtype)?;
        let mut run = |call: &mut Self, stage, plan: &Plan, partial: Tensor, _| {
            let of_pieces = whole(partial);
            let (x, to) = if stage == Stage::First { (x, partial) } else { (&of_pieces, counts.tensor()) };
            call.with_gaps(plan, Tiling::Forward, x, (None, to), &|tile, scratch| {
                let missing = x.missing_in::<f64>(tile);
                let (regions, x, _, counts, _) = tile.parts::<f64, u8, f64, u8>();
                let pass = &Pass::new(plan, Direction::Forward, &regions[0], &regions[2]);
                if stage == Stage::First {
                    missing.count(pass, x, counts, scratch)
                } else {
                    average::sum(pass, x, counts, scratch)
                }
            })
        };
        match &self.steps(plan, needs, Role::Intermediate) {
            Some(steps) => self.run_steps(steps, (Dtype::Float64, None), &mut run)?,
            None => run(self, Stage::First, plan, counts.tensor(), None)?,
        }
        Ok(counts)
    }

    /// Runs a kernel that gets the cells of `x` only if some are ignored.
    #[inline(never)]
    fn with_gaps(
        &mut self,
        plan: &Plan,
        tiling: Tiling,
        x: &Input,
        (dy, result): (Option<Tensor>, Tensor),
        kernel: &(dyn Fn(&mut Tile, Scratch) + Sync),
    ) -> Result<(), Error> {
        self.run_windows(WindowJob {
            plan,
            tiling,
            computed: Dtype::Float64,
            tensors: [x.ignore.map(|_| x.tensor), dy, Some(result), None],
            mask: x.mask,
            buffers: BUFFERS,
            is_simple: false,
            kernel,
        })
    }
}
