//! The backend for native tests: simd128's instructions, under their own names, on plain arrays.

use super::Unit;
use crate::dtype::Plain;
use std::array::from_fn;
use std::mem::{transmute, transmute_copy};

#[derive(Clone, Copy)]
pub struct Vector([u8; 16]);

macro_rules! lane_wise {
    ($lane:ty, $lanes:literal, $splat:ident $(, $name:ident($a:ident $(, $b:ident)?) => $result:expr)*) => {
        pub fn $splat(value: $lane) -> Vector {
            // SAFETY: both are 16 plain bytes.
            unsafe { transmute::<[$lane; $lanes], Vector>([value; $lanes]) }
        }
        $(pub fn $name($a: Vector $(, $b: Vector)?) -> Vector {
            // SAFETY: both are 16 plain bytes.
            let lanes = |vector| unsafe { transmute::<Vector, [$lane; $lanes]>(vector) };
            let results = from_fn(|i| {
                let $a = lanes($a)[i];
                $(let $b = lanes($b)[i];)?
                $result
            });
            // SAFETY: both are 16 plain bytes.
            unsafe { transmute::<[$lane; $lanes], Vector>(results) }
        })*
    };
}

fn mask32(holds: bool) -> f32 {
    f32::from_bits(if holds { u32::MAX } else { 0 })
}

fn mask64(holds: bool) -> f64 {
    f64::from_bits(if holds { u64::MAX } else { 0 })
}

lane_wise! {
    f32, 4, f32x4_splat, f32x4_pmax(a, b) => if a < b { b } else { a }, f32x4_add(a, b) => a + b,
    f32x4_mul(a, b) => a * b, f32x4_div(a, b) => a / b, f32x4_abs(a) => a.abs(), f32x4_sqrt(a) => a.sqrt(),
    f32x4_lt(a, b) => mask32(a < b), f32x4_le(a, b) => mask32(a <= b), f32x4_eq(a, b) => mask32(a == b),
    f32x4_ne(a, b) => mask32(a != b), f32x4_floor(a) => a.floor(), f32x4_sub(a, b) => a - b, f32x4_pmin(a, b) => if b < a { b } else { a }
}
lane_wise! {
    f64, 2, f64x2_splat, f64x2_pmax(a, b) => if a < b { b } else { a }, f64x2_add(a, b) => a + b,
    f64x2_mul(a, b) => a * b, f64x2_div(a, b) => a / b, f64x2_abs(a) => a.abs(), f64x2_sqrt(a) => a.sqrt(),
    f64x2_lt(a, b) => mask64(a < b), f64x2_le(a, b) => mask64(a <= b), f64x2_eq(a, b) => mask64(a == b),
    f64x2_ne(a, b) => mask64(a != b), f64x2_sub(a, b) => a - b, f64x2_pmin(a, b) => if b < a { b } else { a },
    f64x2_nearest(a) => a.round_ties_even(), f64x2_floor(a) => a.floor()
}
lane_wise! {
    u8, 16, u8x16_splat, u8x16_max(a, b) => a.max(b), and(a, b) => a & b, and_not(a, b) => a & !b, or(a, b) => a | b, xor(a, b) => a ^ b
}
lane_wise! {
    i32, 4, i32x4_splat, i32x4_add(a, b) => a.wrapping_add(b), i32x4_max(a, b) => a.max(b), i32x4_min(a, b) => a.min(b),
    i32x4_lt(a, b) => -i32::from(a < b), i32x4_ne(a, b) => -i32::from(a != b),
    i32x4_sub(a, b) => a.wrapping_sub(b), i32x4_mul(a, b) => a.wrapping_mul(b)
}

fn map_u64(vector: Vector, f: impl Fn(u64) -> u64) -> Vector {
    // SAFETY: both are 16 plain bytes.
    unsafe { transmute(transmute::<Vector, [u64; 2]>(vector).map(f)) }
}

pub fn i64x2_shl(vector: Vector, bits: u32) -> Vector {
    map_u64(vector, |lane| lane << bits)
}

pub fn u64x2_shr(vector: Vector, bits: u32) -> Vector {
    map_u64(vector, |lane| lane >> bits)
}

