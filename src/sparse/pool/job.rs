//! What all bands of a call share.

use crate::dense::parts::elementwise::{fill, update_with};
use crate::reduction::{Per, Reduction};
use crate::simd::{self, Float};
use crate::sparse::windows::{Mapping, Problem};

pub struct Job<'a> {
    pub problem: &'a Problem<'a>,
    /// From the source to the result.
    pub mapping: &'a Mapping,
    /// From the windows to their cells, whichever way the job goes.
    pub windows: &'a Mapping,
}

impl Job<'_> {
    pub fn is_forward(&self) -> bool {
        self.mapping.rows().is_forward
    }

    /// What an average without missing cells divides the windows at some columns of a row by.
    pub fn divisors<'r>(&self, row: usize, columns: &[u32], room: &'r mut [f64]) -> &'r mut [f64] {
        let divisors = &mut room[..columns.len()];
        match self.problem.reduction {
            Reduction::Average(Per::Fixed(divisor)) => fill(divisors, divisor),
            Reduction::Average(per) => self.windows.count_taps(row, columns, per == Per::CellOrPadding, divisors),
            Reduction::Max { .. } | Reduction::Min | Reduction::Norm { .. } => unreachable!("only an average divides"),
        }
        divisors
    }
}

/// A divisor of 0 is that of a window with no cell, which gives 0.
#[inline(never)]
pub fn divide(values: &mut [f64], divisors: &[f64]) {
    update_with(values, divisors, |values, divisors| {
        simd::and(f64::div(values, divisors), f64::unequal(divisors, simd::zeros()))
    });
}
