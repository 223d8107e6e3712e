//! The backend for native tests, which says in plain loops what each of our own shuffles and conversions does.

use super::Unit;
use super::emulated::{from_lanes, to_lanes};
pub use super::emulated::{
    v128 as Vector, v128_and as and, v128_andnot as and_not, v128_any_true as any, v128_or as or, v128_xor as xor, *,
};
use std::array::from_fn;
use std::mem::transmute;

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
