//! Pooling, forward: the choice by reduction, and max, min and Lp, which need no count of their cells.

use super::disjoint::Task;
use super::input::{COUNTS, VALUES};
use super::operation::{Needs, Operation, Stage, TwoSteps, with_float};
use super::{Input, Schedule, average, disjoint, precision};
use crate::dense::Pooled;
use crate::dense::ops::{max, missing, norm};
use crate::dtype::Dtype;
use crate::geometry::{Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use std::rc::Rc;

pub(super) fn describe(schedule: &mut Schedule, plan: &Plan, reduction: Reduction, x: &Input, y: Tensor) {
    if let Some(extreme) = disjoint::extreme(plan, reduction, x, Task::Extremes) {
        return disjoint::describe_extremes(schedule, plan, extreme, x, [Some(y), None]);
    }
    let (kernel, x, y) = match reduction {
        Reduction::Max { relu } => (Kernel::Max { relu }, *x, y),
        Reduction::Min => (Kernel::Max { relu: false }, x.reversed_if(true), y.reversed_if(true)),
        Reduction::Norm { p } => (Kernel::Norm { p }, *x, y),
        Reduction::Average(per) => return average::describe(schedule, plan, per, x, y),
    };
    let computed = |steps: &[Plan]| precision::computed_type(plan, steps, reduction, &x);
    let whole = Uncounted { kernel, stage: Stage::Only, computed: computed(std::slice::from_ref(plan)), x, y };
    schedule.add_forward(plan, Rc::new(whole), &|plans| {
        let step = |stage| Rc::new(Uncounted { stage, computed: computed(plans), ..whole });
        // With `ignore`, the second step must tell a window that has no cell.
        let partials = vec![computed(plans); 1 + usize::from(x.ignore.is_some())];
        TwoSteps { first: step(Stage::First), partials, second: step(Stage::Second) }
    });
}

/// Each gives the same for a window as for the results of its parts.
#[derive(Clone, Copy)]
enum Kernel {
    Max { relu: bool },
    Norm { p: f64 },
}

impl Kernel {
    /// The cell that changes no result.
    fn neutral(self) -> f64 {
        match self {
            Self::Max { .. } => f64::NEG_INFINITY,
            Self::Norm { .. } => 0.0,
        }
    }

    /// What a window with no cell gives.
    fn of_nothing(self) -> f64 {
        match self {
            Self::Max { relu: false } => f64::NEG_INFINITY,
            Self::Max { relu: true } | Self::Norm { .. } => 0.0,
        }
    }
}

#[derive(Clone, Copy)]
struct Uncounted {
    kernel: Kernel,
    stage: Stage,
    computed: Dtype,
    x: Input,
    y: Tensor,
}

impl Operation for Uncounted {
    fn operands(&self) -> Vec<Operand> {
        let y = [Operand::new(Name::Y, self.y, self.computed)];
        self.x.operands(self.stage, self.computed, self.stage.results(&y))
    }

    fn needs(&self) -> Needs {
        let (buffers, is_simple) = match self.kernel {
            Kernel::Max { .. } => (max::BUFFERS, self.x.tensor.dtype.bytes() == self.computed.bytes()),
            Kernel::Norm { p } => (norm::buffers(p), false),
        };
        let for_gaps = if self.x.may_lack_cells() { missing::FORWARD_BUFFERS } else { 0 };
        Needs { is_simple, ..Needs::new(Tiling::Forward, self.computed, buffers + for_gaps) }
    }

    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        match self.computed.is_float() {
            true => with_float!(self.computed, T => self.on_floats::<T>(plan, tile, scratch)),
            false => self.on_integers(plan, tile, scratch),
        }
    }
}

impl Uncounted {
    fn on_floats<T: Pooled>(&self, plan: &Plan, tile: &Tile, mut scratch: Scratch) {
        let (pass, source) = (&tile.forward(plan), self.x.source::<T>(self.stage, tile));
        let (y, mut lent) = (tile.write(self.stage.result()), scratch.lend());
        let cells = source.filled(self.kernel.neutral(), &mut lent);
        match self.kernel {
            Kernel::Max { relu } => max::of_floats(pass, relu, cells, y, lent),
            Kernel::Norm { p } => norm::forward(pass, p, cells, y, lent),
        }
        let Some(ignore) = self.x.ignore else { return };
        if self.stage == Stage::First {
            source.count(pass, tile.write(Name::Partial(COUNTS)), scratch);
        } else if missing::holds(y, self.kernel.of_nothing()) {
            let counts = scratch.take(y.len());
            source.count(pass, counts, scratch);
            missing::mark_empty_windows(ignore, counts, y);
        }
    }

    /// Staging has shifted the cells into the range of unsigned bytes, or of signed 16 bits.
    fn on_integers(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        let from = if self.stage == Stage::Second { Name::Earlier(VALUES) } else { Name::X };
        let (pass, to) = (&tile.forward(plan), self.stage.result());
        let is_rectified = matches!(self.kernel, Kernel::Max { relu: true }) && self.x.tensor.dtype.is_signed();
        if self.computed == Dtype::Uint8 {
            max::of_bytes(pass, is_rectified.then_some(128), tile.read(from), tile.write(to), scratch);
        } else {
            max::of_shorts(pass, is_rectified.then_some(0), tile.read(from), tile.write(to), scratch);
        }
    }
}
