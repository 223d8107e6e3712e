//! The gradient of max and min pooling.

use crate::dense::ops::argmax;
use crate::dense::ops::scatter::{self, OnCollision};
use crate::dtype::Dtype;
use crate::geometry::{Extents, Plan, Tiling};
use crate::operations::operation::{Needs, Operation, Stage, with_float};
use crate::operations::{Input, Schedule, winners};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use std::rc::Rc;

const WINNERS: Name = Name::Saved(0);

pub(super) fn describe(schedule: &mut Schedule, plan: &Plan, reduction: Reduction, x: &Input, dy: Tensor, dx: Tensor) {
    let whole = FromCells { relu: reduction.has_relu(), x: x.reversed_if(reduction.is_reversed()), dy, dx };
    if schedule.suits_one_step(plan, &whole) {
        return schedule.add(plan, Rc::new(whole));
    }
    let indices = schedule.between(plan.out_shape(), Dtype::Int32);
    winners::describe(schedule, plan, reduction, x, None, indices);
    let mode = OnCollision::for_gradient(plan.axes.each_ref(), dy.dtype.as_float().width());
    schedule.add(plan, Rc::new(FromWinners { mode, indices, dy, dx }));
}

/// Finds the winners of the windows over a tile, and gives them their gradients.
struct FromCells {
    relu: bool,
    x: Input,
    dy: Tensor,
    dx: Tensor,
}

impl Operation for FromCells {
    fn operands(&self) -> Vec<Operand> {
        let seen = self.needs().computed;
        self.x.operands(
            Stage::Only,
            seen,
            &[Operand::new(Name::Dy, self.dy, seen), Operand::new(Name::Dx, self.dx, seen)],
        )
    }

    fn needs(&self) -> Needs {
        winners::needs(Tiling::BackwardWithInput, &self.x)
    }

    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        with_float!(self.needs().computed, T => {
            let (pass, regions) = (&tile.forward(plan), &tile.regions);
            let (inputs, dx) = ([tile.read::<T>(Name::X), tile.read(Name::Dy)], tile.write(Name::Dx));
            match self.x.may_lack_cells() {
                true => self.x.missing_in(tile).max_backward(pass, self.relu, regions, inputs, dx, scratch),
                false => argmax::backward(pass, self.relu, regions, inputs, dx, scratch),
            }
        })
    }
}

/// Gives their gradients to winners that an earlier step has found.
struct FromWinners {
    mode: OnCollision,
    indices: Tensor,
    dy: Tensor,
    dx: Tensor,
}

impl Operation for FromWinners {
    fn operands(&self) -> Vec<Operand> {
        let seen = self.needs().computed;
        let indices = Operand::stored(WINNERS, self.indices);
        vec![indices, Operand::new(Name::Dy, self.dy, seen), Operand::new(Name::Dx, self.dx, seen)]
    }

    fn needs(&self) -> Needs {
        Needs { passes: 0, ..Needs::new(Tiling::Backward, self.dy.dtype.as_float(), 1) }
    }

    fn extra_bytes(&self, _: &Plan, Extents { x: [_, depth, height, width, inner], .. }: &Extents) -> u64 {
        scatter::scratch_bytes(self.mode, depth * height * width, *inner)
    }

    fn run(&self, _: &Plan, tile: &Tile, scratch: Scratch) {
        with_float!(self.needs().computed, T => {
            let from = (tile.read::<T>(Name::Dy), tile.read(WINNERS));
            scatter::into_region(from, &tile.regions.dx, self.mode, tile.write(Name::Dx), scratch)
        })
    }
}
