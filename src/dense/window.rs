//! The ways to reduce the windows of one round of a kernel.

use super::block::{Nest, Taps};
use super::lanes::{Lanes, Packed, Single};
use super::reducer::{Cursor, Partial, Reducer};
use crate::simd::{self, VECTOR_BYTES};

/// Runs `$body` for each `$i` below `$len`, a constant of at most 4. The crate is optimised for size, so the compiler
/// unrolls nothing, and an array that a loop indexes would not stay in registers.
macro_rules! unroll {
    ($i:ident < $len:expr => $body:expr) => {
        unroll!(@each $i, $len, $body, 0 1 2 3)
    };
    (@each $i:ident, $len:expr, $body:expr, $($index:literal)*) => {{
        $(if const { $index < $len } {
            // The `min` keeps the index in bounds in the branches that are not taken.
            let $i = usize::min($index, $len - 1);
            $body;
        })*
    }};
}
pub(super) use unroll;

/// `[item; N]` for `N` of at most 4, which the compiler would make with a loop.
#[inline(always)]
pub fn repeat<T: Copy, const N: usize>(item: T) -> [T; N] {
    *[item, item, item, item].first_chunk().expect("at most 4 items")
}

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

pub trait Window<const N: usize>: Copy {
    /// Whether a round hands something on to the next.
    const IS_CHAINED: bool = false;
    /// Whether it reads from two adjacent rows in turn, which prefetchers follow badly.
    const ALTERNATES: bool = false;

    fn new(nest: &Nest) -> Self;

    /// What the first round of a line is handed.
    ///
    /// # Safety
    /// As for `reduce`.
    #[inline(always)]
    unsafe fn start<R: Reducer>(self, _src: Cursor) -> Partial {
        R::empty()
    }

    /// Reduces the windows of `N` adjacent vectors.
    ///
    /// # Safety
    /// The nest given to `new` still exists, its taps suit this kind of window, and each is readable at every position.
    unsafe fn reduce<R: Reducer>(self, src: Cursor, carry: &mut Partial) -> [Partial; N];
}

/// The offsets of exactly `COUNT` taps, which stay in registers.
#[derive(Clone, Copy)]
struct Offsets<const COUNT: usize>([usize; COUNT]);

impl<const COUNT: usize> Offsets<COUNT> {
    #[inline(always)]
    fn every(taps: &Taps, nth: usize) -> Self {
        let mut offsets = repeat(0);
        unroll!(i < COUNT => offsets[i] = if i > 0 { taps.offsets[i * nth] } else { 0 });
        Self(offsets)
    }

    /// # Safety
    /// `N` vectors are readable at each offset.
    #[inline(always)]
    unsafe fn reduce<R: Reducer, const N: usize>(self, lanes: impl Lanes, src: Cursor, skipped: usize) -> [Partial; N] {
        let mut partials = repeat(R::empty());
        unroll!(i < COUNT => {
            // SAFETY: the caller's promise.
            let tap = unsafe { load_all::<R, N>(lanes, src.skip(self.0[i]).add(skipped), VECTOR_BYTES) };
            partials = if i > 0 { combine_all::<R, N>(partials, tap) } else { tap };
        });
        partials
    }
}

/// Exactly `COUNT` taps, on a packed line.
#[derive(Clone, Copy)]
pub struct Few<const COUNT: usize>(Offsets<COUNT>);

impl<const COUNT: usize, const N: usize> Window<N> for Few<COUNT> {
    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        Self(Offsets::every(nest.taps, 1))
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; N] {
        // SAFETY: the caller's promise.
        unsafe { self.0.reduce::<R, N>(Packed, src, 0) }
    }
}

/// From one tap to `Taps::LISTED`.
#[derive(Clone, Copy)]
pub struct Listed<L> {
    lanes: L,
    others: [*const usize; 2],
}

impl<L: Lanes, const N: usize> Window<N> for Listed<L> {
    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        let others = nest.taps.listed()[1..].as_ptr_range();
        Self { lanes: L::new(nest.line.src_step), others: [others.start, others.end] }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; N] {
        // SAFETY: the caller's promise.
        unsafe {
            let (mut partials, [mut offset, end]) = (load_all::<R, N>(self.lanes, src, VECTOR_BYTES), self.others);
            while offset != end {
                partials = combine_all::<R, N>(partials, load_all::<R, N>(self.lanes, src.skip(*offset), VECTOR_BYTES));
                offset = offset.add(1);
            }
            partials
        }
    }
}

/// Stride 2 over units of `UNIT` bytes, with `ROWS` rows of `ROW_LEN` adjacent taps: 2 or 3. Rows are combined first,
/// as whole vectors, so only their result is shuffled into even and odd units. Of three taps, the first is the last
/// of the window before.
#[derive(Clone, Copy)]
pub struct Pairs<const UNIT: usize, const ROWS: usize, const ROW_LEN: usize>(Offsets<ROWS>);

