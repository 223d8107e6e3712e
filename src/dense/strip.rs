//! The kernel of a scan: about three operations a cell, however wide the windows are.
//!
//! This is van Herk's method, for any windows that move forward. A window is split at a pivot. The part before the
//! pivot is a suffix, and all of those are computed and stored when the pivot is set. The part after it is a prefix,
//! which grows. When a window starts past the pivot, the pivot moves to that window's end. Nothing is subtracted,
//! so no NaN or rounding error reaches a window that does not hold its cause.

use super::lanes::Lanes;
use super::reducer::{Cursor, Partial, Reducer};
use super::unrolled::{combine_all, load_all, repeat, store_all};
use crate::memory::Plain;
use crate::simd::VECTOR_BYTES;

/// One window of a scan, worked out ahead so that every strip only follows the list.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Step {
    /// The offset of the new pivot, or `Step::STAYS`.
    pub pivot: usize,
    /// The offset of the window's suffix among the stored ones. The empty suffix is at 0, and each further one has
    /// one more tap. When the pivot moves, all up to this one are computed.
    pub suffix: usize,
    /// The offset one tap past the window's last. The prefix grows up to it.
    pub end: usize,
    pub dst: usize,
}

impl Step {
    pub const STAYS: usize = usize::MAX;
}

// SAFETY: it is four numbers.
unsafe impl Plain for Step {}

/// The bytes of a stored suffix: enough for the widest strip.
pub const SUFFIX_BYTES: usize = 4 * VECTOR_BYTES;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub steps: &'a [Step],
    pub tap_step: usize,
    /// Sums start a new chain after this many taps, so that errors grow with the root of the window's size.
    pub chain: usize,
}

/// Takes the source, the destination and the room for suffixes. It keeps no alarm.
pub type Strip = unsafe fn(&Line, Cursor, Cursor, Cursor);

/// A reduction that grows by a tap at a time.
struct Running<const N: usize> {
    recent: [Partial; N],
    /// For sums: the chains that are full.
    older: [Partial; N],
    room: usize,
}

impl<const N: usize> Running<N> {
    #[inline(always)]
    fn new<R: Reducer>(chain: usize) -> Self {
        Self { recent: repeat(R::empty()), older: repeat(R::empty()), room: chain }
    }

    #[inline(always)]
    fn advance<R: Reducer>(&mut self, recent: [Partial; N], chain: usize) {
        self.recent = recent;
        self.room -= usize::from(R::ROUNDS);
        if R::ROUNDS && self.room == 0 {
            *self = Self { older: self.total::<R>(), ..Self::new::<R>(chain) };
        }
    }

    #[inline(always)]
    fn total<R: Reducer>(&self) -> [Partial; N] {
        if R::ROUNDS { combine_all::<R, N>(self.older, self.recent) } else { self.recent }
    }
}

/// # Safety
/// `N` vectors of these lanes are readable at each tap, and writable at each destination and suffix.
pub unsafe fn strip<R: Reducer, L: Lanes, const N: usize>(line: &Line, src: Cursor, dst: Cursor, suffixes: Cursor) {
    let (lanes, Line { steps, tap_step, chain }) = (L::new(0), *line);
    let (mut prefix, mut reached) = (Running::<N>::new::<R>(chain), 0);
    // SAFETY: the caller's promise.
    unsafe {
        store_all::<R, N>(lanes, suffixes, repeat(R::empty()));
        for step in steps {
            if step.pivot != Step::STAYS {
                let (mut suffix, mut tap, mut stored) = (Running::<N>::new::<R>(chain), step.pivot, 0);
                while stored != step.suffix {
                    (tap, stored) = (tap.wrapping_sub(tap_step), stored + SUFFIX_BYTES);
                    let earlier = load_all::<R, N>(lanes, src.skip(tap), VECTOR_BYTES);
                    suffix.advance::<R>(combine_all::<R, N>(earlier, suffix.recent), chain);
                    store_all::<R, N>(lanes, suffixes.skip(stored), suffix.total::<R>());
                }
                (prefix, reached) = (Running::new::<R>(chain), step.pivot);
            }
            while reached != step.end {
                let later = load_all::<R, N>(lanes, src.skip(reached), VECTOR_BYTES);
                prefix.advance::<R>(combine_all::<R, N>(prefix.recent, later), chain);
                reached = reached.wrapping_add(tap_step);
            }
            let suffix = load_all::<R, N>(lanes, suffixes.skip(step.suffix), VECTOR_BYTES);
            store_all::<R, N>(lanes, dst.skip(step.dst), combine_all::<R, N>(suffix, prefix.total::<R>()));
        }
    }
}
