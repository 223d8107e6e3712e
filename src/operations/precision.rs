//! Chooses the narrowest type to compute in that keeps the promised accuracy.

use super::input::Input;
use crate::dense::ops::norm;
use crate::dense::sums_need_float64;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Plan};
use crate::reduction::Reduction;

/// Below these, a sum of integers is exact, and its quotient is never rounded to a half that it is not.
const EXACT_IN_FLOAT32: f64 = (1 << 23) as f64;
const EXACT_IN_FLOAT64: f64 = (1_u64 << 52) as f64;

/// A bound on the sum of a window of integers.
pub fn greatest_sum(plan: &Plan, integer: Dtype) -> f64 {
    plan.product(Axis::most_taps) * integer.values()
}

/// Whether even float64 would round the sum of a window of integers.
pub fn sums_outgrow_float64(plan: &Plan, stored: Dtype) -> bool {
    !stored.is_float() && greatest_sum(plan, stored) > EXACT_IN_FLOAT64
}

/// Leaves aside how long the sums of floats are.
pub fn computed_type(plan: &Plan, reduction: Reduction, x: &Input) -> Dtype {
    let stored = x.tensor.dtype;
    let suits_float32 = match reduction {
        // Only a float has a value to spare for a missing cell.
        Reduction::Max { .. } | Reduction::Min if x.may_lack_cells() => true,
        Reduction::Max { .. } | Reduction::Min => return stored.as_ordered(),
        Reduction::Average { divisor, .. } if stored.is_float() => {
            divisor.is_none_or(|divisor| (1e-6..1e24).contains(&divisor.abs()))
        }
        Reduction::Average { divisor, .. } => {
            let divisor = divisor.unwrap_or(plan.product(|axis| axis.windows.kernel));
            divisor.trunc() == divisor && greatest_sum(plan, stored).max(divisor.abs()) <= EXACT_IN_FLOAT32
        }
        Reduction::Norm { p } => norm::is_simple(p),
    };
    if suits_float32 { stored.as_float() } else { Dtype::Float64 }
}

/// `computed`, or float64 if the sums of these steps, one after another, would round too often in it.
pub fn for_steps(steps: &[Plan], reduction: Reduction, computed: Dtype) -> Dtype {
    match reduction {
        Reduction::Average { .. } | Reduction::Norm { .. } if sums_need_float64(steps) => Dtype::Float64,
        Reduction::Max { .. } | Reduction::Min | Reduction::Average { .. } | Reduction::Norm { .. } => computed,
    }
}
