//! Gradients. Each is one step where a tile can hold the windows over its cells, and else several.

mod average;
mod max;
mod norm;

use super::{Input, Schedule};
use crate::geometry::Plan;
use crate::reduction::Reduction;
use crate::runtime::staging::Tensor;

pub(super) fn describe(schedule: &mut Schedule, plan: &Plan, reduction: Reduction, x: &Input, dy: Tensor, dx: Tensor) {
    match reduction {
        Reduction::Max { .. } | Reduction::Min => max::describe(schedule, plan, reduction, x, dy, dx),
        Reduction::Average(per) => average::describe(schedule, plan, per, x, dy, dx),
        Reduction::Norm { p } => norm::describe(schedule, plan, p, x, dy, dx),
    }
}
