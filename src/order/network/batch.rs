//! Windows of one shape, collected until they fill a table and then pooled together.

use super::comparators::{self, Comparator, MOST_COMPARATORS};
use super::quads;
use super::table::{self, MOST_ROW_BYTES, Picking, Table};
use crate::dense::parts::elementwise::clear;
use crate::order::cells::Cells;
use crate::order::keys::{self, Keys, NAN};
use crate::order::picks::{Picks, Position};
use crate::order::{Order, Statistic};
use crate::runtime::memory::Scratch;
use crate::simd::{self, VECTOR_BYTES};

/// Two tables, the comparators, and for each lane a run, a pick and a result.
pub const SCRATCH_BYTES: usize = 2 * table::MOST_BYTES + 2 * MOST_COMPARATORS + 28 * MOST_ROW_BYTES;

pub struct Batch<'a> {
    order: &'a Order,
    keys: &'a Keys<'a>,
    y: &'a mut [u8],
    /// The bytes from a window's first key to each of its keys.
    offsets: &'a [usize],
    /// For each number of missing cells, where a window's result lies among the rows.
    positions: &'a [Position],
    comparators: &'a [Comparator],
    table: Table<'a>,
    /// Its last row counts the cells that each window lacks.
    gaps: Table<'a>,
    /// The bytes of each row that are in use.
    filled: usize,
    /// Where the results go: runs of cells, each a start and a length.
    runs: &'a mut [[u32; 2]],
    run_count: usize,
    picks: Picks<'a>,
    results: &'a mut [u8],
}

impl<'a> Batch<'a> {
    /// For windows of the shape of `window`.
    pub fn new(order: &'a Order, keys: &'a Keys, window: &Cells, y: &'a mut [u8], mut scratch: Scratch<'a>) -> Self {
        let (taps, [_, rows, columns]) = (window.len(), window.counts);
        let offsets = scratch.take(taps);
        for (tap, offset) in offsets.iter_mut().enumerate() {
            let ([slice_step, row_step, step], line) = (window.steps, tap / columns);
            *offset = (line / rows * slice_step + line % rows * row_step + tap % columns * step) * keys.width as usize;
        }
        let positions = scratch.take(taps + 1);
        for (missing, position) in positions.iter_mut().enumerate() {
            *position = match (taps - missing, order.statistic) {
                (0, _) => Position::NOWHERE,
                (count, Statistic::Quantile(q)) => Position::new(q, count),
                (_, Statistic::Mode) => Position { rank: taps, fraction: 0.0 },
            };
        }
        let position = positions[0];
        let needs_all = order.statistic == Statistic::Mode || keys.gaps.is_some() || keys.has_nan;
        let wanted = if needs_all { 0..=taps } else { position.rank..=position.next_rank() };
        let mut gaps = Table::new(taps, &mut scratch);
        clear(gaps.row(taps));
        Self {
            order,
            keys,
            y,
            offsets,
            positions,
            comparators: comparators::list(taps, wanted, scratch.take(MOST_COMPARATORS)),
            table: Table::new(taps, &mut scratch),
            gaps,
            filled: 0,
            runs: scratch.take(MOST_ROW_BYTES),
            run_count: 0,
            picks: Picks::new(order, MOST_ROW_BYTES / keys.width as usize, &mut scratch),
            results: scratch.take(4 * MOST_ROW_BYTES),
        }
    }

    /// Adds `pieces` of `cells` windows each, which `picking` finds from the cell `src` on. A piece fits a vector.
    /// Their results are adjacent, from `dst` on.
    #[inline(never)]
    pub fn add(&mut self, [mut src, mut dst]: [usize; 2], mut pieces: usize, layout: &Pieces) {
        let size = self.keys.width as usize;
        if (layout.cells, layout.step) == (1, 2) {
            let done = self.pool_quads([src, dst], pieces);
            (src, dst, pieces) = (src + 2 * done, dst + done, pieces - done);
        }
        while pieces > 0 {
            let taken = pieces.min((self.table.capacity() - self.filled) / (layout.cells * size));
            if taken == 0 {
                self.flush();
                continue;
            }
            let (cells, start) = (taken * layout.cells, src.wrapping_mul(size));
            self.table.fill(self.filled, cells * size, (self.keys.bytes, start), self.offsets, &layout.picking);
            if let Some(gaps) = self.keys.gaps {
                self.gaps.fill(self.filled, cells * size, (gaps, start), self.offsets, &layout.picking);
            }
            match self.runs[..self.run_count].last_mut() {
                Some([start, len]) if (*start + *len) as usize == dst => *len += cells as u32,
                _ => (self.runs[self.run_count], self.run_count) = ([dst as u32, cells as u32], self.run_count + 1),
            }
            self.filled += cells * size;
            (src, dst, pieces) = (src.wrapping_add(taken.wrapping_mul(layout.step)), dst + cells, pieces - taken);
        }
    }

