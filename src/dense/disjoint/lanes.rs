//! The five types of lane in which cells are compared.

use crate::dtype::Dtype;
use crate::simd::instructions::*;
use crate::simd::{self, VECTOR_BYTES, Vector};

/// Comparisons give all ones or all zeros in each lane.
pub trait Lanes {
    const BYTES: usize;
    /// Lanes of the least value.
    const LEAST: Vector = simd::vector(0);
    const IS_FLOAT: bool = false;
    fn equal(a: Vector, b: Vector) -> Vector;
    /// NaN wins.
    fn max(a: Vector, b: Vector) -> Vector;

    /// `max`, but for the lanes of `b` that are `absent` or NaN.
    #[inline(always)]
    fn max_present(a: Vector, b: Vector, absent: Vector) -> Vector {
        Self::max(a, simd::and_not(b, absent))
    }

    #[inline(always)]
    fn is_nan(_: Vector) -> Vector {
        simd::zeros()
    }
}

macro_rules! integer {
    ($($type:ty: $equal:ident, $max:ident;)*) => {$(
        impl Lanes for $type {
            const BYTES: usize = size_of::<Self>();
            #[inline(always)]
            fn equal(a: Vector, b: Vector) -> Vector {
                $equal(a, b)
            }
            #[inline(always)]
            fn max(a: Vector, b: Vector) -> Vector {
                $max(a, b)
            }
        }
    )*};
}
integer! {
    u8: u8x16_eq, u8x16_max;
    u16: u16x8_eq, u16x8_max;
    u32: u32x4_eq, u32x4_max;
}

macro_rules! float {
    ($($type:ident: $equal:ident, $unequal:ident, $max:ident;)*) => {$(
        impl Lanes for $type {
            const BYTES: usize = size_of::<Self>();
            const LEAST: Vector = repeated($type::NEG_INFINITY.to_bits() as u64, Self::BYTES);
            const IS_FLOAT: bool = true;
            #[inline(always)]
            fn equal(a: Vector, b: Vector) -> Vector {
                $equal(a, b)
            }
            /// The fast instruction keeps a NaN in `a` and drops one in `b`. A lane of all ones is a NaN.
            #[inline(always)]
            fn max(a: Vector, b: Vector) -> Vector {
                simd::or($max(a, b), $unequal(b, b))
            }
            #[inline(always)]
            fn max_present(a: Vector, b: Vector, absent: Vector) -> Vector {
                $max(a, simd::or(b, absent))
            }
            #[inline(always)]
            fn is_nan(a: Vector) -> Vector {
                $unequal(a, a)
            }
        }
    )*};
}
float! {
    f32: f32x4_eq, f32x4_ne, f32x4_pmax;
    f64: f64x2_eq, f64x2_ne, f64x2_pmax;
}

/// Evaluates `$body` with `$type` as the lanes that hold cells of `$dtype`.
macro_rules! with_lanes {
    ($dtype:expr, $type:ident => $body:expr) => {
        $crate::dense::disjoint::with_lanes!(@arms $dtype, $type, $body,
            Uint8 Int8: u8, Uint16 Int16: u16, Uint32 Int32: u32, Float32: f32, Float64: f64)
    };
    (@arms $dtype:expr, $type:ident, $body:expr, $($($name:ident)*: $lanes:ty),*) => {
        match $dtype {
            $($($crate::dtype::Dtype::$name)|* => {
                type $type = $lanes;
                $body
            })*
            $crate::dtype::Dtype::Int64 | $crate::dtype::Dtype::Float16 => unreachable!("no kernel pools this type"),
        }
    };
}
pub(crate) use with_lanes;

/// Lanes of `bytes` bytes, each with the low bits of `bits`.
pub const fn repeated(mut bits: u64, mut bytes: usize) -> Vector {
    bits &= u64::MAX >> (64 - 8 * bytes);
    while bytes < VECTOR_BYTES / 2 {
        (bits, bytes) = (bits | bits << (8 * bytes), 2 * bytes);
    }
    simd::vector((bits as u128) << 64 | bits as u128)
}

/// Cells of this type, each with this value.
#[inline(never)]
pub fn splat(dtype: Dtype, value: f64) -> Vector {
    let bits = match dtype {
        Dtype::Float64 => value.to_bits(),
        Dtype::Float32 => (value as f32).to_bits().into(),
        Dtype::Uint8 | Dtype::Int8 | Dtype::Uint16 | Dtype::Int16 | Dtype::Uint32 | Dtype::Int32 | Dtype::Int64 => {
            (value as i64).cast_unsigned()
        }
        Dtype::Float16 => unreachable!("the host widens half floats"),
    };
    repeated(bits, dtype.bytes())
}

/// The highest bit of each cell.
#[inline(never)]
pub fn sign_bits(dtype: Dtype) -> Vector {
    repeated(1 << (8 * dtype.bytes() - 1), dtype.bytes())
}

pub fn bytes_of(vector: Vector) -> [u8; VECTOR_BYTES] {
    // SAFETY: both are 16 plain bytes.
    unsafe { std::mem::transmute(vector) }
}

pub fn of_bytes(bytes: [u8; VECTOR_BYTES]) -> Vector {
    simd::vector(u128::from_le_bytes(bytes))
}

/// The swizzle that takes `count` pieces of `bytes` bytes, one every `stride` bytes, and puts them side by side.
#[inline(never)]
pub fn gathering(count: usize, bytes: usize, stride: usize) -> Vector {
    let (mut places, mut to) = ([u8::MAX; VECTOR_BYTES], 0);
    for piece in 0..count {
        for byte in 0..bytes {
            places[to] = (piece * stride + byte) as u8;
            to += 1;
        }
    }
    of_bytes(places)
}

/// The first vector of some bytes.
#[inline(always)]
pub fn read(bytes: &[u8], at: usize) -> Vector {
    // SAFETY: the slice is a vector long.
    unsafe { simd::load(bytes[at..at + VECTOR_BYTES].as_ptr()) }
}

#[inline(always)]
pub fn write(bytes: &mut [u8], at: usize, vector: Vector) {
    // SAFETY: the slice is a vector long.
    unsafe { simd::store(bytes[at..at + VECTOR_BYTES].as_mut_ptr(), vector) }
}

/// Stores the first 2, 4, 8 or 16 bytes of a vector.
///
/// # Safety
/// They are writable.
#[inline(always)]
pub unsafe fn store_first(to: *mut u8, vector: Vector, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            2 => to.cast::<u16>().write_unaligned(u16x8_extract_lane::<0>(vector)),
            4 => to.cast::<u32>().write_unaligned(u32x4_extract_lane::<0>(vector)),
            8 => to.cast::<u64>().write_unaligned(u64x2_extract_lane::<0>(vector)),
            _ => simd::store(to, vector),
        }
    }
}
