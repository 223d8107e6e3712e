//! Lp pooling and its gradient: a sum of powers, then a root.
//!
//! Powers overflow and underflow long before the norm does. Squares are summed again at another scale where they
//! did. Other powers, and gradients, then go to split floats, which have no such limit, as does any p that is not a
//! small whole number. So no value costs a loop over its window.

use super::split_tile::{self, SplitTile};
use crate::dense::parts::elementwise::{map, update, update_with};
use crate::dense::parts::split_float::{product_or_zero, small_whole, whole_power};
use crate::dense::plan::passes::reduce;
use crate::dense::plan::reducers::Pooled;
use crate::geometry::{Pass, Region};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float, Vector};

pub const BACKWARD_BUFFERS: usize = split_tile::BUFFERS + 7;

/// The scratch buffers that `forward` takes at most.
pub fn buffers(p: f64) -> usize {
    if is_simple(p) { 2 } else { split_tile::BUFFERS + 4 }
}

/// Whether float32 arithmetic is accurate enough. Other roots and powers magnify its rounding errors.
pub fn is_simple(p: f64) -> bool {
    p == 1.0 || p == 2.0
}

/// Below this p, the norm of any two cells that are not 0 overflows, and that of one does not depend on p.
const LEAST_P: f64 = 1.0 / 2200.0;
/// From here on, the norm is the greatest magnitude.
const GREATEST_P: f64 = 1e19;
/// A gradient subtracts exponents, which are exact up to this p. There the last bit of x changes it by a thousandth.
const GREATEST_GRADIENT_P: f64 = 8e12;

/// `T` is float64 unless `is_simple(p)`.
pub fn forward<T: Pooled>(pass: &Pass, p: f64, x: &[T], y: &mut [T], mut scratch: Scratch) {
    if p == 1.0 {
        let magnitudes = scratch.take::<T>(x.len());
        map(x, magnitudes, T::abs);
        reduce(T::SUM, pass, None, magnitudes, y, scratch);
    } else if p == 2.0 {
        euclidean(pass, x, y, scratch);
    } else {
        assert!(size_of::<T>() == 8);
        // SAFETY: a float of 8 bytes is a float64.
        let (x, y) = unsafe { (x.align_to().1, y.align_to_mut().1) };
        let p = p.clamp(LEAST_P, GREATEST_P);
        power_sums(pass, p, x, &mut scratch).root_into(p, y);
    }
}

/// Three scales serve every window, as in Blue's method: 1, one for sums that are too small, and one for too large.
#[inline(never)]
fn euclidean<T: Pooled>(pass: &Pass, x: &[T], y: &mut [T], mut scratch: Scratch) {
    // This power of two brings the square of the least subnormal number into the normal range, with room for 2^31 large ones.
    let up = f64::from_bits((1023 + if size_of::<T>() == 4 { 90 } else { 600 }) << 52);
    let least_safe = T::TINY.sqrt().sqrt();
    if !scaled_euclidean(pass, 1.0, x, y, scratch.lend()) {
        return;
    }
    let again = scratch.take::<T>(y.len());
    for (scale, above, up_to) in [(up, 0.0, least_safe), (1.0 / up, T::HUGE, f64::INFINITY)] {
        let is_unsafe = |norm| simd::and(T::less(T::constant(above), norm), T::at_most(norm, T::constant(up_to)));
        let mut found = simd::zeros();
        update(y, |norm| {
            found = simd::or(found, is_unsafe(norm));
            norm
        });
        if simd::any(found) {
            scaled_euclidean(pass, scale, x, again, scratch.lend());
            update_with(y, again, |norm, again| {
                simd::select(is_unsafe(norm), T::mul(again, T::constant(1.0 / scale)), norm)
            });
        }
    }
}

/// The norms of `scale · x`, which are 0 only if every cell is. Returns whether one may have lost accuracy.
#[inline(never)]
fn scaled_euclidean<T: Pooled>(pass: &Pass, scale: f64, x: &[T], y: &mut [T], mut scratch: Scratch) -> bool {
    let squares = scratch.take::<T>(x.len());
    // Raising small cells first also avoids subnormal products, which are slow on some processors.
    let (least_cell, scale) = (T::constant(T::TINY.sqrt() / scale), T::constant(scale));
    map(x, squares, |cell| {
        let size = T::mul(T::max(T::abs(cell), simd::and(least_cell, T::unequal(cell, simd::zeros()))), scale);
        T::mul(size, size)
    });
    reduce(T::SUM, pass, None, squares, y, scratch);
    let mut found = simd::zeros();
    update(y, |sum| {
        let is_small = simd::and(T::less(simd::zeros(), sum), T::less(sum, T::constant(T::TINY.sqrt())));
        found = simd::or(found, simd::or(is_small, T::less(T::constant(T::HUGE), sum)));
        T::sqrt(sum)
    });
    simd::any(found)
}

/// Writes `|x|^power` with the sign bits that `signs` keeps. Returns whether all are accurate, and too small to
/// overflow in a sum.
#[inline(never)]
fn raise_plainly(x: &[f64], power: u32, signs: f64, powers: &mut [f64]) -> bool {
    let mut found = simd::zeros();
    map(x, powers, |cell| {
        let is_not_zero = f64::unequal(cell, simd::zeros());
        let raised = simd::and(whole_power(<f64 as Float>::abs(cell), power), is_not_zero);
        found = simd::or(found, simd::and(is_extreme(raised), is_not_zero));
        simd::or(raised, simd::and(cell, f64::constant(signs)))
    });
    !simd::any(found)
}

