//! The axes of a call as CSR has them: that of the rows, then those that a column is the flat position in.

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
        let is_forward = direction == Direction::Forward;
        let way = |axis: &Axis| {
            let (cells, outputs, is_identity) = (axis.in_size, axis.out_size, axis.is_identity());
            let (src_size, dst_size, step, most) = match direction {
                Direction::Forward => (cells, outputs, axis.cover_step(), axis.most_cover()),
                Direction::Backward => (outputs, cells, axis.windows.dilation, axis.most_taps()),
            };
            Way { axis: *axis, is_forward, is_identity, src_size, dst_size, src_pitch: 1, dst_pitch: 1, step, most }
        };
        let has_row_axis = plan.outer > 1 || rows == 1;
        let [d, h, w] = plan.axes;
        let all = [Axis::identity(rows), Axis::identity(plan.outer / rows), d, h, w, Axis::identity(plan.inner)];
        let (mut ways, mut count) = ([way(&all[0]); MOST_AXES], usize::from(has_row_axis));
        for axis in &all[if has_row_axis { 1 } else { 2 }..] {
            if axis.is_identity() && count > 1 && ways[count - 1].is_identity {
                ways[count - 1] = way(&Axis::identity(ways[count - 1].src_size * axis.in_size));
            } else if !axis.is_identity() || axis.in_size > 1 {
                ways[count] = way(axis);
                count += 1;
            }
        }
        for i in (1..count).rev() {
            ways[i - 1].src_pitch = ways[i].src_pitch * ways[i].src_size;
            ways[i - 1].dst_pitch = ways[i].dst_pitch * ways[i].dst_size;
        }
        Self { ways, count }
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
        let has_edges = |way: &&Way| way.axis.inner_outputs() != (0..way.src_size);
        let kernel = |way: &Way| way.axis.windows.kernel as f64;
        taps.fill(ways.iter().filter(|way| !has_edges(way)).map(kernel).product::<f64>() * at_edge(self.rows(), row));
        for way in ways.iter().filter(has_edges) {
            // A column times `unit + 1` wraps to its remainder times `unit`, and less than a `unit` more (Lemire).
            let (inner, unit) = (way.axis.inner_outputs(), u64::MAX / (way.src_pitch * way.src_size) as u64);
            let scaled = |outputs: usize| unit.wrapping_mul(outputs.wrapping_mul(way.src_pitch) as u64);
            let (start, length, full) = (scaled(inner.start), scaled(inner.len()), kernel(way));
            for (&column, taps) in columns.iter().zip(&mut *taps) {
                let is_inner = u64::from(column).wrapping_mul(unit.wrapping_add(1)).wrapping_sub(start) < length;
                *taps *= if is_inner { full } else { at_edge(way, column as usize / way.src_pitch % way.src_size) };
            }
        }
    }
}
