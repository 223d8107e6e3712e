//! The ways to reduce the windows of a few vectors of destinations.

use super::block::Taps;
use super::lanes::{Lanes, Packed, Spaced};
use super::reducer::{Cursor, Partial, Reducer};
use crate::simd::{self, Element};

/// `[T; N]` from an expression in `$i`. Unlike `array::from_fn`, it is always inlined, and so stays in registers.
macro_rules! unrolled {
    ($len:expr, $filler:expr, |$i:ident| $item:expr) => {{
        let mut items = [$filler; $len];
        #[allow(clippy::needless_range_loop)]
        for $i in 0..$len {
            items[$i] = $item;
        }
        items
    }};
}
pub(super) use unrolled;

pub trait Window: Copy {
    /// For positions `src_step` cells apart.
    fn new(taps: &Taps, src_step: usize) -> Self;

    /// The source cells from one vector of `width` positions to the next.
    fn advance<T>(self, width: usize) -> usize;

    /// Reduces `N` consecutive vectors, each of `width` positions.
    ///
    /// # Safety
    /// `taps` are those given to `new`, they suit this kind of window, and each is readable at every position.
    unsafe fn reduce<R: Reducer, const N: usize>(self, taps: &Taps, src: Cursor<R::Cell>, width: usize)
    -> [Partial; N];
}

/// # Safety
/// `N` vectors, `advance` cells apart, are readable.
#[inline(always)]
pub unsafe fn load_all<R: Reducer, const N: usize>(
    lanes: impl Lanes,
    from: Cursor<R::Cell>,
    advance: usize,
) -> [Partial; N] {
    // SAFETY: the caller's promise.
    unrolled!(N, R::empty(), |i| unsafe { R::load(lanes, from.add(i * advance)) })
}

#[inline(always)]
pub fn combine_all<R: Reducer, const N: usize>(earlier: [Partial; N], later: [Partial; N]) -> [Partial; N] {
    unrolled!(N, R::empty(), |i| R::combine(earlier[i], later[i]))
}

/// Combines `$load`, an array read at the cursor `$at`, over the first tap and the taps at `$others`.
macro_rules! over_taps {
    ($src:expr, $others:expr, |$at:ident| $load:expr) => {{
        let $at = $src;
        let mut partials = $load;
        for &offset in $others {
            let $at = $src.add(offset);
            partials = combine_all::<R, _>(partials, $load);
        }
        partials
    }};
}

/// Exactly `1 + OTHERS` taps, whose offsets stay in registers.
#[derive(Clone, Copy)]
pub struct Few<L, const OTHERS: usize>(L, [usize; OTHERS]);

impl<L: Lanes, const OTHERS: usize> Window for Few<L, OTHERS> {
    #[inline(always)]
    fn new(taps: &Taps, src_step: usize) -> Self {
        Self(L::new(src_step), unrolled!(OTHERS, 0, |i| taps.offsets[i + 1]))
    }

    #[inline(always)]
    fn advance<T>(self, width: usize) -> usize {
        self.0.advance::<T>(width)
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer, const N: usize>(self, _: &Taps, src: Cursor<R::Cell>, width: usize) -> [Partial; N] {
        // SAFETY: the caller's promise.
        unsafe { over_taps!(src, &self.1, |at| load_all::<R, N>(self.0, at, self.advance::<R::Cell>(width))) }
    }
}

/// From one tap to `Taps::LISTED`.
#[derive(Clone, Copy)]
pub struct Listed<L>(L, usize);

impl<L: Lanes> Window for Listed<L> {
    #[inline(always)]
    fn new(taps: &Taps, src_step: usize) -> Self {
        Self(L::new(src_step), taps.count)
    }

