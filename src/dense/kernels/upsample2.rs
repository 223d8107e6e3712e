//! The gradient of an average over windows of two, with the channels first: each source goes to two adjacent cells.
//!
//! ```text
//! src     a b c d
//! dst     a a b b | c c d d
//!
//! for each position:
//!     dst[2 * position] = dst[2 * position + 1] = src[position]
//! ```

use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::Nest;
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Run, Window, rounds};
use crate::simd::{self, Unit, VECTOR_BYTES};

pub struct Kernel {
    run: Run,
    cell_bytes: usize,
}

impl Kernel {
    /// Only sums go backward.
    pub const fn new<R: Reducer>() -> Option<Self> {
        if !R::ROUNDS {
            return None;
        }
        Some(Self { run: rounds::<R, Doubled, Packed, 2>, cell_bytes: R::Cell::BYTES })
    }

    pub fn fits(&self, block: &Block) -> bool {
        let ([pair, line, ..], cell) = (&block.loops, self.cell_bytes);
        (block.taps.count, block.span) == (1, cell)
            && (pair.len, pair.src_step, pair.dst_step) == (2, 0, cell)
            && (line.src_step, line.dst_step) == (cell, 2 * cell)
            && line.len * cell >= VECTOR_BYTES
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        block.absorb_loop();
        Arranged::even(self.run, block.span, VECTOR_BYTES / block.span, Order::Any)
    }
}

#[derive(Clone, Copy)]
struct Doubled;

impl Window<2> for Doubled {
    #[inline(always)]
    fn new(_: &Nest) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 2] {
        // SAFETY: the caller's promise.
        let tap = unsafe { R::load(Packed, src) };
        let [low, high] = simd::zip::<R::Cell>(tap.value, tap.value);
        [Partial { value: low, ..tap }, Partial { value: high, ..tap }]
    }
}
