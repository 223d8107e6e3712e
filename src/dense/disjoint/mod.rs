//! Pooling for windows that do not overlap: kernels at or beyond their stride, global windows, bins and edges.
//!
//! ```text
//! for each window and channel:
//!     result = reduce(cell for cell in window if it is present)
//! ```
//!
//! Each cell is read in its own type, and is tested and counted in registers. A tile's `Cells` are cut into *batches*
//! of windows that stay in the cache. A `Reducer` takes a batch down to a few partial results for each window, in one
//! of two loops, `steps` or `runs`, and `merge` joins those. Winners are found by a second look at the batch, in
//! `locate`.
//!
//! Few copies of each loop are compiled: one for each type of lane and kind of gap. Signed and unsigned cells share
//! theirs, as do max and min, since flipping some bits of each cell turns one into the other.

pub mod batch;
mod batching;
mod cells;
mod compare;
mod extremes;
pub mod fold;
pub mod lanes;
mod locate;
mod mask;
mod means;
pub mod merge;
mod pixels;
pub mod reducer;
mod runs;
mod source;
mod steps;
mod summing;
pub mod sums;
mod work;

pub use batching::LEAST_IN_A_ROW;
pub use cells::Cells;
pub use extremes::Extreme;
pub(crate) use lanes::with_lanes;
pub use locate::Winners;
pub use mask::Mask;
pub use means::Mean;
pub use pixels::suits_pixels;
pub use sums::most_summed_taps;

use super::Choice;
use crate::geometry::Plan;
use crate::runtime::memory::Scratch;

/// The loops read the pixels of a window's row as one run of cells.
pub fn fits(plan: &Plan) -> bool {
    plan.is_disjoint() && plan.axes[2].windows.dilation == 1 && Choice::disjoint.is_taken()
}

/// The scratch space for tiles of `inner` channels, if `planes` of results are alive at once: `Batch::extremes` has 2,
/// `Batch::means` 4, and a `Fold` those that it lists. With a mask, `Cells::new` also takes a buffer the size of the
/// tile.
pub fn scratch_bytes(inner: usize, planes: usize) -> u64 {
    planes as u64 * Scratch::room_for(16 * batch::room(inner) as u64) + (20 << 10)
}
