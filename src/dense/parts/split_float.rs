//! Floats that neither overflow nor underflow: `mantissa · 2^exponent`, each part a float64, two to a vector.
//!
//! The exponent is a whole number. The mantissa carries the sign, and is also what is 0, infinite or NaN. Such a
//! *special* number has an exponent below all others.

use crate::simd::{self, Element, Float, Vector};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

type F = f64;

#[derive(Clone, Copy)]
pub struct Split {
    pub mantissa: Vector,
    pub exponent: Vector,
}

/// Stays below `LEAST_EXPONENT` whatever exponent is added to it.
pub const SPECIAL_EXPONENT: f64 = -1e100;
const LEAST_EXPONENT: f64 = -1e50;

/// Adding this to a small whole number puts it in the low bits, with the bias of an exponent.
const IN_LOW_BITS: f64 = ((1_u64 << 52) + 1023) as f64;

#[inline(always)]
fn bits(bits: u64) -> Vector {
    f64::from_bits(bits).splat()
}

/// `2^exponent`, for whole exponents up to 1023. Those below `least` count as `least`.
#[inline(always)]
pub fn power_of_two(exponent: Vector, least: f64) -> Vector {
    simd::shl_u64(F::add(<F as Element>::max(least.splat(), exponent), IN_LOW_BITS.splat()), 52)
}

/// A power that `whole_power` takes.
pub fn small_whole(power: f64) -> Option<u32> {
    Some(power as u32).filter(|&whole| f64::from(whole) == power && whole <= 64)
}

/// NaN stays NaN, even for a power of 0.
#[inline(always)]
pub fn whole_power(mut square: Vector, mut power: u32) -> Vector {
    let mut product = simd::or(1.0.splat(), <F as Float>::is_nan(square));
    loop {
        if power % 2 == 1 {
            product = F::mul(product, square);
        }
        if power < 2 {
            return product;
        }
        (square, power) = (F::mul(square, square), power / 2);
    }
}

/// 0 if either is, even if the other is infinite or NaN.
#[inline(always)]
pub fn product_or_zero(a: Vector, b: Vector) -> Vector {
    simd::and(F::mul(a, b), simd::and(F::unequal(a, simd::zeros()), F::unequal(b, simd::zeros())))
}

/// `a + b·z`, and `a + b·z + c·z²`.
#[inline(always)]
fn linear(z: Vector, [a, b]: [f64; 2]) -> Vector {
    F::add(F::mul(z, b.splat()), a.splat())
}

#[inline(always)]
fn quadratic(z: Vector, [a, b, c]: [f64; 3]) -> Vector {
    F::add(linear(z, [a, b]), F::mul(F::mul(z, z), c.splat()))
}

impl Split {
    #[inline(always)]
    pub fn zero() -> Self {
        Self { mantissa: simd::zeros(), exponent: SPECIAL_EXPONENT.splat() }
    }

