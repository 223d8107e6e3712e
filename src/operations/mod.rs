//! Whole calls on dense tensors.
//!
//! A call is *described* by adding operations (operation.rs) to a schedule (schedule.rs), which decides how each is cut
//! and how much memory that takes, and touches nothing. execute.rs then allocates all of that memory, and runs the steps.
//!
//! A new reduction is a file like order.rs. It belongs in `Reduction` only if it has a gradient and kernels for CSR.
//!
//! Tensors must have the shapes that the plan gives, and at least one cell.

mod area;
mod average;
mod backward;
mod disjoint;
mod execute;
mod forward;
mod input;
mod layout;
mod operation;
pub mod order;
mod precision;
mod scatter;
mod schedule;
pub mod statistics;
mod strips;
mod tiles;
mod winners;

use crate::Error;
pub use crate::dense::ops::scatter::OnCollision;
use crate::geometry::Plan;
use crate::reduction::Reduction;
use crate::runtime::staging::{Host, Runner, Tensor};
pub use execute::Kept;
pub use input::{Input, MaskTensor};
pub use scatter::Planes;
use schedule::Schedule;

/// One call's access to a pool's threads, and to the tensors that the host holds.
pub struct Call<'a> {
    pub runner: &'a mut Runner,
    pub host: &'a dyn Host,
}

/// What is wanted of a reduction, with the tensors for that.
#[derive(Clone, Copy)]
enum Wanted {
    Values { y: Tensor },
    Winners { y: Tensor, indices: Tensor },
    Gradient { dy: Tensor, dx: Tensor },
}

#[derive(Clone, Copy)]
struct Request {
    plan: Plan,
    reduction: Reduction,
    x: Input,
    wanted: Wanted,
    /// Whether the last channel weights the others, in the values of an average.
    weights_by_alpha: bool,
}

impl Request {
    #[inline(never)]
    fn new(plan: &Plan, reduction: Reduction, x: Input, wanted: Wanted) -> Self {
        Self { plan: plan.merged(), reduction, x, wanted, weights_by_alpha: false }
    }

    fn describe(&self, schedule: &mut Schedule) {
        let Self { plan, reduction, x, wanted, weights_by_alpha } = self;
        match *wanted {
            Wanted::Values { y } if *weights_by_alpha => area::describe_average(schedule, plan, *reduction, x, y),
            Wanted::Values { y } => forward::describe(schedule, plan, *reduction, x, y),
            Wanted::Winners { y, indices } => winners::describe(schedule, plan, *reduction, x, Some(y), indices),
            Wanted::Gradient { dy, dx } => backward::describe(schedule, plan, *reduction, x, dy, dx),
        }
    }
}

impl Call<'_> {
    /// An average of integers is rounded if `y` is of integers.
    pub fn forward(&mut self, plan: &Plan, reduction: Reduction, x: Input, y: Tensor) -> Result<(), Error> {
        self.pool(&Request::new(plan, reduction, x, Wanted::Values { y }))
    }

    pub fn max_with_indices(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Input,
        [y, indices]: [Tensor; 2],
    ) -> Result<(), Error> {
        self.pool(&Request::new(plan, reduction, x, Wanted::Winners { y, indices }))
    }

    /// An average looks at `x.tensor` only if some of its cells are ignored.
    pub fn backward(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Input,
        dy: Tensor,
        dx: Tensor,
    ) -> Result<(), Error> {
        self.pool(&Request::new(plan, reduction, x, Wanted::Gradient { dy, dx }))
    }
}
