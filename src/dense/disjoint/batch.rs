//! Some consecutive windows whose cells stay in the cache, and their way through the loops.

use super::cells::Cells;
use super::fold::Fold;
use super::reducer::MOST_PLANES;
use super::source::beyond;
use super::work::{Runs, Step, Windows, Work};
use crate::dense::Choice;
use crate::runtime::memory::Scratch;
use crate::simd::{VECTOR_BYTES, Vector};
use std::ops::Range;

/// The most partial results of a batch, unless one pixel has more channels.
pub(super) const ENTRIES: usize = 4096;

/// The most vectors in a table of steps. Any reducer can take so many.
const MOST_STEPS: usize = 64;

/// The entries in each half of a plane. The loops work on whole vectors, several at a time, and so run past the last.
pub(super) fn room(entries: usize) -> usize {
    entries.max(ENTRIES).next_multiple_of(VECTOR_BYTES) + 192
}

pub struct Batch<'a> {
    pub(super) cells: &'a Cells<'a>,
    pub(super) windows: Windows<'a>,
    pub(super) first_output: usize,
    /// The taps of each window in depth and in height. Without any, it has one slab of no rows.
    pub(super) slabs: usize,
    pub(super) rows: usize,
    pub(super) narrowest: usize,
    pub(super) widest: usize,
}

