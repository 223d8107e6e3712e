//! Pooling, forward.

use super::{Call, Intermediate, WindowJob, with_float};
use crate::Error;
use crate::dense::ops::argmax::{self, Positions};
use crate::dense::ops::{average, max, norm};
use crate::dense::{Pooled, sums_need_float64};
use crate::dtype::Dtype;
use crate::geometry::{Axis, Direction, Divisor, Pass, Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Tensor, Tile};

/// One forward step over a whole tensor.
#[derive(Clone, Copy)]
struct Step<'a> {
    plan: &'a Plan,
    reduction: Reduction,
    divisor: Divisor<'a>,
    /// Signed bytes are pooled as unsigned ones, shifted up by 128.
    zero_byte: u8,
}

impl Step<'_> {
    fn on_floats<T: Pooled>(&self, tile: &mut Tile, scratch: Scratch) {
        let (regions, x, _, y, _) = tile.parts::<T, u8, T, u8>();
        let pass = Pass::new(self.plan, Direction::Forward, &regions[0], &regions[2]);
        match self.reduction {
            Reduction::Max { relu } => max::of_floats(&pass, relu, x, y, scratch),
            Reduction::Average { .. } => average::forward(&pass, &self.divisor, x, y, scratch),
            Reduction::Norm { p } => norm::forward(&pass, p, x, y, scratch),
        }
    }

    fn on_bytes(&self, tile: &mut Tile, scratch: Scratch) {
        let (regions, x, _, y, _) = tile.parts::<u8, u8, u8, u8>();
        let pass = Pass::new(self.plan, Direction::Forward, &regions[0], &regions[2]);
        max::of_bytes(&pass, if self.reduction.has_relu() { self.zero_byte } else { 0 }, x, y, scratch);
    }
}

impl Call<'_> {
    pub fn forward(&mut self, plan: &Plan, reduction: Reduction, x: Tensor, y: Tensor) -> Result<(), Error> {
        let plan = &plan.merged();
        let mut computed = reduction.computed_type(if y.dtype == Dtype::Float64 { y.dtype } else { x.dtype });
        let in_pieces = self.in_pieces(plan, computed);
        let steps = in_pieces.as_ref().map_or(std::slice::from_ref(plan), |plans| plans);
        if !matches!(reduction, Reduction::Max { .. }) && sums_need_float64(steps) {
            computed = Dtype::Float64;
        }
        let zero_byte = if x.dtype == Dtype::Int8 { 128 } else { 0 };
        let divisor =
            if matches!(reduction, Reduction::Average { .. }) { reduction.divisor(plan) } else { Divisor::fixed(1.0) };
        let mut last = Step { plan, reduction, divisor, zero_byte };
        let Some([pieces, wholes]) = &in_pieces else { return self.run_step(last, computed, x, y) };

        // Dividing by a power of two is exact, and keeps the sum of a piece from overflowing.
        let scale = (pieces.product(Axis::most_taps) as u64).next_power_of_two() as f64;
        let partial = Intermediate::new(pieces, computed)?;
        self.run_step(Step { plan: pieces, divisor: Divisor::fixed(scale), ..last }, computed, x, partial.tensor())?;
        last.plan = wholes;
        last.divisor = last.divisor.after_pieces(scale);
        self.run_step(last, computed, partial.tensor(), y)
    }

    fn run_step(&mut self, step: Step, computed: Dtype, x: Tensor, y: Tensor) -> Result<(), Error> {
        self.run_windows(WindowJob {
            plan: step.plan,
            tiling: Tiling::Forward,
            computed,
            tensors: [Some(x), None, Some(y), None],
            buffers: match step.reduction {
                Reduction::Max { .. } => max::BUFFERS,
                Reduction::Average { .. } => average::BUFFERS,
                Reduction::Norm { p } => norm::buffers(p),
            },
            is_simple: !matches!(step.reduction, Reduction::Norm { .. }) && x.dtype.bytes() == computed.bytes(),
            kernel: &|tile, scratch| match computed {
                Dtype::Uint8 => step.on_bytes(tile, scratch),
                _ => with_float!(computed, T => step.on_floats::<T>(tile, scratch)),
            },
        })
    }

    pub fn max_with_indices(&mut self, plan: &Plan, relu: bool, x: Tensor, results: [Tensor; 2]) -> Result<(), Error> {
        let plan = &plan.merged();
        let computed = x.dtype.as_float();
        let Some([pieces, wholes]) = &self.in_pieces(plan, computed) else {
            return self.find_winners(plan, relu, (x, None), results);
        };
        let (values, indices) = (Intermediate::new(pieces, computed)?, Intermediate::new(pieces, Dtype::Int32)?);
        self.find_winners(pieces, false, (x, None), [values.tensor(), indices.tensor()])?;
        self.find_winners(wholes, relu, (values.tensor(), Some(indices.tensor())), results)
    }

    /// `given` are the indices of cells that won an earlier step.
    fn find_winners(
        &mut self,
        plan: &Plan,
        relu: bool,
        (x, given): (Tensor, Option<Tensor>),
        [y, indices]: [Tensor; 2],
    ) -> Result<(), Error> {
        let (computed, has_given) = (x.dtype.as_float(), given.is_some());
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::Forward,
            computed,
            tensors: [Some(x), given, Some(y), Some(indices)],
            buffers: argmax::BUFFERS,
            is_simple: false,
            kernel: &|tile, scratch| {
                with_float!(computed, T => {
                    let (regions, x, given, y, indices) = tile.parts::<T, i32, T, i32>();
                    let pass = Pass::new(plan, Direction::Forward, &regions[0], &regions[2]);
                    let positions = if has_given { Positions::Given(given) } else { Positions::In(&regions[0]) };
                    argmax::with_indices(&pass, relu, (x, positions), (y, indices), scratch);
                })
            },
        })
    }
}
