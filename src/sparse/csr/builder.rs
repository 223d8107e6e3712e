//! CSR arrays that are being written. Values are stored in their own type, so that JavaScript only has to copy them.

use super::drop_zeros::{Columns, SLACK, drop_zeros};
use super::entries::{Entries, Stretch};
use super::values::Values;
use crate::Error;
use crate::dtype::Dtype;
use crate::runtime::memory::Allocation;
use crate::runtime::staging::{Meaning, convert};
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// Numbers of stretches and of entries.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Count<T = usize> {
    pub stretches: T,
    pub entries: T,
}

/// Owns the arrays, which never grow: writing past their room panics. A row may have several stretches.
///
/// src/js/csr/transfer.ts reads the first five words. For an input it writes the arrays and `count`.
#[repr(C)]
pub struct Builder {
    stretches: *mut Stretch,
    columns: *mut u32,
    values: *mut u8,
    count: Count,
    /// The columns and the values have `SLACK` more entries than this.
    room: Count,
    dtype: Dtype,
    has_values: bool,
    _memory: Allocation,
}

// SAFETY: the pointers lead only into its own allocation.
unsafe impl Send for Builder {}

/// Turns the totals of some cells of a row into their results. It gets the row, the cells' columns, the number of the
/// first among all cells, and the totals.
pub type Finish<'a> = dyn FnMut(usize, &[u32], usize, &mut [f64]) + 'a;

/// Hands entries to the host.
pub type Deliver<'a> = dyn Fn(&Builder) -> Result<(), Error> + 'a;

impl Builder {
    pub fn new(room: Count<u64>, dtype: Dtype) -> Result<Self, Error> {
        Self::for_input(room, dtype, true)
    }

    /// An input needs no room for values that are fetched as the work goes on.
    #[inline(never)]
    pub fn for_input(room: Count<u64>, dtype: Dtype, has_values: bool) -> Result<Self, Error> {
        if room.stretches.max(room.entries) > u32::MAX.into() {
            return Err(Error::OutOfMemory);
        }
        let (columns, entries) = (8 * room.stretches, room.entries + SLACK as u64);
        let values = columns + 4 * entries.next_multiple_of(2);
        let memory = Allocation::new(values + if has_values { dtype.bytes() as u64 * entries } else { 0 })?;
        let at = |bytes: u64| memory.start().wrapping_add(bytes as usize);
        Ok(Self {
            stretches: at(0).cast(),
            columns: at(columns).cast(),
            values: at(values),
            count: Count::default(),
            room: Count { stretches: room.stretches as usize, entries: room.entries as usize },
            dtype,
            has_values,
            _memory: memory,
        })
    }