impl Batch<'_> {
    /// Its cells among the tile's results.
    #[inline(never)]
    pub fn outputs(&self) -> Range<usize> {
        let inner = self.cells.pass.inner;
        self.first_output * inner..(self.first_output + self.windows.count) * inner
    }

    /// Visits the start of each row of a window, counted from that of the first: in the tile, and in the tensor's
    /// plane. It stops once `visit` returns false.
    #[inline(always)]
    pub(super) fn for_each_row(&self, mut visit: impl FnMut(usize, usize) -> bool) {
        let [in_tile, in_plane] = self.cells.pitches;
        for slab in 0..self.slabs {
            for row in 0..self.rows {
                if !visit(slab * in_tile[0] + row * in_tile[1], slab * in_plane[0] + row * in_plane[1]) {
                    return;
                }
            }
        }
    }

    /// Whether the tile has the whole vector of the last step, in a window that starts at this pixel.
    pub(super) fn has_steps(&self, first: usize, steps: &[Step]) -> bool {
        let source = &self.cells.source;
        let bytes = source.pixel_bytes.max(VECTOR_BYTES);
        steps.last().is_some_and(|step| (first + step.pixels) * source.pixel_bytes + bytes <= source.cells.len())
    }

    /// Gives the first `planes` planes of a reducer. Each has an entry for each output, and then at least 16 more.
    /// `flip` is applied to each cell. A seeded reducer needs `seeds`, the bytes of a cell for each output.
    #[inline(never)]
    pub fn reduce<'s>(
        &self,
        fold: &Fold,
        planes: usize,
        flip: Vector,
        seeds: &[u8],
        scratch: &mut Scratch<'s>,
    ) -> [&'s mut [u8]; MOST_PLANES] {
        let (source, inner) = (&self.cells.source, self.cells.pass.inner);
        assert!(fold.cell_bytes == self.cells.dtype.bytes() && fold.most_steps >= MOST_STEPS);
        let mut buffers: [&mut [u8]; MOST_PLANES] = Default::default();
        for (buffer, merge) in buffers.iter_mut().zip(fold.planes) {
            *buffer = scratch.take(2 * room(inner) * merge.bytes());
        }
        let mut lent = scratch.lend();
        let (mut work, partials) = self.work(fold, flip, &mut lent);
        if fold.is_seeded {
            let bytes = self.windows.count * source.pixel_bytes;
            let padded = lent.take::<u8>(bytes + VECTOR_BYTES);
            padded[..bytes].copy_from_slice(seeds);
            work.seeds = padded.as_ptr();
        }
        let entries = work.windows.count * work.entries;
        assert!(entries + VECTOR_BYTES <= room(inner));

        let run = fold.steps.as_ref().filter(|_| !work.steps.is_empty()).unwrap_or(&fold.runs)[source.gaps as usize];
        let (steps, mut is_first) = (work.steps, true);
        self.for_each_part(fold, !steps.is_empty(), &mut |runs| {
            let steps_a_row = self.widest.div_ceil(source.pixels_a_step);
            (work.runs, work.steps) = (runs, &steps[..steps.len().min(runs.rows * steps_a_row)]);
            for column in source.columns() {
                work.column = column;
                for ((start, buffer), merge) in work.planes.iter_mut().zip(&mut buffers).zip(fold.planes) {
                    let half = if is_first { 0 } else { buffer.len() / 2 };
                    *start =
                        buffer.as_mut_ptr().wrapping_add(half + (column >> fold.cell_bytes.ilog2()) * merge.bytes());
                }
                // SAFETY: the windows are from `taps`, which checks them, and `work` has checked their steps. Each half
                // of a buffer has room for all entries.
                unsafe { run(&work) };
            }
            for (buffer, merge) in buffers.iter_mut().zip(fold.planes).take(if is_first { 0 } else { planes }) {
                merge.halves(buffer, entries);
            }
            is_first = false;
        });
        for (buffer, merge) in buffers.iter_mut().zip(fold.planes).take(planes) {
            *buffer = merge.windows(std::mem::take(buffer), self.windows.count, partials, inner);
        }
        buffers
    }

    /// Cuts the windows into parts that a state can take. There is at least one.
    fn for_each_part(&self, fold: &Fold, by_steps: bool, visit: &mut dyn FnMut(Runs)) {
        let ([slab_pitch, pitch], source) = (self.cells.pitches[0], &self.cells.source);
        if self.rows * self.widest == 0 {
            return visit(Runs::default());
        }
        // Each column of a wide pixel takes a trip of its own, so the part should stay in the nearest cache.
        let cached = if source.pixel_bytes > VECTOR_BYTES { (16 << 10) / source.pixel_bytes } else { usize::MAX };
        let most_steps = if by_steps { MOST_STEPS } else { cached.min(fold.most_steps).max(MOST_STEPS) };
        let taken = self.widest.min(most_steps * source.pixels_a_step);
        let most_rows = most_steps / taken.div_ceil(source.pixels_a_step);
        for slab in 0..self.slabs {
            let mut row = 0;
            while row < self.rows {
                let (rows, mut skipped) = (most_rows.min(self.rows - row), 0);
                while skipped < self.widest {
                    visit(Runs { origin: slab * slab_pitch + row * pitch + skipped, rows, pitch, skipped, taken });
                    skipped += taken;
                }
                row += rows;
            }
        }
    }

    /// The work, which has the steps for the rows of one part if they suit the windows. Also how many pixels of partial
    /// results each window then has, and how many lie from its first to the next window's.
    fn work<'s>(&'s self, fold: &Fold, flip: Vector, scratch: &mut Scratch<'s>) -> (Work<'s>, [usize; 2]) {
        let (source, inner, windows) = (&self.cells.source, self.cells.pass.inner, self.windows);
        let pixels = source.pixels_a_step;
        let partials = pixels.min(self.widest).max(1);
        let by_runs = Work {
            source: *source,
            flip,
            windows,
            column: 0,
            steps: &[],
            runs: Runs::default(),
            entries: partials * inner,
            seeds: std::ptr::null(),
            planes: [std::ptr::null_mut(); MOST_PLANES],
        };
        let (mut work, mut width, mut shape) = (by_runs, self.widest, [partials; 2]);
        if self.shares_vectors() {
            let count = ((windows.count - 1) * windows.stride + width).div_ceil(pixels);
            (work.windows, work.entries) = (Windows { count, stride: pixels, ..windows }, pixels * inner);
            (width, shape) = (pixels, [width, windows.stride]);
        }
        // Rows of many steps go quicker without a table, and so do windows that are too few or too unlike.
        let (steps_a_row, [slab_pitch, pitch]) = (width.div_ceil(pixels), self.cells.pitches[0]);
        let is_short = self.rows * steps_a_row <= MOST_STEPS || steps_a_row <= 4;
        let is_regular = windows.listed.is_empty() && work.windows.count >= 2 && self.rows > 0;
        if fold.steps.is_none() || !is_short || !is_regular || !Choice::disjoint_steps.is_taken() {
            return (by_runs, [partials; 2]);
        }
        let steps = scratch.take::<Step>(self.rows.min(MOST_STEPS / steps_a_row) * steps_a_row);
        for (row, steps) in steps.chunks_mut(steps_a_row).enumerate() {
            for (step, pixel) in steps.iter_mut().zip((0..).step_by(pixels)) {
                let (pixels, lanes) = (row * pitch + pixel, beyond((width - pixel) * source.pixel_bytes));
                *step = Step { pixels, bytes: pixels * source.pixel_bytes, lanes };
            }
        }
        let last_row = (self.slabs - 1) * slab_pitch + (self.rows - 1) * pitch;
        match self.has_steps(work.windows.get(work.windows.count - 1).first + last_row, &steps[..steps_a_row]) {
            true => (Work { steps, ..work }, shape),
            false => (by_runs, [partials; 2]),
        }
    }

    /// Whether several windows start in one vector, at even distances.
    pub(super) fn shares_vectors(&self) -> bool {
        self.windows.listed.is_empty() && self.windows.stride < self.cells.source.pixels_a_step
    }
}