    /// For mantissas between 2^-64 and 2^64.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let top = <F as Element>::max(self.exponent, other.exponent);
        // A term this far down is lost in the rounding, but an infinite one stays infinite.
        let term = |each: Self| F::mul(each.mantissa, power_of_two(F::sub(each.exponent, top), -256.0));
        Self { mantissa: F::add(term(self), term(other)), exponent: top }
    }

    #[inline(always)]
    pub fn is_special(self) -> Vector {
        F::less(self.exponent, LEAST_EXPONENT.splat())
    }

    /// `other`, but for the lanes where `self` is special.
    #[inline(always)]
    pub fn unless_special(self, other: Self) -> Self {
        let is_special = self.is_special();
        Self {
            mantissa: simd::select(is_special, self.mantissa, other.mantissa),
            exponent: simd::select(is_special, self.exponent, other.exponent),
        }
    }

    /// The same number with a mantissa of a magnitude from √½ to √2, or marked as special.
    #[inline(always)]
    pub fn normalised(self) -> Self {
        /// Added to the bits of a float, this carries into its exponent from √2 on.
        const CARRY: u64 = (1_f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 32 << 32;
        let size = <F as Float>::abs(self.mantissa);
        let is_regular = simd::and(F::less(simd::zeros(), size), F::less(size, f64::INFINITY.splat()));
        // Subnormal numbers are first multiplied by 2^64.
        let lift = simd::and(F::less(size, F::TINY.splat()), bits(64 << 52));
        let lifted = F::mul(self.mantissa, simd::add_i32(lift, 1.0.splat()));
        let scale = simd::and(simd::add_i32(lifted, bits(CARRY)), f64::INFINITY.splat());
        let mantissa = simd::add_i32(simd::sub_i32(lifted, scale), 1.0.splat());
        let biased = simd::sub_i32(simd::shr_u64(scale, 52), simd::shr_u64(lift, 52));
        // With 64 more, the biased exponent is never negative.
        let shift =
            F::sub(simd::add_i32(biased, bits(((1_u64 << 52) as f64).to_bits() + 64)), (IN_LOW_BITS + 64.0).splat());
        Self {
            mantissa: simd::select(is_regular, mantissa, self.mantissa),
            exponent: simd::select(is_regular, F::add(self.exponent, shift), SPECIAL_EXPONENT.splat()),
        }
    }

    /// The nearest float64, for a mantissa between 2^-64 and 2^64.
    #[inline(always)]
    pub fn joined(self) -> Vector {
        let exponent = <F as Float>::min(1200.0.splat(), self.exponent);
        let half = simd::round_f64(F::mul(exponent, 0.5.splat()));
        F::mul(F::mul(self.mantissa, power_of_two(half, -600.0)), power_of_two(F::sub(exponent, half), -600.0))
    }

    /// `factor · log2(self)` for a positive, normalised number: a whole part as the exponent, and the rest, which is
    /// at most ½ in magnitude, as the mantissa.
    #[inline(always)]
    pub fn log2_times(self, factor: f64) -> Self {
        // ln m = 2·atanh(s), by the eighth convergent of its continued fraction, which errs by under 1e-17 here.
        let s = F::div(F::sub(self.mantissa, 1.0.splat()), F::add(self.mantissa, 1.0.splat()));
        let (z, z2) = (F::mul(s, s), F::mul(F::mul(s, s), F::mul(s, s)));
        let above = F::add(linear(z, [6435.0, -9867.0]), F::mul(z2, linear(z, [4213.0, -15159.0 / 35.0])));
        let below = F::add(linear(z, [6435.0, -12012.0]), F::mul(z2, quadratic(z, [6930.0, -1260.0, 35.0])));
        let of_mantissa = F::mul(F::mul(s, (2.0 * LOG2_E * factor).splat()), F::div(above, below));
        // With only the leading bits of the factor the product is exact, so a large exponent costs no accuracy.
        let leading = f64::from(factor as f32);
        let exact = F::mul(self.exponent, leading.splat());
        let whole = simd::round_f64(exact);
        let rest = F::add(F::add(F::sub(exact, whole), F::mul(self.exponent, (factor - leading).splat())), of_mantissa);
        let carried = simd::round_f64(rest);
        Self { mantissa: F::sub(rest, carried), exponent: F::add(whole, carried) }
    }

    /// The inverse of `log2_times(1.0)`.
    #[inline(always)]
    pub fn exp2(self) -> Self {
        // The Padé approximant of degree 6, which errs by under 1e-18 here.
        let r = F::mul(self.mantissa, LN_2.splat());
        let z = F::mul(r, r);
        let even = F::add(linear(z, [665280.0, 75600.0]), F::mul(F::mul(z, z), F::add(z, 840.0.splat())));
        let odd = F::mul(r, quadratic(z, [332640.0, 10080.0, 42.0]));
        Self { mantissa: F::add(F::div(F::add(odd, odd), F::sub(even, odd)), 1.0.splat()), ..self }
    }
}
