//! What the sum of a window is divided by.

use super::{Axis, Plan};

/// The divisor of a window is `factor` times the product of its `weight` on each axis.
#[derive(Clone, Copy)]
pub struct Divisor {
    pub factor: f64,
    /// None when all windows have the same divisor.
    axes: Option<[Axis; 3]>,
    count_padding: bool,
    /// Whether the windows being summed are those of `axes`, so that equal windows have equal divisors.
    pub follows_windows: bool,
}

impl Divisor {
    pub fn fixed(factor: f64) -> Self {
        Self { factor, axes: None, count_padding: false, follows_windows: true }
    }

    /// The number of taps inside the input, or inside the padded input.
    pub fn taps(plan: &Plan, count_padding: bool) -> Self {
        let varying = Self { factor: 1.0, axes: Some(plan.axes), count_padding, follows_windows: true };
        // A window between two full ones is full.
        let all_full = plan.axes.iter().enumerate().all(|(i, axis)| {
            let is_full = |output| varying.taps_on(&plan.axes[i], output) == axis.windows.kernel;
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
    #[inline]
    pub fn weight(&self, axis: usize, output: usize) -> f64 {
        self.axes.as_ref().map_or(1.0, |axes| self.taps_on(&axes[axis], output).max(1) as f64)
    }

    fn taps_on(&self, axis: &Axis, output: usize) -> usize {
        if self.count_padding { axis.padded_taps(output) } else { axis.window(output).count }
    }
}
