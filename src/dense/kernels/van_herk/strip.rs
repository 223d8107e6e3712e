//! The loop of the kernel: it follows the steps down one strip of a few vectors.

use super::steps::Step;
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Lanes;
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::unrolled::{combine_all, load_all, repeat, store_all, unroll};
use crate::simd::VECTOR_BYTES;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub steps: &'a [Step],
    pub tap_step: usize,
    pub dst_step: usize,
    /// For a strip across lines: from one line to the next, in the source and the destination.
    pub apart: [usize; 2],
    /// Sums start a new chain after this many taps, so that errors grow with the root of the window's size.
    pub chain: usize,
}

/// Takes the source, the destination and the room for suffixes. It keeps no alarm.
pub type Strip = unsafe fn(&Line, Cursor, Cursor, Cursor);

/// A reduction that grows by a tap at a time, in several chains if `CHAINS`.
struct Running<const N: usize, const CHAINS: bool> {
    recent: [Partial; N],
    /// The chains that are full.
    older: [Partial; N],
    room: usize,
}

impl<const N: usize, const CHAINS: bool> Running<N, CHAINS> {
    #[inline(always)]
    fn new<R: Reducer>(chain: usize) -> Self {
        Self { recent: repeat(R::empty()), older: repeat(R::empty()), room: chain }
    }

    #[inline(always)]
    fn advance<R: Reducer>(&mut self, recent: [Partial; N], chain: usize) {
        self.recent = recent;
        self.room -= usize::from(CHAINS && R::ROUNDS);
        if CHAINS && R::ROUNDS && self.room == 0 {
            *self = Self { older: self.total::<R>(), ..Self::new::<R>(chain) };
        }
    }

    #[inline(always)]
    fn total<R: Reducer>(&self) -> [Partial; N] {
        if CHAINS && R::ROUNDS { combine_all::<R, N>(self.older, self.recent) } else { self.recent }
    }
}

/// Without `CHAINS`, a sum is one chain however long it is. With `ACROSS`, each vector is of another line.
///
/// # Safety
/// `N` vectors of these lanes are readable at each tap, and writable at each destination and suffix.
pub unsafe fn strip<R: Reducer, L: Lanes, const N: usize, const CHAINS: bool, const ACROSS: bool>(
    line: &Line,
    src: Cursor,
    dst: Cursor,
    suffixes: Cursor,
) {
    let (lanes, Line { steps, tap_step, dst_step, apart, chain }) = (L::new(0), *line);
    let [src_apart, dst_apart] = if ACROSS { apart } else { repeat(VECTOR_BYTES) };
    let (mut prefix, mut reached) = (Running::<N, CHAINS>::new::<R>(chain), src);
    // SAFETY: the caller's promise.
    unsafe {
        let load = |from| load_all::<R, N>(lanes, from, src_apart);
        store_all::<R, N>(lanes, suffixes, repeat(R::empty()));
        for step in steps {
            let mut stored = suffixes.skip(step.suffix);
            if step.pivot != Step::STAYS {
                (prefix, reached) = (Running::new::<R>(chain), src.skip(step.pivot));
                let (mut suffix, mut tap, mut to) = (Running::<N, CHAINS>::new::<R>(chain), reached, suffixes);
                while to.values != stored.values {
                    (tap, to) = (tap.skip(tap_step.wrapping_neg()), to.skip(N * lanes.reach()));
                    suffix.advance::<R>(combine_all::<R, N>(load(tap), suffix.recent), chain);
                    store_all::<R, N>(lanes, to, suffix.total::<R>());
                }
            }
            while reached.values != src.skip(step.end).values {
                prefix.advance::<R>(combine_all::<R, N>(prefix.recent, load(reached)), chain);
                reached = reached.skip(tap_step);
            }
            // A prefix that does not grow takes in the empty suffix, which spares the loop a branch.
            let Step { dst: [first, last], shrinkage, growth, .. } = *step;
            let (mut tap, mut to, last) =
                (if growth > 0 { reached } else { suffixes }, dst.skip(first), dst.skip(last));
            let apart = if growth > 0 { src_apart } else { VECTOR_BYTES };
            loop {
                let results = combine_all::<R, N>(load_all::<R, N>(lanes, stored, VECTOR_BYTES), prefix.total::<R>());
                unroll!(i < N => R::store(lanes, to.add(i * dst_apart), results[i]));
                if to.values == last.values {
                    break;
                }
                prefix.advance::<R>(combine_all::<R, N>(prefix.recent, load_all::<R, N>(lanes, tap, apart)), chain);
                (tap, to, stored) = (tap.skip(growth), to.skip(dst_step), stored.skip(shrinkage.wrapping_neg()));
            }
            reached = if growth > 0 { tap } else { reached };
        }
    }
}
