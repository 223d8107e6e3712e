//! Arithmetic on narrow integers. Sums go to *wide* lanes: signed, and of twice the width.

use super::{Element, Vector, backend};

pub trait Integer: Element {
    const LEAST: Self;
    /// The sum of each two neighbouring lanes.
    fn add_pairs(cells: Vector) -> Vector;
    fn widen_low(cells: Vector) -> Vector;
    fn widen_high(cells: Vector) -> Vector;
    /// For lanes that fit.
    fn narrow(low: Vector, high: Vector) -> Vector;
    fn wide_splat(value: i32) -> Vector;
    fn wide_add(a: Vector, b: Vector) -> Vector;
    fn wide_sub(a: Vector, b: Vector) -> Vector;
    fn wide_less(a: Vector, b: Vector) -> Vector;
    fn wide_shift_right(a: Vector, bits: u32) -> Vector;
}

macro_rules! integer {
    ($type:ty, $splat:ident, $($method:ident($($argument:ident: $of:ty),*) = $instruction:ident),*) => {
        impl Integer for $type {
            const LEAST: Self = Self::MIN;
            #[inline(always)]
            fn wide_splat(value: i32) -> Vector {
                backend::$splat(value as _)
            }
            $(
                #[inline(always)]
                fn $method($($argument: $of),*) -> Vector {
                    backend::$instruction($($argument),*)
                }
            )*
        }
    };
}
integer! {
    u8, i16x8_splat,
    add_pairs(a: Vector) = i16x8_extadd_pairwise_u8x16,
    widen_low(a: Vector) = i16x8_extend_low_u8x16,
    widen_high(a: Vector) = i16x8_extend_high_u8x16,
    narrow(a: Vector, b: Vector) = u8x16_narrow_i16x8,
    wide_add(a: Vector, b: Vector) = i16x8_add,
    wide_sub(a: Vector, b: Vector) = i16x8_sub,
    wide_less(a: Vector, b: Vector) = i16x8_lt,
    wide_shift_right(a: Vector, bits: u32) = i16x8_shr
}
integer! {
    i16, i32x4_splat,
    add_pairs(a: Vector) = i32x4_extadd_pairwise_i16x8,
    widen_low(a: Vector) = i32x4_extend_low_i16x8,
    widen_high(a: Vector) = i32x4_extend_high_i16x8,
    narrow(a: Vector, b: Vector) = i16x8_narrow_i32x4,
    wide_add(a: Vector, b: Vector) = i32x4_add,
    wide_sub(a: Vector, b: Vector) = i32x4_sub,
    wide_less(a: Vector, b: Vector) = i32x4_lt,
    wide_shift_right(a: Vector, bits: u32) = i32x4_shr
}
