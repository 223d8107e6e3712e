//! Weighting by alpha, the last of two or four channels, as steps before and after a sum of floats.

use crate::dtype::Dtype;
use crate::simd::{self, Float, VECTOR_BYTES};

/// The bytes of the widest pixel, and so of whole pixels of any kind.
const PERIOD: usize = 2 * VECTOR_BYTES;

/// The alpha that hides nothing, in a tensor of this type.
pub fn opaque(stored: Dtype) -> f64 {
    stored.values() - 1.0
}

/// The float type in which `taps` products of a colour and its alpha add up exactly, if either does. A pixel of it
/// fills one vector or two.
pub fn computed_type(stored: Dtype, channels: usize, taps: f64) -> Dtype {
    let greatest_sum = taps * opaque(stored) * opaque(stored);
    if channels == 4 && greatest_sum <= f64::from(1 << 24) { Dtype::Float32 } else { Dtype::Float64 }
}

/// Whether each pixel is opaque. `cells` are the bytes of cells of type `seen`, with values of type `stored`.
#[inline(never)]
pub fn is_opaque(cells: &[u8], seen: Dtype, stored: Dtype, channels: usize) -> bool {
    // No lesser value has all the bits of the greatest, as an integer or as a float.
    let bits = match seen.is_float() {
        true if seen == Dtype::Float32 => (opaque(stored) as f32).to_bits().into(),
        true => opaque(stored).to_bits(),
        false => u64::MAX,
    };
    let (mut wanted, size) = ([0; PERIOD], seen.bytes());
    for pixel in wanted.chunks_mut(channels * size) {
        pixel[(channels - 1) * size..].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    let (blocks, rest) = cells.as_chunks::<{ 4 * PERIOD }>();
    // SAFETY: each array has the vectors that are read from it.
    unsafe {
        let [low, high] = [simd::load(wanted.as_ptr()), simd::load(wanted.as_ptr().add(VECTOR_BYTES))];
        for block in blocks {
            let common = |from: *const u8| {
                let at = |period: usize| simd::load(from.add(period * PERIOD));
                simd::and(simd::and(at(0), at(1)), simd::and(at(2), at(3)))
            };
            let [first, second] = [common(block.as_ptr()), common(block.as_ptr().add(VECTOR_BYTES))];
            if simd::any(simd::or(simd::and_not(low, first), simd::and_not(high, second))) {
                return false;
            }
        }
    }
    rest.iter().enumerate().all(|(i, byte)| wanted[i % PERIOD] & !byte == 0)
}

/// Multiplies each colour by its alpha.
pub fn weight<T: Float>(cells: &mut [T], channels: usize) {
    recolour(None, cells, channels, None);
}

/// Replaces each colour of `means` by `factor` times its sum over the sum of its alpha, or by 0 if that is 0.
pub fn unweight<T: Float>(sums: &[T], means: &mut [T], channels: usize, factor: f64) {
    recolour(Some(sums), means, channels, Some(factor));
}

/// Gives `to` the colours of `from`, or else its own, times their alpha; or, with a factor, times that over their alpha.
#[inline(never)]
fn recolour<T: Float>(from: Option<&[T]>, to: &mut [T], channels: usize, factor: Option<f64>) {
    let (pixel, bytes) = (channels * T::BYTES, size_of_val(to));
    assert!((pixel == VECTOR_BYTES || pixel == PERIOD) && bytes.is_multiple_of(pixel));
    assert!(from.is_none_or(|from| from.len() == to.len()));
    let to = to.as_mut_ptr().cast::<u8>();
    let from = from.map_or(to.cast_const(), |from| from.as_ptr().cast());
    let (alpha_lane, factors) = (simd::vector(u128::MAX << (128 - 8 * T::BYTES)), T::constant(factor.unwrap_or(1.0)));
    let (mut first, to_last) = (0, pixel - VECTOR_BYTES);
    while first < bytes {
        // SAFETY: both have this pixel, whose first and last vector may be the same.
        unsafe {
            let alpha = simd::broadcast::<T>(from.add(first + pixel - T::BYTES));
            let coloured = |at: usize| match factor {
                None => T::mul(simd::load(from.add(at)), alpha),
                // Sums are whole numbers, and those of the colours are 0 if that of alpha is.
                Some(_) => T::mul(T::div(simd::load(from.add(at)), T::max(alpha, T::constant(1.0))), factors),
            };
            if to_last > 0 {
                simd::store(to.add(first), coloured(first));
            }
            let last = first + to_last;
            simd::store(to.add(last), simd::select(alpha_lane, simd::load(to.add(last)), coloured(last)));
        }
        first += pixel;
    }
}
