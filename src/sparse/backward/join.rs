//! Pairs the entries of x with the entries of dy whose windows hold them.
//!
//! Either side can *lead*: each of its entries searches the box of its destinations for entries of the other tensor.
//! A search skips ahead in the box to the next entry, and among the entries to the next place of the box, so it costs
//! no more than whichever are fewer.

use crate::Error;
use crate::geometry::{Direction, Span};
use crate::runtime::memory::zeroed;
use crate::runtime::staging::Runner;
use crate::sparse::csr::Csr;
use crate::sparse::threads::update_each;
use crate::sparse::windows::{AxisMap, Mapping, Problem};
use std::ops::Range;

/// What an entry keeps while it meets its partners.
pub type State = [f64; 3];

/// Takes the state of one side's entry, then the entry of x and that of dy.
pub type Meet<'a> = dyn Fn(&mut State, usize, usize) + Sync + 'a;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    X,
    Dy,
}

pub struct Join<'a> {
    /// For each side, its tensor and the mapping from that to the other.
    tensors: [&'a Csr<'a>; 2],
    mappings: [Mapping; 2],
}

impl<'a> Join<'a> {
    #[inline(never)]
    pub fn new(problem: &Problem, x: &'a Csr, dy: &'a Csr) -> Self {
        Self { tensors: [x, dy], mappings: [problem.mapping(Direction::Forward), problem.mapping(Direction::Backward)] }
    }

    /// From the windows to their cells.
    pub fn windows(&self) -> &Mapping {
        &self.mappings[Side::Dy as usize]
    }

    /// Zeros for each entry of a side.
    #[inline(never)]
    pub fn states(&self, side: Side) -> Result<Vec<State>, Error> {
        zeroed(self.tensors[side as usize].entries() as u64)
    }

    /// About how many binary searches it takes for a side to lead.
    fn searches(&self, side: Side) -> f64 {
        let (own, other) = (self.tensors[side as usize], self.tensors[1 - side as usize]);
        let lines: f64 = self.mappings[side as usize].axes().iter().rev().skip(1).map(|map| map.fan as f64).product();
        own.entries() as f64 * (4.0 + lines.min(other.entries() as f64))
    }

    /// Lets every pair of entries that are not zero meet, with the state of the entry on the side `kept`. The partners
    /// of an entry come in their order.
    #[inline(never)]
    pub fn run(&self, runner: &mut Runner, kept: Side, states: &mut [State], meet: &Meet) -> Result<(), Error> {
        let leader = if self.searches(Side::X) < self.searches(Side::Dy) { Side::X } else { Side::Dy };
        let (own, other) = (self.tensors[leader as usize], self.tensors[1 - leader as usize]);
        let mapping = &self.mappings[leader as usize];
        let for_each_pair = |entry: usize, position: u64, visit: &mut dyn FnMut(usize, usize)| {
            let Some(spans) = mapping.destinations(position) else { return };
            search_rows(other, mapping.axes(), &spans, &mut |partner| {
                if other.values.get(partner) != 0.0 {
                    if leader == Side::X { visit(entry, partner) } else { visit(partner, entry) }
                }
            });
        };
        if leader == kept {
            return update_each(runner, own, states, &|state, entry, position| {
                for_each_pair(entry, position, &mut |of_x, of_dy| meet(state, of_x, of_dy));
            });
        }
        // Several leading entries may meet one state, so threads cannot share them.
        own.for_each_nonzero(0..own.entries(), &mut |entry, position| {
            for_each_pair(entry, position, &mut |of_x, of_dy| {
                meet(&mut states[[of_x, of_dy][kept as usize]], of_x, of_dy)
            });
        });
        Ok(())
    }
}

/// The first place of a span that is at or past `place`, which is not before the span.
#[inline(never)]
fn next_place(span: Span, step: usize, place: usize) -> Option<usize> {
    let taps = if step == 1 { place - span.first } else { (place - span.first).div_ceil(step) };
    (taps < span.count).then(|| span.first + taps * step)
}

/// Visits the entries in a box, which has a span on each axis.
fn search_rows(csr: &Csr, axes: &[AxisMap], spans: &[Span], visit: &mut dyn FnMut(usize)) {
    let mut stretch = csr.seek_row(spans[0].first);
    while let Some(row) = csr.stretches.get(stretch).map(|stretch| stretch.row as usize)
        && let Some(next) = next_place(spans[0], axes[0].step, row)
    {
        if next == row {
            search_columns(csr, csr.entries_of(stretch), 0, (&axes[1..], &spans[1..]), visit);
        }
        stretch = if next == row { stretch + 1 } else { csr.seek_row(next) };
    }
}

/// The same among some entries of one row, on axes whose place 0 is at column `base`. With no axis left, the box is one
/// cell, and the caller has found the first entry to be in it.
fn search_columns(
    csr: &Csr,
    mut entries: Range<usize>,
    base: usize,
    (axes, spans): (&[AxisMap], &[Span]),
    visit: &mut dyn FnMut(usize),
) {
    let Some(map) = axes.first() else { return visit(entries.start) };
    let mut next = Some(spans[0].first);
    while let Some(wanted) = next {
        entries.start = csr.seek_column(entries.clone(), base + wanted * map.dst_pitch);
        if entries.is_empty() {
            return;
        }
        let place = (csr.columns[entries.start] as usize - base) / map.dst_pitch;
        next = next_place(spans[0], map.step, place);
        if next == Some(place) {
            search_columns(csr, entries.clone(), base + place * map.dst_pitch, (&axes[1..], &spans[1..]), visit);
            next = next_place(spans[0], map.step, place + 1);
        }
    }
}
