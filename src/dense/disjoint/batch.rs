//! Some consecutive windows whose cells stay in the cache, and their way through the loops.

use super::cells::{Cells, Window, Windows};
use super::reducer::{Fold, MOST_PLANES, Work};
use crate::runtime::memory::Scratch;
use crate::simd::{VECTOR_BYTES, Vector};
use std::ops::Range;

/// The most partial results of a batch, unless one pixel has more channels.
pub(super) const ENTRIES: usize = 4096;

/// The entries in each half of a plane. The loops work on whole vectors, several at a time, and so run past the last.
pub(super) fn room(entries: usize) -> usize {
    entries.max(ENTRIES).next_multiple_of(VECTOR_BYTES) + 640
}

pub struct Batch<'a> {
    pub(super) cells: &'a Cells<'a>,
    pub(super) windows: Windows<'a>,
    pub(super) first_output: usize,
    /// The taps of each window in depth and in height. Without any, it has one slab of no rows.
    pub(super) slabs: usize,
    pub(super) rows: usize,
    pub(super) widest: usize,
    /// Whether all windows have one width.
    pub(super) is_even: bool,
    /// Whether they lie in one line, and suit `columns`.
    pub(super) goes_down: bool,
}

impl Batch<'_> {
    /// Its cells among the tile's results.
    pub fn outputs(&self) -> Range<usize> {
        let inner = self.cells.pass.inner;
        self.first_output * inner..(self.first_output + self.windows.count) * inner
    }

    /// The pixels from one slab of a window to the next, and from one row to the next, in a tensor of this size.
    pub(super) fn pitches(&self, [_, _, height, width, _]: [usize; 5]) -> [usize; 2] {
        let [slabs, rows, _] = &self.cells.pass.views;
        [slabs.tap_step().wrapping_mul(height * width), rows.tap_step().wrapping_mul(width)]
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
        assert!(fold.cell_bytes == self.cells.dtype.bytes());
        let mut buffers: [&mut [u8]; MOST_PLANES] = Default::default();
        for (buffer, merge) in buffers.iter_mut().zip(fold.planes) {
            *buffer = scratch.take(2 * room(inner) * merge.bytes());
        }
        let (mut work, partials) = self.work(flip, fold.is_seeded);
        if fold.is_seeded {
            let (bytes, mut lent) = (self.windows.count * source.pixel_bytes, scratch.lend());
            let padded = lent.take::<u8>(bytes + VECTOR_BYTES);
            padded[..bytes].copy_from_slice(seeds);
            work.seeds = padded.as_ptr();
        }
        let entries = work.windows.count * work.entries;
        assert!(entries <= ENTRIES.max(inner));

        let by_runs = source.is_narrow() && work.tap_pitch == 0;
        let run = if by_runs { fold.runs } else { fold.columns }[source.gaps as usize];
        // A state takes only so many steps. And the cache holds only so many streams of long taps.
        let is_long = !by_runs && work.entries * fold.cell_bytes >= 256;
        let most_steps = if is_long { fold.most_steps.min(32) } else { fold.most_steps };
        let (rows, taps, taps_a_step) = (work.rows, work.taken.max(1), if by_runs { source.pixels_a_step } else { 1 });
        work.taken = taps.min(most_steps * taps_a_step);
        let most_rows = most_steps / work.taken.div_ceil(taps_a_step);
        let (slab_pitch, mut is_first) = (self.pitches(self.cells.region.size)[0], true);
        for slab in 0..self.slabs {
            for row in (0..rows.max(1)).step_by(most_rows) {
                for skipped in (0..taps).step_by(work.taken) {
                    (work.rows, work.skipped) = (most_rows.min(rows - row), skipped);
                    work.origin = slab * slab_pitch + row * work.row_pitch + skipped * work.tap_pitch.max(1);
                    for (start, buffer) in work.planes.iter_mut().zip(&mut buffers) {
                        *start = buffer.as_mut_ptr().wrapping_add(if is_first { 0 } else { buffer.len() / 2 });
                    }
                    // SAFETY: the windows are from `taps`, which checks them. `work` has seen to it that the last step of
                    // a row of windows lies in the tile, and each half of a buffer has room for all entries.
                    unsafe { run(&work) };
                    for (buffer, merge) in buffers.iter_mut().zip(fold.planes).take(if is_first { 0 } else { planes }) {
                        merge.halves(buffer, entries);
                    }
                    is_first = false;
                }
            }
        }
        for (buffer, merge) in buffers.iter_mut().zip(fold.planes).take(planes) {
            *buffer = merge.windows(std::mem::take(buffer), self.windows.count, partials, inner);
        }
        buffers
    }

    /// The work of one slab, whose `tap_pitch` is 0 if it is for `runs`. Also how many pixels of partial results each
    /// window then has, and how many lie from its first to the next window's.
    fn work(&self, flip: Vector, is_seeded: bool) -> (Work<'_>, [usize; 2]) {
        let (source, inner, windows) = (&self.cells.source, self.cells.pass.inner, self.windows);
        let [slab_pitch, row_pitch] = self.pitches(self.cells.region.size);
        let partials = source.pixels_a_step.min(self.widest).max(1);
        let work = Work {
            source,
            flip,
            windows,
            origin: 0,
            rows: self.rows,
            row_pitch,
            skipped: 0,
            taken: self.widest,
            tap_pitch: usize::from(!source.is_narrow()),
            entries: partials * inner,
            seeds: std::ptr::null(),
            planes: [std::ptr::null_mut(); MOST_PLANES],
        };
        if self.goes_down && !is_seeded && self.rows > 0 {
            let pixels = (windows.count - 1) * windows.stride + self.widest;
            let last_row = windows.first.first + (self.slabs - 1) * slab_pitch + (self.rows - 1) * row_pitch;
            let last_step = last_row + (pixels - 1) / source.pixels_a_step * source.pixels_a_step;
            if last_step * source.pixel_bytes + VECTOR_BYTES <= source.cells.len() {
                // All of the batch is then one window, whose taps are its rows.
                let windows = Windows { count: 1, first: Window { width: self.rows, ..windows.first }, ..windows };
                let work =
                    Work { windows, rows: 1, taken: self.rows, tap_pitch: row_pitch, entries: pixels * inner, ..work };
                return (work, [self.widest, windows.stride]);
            }
        }
        (work, [partials; 2])
    }
}
