//! Whole operations on dense tensors: each chooses a type to compute in, cuts tiles, and names their kernel.
//!
//! Tensors must have the shapes that the plan gives, and at least one cell.

pub mod area;
mod backward;
mod disjoint;
mod forward;
mod gaps_backward;
mod indices;
mod input;
mod integers;
mod layout;
mod norm_backward;
pub mod order;
mod precision;
mod scatter;
pub mod statistics;
mod steps;
mod strips;
mod window_job;

use crate::Error;
pub use crate::dense::ops::scatter::OnCollision;
use crate::dtype::Dtype;
use crate::geometry::{Plan, Shape};
use crate::reduction::Reduction;
use crate::runtime::memory::Allocation;
use crate::runtime::staging::{Host, Runner, Tensor};
pub use input::{Input, MaskTensor};
pub use scatter::Planes;
use std::ops::Range;
use window_job::{Needs, WindowJob};

/// One call's access to a pool's threads and memory, and to the tensors that the host holds.
pub struct Call<'a> {
    pub runner: &'a mut Runner,
    pub host: &'a dyn Host,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Forward,
    Winners,
    Backward,
}

impl Call<'_> {
    /// An average of integers is rounded if `y` is of integers.
    pub fn forward(&mut self, plan: &Plan, reduction: Reduction, x: Input, y: Tensor) -> Result<(), Error> {
        self.pool(Operation::Forward, plan, reduction, &x, [y; 3])
    }

    pub fn max_with_indices(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Input,
        [y, indices]: [Tensor; 2],
    ) -> Result<(), Error> {
        self.pool(Operation::Winners, plan, reduction, &x, [y, y, indices])
    }

    /// An average reads the cells of `x` only to find those that are ignored.
    pub fn backward(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Input,
        dy: Tensor,
        dx: Tensor,
    ) -> Result<(), Error> {
        self.pool(Operation::Backward, plan, reduction, &x, [dy, dx, dx])
    }

    #[inline(never)]
    fn pool(
        &mut self,
        operation: Operation,
        plan: &Plan,
        reduction: Reduction,
        x: &Input,
        tensors: [Tensor; 3],
    ) -> Result<(), Error> {
        let (plan, [dy, result, indices]) = (&plan.merged(), tensors);
        if let Some(axis) = self.axis_for_strips(plan, operation, x) {
            return self.in_strips(axis, operation, plan, reduction, x, tensors);
        }
        match (operation, reduction) {
            (Operation::Forward, _) => self.reduce(plan, reduction, x, result, Role::Result),
            (Operation::Winners, _) => self.winners(plan, reduction, x, Some(result), indices),
            (Operation::Backward, Reduction::Max { .. } | Reduction::Min) => {
                self.max_backward(plan, reduction, x, [dy, result])
            }
            (Operation::Backward, Reduction::Average { divisor, count_padding }) if x.may_lack_cells() => {
                self.average_backward_with_gaps(plan, divisor, count_padding, x, [dy, result])
            }
            (Operation::Backward, Reduction::Average { .. }) => {
                self.average_backward(plan, reduction, [dy, result], Role::Result)
            }
            (Operation::Backward, Reduction::Norm { p }) => self.norm_backward(plan, p, x, [dy, result]),
        }
    }
}

/// What the tensor is that an operation writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Result,
    /// Part of a gradient, which leaves no memory for another tensor of its size. A window without a cell gives 0, and
    /// norms are computed in float64.
    Intermediate,
}

/// Evaluates `$body` with `$type` as the float type that `$dtype` names.
macro_rules! with_float {
    ($dtype:expr, $type:ident => $body:expr) => {
        if $dtype == Dtype::Float64 {
            type $type = f64;
            $body
        } else {
            type $type = f32;
            $body
        }
    };
}
use with_float;

/// A tensor between two steps of an operation.
struct Intermediate {
    memory: Allocation,
    dtype: Dtype,
}

impl Intermediate {
    #[inline(never)]
    fn new(runner: &mut Runner, shape: Shape, dtype: Dtype) -> Result<Self, Error> {
        // The next step's workspace then lies beyond this, where it can grow without leaving a hole.
        runner.release_workspace();
        let bytes = shape.iter().fold(dtype.bytes() as u64, |bytes, &size| bytes.saturating_mul(size as u64));
        Ok(Self { memory: Allocation::new(bytes)?, dtype })
    }

    /// Between steps, copies some cells of another of the same type to those from `at` on.
    #[inline(never)]
    fn copy_from(&self, other: &Self, cells: Range<usize>, at: usize) {
        let size = self.dtype.bytes();
        assert!(cells.end * size <= other.memory.bytes() && (at + cells.len()) * size <= self.memory.bytes());
        // SAFETY: the bounds were just checked, and no step is running.
        unsafe {
            self.memory
                .start()
                .add(at * size)
                .copy_from(other.memory.start().add(cells.start * size), cells.len() * size)
        }
    }

    fn tensor(&self) -> Tensor {
        // SAFETY: one step writes the cells, and the next reads them, while `self` lives.
        unsafe { Tensor::resident(self.memory.start(), self.dtype) }
    }
}
