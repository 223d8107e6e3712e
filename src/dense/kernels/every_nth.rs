//! Any window at stride 2 or 3 over single cells of 4 bytes. A tap takes two loads and a shuffle, not four loads.
//!
//! ```text
//! src     a . . b . . c . . d
//! loads   [-----]     [-----]
//! tap     a b c d
//!
//! for each position:
//!     dst[position] = combine(src[stride * position + offset] for offset in taps)
//! ```

use super::any_taps::Listed;
use crate::dense::parts::blocks::{Block, Coverage, Order};
use crate::dense::parts::lanes::{Every, Packed};
use crate::dense::parts::nest::Taps;
use crate::dense::parts::reducer::Reducer;
use crate::dense::parts::rounds::{Arranged, Run, rounds};

const CELL: usize = 4;
const LANES: usize = 4;

pub struct Kernel {
    stride2: Loops,
    stride3: Loops,
}

#[derive(Clone, Copy)]
struct Loops {
    main: Run,
    rest: Run,
}

const fn loops<R: Reducer, const STRIDE: usize>() -> Loops {
    Loops { main: rounds::<R, Listed<Every<STRIDE>>, Packed, 2>, rest: rounds::<R, Listed<Every<STRIDE>>, Packed, 1> }
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if !R::IS_TUNED {
            return None;
        }
        Some(Self { stride2: loops::<R, 2>(), stride3: loops::<R, 3>() })
    }

    /// Two vectors of adjacent taps or more are better read as they lie.
    pub fn fits(&self, block: &Block) -> bool {
        let (line, count) = (block.loops[0], block.taps.count);
        (block.span, line.dst_step) == (CELL, CELL)
            && (line.src_step == 2 * CELL || line.src_step == 3 * CELL)
            && line.len >= LANES
            && count <= Taps::LISTED
            && !(block.has_contiguous_windows(CELL) && count >= 2 * LANES)
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        let Loops { main, rest } = if block.loops[0].src_step == 2 * CELL { self.stride2 } else { self.stride3 };
        let coverage = Coverage { part: CELL, main_width: 2 * LANES, rest_width: LANES, order: Order::Any };
        Arranged { main, rest, coverage }
    }
}
