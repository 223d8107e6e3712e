//! Several statistics of each window, from one trip through x.

mod asked;
mod step;

use super::operation::{Needs, Operation, Stage, TwoSteps};
use super::{Call, Input, Schedule};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Extents, Plan, Tiling};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use crate::statistics::Statistic::{Mean, Std, Variance};
use crate::statistics::{Statistics, bytes};
pub(super) use asked::Asked;
use std::rc::Rc;
use step::Step;

impl Call<'_> {
    /// `results` begins with a tensor for each statistic that is wanted, in the order of `Statistic`.
    pub fn statistics(
        &mut self,
        plan: &Plan,
        x: Input,
        wanted: Statistics,
        ddof: u8,
        results: &[Tensor],
    ) -> Result<(), Error> {
        let mut asked = Asked { wanted, results: [x.tensor; 10], ddof };
        wanted.iter().zip(results).for_each(|(statistic, &tensor)| asked.results[statistic as usize] = tensor);
        self.execute(&|schedule| describe(schedule, &plan.merged(), &x, &asked))
    }
}

pub(super) fn describe(schedule: &mut Schedule, plan: &Plan, x: &Input, asked: &Asked) {
    let stored = x.tensor.dtype;
    let whole: Rc<dyn Operation> =
        match asked.wanted.is_within(OF_BYTES) && !x.may_lack_cells() && bytes::fits(plan, stored) {
            true => Rc::new(OfBytes { x: *x, asked: *asked }),
            false => Step::new(x, asked, Stage::Only, [plan; 2], 1.0, stored),
        };
    schedule.add_forward(plan, whole, &|[first, second]| {
        // Dividing by a power of two is exact, and keeps the sum of a part from overflowing.
        let taps = first.product(Axis::most_taps) as u64;
        let scale = if stored == Dtype::Float64 { taps.next_power_of_two() as f64 } else { 1.0 };
        let first = Step::new(x, asked, Stage::First, [first; 2], scale, stored);
        let second = Step::new(x, asked, Stage::Second, [second, plan], scale, first.seen);
        TwoSteps { partials: first.partial_types(), first, second }
    })
}

const OF_BYTES: Statistics = Statistics::of(&[Mean, Variance, Std]);

/// The local mean and variance of bytes, which are read as they are stored.
struct OfBytes {
    x: Input,
    asked: Asked,
}

impl Operation for OfBytes {
    fn operands(&self) -> Vec<Operand> {
        self.asked.operands(&self.x, Stage::Only, self.x.tensor.dtype, Dtype::Float32)
    }

    fn needs(&self) -> Needs {
        Needs { passes: 0, ..Needs::new(Tiling::Forward, Dtype::Float32, 0) }
    }

    fn extra_bytes(&self, plan: &Plan, extents: &Extents) -> u64 {
        bytes::scratch_bytes(plan, extents.y[3], extents.y[4])
    }

    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        let result = |statistic| tile.write(Name::Statistic(statistic as u8));
        let results = [result(Mean), result(Variance), result(Std)];
        bytes::run(&tile.forward(plan), self.x.tensor.dtype, self.asked.ddof, tile.read(Name::X), results, scratch);
    }
}
