//! A few vectors at a time, in registers.

use super::cursor::Cursor;
use super::lanes::Lanes;
use super::reducer::{Partial, Reducer};
use crate::simd::VECTOR_BYTES;
pub use crate::simd::repeat;

/// Runs `$body` for each `$i` below `$len`, a constant of at most 4. The crate is optimised for size, so the compiler
/// unrolls nothing, and an array that a loop indexes would not stay in registers.
macro_rules! unroll {
    ($i:ident < $len:expr => $body:expr) => {
        $crate::dense::parts::unrolled::unroll!(@each $i, $len, $body, 0 1 2 3)
    };
    (@each $i:ident, $len:expr, $body:expr, $($index:literal)*) => {{
        $(if const { $index < $len } {
            // The `min` keeps the index in bounds in the branches that are not taken.
            let $i = usize::min($index, $len - 1);
            $body;
        })*
    }};
}
pub(crate) use unroll;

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
