//! Operations that move each entry to one place.

use super::fold::fold_sum;
use super::rank::{self, rank};
use super::result::{Count, SLACK};
use super::values::{Values, exact_sum};
use super::{Csr, Divided, OwnedCsr};
use crate::Error;
use crate::dense::parts::elementwise::clear;
use crate::dtype::Dtype;
use crate::runtime::memory::{Allocation, Scratch, zeroed};
use crate::runtime::staging::Runner;
use std::ops::Range;

/// The place of an entry that has no part in the result.
pub const NOWHERE: u64 = u64::MAX;

/// What visiting one entry costs, as bytes of a dense kernel.
const BYTES_PER_ENTRY: u64 = 256;

/// Takes the number and the position of an entry.
pub type Visit<'a> = dyn Fn(usize, u64) + 'a;

/// Visits those of `entries` that are not zero.
#[inline(never)]
pub fn visit_entries(src: &Csr, entries: Range<usize>, visit: &Visit) {
    src.for_each_row(entries, &mut |row, entries| {
        for entry in entries.filter(|&entry| src.values.get(entry) != 0.0) {
            visit(entry, row as u64 * src.width as u64 + u64::from(src.columns[entry]));
        }
    });
}

/// The result that entries are moved into.
#[derive(Clone, Copy)]
pub struct Destination {
    pub rows: usize,
    pub width: usize,
    pub dtype: Dtype,
}

impl Runner {
    /// `visit_entries` for all entries, on threads.
    pub(super) fn visit_all(&mut self, src: &Csr, visit: &(dyn Fn(usize, u64) + Sync)) -> Result<(), Error> {
        let (entries, each) = (src.entries(), self.tuning.band_entries);
        let seats = self.seats(entries.div_ceil(each), entries as u64 * BYTES_PER_ENTRY, 0);
        let task = |task: usize, _: Scratch| visit_entries(src, task * each..entries.min((task + 1) * each), visit);
        self.run_tasks(entries.div_ceil(each), seats, 0, &task, None)
    }

    /// Turns `[batch, rows, columns, inner]` into `[batch, columns, rows, inner]`, as a CSR tensor of `dst_rows`.
    pub fn sparse_swap_axes(&mut self, shape: [usize; 4], x: &Csr, dst_rows: usize) -> Result<OwnedCsr, Error> {
        let [batch, rows, columns, inner] = shape.map(|size| size as u64);
        let places = Places::new(x)?;
        self.visit_all(x, &|entry, cell| {
            let (run, line) = (cell / inner, cell / inner / columns);
            let moved = ((line / rows * columns + run % columns) * rows + line % rows) * inner + cell % inner;
            // SAFETY: each entry is visited once.
            unsafe { places.set(entry, moved) };
        })?;
        let width = (batch * rows * columns * inner / dst_rows as u64) as usize;
        places.gather(x.values, Destination { rows: dst_rows, width, dtype: x.values.dtype })
    }
}

/// For each entry of a tensor, its position in the result. It is `NOWHERE` until it is set.
pub struct Places {
    places: Vec<u64>,
    divided: Divided<u64>,
}

impl Places {
    pub fn new(src: &Csr) -> Result<Self, Error> {
        let mut places = zeroed(src.entries() as u64)?;
        places.fill(NOWHERE);
        Ok(Self { divided: Divided(&raw mut *places), places })
    }

    /// # Safety
    /// Nothing else sets this entry meanwhile.
    pub unsafe fn set(&self, entry: usize, place: u64) {
        // SAFETY: the caller's promise.
        unsafe { self.divided.part(entry..entry + 1)[0] = place };
    }

    /// The tensor that has each value at its place. Those that meet add up, in their order.
    #[inline(never)]
    pub fn gather(
        mut self,
        values: Values,
        Destination { rows, width, dtype }: Destination,
    ) -> Result<OwnedCsr, Error> {
        let (cells, count) = (rows as u64 * width as u64, self.places.len());
        self.places.iter_mut().for_each(|place| *place = cells.min(*place));
        let (each, words) = (Scratch::room_for(8 * count as u64), rank::levels(count, cells).1);
        let memory = Allocation::new(2 * each + rank::scratch_bytes(words as u64).max(3 * each))?;
        // SAFETY: the memory is ours alone.
        let mut scratch = unsafe { Scratch::new(memory.start(), memory.bytes()) };
        let (slots, keys) = (scratch.take(count), scratch.take(count));
        // SAFETY: the places were just limited.
        let distinct = unsafe { rank(&self.places, cells, slots, keys, scratch.lend()) };

        let [terms, totals, lost] = [count, distinct, distinct].map(|count| scratch.take::<f64>(count));
        values.widen(0, terms);
        clear(totals);
        clear(lost);
        fold_sum(slots, terms, totals, Some(lost));
        totals.iter_mut().zip(lost).for_each(|(total, lost)| *total = exact_sum(*total, *lost));

        let keys = keys[..distinct].strip_suffix(&[cells]).unwrap_or(&keys[..distinct]);
        let mut result = OwnedCsr::with_room([distinct.min(rows) as u64, (distinct + 2 * SLACK) as u64], dtype)?;
        let mut all = result.arrays.at(Count { stretches: 0, entries: SLACK }, dtype);
        // SAFETY: the room was just made.
        unsafe {
            all.write((dtype, width), (0, keys), totals, &mut |_, _, _, _| {});
            result.arrays.append(&all, dtype);
        }
        Ok(result)
    }
}
