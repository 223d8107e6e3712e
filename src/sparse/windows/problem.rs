//! What a sparse call computes.

use super::mapping::Mapping;
use crate::dtype::Dtype;
use crate::geometry::{Direction, Plan};
use crate::reduction::Reduction;

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub plan: &'a Plan,
    /// The CSR rows of the input or of the output, whichever has more.
    pub rows: usize,
    pub reduction: Reduction,
    /// Cells with this value are missing. 0 makes the absent ones so.
    pub ignore: Option<f64>,
    pub result: Dtype,
}

impl Problem<'_> {
    /// Forward it leads from cells to the windows that hold them, and backward from windows to their cells.
    pub(in crate::sparse) fn mapping(&self, direction: Direction) -> Mapping {
        Mapping::new(self.plan, self.rows, direction)
    }

    #[inline(always)]
    pub(in crate::sparse) fn is_missing(&self, value: f64) -> bool {
        self.ignore.is_some_and(|ignore| value == ignore || (value.is_nan() && ignore.is_nan()))
    }

    pub(in crate::sparse) fn absent_is_missing(&self) -> bool {
        self.ignore == Some(0.0)
    }

    /// The winner of a window is the greatest of its cells times this.
    pub(in crate::sparse) fn sign(&self) -> f64 {
        if self.reduction.is_reversed() { -1.0 } else { 1.0 }
    }
}