    #[inline(always)]
    fn advance<T>(self, width: usize) -> usize {
        self.0.advance::<T>(width)
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer, const N: usize>(
        self,
        taps: &Taps,
        src: Cursor<R::Cell>,
        width: usize,
    ) -> [Partial; N] {
        // SAFETY: the caller's promise.
        unsafe {
            let others = taps.offsets.get_unchecked(1..self.1);
            over_taps!(src, others, |at| load_all::<R, N>(self.0, at, self.advance::<R::Cell>(width)))
        }
    }
}

/// Reduces `count ≥ 1` taps, `step` apart, by halves, so that rounding errors grow with the logarithm of the count.
///
/// # Safety
/// `N` vectors, `advance` cells apart, are readable at each tap.
#[inline(never)]
unsafe fn by_halves<R: Reducer, L: Lanes, const N: usize>(
    lanes: L,
    src: Cursor<R::Cell>,
    [count, step]: [usize; 2],
    advance: usize,
) -> [Partial; N] {
    // SAFETY: the caller's promise.
    unsafe {
        if count > Taps::LISTED {
            let half = count / 2;
            let earlier = by_halves::<R, L, N>(lanes, src, [half, step], advance);
            let later = by_halves::<R, L, N>(lanes, src.add(half * step), [count - half, step], advance);
            return combine_all::<R, N>(earlier, later);
        }
        let mut partials = load_all::<R, N>(lanes, src, advance);
        for tap in 1..count {
            partials = combine_all::<R, N>(partials, load_all::<R, N>(lanes, src.add(tap * step), advance));
        }
        partials
    }
}

/// Any number of taps along one axis.
#[derive(Clone, Copy)]
pub struct Long<L>(L);

impl<L: Lanes> Window for Long<L> {
    #[inline(always)]
    fn new(_: &Taps, src_step: usize) -> Self {
        Self(L::new(src_step))
    }

    #[inline(always)]
    fn advance<T>(self, width: usize) -> usize {
        self.0.advance::<T>(width)
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer, const N: usize>(
        self,
        taps: &Taps,
        src: Cursor<R::Cell>,
        width: usize,
    ) -> [Partial; N] {
        // SAFETY: the caller's promise.
        unsafe { by_halves::<R, L, N>(self.0, src, [taps.count, taps.row_step], self.advance::<R::Cell>(width)) }
    }
}

/// Stride 2 over units of `UNIT` bytes, with `1 + OTHER_ROWS` rows of `ROW_LEN` adjacent taps: 2 or 3.
/// Rows are combined first, as whole vectors, so only their result is shuffled into even and odd units.
#[derive(Clone, Copy)]
pub struct Pairs<const UNIT: usize, const ROW_LEN: usize, const OTHER_ROWS: usize>([usize; OTHER_ROWS]);

impl<const UNIT: usize, const ROW_LEN: usize, const OTHER_ROWS: usize> Window for Pairs<UNIT, ROW_LEN, OTHER_ROWS> {
    #[inline(always)]
    fn new(taps: &Taps, _: usize) -> Self {
        Self(unrolled!(OTHER_ROWS, 0, |i| taps.offsets[(i + 1) * ROW_LEN]))
    }

    #[inline(always)]
    fn advance<T>(self, width: usize) -> usize {
        2 * Packed.advance::<T>(width)
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer, const N: usize>(self, _: &Taps, src: Cursor<R::Cell>, _: usize) -> [Partial; N] {
        let lanes = R::Cell::LANES;
        let mut results = [R::empty(); N];
        // SAFETY: every unit read is a tap of one of the positions.
        unsafe {
            // A third tap is the first of the next window, so this goes backwards and hands it on.
            let [mut next] = match ROW_LEN {
                2 => [R::empty()],
                _ => over_taps!(src.add(2 * N * lanes), &self.0, |at| [R::load(Spaced::<UNIT>::new(0), at)]),
            };
            for i in (0..N).rev() {
                let [low, high] = over_taps!(src.add(2 * i * lanes), &self.0, |at| load_all::<R, 2>(Packed, at, lanes));
                results[i] = R::combine_pairs::<UNIT>(low, high);
                if ROW_LEN == 3 {
                    let thirds = |low, high, next| simd::shift_in::<UNIT>(simd::unzip::<UNIT>(low, high)[0], next);
                    let side = if R::LABELLED { thirds(low.side, high.side, next.side) } else { next.side };
                    let all =
                        R::combine(results[i], Partial { value: thirds(low.value, high.value, next.value), side });
                    // The vector that a third tap came from has already watched it.
                    results[i] =
                        if R::LABELLED || i + 1 == N { all } else { Partial { value: all.value, ..results[i] } };
                    next = low;
                }
            }
        }
        results
    }
}

/// Clears all but the last `cells` lanes of a sum's vector. A maximum may take a cell twice.
#[inline(always)]
fn keep_last<R: Reducer>(partial: Partial, cells: usize) -> Partial {
    const RAMP: [[u8; 16]; 2] = [[0; 16], [0xff; 16]];
    if !R::ROUNDS {
        return partial;
    }
    // SAFETY: at most a vector of cells is kept, so the load ends inside the table.
    let mask = unsafe { simd::load(RAMP.as_flattened().as_ptr().add(cells * size_of::<R::Cell>())) };
    Partial { value: simd::and(partial.value, mask), ..partial }
}

/// Adjacent taps, at least a vector of them, with a window in each of `WIDTH` vectors until the end.
/// `UNIT` is the size of a cell. Not for labelled reducers, as it takes taps out of order.
#[derive(Clone, Copy)]
pub struct Along<const UNIT: usize, const WIDTH: usize>(usize);

impl<const UNIT: usize, const WIDTH: usize> Window for Along<UNIT, WIDTH> {
    #[inline(always)]
    fn new(_: &Taps, src_step: usize) -> Self {
        Self(src_step)
    }

