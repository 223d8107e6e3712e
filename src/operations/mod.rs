//! Whole operations on dense tensors: each chooses a type to compute in, cuts tiles, and names their kernel.
//!
//! Tensors must have the shapes that the plan gives, and at least one cell.

mod backward;
mod forward;
mod indices;
mod input;
mod integers;
mod layout;
mod precision;
mod scatter;
mod steps;
mod wide_gradients;
mod window_job;

use crate::Error;
pub use crate::dense::ops::scatter::OnCollision;
use crate::dtype::Dtype;
use crate::geometry::Shape;
use crate::runtime::memory::Allocation;
use crate::runtime::staging::{Host, Runner, Tensor};
pub use input::{Input, MaskTensor};
pub use scatter::Planes;
use window_job::{Needs, WindowJob};

/// One call's access to a pool's threads and memory, and to the tensors that the host holds.
pub struct Call<'a> {
    pub runner: &'a mut Runner,
    pub host: &'a dyn Host,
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
    fn new(runner: &mut Runner, shape: Shape, dtype: Dtype) -> Result<Self, Error> {
        // The next step's workspace then lies beyond this, where it can grow without leaving a hole.
        runner.release_workspace();
        let bytes = shape.iter().fold(dtype.bytes() as u64, |bytes, &size| bytes.saturating_mul(size as u64));
        Ok(Self { memory: Allocation::new(bytes)?, dtype })
    }

    fn tensor(&self) -> Tensor {
        // SAFETY: one step writes the cells, and the next reads them, while `self` lives.
        unsafe { Tensor::resident(self.memory.start(), self.dtype) }
    }
}
