//! Max pooling, forward.

use super::elementwise::{map, update, update_with};
use super::reduce::{self, reduce};
use super::reducer::{FloatMax, IntegerMax};
use crate::geometry::Pass;
use crate::memory::Scratch;
use crate::simd::{self, Element, Float};

pub const BUFFERS: usize = reduce::BUFFERS + 2;

pub fn of_integers<T: Element>(pass: &Pass, relu: bool, x: &[T], y: &mut [T], scratch: Scratch) {
    reduce::<IntegerMax<T>>(pass, x, y, scratch);
    if relu {
        rectify(y);
    }
}

pub fn of_floats<T: Float>(pass: &Pass, relu: bool, x: &[T], y: &mut [T], mut scratch: Scratch) {
    let alarm = reduce::<FloatMax<T>>(pass, x, y, scratch.lend());
    if simd::any(T::is_nan(alarm)) {
        restore_nans(pass, x, y, scratch);
    }
    if relu {
        rectify(y);
    }
}

/// Pools a mask of the NaNs to find the windows that hold one. Infinities of both signs raise a false alarm, and
/// then this changes nothing.
#[cold]
fn restore_nans<T: Float>(pass: &Pass, x: &[T], y: &mut [T], mut scratch: Scratch) {
    let (mask, hits) = (scratch.take::<T>(x.len()), scratch.take::<T>(y.len()));
    map(x, mask, |cells| simd::and(T::is_nan(cells), T::constant(1.0)));
    reduce::<FloatMax<T>>(pass, mask, hits, scratch);
    update_with(y, hits, |greatest, hit| simd::select(T::less(simd::zeros(), hit), T::constant(f64::NAN), greatest));
}

/// ReLU commutes with max, so it is applied to the result, which is smaller and still in the cache. NaN stays.
pub fn rectify<T: Element>(y: &mut [T]) {
    update(y, |cells| T::max(cells, simd::zeros()));
}
