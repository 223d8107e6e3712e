//! Windows that are one run of adjacent cells, from one vector long to 32: global pooling with the channels first.
//! Each of four windows (two of float64) has a vector to itself until the end.
//!
//! ```text
//! window a   a0 a1 a2 a3 | a4 a5 a6 a7 | …   ->   a a a a  \
//! window b   b0 b1 b2 b3 | b4 b5 b6 b7 | …   ->   b b b b   > folded to   a b c d
//! …                                                        /
//!
//! for each position:
//!     dst[position] = combine(src[start(position) + tap] for tap in 0..taps)
//! ```

use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::{Packed, Spaced};
use crate::dense::parts::nest::{Nest, Taps};
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Run, Window, rounds};
use crate::dense::parts::runs::{fold, head_of, mask_of_first, without_overlap};
use crate::dense::parts::unrolled::{combine_all, load_all, unroll};
use crate::simd::{self, Unit, VECTOR_BYTES};

pub struct Kernel {
    run: Run,
    cell_bytes: usize,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        let run = match (!R::LABELLED, R::Cell::LANES) {
            (true, 2) => rounds::<R, Runs<2>, Spaced<R::Cell>, 1>,
            (true, 4) => rounds::<R, Runs<4>, Spaced<R::Cell>, 1>,
            _ => return None,
        };
        Some(Self { run, cell_bytes: R::Cell::BYTES })
    }

    pub fn fits(&self, block: &Block) -> bool {
        block.has_contiguous_windows(self.cell_bytes)
            && (VECTOR_BYTES..=Taps::LISTED * VECTOR_BYTES).contains(&(block.taps.count * self.cell_bytes))
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        let lanes = VECTOR_BYTES / self.cell_bytes;
        block.choose_line(lanes);
        if block.taps.count >= 8 * lanes {
            block.stream_each_lane(lanes);
        }
        Arranged::even(self.run, self.cell_bytes, lanes, Order::Any)
    }
}

#[derive(Clone, Copy)]
struct Runs<const LANES: usize> {
    distance: usize,
    bytes: usize,
    head_mask: simd::Vector,
}

impl<const LANES: usize> Window<1> for Runs<LANES> {
    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        let bytes = nest.taps.count * (VECTOR_BYTES / LANES);
        Self { distance: nest.line.src_step, bytes, head_mask: mask_of_first(head_of(bytes)) }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 1] {
        // SAFETY: every vector lies between the first tap of a position and its last.
        let load = |offset| unsafe { load_all::<R, LANES>(Packed, src.skip(offset), self.distance) };
        let (mut windows, mut offset) = (load(0), head_of(self.bytes));
        unroll!(i < LANES => windows[i] = without_overlap::<R>(windows[i], self.head_mask));
        let in_fours = self.bytes - (self.bytes - offset) % (4 * VECTOR_BYTES);
        while offset != in_fours {
            unroll!(i < LANES => {
                // SAFETY: as above.
                let [a, b, c, d] = unsafe { load_all::<R, 4>(Packed, src.skip(offset + i * self.distance), VECTOR_BYTES) };
                windows[i] = R::combine(windows[i], R::combine(R::combine(a, b), R::combine(c, d)));
            });
            offset += 4 * VECTOR_BYTES;
        }
        while offset != self.bytes {
            windows = combine_all::<R, LANES>(windows, load(offset));
            offset += VECTOR_BYTES;
        }
        // Each fold halves the lanes of a window, and puts twice as many windows in a vector.
        let first_two = fold::<R>(windows[0], windows[1]);
        [if LANES == 2 { first_two } else { fold::<R>(first_two, fold::<R>(windows[LANES - 2], windows[LANES - 1])) }]
    }
}
