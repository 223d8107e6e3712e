//! Max and min pooling with the position of each winner.

use super::disjoint::Task;
use super::input::{POSITIONS, VALUES};
use super::operation::{Needs, Operation, Stage, TwoSteps, with_float};
use super::{Input, Schedule, disjoint};
use crate::dense::Pooled;
use crate::dense::ops::argmax::{self, Positions};
use crate::dense::ops::missing;
use crate::dtype::Dtype;
use crate::geometry::{Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use std::rc::Rc;

/// Without `y`, only the indices are kept.
pub(super) fn describe(
    schedule: &mut Schedule,
    plan: &Plan,
    reduction: Reduction,
    x: &Input,
    y: Option<Tensor>,
    indices: Tensor,
) {
    if let Some(extreme) = disjoint::extreme(plan, reduction, x, Task::Winners) {
        return disjoint::describe_extremes(schedule, plan, extreme, x, [y, Some(indices)]);
    }
    let (x, y) = (x.reversed_if(reduction.is_reversed()), y.map(|y| y.reversed_if(reduction.is_reversed())));
    let whole = Winners { stage: Stage::Only, relu: reduction.has_relu(), x, y, indices };
    schedule.add_forward(plan, Rc::new(whole), &|_| TwoSteps {
        first: Rc::new(Winners { stage: Stage::First, relu: false, ..whole }),
        partials: vec![whole.needs().computed, Dtype::Int32],
        second: Rc::new(Winners { stage: Stage::Second, ..whole }),
    });
}

/// Of finding winners among the cells of `x`.
pub(super) fn needs(tiling: Tiling, x: &Input) -> Needs {
    let buffers = argmax::BUFFERS + if x.may_lack_cells() { missing::WINNER_BUFFERS } else { 0 };
    Needs { passes: 2, ..Needs::new(tiling, x.tensor.dtype.as_float(), buffers) }
}

#[derive(Clone, Copy)]
struct Winners {
    stage: Stage,
    relu: bool,
    x: Input,
    y: Option<Tensor>,
    indices: Tensor,
}

impl Operation for Winners {
    fn operands(&self) -> Vec<Operand> {
        let computed = self.needs().computed;
        let mut results = vec![Operand::stored(Name::Indices, self.indices)];
        results.extend(self.y.map(|y| Operand::new(Name::Y, y, computed)));
        self.x.operands(self.stage, computed, self.stage.results(&results))
    }

    fn needs(&self) -> Needs {
        let needs = needs(Tiling::Forward, &self.x);
        Needs { buffers: needs.buffers + usize::from(self.y.is_none()), ..needs }
    }

    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        with_float!(self.needs().computed, T => self.on_floats::<T>(plan, tile, scratch));
    }
}

impl Winners {
    fn on_floats<T: Pooled>(&self, plan: &Plan, tile: &Tile, mut scratch: Scratch) {
        let (pass, is_first) = (&tile.forward(plan), self.stage == Stage::First);
        let indices = tile.write(self.stage.indices());
        let y =
            if tile.has(self.stage.result()) { tile.write(self.stage.result()) } else { scratch.take(indices.len()) };
        let (x, missing) = (tile.read::<T>(Name::X), self.x.missing_in::<T>(tile));
        let (cells, positions) = match self.stage {
            Stage::Second => (tile.read(Name::Earlier(VALUES)), Positions::Given(tile.read(Name::Earlier(POSITIONS)))),
            Stage::Only | Stage::First => {
                (missing.filled(x, f64::NEG_INFINITY, &mut scratch), Positions::In(&tile.regions.x))
            }
        };
        argmax::with_indices(pass, self.relu, (cells, positions), (y, indices), scratch.lend());
        if self.x.may_lack_cells() {
            missing.mend_winners(pass, [self.relu, !is_first], (x, positions), (y, indices), scratch);
        }
    }
}
