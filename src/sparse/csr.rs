//! A CSR tensor as the kernels read it. Only the rows that have entries are listed, so empty ones cost nothing.

use super::fours::{in_fours, item};
use super::values::Values;
use crate::dtype::Width;
use crate::simd;
use std::ops::Range;

/// The entries of one row: from the end of the stretch before, or from 0, up to `end`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stretch {
    pub row: u32,
    pub end: u32,
}

/// Kernels take one that `is_canonical`. It may store zeros. A *position* is `row · width + column`.
#[derive(Clone, Copy)]
pub struct Csr<'a> {
    /// In the order of their rows. They divide all entries among them, and none is empty.
    pub stretches: &'a [Stretch],
    pub columns: &'a [u32],
    pub values: Values<'a>,
    pub width: usize,
}

impl Csr<'_> {
    pub(super) fn entries(&self) -> usize {
        self.columns.len()
    }

    fn start_of(&self, stretch: usize) -> usize {
        self.stretches.get(stretch.wrapping_sub(1)).map_or(0, |before| before.end as usize)
    }

    pub(super) fn entries_of(&self, stretch: usize) -> Range<usize> {
        self.start_of(stretch)..self.stretches[stretch].end as usize
    }

    /// The first stretch that is in or past `row`.
    #[inline(never)]
    pub(super) fn seek_row(&self, row: usize) -> usize {
        self.stretches.partition_point(|stretch| (stretch.row as usize) < row)
    }

    /// The first of `entries`, which lie in one row, that is at or past `column`.
    #[inline(never)]
    pub(super) fn seek_column(&self, entries: Range<usize>, column: usize) -> usize {
        let columns = &self.columns[entries.clone()];
        let is_before = |&each: &u32| (each as usize) < column;
        entries.start + if columns.first().is_some_and(is_before) { columns.partition_point(is_before) } else { 0 }
    }

    /// The first entry that is at or past `position`.
    #[inline(never)]
    pub(super) fn seek(&self, position: u64) -> usize {
        let (row, column) = ((position / self.width as u64) as usize, (position % self.width as u64) as usize);
        let stretch = self.seek_row(row);
        match self.stretches.get(stretch) {
            Some(found) if found.row as usize == row => self.seek_column(self.entries_of(stretch), column),
            _ => self.start_of(stretch),
        }
    }

    #[inline(never)]
    fn stretch_of(&self, entry: usize) -> usize {
        self.stretches.partition_point(|stretch| stretch.end as usize <= entry)
    }

    #[inline(never)]
    pub(super) fn position(&self, entry: usize) -> u64 {
        u64::from(self.stretches[self.stretch_of(entry)].row) * self.width as u64 + u64::from(self.columns[entry])
    }

    /// Visits each row that has some of `entries`, with those.
    #[inline(never)]
    pub(super) fn for_each_row(&self, mut entries: Range<usize>, visit: &mut dyn FnMut(usize, Range<usize>)) {
        for stretch in &self.stretches[self.stretch_of(entries.start)..] {
            if entries.is_empty() {
                break;
            }
            let end = entries.end.min(stretch.end as usize);
            visit(stretch.row as usize, entries.start..end);
            entries.start = end;
        }
    }

    /// Whether the columns of these entries are below the width, and above the one before them in their row.
    ///
    /// One pass counts where the columns ascend. They may fail to only where a row starts.
    pub fn is_canonical(&self, entries: Range<usize>) -> bool {
        let (columns, mut counts, mut next) = (&self.columns[..entries.end], simd::zeros(), entries.start.max(1));
        let vectors = columns.len().saturating_sub(next) / 4;
        let fours = columns.as_ptr().wrapping_add(next).cast::<[u32; 4]>();
        // SAFETY: these and the one before them are among the columns.
        in_fours!(i < vectors => unsafe {
            let (before, after) = (simd::load(item(fours.byte_sub(4), i)), simd::load(item(fours, i)));
            counts = simd::sub_i32(counts, simd::less_i32(before, after));
        });
        next += 4 * vectors;
        let ascends = |at: usize| at > 0 && columns[at].cast_signed() > columns[at - 1].cast_signed();
        let mut fine = simd::lanes_i32(counts).iter().sum::<i32>() as usize;
        fine += (next..columns.len()).filter(|&at| ascends(at)).count();

        let first = self.stretch_of(entries.start);
        let mut start = self.start_of(first);
        for stretch in &self.stretches[first..] {
            if start >= columns.len() {
                break;
            }
            let end = columns.len().min(stretch.end as usize);
            if columns[start].max(columns[end - 1]) as usize >= self.width {
                return false;
            }
            fine += usize::from(start >= entries.start && !ascends(start));
            start = end;
        }
        fine == entries.len()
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

fn scatter<const BYTES: usize>(columns: &[u32], shift: usize, values: &[u8], to: &mut [u8]) {
    let cells = to.as_chunks_mut::<BYTES>().0;
    for (&column, value) in columns.iter().zip(values.as_chunks().0) {
        cells[shift.wrapping_add(column as usize)] = *value;
    }
}
