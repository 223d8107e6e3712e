//! The simd128 backend. portable.rs says what each shuffle does, in plain loops.

use super::Unit;
use crate::dtype::Width;
pub use core::arch::wasm32::{
    v128 as Vector, v128_and as and, v128_andnot as and_not, v128_any_true as any, v128_or as or, v128_xor as xor, *,
};

#[inline(always)]
pub fn select(mask: Vector, if_set: Vector, if_clear: Vector) -> Vector {
    v128_bitselect(if_set, if_clear, mask)
}

#[inline(always)]
pub fn unzip<U: Unit>(a: Vector, b: Vector) -> [Vector; 2] {
    match U::WIDTH {
        Width::One => [
            i8x16_shuffle::<0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30>(a, b),
            i8x16_shuffle::<1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31>(a, b),
        ],
        Width::Two => {
            [i16x8_shuffle::<0, 2, 4, 6, 8, 10, 12, 14>(a, b), i16x8_shuffle::<1, 3, 5, 7, 9, 11, 13, 15>(a, b)]
        }
        Width::Four => [i32x4_shuffle::<0, 2, 4, 6>(a, b), i32x4_shuffle::<1, 3, 5, 7>(a, b)],
        Width::Eight => [i64x2_shuffle::<0, 2>(a, b), i64x2_shuffle::<1, 3>(a, b)],
    }
}

#[inline(always)]
pub fn zip<U: Unit>(a: Vector, b: Vector) -> [Vector; 2] {
    match U::WIDTH {
        Width::One => [
            i8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(a, b),
            i8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(a, b),
        ],
        Width::Two => {
            [i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(a, b), i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(a, b)]
        }
        Width::Four => [i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b)],
        Width::Eight => unzip::<u64>(a, b),
    }
}

#[inline(always)]
pub fn shift_in<U: Unit>(a: Vector, b: Vector) -> Vector {
    match U::WIDTH {
        Width::One => i8x16_shuffle::<15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30>(a, b),
        Width::Two => i16x8_shuffle::<7, 8, 9, 10, 11, 12, 13, 14>(a, b),
        Width::Four => i32x4_shuffle::<3, 4, 5, 6>(a, b),
        Width::Eight => i64x2_shuffle::<1, 2>(a, b),
    }
}

/// # Safety
/// A unit is readable.
#[inline(always)]
pub unsafe fn broadcast<U: Unit>(from: *const u8) -> Vector {
    // SAFETY: the caller's promise. These loads need no alignment.
    unsafe {
        match U::WIDTH {
            Width::One => v128_load8_splat(from),
            Width::Two => v128_load16_splat(from.cast()),
            Width::Four => v128_load32_splat(from.cast()),
            Width::Eight => v128_load64_splat(from.cast()),
        }
    }
}

