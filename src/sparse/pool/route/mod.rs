//! Turns a band's entries into items: each has an entry's value, and as its *key* one of its destinations, counted from
//! the band's first cell. An item may have no destination, and its key is then the number of the band's cells.
//!
//! It goes a *chunk* of a few hundred entries at a time, by the first of three ways that suits them: plane.rs inside
//! one plane of two axes, bins.rs where a column names one window, and items.rs for any.

mod bins;
mod items;
mod plane;

pub use bins::Bins;

use super::band::{Band, rows_of};
use super::job::{Job, divide};
use crate::runtime::memory::Scratch;
use crate::sparse::csr::Csr;
use crate::sparse::windows::AxisMap;
use bins::Line;
use items::Items;
use plane::{Plane, SLACK};
use std::ops::Range;

/// The items that are routed together, and stay in the first-level cache meanwhile.
const CHUNK_ITEMS: usize = 1024;

/// The way from a band's entries to its cells.
struct Route<'a> {
    job: &'a Job<'a>,
    src: &'a Csr<'a>,
    /// The band's first row, and its cells counted from the start of that row.
    first_row: usize,
    cells: Range<u64>,
    /// The axes of a column, but for `channels`, and for the planes if the band lies in one.
    axes: &'a [AxisMap],
    /// The size of a last axis that is not pooled.
    channels: usize,
    /// The plane that the band lies in, and its first column in the source. Else both are 0.
    plane: u64,
    origin: usize,
}

pub struct Router<'a> {
    route: Route<'a>,
    plane: Option<Plane>,
    bins: Option<&'a Bins>,
    chunk_entries: usize,
    /// The items so far.
    count: usize,
    keys: &'a mut [u64],
    values: &'a mut [f64],
    /// Two floats for each item of a chunk.
    spare: [&'a mut [f64]; 2],
}

impl<'a> Router<'a> {
    /// The most items that one chunk makes.
    #[inline(never)]
    pub fn chunk_items(band: &Band) -> usize {
        (CHUNK_ITEMS / band.fan).clamp(1, band.entries.len()) * band.fan
    }

    pub fn scratch_bytes(band: &Band, held: u64) -> u64 {
        2 * (Scratch::room_for(8 * (held + SLACK as u64)) + Scratch::room_for(8 * (Self::chunk_items(band) as u64 + 1)))
    }

    /// It can hold `held` items.
    pub fn new(
        job: &'a Job,
        bins: Option<&'a Bins>,
        src: &'a Csr,
        band: &Band,
        held: usize,
        scratch: &mut Scratch<'a>,
    ) -> Self {
        let (route, items) = (Route::new(job, src, band), Self::chunk_items(band));
        Self {
            plane: route.as_plane(),
            bins: bins.filter(|_| route.axes.len() == 1 && job.mapping.rows().fan == 1),
            route,
            chunk_entries: items / band.fan,
            count: 0,
            keys: scratch.take(held + SLACK),
            values: scratch.take(held + SLACK),
            spare: [scratch.take(items + 1), scratch.take(items + 1)],
        }
    }

    pub fn chunk_entries(&self) -> usize {
        self.chunk_entries
    }

    /// The keys and the values of the items so far.
    pub fn items(&mut self) -> (&[u64], &mut [f64]) {
        (&self.keys[..self.count], &mut self.values[..self.count])
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// Replaces the items with those of all the band's entries.
    #[inline(never)]
    pub fn route_all(&mut self, band: &Band) {
        self.clear();
        for first in band.entries.clone().step_by(self.chunk_entries) {
            self.route_chunk(first..band.entries.end, None);
        }
    }

    /// Adds the items of the first chunk of these entries. Given the `sums` of the band's cells, it may instead add
    /// the values to those, and make no items.
    #[inline(never)]
    pub fn route_chunk(&mut self, entries: Range<usize>, sums: Option<&mut [f64]>) {
        let entries = entries.start..entries.end.min(entries.start + self.chunk_entries);
        let (route, [rests, extras], count) = (&self.route, &mut self.spare, self.count);
        let (src, keys, values) = (route.src, &mut self.keys[count..], &mut self.values[count..]);
        if let Some(plane) = &self.plane {
            let from = src.values.as_float64(entries.clone(), rests);
            if let Some(items) = plane.route(&src.columns[entries.clone()], from, keys, values) {
                self.count += items;
                return;
            }
        }
        if let (Some(Bins::Formula(formula)), Some(sums)) = (self.bins, sums) {
            return route.for_each_run(entries, &mut |_, run, key, _| {
                let values = src.values.as_float64(run.clone(), values);
                formula.add_to_sums(&route.line(key), &src.columns[run], values, sums);
            });
        }
        src.values.widen(entries.start, &mut values[..entries.len()]);
        self.count += if let Some(bins) = self.bins {
            route.for_each_run(entries.clone(), &mut |_, run, key, _| {
                let (keys, outside) = (&mut keys[run.start - entries.start..], route.cells.end - route.cells.start);
                bins.write_keys(&route.line(key), &src.columns[run], outside, keys);
            });
            entries.len()
        } else {
            route.through_all_axes(entries, Items::new(keys, values, rests, extras))
        };
    }
}

impl<'a> Route<'a> {
    fn new(job: &'a Job, src: &'a Csr, band: &Band) -> Self {
        let width = job.mapping.rows().dst_pitch as u64;
        let first_row = band.cells.start / width;
        let cells = band.cells.start - first_row * width..band.cells.end - first_row * width;
        let (mut axes, mut channels, mut plane, mut origin) = (&job.mapping.axes()[1..], 1, 0, 0);
        if let [others @ .., last] = axes
            && last.is_identity
        {
            (axes, channels) = (others, last.src_size);
        }
        if let [planes, others @ ..] = axes
            && planes.is_identity
            && let within = rows_of(&cells, planes.dst_pitch)
            && within.end - within.start == 1
        {
            (axes, plane, origin) = (others, within.start, within.start as usize * planes.src_pitch);
        }
        Self { job, src, first_row: first_row as usize, cells, axes, channels, plane, origin }
    }

