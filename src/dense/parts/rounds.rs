//! The loop that most block kernels share. A kernel supplies a `Window`, which is the body of one round.

use super::blocks::{Block, Coverage, Order};
use super::cursor::Cursor;
use super::lanes::Lanes;
use super::nest::{Nest, Taps, for_each_row};
use super::reducer::{Partial, Reducer};
use super::unrolled::{combine_all, load_all, repeat, store_all, unroll};
use crate::simd::{self, VECTOR_BYTES};

/// Does one nest, from its first source to its first destination. Returns whether the reducer's alarm rang.
pub type Run = unsafe fn(&Nest, Cursor, Cursor) -> bool;

/// What a kernel answers once it has arranged a block: its loops, and how they cover the block.
pub struct Arranged {
    pub main: Run,
    /// For the end of a line, which is too short for a round of `main`.
    pub rest: Run,
    pub coverage: Coverage,
}

impl Arranged {
    /// One loop does the whole line, `width` positions of `part` bytes a round.
    pub fn even(run: Run, part: usize, width: usize, order: Order) -> Self {
        Self { main: run, rest: run, coverage: Coverage::even(part, width, order) }
    }

    /// Makes the span the line. `main` does `vectors` of it a round, and `rest` one.
    pub fn packed(block: &mut Block, main: Run, vectors: usize, rest: Run, order: Order) -> Self {
        block.unroll_span();
        let (main_width, rest_width) = (vectors * VECTOR_BYTES, VECTOR_BYTES);
        Self { main, rest, coverage: Coverage { part: block.span, main_width, rest_width, order } }
    }
}

pub trait Window<const N: usize>: Copy {
    /// Whether a round hands something on to the next.
    const IS_CHAINED: bool = false;
    /// Whether it reads its first two rows of taps in turn, which prefetchers follow badly.
    const ALTERNATES: bool = false;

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
pub struct Offsets<const COUNT: usize>([usize; COUNT]);

impl<const COUNT: usize> Offsets<COUNT> {
    #[inline(always)]
    pub fn every(taps: &Taps, nth: usize) -> Self {
        debug_assert_eq!(taps.count, COUNT * nth);
        let mut offsets = repeat(0);
        unroll!(i < COUNT => offsets[i] = if i > 0 { taps.offsets[i * nth] } else { 0 });
        Self(offsets)
    }

    /// # Safety
    /// `N` vectors are readable at each offset.
    #[inline(always)]
    pub unsafe fn reduce<R: Reducer, const N: usize>(self, lanes: impl Lanes, src: Cursor) -> [Partial; N] {
        let mut partials = repeat(R::empty());
        unroll!(i < COUNT => {
            // SAFETY: the caller's promise.
            let tap = unsafe { load_all::<R, N>(lanes, src.skip(self.0[i]), VECTOR_BYTES) };
            partials = if i > 0 { combine_all::<R, N>(partials, tap) } else { tap };
        });
        partials
    }
}

/// Runs `W` on `N` vectors a round, and stores them in lanes `Out`.
///
/// # Safety
/// The cursors are at the nest's first source and destination. Its line suits `W` and `Out`, and its taps suit `W`.
/// For a chained `W`, `src` is at the second tap, and the inner loop is the line.
pub unsafe fn rounds<R: Reducer, W: Window<N>, Out: Lanes, const N: usize>(
    nest: &Nest,
    src: Cursor,
    dst: Cursor,
) -> bool {
    let Nest { inner, middle, .. } = *nest;
    let (window, out) = (W::new(nest), Out::new(nest.line.dst_step));
    let (divides, divisor) = R::division(nest.divisor);
    let line_bytes = inner.len.wrapping_mul(inner.dst_step);
    // Going twice as fast as the line, the look ahead ends within the second of the two runs. Short rows need none.
    let Taps { offsets, row_len, .. } = nest.taps;
    let row_bytes = inner.len.wrapping_mul(inner.src_step);
    let looks_ahead = W::ALTERNATES && (256..=offsets[*row_len]).contains(&row_bytes);
    let ahead_step = if looks_ahead { 2 * inner.src_step } else { 0 };
    let mut alarm = simd::zeros();
    for_each_row!(nest, src, dst, |mut from, mut to, rows_left| {
        let (mut ahead, end) = (from.skip(rows_left.min(2) * middle.src_step), to.skip(line_bytes).values);
        // SAFETY: every position is one of the nest's, whose taps the caller vouches for. The bound on `row_bytes`
        // keeps the look ahead between the taps of one of its lines.
        unsafe {
            let mut carry = R::empty();
            if W::IS_CHAINED && !nest.starts_open {
                carry = window.start::<R>(from);
                alarm = R::watch(alarm, carry.side);
            }
            loop {
                if W::ALTERNATES {
                    // Wasm has no prefetch, so this reads a byte of each cache line of later rows, in order.
                    ahead.checked(1).read_volatile();
                    ahead = ahead.skip(ahead_step);
                }
                let mut results = window.reduce::<R>(from, &mut carry);
                if divides {
                    // Or else the compiler would divide anyway, and choose afterwards.
                    let divisor = if N == 1 { (&raw const divisor).read_volatile() } else { divisor };
                    unroll!(i < N => results[i] = R::finish(results[i], divisor));
                }
                store_all::<R, N>(out, to, results);
                let mut sides = results[0].side;
                unroll!(i < N => sides = if i > 0 { R::watch(sides, results[i].side) } else { sides });
                alarm = R::watch(alarm, sides);
                (from, to) = (from.skip(inner.src_step), to.skip(inner.dst_step));
                if to.values == end {
                    break;
                }
            }
        }
    });
    R::rings(alarm)
}
