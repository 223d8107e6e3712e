//! What a kernel for the average of integers is offered, and how it reads them.

use crate::dtype::Dtype;
use crate::geometry::{Divisor, Plan};
use crate::simd::{Integer, Vector};

/// A whole call on cells of one or two bytes, none of which is missing.
pub struct IntegerAverage<'a> {
    pub plan: &'a Plan,
    pub divisor: &'a Divisor<'a>,
    pub stored: Dtype,
    /// Whether the result is of that type too.
    pub keeps_type: bool,
}

/// Signed and unsigned cells of one width share the lanes of one of them.
#[derive(Clone, Copy)]
pub struct Shift {
    /// Flipping these takes a cell to its lane, and back.
    pub bits: Vector,
    /// The lane of a cell that is 0.
    pub zero: i32,
}

impl Shift {
    pub fn of<I: Integer>(stored: Dtype) -> Self {
        let zero = (stored.as_ordered().least() - stored.least()) as i32;
        let lanes = I::wide_splat(zero);
        Self { bits: I::narrow(lanes, lanes), zero }
    }
}
