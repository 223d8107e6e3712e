//! Lp pooling and its gradient: a sum of powers, then a root.
//!
//! Powers overflow and underflow long before the norm does. A window whose sum leaves the safe range is done again
//! alone, scaled by its greatest magnitude.

use crate::careful::{Scaled, power};
use crate::dense::parts::elementwise::{fill, map, update, update_with};
use crate::dense::plan::passes::{self, reduce};
use crate::dense::plan::reducers::Pooled;
use crate::geometry::{Pass, Region};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float, Vector};

pub const BUFFERS: usize = passes::BUFFERS + 3;

/// Whether float32 arithmetic is accurate enough. Other roots and powers magnify its rounding errors.
pub fn is_simple(p: f64) -> bool {
    p == 1.0 || p == 2.0
}

fn scaled_window<T: Float>(pass: &Pass, p: f64, x: &[T], output: usize) -> Scaled {
    let window = pass.window(output);
    Scaled::new(p, &|visit| window.for_each(&mut |tap| visit(x[tap].into())))
}

/// Raises magnitudes to a power, on vectors where that takes only products and a square root.
fn raise<T: Float>(cells: &mut [T], exponent: f64) {
    let whole = exponent as u32;
    if exponent == 0.5 {
        update(cells, T::sqrt);
    } else if f64::from(whole) != exponent || whole > 64 {
        cells.iter_mut().for_each(|cell| *cell = T::nearest(power((*cell).into(), exponent)));
    } else if whole != 1 {
        update(cells, |base| whole_power::<T>(base, whole));
    }
}

#[inline(always)]
fn whole_power<T: Float>(mut square: Vector, mut exponent: u32) -> Vector {
    let mut product = T::constant(1.0);
    while exponent > 0 {
        if exponent % 2 == 1 {
            product = T::mul(product, square);
        }
        (square, exponent) = (T::mul(square, square), exponent / 2);
    }
    product
}

/// Writes each window's sum of powers, which is 0 only if every cell is.
fn power_sums<T: Pooled>(pass: &Pass, p: f64, x: &[T], sums: &mut [T], mut scratch: Scratch) {
    let powers = scratch.take::<T>(x.len());
    let above_zero = |power, cell| T::max(power, simd::and(T::constant(T::TINY), T::unequal(cell, simd::zeros())));
    if p == 2.0 {
        map(x, powers, |cell| above_zero(T::mul(cell, cell), cell));
    } else {
        map(x, powers, T::abs);
        if p != 1.0 {
            raise(powers, p);
            update_with(powers, x, above_zero);
        }
    }
    reduce(T::SUM, pass, None, powers, sums, scratch);
}

/// Replaces each sum outside the safe range, but for 0 and NaN, with -1. Returns whether there was one.
fn mark_unsafe<T: Float>(sums: &mut [T], p: f64) -> bool {
    // The root of a small p magnifies the rounding of any sum.
    let (least, greatest) = (T::constant(T::TINY.sqrt()), T::constant(if p < 0.1 { 0.0 } else { T::HUGE.sqrt() }));
    let mut found = simd::zeros();
    update(sums, |sum| {
        let is_unsafe = simd::or(simd::and(T::less(simd::zeros(), sum), T::less(sum, least)), T::less(greatest, sum));
        found = simd::or(found, is_unsafe);
        simd::select(is_unsafe, T::constant(-1.0), sum)
    });
    simd::any(found)
}

pub fn forward<T: Pooled>(pass: &Pass, p: f64, x: &[T], y: &mut [T], mut scratch: Scratch) {
    power_sums(pass, p, x, y, scratch.lend());
    if !mark_unsafe(y, p) {
        return raise(y, 1.0 / p);
    }
    let sums = scratch.take::<T>(y.len());
    sums.copy_from_slice(y);
    raise(y, 1.0 / p);
    for output in (0..y.len()).filter(|&output| sums[output] < T::default()) {
        y[output] = T::nearest(scaled_window(pass, p, x, output).norm());
    }
}

