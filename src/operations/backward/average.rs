//! The gradient of average pooling: each window's dy over its divisor is its *share*, and a cell sums the shares of the
//! windows that hold it. With missing cells it computes in float64, so that no float32 copy is compiled.

use crate::dense::ops::{average, missing};
use crate::dtype::Dtype;
use crate::geometry::{Divisor, Plan, Tiling};
use crate::operations::input::Source;
use crate::operations::operation::{Needs, Operation, Stage, TwoSteps, with_float};
use crate::operations::{self, Input, Schedule, precision};
use crate::reduction::Per;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use std::rc::Rc;

pub(super) fn describe(schedule: &mut Schedule, plan: &Plan, per: Per, x: &Input, dy: Tensor, dx: Tensor) {
    let gradient = Gradient { whole: *plan, per, dy, dx };
    if x.may_lack_cells() { gradient.describe_with_gaps(schedule, x) } else { gradient.describe(schedule) }
}

/// As an operation, the gradient where no cell is missing.
#[derive(Clone, Copy)]
struct Gradient {
    /// The plan of the call, whose windows decide the divisors.
    whole: Plan,
    per: Per,
    dy: Tensor,
    dx: Tensor,
}

impl Gradient {
    fn describe(self, schedule: &mut Schedule) {
        let plan = &self.whole;
        let turned = if schedule.suits_one_step(plan, &self) { None } else { plan.turned() };
        let Some([spreading, summing]) = &turned else { return schedule.add(plan, Rc::new(self)) };
        let shares = schedule.between(spreading.in_shape(), self.needs().computed);
        schedule.add(spreading, Rc::new(Self { dx: shares, ..self }));
        operations::average::describe(schedule, summing, Per::Fixed(1.0), &shares.into(), self.dx);
    }

    fn describe_with_gaps(self, schedule: &mut Schedule, x: &Input) {
        let (plan, stored) = (&self.whole, self.dy.dtype.as_float());
        let step = |part, dy, dx| WithGaps { gradient: Self { dy, dx, ..self }, part, x: *x };
        let whole = step(Part::All, self.dy, self.dx);
        if schedule.suits_one_step(plan, &whole) {
            return schedule.add(plan, Rc::new(whole));
        }
        let shares = schedule.between(plan.out_shape(), stored);
        let sharing = |stage| Rc::new(step(Part::Shares(stage), self.dy, shares));
        schedule.add_forward(plan, sharing(Stage::Only), &|_| TwoSteps {
            first: sharing(Stage::First),
            partials: vec![Dtype::Float64],
            second: sharing(Stage::Second),
        });
        let summing = step(Part::Sums, shares, self.dx);
        if schedule.suits_one_step(plan, &summing) {
            return schedule.add(plan, Rc::new(summing));
        }
        let sums = schedule.between(plan.in_shape(), stored);
        Self { per: Per::Fixed(1.0), dy: shares, dx: sums, ..self }.describe(schedule);
        // With windows of one cell, this only clears the missing ones.
        schedule.add(&Plan::unpooled(plan.in_shape()), Rc::new(step(Part::Sums, sums, self.dx)));
    }
}

impl Operation for Gradient {
    fn operands(&self) -> Vec<Operand> {
        let seen = self.needs().computed;
        vec![Operand::new(Name::Dy, self.dy, seen), Operand::new(Name::Dx, self.dx, seen)]
    }

    fn needs(&self) -> Needs {
        let computed = precision::gradient_type(self.dy.dtype, self.per);
        Needs { is_simple: true, ..Needs::new(Tiling::Backward, computed, average::BUFFERS) }
    }

    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        let divisor = &Divisor::of_average(&self.whole, self.per);
        with_float!(self.needs().computed, T => {
            let (dy, dx) = (tile.read::<T>(Name::Dy), tile.write(Name::Dx));
            average::backward(&tile.backward(plan), divisor, &tile.regions.y, dy, dx, scratch)
        })
    }
}

#[derive(Clone, Copy)]
enum Part {
    All,
    /// Counts the cells of each window, and writes its share where the gradient has its dx.
    Shares(Stage),
    /// Takes those shares as dy.
    Sums,
}

struct WithGaps {
    gradient: Gradient,
    part: Part,
    x: Input,
}

impl Operation for WithGaps {
    fn operands(&self) -> Vec<Operand> {
        let (stage, result) = match self.part {
            Part::Shares(stage) => (stage, Name::Y),
            Part::All | Part::Sums => (Stage::Only, Name::Dx),
        };
        let Gradient { dy, dx, .. } = self.gradient;
        let others = [Operand::new(Name::Dy, dy, Dtype::Float64), Operand::new(result, dx, Dtype::Float64)];
        let mut operands = self.x.operands(stage, Dtype::Float64, stage.results(&others));
        // Under a mask alone, the caller need not give the cells.
        operands.retain(|operand| operand.name != Name::X || self.x.ignore.is_some());
        operands
    }

    fn needs(&self) -> Needs {
        let tiling = match self.part {
            Part::All => Tiling::BackwardWithInput,
            Part::Shares(_) => Tiling::Forward,
            Part::Sums => Tiling::Backward,
        };
        Needs::new(tiling, Dtype::Float64, missing::FORWARD_BUFFERS)
    }

    fn run(&self, plan: &Plan, tile: &Tile, mut scratch: Scratch) {
        let (x, missing, dy) = (tile.read(Name::X), self.x.missing_in::<f64>(tile), tile.read(Name::Dy));
        let source = match self.part {
            Part::Shares(Stage::Second) => Source::Parts(&[], tile.read(Name::Earlier(0))),
            Part::Shares(Stage::Only | Stage::First) | Part::All | Part::Sums => self.x.source(Stage::Only, tile),
        };
        let share = |shares: &mut [f64], mut scratch: Scratch| {
            let (Gradient { whole, per, .. }, counts) = (&self.gradient, scratch.take(dy.len()));
            source.count(&tile.forward(plan), counts, scratch);
            missing::list_divisors(whole, *per, 1.0, &tile.regions.y, counts, shares);
            average::share_by_list(shares, dy);
        };
        let shares = match self.part {
            Part::Shares(Stage::First) => {
                return source.count(&tile.forward(plan), tile.write(Name::Partial(0)), scratch);
            }
            Part::Shares(Stage::Only | Stage::Second) => return share(tile.write(Name::Y), scratch),
            Part::All => {
                let shares = scratch.take(dy.len());
                share(shares, scratch.lend());
                shares
            }
            Part::Sums => dy,
        };
        let dx = tile.write(Name::Dx);
        average::sum(&tile.backward(plan), shares, dx, scratch.lend());
        missing.clear(x, &tile.regions.dx.within(&tile.regions.x), dx, scratch);
    }
}
