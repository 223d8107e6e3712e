//! The ways to reduce the windows of one round of a kernel, with a window in each lane. along.rs has the others.

use crate::dense::parts::lanes::{Lanes, Packed, Single};
use crate::dense::parts::nest::{Nest, Taps};
use crate::dense::parts::reducer::{Cursor, Partial, Reducer};
use crate::dense::parts::unrolled::{combine_all, load_all, repeat, unroll};
use crate::simd::{self, VECTOR_BYTES};

/// Whether a window reads two adjacent runs of memory in turn, which prefetchers follow badly.
pub enum Alternation {
    None,
    /// Its first two rows of taps.
    Rows,
    /// Of four taps, the first two and the last two.
    Taps,
}

pub trait Window<const N: usize>: Copy {
    /// Whether a round hands something on to the next.
    const IS_CHAINED: bool = false;
    const ALTERNATION: Alternation = Alternation::None;

    fn new(nest: &Nest) -> Self;

    /// What the first round of a line is handed, if rounds are chained and the line does not start open.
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
    unsafe fn reduce<R: Reducer, const N: usize>(self, lanes: impl Lanes, src: Cursor) -> [Partial; N] {
        let mut partials = repeat(R::empty());
        unroll!(i < COUNT => {
            // SAFETY: the caller's promise.
            let tap = unsafe { load_all::<R, N>(lanes, src.skip(self.0[i]), VECTOR_BYTES) };
            partials = if i > 0 { combine_all::<R, N>(partials, tap) } else { tap };
        });
        partials
    }
}

/// Exactly `COUNT` taps, on a packed line. `IS_WIDE` is for four of them that each span many cache lines.
#[derive(Clone, Copy)]
pub struct Few<const COUNT: usize, const IS_WIDE: bool = false>(Offsets<COUNT>);

impl<const COUNT: usize, const IS_WIDE: bool, const N: usize> Window<N> for Few<COUNT, IS_WIDE> {
    const ALTERNATION: Alternation = if IS_WIDE && COUNT == 4 { Alternation::Taps } else { Alternation::None };

    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        Self(Offsets::every(nest.taps, 1))
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; N] {
        // SAFETY: the caller's promise.
        unsafe { self.0.reduce::<R, N>(Packed, src) }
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
            let (mut partials, [mut offset, end]) = (load_all::<R, N>(self.lanes, src, L::DISTANCE), self.others);
            while offset != end {
                partials = combine_all::<R, N>(partials, load_all::<R, N>(self.lanes, src.skip(*offset), L::DISTANCE));
                offset = offset.add(1);
            }
            partials
        }
    }
}

/// Stride 2 over units of `UNIT` bytes, with `ROWS` rows of `ROW_LEN` adjacent taps: 2 or 3. Rows are combined first,
/// as whole vectors, so only their result is shuffled into even and odd units. Of three taps, the first is the last
/// of the window before, and the cursor is at the second.
#[derive(Clone, Copy)]
pub struct Pairs<const UNIT: usize, const ROWS: usize, const ROW_LEN: usize>(Offsets<ROWS>);

impl<const UNIT: usize, const ROWS: usize, const ROW_LEN: usize> Window<1> for Pairs<UNIT, ROWS, ROW_LEN> {
    const IS_CHAINED: bool = ROW_LEN == 3;
    const ALTERNATION: Alternation = if ROWS > 1 { Alternation::Rows } else { Alternation::None };

    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        Self(Offsets::every(nest.taps, ROW_LEN))
    }

    #[inline(always)]
    unsafe fn start<R: Reducer>(self, src: Cursor) -> Partial {
        // SAFETY: these are taps of the first position.
        unsafe { self.0.reduce::<R, 1>(Single::<UNIT>, src.skip(UNIT.wrapping_neg()))[0] }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, carry: &mut Partial) -> [Partial; 1] {
        // SAFETY: these are the last two taps of each row of each position.
        let [low, high] = unsafe { self.0.reduce::<R, 2>(Packed, src) };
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