lane_wise! {
    i16, 8, i16x8_splat, i16x8_max(a, b) => a.max(b), i16x8_add(a, b) => a.wrapping_add(b),
    i16x8_sub(a, b) => a.wrapping_sub(b), i16x8_lt(a, b) => -i16::from(a < b)
}

macro_rules! between_widths {
    ($narrow:ty, $wide:ty, $lanes:literal, $pairs:ident, $low:ident, $high:ident, $narrowed:ident, $shift:ident) => {
        pub fn $pairs(a: Vector) -> Vector {
            let cells = to_lanes::<$narrow, { 2 * $lanes }>(a);
            from_lanes::<$wide, $lanes>(from_fn(|i| <$wide>::from(cells[2 * i]) + <$wide>::from(cells[2 * i + 1])))
        }
        pub fn $low(a: Vector) -> Vector {
            from_lanes::<$wide, $lanes>(from_fn(|i| to_lanes::<$narrow, { 2 * $lanes }>(a)[i].into()))
        }
        pub fn $high(a: Vector) -> Vector {
            $low(unzip::<u64>(a, a)[1])
        }
        pub fn $narrowed(a: Vector, b: Vector) -> Vector {
            let wide = [a, b].map(to_lanes::<$wide, $lanes>);
            let saturated = |i: usize| wide.as_flattened()[i].clamp(<$narrow>::MIN.into(), <$narrow>::MAX.into());
            from_lanes::<$narrow, { 2 * $lanes }>(from_fn(|i| saturated(i) as $narrow))
        }
        pub fn $shift(a: Vector, bits: u32) -> Vector {
            from_lanes(to_lanes::<$wide, $lanes>(a).map(|lane| lane >> bits))
        }
    };
}
between_widths! {
    u8, i16, 8, i16x8_extadd_pairwise_u8x16, i16x8_extend_low_u8x16, i16x8_extend_high_u8x16, u8x16_narrow_i16x8, i16x8_shr
}
between_widths! {
    i16, i32, 4, i32x4_extadd_pairwise_i16x8, i32x4_extend_low_i16x8, i32x4_extend_high_i16x8, i16x8_narrow_i32x4, i32x4_shr
}

fn to_lanes<T: Plain, const N: usize>(vector: Vector) -> [T; N] {
    const { assert!(size_of::<[T; N]>() == 16) };
    // SAFETY: both are 16 plain bytes.
    unsafe { transmute_copy(&vector) }
}

fn from_lanes<T: Plain, const N: usize>(lanes: [T; N]) -> Vector {
    const { assert!(size_of::<[T; N]>() == 16) };
    // SAFETY: both are 16 plain bytes.
    unsafe { transmute_copy(&lanes) }
}

/// The bytes of `a` at these places, and 0 for a place past its end.
pub fn u8x16_swizzle(a: Vector, places: Vector) -> Vector {
    Vector(places.0.map(|place| a.0.get(usize::from(place)).copied().unwrap_or(0)))
}

/// The sign of each lane, as a bit.
pub fn i32x4_bitmask(a: Vector) -> u8 {
    to_lanes::<i32, 4>(a).iter().rev().fold(0, |signs, &lane| signs << 1 | u8::from(lane < 0))
}

pub fn any(mask: Vector) -> bool {
    mask.0 != [0; 16]
}

pub fn select(mask: Vector, if_set: Vector, if_clear: Vector) -> Vector {
    or(and(if_set, mask), and_not(if_clear, mask))
}

/// Unit `i` of the result is unit `source(i)` of `a` followed by `b`.
fn shuffle<U: Unit>(a: Vector, b: Vector, source: impl Fn(usize) -> usize) -> Vector {
    let both = [a.0, b.0];
    Vector(from_fn(|byte| both.as_flattened()[source(byte / U::BYTES) * U::BYTES + byte % U::BYTES]))
}

/// The even units of `a` followed by `b`, and the odd ones.
pub fn unzip<U: Unit>(a: Vector, b: Vector) -> [Vector; 2] {
    [0, 1].map(|parity| shuffle::<U>(a, b, |i| 2 * i + parity))
}

