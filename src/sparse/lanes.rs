//! The simd128 instructions that only the sparse kernels use, and their meaning in plain loops for native tests.

use crate::simd::{Element, Float, Vector};
#[cfg(target_feature = "simd128")]
pub use core::arch::wasm32::{
    f64x2_floor as floor, i8x16_swizzle as swizzle, i32x4_bitmask as signs_i32, i32x4_gt as greater_i32,
    i32x4_ne as unequal_i32,
};
#[cfg(not(target_feature = "simd128"))]
pub use portable::*;

#[cfg(not(target_feature = "simd128"))]
mod portable {
    use crate::simd::{Vector, lanes_i32};
    use std::array::from_fn;
    use std::mem::transmute;

    macro_rules! lane_wise {
        ($($lanes:ty: $name:ident($($argument:ident),*) = |$i:ident| $result:expr;)*) => {
            $(pub fn $name($($argument: Vector),*) -> Vector {
                // SAFETY: both are 16 plain bytes.
                let [$($argument),*] = [$($argument),*].map(|vector| unsafe { transmute::<Vector, $lanes>(vector) });
                let results = from_fn(|$i| $result);
                // SAFETY: as above.
                unsafe { transmute::<$lanes, Vector>(results) }
            })*
        };
    }
    lane_wise! {
        [f64; 2]: floor(a) = |i| a[i].floor();
        [i32; 4]: greater_i32(a, b) = |i| -i32::from(a[i] > b[i]);
        [i32; 4]: unequal_i32(a, b) = |i| -i32::from(a[i] != b[i]);
        [u8; 16]: swizzle(a, picks) = |i| a.get(usize::from(picks[i])).copied().unwrap_or(0);
    }

    pub fn signs_i32(a: Vector) -> u8 {
        lanes_i32(a).iter().rev().fold(0, |signs, &lane| signs << 1 | u8::from(lane < 0))
    }
}

/// The vector of these bytes, lowest first.
#[inline(always)]
pub const fn vector(bytes: u128) -> Vector {
    // SAFETY: both are 16 plain bytes.
    unsafe { std::mem::transmute(bytes.to_le_bytes()) }
}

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
