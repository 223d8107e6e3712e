//! Windows of one shape, collected until they fill a table and then pooled together.

use super::comparators::{self, Comparator, MOST_COMPARATORS};
use super::table::{self, MOST_ROW_BYTES, Picking, Table};
use crate::order::cells::Cells;
use crate::order::keys::{self, Keys, NAN};
use crate::order::{Order, Statistic};
use crate::runtime::memory::Scratch;
use crate::simd::VECTOR_BYTES;

pub const SCRATCH_BYTES: u64 = 2 * table::SCRATCH_BYTES
    + Scratch::room_for(2 * MOST_COMPARATORS as u64)
    + Scratch::room_for(8 * super::MOST_TAPS as u64)
    + 5 * Scratch::room_for(8 * MOST_ROW_BYTES as u64);

pub struct Batch<'a> {
    order: &'a Order,
    keys: &'a Keys<'a>,
    y: &'a mut [u8],
    /// The bytes from a window's first key to each of its keys.
    offsets: &'a [usize],
    comparators: &'a [Comparator],
    table: Table<'a>,
    gaps: Table<'a>,
    /// The bytes of each row that are in use.
    filled: usize,
    /// Where the results go: runs of cells, each a start and a length.
    runs: &'a mut [[u32; 2]],
    run_count: usize,
    /// Two more rows, with each window's count of cells, and with its mode.
    counts: &'a mut [u8],
    modes: &'a mut [u8],
    values: &'a mut [f64],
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
        let position = order.position(taps.max(1));
        let needs_all = order.statistic == Statistic::Mode || keys.gaps.is_some() || keys.has_nan;
        let wanted = if needs_all { 0..=taps } else { position.rank..=position.next_rank() };
        Self {
            order,
            keys,
            y,
            offsets,
            comparators: comparators::list(taps, wanted, scratch.take(MOST_COMPARATORS)),
            table: Table::new(taps, &mut scratch),
            gaps: Table::new(taps, &mut scratch),
            filled: 0,
            runs: scratch.take(MOST_ROW_BYTES),
            run_count: 0,
            counts: scratch.take(MOST_ROW_BYTES),
            modes: scratch.take(MOST_ROW_BYTES + VECTOR_BYTES),
            values: scratch.take(MOST_ROW_BYTES),
            results: scratch.take(4 * MOST_ROW_BYTES),
        }
    }

    /// Adds `pieces` of `cells` windows each, which `picking` finds from the cell `src` on. A piece fits a vector.
    /// Their results are adjacent, from `dst` on.
    #[inline(never)]
    pub fn add(&mut self, [mut src, mut dst]: [usize; 2], mut pieces: usize, layout: &Pieces) {
        let size = self.keys.width as usize;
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

    /// Pools the windows that it has, and writes their results.
    #[inline(never)]
    pub fn flush(&mut self) {
        let Self { order, keys, filled, .. } = *self;
        let (taps, vectors) = (self.offsets.len(), filled.div_ceil(VECTOR_BYTES));
        self.table.sort(keys.width, self.comparators, filled);
        let is_mode = order.statistic == Statistic::Mode;
        let is_plain = taps > 0 && keys.gaps.is_none() && !keys.has_nan && order.position(taps).fraction == 0.0;
        if keys.gaps.is_some() {
            self.gaps.count_present(&mut self.counts.as_chunks_mut().0[..vectors]);
        } else if is_mode || !is_plain {
            self.counts[..filled].fill(taps as u8);
        }
        if is_mode {
            self.modes[..filled].copy_from_slice(&self.counts[..filled]);
            self.table.find_modes(keys.width, &mut self.modes.as_chunks_mut().0[..vectors]);
        }

        let (lanes, size) = (filled / keys.width as usize, order.output.bytes());
        let mut results = if is_plain {
            let row = if is_mode { &mut *self.modes } else { self.table.row(order.position(taps).rank) };
            keys::decode(order.input, &mut row[..vectors * VECTOR_BYTES]);
            if order.input == order.output {
                &*row
            } else {
                order.store_cells(&row[..filled], &mut self.results[..lanes * size]);
                &*self.results
            }
        } else {
            for lane in 0..lanes {
                self.values[lane] = self.value(lane * keys.width as usize);
            }
            order.store_values(&self.values[..lanes], &mut self.results[..lanes * size]);
            &*self.results
        };
        for &[start, len] in &self.runs[..self.run_count] {
            let (run, rest) = results.split_at(len as usize * size);
            self.y[start as usize * size..][..run.len()].copy_from_slice(run);
            results = rest;
        }
        (self.filled, self.run_count) = (0, 0);
    }

    /// What the window gives whose lane starts at this byte.
    #[inline(always)]
    fn value(&self, at: usize) -> f64 {
        let (order, all_ones) = (self.order, self.keys.greatest());
        let key = |row: usize| self.table.word(row, at) & all_ones;
        match (usize::from(self.counts[at]), order.statistic) {
            (0, _) => order.of_nothing(),
            _ if self.keys.has_nan && key(0) == NAN => f64::NAN,
            (count, Statistic::Quantile(_)) => {
                let position = order.position(count);
                order.between(key(position.rank), key(position.next_rank()), position.fraction)
            }
            (_, Statistic::Mode) => {
                order.value(u64::from_le_bytes(*self.modes[at..].first_chunk().expect("a vector to spare")) & all_ones)
            }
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
