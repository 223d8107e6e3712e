//! Average pooling and its gradient.

use crate::dense::parts::elementwise::{map, update_with};
use crate::dense::plan::divide::divide;
use crate::dense::plan::passes::reduce;
use crate::dense::plan::reducers::Pooled;
use crate::geometry::{Divisor, Pass, Region};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float};

pub const BUFFERS: usize = 2;

#[derive(Clone, Copy)]
pub enum Divisors<'a, T> {
    OfWindows(&'a Divisor<'a>),
    /// One for each result.
    Listed(&'a [T]),
}

pub fn sum<T: Pooled>(pass: &Pass, x: &[T], sums: &mut [T], scratch: Scratch) {
    reduce(T::SUM, pass, None, x, sums, scratch);
}

pub fn forward<T: Pooled>(pass: &Pass, divisors: Divisors<T>, x: &[T], y: &mut [T], mut scratch: Scratch) {
    if !means(pass, divisors, x, y, scratch.lend()) {
        return;
    }
    // A sum may have overflowed where the mean fits. Scaling by a power of two is exact for the values that matter there.
    const SCALE: f64 = (1u64 << 32) as f64;
    let (scaled, of_scaled) = (scratch.take::<T>(x.len()), scratch.take::<T>(y.len()));
    map(x, scaled, |cells| T::mul(cells, T::constant(1.0 / SCALE)));
    means(pass, divisors, scaled, of_scaled, scratch);
    update_with(y, of_scaled, |mean, scaled| {
        simd::select(T::is_finite(mean), mean, T::mul(scaled, T::constant(SCALE)))
    });
}

/// Returns whether a mean may not be finite.
fn means<T: Pooled>(pass: &Pass, divisors: Divisors<T>, x: &[T], y: &mut [T], scratch: Scratch) -> bool {
    match divisors {
        Divisors::OfWindows(divisor) => reduce(T::SUM, pass, Some(divisor), x, y, scratch),
        Divisors::Listed(divisors) => {
            let rang = reduce(T::SUM, pass, Some(&Divisor::fixed(1.0)), x, y, scratch);
            update_with(y, divisors, T::div);
            rang
        }
    }
}

/// For whole numbers whose sums a float64 would round. Those of their high and of their low bits are each exact.
/// With `rounds`, the means are whole numbers too.
pub fn of_vast_integers<T: Pooled>(
    pass: &Pass,
    divisors: &[T],
    rounds: bool,
    x: &[T],
    y: &mut [T],
    mut scratch: Scratch,
) {
    // Adding this and taking it off again leaves a multiple of 2^16.
    let shift = T::constant((3_u128 << 67) as f64);
    let (part, low_sums) = (scratch.take::<T>(x.len()), scratch.take::<T>(y.len()));
    map(x, part, |cells| T::sub(T::add(cells, shift), shift));
    sum(pass, part, y, scratch.lend());
    update_with(part, x, |high, cells| T::sub(cells, high));
    sum(pass, part, low_sums, scratch);
    for ((mean, &low), &divisor) in y.iter_mut().zip(&*low_sums).zip(divisors) {
        let (total, divisor) = ((Into::<f64>::into(*mean) as i64).wrapping_add(low.into() as i64), divisor.into());
        let whole = divisor as i64;
        *mean = T::nearest(match whole as f64 == divisor {
            true if rounds => (total / whole + total % whole * 2 / whole) as f64,
            true => (total / whole) as f64 + (total % whole) as f64 / divisor,
            false => total as f64 / divisor,
        });
    }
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

/// Turns the divisor of each window into its share of the gradient.
pub fn share_by_list(divisors: &mut [f64], dy: &[f64]) {
    update_with(divisors, dy, |divisor, gradient| f64::div(gradient, divisor));
}
