//! Changes the type of a tile, for operations that compute in another than they are given.

use crate::dtype::{Dtype, Width};
use crate::simd::{self, VECTOR_BYTES, Vector};

/// Four cells at a time. Between the two kinds of byte it keeps the order, not the value. A float becomes a byte by
/// saturating, so -Infinity gives the least value.
///
/// # Safety
/// Both have `cells` cells of their type, and do not overlap.
pub unsafe fn convert((from, from_type): (*const u8, Dtype), (to, to_type): (*mut u8, Dtype), cells: usize) {
    let sizes = [from_type.bytes(), to_type.bytes()];
    let group = if sizes == [1, 1] { VECTOR_BYTES } else { 4 };
    let (whole, mut short) = (cells - cells % group, [[simd::zeros(); 2]; 2]);
    let [short_from, short_to] = short.each_mut().map(|vectors| vectors.as_mut_ptr().cast::<u8>());
    // SAFETY: the caller's promise. The last few cells go through whole groups on the stack.
    unsafe {
        convert_groups((from, from_type), (to, to_type), whole / group);
        short_from.copy_from(from.add(whole * sizes[0]), (cells - whole) * sizes[0]);
        convert_groups((short_from, from_type), (short_to, to_type), 1);
        short_to.copy_to(to.add(whole * sizes[1]), (cells - whole) * sizes[1]);
    }
}

/// # Safety
/// Both have that many groups.
#[inline(never)]
unsafe fn convert_groups(
    (mut from, from_type): (*const u8, Dtype),
    (mut to, to_type): (*mut u8, Dtype),
    groups: usize,
) {
    let sign_bits = |dtype| simd::splat_i32(if dtype == Dtype::Int8 { 0x8080_8080_u32.cast_signed() } else { 0 });
    let bias = |dtype| <f32 as simd::Float>::constant(if dtype == Dtype::Int8 { -128.0 } else { 0.0 });
    let add = <f32 as simd::Float>::add;
    let (from_bytes, to_bytes) = (from_type.bytes(), to_type.bytes());
    let (from_signs, from_bias, to_signs) = (sign_bits(from_type), bias(from_type), sign_bits(to_type));
    let to_bias = simd::and_not(bias(to_type), simd::splat_i32(i32::MIN));
    // SAFETY: the caller's promise.
    unsafe {
        if (from_type.width(), to_type.width()) == (Width::One, Width::One) {
            for i in (0..groups).map(|group| group * VECTOR_BYTES) {
                simd::store(to.add(i), simd::xor(simd::load(from.add(i)), sign_bits(Dtype::Int8)));
            }
            return;
        }
        // Every pair of types meets in float32. The branches go one way for the whole loop.
        for _ in 0..groups {
            let floats: Vector = match from_type {
                Dtype::Uint8 | Dtype::Int8 => {
                    add(simd::bytes_to_f32(simd::xor(simd::broadcast::<u32>(from), from_signs)), from_bias)
                }
                Dtype::Float32 => simd::load(from),
                Dtype::Float64 => simd::f64_to_f32([simd::load(from), simd::load(from.add(VECTOR_BYTES))]),
                Dtype::Int32 => unreachable!("indices are never converted"),
            };
            match to_type {
                Dtype::Uint8 | Dtype::Int8 => to
                    .cast::<i32>()
                    .write_unaligned(simd::lanes_i32(simd::xor(simd::f32_to_bytes(add(floats, to_bias)), to_signs))[0]),
                Dtype::Float32 => simd::store(to, floats),
                Dtype::Float64 => to.cast::<[Vector; 2]>().write_unaligned(simd::f32_to_f64(floats)),
                Dtype::Int32 => unreachable!("indices are never converted"),
            }
            (from, to) = (from.add(4 * from_bytes), to.add(4 * to_bytes));
        }
    }
}
