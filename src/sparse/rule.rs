//! What a sparse call computes.

use super::axes::Axes;
use crate::dtype::Dtype;
use crate::geometry::{Direction, Plan};
use crate::reduction::Reduction;

#[derive(Clone, Copy)]
pub struct Rule<'a> {
    pub plan: &'a Plan,
    /// The CSR rows of the input or of the output, whichever has more.
    pub rows: usize,
    pub reduction: Reduction,
    /// Cells with this value are missing. 0 makes the absent ones so.
    pub ignore: Option<f64>,
    pub result: Dtype,
}

impl Rule<'_> {
    pub(super) fn axes(&self, direction: Direction) -> Axes {
        Axes::new(self.plan, self.rows, direction)
    }

    #[inline(always)]
    pub(super) fn is_missing(&self, value: f64) -> bool {
        self.ignore.is_some_and(|ignore| value == ignore || (value.is_nan() && ignore.is_nan()))
    }

    pub(super) fn absent_is_missing(&self) -> bool {
        self.ignore == Some(0.0)
    }

    /// The winner of a window is the greatest of its cells times this.
    pub(super) fn sign(&self) -> f64 {
        if self.reduction.is_reversed() { -1.0 } else { 1.0 }
    }
}