    /// The keys that lie in the band once an axis has had its turn.
    fn within(&self, map: &AxisMap) -> Range<u64> {
        rows_of(&self.cells, map.dst_pitch)
    }

    /// If the band is whole lines of one plane of two axes, in a forward job.
    fn as_plane(&self) -> Option<Plane> {
        let (rows, [down, along]) = (self.job.mapping.rows(), self.axes) else { return None };
        let (lines, pitch) = (self.within(down), down.dst_pitch as u64);
        let is_in_one_row = rows.is_identity && self.within(rows).end == 1;
        if !(self.job.is_forward() && is_in_one_row && (lines.start * pitch..lines.end * pitch) == self.cells) {
            return None;
        }
        let before = self.plane * down.dst_size as u64;
        Plane::new(down, along, self.channels, self.origin, lines.start - before..lines.end - before)
    }

    /// The windows of the last axis that follow from a `key` on the others.
    #[inline(never)]
    fn line(&self, key: u64) -> Line {
        let size = self.axes[0].dst_size as u64;
        let (start, end) = ((key * size).clamp(self.cells.start, self.cells.end), self.cells.end.min((key + 1) * size));
        Line {
            origin: self.origin,
            first_window: start.wrapping_sub(key * size) as usize,
            first_key: start - self.cells.start,
            windows: end.saturating_sub(start) as usize,
        }
    }

    /// Visits runs of entries whose rows have the same destinations. Each comes with its first row, the key of its first
    /// destination before the `axes`, and how many more it has. Backward, a run is one row.
    #[inline(never)]
    fn for_each_run(&self, entries: Range<usize>, visit: &mut dyn FnMut(usize, Range<usize>, u64, usize)) {
        let map = self.job.mapping.rows();
        let (within, is_plain) = (self.within(map), map.is_forward && map.axis.windows.dilation == 1);
        if is_plain && within.end == 1 {
            // Every entry of the band goes to its one row.
            return visit(0, entries, self.plane, 0);
        }
        let mut rows = self.src.rows(entries);
        while let Some(row) = rows.next_row() {
            let (key, extra) = map.keys_within(row, -(self.first_row as i64), &within);
            let has_one_window = is_plain && map.fan == 1 && key < within.end;
            let end =
                if has_one_window { map.axis.bounds(self.first_row + key as usize).end as usize } else { row + 1 };
            visit(row, rows.take_before(end), key + self.plane, extra);
        }
    }

    /// Returns the number of items.
    fn through_all_axes(&self, entries: Range<usize>, mut items: Items) -> usize {
        self.for_each_run(entries, &mut |row, run, key, extra| {
            let columns = &self.src.columns[run];
            if !self.job.is_forward() {
                let (gradients, room) = items.next_values(columns.len());
                divide(gradients, self.job.divisors(row, columns, room));
            }
            items.add(columns, self.origin, key, extra);
        });
        let rows = self.job.mapping.rows();
        items.add_extras(rows, &self.within(rows));
        for map in self.axes {
            let within = self.within(map);
            items.advance(map, &within);
            items.add_extras(map, &within);
        }
        items.arrive(self.channels, &self.cells)
    }
}
