//! Pooling forward, and the gradient of an average: each entry goes to every destination that it has a part in.
//!
//! The destinations of a CSR row are cut into bands of whole lines, with about equally many entries each.

use super::sort::{counts_to_starts, item, key, number, sort};
use super::{Csr, Divided, OwnedCsr};
use crate::Error;
use crate::careful::{CompensatedSum, Scaled};
use crate::geometry::{Axis, Direction, Divisor, Plan, Shape, Span};
use crate::memory::{Scratch, filled, with_room};
use crate::operations::Reduction;
use crate::staging::Runner;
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

struct Spread<'a> {
    src: Csr<'a>,
    plan: &'a Plan,
    direction: Direction,
    reduction: Reduction,
    divisor: Divisor,
    src_shape: Shape,
    dst_shape: Shape,
    /// The most destinations of one entry.
    fan_out: u64,
}

impl Runner {
    /// Max pooling must have no window without a cell, unless with ReLU: that gives a result where there is no entry.
    pub fn sparse_forward(&mut self, plan: &Plan, reduction: Reduction, x: Csr) -> Result<OwnedCsr, Error> {
        Spread::new(x, plan, Direction::Forward, reduction).run(self)
    }

    pub fn sparse_average_backward(&mut self, plan: &Plan, average: Reduction, dy: Csr) -> Result<OwnedCsr, Error> {
        Spread::new(dy, plan, Direction::Backward, average).run(self)
    }
}

impl<'a> Spread<'a> {
    fn new(src: Csr<'a>, plan: &'a Plan, direction: Direction, reduction: Reduction) -> Self {
        let (src_shape, dst_shape, fan_out) = match direction {
            Direction::Forward => (plan.in_shape(), plan.out_shape(), plan.product(Axis::most_cover)),
            Direction::Backward => (plan.out_shape(), plan.in_shape(), plan.product(Axis::most_taps)),
        };
        Self {
            src,
            plan,
            direction,
            reduction,
            divisor: reduction.divisor(plan),
            src_shape,
            dst_shape,
            fan_out: fan_out as u64,
        }
    }

    fn run(&self, runner: &mut Runner) -> Result<OwnedCsr, Error> {
        let bands = self.cut_bands((runner.tuning.band_entries as u64 / self.fan_out).max(1) as usize)?;
        let room = bands.last().map_or(0, |band| band.room.end) as u64;
        let mut result = OwnedCsr {
            indptr: filled(0, self.src.indptr.len() as u64)?,
            indices: filled(0, room)?,
            values: filled(0.0, room)?,
        };
        let mut counts = filled(0, bands.len() as u64)?;

        let most = bands.iter().map(|band| band.entries.len()).max().unwrap_or(0) as u64 * self.fan_out;
        let scratch_bytes = 4 * Scratch::room_for(most.min(1 << 32) * 8);
        let seats = runner.seats(bands.len(), room * BYTES_PER_CONTRIBUTION, scratch_bytes);
        let (indices, values) = (Divided(&raw mut *result.indices), Divided(&raw mut *result.values));
        let band_counts = Divided(&raw mut *counts);
        runner.run_tasks(bands.len(), seats, scratch_bytes, &|i, scratch| {
            let band = &bands[i];
            // SAFETY: each band has its own room and count.
            let (indices, values, count) = unsafe {
                (indices.part(band.room.clone()), values.part(band.room.clone()), band_counts.part(i..i + 1))
            };
            count[0] = self.run_band(band, indices, values, scratch);
        })?;

        let mut packed = 0;
        for (band, count) in bands.iter().zip(counts) {
            result.indices.copy_within(band.room.start..band.room.start + count, packed);
            result.values.copy_within(band.room.start..band.room.start + count, packed);
            result.indptr[band.row] += count as u32;
            packed += count;
        }
        counts_to_starts(&mut result.indptr);
        result.indices.truncate(packed);
        result.values.truncate(packed);
        Ok(result)
    }

