//! Loops that treat each cell alone.

use crate::dtype::Plain;
use crate::simd::{self, Element, Float, VECTOR_BYTES, Vector};
use std::mem::MaybeUninit;

/// Writes `f(a, b)` to `out`, a vector at a time; an absent input is `out` itself. `f` may see a cell twice.
#[inline(always)]
pub fn apply<T: Element>(a: Option<&[T]>, b: Option<&[T]>, out: &mut [T], mut f: impl FnMut(Vector, Vector) -> Vector) {
    let (bytes, start) = (size_of_val(out), out.as_mut_ptr().cast::<u8>());
    let input = |input: Option<&[T]>| {
        assert!(input.is_none_or(|input| size_of_val(input) == bytes));
        input.map_or(start.cast_const(), |input| input.as_ptr().cast())
    };
    let (mut a, mut b, mut to) = (input(a), input(b), start);
    if bytes == 0 {
        return;
    }
    let mut short = MaybeUninit::<[Vector; 2]>::uninit();
    // SAFETY: the three have one length. Less than a vector goes through whole vectors on the stack, which `cycle` fills.
    unsafe {
        if bytes < VECTOR_BYTES {
            to = short.as_mut_ptr().cast();
            (a, b) = (cycle(a, bytes, to, VECTOR_BYTES), cycle(b, bytes, to.add(VECTOR_BYTES), VECTOR_BYTES));
        }
        // The last vector overlaps the one before it, so it is read before that one is written.
        let last = bytes.saturating_sub(VECTOR_BYTES);
        let (mut next, tail) = (0, [simd::load(a.add(last)), simd::load(b.add(last))]);
        while next < last {
            simd::store(to.add(next), f(simd::load(a.add(next)), simd::load(b.add(next))));
            next += VECTOR_BYTES;
        }
        simd::store(to.add(last), f(tail[0], tail[1]));
        if bytes < VECTOR_BYTES {
            cycle(to, bytes, start, bytes);
        }
    }
}

/// Fills `to` with repeats of `from`, and returns it.
///
/// # Safety
/// Each has its bytes, and `from` at least one.
#[inline(never)]
unsafe fn cycle(from: *const u8, from_bytes: usize, to: *mut u8, to_bytes: usize) -> *const u8 {
    for i in 0..to_bytes {
        // SAFETY: the caller's promise.
        unsafe { *to.add(i) = if i < from_bytes { *from.add(i) } else { *to.add(i - from_bytes) } }
    }
    to
}

#[inline(always)]
pub fn map<T: Element>(from: &[T], to: &mut [T], mut f: impl FnMut(Vector) -> Vector) {
    apply(Some(from), Some(from), to, |a, _| f(a));
}

#[inline(always)]
pub fn update<T: Element>(cells: &mut [T], mut f: impl FnMut(Vector) -> Vector) {
    apply(None, None, cells, |a, _| f(a));
}

#[inline(always)]
pub fn update_with<T: Element>(cells: &mut [T], other: &[T], f: impl FnMut(Vector, Vector) -> Vector) {
    apply(None, Some(other), cells, f);
}

/// Visits the whole vectors of `cells`, and returns the cells that are left over.
#[inline(always)]
pub fn for_each_vector<T>(cells: &[T], mut visit: impl FnMut(Vector)) -> &[T] {
    let vectors = cells.chunks_exact(VECTOR_BYTES / size_of::<T>());
    let rest = vectors.remainder();
    // SAFETY: each chunk is a vector long.
    vectors.for_each(|chunk| visit(unsafe { simd::load(chunk.as_ptr()) }));
    rest
}

#[inline(never)]
pub fn fill<T: Element>(cells: &mut [T], value: T) {
    if cells.len() < T::LANES {
        return cells.fill(value);
    }
    update(cells, |_| value.splat());
}

/// One bulk instruction, which the compiler would not make of `cells.fill(0)`.
#[inline(always)]
pub fn clear<T: Plain>(cells: &mut [T]) {
    // SAFETY: zeros make a `Plain`.
    unsafe { cells.as_mut_ptr().write_bytes(0, cells.len()) }
}

/// NaN counts.
pub fn count_non_zeros<T: Float>(cells: &[T]) -> usize {
    let mut negated = simd::zeros();
    let rest = for_each_vector(cells, |vector| negated = simd::add_i32(negated, T::unequal(vector, simd::zeros())));
    // Each cell has subtracted 1 from each of its 32-bit lanes.
    let lanes: usize = simd::lanes_i32(negated).iter().map(|lane| lane.unsigned_abs() as usize).sum();
    lanes / (size_of::<T>() / 4) + rest.iter().filter(|&&cell| cell != T::default()).count()
}

#[inline(never)]
pub fn are_finite<T: Float>(cells: &[T]) -> bool {
    let mut alarm = simd::zeros();
    let rest = for_each_vector(cells, |cells| alarm = simd::or(alarm, T::sub(cells, cells)));
    !simd::any(alarm) && rest.iter().all(|&cell| cell.into().is_finite())
}