    /// Pools whole vectors of a line of windows at a stride of 2, if they suit `quads`. Returns how many it has done.
    fn pool_quads(&mut self, [src, dst]: [usize; 2], windows: usize) -> usize {
        let (Order { statistic, input, .. }, &Keys { bytes, gaps, width, .. }) = (*self.order, self.keys);
        let (size, &[_, second, lower, fourth]) = (width as usize, self.offsets) else { return 0 };
        if statistic != Statistic::Mode
            || input.is_float()
            || gaps.is_some()
            || [second, fourth] != [size, lower + size]
        {
            return 0;
        }
        let flip = if input.is_signed() { keys::signs(width) } else { simd::zeros() };
        let to = &mut self.y[dst * size..][..windows * size / VECTOR_BYTES * VECTOR_BYTES];
        quads::find_modes(width, [&bytes[src * size..], &bytes[src * size + lower..]], flip, to);
        to.len() / size
    }

    /// Pools the windows that it has, and writes their results.
    #[inline(never)]
    pub fn flush(&mut self) {
        let Self { order, keys, filled, .. } = *self;
        let (taps, size) = (self.offsets.len(), order.output.bytes());
        if keys.gaps.is_some() {
            self.gaps.count_missing(filled);
        }
        let (is_mode, missing) = (order.statistic == Statistic::Mode, self.gaps.last_row(filled));
        // Only sorting brings a NaN to the first row.
        if !(is_mode && !keys.has_nan && self.table.count_modes(keys.width, missing)) {
            self.table.sort(keys.width, self.comparators, filled);
            if is_mode {
                self.table.find_modes(keys.width, missing);
            }
        }

        let position = self.positions[0];
        let are_alike = taps > 0 && keys.gaps.is_none() && !keys.has_nan;
        let mut results = if are_alike && position.fraction == 0.0 {
            let cells = keys::decode(order.input, self.table.row(position.rank), filled);
            if order.input == order.output {
                cells
            } else {
                keys::convert_cells((cells, order.input), (self.results, order.output));
                &*self.results
            }
        } else {
            if are_alike {
                let rows = [self.table.keys(position.rank, filled), self.table.keys(position.rank + 1, filled)];
                self.picks.set_all(rows, position.fraction);
            } else {
                self.pick_each();
            }
            self.picks.store(filled / keys.width as usize, self.results);
            &*self.results
        };
        for &[start, len] in &self.runs[..self.run_count] {
            let (run, rest) = results.split_at(len as usize * size);
            self.y[start as usize * size..][..run.len()].copy_from_slice(run);
            results = rest;
        }
        (self.filled, self.run_count) = (0, 0);
    }

    /// For windows that differ in their number of cells, or may have a NaN.
    #[inline(never)]
    fn pick_each(&mut self) {
        let (size, all_ones, has_nan) = (self.keys.width as usize, self.keys.greatest(), self.keys.has_nan);
        let (missing, mut lane) = (self.gaps.keys(self.offsets.len(), self.filled), 0);
        while let Some(&missing) = missing.get(lane * size) {
            let (key, position) =
                (|row: usize| self.table.word(row, lane * size), self.positions[usize::from(missing)]);
            let is_nan = has_nan && key(0) & all_ones == NAN;
            let keys = if is_nan { [NAN; 2] } else { [key(position.rank), key(position.next_rank())] };
            self.picks.set(lane, position.between(keys));
            lane += 1;
        }
    }
}

/// How the windows of a line lie: in pieces of adjacent ones.
pub struct Pieces {
    cells: usize,
    /// The cells from one piece to the next.
    step: usize,
    picking: Picking,
}

impl Pieces {
    /// A piece has at most the bytes of a vector.
    pub fn new(cells: usize, step: usize, cell_bytes: usize) -> Self {
        Self { cells, step, picking: Picking::new(cells * cell_bytes, step * cell_bytes) }
    }
}
