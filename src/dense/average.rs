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
    let mut alarm = simd::zeros();
    let mut divide_by = |sums, divisors| {
        let quotients = T::div(sums, divisors);
        alarm = simd::or(alarm, T::mul(quotients, simd::zeros()));
        quotients
    };
    if divisor.is_fixed() {
        let divisors = T::constant(divisor.factor);
        apply(from, None, to, |sums, _| divide_by(sums, divisors));
    } else if !to.is_empty() {
        let (pattern, factors) = tabulate::<T>(divisor, outputs, &mut scratch);
        for (i, stretch) in to.chunks_mut(pattern.len()).enumerate() {
            let (from, factor) =
                (from.map(|from| &from[i * pattern.len()..][..stretch.len()]), factors[i % factors.len()].splat());
            apply(from, Some(&pattern[..stretch.len()]), stretch, |sums, pattern| {
                divide_by(sums, T::mul(pattern, factor))
            });
        }
    }
    !simd::any(T::is_nan(alarm))
}

/// The divisors of a tile: a pattern that repeats, and a factor for each repeat, which repeat in turn.
fn tabulate<'a, T: Float>(divisor: &Divisor, outputs: &Region, scratch: &mut Scratch<'a>) -> (&'a [T], &'a [T]) {
    /// A shorter pattern would cost more to start on than to divide by.
    const SHORTEST: usize = 32;
    let [_, depth, height, width, inner] = outputs.size;
    let (columns, rows) = (scratch.take::<T>(width * inner), scratch.take::<T>(depth * height));
    for column in 0..width {
        let weight = T::nearest(divisor.weight(2, outputs.start[3] + column));
        if inner == 1 { columns[column] = weight } else { fill(&mut columns[column * inner..][..inner], weight) }
    }
    for (row, weight) in rows.iter_mut().enumerate() {
        let (slab, row) = (outputs.start[1] + row / height, outputs.start[2] + row % height);
        *weight = T::nearest(divisor.factor * divisor.weight(0, slab) * divisor.weight(1, row));
    }
    if columns.len() >= SHORTEST {
        return (columns, rows);
    }
    let planes = scratch.take::<T>((4 * SHORTEST).next_multiple_of(rows.len() * columns.len()).min(outputs.cells()));
    for (i, row) in planes.chunks_exact_mut(columns.len()).enumerate() {
        let weight: f64 = rows[i % rows.len()].into();
        row.iter_mut().zip(&*columns).for_each(|(cell, &column)| *cell = T::nearest(weight * column.into()));
    }
    rows[0] = T::nearest(1.0);
    (planes, &rows[..1])
}
