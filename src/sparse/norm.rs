//! A norm as `scale · sum^(1/p)`, where `scale` is the greatest magnitude in its window, so that nothing overflows.

// JavaScript's `pow`, since one compiled into the module would add to the download.
#[cfg(target_arch = "wasm32")]
use js_sys::Math::pow;

#[cfg(not(target_arch = "wasm32"))]
fn pow(base: f64, exponent: f64) -> f64 {
    base.powf(exponent)
}

/// What a value adds to the sum.
pub fn term(p: f64, scale: f64, value: f64) -> f64 {
    if value.abs() == scale { 1.0 } else { ratio_power(value.abs(), scale, p) }
}

pub fn norm(p: f64, scale: f64, sum: f64) -> f64 {
    if scale <= 0.0 {
        return 0.0;
    }
    match power(sum, 1.0 / p) {
        root if root.is_finite() => scale * root,
        // For a small p the root alone may overflow.
        _ => {
            let half_root = power(sum, 0.5 / p);
            scale * half_root * half_root
        }
    }
}

/// The derivative of the norm by one of its values.
pub fn slope(p: f64, scale: f64, sum: f64, value: f64) -> f64 {
    value.signum() * ratio_power(value.abs(), scale, p - 1.0) * power(sum, 1.0 / p - 1.0)
}

/// `(value / scale)^exponent`, also where the quotient itself would underflow.
#[inline(never)]
fn ratio_power(value: f64, scale: f64, exponent: f64) -> f64 {
    let ratio = value / scale;
    if ratio < f64::MIN_POSITIVE && exponent < 1.0 {
        power(value, exponent) / power(scale, exponent)
    } else {
        power(ratio, exponent)
    }
}

#[inline(never)]
fn power(base: f64, exponent: f64) -> f64 {
    match exponent {
        _ if base == 1.0 => base,
        1.0 => base,
        2.0 => base * base,
        0.5 => base.sqrt(),
        _ => pow(base, exponent),
    }
}
