//! Average pooling and its gradient.

use super::elementwise::{apply, fill, map, update_with};
use super::kernel_set::Pooled;
use super::reduce::{self, reduce};
use crate::geometry::{Divisor, Pass, Region};
use crate::memory::Scratch;
use crate::simd::{self, Float};

pub const BUFFERS: usize = reduce::BUFFERS + 2;

/// `outputs` says where `y` lies in the whole result.
pub fn forward<T: Pooled>(
    pass: &Pass,
    divisor: &Divisor,
    outputs: &Region,
    x: &[T],
    y: &mut [T],
    mut scratch: Scratch,
) {
    let all_finite = |x: &[T], y: &mut [T], mut scratch: Scratch| {
        let outcome = reduce(T::SUM, pass, divisor.follows_windows.then_some(divisor), x, y, scratch.lend());
        if outcome.divided { !outcome.rang } else { divide(None, y, divisor, outputs, scratch) }
    };
    if all_finite(x, y, scratch.lend()) {
        return;
    }
    // A sum may have overflowed where the mean fits. Scaling by a power of two is exact for the values that matter there.
    const SCALE: f64 = (1u64 << 32) as f64;
    let (scaled, means) = (scratch.take::<T>(x.len()), scratch.take::<T>(y.len()));
    map(x, scaled, |cells| T::mul(cells, T::constant(1.0 / SCALE)));
    all_finite(scaled, means, scratch);
    update_with(y, means, |mean, scaled| simd::select(T::is_finite(mean), mean, T::mul(scaled, T::constant(SCALE))));
}

/// Each cell gathers a share from every window that covers it.
pub fn backward<T: Pooled>(
    pass: &Pass,
    divisor: &Divisor,
    outputs: &Region,
    dy: &[T],
    dx: &mut [T],
    mut scratch: Scratch,
) {
    let shares = scratch.take::<T>(dy.len());
    divide(Some(dy), shares, divisor, outputs, scratch.lend());
    reduce(T::SUM, pass, None, shares, dx, scratch);
}

/// Divides `from`, or else `to` itself, into `to`. Returns true if every quotient is finite.
fn divide<T: Float>(
    from: Option<&[T]>,
    to: &mut [T],
    divisor: &Divisor,
    outputs: &Region,
    mut scratch: Scratch,
) -> bool {
    if to.is_empty() {
        return true;
    }
    let [_, depth, height, width, inner] = outputs.size;
    let column_weights = scratch.take::<T>(width * inner);
    for column in 0..if divisor.is_fixed() { 0 } else { width } {
        let weight = T::nearest(divisor.weight(2, outputs.start[3] + column));
        if inner == 1 {
            column_weights[column] = weight
        } else {
            fill(&mut column_weights[column * inner..][..inner], weight)
        }
    }
    let row_weights = scratch.take::<T>(if divisor.is_fixed() { 1 } else { depth * height });
    for (row, weight) in row_weights.iter_mut().enumerate() {
        let (slab, row) = (outputs.start[1] + row / height, outputs.start[2] + row % height);
        *weight = T::nearest(divisor.factor * divisor.weight(0, slab) * divisor.weight(1, row));
    }

    let mut alarm = simd::zeros();
    let mut divide_by = |sums, divisors| {
        let quotients = T::div(sums, divisors);
        alarm = simd::or(alarm, T::mul(quotients, simd::zeros()));
        quotients
    };
    if divisor.is_fixed() {
        let divisors = row_weights[0].splat();
        apply(from, None, to, |sums, _| divide_by(sums, divisors));
    } else {
        for (i, row) in to.chunks_exact_mut(column_weights.len()).enumerate() {
            let (from, weight) =
                (from.map(|from| &from[i * row.len()..][..row.len()]), row_weights[i % row_weights.len()].splat());
            apply(from, Some(column_weights), row, |sums, columns| divide_by(sums, T::mul(columns, weight)));
        }
    }
    !simd::any(T::is_nan(alarm))
}
