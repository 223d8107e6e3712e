//! 2×2 windows over pixels of some hundreds of channels. Two such pixels are read in turn, a few vectors of each,
//! which prefetchers follow badly; so this touches the cache lines of the next windows in order.
//!
//! ```text
//! row 0   | tap 0: channels … | tap 1: channels … | next window …
//! row 1   | tap 2: channels … | tap 3: channels … | next window …
//!           ^ read              ^ read              ^ touched, at twice the pace
//!
//! for each channel:
//!     dst[channel] = combine(tap0[channel], tap1[channel], tap2[channel], tap3[channel])
//! ```

use super::any_taps::one_vector;
use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::Nest;
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Alternation, Arranged, Offsets, Run, Window, rounds};

const VECTORS: usize = 2;

pub struct Kernel {
    main: Run,
    rest: Run,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if !R::IS_TUNED {
            return None;
        }
        Some(Self { main: rounds::<R, LookingAhead, Packed, VECTORS>, rest: one_vector::<R>() })
    }

    /// Narrower pixels are read nearly in order, and wider ones are each a stream of their own.
    pub fn fits(&self, Block { taps, span, .. }: &Block) -> bool {
        (taps.count, taps.row_len, taps.row_step) == (4, 2, *span) && (512..2048).contains(span)
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        Arranged::packed(block, self.main, VECTORS, self.rest, Order::Any)
    }
}

#[derive(Clone, Copy)]
struct LookingAhead(Offsets<4>);

impl Window<VECTORS> for LookingAhead {
    const ALTERNATION: Alternation = Alternation::Taps;

    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        Self(Offsets::every(nest.taps, 1))
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; VECTORS] {
        // SAFETY: the caller's promise.
        unsafe { self.0.reduce::<R, VECTORS>(Packed, src) }
    }
}
