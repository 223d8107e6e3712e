//! Scalar arithmetic on one window that neither drifts nor overflows, for the sparse kernels.

// The engine's own, which spares the download of one.
#[cfg(target_arch = "wasm32")]
use js_sys::Math::pow;

#[cfg(not(target_arch = "wasm32"))]
fn pow(base: f64, exponent: f64) -> f64 {
    base.powf(exponent)
}

/// Kahan's summation, whose error does not grow with the number of terms. An infinite term makes it NaN.
#[derive(Default)]
pub struct CompensatedSum {
    pub total: f64,
    lost: f64,
}

impl CompensatedSum {
    pub fn add(&mut self, value: f64) {
        let term = value + self.lost;
        let total = self.total + term;
        (self.total, self.lost) = (total, term - (total - self.total));
    }
}

/// Visits the values of a window.
type ForEachValue<'a> = dyn Fn(&mut dyn FnMut(f64)) + 'a;

/// A norm as `scale · sum^(1/p)`, neither of which can overflow.
pub struct Scaled {
    scale: f64,
    sum: f64,
    p: f64,
}

impl Scaled {
    /// `for_each` is called twice.
    pub fn new(p: f64, for_each: &ForEachValue) -> Self {
        let mut scale = 0.0;
        for_each(&mut |value| scale = if value.abs() > scale || value.is_nan() { value.abs() } else { scale });
        if scale == 0.0 || !scale.is_finite() {
            return Self { scale, sum: 1.0, p };
        }
        let mut sum = CompensatedSum::default();
        for_each(&mut |value| sum.add(ratio_power(value.abs(), scale, p)));
        Self { scale, sum: sum.total, p }
    }

    pub fn norm(&self) -> f64 {
        // In two halves, because for a small p the root alone may overflow.
        let half_root = power(self.sum, 0.5 / self.p);
        match power(self.sum, 1.0 / self.p) {
            root if root.is_finite() => self.scale * root,
            _ => self.scale * half_root * half_root,
        }
    }
}

/// `(value / scale)^exponent`, also where the quotient itself would underflow.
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
        1.0 => base,
        2.0 => base * base,
        0.5 => base.sqrt(),
        _ => pow(base, exponent),
    }
}
