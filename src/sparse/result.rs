//! A CSR result in the making, whose values are stored in their own type, so that JavaScript only has to copy them.

use super::compress::{Columns, compress};
use super::csr::{Csr, Stretch};
use super::values::Values;
use crate::Error;
use crate::dtype::Dtype;
use crate::runtime::memory::Allocation;
use crate::runtime::staging::{Meaning, convert};
use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// Dropping zeros reads up to this many entries too far, and spoils as many.
pub const SLACK: usize = 16;

/// A number of stretches and of entries, or a place among them.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Count {
    pub stretches: usize,
    pub entries: usize,
}

/// Where the arrays of a tensor are, and how far they are written. src/js/csr/transfer.ts reads and writes these.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Arrays {
    pub(super) stretches: *mut Stretch,
    pub(super) columns: *mut u32,
    pub values: *mut u8,
    pub(super) count: Count,
}

// SAFETY: it writes only through its unsafe methods, whose callers keep to their own entries.
unsafe impl Sync for Arrays {}

/// Turns what was gathered for some cells of a row into their results. It gets the row, the cells' columns, their
/// place among all cells, and their values.
pub type Finish<'a> = dyn FnMut(usize, &[u32], usize, &mut [f64]) + 'a;

/// Hands entries to the host.
pub type Deliver<'a> = dyn Fn(&Arrays) -> Result<(), Error> + 'a;

impl Arrays {
    /// # Safety
    /// The arrays are as long as they say, with values of `dtype`. During `'a`, nothing changes but values that
    /// have not been read yet.
    pub unsafe fn as_csr<'a>(&self, dtype: Dtype, width: usize) -> Csr<'a> {
        let Count { stretches, entries } = self.count;
        // SAFETY: the caller's promise.
        unsafe {
            Csr {
                stretches: from_raw_parts(self.stretches, stretches),
                columns: from_raw_parts(self.columns, entries),
                values: Values::from_raw(self.values, entries, dtype),
                width,
            }
        }
    }

    /// Empty arrays that start at a place in these.
    pub(super) fn at(&self, place: Count, dtype: Dtype) -> Self {
        Self {
            stretches: self.stretches.wrapping_add(place.stretches),
            columns: self.columns.wrapping_add(place.entries),
            values: self.values.wrapping_add(place.entries * dtype.bytes()),
            count: Count::default(),
        }
    }

    /// Makes the next `entries`, which are written, a stretch of `row`.
    ///
    /// # Safety
    /// There is room for a stretch, unless `entries` is 0.
    pub(super) unsafe fn add_stretch(&mut self, row: usize, entries: usize) {
        if entries > 0 {
            self.count.entries += entries;
            // SAFETY: the caller's promise.
            unsafe {
                *self.stretches.add(self.count.stretches) = Stretch { row: row as u32, end: self.count.entries as u32 }
            };
            self.count.stretches += 1;
        }
    }

    /// Fills empty arrays with results, zeros included. Their positions are `origin + keys[i]`, and ascend.
    ///
    /// # Safety
    /// There is room, which nothing else uses meanwhile, for a stretch for each of their rows, and for an entry for
    /// each key.
    #[inline(never)]
    pub(super) unsafe fn write(
        &mut self,
        (dtype, width): (Dtype, usize),
        (origin, keys): (u64, &[u64]),
        values: &mut [f64],
        finish: &mut Finish,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            while let Some(key) = keys.get(self.count.entries) {
                let (row, done) = ((origin + key) / width as u64, self.count.entries);
                let columns = from_raw_parts_mut(self.columns.add(done), keys.len() - done);
                let cells = find_columns(&keys[done..], origin.wrapping_sub(row * width as u64), width, columns);
                finish(row as usize, &columns[..cells], done, &mut values[done..][..cells]);
                self.add_stretch(row as usize, cells);
            }
            let from = (values[..keys.len()].as_ptr().cast(), Dtype::Float64);
            convert(from, (self.values, dtype), Meaning::Values, keys.len());
        }
    }

    /// Keeps the entries at the rows and columns that `keeps` says yes to.
    ///
    /// # Safety
    /// The arrays are as long as they say, with values of `dtype`, and nothing else uses them meanwhile.
    pub(super) unsafe fn retain(&mut self, dtype: Dtype, keeps: &dyn Fn(u32, u32) -> bool) {
        let (stretches, size, mut entry) = (std::mem::take(&mut self.count).stretches, dtype.bytes(), 0);
        for i in 0..stretches {
            // SAFETY: the caller's promise. Stretches and entries only move towards the start.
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

    /// Appends the entries that are not zero.
    ///
    /// # Safety
    /// Both are parts of one tensor, which nothing else uses meanwhile. `from` starts at least `SLACK` entries after
    /// these end, and has as many after it.
    #[inline(never)]
    pub(super) unsafe fn append(&mut self, from: &Self, dtype: Dtype) {
        let mut start = 0;
        for i in 0..from.count.stretches {
            // SAFETY: the caller's promise.
            unsafe {
                let Stretch { row, end } = *from.stretches.add(i);
                let (values, columns) =
                    (from.values.add(start * dtype.bytes()), Columns::Listed(from.columns.add(start)));
                let kept = compress(values, columns, end as usize - start, dtype, self.at(self.count, dtype));
                self.add_stretch(row as usize, kept);
                start = end as usize;
            }
        }
    }
}

/// Writes the columns of the keys that lie in the first one's row, and returns how many do.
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

/// A result, which stores no zeros. A row may have several stretches.
pub struct OwnedCsr {
    pub arrays: Arrays,
    _memory: Allocation,
}

impl OwnedCsr {
    /// With room for these many stretches and entries.
    #[inline(never)]
    pub fn with_room([stretches, entries]: [u64; 2], dtype: Dtype) -> Result<Self, Error> {
        let columns = 8 * stretches;
        let values = columns + 4 * entries.next_multiple_of(2);
        let memory = Allocation::new(values + dtype.bytes() as u64 * entries)?;
        let at = |bytes: u64| memory.start().wrapping_add(bytes as usize);
        let arrays = Arrays {
            stretches: at(0).cast(),
            columns: at(columns).cast(),
            values: at(values),
            count: Count::default(),
        };
        Ok(Self { arrays, _memory: memory })
    }
}

/// The rows that some positions lie in.
pub fn rows_of(positions: &Range<u64>, width: usize) -> Range<u64> {
    positions.start / width as u64..positions.end.div_ceil(width as u64)
}