    #[inline(always)]
    fn advance<T>(self, width: usize) -> usize {
        self.0.wrapping_mul(width)
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer, const N: usize>(self, taps: &Taps, src: Cursor<R::Cell>, _: usize) -> [Partial; N] {
        let (lanes, count) = (R::Cell::LANES, taps.count);
        // SAFETY: every vector lies between the first tap of a position and its last.
        unrolled!(N, R::empty(), |i| unsafe {
            let src = src.add(i * WIDTH * self.0);
            let mut windows = load_all::<R, WIDTH>(Packed, src, self.0);
            let mut tap = lanes;
            while tap + lanes <= count {
                windows = combine_all::<R, WIDTH>(windows, load_all::<R, WIDTH>(Packed, src.add(tap), self.0));
                tap += lanes;
            }
            if tap < count {
                let tails = load_all::<R, WIDTH>(Packed, src.add(count - lanes), self.0);
                windows =
                    unrolled!(WIDTH, R::empty(), |j| R::combine(windows[j], keep_last::<R>(tails[j], count - tap)));
            }
            // Each round halves the lanes of a window, and puts twice as many windows in a vector.
            for round in 1..=WIDTH.ilog2() {
                for j in 0..WIDTH >> round {
                    windows[j] = R::combine_pairs::<UNIT>(windows[2 * j], windows[2 * j + 1]);
                }
            }
            windows[0]
        })
    }
}

/// Like `Along`, for one window of at least four vectors. Every lane gets the result.
#[derive(Clone, Copy)]
pub struct FarAlong<const UNIT: usize>(usize);

impl<const UNIT: usize> Window for FarAlong<UNIT> {
    #[inline(always)]
    fn new(_: &Taps, src_step: usize) -> Self {
        Self(src_step)
    }

    #[inline(always)]
    fn advance<T>(self, _: usize) -> usize {
        self.0
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer, const N: usize>(self, taps: &Taps, src: Cursor<R::Cell>, _: usize) -> [Partial; N] {
        let (lanes, count) = (R::Cell::LANES, taps.count);
        // SAFETY: every vector lies between the first tap of a position and its last.
        unrolled!(N, R::empty(), |i| unsafe {
            let src = src.add(i * self.0);
            let [a, b, c, d] = by_halves::<R, Packed, 4>(Packed, src, [count / (4 * lanes), 4 * lanes], lanes);
            let mut total = R::combine(R::combine(a, b), R::combine(c, d));
            let mut tap = count - count % (4 * lanes);
            while tap < count {
                let end = count.min(tap + lanes);
                total = R::combine(total, keep_last::<R>(R::load(Packed, src.add(end - lanes)), end - tap));
                tap = end;
            }
            for _ in 0..lanes.ilog2() {
                total = R::combine_pairs::<UNIT>(total, total);
            }
            total
        })
    }
}