    fn cut_bands(&self, entries_each: usize) -> Result<Vec<Band>, Error> {
        // A line is one position of the first axis that has several, in one plane.
        let lead = (1..3).find(|&i| self.src_shape[i].max(self.dst_shape[i]) > 1).unwrap_or(3);
        let (axis, src_len, dst_len) = (&self.plan.axes[lead - 1], self.src_shape[lead], self.dst_shape[lead]);
        let [src_line, dst_line] =
            [self.src_shape, self.dst_shape].map(|shape| shape[lead + 1..].iter().product::<usize>());
        let reach = |position: usize, forward: bool| {
            if forward { axis.outputs_over(position..position + 1) } else { axis.cells_under(position..position + 1) }
        };
        let is_forward = self.direction == Direction::Forward;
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
                let results = (entries.len() as u64 * self.fan_out).min(columns.len() as u64) as usize;
                let end = room.checked_add(results).ok_or(Error::OutOfMemory)?;
                bands.push(Band { row, entries, columns, room: room..end });
                room = end;
            }
        }
        Ok(bands)
    }

    /// Returns how many results it wrote.
    fn run_band(&self, band: &Band, indices: &mut [u32], values: &mut [f64], mut scratch: Scratch) -> usize {
        let most = band.entries.len() * self.fan_out as usize;
        let (items, spare) = (scratch.take::<u64>(most), scratch.take::<u64>(most));
        let (contributions, divisors) = (scratch.take::<f64>(most), scratch.take::<f64>(most));
        let mut sent = 0;
        for entry in band.entries.clone() {
            let value = self.src.values[entry];
            self.for_each_destination(self.src.indices[entry] as usize, |column, divisor| {
                if band.columns.contains(&column) {
                    (items[sent], contributions[sent], divisors[sent]) =
                        (item(column - band.columns.start, sent), value, divisor);
                    sent += 1;
                }
            });
        }

        let mut written = 0;
        for group in sort(&mut items[..sent], spare).chunk_by(|&a, &b| key(a) == key(b)) {
            indices[written] = band.columns.start as u32 + key(group[0]);
            values[written] = self.src.round(self.merge(group, contributions, divisors));
            written += usize::from(values[written] != 0.0);
        }
        written
    }

    /// Visits the destinations of a column, each with the divisor of the window that links the two.
    #[inline(always)]
    fn for_each_destination(&self, column: usize, mut visit: impl FnMut(usize, f64)) {
        let split = |rest: usize, size: usize| if size == 1 { (rest, 0) } else { (rest / size, rest % size) };
        let is_forward = self.direction == Direction::Forward;
        let (mut rest, channel) = split(column, self.plan.inner);
        let (mut spans, mut steps, mut divisor) = ([Span { first: 0, count: 1 }; 3], [0; 3], self.divisor.factor);
        for i in (0..3).rev().filter(|&i| self.src_shape[i + 1] > 1 || !self.plan.axes[i].is_identity()) {
            let (axis, position);
            (axis, (rest, position)) = (&self.plan.axes[i], split(rest, self.src_shape[i + 1]));
            if is_forward {
                (spans[i], steps[i]) = (axis.cover(position), axis.cover_step());
            } else {
                (spans[i], steps[i]) = (axis.window(position), axis.windows.dilation);
                divisor *= self.divisor.weight(i, position);
            }
        }
        let [_, depth, height, width, inner] = self.dst_shape;
        let positions = |i: usize| (0..spans[i].count).map(move |tap| spans[i].first + tap * steps[i]);
        let weight = |i: usize, position: usize| if is_forward { self.divisor.weight(i, position) } else { 1.0 };
        for z in positions(0) {
            let slab_divisor = divisor * weight(0, z);
            for y in positions(1) {
                let (row, row_divisor) = (((rest * depth + z) * height + y) * width, slab_divisor * weight(1, y));
                positions(2).for_each(|x| visit((row + x) * inner + channel, row_divisor * weight(2, x)));
            }
        }
    }

    /// The result of one destination, from the items that it was sent.
    #[inline(always)]
    fn merge(&self, group: &[u64], contributions: &[f64], divisors: &[f64]) -> f64 {
        let values = || group.iter().map(|&item| contributions[number(item)]);
        let shares = || group.iter().map(|&item| contributions[number(item)] / divisors[number(item)]);
        let divisor = divisors[number(group[0])];
        match self.reduction {
            Reduction::Max { relu } => {
                // The divisor is the number of cells, and those without an entry are 0.
                let floor = if relu || (group.len() as f64) < divisor { 0.0 } else { f64::NEG_INFINITY };
                values()
                    .fold(floor, |greatest, value| if value > greatest || value.is_nan() { value } else { greatest })
            }
            Reduction::Average { .. } if self.direction == Direction::Backward || group.len() == 1 => shares().sum(),
            Reduction::Average { .. } => {
                let mut sum = CompensatedSum::default();
                values().for_each(|value| sum.add(value));
                // Dividing first cannot overflow needlessly, and keeps an infinity.
                if sum.total.is_finite() { sum.total / divisor } else { shares().sum() }
            }
            Reduction::Norm { p } => Scaled::new(p, &|visit| values().for_each(visit)).norm(),
        }
    }
}
