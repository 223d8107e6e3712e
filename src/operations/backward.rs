//! The gradients of max, min and average pooling.

use super::{Call, Input, Intermediate, Needs, OnCollision, Planes, Role, WindowJob, indices, precision, with_float};
use crate::Error;
use crate::dense::ops::{argmax, average};
use crate::dtype::Dtype;
use crate::geometry::{Direction, Divisor, Pass, Plan, Tiling, WindowTile};
use crate::reduction::Reduction;
use crate::runtime::staging::Tensor;

impl Call<'_> {
    pub(super) fn average_backward(
        &mut self,
        plan: &Plan,
        average: Reduction,
        [dy, dx]: [Tensor; 2],
        role: Role,
    ) -> Result<(), Error> {
        let (computed, divisor) = (precision::computed_type(plan, average, &dy.into()), &average.divisor(plan));
        if !self.suits_tiles(plan, Tiling::Backward, Needs::new(dx, computed, average::BUFFERS))
            && let Some([spreading, summing]) = &plan.turned()
        {
            let shares = Intermediate::new(self.runner, spreading.in_shape(), computed)?;
            self.gather_shares(spreading, divisor, computed, [dy, shares.tensor()])?;
            // With much padding, the shares take the room that a tensor between two steps would have had.
            let is_padded = summing.product(|axis| axis.in_size) > 1.01 * plan.product(|axis| axis.in_size);
            let role = if is_padded { Role::Intermediate } else { role };
            return self.reduce(summing, Reduction::SUM, &shares.tensor().into(), dx, role);
        }
        self.gather_shares(plan, divisor, computed, [dy, dx])
    }

    fn gather_shares(
        &mut self,
        plan: &Plan,
        divisor: &Divisor,
        computed: Dtype,
        [dy, dx]: [Tensor; 2],
    ) -> Result<(), Error> {
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::Backward,
            computed,
            tensors: [None, Some(dy), Some(dx), None],
            mask: None,
            buffers: average::BUFFERS,
            is_simple: true,
            kernel: &|tile, scratch| {
                let [_, outputs, cells, ..] = &tile.regions;
                let (pass, outputs) = (Pass::new(plan, Direction::Backward, outputs, cells), *outputs);
                with_float!(computed, T => {
                    let (_, _, dy, dx, _) = tile.parts::<T, T, T, u8>();
                    average::backward(&pass, divisor, &outputs, dy, dx, scratch);
                })
            },
        })
    }

    pub(super) fn max_backward(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: &Input,
        [dy, dx]: [Tensor; 2],
    ) -> Result<(), Error> {
        let computed = dy.dtype;
        let needs = Needs::new(x.tensor, computed, indices::buffers(x.may_lack_cells()));
        if self.in_pieces(plan, needs).is_some() || !self.suits_tiles(plan, Tiling::BackwardWithInput, needs) {
            // No tile should hold so wide a window, so the winners are found first.
            let indices = Intermediate::new(self.runner, plan.out_shape(), Dtype::Int32)?;
            self.winners(plan, reduction, x, None, indices.tensor())?;
            let mode = OnCollision::for_gradient(plan.axes.each_ref(), computed.width());
            return self.scatter(Planes::of(plan), mode, dy, indices.tensor(), dx);
        }
        let (input, relu) = (x.reversed_if(reduction.is_reversed()), reduction.has_relu());
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::BackwardWithInput,
            computed,
            tensors: [Some(input.tensor), Some(dy), Some(dx), None],
            mask: input.mask,
            buffers: needs.buffers,
            is_simple: false,
            kernel: &|tile, scratch| {
                let regions = WindowTile { x: tile.regions[0], y: tile.regions[1], dx: tile.regions[2] };
                let pass = Pass::new(plan, Direction::Forward, &regions.x, &regions.y);
                with_float!(computed, T => {
                    let missing = input.missing_in::<T>(tile);
                    let (_, x, dy, dx, _) = tile.parts::<T, T, T, u8>();
                    match input.may_lack_cells() {
                        true => missing.max_backward(&pass, relu, &regions, [x, dy], dx, scratch),
                        false => argmax::backward(&pass, relu, &regions, [x, dy], dx, scratch),
                    }
                })
            },
        })
    }
}
