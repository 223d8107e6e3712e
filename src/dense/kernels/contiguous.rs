//! Windows that are one run of adjacent cells, so that a vector holds taps of one window.

use super::stride2::Window;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::{Nest, Taps};
use crate::dense::parts::reducer::{Cursor, Partial, Reducer};
use crate::dense::parts::unrolled::{combine_all, load_all, repeat, unroll};
use crate::simd::{self, VECTOR_BYTES};

/// For a run of taps that is not whole vectors: how many bytes to take from a first vector, which the second overlaps.
#[inline(always)]
fn head_of(bytes: usize) -> usize {
    (bytes - 1) % VECTOR_BYTES + 1
}

/// The mask that keeps the first `bytes` of a vector.
#[inline(always)]
fn mask_of_first(bytes: usize) -> simd::Vector {
    const RAMP: [[u8; VECTOR_BYTES]; 2] = [[0xff; VECTOR_BYTES], [0; VECTOR_BYTES]];
    // SAFETY: the load ends inside the table.
    unsafe { simd::load(RAMP.as_flattened().as_ptr().add(VECTOR_BYTES - bytes.min(VECTOR_BYTES))) }
}

/// A maximum may take a cell twice, and a sum may not.
#[inline(always)]
fn without_overlap<R: Reducer>(head: Partial, mask: simd::Vector) -> Partial {
    if R::ROUNDS { Partial { value: simd::and(head.value, mask), ..head } } else { head }
}

/// Adjacent taps, from a vector of them to `Taps::LISTED` vectors. Each of `LANES` windows has a vector to itself
/// until the end. Not for labelled reducers, as it takes taps out of order.
#[derive(Clone, Copy)]
pub struct Along<const CELL: usize, const LANES: usize> {
    distance: usize,
    bytes: usize,
    head_mask: simd::Vector,
}

impl<const CELL: usize, const LANES: usize> Window<1> for Along<CELL, LANES> {
    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        let bytes = nest.taps.count * CELL;
        Self { distance: nest.line.src_step, bytes, head_mask: mask_of_first(head_of(bytes)) }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 1] {
        // SAFETY: every vector lies between the first tap of a position and its last.
        let load = |offset| unsafe { load_all::<R, LANES>(Packed, src.skip(offset), self.distance) };
        let (mut windows, mut offset) = (load(0), head_of(self.bytes));
        unroll!(i < LANES => windows[i] = without_overlap::<R>(windows[i], self.head_mask));
        let in_fours = self.bytes - (self.bytes - offset) % (4 * VECTOR_BYTES);
        while offset != in_fours {
            unroll!(i < LANES => {
                // SAFETY: as above.
                let [a, b, c, d] = unsafe { load_all::<R, 4>(Packed, src.skip(offset + i * self.distance), VECTOR_BYTES) };
                windows[i] = R::combine(windows[i], R::combine(R::combine(a, b), R::combine(c, d)));
            });
            offset += 4 * VECTOR_BYTES;
        }
        while offset != self.bytes {
            windows = combine_all::<R, LANES>(windows, load(offset));
            offset += VECTOR_BYTES;
        }
        // Each fold halves the lanes of a window, and puts twice as many windows in a vector.
        let first_two = fold::<R, CELL>(windows[0], windows[1]);
        [if LANES == 2 {
            first_two
        } else {
            fold::<R, CELL>(first_two, fold::<R, CELL>(windows[LANES - 2], windows[LANES - 1]))
        }]
    }
}

/// Windows of four cells of 4 bytes that abut.
#[derive(Clone, Copy)]
pub struct Quads;

impl Window<1> for Quads {
    #[inline(always)]
    fn new(_: &Nest) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 1] {
        // SAFETY: each vector is one position's window.
        let [a, b, c, d] = unsafe { load_all::<R, 4>(Packed, src, VECTOR_BYTES) };
        [fold::<R, 4>(fold::<R, 4>(a, b), fold::<R, 4>(c, d))]
    }
}

#[inline(always)]
fn fold<R: Reducer, const CELL: usize>(a: Partial, b: Partial) -> Partial {
    let [even, odd] = R::unzip::<CELL>(a, b);
    R::combine(even, odd)
}

/// Like `Along`, for one window of any length from a vector up. Every lane gets the result.
#[derive(Clone, Copy)]
pub struct FarAlong<const CELL: usize>(usize);

impl<const CELL: usize> Window<1> for FarAlong<CELL> {
    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        Self(nest.taps.count * CELL)
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 1] {
        // SAFETY: these are the window's taps.
        let mut total = unsafe { reduce_run::<R>(src, self.0) };
        for _ in 0..(VECTOR_BYTES / CELL).ilog2() {
            total = fold::<R, CELL>(total, total);
        }
        [total]
    }
}

/// Reduces adjacent cells to one vector.
///
/// # Safety
/// The bytes are readable, and at least a vector.
#[inline(always)]
unsafe fn reduce_run<R: Reducer>(src: Cursor, bytes: usize) -> Partial {
    let head = head_of(bytes);
    // SAFETY: the caller's promise.
    let (first, rest) =
        unsafe { (R::load(Packed, src), by_halves::<R>(src.skip(head), (bytes - head) / VECTOR_BYTES)) };
    R::combine(without_overlap::<R>(first, mask_of_first(head)), rest)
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