/// dx is `sign(x)·|x|^(p-1)` times the sum, over the covering windows, of `dy / norm^(p-1)`. A cell of 0 gets 0.
///
/// The passes go from the tile's x to its y, and from there to its dx. `owned` is where dx lies in that x.
pub fn backward<T: Pooled>(
    [forward, backward]: [&Pass; 2],
    p: f64,
    owned: &Region,
    [x, dy]: [&[T]; 2],
    dx: &mut [T],
    mut scratch: Scratch,
) {
    let (sums, weights) = (scratch.take::<T>(dy.len()), scratch.take::<T>(dy.len()));
    power_sums(forward, p, x, sums, scratch.lend());
    mark_unsafe(sums, p);
    weigh_windows(p, sums, dy, weights);
    reduce(T::SUM, backward, None, weights, dx, scratch.lend());

    let slopes = scratch.take::<T>(x.len());
    apply_slopes(p, owned, x, slopes, dx);

    if sums.iter().any(|&sum| sum < T::default()) {
        fill(slopes, T::default());
        for output in (0..dy.len()).filter(|&output| sums[output] < T::default()) {
            let window = scaled_window(forward, p, x, output);
            forward.window(output).for_each(&mut |tap| {
                if x[tap] != T::default() {
                    slopes[tap] += T::nearest(window.slope(x[tap].into()) * dy[output].into());
                }
            });
        }
        for_each_owned_run(owned, dx, slopes, &mut |dx, careful| update_with(dx, careful, T::add));
    }
}

/// Like `backward`, given each window's weight, and with an x of the shape of dx.
pub fn backward_from_weights<T: Pooled>(
    pass: &Pass,
    p: f64,
    [x, weights]: [&[T]; 2],
    dx: &mut [T],
    mut scratch: Scratch,
) {
    reduce(T::SUM, pass, None, weights, dx, scratch.lend());
    apply_slopes(p, &Region::whole([1, 1, 1, 1, x.len()]), x, scratch.take(x.len()), dx);
}

/// The weight of a window with this norm and gradient, unless it needs the care that `backward` takes.
pub fn weight(p: f64, norm: f64, gradient: f64) -> Option<f64> {
    let is_safe = |value: f64| (1e-100..1e100).contains(&value.abs());
    if norm == 0.0 || gradient == 0.0 {
        return Some(0.0);
    }
    // The power magnifies the rounding of the norm.
    (p <= 100.0 && is_safe(power(norm, p)) && is_safe(norm) && is_safe(gradient))
        .then(|| gradient / power(norm, p - 1.0))
}

fn apply_slopes<T: Float>(p: f64, owned: &Region, x: &[T], slopes: &mut [T], dx: &mut [T]) {
    map(x, slopes, T::abs);
    raise(slopes, p - 1.0);
    update_with(slopes, x, |slope, cell| {
        let signed = simd::or(slope, simd::and(cell, T::constant(-0.0)));
        simd::select(simd::or(T::is_nan(cell), T::equal(cell, simd::zeros())), cell, signed)
    });
    // A slope that overflowed has only windows of weight 0, and a cell of 0 stays 0 in a window of NaN.
    let product = |a, b| simd::and(T::mul(a, b), simd::and(T::unequal(a, simd::zeros()), T::unequal(b, simd::zeros())));
    for_each_owned_run(owned, dx, slopes, &mut |dx, slopes| update_with(dx, slopes, product));
}

/// Visits each run of `dx` with the same cells of `around`, which has the shape of the tile's x.
fn for_each_owned_run<T>(owned: &Region, dx: &mut [T], around: &[T], visit: &mut dyn FnMut(&mut [T], &[T])) {
    owned
        .for_each_run(&mut |offset, places| visit(&mut dx[places.clone()], &around[offset as usize..][..places.len()]));
}

/// Writes `dy / norm^(p-1)`, or 0 for a window that passes nothing or needs care. Marks the latter with a sum of -1.
fn weigh_windows<T: Float>(p: f64, sums: &mut [T], dy: &[T], weights: &mut [T]) {
    weights.copy_from_slice(sums);
    raise(weights, (1.0 - 1.0 / p).abs());
    update_with(weights, dy, |root, gradient| if p < 1.0 { T::mul(gradient, root) } else { T::div(gradient, root) });
    update_with(weights, dy, |weight, gradient| {
        let size = T::abs(weight);
        let is_extreme =
            simd::or(T::less(size, T::constant(T::TINY.sqrt())), T::less(T::constant(T::HUGE.sqrt()), size));
        let passes = T::unequal(gradient, simd::zeros());
        simd::and(passes, simd::select(is_extreme, T::constant(f64::INFINITY), weight))
    });
    update_with(sums, weights, |sum, weight| {
        let needs_care = simd::and(T::equal(weight, T::constant(f64::INFINITY)), T::less(simd::zeros(), sum));
        simd::select(needs_care, T::constant(-1.0), sum)
    });
    update_with(weights, sums, |weight, sum| simd::and_not(weight, T::at_most(sum, simd::zeros())));
}
