//! Where the entries of a CSR tensor go: to the windows that cover them, or backward to the cells of their window.
//!
//! An entry is written out for as many destinations as any entry can have, and those that it does have are kept,
//! since a branch on their number could not be predicted.
//!
//! What one axis contributes is packed in a word, a *reach*, so that adding those of the three axes gives the whole.
//! The high half is the first destination's column. The low half has, for each axis, the number of destinations
//! under a guard bit, which subtracting a greater number clears; and above those, how many axes are at an edge.

use crate::Error;
use crate::geometry::{Axis, Direction, Plan, Shape, Span};
use crate::runtime::memory::with_room;
use std::ops::Range;

/// The most destinations of one entry whose counts fit a reach. src/js/csr/strategy.ts keeps to it.
const MAX_FAN_OUT: f64 = (1 << 20) as f64;
const EDGES_SHIFT: u32 = 29;

/// Set in an item's entry number if the window between source and destination may be short of cells.
pub const AT_EDGE: u32 = 1 << 31;

pub struct Routes<'a> {
    pub plan: &'a Plan,
    pub direction: Direction,
    pub src_shape: Shape,
    pub dst_shape: Shape,
    /// What to add to a reach for each destination that an entry can have.
    pub fan: Vec<u64>,
    marks_edges: bool,
    shifts: [u32; 3],
    guards: u64,
    /// The reaches of each axis's first positions, which are all of them unless they outnumber the entries.
    known: [Vec<u64>; 3],
}

impl<'a> Routes<'a> {
    pub fn new(plan: &'a Plan, direction: Direction, entries: usize, marks_edges: bool) -> Result<Self, Error> {
        let is_forward = direction == Direction::Forward;
        let (src_shape, dst_shape) =
            if is_forward { (plan.in_shape(), plan.out_shape()) } else { (plan.out_shape(), plan.in_shape()) };
        let most: fn(&Axis) -> usize = if is_forward { Axis::most_cover } else { Axis::most_taps };
        if plan.product(most) > MAX_FAN_OUT {
            return Err(Error::OutOfMemory);
        }
        let (fan, known) = (with_room(plan.product(most) as u64)?, Default::default());
        let mut routes =
            Self { plan, direction, src_shape, dst_shape, fan, marks_edges, shifts: [0; 3], guards: 0, known };
        routes.fan.push(0);
        let mut shift = 0;
        for (i, axis) in plan.axes.iter().enumerate().rev() {
            let guard = shift + most(axis).ilog2() + 1;
            (routes.shifts[i], routes.guards) = (shift, routes.guards | 1 << guard);
            let step =
                (if is_forward { axis.cover_step() } else { axis.windows.dilation }).wrapping_mul(routes.pitch(i + 1));
            let (so_far, one) = (routes.fan.len(), 1 << shift);
            routes.fan.iter_mut().for_each(|word| *word = word.wrapping_sub(one));
            for earlier in 0..so_far * (most(axis) - 1) {
                routes.fan.push(routes.fan[earlier].wrapping_add((step as u64) << 32).wrapping_sub(one));
            }
            shift = guard + 1;

            routes.known[i] = routes.list_reaches(i, src_shape[i + 1].min(entries))?;
        }
        Ok(routes)
    }

    /// The columns from one position of a dimension of the result to the next.
    fn pitch(&self, dimension: usize) -> usize {
        self.dst_shape[dimension + 1..].iter().product()
    }

    /// Away from the edges, a reach is an earlier one moved on, which is much quicker than working it out.
    fn list_reaches(&self, i: usize, positions: usize) -> Result<Vec<u64>, Error> {
        let axis = &self.plan.axes[i];
        let (stride, extent, cells) = (axis.windows.stride, axis.windows.extent(), axis.inner_cells());
        let (even, period, moved) = match self.direction {
            Direction::Forward => {
                (cells.start.max(extent)..cells.end.min(axis.in_size.saturating_sub(extent)), stride, 1)
            }
            Direction::Backward => (axis.inner_outputs(), 1, stride),
        };
        let moved = (moved.wrapping_mul(self.pitch(i + 1)) as u64) << 32;
        let mut reaches: Vec<u64> = with_room(positions as u64)?;
        for position in 0..positions {
            let repeats = position < even.end && position.saturating_sub(even.start) >= period;
            reaches.push(if repeats {
                reaches[position - period].wrapping_add(moved)
            } else {
                self.work_out_reach(i, position)
            });
        }
        Ok(reaches)
    }

