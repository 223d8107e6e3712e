//! The gradient of Lp pooling, in float64.
//!
//! A cell gets `|x|^p / x` times the sum of the *weights* `dy · norm / norm^p` of the windows that hold it. The fast way
//! does all that in one tile. The general way, for windows of any size, stores the weights and then sums them, each in
//! one step or two, and all in split floats, which neither overflow nor underflow.

use crate::dense::ops::norm;
use crate::dense::ops::split_tile::SplitTile;
use crate::dtype::Dtype;
use crate::geometry::{Plan, Tiling};
use crate::operations::operation::{Needs, Operation, Stage, TwoSteps};
use crate::operations::{Input, Schedule};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use std::rc::Rc;

/// The mantissas and the exponents of split floats.
type Split = [Tensor; 2];

pub(super) fn describe(schedule: &mut Schedule, plan: &Plan, p: f64, x: &Input, dy: Tensor, dx: Tensor) {
    let step = |part| Rc::new(Gradient { part, p, x: *x, dy, dx });
    if schedule.suits_one_step(plan, &*step(Part::All)) {
        return schedule.add(plan, step(Part::All));
    }
    let mut weights = [(); 2].map(|()| schedule.between(plan.out_shape(), Dtype::Float64));
    schedule.add_forward(plan, step(Part::Weigh(Stage::Only, weights)), &|_| TwoSteps {
        first: step(Part::Weigh(Stage::First, weights)),
        partials: vec![Dtype::Float64; 2],
        second: step(Part::Weigh(Stage::Second, weights)),
    });
    let (mut rest, last) = (*plan, step(Part::Finish(weights)));
    if !schedule.suits_one_step(plan, &*last)
        && let Some([later_axes, earlier_axes]) = schedule.by_axes(plan, &*last)
    {
        let sums = [(); 2].map(|()| schedule.between(earlier_axes.in_shape(), Dtype::Float64));
        schedule.add(&earlier_axes, step(Part::Gather { weights, sums }));
        (rest, weights) = (later_axes, sums);
    }
    schedule.add(&rest, step(Part::Finish(weights)));
}

#[derive(Clone, Copy)]
enum Part {
    All,
    /// Writes the weight of each window.
    Weigh(Stage, Split),
    /// Sums weights along some of the axes.
    Gather {
        weights: Split,
        sums: Split,
    },
    /// Sums them along the others, and writes dx.
    Finish(Split),
}

struct Gradient {
    part: Part,
    p: f64,
    x: Input,
    dy: Tensor,
    dx: Tensor,
}

impl Operation for Gradient {
    fn operands(&self) -> Vec<Operand> {
        let seen = Dtype::Float64;
        let (dy, dx) = (Operand::new(Name::Dy, self.dy, seen), Operand::new(Name::Dx, self.dx, seen));
        let named = |name: fn(u8) -> Name, split: Split| [0, 1].map(|n| Operand::stored(name(n), split[n as usize]));
        match self.part {
            Part::All => self.x.operands(Stage::Only, seen, &[dy, dx]),
            Part::Weigh(stage, weights) => {
                let [mantissas, exponents] = named(Name::Statistic, weights);
                self.x.operands(stage, seen, stage.results(&[dy, mantissas, exponents]))
            }
            Part::Gather { weights, sums } => [named(Name::Saved, weights), named(Name::Gathered, sums)].concat(),
            Part::Finish(weights) => {
                let [mantissas, exponents] = named(Name::Saved, weights);
                self.x.operands(Stage::Only, seen, &[mantissas, exponents, dx])
            }
        }
    }

    fn needs(&self) -> Needs {
        let tiling = match self.part {
            Part::All => Tiling::BackwardWithInput,
            Part::Weigh(..) => Tiling::Forward,
            Part::Gather { .. } | Part::Finish(_) => Tiling::Backward,
        };
        Needs::new(tiling, Dtype::Float64, norm::BACKWARD_BUFFERS + usize::from(self.x.may_lack_cells()))
    }

    fn run(&self, plan: &Plan, tile: &Tile, mut scratch: Scratch) {
        let (p, dy) = (self.p, tile.read(Name::Dy));
        // A missing cell counts as 0, which gets no gradient.
        let x =
            if tile.has(Name::X) { self.x.missing_in(tile).filled(tile.read(Name::X), 0.0, &mut scratch) } else { &[] };
        let read =
            |name: fn(u8) -> Name, scratch: &mut _| SplitTile::of(tile.read(name(0)), tile.read(name(1)), scratch);
        let write = |name: fn(u8) -> Name, cells: SplitTile| cells.copy_to([tile.write(name(0)), tile.write(name(1))]);
        match self.part {
            Part::All => {
                let (passes, owned) =
                    ([&tile.forward(plan), &tile.backward(plan)], tile.regions.dx.within(&tile.regions.x));
                norm::backward(passes, p, &owned, [x, dy], tile.write(Name::Dx), scratch);
            }
            Part::Weigh(stage, _) => {
                let sums = match stage {
                    Stage::Only | Stage::First => norm::sums_for_gradient(&tile.forward(plan), p, x, &mut scratch),
                    Stage::Second => read(Name::Earlier, &mut scratch).sums(&tile.forward(plan), &mut scratch),
                };
                match stage {
                    Stage::First => write(Name::Partial, sums),
                    Stage::Only | Stage::Second => write(Name::Statistic, norm::weights(p, sums, dy, &mut scratch)),
                }
            }
            Part::Gather { .. } => {
                write(Name::Gathered, read(Name::Saved, &mut scratch).sums(&tile.backward(plan), &mut scratch));
            }
            Part::Finish(_) => {
                let weights = read(Name::Saved, &mut scratch);
                norm::from_weights(&tile.backward(plan), p, weights, x, tile.write(Name::Dx), scratch);
            }
        }
    }
}