/// # Safety
/// Each of the vector's units, `step` bytes apart, is readable.
#[inline(always)]
pub unsafe fn gather<U: Unit>(from: *const u8, step: usize) -> Vector {
    macro_rules! lanes {
        ($next:ident: $($lane:literal)*) => {{
            let mut vector = broadcast::<U>(from);
            $(vector = $next::<$lane>(vector, from.add($lane * step).cast());)*
            vector
        }};
    }
    // SAFETY: the caller's promise. These loads need no alignment.
    unsafe {
        match U::WIDTH {
            Width::One => lanes!(v128_load8_lane: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
            Width::Two => lanes!(v128_load16_lane: 1 2 3 4 5 6 7),
            Width::Four => lanes!(v128_load32_lane: 1 2 3),
            Width::Eight => lanes!(v128_load64_lane: 1),
        }
    }
}

/// # Safety
/// All cells from the first lane's to the last's are readable.
#[inline(always)]
pub unsafe fn load_every<const NTH: usize>(from: *const u8) -> Vector {
    // SAFETY: each load lies between the first lane and the last.
    unsafe {
        let at = |cell: usize| super::load(from.add(4 * cell));
        const { assert!(NTH == 2 || NTH == 3) };
        if NTH == 2 { i32x4_shuffle::<0, 2, 5, 7>(at(0), at(3)) } else { i32x4_shuffle::<0, 3, 4, 7>(at(0), at(6)) }
    }
}

/// # Safety
/// Each of the vector's units, `step` bytes apart, is writable.
#[inline(always)]
pub unsafe fn scatter<U: Unit>(to: *mut u8, step: usize, vector: Vector) {
    macro_rules! lanes {
        ($store:ident: $($lane:literal)*) => {{
            $($store::<$lane>(vector, to.add($lane * step).cast());)*
        }};
    }
    // SAFETY: the caller's promise. These stores need no alignment.
    unsafe {
        match U::WIDTH {
            Width::One => lanes!(v128_store8_lane: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15),
            Width::Two => lanes!(v128_store16_lane: 0 1 2 3 4 5 6 7),
            Width::Four => lanes!(v128_store32_lane: 0 1 2 3),
            Width::Eight => lanes!(v128_store64_lane: 0 1),
        }
    }
}

/// # Safety
/// Four units are readable.
#[inline(always)]
pub unsafe fn load_widened<U: Unit>(from: *const u8) -> Vector {
    // SAFETY: the caller's promise. These loads need no alignment.
    unsafe {
        match U::WIDTH {
            Width::One => u32x4_extend_low_u16x8(u16x8_extend_low_u8x16(v128_load32_zero(from.cast()))),
            Width::Two => u32x4_load_extend_u16x4(from.cast()),
            Width::Four => super::load(from),
            Width::Eight => unreachable!(),
        }
    }
}

/// # Safety
/// Four units are writable.
#[inline(always)]
pub unsafe fn store_narrowed<U: Unit>(to: *mut u8, words: Vector) {
    // SAFETY: the caller's promise. These stores need no alignment.
    unsafe {
        match U::WIDTH {
            Width::One => v128_store32_lane::<0>(
                i8x16_shuffle::<0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12>(words, words),
                to.cast(),
            ),
            Width::Two => v128_store64_lane::<0>(i16x8_shuffle::<0, 2, 4, 6, 0, 2, 4, 6>(words, words), to.cast()),
            Width::Four => super::store(to, words),
            Width::Eight => unreachable!(),
        }
    }
}

pub use f32x4_convert_i32x4 as i32_to_f32;

/// The instruction that saturates is several times slower on x86. Adding this puts a whole number in the low bits.
#[inline(always)]
pub fn f32_to_low_bits(floats: Vector) -> Vector {
    f32x4_add(f32x4_trunc(floats), f32x4_splat((3 << 22) as f32))
}

#[inline(always)]
pub fn i32_to_f64(words: Vector) -> [Vector; 2] {
    [f64x2_convert_low_i32x4(words), f64x2_convert_low_i32x4(unzip::<u64>(words, words)[1])]
}

#[inline(always)]
pub fn f64_to_i32([low, high]: [Vector; 2]) -> Vector {
    // Adding this puts a whole number in the low bits, also one that only 32 unsigned bits hold.
    let to_low_bits = |doubles| f64x2_add(f64x2_trunc(doubles), f64x2_splat((3_u64 << 51) as f64));
    unzip::<u32>(to_low_bits(low), to_low_bits(high))[0]
}

#[inline(always)]
pub fn f32_to_f64(floats: Vector) -> [Vector; 2] {
    [f64x2_promote_low_f32x4(floats), f64x2_promote_low_f32x4(unzip::<u64>(floats, floats)[1])]
}

#[inline(always)]
pub fn f64_to_f32([low, high]: [Vector; 2]) -> Vector {
    unzip::<u64>(f32x4_demote_f64x2_zero(low), f32x4_demote_f64x2_zero(high))[0]
}

#[inline(always)]
pub fn first_f64(vector: Vector) -> f64 {
    f64x2_extract_lane::<0>(vector)
}