    #[inline(never)]
    fn work_out_reach(&self, i: usize, position: usize) -> u64 {
        let (axis, is_forward) = (&self.plan.axes[i], self.direction == Direction::Forward);
        let Span { first, count } = if is_forward { axis.cover(position) } else { axis.window(position) };
        let (lowest, highest) = if is_forward {
            (first, first + count.saturating_sub(1) * axis.cover_step())
        } else {
            (position, position)
        };
        let is_edge = self.marks_edges && (lowest < axis.inner_outputs().start || highest >= axis.inner_outputs().end);
        ((first * self.pitch(i + 1)) as u64) << 32
            | u64::from(is_edge) << EDGES_SHIFT
            | (count as u64) << self.shifts[i]
    }

    /// Writes the reach of each column, with destinations counted from `band_start`.
    #[inline(never)]
    fn find_reaches(&self, columns: &[u32], band_start: usize, reaches: &mut [u64]) {
        let divider = |dimension: usize| Divider::new(self.src_shape[dimension]);
        let (start, plane) = (self.guards.wrapping_sub((band_start as u64) << 32), self.pitch(0) as u32);
        let (sizes, inner) = ([divider(1), divider(2), divider(3)], divider(4));
        let (is_flat, entries) = (self.src_shape[1] == 1, columns.iter().zip(reaches));

        // Most tensors have a loop of their own, which makes no call and so keeps its values in registers.
        if let ([slab], rows, cells) = (&self.known[0][..], &self.known[1], &self.known[2])
            && is_flat
            && [rows.len(), cells.len()] == self.src_shape[2..4]
        {
            let (start, rows, cells) = (start.wrapping_add(*slab), rows.as_ptr(), cells.as_ptr());
            for (&(mut rest), reach) in entries {
                let channel = if inner.size == 1 { 0 } else { inner.split_off(&mut rest) };
                let (column, row) = (sizes[2].split_off(&mut rest), sizes[1].split_off(&mut rest));
                // SAFETY: a remainder is below its size, which is the length of its list.
                let within = unsafe { (*cells.add(column as usize)).wrapping_add(*rows.add(row as usize)) };
                *reach = start.wrapping_add(within).wrapping_add(u64::from(rest * plane + channel) << 32);
            }
            return;
        }
        for (&(mut rest), reach) in entries {
            let channel = inner.split_off(&mut rest);
            *reach = start;
            for i in (0..3).rev() {
                let position = sizes[i].split_off(&mut rest) as usize;
                let known = self.known[i].get(position).copied();
                *reach = reach.wrapping_add(known.unwrap_or_else(|| self.work_out_reach(i, position)));
            }
            *reach = reach.wrapping_add(u64::from(rest * plane + channel) << 32);
        }
    }

    /// Writes a sort item for each destination in `band`, and returns how many. Its key is its place in the band,
    /// and its number is its entry's place in `columns`, perhaps with `AT_EDGE`. `spare` has a word for each column.
    #[inline(never)]
    pub fn send(&self, columns: &[u32], band: Range<usize>, items: &mut [u64], spare: &mut [u64]) -> usize {
        assert!(items.len() >= columns.len() * self.fan.len());
        let reaches = &mut spare[..columns.len()];
        self.find_reaches(columns, band.start, reaches);
        let (guards, limit, mut next) = (self.guards as u32, band.len() as u32, items.as_mut_ptr());
        for word in &self.fan {
            for (entry, reach) in reaches.iter().enumerate() {
                let sent = reach.wrapping_add(*word);
                let (counts, key) = (sent as u32, (sent >> 32) as u32);
                let number = entry as u32 | counts.wrapping_add(3 << EDGES_SHIFT) & AT_EDGE;
                // SAFETY: each round keeps at most one item, and there is room for as many.
                unsafe {
                    *next = sent >> 32 << 32 | u64::from(number);
                    next = next.add(usize::from((counts & guards == guards) & (key < limit)));
                }
            }
        }
        (next.addr() - items.as_ptr().addr()) / size_of::<u64>()
    }
}

/// Divides numbers below 2^31 by a size, with a multiplication and a shift, after Granlund and Montgomery.
#[derive(Clone, Copy)]
struct Divider {
    size: u32,
    factor: u64,
    shift: u32,
}

impl Divider {
    fn new(size: usize) -> Self {
        let shift = 31 + size.next_power_of_two().ilog2();
        Self { size: size as u32, factor: (1 << shift) / size as u64 + 1, shift }
    }

    /// Divides `rest`, and returns the remainder.
    #[inline(always)]
    fn split_off(self, rest: &mut u32) -> u32 {
        let whole = std::mem::replace(rest, ((u64::from(*rest) * self.factor) >> self.shift) as u32);
        whole - *rest * self.size
    }
}
