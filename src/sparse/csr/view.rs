//! A CSR tensor as the kernels read it.

use super::entries::{Entries, Stretch, start_of, stretch_of};
use super::values::Values;
use crate::dtype::Width;
use std::ops::Range;

/// Entries that are in order and inside their tensor. They may be zeros. A *position* is `row · width + column`.
#[derive(Clone, Copy)]
pub struct Csr<'a> {
    pub(in crate::sparse) stretches: &'a [Stretch],
    pub(in crate::sparse) columns: &'a [u32],
    pub(in crate::sparse) values: Values<'a>,
    pub(in crate::sparse) width: usize,
}

impl<'a> Csr<'a> {
    /// # Safety
    /// The stretches have ascending rows and divide all entries among them, none is empty, and `is_canonical` holds
    /// for all entries. Kernels compute unchecked indices from the columns.
    pub unsafe fn new(Entries { stretches, columns, values }: Entries<'a>, width: usize) -> Self {
        Self { stretches, columns, values, width }
    }

    pub(in crate::sparse) fn entries(&self) -> usize {
        self.columns.len()
    }

    #[inline(never)]
    pub(in crate::sparse) fn entries_of(&self, stretch: usize) -> Range<usize> {
        start_of(self.stretches, stretch)..self.stretches[stretch].end as usize
    }

    /// The first stretch that is in or past `row`.
    #[inline(never)]
    pub(in crate::sparse) fn seek_row(&self, row: usize) -> usize {
        self.stretches.partition_point(|stretch| (stretch.row as usize) < row)
    }

    /// The first of `entries`, which lie in one row, that is at or past `column`.
    #[inline(never)]
    pub(in crate::sparse) fn seek_column(&self, entries: Range<usize>, column: usize) -> usize {
        let columns = &self.columns[entries.clone()];
        let is_before = |&each: &u32| (each as usize) < column;
        entries.start + if columns.first().is_some_and(is_before) { columns.partition_point(is_before) } else { 0 }
    }

    /// The first entry that is at or past `position`.
    #[inline(never)]
    pub(in crate::sparse) fn seek(&self, position: u64) -> usize {
        let (row, column) = ((position / self.width as u64) as usize, (position % self.width as u64) as usize);
        let stretch = self.seek_row(row);
        match self.stretches.get(stretch) {
            Some(found) if found.row as usize == row => self.seek_column(self.entries_of(stretch), column),
            _ => start_of(self.stretches, stretch),
        }
    }

    #[inline(never)]
    pub(in crate::sparse) fn position(&self, entry: usize) -> u64 {
        u64::from(self.stretches[stretch_of(self.stretches, entry)].row) * self.width as u64
            + u64::from(self.columns[entry])
    }

    /// The value at a position, if an entry is there.
    #[inline(never)]
    pub(in crate::sparse) fn value_at(&self, position: u64) -> Option<f64> {
        let entry = self.seek(position);
        (entry < self.entries() && self.position(entry) == position).then(|| self.values.get(entry))
    }

    /// Visits each row that has some of `entries`, with those.
    #[inline(never)]
    pub(in crate::sparse) fn for_each_row(&self, entries: Range<usize>, visit: &mut dyn FnMut(usize, Range<usize>)) {
        let mut rows = self.rows(entries);
        while let Some(row) = rows.next_row() {
            visit(row, rows.take_before(row + 1));
        }
    }

    pub(in crate::sparse) fn rows(&self, entries: Range<usize>) -> Rows<'a> {
        Rows { stretches: &self.stretches[stretch_of(self.stretches, entries.start)..], entries }
    }

    /// Visits the number and the position of each of `entries` that is not zero.
    #[inline(never)]
    pub(in crate::sparse) fn for_each_nonzero(&self, entries: Range<usize>, visit: &mut dyn FnMut(usize, u64)) {
        self.for_each_row(entries, &mut |row, entries| {
            for entry in entries.filter(|&entry| self.values.get(entry) != 0.0) {
                visit(entry, row as u64 * self.width as u64 + u64::from(self.columns[entry]));
            }
        });
    }

    /// Fills `to` with the dense cells from `position` on.
    pub fn expand(&self, position: u64, to: &mut [u8]) {
        let size = self.values.dtype.bytes();
        let entries = self.seek(position)..self.seek(position + (to.len() / size) as u64);
        to.fill(0);
        self.for_each_row(entries, &mut |row, entries| {
            let shift = (row as u64 * self.width as u64).wrapping_sub(position) as usize;
            let (columns, values) = (&self.columns[entries.clone()], self.values.bytes(entries));
            match self.values.dtype.width() {
                Width::One => scatter::<1>(columns, shift, values, to),
                Width::Two => scatter::<2>(columns, shift, values, to),
                Width::Four => scatter::<4>(columns, shift, values, to),
                Width::Eight => scatter::<8>(columns, shift, values, to),
            }
        });
    }
}

/// Some entries, to be taken from the front a row or several at a time.
pub struct Rows<'a> {
    stretches: &'a [Stretch],
    entries: Range<usize>,
}

impl Rows<'_> {
    /// The row of the first entry that is left.
    #[inline(always)]
    pub fn next_row(&self) -> Option<usize> {
        self.stretches.first().filter(|_| !self.entries.is_empty()).map(|stretch| stretch.row as usize)
    }

    /// Takes the entries that lie before `row`.
    #[inline(always)]
    pub fn take_before(&mut self, row: usize) -> Range<usize> {
        let start = self.entries.start;
        while self.next_row().is_some_and(|next| next < row) {
            self.entries.start = self.entries.end.min(self.stretches[0].end as usize);
            self.stretches = &self.stretches[1..];
        }
        start..self.entries.start
    }
}

fn scatter<const BYTES: usize>(columns: &[u32], shift: usize, values: &[u8], to: &mut [u8]) {
    let cells = to.as_chunks_mut::<BYTES>().0;
    for (&column, value) in columns.iter().zip(values.as_chunks().0) {
        cells[shift.wrapping_add(column as usize)] = *value;
    }
}
