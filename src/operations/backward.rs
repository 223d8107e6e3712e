//! The gradients of pooling.

use super::{Call, Intermediate, OnCollision, Planes, Reduction, WindowJob, with_float};
use crate::Error;
use crate::dense::{Pooled, argmax, average, norm, sums_need_float64};
use crate::geometry::{Direction, Divisor, Pass, Plan, Tiling, WindowTile};
use crate::memory::Scratch;
use crate::staging::{Dtype, Tensor, Tile};

impl Call<'_> {
    /// An average never reads `x`.
    pub fn backward(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Tensor,
        dy: Tensor,
        dx: Tensor,
    ) -> Result<(), Error> {
        let plan = &plan.merged();
        let is_deep = matches!(reduction, Reduction::Norm { .. }) && sums_need_float64(&[*plan]);
        let computed = if is_deep { Dtype::Float64 } else { reduction.computed_type(dy.dtype) };
        let (tiling, buffers) = match reduction {
            Reduction::Average { .. } => (Tiling::Backward, average::BUFFERS),
            Reduction::Max { relu } if self.in_pieces(plan, computed).is_some() => {
                // No tile should hold a vast window, so the winners are found first.
                let (values, indices) = (Intermediate::new(plan, computed)?, Intermediate::new(plan, Dtype::Int32)?);
                self.max_with_indices(plan, relu, x, [values.tensor(), indices.tensor()])?;
                return self.scatter(Planes::of(plan), OnCollision::Add, dy, indices.tensor(), dx);
            }
            Reduction::Max { .. } => (Tiling::BackwardWithInput, argmax::BUFFERS),
            Reduction::Norm { .. } => (Tiling::BackwardWithInput, norm::BUFFERS),
        };
        let divisor = reduction.divisor(plan);
        let x = (tiling == Tiling::BackwardWithInput).then_some((x, computed));
        self.run_windows(WindowJob {
            plan,
            tiling,
            operands: [x, Some((dy, computed)), Some((dx, computed)), None],
            buffers,
            kernel: &|tile, scratch| with_float!(computed, T => gradient::<T>(plan, reduction, &divisor, tile, scratch)),
        })
    }
}

fn gradient<T: Pooled>(plan: &Plan, reduction: Reduction, divisor: &Divisor, tile: &mut Tile, scratch: Scratch) {
    let (regions, x, dy, dx, _) = tile.parts::<T, T, T, u8>();
    let tile = WindowTile { x: regions[0], y: regions[1], dx: regions[2] };
    let forward = Pass::new(plan, Direction::Forward, &tile.x, &tile.y);
    let backward = Pass::new(plan, Direction::Backward, &tile.y, &tile.dx);
    match reduction {
        Reduction::Max { relu } => argmax::backward(&forward, relu, &tile, [x, dy], dx, scratch),
        Reduction::Average { .. } => average::backward(&backward, divisor, &tile.y, dy, dx, scratch),
        Reduction::Norm { p } => {
            norm::backward([&forward, &backward], p, &tile.dx.within(&tile.x), [x, dy], dx, scratch)
        }
    }
}