impl<const UNIT: usize, const ROWS: usize, const ROW_LEN: usize> Window<1> for Pairs<UNIT, ROWS, ROW_LEN> {
    const IS_CHAINED: bool = ROW_LEN == 3;
    const ALTERNATES: bool = ROWS > 1;

    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        Self(Offsets::every(nest.taps, ROW_LEN))
    }

    #[inline(always)]
    unsafe fn start<R: Reducer>(self, src: Cursor) -> Partial {
        // SAFETY: these are taps of the first position.
        if ROW_LEN == 3 { unsafe { self.0.reduce::<R, 1>(Single::<UNIT>, src, 0)[0] } } else { R::empty() }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, carry: &mut Partial) -> [Partial; 1] {
        // SAFETY: these are the last two taps of each row of each position.
        let [low, high] = unsafe { self.0.reduce::<R, 2>(Packed, src, (ROW_LEN - 2) * UNIT) };
        let [even, odd] = R::unzip::<UNIT>(low, high);
        let pairs = R::combine(even, odd);
        if ROW_LEN == 2 {
            return [pairs];
        }
        let shift = |before, own| simd::shift_in::<UNIT>(before, own);
        let all =
            R::combine(Partial { value: shift(carry.value, odd.value), side: shift(carry.side, odd.side) }, pairs);
        *carry = odd;
        // A maximum has watched the first taps already, in the round before or in `start`.
        [if R::LABELLED || R::ROUNDS { all } else { Partial { value: all.value, ..pairs } }]
    }
}

/// One tap, whose units each go to two adjacent destinations: the gradient of windows of two.
#[derive(Clone, Copy)]
pub struct Doubled<const UNIT: usize>;

impl<const UNIT: usize> Window<2> for Doubled<UNIT> {
    #[inline(always)]
    fn new(_: &Nest) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 2] {
        // SAFETY: the caller's promise.
        let tap = unsafe { R::load(Packed, src) };
        let [low, high] = simd::zip::<UNIT>(tap.value, tap.value);
        [Partial { value: low, ..tap }, Partial { value: high, ..tap }]
    }
}

/// The mask that keeps the last `bytes` of a vector.
#[inline(always)]
fn mask_of_last(bytes: usize) -> simd::Vector {
    const RAMP: [[u8; VECTOR_BYTES]; 2] = [[0; VECTOR_BYTES], [0xff; VECTOR_BYTES]];
    // SAFETY: the load ends inside the table.
    unsafe { simd::load(RAMP.as_flattened().as_ptr().add(bytes.min(VECTOR_BYTES))) }
}

/// Adds a vector that overlaps the one before it. A maximum may take a cell twice, and a sum may not.
#[inline(always)]
fn combine_tail<R: Reducer>(so_far: Partial, tail: Partial, mask: simd::Vector) -> Partial {
    R::combine(so_far, if R::ROUNDS { Partial { value: simd::and(tail.value, mask), ..tail } } else { tail })
}

/// Adjacent taps, from a vector of them to `Taps::LISTED` vectors. Each of `LANES` windows has a vector to itself
/// until the end. Not for labelled reducers, as it takes taps out of order.
#[derive(Clone, Copy)]
pub struct Along<const CELL: usize, const LANES: usize> {
    distance: usize,
    bytes: usize,
    tail_mask: simd::Vector,
}

impl<const CELL: usize, const LANES: usize> Window<1> for Along<CELL, LANES> {
    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        let bytes = nest.taps.count * CELL;
        Self { distance: nest.line.src_step, bytes, tail_mask: mask_of_last(bytes % VECTOR_BYTES) }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 1] {
        // SAFETY: every vector lies between the first tap of a position and its last.
        let load = |offset| unsafe { load_all::<R, LANES>(Packed, src.skip(offset), self.distance) };
        let (mut windows, mut offset, last) = (load(0), VECTOR_BYTES, self.bytes - VECTOR_BYTES);
        while offset + 2 * VECTOR_BYTES <= last {
            unroll!(i < LANES => {
                // SAFETY: as above.
                let [a, b, c] = unsafe { load_all::<R, 3>(Packed, src.skip(offset + i * self.distance), VECTOR_BYTES) };
                windows[i] = R::combine(windows[i], R::combine(R::combine(a, b), c));
            });
            offset += 3 * VECTOR_BYTES;
        }
        while offset <= last {
            windows = combine_all::<R, LANES>(windows, load(offset));
            offset += VECTOR_BYTES;
        }
        if offset < self.bytes {
            let tails = load(last);
            unroll!(i < LANES => windows[i] = combine_tail::<R>(windows[i], tails[i], self.tail_mask));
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
    // SAFETY: the caller's promise.
    let (whole, tail) =
        unsafe { (by_halves::<R>(src, bytes / VECTOR_BYTES), R::load(Packed, src.skip(bytes - VECTOR_BYTES))) };
    combine_tail::<R>(whole, tail, mask_of_last(bytes % VECTOR_BYTES))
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
