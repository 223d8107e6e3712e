//! From weighted sums to means, and to bytes.

use super::byte_rows::{OPAQUE, Pixels};
use super::srgb::Encoder;
use crate::simd::instructions::*;
use crate::simd::{self, Vector};

/// A mean of integers of up to 16 bits is a half, or at least 2⁻³² from one. Stretched by this, a half rounds away from
/// zero despite the last bits of its arithmetic, and no other mean rounds differently.
pub const STRETCH: f64 = 1.0 + 1.0 / (1_u64 << 49) as f64;

/// Adding this puts the nearest whole number in the low bits. The instructions that convert are slower on x86.
const TO_LOW_BITS: f64 = (3_u64 << 51) as f64;

const ROUND: usize = 16;

/// Turns the sums of pixels of two or four channels into means: colours over their alpha, and that times `per_weight`.
#[inline(never)]
fn unweight(sums: &mut [f64], channels: usize, per_weight: f64) {
    let (factor, per_alpha) = (OPAQUE * STRETCH, f64x2_splat(per_weight / OPAQUE));
    assert!(channels == 2 || channels == 4);
    for pixel in sums.chunks_exact_mut(channels) {
        // SAFETY: both pairs lie in the pixel. With two channels they are one, and the later store stays.
        unsafe {
            let (first, last) = (pixel.as_mut_ptr(), pixel.as_mut_ptr().add(channels - 2));
            let (colours, with_alpha) = (simd::load(first), simd::load(last));
            // Sums are whole numbers, and those of the colours are 0 if that of alpha is.
            let alpha = f64x2_pmax(i64x2_shuffle::<1, 1>(with_alpha, with_alpha), f64x2_splat(1.0));
            let per_colour = f64x2_div(f64x2_splat(factor), alpha);
            simd::store(first, f64x2_mul(colours, per_colour));
            simd::store(last, f64x2_mul(with_alpha, i64x2_shuffle::<0, 3>(per_colour, per_alpha)));
        }
    }
}

/// Turns `scale` times each amount of light into the level of its byte. Alpha is only scaled.
#[inline(never)]
pub fn encode(means: &mut [f64], scale: f64, pixels: Pixels, encoder: &Encoder) {
    let mut to_alpha = 0;
    for mean in means {
        to_alpha = if to_alpha == 0 { pixels.channels } else { to_alpha } - 1;
        *mean *= scale;
        if !pixels.has_alpha || to_alpha > 0 {
            *mean = encoder[(*mean + TO_LOW_BITS).to_bits() as u32 as usize].into();
        }
    }
}

/// Writes the byte nearest to `scale` times each sum.
#[inline(never)]
fn round(sums: &[f64], scale: f64, bytes: &mut [u8]) {
    let (len, scales, shift) = (bytes.len(), f64x2_splat(scale), f64x2_splat(TO_LOW_BITS));
    assert!(sums.len() == len);
    let mut done = 0;
    while done + ROUND <= len {
        // SAFETY: both have this round.
        unsafe {
            let from = sums.as_ptr().add(done);
            macro_rules! four {
                ($at:literal) => {{
                    let nearest = |sums: Vector| f64x2_add(f64x2_mul(sums, scales), shift);
                    let (low, high) = (simd::load(from.add($at)), simd::load(from.add($at + 2)));
                    i32x4_shuffle::<0, 2, 4, 6>(nearest(low), nearest(high))
                }};
            }
            let (low, high) = (i16x8_narrow_i32x4(four!(0), four!(4)), i16x8_narrow_i32x4(four!(8), four!(12)));
            simd::store(bytes.as_mut_ptr().add(done), u8x16_narrow_i16x8(low, high));
        }
        done += ROUND;
    }
    for (byte, sum) in bytes[done..].iter_mut().zip(&sums[done..]) {
        *byte = (sum * scale + TO_LOW_BITS).to_bits() as u8;
    }
}

/// Makes bytes of the sums of outputs whose weights add up to `weight`. `factor` is what `Summer::sum` returned.
pub fn to_bytes(sums: &mut [f64], factor: f64, weight: f64, pixels: Pixels, encoder: &Encoder, bytes: &mut [u8]) {
    let mut scale = STRETCH / weight;
    if pixels.is_weighted && factor == OPAQUE {
        scale /= OPAQUE;
    } else if pixels.is_weighted {
        unweight(sums, pixels.channels, scale);
        scale = 1.0;
    }
    if pixels.is_linear {
        encode(sums, scale, pixels, encoder);
        scale = 1.0;
    }
    round(sums, scale, bytes);
}
