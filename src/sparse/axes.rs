//! The axes of a call as CSR has them: that of the rows, then those that a column is the flat position in.

use crate::dense::parts::elementwise::fill;
use crate::geometry::{Axis, Direction, Plan, Span};
use std::ops::Range;

pub const MOST_AXES: usize = 6;

/// One axis, from the source to the destination: from cells to outputs, or backward.
#[derive(Clone, Copy)]
pub struct Way {
    pub axis: Axis,
    pub is_forward: bool,
    pub is_identity: bool,
    pub src_size: usize,
    pub dst_size: usize,
    /// The positions in the tensor from one place on this axis to the next.
    pub src_pitch: usize,
    pub dst_pitch: usize,
    /// The destinations of a source lie this far apart, and are at most `most`.
    pub step: usize,
    pub most: usize,
}

impl Way {
    #[inline(never)]
    fn new(axis: &Axis, direction: Direction) -> Self {
        let (is_forward, is_identity) = (direction == Direction::Forward, axis.is_identity());
        let (src_size, dst_size, step, most) = match direction {
            Direction::Forward => (axis.in_size, axis.out_size, axis.cover_step(), axis.most_cover()),
            Direction::Backward => (axis.out_size, axis.in_size, axis.windows.dilation, axis.most_taps()),
        };
        Self { axis: *axis, is_forward, is_identity, src_size, dst_size, src_pitch: 1, dst_pitch: 1, step, most }
    }

    #[inline(never)]
    pub fn destinations(&self, source: usize) -> Span {
        if self.is_forward { self.axis.cover(source) } else { self.axis.window(source) }
    }

    /// From the first destination of a source to past its last.
    #[inline(never)]
    pub fn bounds(&self, source: usize) -> Range<usize> {
        let one = source..source + 1;
        if self.is_forward { self.axis.outputs_over(one) } else { self.axis.cells_under(one) }
    }
}

pub struct Axes {
    ways: [Way; MOST_AXES],
    count: usize,
}

impl Axes {
    /// `rows` are those of the input or of the output, whichever has more. They divide `plan.outer`, or else are
    /// the first spatial axis.
    #[inline(never)]
    pub fn new(plan: &Plan, rows: usize, direction: Direction) -> Self {
        let has_row_axis = plan.outer > 1 || rows == 1;
        let mut axes =
            Self { ways: [Way::new(&Axis::identity(rows), direction); MOST_AXES], count: has_row_axis.into() };
        axes.add_unpooled(if has_row_axis { plan.outer / rows } else { 1 }, direction);
        for axis in &plan.axes {
            if axis.is_identity() { axes.add_unpooled(axis.in_size, direction) } else { axes.add(axis, direction) }
        }
        axes.add_unpooled(plan.inner, direction);
        let Self { ways, count } = &mut axes;
        for i in (1..*count).rev() {
            ways[i - 1].src_pitch = ways[i].src_pitch * ways[i].src_size;
            ways[i - 1].dst_pitch = ways[i].dst_pitch * ways[i].dst_size;
        }
        axes
    }

    #[inline(never)]
    fn add(&mut self, axis: &Axis, direction: Direction) {
        self.ways[self.count] = Way::new(axis, direction);
        self.count += 1;
    }

    /// Neighbours that are not pooled are one axis, and one of size 1 is none.
    #[inline(never)]
    fn add_unpooled(&mut self, mut size: usize, direction: Direction) {
        if self.count > 1 && self.ways[self.count - 1].is_identity {
            self.count -= 1;
            size *= self.ways[self.count].src_size;
        }
        if size > 1 {
            self.add(&Axis::identity(size), direction);
        }
    }

    pub fn ways(&self) -> &[Way] {
        &self.ways[..self.count]
    }

    pub fn rows(&self) -> &Way {
        &self.ways[0]
    }

    /// The destinations of a source on each axis, unless it has none.
    #[inline(never)]
    pub fn destinations(&self, mut position: u64) -> Option<[Span; MOST_AXES]> {
        let mut spans = [Span { first: 0, count: 1 }; MOST_AXES];
        for (way, span) in self.ways().iter().zip(&mut spans) {
            *span = way.destinations((position / way.src_pitch as u64) as usize);
            position %= way.src_pitch as u64;
            if span.count == 0 {
                return None;
            }
        }
        Some(spans)
    }

    /// Writes the taps of the windows at some columns of a row: inside the input, or the padded input. The sources
    /// of these axes are outputs.
    #[inline(never)]
    pub fn count_taps(&self, row: usize, columns: &[u32], count_padding: bool, taps: &mut [f64]) {
        let at_edge = |way: &Way, output: usize| {
            (if count_padding { way.axis.padded_taps(output) } else { way.destinations(output).count }) as f64
        };
        let (ways, taps) = (&self.ways()[1..], &mut taps[..columns.len()]);
        let kernel = |way: &Way| way.axis.windows.kernel as f64;
        fill(taps, ways.iter().fold(at_edge(self.rows(), row), |taps, way| taps * kernel(way)));
        for way in ways.iter().filter(|way| way.axis.inner_outputs() != (0..way.src_size)) {
            // Columns ascend, so the first and the last may tell that none is at an edge.
            let place = |column: Option<&u32>| column.map_or(0, |&column| column as usize / way.src_pitch);
            let (first, last, inner) = (place(columns.first()), place(columns.last()), way.axis.inner_outputs());
            if first % way.src_size >= inner.start && first % way.src_size + (last - first) < inner.end {
                continue;
            }
            // A column times `unit + 1` wraps to its remainder times `unit`, and less than a `unit` more (Lemire).
            let unit = u64::MAX / (way.src_pitch * way.src_size) as u64;
            let scaled = |outputs: usize| unit.wrapping_mul(outputs.wrapping_mul(way.src_pitch) as u64);
            let (start, length) = (scaled(inner.start), scaled(inner.len()));
            let is_edge =
                |&column: &u32| u64::from(column).wrapping_mul(unit.wrapping_add(1)).wrapping_sub(start) >= length;
            let mut next = 0;
            while let Some(inner) = columns[next..].iter().position(is_edge) {
                next += inner;
                let output = columns[next] as usize / way.src_pitch % way.src_size;
                taps[next] = taps[next] / kernel(way) * at_edge(way, output);
                next += 1;
            }
        }
    }
}
