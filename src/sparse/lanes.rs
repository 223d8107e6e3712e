//! Short names for what the sparse kernels do with vectors of float64.

use crate::simd::{Element, Float, Vector};

/// A vector whose low half is the 8 bytes at `from`.
///
/// # Safety
/// They are readable.
#[inline(always)]
pub unsafe fn load_half<T>(from: *const T) -> Vector {
    // SAFETY: the caller's promise.
    Element::splat(unsafe { from.cast::<f64>().read_unaligned() })
}

/// Of float64 lanes. `f64::max` would name the scalar one.
#[inline(always)]
pub fn max(a: Vector, b: Vector) -> Vector {
    <f64 as Element>::max(a, b)
}

#[inline(always)]
pub fn min(a: Vector, b: Vector) -> Vector {
    <f64 as Float>::min(a, b)
}
