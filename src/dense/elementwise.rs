//! Loops that treat each cell alone.

use crate::simd::{self, Element, Float, VECTOR_BYTES, Vector};

/// Writes `f(a, b)` to `out`, a vector at a time. `f` may see a cell twice, and zeros that belong to no cell.
///
/// # Safety
/// Each pointer has `len` cells. `out` is one of the inputs, or overlaps neither.
#[inline(always)]
unsafe fn apply<T: Element>(
    mut inputs: [*const T; 2],
    out: *mut T,
    len: usize,
    mut f: impl FnMut(Vector, Vector) -> Vector,
) {
    // SAFETY: the caller's promise. Less than a vector goes through whole vectors on the stack.
    unsafe {
        let (mut short, mut to, mut last) = ([simd::zeros(); 2], out, len.wrapping_sub(T::LANES));
        if len < T::LANES {
            for i in 0..2 {
                copy_few(inputs[i], (&raw mut short[i]).cast(), len);
                inputs[i] = (&raw const short[i]).cast();
            }
            (to, last) = ((&raw mut short[0]).cast(), 0);
        }
        let [a, b] = inputs;
        // The last vector overlaps the one before it, so it is read before that one is written.
        let tail = f(simd::load(a.add(last)), simd::load(b.add(last)));
        let mut i = 0;
        while i < last {
            simd::store(to.add(i), f(simd::load(a.add(i)), simd::load(b.add(i))));
            i += T::LANES;
        }
        simd::store(to.add(last), tail);
        if len < T::LANES {
            copy_few(to, out, len);
        }
    }
}

/// # Safety
/// Both have `len` cells.
#[inline(never)]
unsafe fn copy_few<T: Copy>(from: *const T, to: *mut T, len: usize) {
    for i in 0..len {
        // SAFETY: the caller's promise. A volatile write keeps this from becoming `memory.copy`, which is slow to start.
        unsafe { to.add(i).write_volatile(*from.add(i)) }
    }
}

#[inline(always)]
pub fn map<T: Element>(from: &[T], to: &mut [T], mut f: impl FnMut(Vector) -> Vector) {
    assert!(from.len() == to.len());
    // SAFETY: the lengths are equal, and the borrows distinct.
    unsafe { apply([from.as_ptr(); 2], to.as_mut_ptr(), to.len(), |a, _| f(a)) }
}

#[inline(always)]
pub fn update<T: Element>(cells: &mut [T], mut f: impl FnMut(Vector) -> Vector) {
    let start = cells.as_mut_ptr();
    // SAFETY: the output is the input.
    unsafe { apply([start.cast_const(); 2], start, cells.len(), |a, _| f(a)) }
}

#[inline(always)]
pub fn update_with<T: Element>(cells: &mut [T], other: &[T], f: impl FnMut(Vector, Vector) -> Vector) {
    assert!(cells.len() == other.len());
    let start = cells.as_mut_ptr();
    // SAFETY: the lengths are equal, and the output is the first input.
    unsafe { apply([start, other.as_ptr()], start, cells.len(), f) }
}

/// Folds the whole vectors of `cells`, and returns the cells that are left over.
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

/// NaN counts.
pub fn count_non_zeros<T: Float>(cells: &[T]) -> usize {
    let mut negated = simd::zeros();
    let rest = for_each_vector(cells, |vector| negated = simd::add_i32(negated, T::unequal(vector, simd::zeros())));
    // Each cell has subtracted 1 from each of its 32-bit lanes.
    let lanes: usize = simd::lanes_i32(negated).iter().map(|lane| lane.unsigned_abs() as usize).sum();
    lanes / (size_of::<T>() / 4) + rest.iter().filter(|&&cell| cell != T::default()).count()
}
