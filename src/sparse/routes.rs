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
use crate::memory::with_room;
use std::ops::Range;

/// The most destinations of one entry whose counts fit a reach. src/js/strategy.ts keeps to it.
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

            let positions = src_shape[i + 1].min(entries);
            let mut known = with_room(positions as u64)?;
            (0..positions).for_each(|position| known.push(routes.work_out_reach(i, position)));
            routes.known[i] = known;
        }
        Ok(routes)
    }

    /// The columns from one position of a dimension of the result to the next.
    fn pitch(&self, dimension: usize) -> usize {
        self.dst_shape[dimension + 1..].iter().product()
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

    /// Takes an axis's position off the end of `rest`.
    #[inline(always)]
    fn reach(&self, i: usize, rest: &mut u32) -> u64 {
        let position = split_off(rest, self.src_shape[i + 1]) as usize;
        if let Some(&known) = self.known[i].get(position) { known } else { self.work_out_reach(i, position) }
    }

    /// Writes a sort item for each destination in `band`, and returns how many. Its key is its place in the band,
    /// and its number is its entry's place in `columns`, perhaps with `AT_EDGE`.
    #[inline(never)]
    pub fn send(&self, columns: &[u32], band: Range<usize>, items: &mut [u64]) -> usize {
        assert!(items.len() >= columns.len() * self.fan.len());
        let (plane, guards, limit) = (self.pitch(0) as u32, self.guards, (band.len() as u64) << 32);
        let (fan, mut next) = (self.fan.as_slice(), items.as_mut_ptr());
        for (entry, &column) in columns.iter().enumerate() {
            let mut rest = column;
            let channel = split_off(&mut rest, self.plan.inner);
            let within_plane = self.reach(2, &mut rest) + self.reach(1, &mut rest) + self.reach(0, &mut rest);
            let reach = within_plane
                .wrapping_add(u64::from((rest * plane + channel).wrapping_sub(band.start as u32)) << 32)
                | guards;
            let number = u64::from(entry as u32 | (reach as u32 + (3 << EDGES_SHIFT)) & AT_EDGE);
            for word in fan {
                let sent = reach.wrapping_add(*word);
                // SAFETY: each round keeps at most one item, and there is room for as many.
                unsafe {
                    *next = sent >> 32 << 32 | number;
                    next = next.add(usize::from((sent & guards == guards) & (sent < limit)));
                }
            }
        }
        (next.addr() - items.as_ptr().addr()) / size_of::<u64>()
    }
}

/// Divides `rest` by `size`, and returns the remainder. Most dimensions are units, and a division is slow.
#[inline(always)]
fn split_off(rest: &mut u32, size: usize) -> u32 {
    if size <= 1 {
        return 0;
    }
    let whole = std::mem::replace(rest, *rest / size as u32);
    whole - *rest * size as u32
}
