//! Sparse pooling forward, and the gradient of an average, on threads.
//!
//! The destinations of a CSR row are cut into bands of whole lines, with about equally many entries each.

use super::sort::counts_to_starts;
use super::spread::Spread;
use super::{Csr, Divided, OwnedCsr};
use crate::Error;
use crate::geometry::{Direction, Plan};
use crate::reduction::Reduction;
use crate::runtime::memory::{with_room, zeroed};
use crate::runtime::staging::Runner;
use std::ops::Range;

/// What moving one contribution costs, as bytes of a dense kernel.
const BYTES_PER_CONTRIBUTION: u64 = 256;

struct Band {
    row: usize,
    entries: Range<usize>,
    columns: Range<usize>,
    /// Where its results go before they are packed.
    room: Range<usize>,
}

impl Runner {
    /// Max pooling must have no window without a cell, unless with ReLU: that gives a result where there is no entry.
    pub fn sparse_forward(&mut self, plan: &Plan, reduction: Reduction, x: Csr) -> Result<OwnedCsr, Error> {
        Spread::new(x, plan, Direction::Forward, reduction)?.run_in_bands(self)
    }

    pub fn sparse_average_backward(&mut self, plan: &Plan, average: Reduction, dy: Csr) -> Result<OwnedCsr, Error> {
        Spread::new(dy, plan, Direction::Backward, average)?.run_in_bands(self)
    }
}

impl Spread<'_> {
    fn run_in_bands(&self, runner: &mut Runner) -> Result<OwnedCsr, Error> {
        let bands = self.cut_bands((runner.tuning.band_entries / self.routes.fan.len()).max(1))?;
        let room = bands.last().map_or(0, |band| band.room.end) as u64;
        let mut result = OwnedCsr::with_room(self.src.rows(), room, self.src.is_float32)?;
        let (mut counts, start) = (zeroed(bands.len() as u64)?, result.results());

        let scratch_bytes = self.scratch_bytes(bands.iter().fold(0, |most, band| band.entries.len().max(most)));
        let seats = runner.seats(bands.len(), room * BYTES_PER_CONTRIBUTION, scratch_bytes);
        let band_counts = Divided(&raw mut *counts);
        runner.run_tasks(bands.len(), seats, scratch_bytes, &|i, scratch| {
            let Band { entries, columns, room, .. } = &bands[i];
            // SAFETY: each band has its own room and count.
            unsafe {
                band_counts.part(i..i + 1)[0] =
                    self.run(entries.clone(), columns.clone(), start.skip(room.start), scratch);
            }
        })?;

        let mut packed = start;
        for (band, count) in bands.iter().zip(counts) {
            // SAFETY: the band wrote these, and the bands before it fit their own room.
            unsafe { packed.append(start.skip(band.room.start), count) };
            result.indptr[band.row] += count as u32;
        }
        counts_to_starts(&mut result.indptr);
        Ok(result)
    }

    fn cut_bands(&self, entries_each: usize) -> Result<Vec<Band>, Error> {
        // A line is one position of the first axis that has several, in one plane.
        let lead = (1..3).find(|&i| self.routes.src_shape[i].max(self.routes.dst_shape[i]) > 1).unwrap_or(3);
        let (axis, src_len, dst_len) =
            (&self.routes.plan.axes[lead - 1], self.routes.src_shape[lead], self.routes.dst_shape[lead]);
        let [src_line, dst_line] =
            [self.routes.src_shape, self.routes.dst_shape].map(|shape| shape[lead + 1..].iter().product::<usize>());
        let reach = |position: usize, forward: bool| {
            if forward { axis.outputs_over(position..position + 1) } else { axis.cells_under(position..position + 1) }
        };
        let is_forward = self.routes.direction == Direction::Forward;
        let destinations = |entry: usize| {
            let line = self.src.indices[entry] as usize / src_line;
            let (plane, reached) = (line / src_len * dst_len, reach(line % src_len, is_forward));
            plane + reached.start..plane + reached.end
        };
        let source_columns = |line: usize| {
            let (plane, reached) = (line / dst_len * src_len, reach(line % dst_len, !is_forward));
            (plane + reached.start) * src_line..(plane + reached.end) * src_line
        };

        let most_bands = (0..self.src.rows()).map(|row| self.src.row(row).len().div_ceil(entries_each) as u64).sum();
        let mut bands: Vec<Band> = with_room(most_bands)?;
        let mut room = 0_usize;
        for row in 0..self.src.rows() {
            let all = self.src.row(row);
            let mut done = 0;
            for first in all.clone().step_by(entries_each) {
                let lines =
                    destinations(first).start.max(done)..destinations(all.end.min(first + entries_each) - 1).end;
                if lines.is_empty() {
                    continue;
                }
                done = lines.end;
                let start = self.src.seek(all.clone(), source_columns(lines.start).start);
                let entries = start..self.src.seek(start..all.end, source_columns(lines.end - 1).end);
                let columns = lines.start * dst_line..lines.end * dst_line;
                let results = self.most_items(entries.len()).min(columns.len() as u64) as usize + 1;
                let end = room.checked_add(results).ok_or(Error::OutOfMemory)?;
                bands.push(Band { row, entries, columns, room: room..end });
                room = end;
            }
        }
        Ok(bands)
    }
}
