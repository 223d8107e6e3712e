//! Reduces runs of adjacent cells, where the lanes of a vector are taps of one window.

use super::cursor::Cursor;
use super::lanes::Packed;
use super::nest::Taps;
use super::reducer::{Partial, Reducer};
use super::unrolled::{combine_all, load_all, repeat};
use crate::simd::{self, Unit, VECTOR_BYTES, Vector};

/// For a run of taps that is not whole vectors: how many bytes to take from a first vector, which the second overlaps.
#[inline(always)]
pub fn head_of(bytes: usize) -> usize {
    (bytes - 1) % VECTOR_BYTES + 1
}

/// The mask that keeps the first `bytes` of a vector.
#[inline(always)]
pub fn mask_of_first(bytes: usize) -> Vector {
    const RAMP: [[u8; VECTOR_BYTES]; 2] = [[0xff; VECTOR_BYTES], [0; VECTOR_BYTES]];
    // SAFETY: the load ends inside the table.
    unsafe { simd::load(RAMP.as_flattened().as_ptr().add(VECTOR_BYTES - bytes.min(VECTOR_BYTES))) }
}

/// A maximum may take a cell twice, and a sum may not.
#[inline(always)]
pub fn without_overlap<R: Reducer>(head: Partial, mask: Vector) -> Partial {
    if R::ROUNDS { Partial { value: simd::and(head.value, mask), ..head } } else { head }
}

/// Combines neighbouring lanes: those of `a` into the first half, and those of `b` into the second.
#[inline(always)]
pub fn fold<R: Reducer>(a: Partial, b: Partial) -> Partial {
    let [even, odd] = R::unzip::<R::Cell>(a, b);
    R::combine(even, odd)
}

/// Reduces adjacent cells to one vector.
///
/// # Safety
/// The bytes are readable, and at least a vector.
#[inline(always)]
unsafe fn reduce_run<R: Reducer>(src: Cursor, bytes: usize) -> Partial {
    debug_assert!(bytes >= VECTOR_BYTES);
    let head = head_of(bytes);
    // SAFETY: the caller's promise.
    let (first, rest) =
        unsafe { (R::load(Packed, src), by_halves::<R>(src.skip(head), (bytes - head) / VECTOR_BYTES)) };
    R::combine(without_overlap::<R>(first, mask_of_first(head)), rest)
}

pub type ReducePixels = unsafe fn(Cursor, usize, usize, Cursor, Option<f64>) -> Vector;

/// Reduces a run of adjacent pixels into one at `dst`, and returns what an alarm watches.
///
/// # Safety
/// As for `reduce_run`, and the bytes are whole pixels, whose size divides a vector. One is writable at `dst`.
#[inline(never)]
pub unsafe fn reduce_pixels<R: Reducer>(
    src: Cursor,
    bytes: usize,
    pixel: usize,
    dst: Cursor,
    divisor: Option<f64>,
) -> Vector {
    debug_assert!(VECTOR_BYTES.is_multiple_of(pixel) && bytes.is_multiple_of(pixel));
    // SAFETY: the caller's promise.
    let mut total = unsafe { reduce_run::<R>(src, bytes) };
    macro_rules! fold_units {
        ($($unit:ty),*) => {$(
            if pixel <= <$unit>::BYTES && R::Cell::BYTES <= <$unit>::BYTES {
                let [even, odd] = R::unzip::<$unit>(total, total);
                total = R::combine(even, odd);
            }
        )*};
    }
    // Each fold halves the bytes that count.
    fold_units!(u64, u32, i16, u8);
    let (divides, divisor) = R::division(divisor);
    let result = if divides { R::finish(total, divisor) } else { total };
    let mut cells = (&raw const result.value).cast::<R::Cell>();
    for cell in (0..pixel).step_by(R::Cell::BYTES) {
        // SAFETY: a pixel is at most a vector, and the rest is the caller's promise.
        unsafe {
            dst.skip(cell).checked(R::Cell::BYTES).cast::<R::Cell>().write(*cells);
            cells = cells.add(1);
        }
    }
    total.side
}

/// Whether these cells ring the reducer's alarm.
///
/// # Safety
/// As for `reduce_run`.
pub unsafe fn inspect<R: Reducer>(src: Cursor, bytes: usize) -> bool {
    // SAFETY: the caller's promise.
    R::rings(unsafe { reduce_run::<R>(src, bytes) }.side)
}

/// Reduces adjacent vectors by halves, so that rounding errors grow with the logarithm of their number.
///
/// # Safety
/// They are readable.
unsafe fn by_halves<R: Reducer>(mut src: Cursor, vectors: usize) -> Partial {
    // SAFETY: the caller's promise.
    unsafe {
        if vectors > 4 * Taps::LISTED {
            let half = (vectors / 2).next_multiple_of(4);
            return R::combine(
                by_halves::<R>(src, half),
                by_halves::<R>(src.skip(half * VECTOR_BYTES), vectors - half),
            );
        }
        let mut partials = repeat(R::empty());
        for _ in 0..vectors / 4 {
            partials = combine_all::<R, 4>(partials, load_all::<R, 4>(Packed, src, VECTOR_BYTES));
            src = src.skip(4 * VECTOR_BYTES);
        }
        let mut total = R::combine(R::combine(partials[0], partials[1]), R::combine(partials[2], partials[3]));
        for i in 0..vectors % 4 {
            total = R::combine(total, R::load(Packed, src.skip(i * VECTOR_BYTES)));
        }
        total
    }
}
