//! Leads from a position in one CSR tensor, the *source*, to its *destinations* in another: forward from a cell to the
//! windows that hold it, and backward from a window to its cells.
//!
//! The first axis is that of the CSR rows. A column is the flat position in the others.

use super::axis_map::AxisMap;
use super::ramp::Ramp;
use crate::dense::parts::elementwise::fill;
use crate::geometry::{Axis, Direction, Plan, Span};
use crate::sparse::csr::Csr;

/// Rows, planes, three spatial axes and channels.
const MOST_AXES: usize = 6;

pub struct Mapping {
    axes: [AxisMap; MOST_AXES],
    count: usize,
}

impl Mapping {
    /// `rows` are those of the input or of the output, whichever has more. They divide `plan.outer`, or else are
    /// the first spatial axis.
    #[inline(never)]
    pub fn new(plan: &Plan, rows: usize, direction: Direction) -> Self {
        let rows_are_planes = plan.outer > 1 || rows == 1;
        let mut mapping =
            Self { axes: [AxisMap::new(&Axis::identity(rows), direction); MOST_AXES], count: rows_are_planes.into() };
        mapping.add_unpooled(if rows_are_planes { plan.outer / rows } else { 1 }, direction);
        for axis in &plan.axes {
            if axis.is_identity() {
                mapping.add_unpooled(axis.in_size, direction)
            } else {
                mapping.add(axis, direction)
            }
        }
        mapping.add_unpooled(plan.inner, direction);
        let Self { axes, count } = &mut mapping;
        for i in (1..*count).rev() {
            axes[i - 1].src_pitch = axes[i].src_pitch * axes[i].src_size;
            axes[i - 1].dst_pitch = axes[i].dst_pitch * axes[i].dst_size;
        }
        mapping
    }

    #[inline(never)]
    fn add(&mut self, axis: &Axis, direction: Direction) {
        self.axes[self.count] = AxisMap::new(axis, direction);
        self.count += 1;
    }

    /// Within a column, neighbouring axes that are not pooled are merged. An axis of size 1 is left out.
    #[inline(never)]
    fn add_unpooled(&mut self, mut size: usize, direction: Direction) {
        if self.count > 1 && self.axes[self.count - 1].is_identity {
            self.count -= 1;
            size *= self.axes[self.count].src_size;
        }
        if size > 1 {
            self.add(&Axis::identity(size), direction);
        }
    }

    pub fn axes(&self) -> &[AxisMap] {
        &self.axes[..self.count]
    }

    pub fn rows(&self) -> &AxisMap {
        &self.axes[0]
    }

    /// Panics unless `src` has the shape of the source.
    #[inline(never)]
    pub fn check_source(&self, src: &Csr) {
        let last_row = src.stretches.last().map_or(0, |stretch| stretch.row as usize);
        assert!(src.width == self.rows().src_pitch && last_row < self.rows().src_size);
    }

    /// The destinations of a position on each axis, unless it has none. Spans past the last axis are of one place.
    #[inline(never)]
    pub fn destinations(&self, mut position: u64) -> Option<[Span; MOST_AXES]> {
        let mut spans = [Span { first: 0, count: 1 }; MOST_AXES];
        for (map, span) in self.axes().iter().zip(&mut spans) {
            *span = map.destinations((position / map.src_pitch as u64) as usize);
            position %= map.src_pitch as u64;
            if span.count == 0 {
                return None;
            }
        }
        Some(spans)
    }

    #[inline(never)]
    pub fn count_destinations(&self, position: u64) -> u64 {
        self.destinations(position).map_or(0, |spans| spans.iter().map(|span| span.count as u64).product())
    }

    /// Visits the destinations of a position in their order, until `visit` returns false.
    #[inline(never)]
    pub fn for_each_destination(&self, position: u64, visit: &mut dyn FnMut(u64) -> bool) {
        let Some(spans) = self.destinations(position) else { return };
        let axes = self.axes();
        let mut cell: u64 = axes.iter().zip(&spans).map(|(map, span)| span.first as u64 * map.dst_pitch as u64).sum();
        let mut left = spans.map(|span| span.count);
        'next: while visit(cell) {
            for (i, map) in axes.iter().enumerate().rev() {
                let step = map.step as u64 * map.dst_pitch as u64;
                left[i] -= 1;
                if left[i] > 0 {
                    cell += step;
                    continue 'next;
                }
                left[i] = spans[i].count;
                cell -= step * (left[i] - 1) as u64;
            }
            return;
        }
    }

    /// For a backward mapping: writes how many taps the windows at some ascending columns of a row have inside the
    /// input, or with `count_padding` inside the padded input.
    ///
    /// Sliding windows start with their whole kernel, and the few that are not whole are corrected axis by axis.
    #[inline(never)]
    pub fn count_taps(&self, row: usize, columns: &[u32], count_padding: bool, taps: &mut [f64]) {
        let taps_on = |map: &AxisMap, output: usize| {
            (if count_padding { map.axis.padded_taps(output) } else { map.destinations(output).count }) as f64
        };
        let (axes, taps) = (&self.axes()[1..], &mut taps[..columns.len()]);
        let kernel = |map: &AxisMap| if map.axis.is_regular() { map.axis.windows.kernel as f64 } else { 1.0 };
        fill(taps, axes.iter().fold(taps_on(self.rows(), row), |taps, map| taps * kernel(map)));
        for map in axes.iter().filter(|map| map.axis.inner_outputs() != (0..map.src_size)) {
            let place = |column: u32| match column as usize {
                column if map.src_pitch == 1 && column < map.src_size => column,
                column => column / map.src_pitch % map.src_size,
            };
            if !map.axis.is_regular() {
                let ramp = Ramp::of(map);
                for (taps, &column) in taps.iter_mut().zip(columns) {
                    let place = place(column);
                    *taps *= if let Some(ramp) = ramp { ramp.count(place) } else { taps_on(map, place) };
                }
                continue;
            }
            // All windows are whole if the first and the last are, with no end of the axis between them.
            let line = |column: Option<&u32>| column.map_or(0, |&column| column as usize / map.src_pitch);
            let (first, last, whole) = (line(columns.first()), line(columns.last()), map.axis.inner_outputs());
            if first % map.src_size >= whole.start && first % map.src_size + (last - first) < whole.end {
                continue;
            }
            // This finds a column's place without dividing (Lemire, "Faster remainder by direct computation"): the
            // wrapping product of a column and `unit + 1`, in units, is its remainder by `src_pitch · src_size`.
            let unit = u64::MAX / (map.src_pitch * map.src_size) as u64;
            let in_units = |places: usize| unit.wrapping_mul(places.wrapping_mul(map.src_pitch) as u64);
            let (start, length) = (in_units(whole.start), in_units(whole.len()));
            let is_partial =
                |&column: &u32| u64::from(column).wrapping_mul(unit.wrapping_add(1)).wrapping_sub(start) >= length;
            let mut next = 0;
            while let Some(skipped) = columns[next..].iter().position(is_partial) {
                next += skipped;
                taps[next] = taps[next] / kernel(map) * taps_on(map, place(columns[next]));
                next += 1;
            }
        }
    }
}
