//! What is done with the cells of a window, and the loops that are compiled for it.

use super::cells::Windows;
use super::lanes::{Lanes, store_first};
use super::merge::Merge;
use super::source::{MASK, NAN, NONE, Source, VALUE};
use super::steps::Step;
use super::{runs, steps};
use crate::simd::{self, VECTOR_BYTES, Vector};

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
    /// Whether `start` needs a value of each window, such as its mean.
    const IS_SEEDED: bool = false;

    /// The state of no cell. Each lane of `seeds` has the value for its own window and channel.
    fn start(seeds: Vector) -> Self::State;
    /// Lanes that are `absent` must change nothing, whatever they hold.
    fn step(state: Self::State, cells: Vector, absent: Vector) -> Self::State;
    fn join(a: Self::State, b: Self::State) -> Self::State;
    /// Puts an entry for each lane in each plane. One that only tells of missing cells may be left out unless `has_gaps`.
    fn spill(state: Self::State, has_gaps: bool, to: &mut impl Planes);
}

pub trait Planes {
    /// Writes the `nth` vector of the entries for one vector of cells. For two cells, half a vector may be all of them.
    fn put(&mut self, plane: usize, nth: usize, entries: Vector);
}

/// A part of a batch that takes no more than `Reducer::MOST_STEPS`, and where its results go.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub source: &'a Source<'a>,
    /// The bits to flip in each cell that has been tested for being missing.
    pub flip: Vector,
    pub windows: Windows<'a>,
    /// The byte of a wide pixel at which each vector starts.
    pub column: usize,
    /// What the loop of that name reads of each window.
    pub steps: &'a [Step],
    pub runs: runs::Runs,
    /// The entries that a window has in each plane.
    pub entries: usize,
    /// For a seeded reducer, a cell for each output, and 16 bytes more.
    pub seeds: *const u8,
    /// The first window's entries for this column.
    pub planes: [*mut u8; MOST_PLANES],
}

impl Work<'_> {
    /// # Safety
    /// It has that window.
    #[inline(always)]
    pub unsafe fn start<R: Reducer>(&self, window: usize) -> R::State {
        if !R::IS_SEEDED {
            return R::start(simd::zeros());
        }
        // SAFETY: the caller's promise.
        let seeds = unsafe { simd::load(self.seeds.add(window * self.source.pixel_bytes + self.column)) };
        R::start(simd::swizzle(seeds, self.source.pixel_places))
    }

    /// # Safety
    /// Each plane has room for 16 entries from the window's first on.
    #[inline(always)]
    pub unsafe fn spill<R: Reducer, const GAPS: u8>(&self, state: R::State, window: usize) {
        struct To<'a, R>(&'a [*mut u8; MOST_PLANES], usize, std::marker::PhantomData<R>);
        impl<R: Reducer> Planes for To<'_, R> {
            #[inline(always)]
            fn put(&mut self, plane: usize, nth: usize, entries: Vector) {
                let bytes = R::PLANES[plane].bytes();
                assert!(nth < bytes);
                // SAFETY: `spill` was promised room for as many vectors as an entry has bytes.
                unsafe {
                    let to = self.0[plane].add(self.1 * bytes).add(nth * VECTOR_BYTES);
                    store_first(to, entries, (VECTOR_BYTES / R::Cell::BYTES * bytes).min(VECTOR_BYTES))
                }
            }
        }
        R::spill(state, GAPS != NONE, &mut To::<R>(&self.planes, window * self.entries, std::marker::PhantomData));
    }
}

type Loop = unsafe fn(&Work);

/// A reducer as a value, so that the code that plans with it is compiled once.
pub struct Fold {
    pub(super) cell_bytes: usize,
    pub(super) planes: &'static [Merge],
    pub(super) most_steps: usize,
    pub(super) is_seeded: bool,
    /// For each kind of `Gaps`.
    pub(super) runs: [Loop; 4],
    pub(super) steps: [Loop; 4],
}

impl Fold {
    pub const fn of<R: Reducer>() -> Self {
        macro_rules! for_each_kind {
            ($module:ident) => {
                [
                    $module::run::<R, NONE>,
                    $module::run::<R, VALUE>,
                    if R::Cell::IS_FLOAT { $module::run::<R, NAN> } else { $module::run::<R, VALUE> },
                    $module::run::<R, MASK>,
                ]
            };
        }
        assert!(R::PLANES.len() <= MOST_PLANES);
        Self {
            cell_bytes: R::Cell::BYTES,
            planes: R::PLANES,
            most_steps: R::MOST_STEPS,
            is_seeded: R::IS_SEEDED,
            runs: for_each_kind!(runs),
            steps: for_each_kind!(steps),
        }
    }
}
