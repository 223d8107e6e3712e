//! A CSR result in the making, whose values are stored in their own type, so that JavaScript only has to copy them.

use super::csr::{Csr, Stretch};
use super::values::{Narrowing, Values};
use crate::Error;
use crate::dtype::Dtype;
use crate::runtime::memory::Allocation;
use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// Writing an entry may spoil up to this many after it.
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
    pub(super) values: *mut u8,
    pub(super) count: Count,
}

// SAFETY: it writes only through its unsafe methods, whose callers keep to their own entries.
unsafe impl Send for Arrays {}

/// Turns what was gathered for some cells of a row into their results. It gets the row, the cells' columns, their
/// place among all cells, and their values.
pub type Finish<'a> = dyn FnMut(usize, &[u32], usize, &mut [f64]) + 'a;

impl Arrays {
    /// # Safety
    /// The arrays are written as far as they say, with values of `dtype`, and stay so during `'a`.
    pub unsafe fn as_csr<'a>(&self, dtype: Dtype, width: usize) -> Csr<'a> {
        let Count { stretches, entries } = self.count;
        // SAFETY: the caller's promise.
        unsafe {
            Csr {
                stretches: from_raw_parts(self.stretches, stretches),
                columns: from_raw_parts(self.columns, entries),
                values: Values { bytes: from_raw_parts(self.values, entries * dtype.bytes()), dtype },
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

    /// Appends the results that are not zero. Their positions are `origin + keys[i]`, and ascend.
    ///
    /// # Safety
    /// There is room, which nothing else uses meanwhile, for a stretch for each of their rows, and for an entry for
    /// each key and `SLACK` more.
    #[inline(never)]
    pub(super) unsafe fn write(
        &mut self,
        (dtype, width): (Dtype, usize),
        (origin, keys): (u64, &[u64]),
        values: &mut [f64],
        finish: &mut Finish,
    ) {
        let mut done = 0;
        while let Some(key) = keys.get(done) {
            let (row, room) = ((origin + key) / width as u64, self.at(self.count, dtype));
            // SAFETY: the caller's promise.
            let columns = unsafe { from_raw_parts_mut(room.columns, keys.len() - done) };
            let cells = find_columns(&keys[done..], origin.wrapping_sub(row * width as u64), width, columns);
            let values = &mut values[done..][..cells];
            finish(row as usize, &columns[..cells], done, values);
            // SAFETY: the caller's promise.
            unsafe { self.add_stretch(row as usize, room.keep_non_zeros(values, dtype)) };
            done += cells;
        }
    }

    /// Writes the values that are not zero in `dtype`, moves their columns up to them, and returns how many they are.
    ///
    /// # Safety
    /// The columns of all values are written, and there is room for `SLACK` more entries.
    #[inline(never)]
    unsafe fn keep_non_zeros(self, values: &[f64], dtype: Dtype) -> usize {
        let (narrowing, size, mut kept) = (Narrowing::to(dtype), dtype.bytes(), 0);
        for (i, &value) in values.iter().enumerate() {
            // Writing every one and keeping some has no branch to mispredict.
            let bits = narrowing.bits(value);
            // SAFETY: the caller's promise.
            unsafe {
                *self.columns.add(kept) = *self.columns.add(i);
                self.values.add(kept * size).cast::<[u8; 8]>().write(bits.to_le_bytes());
            }
            kept += usize::from(bits != 0);
        }
        kept
    }

    /// Appends arrays that start where these end, or later.
    ///
    /// # Safety
    /// Both are parts of one tensor, which nothing else uses meanwhile.
    pub(super) unsafe fn append(&mut self, from: &Self, dtype: Dtype) {
        let (room, mut start) = (self.at(self.count, dtype), 0);
        // SAFETY: the caller's promise.
        unsafe {
            room.columns.copy_from(from.columns, from.count.entries);
            room.values.copy_from(from.values, from.count.entries * dtype.bytes());
            for i in 0..from.count.stretches {
                let Stretch { row, end } = *from.stretches.add(i);
                self.add_stretch(row as usize, (end - std::mem::replace(&mut start, end)) as usize);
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
