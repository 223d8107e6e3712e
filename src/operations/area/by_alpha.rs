//! An average in which alpha weights the colours.
//!
//! The ordinary average runs first. It gives each window's alpha, and its colours too if the tile is opaque. In any
//! other tile colours.rs replaces them. Its sums are exact, so a window gives the same in either kind of tile.

use super::colours::Colours;
use crate::Error;
use crate::area::alpha;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Extents, Plan};
use crate::operations::average::Average;
use crate::operations::operation::{Needs, Operation, Stage, TwoSteps};
use crate::operations::tiles::measure;
use crate::operations::{Call, Input, Request, Schedule, Wanted, precision};
use crate::reduction::{Per, Reduction};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use std::rc::Rc;

impl Call<'_> {
    /// `x` has two or four channels of unsigned 8 or 16 bits, last, and no `ignore`. `reduction` is an average without
    /// a divisor.
    pub fn average_by_alpha(&mut self, plan: &Plan, reduction: Reduction, x: Input, y: Tensor) -> Result<(), Error> {
        self.pool(&Request { weights_by_alpha: true, ..Request::new(plan, reduction, x, Wanted::Values { y }) })
    }
}

pub fn describe(schedule: &mut Schedule, plan: &Plan, reduction: Reduction, x: &Input, y: Tensor) {
    let Reduction::Average(per) = reduction else { unreachable!("alpha weights only averages") };
    let whole = Average::new(plan, per, x, y);
    let exact = alpha::computed_type(x.tensor.dtype, plan.inner, plan.product(Axis::most_taps));
    let computed = if whole.computed == Dtype::Float64 { whole.computed } else { exact };
    schedule.add_forward(plan, ByAlpha::around(whole, plan, computed), &|plans| {
        // With a mask, both sums see it in one type.
        let (computed, of_average) = (Dtype::Float64, precision::computed_type(plan, plans, reduction, x));
        let of_average = if whole.counts_cells { computed } else { of_average };
        let step = |stage, plan| ByAlpha::around(Average { stage, computed: of_average, ..whole }, plan, computed);
        let mut partials = vec![computed; 2 + usize::from(whole.counts_cells)];
        partials[0] = of_average;
        TwoSteps { first: step(Stage::First, &plans[0]), partials, second: step(Stage::Second, &plans[1]) }
    });
}

struct ByAlpha {
    ordinary: Rc<dyn Operation>,
    colours: Colours,
}

// SAFETY: other threads only call `ordinary`, which is `Sync`, and never touch its count of references.
unsafe impl Sync for ByAlpha {}

impl ByAlpha {
    /// `computed` holds the weighted sums exactly.
    fn around(mut average: Average, plan: &Plan, computed: Dtype) -> Rc<dyn Operation> {
        if average.counts_cells {
            average.computed = computed;
        }
        let is_on_floats = average.counts_cells || average.stage == Stage::Second;
        let ordinary = if is_on_floats { Rc::new(average) } else { average.choose_kernels(plan) };
        let mut seen = [average.computed; 2];
        for operand in ordinary.operands() {
            if matches!(operand.name, Name::X | Name::Y) {
                seen[usize::from(operand.name == Name::Y)] = operand.seen;
            }
        }
        Rc::new(Self { ordinary, colours: Colours { average, seen, computed } })
    }
}

impl Operation for ByAlpha {
    fn operands(&self) -> Vec<Operand> {
        self.ordinary.operands()
    }

    /// Tiles keep their cells, but vast windows are cut into pieces that suit the wider type.
    fn needs(&self) -> Needs {
        let (ordinary, computed) = (self.ordinary.needs(), self.colours.computed);
        let scale = ordinary.scale * computed.bytes() / ordinary.computed.bytes();
        Needs { computed, scale, buffers: 0, passes: 0, ..ordinary }
    }

    fn extra_bytes(&self, plan: &Plan, extents: &Extents) -> u64 {
        let (strip, needs) = self.colours.needs(&plan.axes[2], extents);
        let bytes = |extents, needs| measure(plan, extents, &*self.ordinary, needs).scratch_bytes;
        bytes(&strip, &needs).max(bytes(extents, &self.ordinary.needs()))
    }

    fn run(&self, plan: &Plan, tile: &Tile, mut scratch: Scratch) {
        let Colours { average: Average { stage, x, per, .. }, seen, .. } = self.colours;
        tile.lend(&mut |tile| self.ordinary.run(plan, tile, scratch.lend()));
        let is_opaque =
            stage != Stage::Second && alpha::is_opaque(tile.read(Name::X), seen[0], x.tensor.dtype, plan.inner);
        // Counted padding is clear, so with it no tile is taken for opaque.
        if !is_opaque || stage == Stage::First || per == Per::CellOrPadding {
            self.colours.run(plan, tile, is_opaque, scratch);
        }
    }
}
