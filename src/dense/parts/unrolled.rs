//! A few vectors at a time, in registers.

use super::cursor::Cursor;
use super::lanes::Lanes;
use super::reducer::{Partial, Reducer};
pub(crate) use super::unroll::unroll;
use crate::simd::VECTOR_BYTES;
pub use crate::simd::repeat;

/// # Safety
/// `N` vectors, `distance` apart, are readable.
#[inline(always)]
pub unsafe fn load_all<R: Reducer, const N: usize>(lanes: impl Lanes, from: Cursor, distance: usize) -> [Partial; N] {
    let mut partials = repeat(R::empty());
    // SAFETY: the caller's promise.
    unroll!(i < N => partials[i] = unsafe { R::load(lanes, from.add(i * distance)) });
    partials
}

/// # Safety
/// `N` adjacent vectors are writable.
#[inline(always)]
pub unsafe fn store_all<R: Reducer, const N: usize>(lanes: impl Lanes, to: Cursor, partials: [Partial; N]) {
    // SAFETY: the caller's promise.
    unroll!(i < N => unsafe { R::store(lanes, to.add(i * VECTOR_BYTES), partials[i]) });
}

#[inline(always)]
pub fn combine_all<R: Reducer, const N: usize>(mut earlier: [Partial; N], later: [Partial; N]) -> [Partial; N] {
    unroll!(i < N => earlier[i] = R::combine(earlier[i], later[i]));
    earlier
}