/// The inverse of `unzip`.
pub fn zip<U: Unit>(a: Vector, b: Vector) -> [Vector; 2] {
    let units = 16 / U::BYTES;
    [0, units / 2].map(|first| shuffle::<U>(a, b, |i| first + i / 2 + i % 2 * units))
}

/// The last unit of `a`, then `b` without its last.
pub fn shift_in<U: Unit>(a: Vector, b: Vector) -> Vector {
    shuffle::<U>(a, b, |i| i + 16 / U::BYTES - 1)
}

/// # Safety
/// A unit is readable.
pub unsafe fn broadcast<U: Unit>(from: *const u8) -> Vector {
    // SAFETY: the caller's promise.
    unsafe { gather::<U>(from, 0) }
}

/// # Safety
/// Each of the vector's units, `step` bytes apart, is readable.
pub unsafe fn gather<U: Unit>(from: *const u8, step: usize) -> Vector {
    // SAFETY: the caller's promise.
    Vector(from_fn(|byte| unsafe { *from.add(byte / U::BYTES * step + byte % U::BYTES) }))
}

/// Every `NTH` cell of 4 bytes.
///
/// # Safety
/// All cells from the first lane's to the last's are readable.
pub unsafe fn load_every<const NTH: usize>(from: *const u8) -> Vector {
    // SAFETY: the caller's promise.
    unsafe { gather::<u32>(from, 4 * NTH) }
}

/// # Safety
/// Each of the vector's units, `step` bytes apart, is writable.
pub unsafe fn scatter<U: Unit>(to: *mut u8, step: usize, vector: Vector) {
    for (byte, value) in vector.0.into_iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe { *to.add(byte / U::BYTES * step + byte % U::BYTES) = value }
    }
}

/// Four unsigned units, each in 32 bits.
///
/// # Safety
/// They are readable.
pub unsafe fn load_widened<U: Unit>(from: *const u8) -> Vector {
    // SAFETY: the caller's promise.
    Vector(from_fn(|byte| if byte % 4 < U::BYTES { unsafe { *from.add(byte / 4 * U::BYTES + byte % 4) } } else { 0 }))
}

/// The low bytes of each 32-bit lane.
///
/// # Safety
/// Four units are writable.
pub unsafe fn store_narrowed<U: Unit>(to: *mut u8, words: Vector) {
    for (lane, bytes) in words.0.chunks_exact(4).enumerate() {
        // SAFETY: the caller's promise.
        unsafe { to.add(lane * U::BYTES).copy_from(bytes.as_ptr(), U::BYTES) }
    }
}

pub fn i32_to_f32(words: Vector) -> Vector {
    from_lanes(super::lanes_i32(words).map(|word| word as f32))
}

/// Towards zero, for values that 16 bits hold with a sign or without. Only those bits count.
pub fn f32_to_low_bits(floats: Vector) -> Vector {
    from_lanes(to_lanes::<f32, 4>(floats).map(|float| float as i32))
}

pub fn i32_to_f64(words: Vector) -> [Vector; 2] {
    // SAFETY: both are 32 plain bytes.
    unsafe { transmute(super::lanes_i32(words).map(f64::from)) }
}

/// Towards zero, for values that 32 bits hold with a sign or without.
pub fn f64_to_i32(doubles: [Vector; 2]) -> Vector {
    // SAFETY: both are 32 plain bytes.
    from_lanes(unsafe { transmute::<[Vector; 2], [f64; 4]>(doubles) }.map(|double| double as i64 as i32))
}

pub fn f32_to_f64(floats: Vector) -> [Vector; 2] {
    // SAFETY: both are 32 plain bytes.
    unsafe { transmute(to_lanes::<f32, 4>(floats).map(f64::from)) }
}

pub fn f64_to_f32(doubles: [Vector; 2]) -> Vector {
    // SAFETY: both are 32 plain bytes.
    from_lanes(unsafe { transmute::<[Vector; 2], [f64; 4]>(doubles) }.map(|double| double as f32))
}

pub fn first_f64(vector: Vector) -> f64 {
    f64::from_ne_bytes(from_fn(|i| vector.0[i]))
}
