//! Max, min, winners and averages of windows that do not overlap. Their kernels read and write cells as they are
//! stored.

use super::input::{COUNTS, POSITIONS, VALUES};
use super::operation::{Needs, Operation, Stage, TwoSteps};
use super::{Input, Schedule};
use crate::dense::disjoint::{self, Cells, Extreme, Mask, Mean, Winners};
use crate::dtype::Dtype;
use crate::geometry::{Axis, Extents, Pass, Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use crate::simd::VECTOR_BYTES;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Task {
    Extremes,
    Winners,
    Means,
}

/// Whether these kernels fit, and are quicker than the general ones. Those read floats as they are stored too, and are
/// tuned for the layers of networks.
pub(super) fn suits(plan: &Plan, x: &Input, task: Task) -> bool {
    let (dtype, [_, height, width]) = (x.tensor.dtype, &plan.axes);
    let has_many_channels = plan.inner * dtype.bytes().min(4) >= 64;
    let is_small = plan.inner == 1 && plan.product(Axis::most_taps) < 32.0;
    // The general kernels are slow on long runs of pixels that straddle vectors.
    let is_awkward = width.most_taps() > 32 && !VECTOR_BYTES.is_multiple_of(plan.inner * dtype.bytes());
    let is_quicker = match task {
        // In short lines these kernels take one window at a time, which tiny ones do not repay.
        _ if width.out_size < disjoint::LEAST_IN_A_ROW
            && plan.product(Axis::most_taps) * (plan.inner as f64) < 16.0 =>
        {
            false
        }
        // The general kernels set up a loop for each bin of a row.
        _ if !width.is_regular() && !width.is_in_pieces() && height.most_taps() == 1 && !has_many_channels => true,
        // The general kernels take 8 and 16 bits in their own lanes, and are quick on short rows of taps.
        _ if dtype.is_integer() => {
            let is_long = width.most_taps() > 8 && (task == Task::Means || height.most_taps() == 1);
            x.may_lack_cells() || task == Task::Winners || dtype.bytes() == 4 || is_long
        }
        Task::Means if has_many_channels => {
            x.ignore.is_some() || (x.mask.is_some() && dtype == Dtype::Float32 && disjoint::suits_pixels(plan.inner))
        }
        Task::Means => x.may_lack_cells() || is_awkward,
        Task::Extremes => !has_many_channels && (x.may_lack_cells() || is_awkward),
        Task::Winners => !has_many_channels && (x.may_lack_cells() || !is_small || is_awkward),
    };
    is_quicker && disjoint::fits(plan)
}

/// None unless it is a max or a min that `suits` these kernels.
pub(super) fn extreme(plan: &Plan, reduction: Reduction, x: &Input, task: Task) -> Option<Extreme> {
    match reduction {
        Reduction::Max { relu } => Some(Extreme { is_min: false, relu }),
        Reduction::Min => Some(Extreme { is_min: true, relu: false }),
        Reduction::Average(_) | Reduction::Norm { .. } => None,
    }
    .filter(|_| suits(plan, x, task))
}

/// Either result may be left out.
pub(super) fn describe_extremes(
    schedule: &mut Schedule,
    plan: &Plan,
    extreme: Extreme,
    x: &Input,
    [y, indices]: [Option<Tensor>; 2],
) {
    let step = |stage, relu| {
        Rc::new(Disjoint { stage, x: *x, y, wanted: Wanted::Extremes(Extreme { relu, ..extreme }, indices) })
    };
    schedule.add_forward(plan, step(Stage::Only, extreme.relu), &|_| TwoSteps {
        // A part with no cell gives `ignore`, so the second step passes over it too.
        first: step(Stage::First, false),
        partials: [x.tensor.dtype, Dtype::Int32][..1 + usize::from(indices.is_some())].to_vec(),
        second: step(Stage::Second, extreme.relu),
    });
}

/// The only step of an average, or the first, which keeps the counts too if there is a partial result for them.
pub(super) fn average(stage: Stage, mean: Mean, x: &Input, y: Tensor) -> Rc<dyn Operation> {
    Rc::new(Disjoint { stage, x: *x, y: Some(y), wanted: Wanted::Means(mean) })
}

struct Disjoint {
    stage: Stage,
    x: Input,
    y: Option<Tensor>,
    wanted: Wanted,
}

enum Wanted {
    /// With the tensor for their indices, if any.
    Extremes(Extreme, Option<Tensor>),
    Means(Mean),
}

impl Operation for Disjoint {
    fn operands(&self) -> Vec<Operand> {
        let mut operands = if self.stage == Stage::Second { Vec::new() } else { self.x.stored_operands() };
        if self.stage != Stage::First {
            operands.extend(self.y.map(|y| Operand::stored(Name::Y, y)));
            if let Wanted::Extremes(_, Some(indices)) = self.wanted {
                operands.push(Operand::stored(Name::Indices, indices));
            }
        }
        operands
    }

    fn needs(&self) -> Needs {
        // A tile is read once, so it need not fit the cache, and fewer cost less to start.
        Needs { is_simple: true, scale: 2, ..self.x.disjoint_needs() }
    }

    fn extra_bytes(&self, _: &Plan, extents: &Extents) -> u64 {
        disjoint::scratch_bytes(extents.x[4], 4)
    }

    fn run(&self, plan: &Plan, tile: &Tile, mut scratch: Scratch) {
        let (pass, y) = (&tile.forward(plan), tile.write(self.stage.result()));
        let cells = match self.stage {
            Stage::Only | Stage::First => self.x.cells(pass, tile, &mut scratch),
            Stage::Second => {
                let (parts, dtype) = (tile.read(Name::Earlier(VALUES)), self.x.tensor.dtype);
                Cells::new(pass, &tile.regions.x, dtype, parts, self.x.ignore, None, &mut scratch)
            }
        };
        match &self.wanted {
            Wanted::Extremes(extreme, _) => {
                let indices = tile.write(self.stage.indices());
                let given = (self.stage == Stage::Second).then(|| tile.read(Name::Earlier(POSITIONS)));
                cells.for_each_batch(scratch, &mut |batch, scratch| {
                    batch.extremes(*extreme, y, (!indices.is_empty()).then_some(Winners { indices, given }), scratch)
                });
            }
            Wanted::Means(mean) => {
                let counts = tile.write(Name::Partial(COUNTS));
                cells.for_each_batch(scratch, &mut |batch, scratch| batch.means(mean, [y, counts], scratch));
            }
        }
    }
}

/// For any operation on `Cells`.
impl Input {
    pub(super) fn stored_operands(&self) -> Vec<Operand> {
        let mut operands = vec![Operand::stored(Name::X, self.tensor)];
        operands.extend(self.mask.map(|mask| Operand::mask(mask.tensor, mask.planes, mask.tensor.dtype)));
        operands
    }

    /// Beside `disjoint::scratch_bytes`.
    pub(super) fn disjoint_needs(&self) -> Needs {
        let buffers = self.mask.map_or(0, |_| 1 + usize::from(self.ignore.is_some()));
        Needs { passes: 0, ..Needs::new(Tiling::Forward, self.tensor.dtype, buffers) }
    }

    pub(super) fn cells<'a, 's: 'a>(&self, pass: &'a Pass, tile: &'a Tile, scratch: &mut Scratch<'s>) -> Cells<'a> {
        let mask =
            self.mask.map(|mask| Mask { cells: tile.read(Name::Mask), dtype: mask.tensor.dtype, planes: mask.planes });
        Cells::new(pass, &tile.regions.x, self.tensor.dtype, tile.read(Name::X), self.ignore, mask, scratch)
    }
}
