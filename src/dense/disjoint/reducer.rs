//! What is done with the cells of a window.

use super::lanes::Lanes;
use super::merge::Merge;
use crate::simd::Vector;

pub const MOST_PLANES: usize = 4;

/// Accumulates vectors of cells, lane by lane. Each of its accumulators ends in a *plane*: an array with an entry for
/// each lane, which may be wider than a cell.
pub trait Reducer {
    type Cell: Lanes;
    type State: Copy;
    /// How two entries of each plane are joined.
    const PLANES: &[Merge];
    /// The steps that a state can take, those of states joined to it included.
    const MOST_STEPS: usize;
    /// Whether it is much used on small windows, so that the loop for those is worth its download.
    const HAS_STEPS: bool = !Self::IS_SEEDED;
    /// Whether bits of its cells are ever flipped.
    const FLIPS: bool = true;
    /// Whether `start` needs a value of each window, such as its mean.
    const IS_SEEDED: bool = false;

    /// The state of no cell. Each lane of `seeds` has the value for its own window and channel.
    fn start(seeds: Vector) -> Self::State;
    /// Lanes that are `absent` must change nothing, whatever they hold.
    fn step(state: Self::State, cells: Vector, absent: Vector) -> Self::State;
    fn join(a: Self::State, b: Self::State) -> Self::State;
    /// Puts an entry for each lane in each plane. One that only tells of missing cells may be left out if there are
    /// no `gaps`.
    fn spill(state: Self::State, gaps: u8, to: &mut impl Planes);
}

pub trait Planes {
    /// Writes the `nth` vector of the entries for one vector of cells. For two cells, they may be half a vector.
    fn put(&mut self, plane: usize, nth: usize, entries: Vector);
}
