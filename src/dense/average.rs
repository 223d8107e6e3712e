//! Average pooling and its gradient.

use super::elementwise::{fill, map, update, update_with};
use super::reduce::{self, reduce};
use super::reducer::Sum;
use crate::geometry::{Divisor, Pass, Region};
use crate::memory::Scratch;
use crate::simd::{self, Float};

pub const BUFFERS: usize = reduce::BUFFERS + 2;

/// `outputs` says where `y` lies in the whole result.
pub fn forward<T: Float>(pass: &Pass, divisor: &Divisor, outputs: &Region, x: &[T], y: &mut [T], mut scratch: Scratch) {
    reduce::<Sum<T>>(pass, x, y, scratch.lend());
    if divide(y, divisor, outputs, scratch.lend()) {
        return;
    }
    // A sum may have overflowed where the mean fits. Scaling by a power of two is exact for the values that matter there.
    const SCALE: f64 = (1u64 << 32) as f64;
    let (scaled, means) = (scratch.take::<T>(x.len()), scratch.take::<T>(y.len()));
    map(x, scaled, |cells| T::mul(cells, T::constant(1.0 / SCALE)));
    reduce::<Sum<T>>(pass, scaled, means, scratch.lend());
    divide(means, divisor, outputs, scratch);
    update_with(y, means, |mean, scaled| simd::select(T::is_finite(mean), mean, T::mul(scaled, T::constant(SCALE))));
}

/// Each cell gathers a share from every window that covers it.
pub fn backward<T: Float>(
    pass: &Pass,
    divisor: &Divisor,
    outputs: &Region,
    dy: &[T],
    dx: &mut [T],
    mut scratch: Scratch,
) {
    let shares = scratch.take::<T>(dy.len());
    shares.copy_from_slice(dy);
    divide(shares, divisor, outputs, scratch.lend());
    reduce::<Sum<T>>(pass, shares, dx, scratch);
}

/// Returns true if every result is finite. It divides, since a reciprocal would spoil means that are exact.
fn divide<T: Float>(sums: &mut [T], divisor: &Divisor, outputs: &Region, mut scratch: Scratch) -> bool {
    let mut alarm = simd::zeros();
    let mut quotient = |sums, divisors| {
        let quotients = T::div(sums, divisors);
        alarm = simd::or(alarm, T::is_nan(T::mul(quotients, simd::zeros())));
        quotients
    };
    if divisor.is_fixed() {
        let divisors = T::constant(divisor.factor);
        update(sums, |sums| quotient(sums, divisors));
    } else if !sums.is_empty() {
        let [_, depth, height, width, inner] = outputs.size;
        let column_weights = scratch.take::<T>(width * inner);
        for (pixel, column) in column_weights.chunks_exact_mut(inner).zip(outputs.range(3)) {
            fill(pixel, T::nearest(divisor.weight(2, column)));
        }
        let row_weights = scratch.take::<T>(depth * height);
        for (weights, slab) in row_weights.chunks_exact_mut(height).zip(outputs.range(1)) {
            let slab_weight = divisor.factor * divisor.weight(0, slab);
            for (weight, row) in weights.iter_mut().zip(outputs.range(2)) {
                *weight = T::nearest(slab_weight * divisor.weight(1, row));
            }
        }
        for (row, weight) in sums.chunks_exact_mut(width * inner).zip(row_weights.iter().cycle()) {
            // The zeros that pad a short row must not be divided by 0.
            let least = if row.len() < T::LANES { T::constant(1.0) } else { simd::zeros() };
            update_with(row, column_weights, |sums, columns| {
                quotient(sums, T::mul(T::max(columns, least), weight.splat()))
            });
        }
    }
    !simd::any(alarm)
}
