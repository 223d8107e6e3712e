//! Several statistics of each window, from one trip through x.

mod asked;
mod of_bytes;
mod step;

use super::operation::{Stage, TwoSteps};
use super::{Call, Input, Schedule, precision};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::Plan;
use crate::runtime::staging::Tensor;
use crate::statistics::Statistics;
pub(super) use asked::Asked;
use of_bytes::OfBytes;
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
    let whole =
        OfBytes::describe(plan, x, asked).unwrap_or_else(|| Step::new(x, asked, Stage::Only, [plan; 2], 1.0, stored));
    schedule.add_forward(plan, whole, &|[first, second]| {
        let scale = if stored == Dtype::Float64 { precision::scale_of_parts(first) } else { 1.0 };
        let first = Step::new(x, asked, Stage::First, [first; 2], scale, stored);
        let second = Step::new(x, asked, Stage::Second, [second, plan], scale, first.seen);
        TwoSteps { partials: first.partial_types(), first, second }
    })
}