    #[inline(never)]
    pub fn entries(&self) -> Entries<'_> {
        let Count { stretches, entries } = self.count;
        let value_bytes = if self.has_values { entries * self.dtype.bytes() } else { 0 };
        // SAFETY: `count` is within `room`, and any bits make these numbers.
        unsafe {
            Entries {
                stretches: from_raw_parts(self.stretches, stretches),
                columns: from_raw_parts(self.columns, entries),
                values: Values::new(from_raw_parts(self.values, value_bytes), 0, self.dtype),
            }
        }
    }

    pub(super) fn count(&self) -> Count {
        self.count
    }

    pub(super) fn clear(&mut self) {
        self.count = Count::default();
    }

    /// Where the values and the columns of the next `entries` go. Panics unless there is room for them.
    #[inline(never)]
    fn next(&mut self, entries: usize) -> (*mut u8, *mut u32) {
        assert!(self.has_values && entries <= self.room.entries - self.count.entries);
        (
            self.values.wrapping_add(self.count.entries * self.dtype.bytes()),
            self.columns.wrapping_add(self.count.entries),
        )
    }

    /// Makes the next `entries`, for which `next` has found room, a stretch of `row`.
    #[inline(never)]
    fn add_stretch(&mut self, row: usize, entries: usize) {
        if entries > 0 {
            assert!(self.count.stretches < self.room.stretches);
            self.count.entries += entries;
            let stretch = Stretch { row: row as u32, end: self.count.entries as u32 };
            // SAFETY: the room was just checked.
            unsafe { *self.stretches.add(self.count.stretches) = stretch };
            self.count.stretches += 1;
        }
    }

    /// Replaces the entries with one for each key, zeros included. Their positions are `origin + key`, and ascend.
    #[inline(never)]
    pub(in crate::sparse) fn write(
        &mut self,
        width: usize,
        origin: u64,
        keys: &[u64],
        totals: &mut [f64],
        finish: &mut Finish,
    ) {
        self.clear();
        let (values, columns) = self.next(keys.len());
        // SAFETY: `next` has found room for them.
        let columns = unsafe { from_raw_parts_mut(columns, keys.len()) };
        while let Some(key) = keys.get(self.count.entries) {
            let (row, done) = ((origin + key) / width as u64, self.count.entries);
            let shift = origin.wrapping_sub(row * width as u64);
            let cells = find_columns(&keys[done..], shift, width, &mut columns[done..]);
            finish(row as usize, &columns[done..][..cells], done, &mut totals[done..][..cells]);
            self.add_stretch(row as usize, cells);
        }
        let from = (totals[..keys.len()].as_ptr().cast(), Dtype::Float64);
        // SAFETY: both arrays have a value for each key.
        unsafe { convert(from, (values, self.dtype), Meaning::Values, keys.len()) };
    }

    /// Appends those entries of `from` that are not zero. There must be room for all of them.
    #[inline(never)]
    pub(in crate::sparse) fn append_nonzero(&mut self, from: &Self) {
        assert!(from.has_values && from.dtype == self.dtype);
        let mut start = 0;
        for &Stretch { row, end } in from.entries().stretches {
            let count = end as usize - start;
            let (values, columns) = self.next(count);
            // SAFETY: the stretch lies among the entries of `from`, and both builders have their slack.
            let kept = unsafe {
                let (cells, listed) = (from.values.add(start * self.dtype.bytes()), from.columns.add(start));
                drop_zeros(cells, Columns::Listed(listed), count, self.dtype, values, columns)
            };
            self.add_stretch(row as usize, kept);
            start = end as usize;
        }
    }

    /// Appends those of the first `count` of `cells` that are not zero, and says whether there were any. They start at
    /// `column` of `row`, and lengthen the last stretch if they `go_on` from it. It takes room for `count + SLACK`.
    pub(super) fn append_cells(&mut self, row: usize, column: usize, cells: &[u8], count: usize, go_on: bool) -> bool {
        let size = self.dtype.bytes();
        let (values, columns) = self.next(count + SLACK);
        let (mut from, bytes) = (cells.as_ptr(), cells[..count * size].len());
        // SAFETY: `next` has found the room. Cells with no slack after them are first copied to the end of it.
        let kept = unsafe {
            if cells.len() < bytes + SLACK * size {
                values.add(SLACK * size).copy_from_nonoverlapping(from, bytes);
                from = values.add(SLACK * size);
            }
            drop_zeros(from, Columns::From(column), count, self.dtype, values, columns)
        };
        self.count.stretches = self.count.stretches.saturating_sub(usize::from(go_on && kept > 0));
        self.add_stretch(row, kept);
        kept > 0
    }

    /// Keeps the entries at the rows and columns that `keeps` says yes to.
    pub(in crate::sparse) fn retain(&mut self, keeps: &dyn Fn(u32, u32) -> bool) {
        assert!(self.has_values);
        let (stretches, size, mut entry) = (std::mem::take(&mut self.count).stretches, self.dtype.bytes(), 0);
        for i in 0..stretches {
            // SAFETY: the stretches and entries were within `count`, and only move towards the start.
            unsafe {
                let (Stretch { row, end }, mut to) = (*self.stretches.add(i), self.count.entries);
                while entry < end as usize {
                    *self.columns.add(to) = *self.columns.add(entry);
                    self.values.add(to * size).copy_from(self.values.add(entry * size), size);
                    (to, entry) = (to + usize::from(keeps(row, *self.columns.add(to))), entry + 1);
                }
                self.add_stretch(row as usize, to - self.count.entries);
            }
        }
    }
}

/// Writes `key + shift`, which is a column, for the keys that lie in the first one's row. Returns how many do.
#[inline(never)]
fn find_columns(keys: &[u64], shift: u64, width: usize, columns: &mut [u32]) -> usize {
    for (i, (key, to)) in keys.iter().zip(columns).enumerate() {
        let column = key.wrapping_add(shift);
        if column >= width as u64 {
            return i;
        }
        *to = column as u32;
    }
    keys.len()
}
