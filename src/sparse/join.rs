//! Pairs the entries of x with the entries of dy whose windows hold them.
//!
//! Either side can lead: each of its entries looks for its partners in a box of the other tensor. The box and the
//! entries each skip ahead to the other, so a search costs no more than whichever are fewer.

use super::axes::{Axes, Way};
use super::relocate::visit_entries;
use super::{Csr, Divided};
use crate::Error;
use crate::geometry::Span;
use crate::runtime::memory::zeroed;
use crate::runtime::staging::Runner;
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

/// The tensor of each side, and the axes that lead from it to the other.
pub struct Join<'a>(pub [(&'a Csr<'a>, &'a Axes); 2]);

impl Join<'_> {
    pub fn states(&self, side: Side) -> Result<Vec<State>, Error> {
        zeroed(self.0[side as usize].0.entries() as u64)
    }

    /// The searches that it takes for a side to lead.
    fn searches(&self, side: Side) -> f64 {
        let ((csr, axes), other) = (self.0[side as usize], self.0[1 - side as usize].0);
        let lines: f64 = axes.ways().iter().rev().skip(1).map(|way| way.most as f64).product();
        csr.entries() as f64 * (4.0 + lines.min(other.entries() as f64))
    }

    /// Lets every pair of entries that are not zero meet. The partners of an entry come in their order.
    #[inline(never)]
    pub fn run(&self, runner: &mut Runner, kept: Side, states: &mut [State], meet: &Meet) -> Result<(), Error> {
        let leader = if self.searches(Side::X) < self.searches(Side::Dy) { Side::X } else { Side::Dy };
        let ((csr, axes), other) = (self.0[leader as usize], self.0[1 - leader as usize].0);
        let states = Divided(&raw mut *states);
        let visit = |entry: usize, position: u64| {
            let Some(spans) = axes.destinations(position) else { return };
            search_rows(other, axes.ways(), &spans, &|partner| {
                let pair = if leader == Side::X { [entry, partner] } else { [partner, entry] };
                if other.values.get(partner) != 0.0 {
                    let own = pair[kept as usize];
                    // SAFETY: on threads, a state is the leader's, whose entries are visited once.
                    meet(unsafe { &mut states.part(own..own + 1)[0] }, pair[0], pair[1]);
                }
            });
        };
        if leader == kept {
            return runner.visit_all(csr, &visit);
        }
        visit_entries(csr, 0..csr.entries(), &visit);
        Ok(())
    }
}

/// The first place of a span that is at or past `place`, which is not before the span.
#[inline(never)]
fn next_place(span: Span, step: usize, place: usize) -> Option<usize> {
    let taps = if step == 1 { place - span.first } else { (place - span.first).div_ceil(step) };
    (taps < span.count).then(|| span.first + taps * step)
}

fn search_rows(csr: &Csr, ways: &[Way], spans: &[Span], visit: &dyn Fn(usize)) {
    let mut stretch = csr.seek_row(spans[0].first);
    while let Some(row) = csr.stretches.get(stretch).map(|stretch| stretch.row as usize)
        && let Some(next) = next_place(spans[0], ways[0].step, row)
    {
        if next == row {
            search_columns(csr, csr.entries_of(stretch), 0, (&ways[1..], &spans[1..]), visit);
        }
        stretch = if next == row { stretch + 1 } else { csr.seek_row(next) };
    }
}

/// Visits the entries in a box whose axes start at column `base`. With no axes left, that is the first entry.
fn search_columns(
    csr: &Csr,
    mut entries: Range<usize>,
    base: usize,
    (ways, spans): (&[Way], &[Span]),
    visit: &dyn Fn(usize),
) {
    let Some(way) = ways.first() else { return visit(entries.start) };
    let mut next = Some(spans[0].first);
    while let Some(wanted) = next {
        entries.start = csr.seek_column(entries.clone(), base + wanted * way.dst_pitch);
        if entries.is_empty() {
            return;
        }
        let place = (csr.columns[entries.start] as usize - base) / way.dst_pitch;
        next = next_place(spans[0], way.step, place);
        if next == Some(place) {
            search_columns(csr, entries.clone(), base + place * way.dst_pitch, (&ways[1..], &spans[1..]), visit);
            next = next_place(spans[0], way.step, place + 1);
        }
    }
}
