//! Chooses the narrowest type to compute in that keeps the promised accuracy.

use super::input::Input;
use crate::dense::ops::norm;
use crate::dense::sums_need_float64;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Plan};
use crate::reduction::{Per, Reduction};

/// Below these, a sum of integers is exact, and its quotient is never rounded to a half that it is not.
const EXACT_IN_FLOAT32: f64 = (1 << 23) as f64;
const EXACT_IN_FLOAT64: f64 = (1_u64 << 52) as f64;

/// Whether float32 can divide by it without leaving its range on the way.
fn suits_float32(divisor: f64) -> bool {
    (1e-6..1e24).contains(&divisor.abs())
}

/// A bound on the sum of a window of integers.
fn greatest_sum(plan: &Plan, integer: Dtype) -> f64 {
    plan.product(Axis::most_taps) * integer.values()
}

/// Whether even float64 would round the sum of a window of integers.
pub fn sums_outgrow_float64(plan: &Plan, stored: Dtype) -> bool {
    stored.is_integer() && greatest_sum(plan, stored) > EXACT_IN_FLOAT64
}

/// What the first of two steps divides its sums by, so that they do not overflow. A power of two divides exactly.
pub fn scale_of_parts(first: &Plan) -> f64 {
    (first.product(Axis::most_taps) as u64).next_power_of_two() as f64
}

/// For pooling `plan` in these steps.
pub fn computed_type(plan: &Plan, steps: &[Plan], reduction: Reduction, x: &Input) -> Dtype {
    let stored = x.tensor.dtype;
    let is_narrow = match reduction {
        // Only a float has a value to spare for a missing cell.
        Reduction::Max { .. } | Reduction::Min if x.may_lack_cells() => return stored.as_float(),
        Reduction::Max { .. } | Reduction::Min => return stored.as_ordered(),
        Reduction::Average(per) if stored.is_integer() => {
            let divisor = per.fixed().unwrap_or(plan.product(|axis| axis.windows.kernel));
            divisor.trunc() == divisor && greatest_sum(plan, stored).max(divisor.abs()) <= EXACT_IN_FLOAT32
        }
        Reduction::Average(Per::Cell | Per::CellOrPadding) => true,
        // A first step scales its sums down, where float32 could lose digits to underflow that the whole sum has.
        Reduction::Average(Per::Fixed(_)) if steps.len() > 1 && plan.overlap() > 4.0 => false,
        Reduction::Average(Per::Fixed(divisor)) => suits_float32(divisor),
        Reduction::Norm { p } => norm::is_simple(p),
    };
    if is_narrow && !sums_need_float64(steps) { stored.as_float() } else { Dtype::Float64 }
}

/// For the gradient of an average, whose sums are over the windows that hold a cell.
pub fn gradient_type(dy: Dtype, per: Per) -> Dtype {
    if per.fixed().is_none_or(suits_float32) { dy.as_float() } else { Dtype::Float64 }
}
