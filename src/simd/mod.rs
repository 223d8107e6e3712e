//! 128-bit vectors: simd128 in wasm, and plain arrays elsewhere so that `cargo test` runs natively.

#[cfg_attr(target_feature = "simd128", path = "wasm.rs")]
#[cfg_attr(not(target_feature = "simd128"), path = "portable.rs")]
mod backend;
mod compact;
#[cfg(not(target_feature = "simd128"))]
mod emulated;
mod in_fours;
mod integer;

use crate::dtype::{Plain, Width};
pub use backend::{
    Vector, and, and_not, any, broadcast, gather, load_every, or, scatter, select, shift_in, unzip, zip,
};
pub use backend::{
    f32_to_f64, f32_to_low_bits, f64_to_f32, f64_to_i32, first_f64, i32_to_f32, i32_to_f64, load_widened,
    store_narrowed, xor,
};
pub use backend::{f64x2_nearest as round_f64, i32x4_sub as sub_i32, i64x2_shl as shl_u64, u64x2_shr as shr_u64};
pub use backend::{i32x4_add as add_i32, i32x4_max as max_i32, i32x4_min as min_i32, i32x4_splat as splat_i32};

pub use backend::{
    f32x4_floor as floor_f32, f64x2_floor as floor_f64, i32x4_bitmask as signs_i32, i32x4_lt as less_i32,
    i32x4_mul as mul_i32, i32x4_ne as unequal_i32, u8x16_swizzle as swizzle,
};
pub use compact::to_front;
pub(crate) use in_fours::{in_fours, item_at};
pub use integer::Integer;

/// simd128's instructions under their own names. Loads and stores are `load`, `store` and their kin in this module.
pub mod instructions {
    #[cfg(not(target_feature = "simd128"))]
    pub use super::emulated::*;
    #[cfg(target_feature = "simd128")]
    pub use core::arch::wasm32::*;
}

pub const VECTOR_BYTES: usize = 16;

/// # Safety
/// 16 bytes are readable at `from`.
#[inline(always)]
pub unsafe fn load<T>(from: *const T) -> Vector {
    // SAFETY: the caller's promise.
    unsafe { from.cast::<Vector>().read_unaligned() }
}

/// # Safety
/// 16 bytes are writable at `to`.
#[inline(always)]
pub unsafe fn store<T>(to: *mut T, vector: Vector) {
    // SAFETY: the caller's promise.
    unsafe { to.cast::<Vector>().write_unaligned(vector) }
}

#[inline(always)]
pub fn zeros() -> Vector {
    splat_i32(0)
}

/// The vector of these bytes, lowest first.
#[inline(always)]
pub const fn vector(bytes: u128) -> Vector {
    // SAFETY: both are 16 plain bytes.
    unsafe { std::mem::transmute(bytes.to_le_bytes()) }
}

/// `[item; N]` for `N` of at most 4, which the compiler would make with a loop.
#[inline(always)]
pub fn repeat<T: Copy, const N: usize>(item: T) -> [T; N] {
    *[item, item, item, item].first_chunk().expect("at most 4 items")
}

pub fn lanes_i32(vector: Vector) -> [i32; 4] {
    // SAFETY: both are 16 plain bytes.
    unsafe { std::mem::transmute(vector) }
}

/// What a shuffle moves as one: a cell, or a whole pixel of few channels.
pub trait Unit: Copy {
    const WIDTH: Width;
    const BYTES: usize = Self::WIDTH as usize;
    const LANES: usize = VECTOR_BYTES / Self::BYTES;
}

macro_rules! units {
    ($($type:ty: $width:ident),*) => {
        $(impl Unit for $type {
            const WIDTH: Width = Width::$width;
        })*
    };
}
units!(u8: One, i16: Two, u32: Four, f32: Four, u64: Eight, f64: Eight);

