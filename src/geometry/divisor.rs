//! What the sum of a window is divided by.

use super::{Axis, Plan, UnevenSpans};
use crate::reduction::Per;
use std::ops::Range;

/// The divisor of a window is `factor` times the product of its `weight` on each axis.
#[derive(Clone, Copy)]
pub struct Divisor<'a> {
    pub factor: f64,
    /// None when all windows have the same divisor.
    axes: Option<&'a [Axis; 3]>,
    count_padding: bool,
    /// Whether the windows being summed are those of `axes`, so that equal windows have equal divisors.
    pub follows_windows: bool,
}

impl<'a> Divisor<'a> {
    pub fn fixed(factor: f64) -> Self {
        Self { factor, axes: None, count_padding: false, follows_windows: true }
    }

    pub fn of_average(plan: &'a Plan, per: Per) -> Self {
        if let Per::Fixed(divisor) = per {
            return Self::fixed(divisor);
        }
        let varying = Self { axes: Some(&plan.axes), count_padding: per == Per::CellOrPadding, ..Self::fixed(1.0) };
        // A window between two full ones is full.
        let all_full = plan.axes.iter().all(|axis| {
            let is_full = |output| varying.taps_on(axis, output) == axis.windows.kernel;
            axis.is_regular() && is_full(0) && is_full(axis.out_size - 1)
        });
        if all_full { Self::fixed(plan.product(|axis| axis.windows.kernel)) } else { varying }
    }

    /// For sums of pieces of the windows, each of which was divided by `scale`.
    pub fn after_pieces(self, scale: f64) -> Self {
        Self { factor: self.factor / scale, follows_windows: false, ..self }
    }

    pub fn is_fixed(&self) -> bool {
        self.axes.is_none()
    }

    /// At least 1, so that a window with no cell gives 0.
    #[inline(never)]
    pub fn weight(&self, axis: usize, output: usize) -> f64 {
        self.axes.map_or(1.0, |axes| self.taps_on(&axes[axis], output).max(1) as f64)
    }

    /// The windows of an uneven axis from `output` on, if the weight of each is its count.
    pub fn uneven_windows(&self, axis: usize, output: usize) -> Option<UnevenSpans> {
        let axis = Some(&self.axes?[axis]).filter(|axis| axis.is_uneven())?;
        Some(UnevenSpans::new(axis.in_size, axis.out_size, output, 0))
    }

    /// Visits stretches of `outputs`, counted from the first, each with the weight of its windows.
    pub fn for_each_weight(&self, axis: usize, outputs: Range<usize>, visit: &mut dyn FnMut(Range<usize>, f64)) {
        let Some(axes) = self.axes else { return visit(0..outputs.len(), 1.0) };
        let windows = &axes[axis];
        let (inner, mut output) = (windows.inner_outputs(), outputs.start);
        while output < outputs.end {
            let end = if inner.contains(&output) { inner.end.min(outputs.end) } else { output + 1 };
            visit(output - outputs.start..end - outputs.start, self.weight(axis, output));
            output = end;
        }
    }

    #[inline(never)]
    fn taps_on(&self, axis: &Axis, output: usize) -> usize {
        match axis.inner_outputs().contains(&output) {
            true => axis.windows.kernel,
            false if self.count_padding => axis.padded_taps(output),
            false => axis.window(output).count,
        }
    }
}
