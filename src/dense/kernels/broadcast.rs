//! A line of cells that all have the same taps, as in the gradient of an average over a wide window.
//!
//! ```text
//! src     a
//! dst     a a a a | a a a a …
//!
//! value = combine(src[offset] for offset in taps)
//! for each position:
//!     dst[position] = value
//! ```

use super::any_taps::Listed;
use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::lanes::{Packed, Single};
use crate::dense::parts::nest::Taps;
use crate::dense::parts::reducer::Reducer;
use crate::dense::parts::rounds::{Arranged, Run, rounds};
use crate::simd::{Unit, VECTOR_BYTES};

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
        Some(Self { run: rounds::<R, Listed<Single<R::Cell>>, Packed, 1>, cell_bytes: R::Cell::BYTES })
    }

    pub fn fits(&self, block: &Block) -> bool {
        let cell = self.cell_bytes;
        block.span == cell
            && block.taps.count <= Taps::LISTED
            && block.line_steps(VECTOR_BYTES / cell) == Some((0, cell))
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        let lanes = VECTOR_BYTES / self.cell_bytes;
        block.choose_line(lanes);
        Arranged::even(self.run, self.cell_bytes, lanes, Order::Any)
    }
}