#[inline(always)]
fn is_extreme(size: Vector) -> Vector {
    simd::or(f64::less(size, f64::constant(1e-290)), f64::less(f64::constant(1e290), size))
}

/// Each window's sum of `|x|^p`.
#[inline(never)]
fn power_sums<'a>(pass: &Pass, p: f64, x: &[f64], scratch: &mut Scratch<'a>) -> SplitTile<'a> {
    let mut sums = SplitTile::take(pass.dst_cells(), scratch);
    if let Some(whole) = small_whole(p) {
        let mut scratch = scratch.lend();
        let powers = scratch.take(x.len());
        if raise_plainly(x, whole, 0.0, powers) {
            sums.sum_plain(pass, powers, 0.0, scratch);
            return sums;
        }
    }
    let mut scratch = scratch.lend();
    let mut powers = SplitTile::of(x, &[], &mut scratch);
    powers.raise(p);
    powers.sum_into(pass, &mut sums, scratch);
    sums
}

/// The sums of powers that `weights` takes.
pub fn sums_for_gradient<'a>(pass: &Pass, p: f64, x: &[f64], scratch: &mut Scratch<'a>) -> SplitTile<'a> {
    power_sums(pass, p.clamp(LEAST_P, GREATEST_GRADIENT_P), x, scratch)
}

/// dx is `|x|^p / x` times the sum, over the covering windows, of the weights `dy · norm / norm^p`. A cell of 0 gets 0,
/// and a dy of 0 passes nothing.
///
/// The passes go from the tile's x to its y, and from there to its dx. `owned` is where dx lies in that x.
pub fn backward(
    [forward, backward]: [&Pass; 2],
    p: f64,
    owned: &Region,
    [around, dy]: [&[f64]; 2],
    dx: &mut [f64],
    mut scratch: Scratch,
) {
    let mut x = around;
    if x.len() > dx.len() {
        let packed = scratch.take(dx.len());
        owned.for_each_run(&mut |first, places| {
            packed[places.clone()].copy_from_slice(&around[first as usize..][..places.len()])
        });
        x = packed;
    }
    if let Some(whole) = small_whole(p) {
        let mut scratch = scratch.lend();
        let norms = scratch.take(dy.len());
        if whole > 1 {
            self::forward(forward, p, around, norms, scratch.lend());
        }
        if backward_plainly(backward, whole, norms, [x, dy], dx, scratch) {
            return;
        }
    }
    let sums = sums_for_gradient(forward, p, around, &mut scratch);
    from_weights(backward, p, weights(p, sums, dy, &mut scratch), x, dx, scratch);
}

/// For a whole p, in plain floats. Returns false if they do not suffice. A p of 1 needs no `norms`.
#[inline(never)]
fn backward_plainly(
    pass: &Pass,
    p: u32,
    norms: &[f64],
    [x, dy]: [&[f64]; 2],
    dx: &mut [f64],
    mut scratch: Scratch,
) -> bool {
    let mut weights = dy;
    if p > 1 {
        let (quotients, mut found) = (scratch.take(dy.len()), simd::zeros());
        if !raise_plainly(norms, p - 1, 0.0, quotients) {
            return false;
        }
        update_with(quotients, dy, |divisor, gradient| {
            let passes = simd::and(f64::unequal(gradient, simd::zeros()), f64::unequal(divisor, simd::zeros()));
            let weight = f64::div(gradient, divisor);
            found = simd::or(found, simd::and(passes, is_extreme(<f64 as Float>::abs(weight))));
            simd::and(weight, passes)
        });
        if simd::any(found) {
            return false;
        }
        weights = quotients;
    }
    reduce(f64::SUM, pass, None, weights, dx, scratch.lend());
    let mut slopes = x;
    if p != 2 {
        let raised = scratch.take(x.len());
        if !raise_plainly(x, p - 1, -0.0, raised) {
            return false;
        }
        slopes = raised;
    }
    update_with(dx, slopes, product_or_zero);
    true
}

/// Each window's weight `dy · norm / norm^p`, from its sum of powers.
pub fn weights<'a>(p: f64, mut sums: SplitTile, dy: &[f64], scratch: &mut Scratch<'a>) -> SplitTile<'a> {
    sums.tame_infinities();
    let mut weights = SplitTile::of(dy, &[], scratch);
    // With a p of 1 the norm cancels, even if it is NaN.
    if p != 1.0 {
        weights.multiply_by_slope(&sums, 1.0 / p.clamp(LEAST_P, GREATEST_GRADIENT_P), scratch.lend());
    }
    weights
}

/// Like `backward`, given the weights, and with an x of the shape of dx.
#[inline(never)]
pub fn from_weights(pass: &Pass, p: f64, weights: SplitTile, x: &[f64], dx: &mut [f64], mut scratch: Scratch) {
    let mut gathered = weights.sums(pass, &mut scratch);
    if p == 1.0 {
        // The slope is the sign, also of an infinite cell.
        let signs = scratch.take(x.len());
        raise_plainly(x, 0, -0.0, signs);
        gathered.join_into(dx);
        return update_with(dx, signs, product_or_zero);
    }
    let cells = SplitTile::of(x, &[], &mut scratch);
    gathered.multiply_by_slope(&cells, p.clamp(LEAST_P, GREATEST_GRADIENT_P), scratch);
    gathered.join_into(dx);
}
