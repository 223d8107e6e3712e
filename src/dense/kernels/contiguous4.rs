//! Windows of four adjacent cells of 4 bytes, which abut: each is one vector.
//!
//! ```text
//! src     a0 a1 a2 a3 | b0 b1 b2 b3 | c0 c1 c2 c3 | d0 d1 d2 d3
//! folded  a  a  b  b  | c  c  d  d
//! result  a  b  c  d
//!
//! for each position:
//!     dst[position] = combine(src[4 * position + tap] for tap in 0..4)
//! ```

use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::Nest;
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Run, Window, rounds};
use crate::dense::parts::runs::fold;
use crate::dense::parts::unrolled::load_all;
use crate::simd::VECTOR_BYTES;

const CELL: usize = 4;
const LANES: usize = 4;

pub struct Kernel {
    run: Run,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if !R::IS_TUNED {
            return None;
        }
        Some(Self { run: rounds::<R, Quads, Packed, 1> })
    }

    pub fn fits(&self, block: &Block) -> bool {
        block.taps.count == LANES
            && block.has_contiguous_windows(CELL)
            && block.line_steps(LANES) == Some((VECTOR_BYTES, CELL))
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        block.choose_line(LANES);
        Arranged::even(self.run, CELL, LANES, Order::Any)
    }
}

#[derive(Clone, Copy)]
struct Quads;

impl Window<1> for Quads {
    #[inline(always)]
    fn new(_: &Nest) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 1] {
        // SAFETY: each vector is one position's window.
        let [a, b, c, d] = unsafe { load_all::<R, 4>(Packed, src, VECTOR_BYTES) };
        [fold::<R>(fold::<R>(a, b), fold::<R>(c, d))]
    }
}
