//! What the two loops are given.

use super::lanes::{Lanes, store_first};
use super::reducer::{MOST_PLANES, Planes, Reducer};
use super::source::{NAN, NONE, Source, VALUE};
use crate::dtype::Plain;
use crate::simd::{self, VECTOR_BYTES, Vector};

#[derive(Clone, Copy)]
pub struct Window {
    /// Its first pixel, among those of the tile.
    pub first: usize,
    /// The same pixel's position in its plane of the whole tensor.
    pub position: usize,
    pub width: usize,
}

// SAFETY: it is three numbers.
unsafe impl Plain for Window {}

/// Windows that are `listed`, or else are like the `first`, one every `stride` pixels.
#[derive(Clone, Copy)]
pub struct Windows<'a> {
    pub count: usize,
    pub listed: &'a [Window],
    pub first: Window,
    pub stride: usize,
}

impl Windows<'_> {
    #[inline(always)]
    pub fn get(&self, i: usize) -> Window {
        if let Some(window) = self.listed.get(i) {
            return *window;
        }
        let (Window { first, position, width }, passed) = (self.first, i * self.stride);
        Window { first: first + passed, position: position + passed, width }
    }
}

/// A vector of a window, by its distance from the first.
#[derive(Clone, Copy)]
pub struct Step {
    pub pixels: usize,
    pub bytes: usize,
    /// For each lane, whether it lies beyond the window; or to find a winner, the number of its tap.
    pub lanes: Vector,
}

// SAFETY: it is made of numbers.
unsafe impl Plain for Step {}

/// Some rows of each window, and of those a stretch. All is in pixels.
#[derive(Clone, Copy, Default)]
pub struct Runs {
    /// From a window's first pixel to the first that is read.
    pub origin: usize,
    pub rows: usize,
    pub pitch: usize,
    /// It skips so many of each row, and then takes at most so many.
    pub skipped: usize,
    pub taken: usize,
}

/// A part of a batch that takes no more than `Reducer::MOST_STEPS`, and where its results go.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub source: Source<'a>,
    /// The bits to flip in each cell that has been tested for being missing.
    pub flip: Vector,
    pub windows: Windows<'a>,
    /// The byte of a wide pixel at which each vector starts.
    pub column: usize,
    /// What the loop of that name reads of each window. Steps count from the origin of `runs` too.
    pub steps: &'a [Step],
    pub runs: Runs,
    /// The entries that a window has in each plane.
    pub entries: usize,
    /// For a seeded reducer, a cell for each output, and 16 bytes more.
    pub seeds: *const u8,
    /// The first window's entries for this column.
    pub planes: [*mut u8; MOST_PLANES],
}

impl Work<'_> {
    /// Takes a vector of cells that starts in this pixel, but for the lanes `beyond` the window.
    ///
    /// # Safety
    /// `GAPS` is the kind of the cells, and the tile has that pixel.
    #[inline(always)]
    pub unsafe fn step<R: Reducer, const GAPS: u8>(
        &self,
        state: R::State,
        cells: Vector,
        pixel: usize,
        beyond: Vector,
    ) -> R::State {
        let flipped = if R::FLIPS { simd::xor(cells, self.flip) } else { cells };
        let absent = match GAPS {
            NONE => simd::zeros(),
            VALUE => R::Cell::equal(cells, self.source.ignore),
            // A reducer that looks for NaN too then shares the test.
            NAN => R::Cell::is_nan(flipped),
            // SAFETY: the caller's promise.
            _ => unsafe { self.source.masked(pixel) },
        };
        R::step(state, flipped, simd::or(absent, beyond))
    }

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
        R::spill(state, GAPS, &mut To::<R>(&self.planes, window * self.entries, std::marker::PhantomData));
    }
}