/// A type of cell that kernels compute in.
pub trait Element: Unit + Plain + Default + PartialOrd + Send + Sync + 'static {
    /// The unit for pixels of a few such cells, as RGBA is of bytes.
    type Pixel: Unit;
    fn splat(self) -> Vector;
    /// Keeps `a` on a tie, and when either is NaN. The instruction that spreads NaN is several times slower on x86.
    fn max(a: Vector, b: Vector) -> Vector;
}

macro_rules! element {
    ($type:ty, $pixel:ty, $splat:ident, $max:ident) => {
        impl Element for $type {
            type Pixel = $pixel;
            #[inline(always)]
            fn splat(self) -> Vector {
                backend::$splat(self)
            }
            #[inline(always)]
            fn max(a: Vector, b: Vector) -> Vector {
                backend::$max(a, b)
            }
        }
    };
}
element!(f32, u64, f32x4_splat, f32x4_pmax);
element!(f64, f64, f64x2_splat, f64x2_pmax);
element!(i16, u32, i16x8_splat, i16x8_max);
element!(u8, u32, u8x16_splat, u8x16_max);

/// Lane-wise arithmetic. Comparisons give masks of all ones or all zeros.
pub trait Float: Element + Into<f64> + std::ops::AddAssign {
    /// The least and greatest normal magnitudes.
    const TINY: f64;
    const HUGE: f64;
    fn nearest(value: f64) -> Self;
    /// A label is an `i32` that rides in the low bits of a cell, so that it takes the same shuffles as its value.
    fn from_label(label: i32) -> Self;
    fn add(a: Vector, b: Vector) -> Vector;
    fn sub(a: Vector, b: Vector) -> Vector;
    /// Keeps `a` on a tie, and when either is NaN.
    fn min(a: Vector, b: Vector) -> Vector;
    fn mul(a: Vector, b: Vector) -> Vector;
    fn div(a: Vector, b: Vector) -> Vector;
    fn less(a: Vector, b: Vector) -> Vector;
    fn at_most(a: Vector, b: Vector) -> Vector;
    fn equal(a: Vector, b: Vector) -> Vector;
    fn unequal(a: Vector, b: Vector) -> Vector;
    fn abs(a: Vector) -> Vector;
    fn sqrt(a: Vector) -> Vector;

    #[inline(always)]
    fn constant(value: f64) -> Vector {
        Self::nearest(value).splat()
    }

    #[inline(always)]
    fn is_nan(a: Vector) -> Vector {
        Self::unequal(a, a)
    }

    #[inline(always)]
    fn is_finite(a: Vector) -> Vector {
        Self::at_most(Self::abs(a), Self::constant(Self::HUGE))
    }
}

macro_rules! float {
    ($type:ident, $bits:ty, $($method:ident($($argument:ident),*) = $instruction:ident),*) => {
        impl Float for $type {
            const TINY: f64 = $type::MIN_POSITIVE as f64;
            const HUGE: f64 = $type::MAX as f64;
            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn from_label(label: i32) -> Self {
                Self::from_bits(<$bits>::from(label.cast_unsigned()))
            }
            $(
                #[inline(always)]
                fn $method($($argument: Vector),*) -> Vector {
                    backend::$instruction($($argument),*)
                }
            )*
        }
    };
}
float! {
    f32, u32, add(a, b) = f32x4_add, mul(a, b) = f32x4_mul, div(a, b) = f32x4_div, less(a, b) = f32x4_lt,
    at_most(a, b) = f32x4_le, equal(a, b) = f32x4_eq, unequal(a, b) = f32x4_ne, abs(a) = f32x4_abs, sqrt(a) = f32x4_sqrt,
    sub(a, b) = f32x4_sub, min(a, b) = f32x4_pmin
}
float! {
    f64, u64, add(a, b) = f64x2_add, mul(a, b) = f64x2_mul, div(a, b) = f64x2_div, less(a, b) = f64x2_lt,
    at_most(a, b) = f64x2_le, equal(a, b) = f64x2_eq, unequal(a, b) = f64x2_ne, abs(a) = f64x2_abs, sqrt(a) = f64x2_sqrt,
    sub(a, b) = f64x2_sub, min(a, b) = f64x2_pmin
}
