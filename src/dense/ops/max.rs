//! Max pooling, forward.

use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::elementwise::{map, update, update_with};
use crate::dense::plan::passes::reduce;
use crate::dense::plan::reducers::{Compiled, Pooled};
use crate::geometry::Pass;
use crate::runtime::memory::Scratch;
use crate::simd::{self, Element, Float};

pub const BUFFERS: usize = 2;

/// `zero` is what ReLU raises a cell to, if it applies.
pub fn of_bytes(pass: &Pass, zero: Option<u8>, x: &[u8], y: &mut [u8], scratch: Scratch) {
    of_integers(&Compiled::BYTE_MAX, pass, zero, x, y, scratch);
}

pub fn of_shorts(pass: &Pass, zero: Option<i16>, x: &[i16], y: &mut [i16], scratch: Scratch) {
    of_integers(&Compiled::SHORT_MAX, pass, zero, x, y, scratch);
}

fn of_integers<T: Element>(max: &Compiled, pass: &Pass, zero: Option<T>, x: &[T], y: &mut [T], scratch: Scratch) {
    reduce(max, pass, None, x, y, scratch);
    if let Some(zero) = zero {
        update(y, |cells| T::max(cells, zero.splat()));
    }
}

pub fn of_floats<T: Pooled>(pass: &Pass, relu: bool, x: &[T], y: &mut [T], mut scratch: Scratch) {
    if reduce(T::MAX, pass, None, x, y, scratch.lend()) {
        restore_nans(pass, x, y, scratch);
    }
    if relu {
        rectify(y);
    }
}

/// Pools a mask of the NaNs to find the windows that hold one. Infinities of both signs raise a false alarm, and
/// then this changes nothing.
fn restore_nans<T: Pooled>(pass: &Pass, x: &[T], y: &mut [T], mut scratch: Scratch) {
    let (mask, hits) = (nan_mask(x, &mut scratch), scratch.take::<T>(y.len()));
    reduce(T::MAX, pass, None, mask, hits, scratch);
    // A mask of all ones is a NaN.
    update_with(y, hits, |greatest, hit| simd::or(greatest, T::less(simd::zeros(), hit)));
}

/// 1 for each NaN, and 0 elsewhere.
pub fn nan_mask<'a, T: Float>(x: &[T], scratch: &mut Scratch<'a>) -> &'a [T] {
    let mask = scratch.take(x.len());
    map(x, mask, |cells| simd::and(T::is_nan(cells), T::constant(1.0)));
    mask
}

pub fn may_hold_nan<T: Pooled>(x: &[T]) -> bool {
    // SAFETY: the slice is at least a vector.
    x.len() < T::LANES || T::MAX.inspect.is_none_or(|inspect| unsafe { inspect(Cursor::new(x, x), size_of_val(x)) })
}

/// ReLU commutes with max, so it is applied to the result, which is smaller and still in the cache. NaN stays.
pub fn rectify<T: Float>(y: &mut [T]) {
    update(y, |cells| T::max(cells, simd::zeros()));
}
