//! Windows that are one long run of adjacent cells, such as the bins of a waveform. It does one window at a time, by
//! halves, so that the rounding of a sum grows with the logarithm of its length.
//!
//! ```text
//! src     a0 a1 a2 a3 | a4 a5 a6 a7 | …      whole vectors are combined,
//! result  a                                  and then the lanes of the last
//!
//! for each position:
//!     dst[position] = combine(src[start(position) + tap] for tap in 0..taps)
//! ```

use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Single;
use crate::dense::parts::nest::Nest;
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Run, Window, rounds};
use crate::dense::parts::runs::{fold, reduce_run};
use crate::simd::{Unit, VECTOR_BYTES};

pub struct Kernel {
    run: Run,
    cell_bytes: usize,
}

impl Kernel {
    /// It takes taps out of order, which labels do not allow.
    pub const fn new<R: Reducer>() -> Option<Self> {
        if R::LABELLED {
            return None;
        }
        Some(Self { run: rounds::<R, LongRun, Single<R::Cell>, 1>, cell_bytes: R::Cell::BYTES })
    }

    pub fn fits(&self, block: &Block) -> bool {
        block.has_contiguous_windows(self.cell_bytes) && block.taps.count * self.cell_bytes >= VECTOR_BYTES
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        block.choose_line(1);
        Arranged::even(self.run, self.cell_bytes, 1, Order::Any)
    }
}

#[derive(Clone, Copy)]
struct LongRun {
    taps: usize,
}

impl Window<1> for LongRun {
    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        Self { taps: nest.taps.count }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 1] {
        // SAFETY: these are the window's taps.
        let mut total = unsafe { reduce_run::<R>(src, self.taps * R::Cell::BYTES) };
        for _ in 0..R::Cell::LANES.ilog2() {
            total = fold::<R>(total, total);
        }
        [total]
    }
}
