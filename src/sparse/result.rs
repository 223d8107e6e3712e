//! A CSR result in the making, whose values are stored in their own type, so that JavaScript only has to copy them.

use crate::Error;
use crate::runtime::memory::{Allocation, zeroed};

/// Sorted, and with no stored zeros. The last of `indptr` is the number of entries.
pub struct OwnedCsr {
    pub indptr: Vec<u32>,
    pub indices: Allocation,
    pub values: Allocation,
    value_bytes: usize,
}

impl OwnedCsr {
    pub fn with_room(rows: usize, entries: u64, is_float32: bool) -> Result<Self, Error> {
        let value_bytes = if is_float32 { 4 } else { 8 };
        let (indices, values) = (Allocation::new(4 * entries)?, Allocation::new(value_bytes as u64 * entries)?);
        Ok(Self { indptr: zeroed(rows as u64 + 1)?, indices, values, value_bytes })
    }

    pub(super) fn results(&self) -> Results {
        Results { index: self.indices.start().cast(), value: self.values.start(), value_bytes: self.value_bytes }
    }
}

/// The place of the next result.
#[derive(Clone, Copy)]
pub struct Results {
    index: *mut u32,
    value: *mut u8,
    value_bytes: usize,
}

// SAFETY: it writes only through its unsafe methods, whose callers keep to their own entries.
unsafe impl Sync for Results {}

impl Results {
    #[inline(always)]
    pub fn skip(self, entries: usize) -> Self {
        Self {
            index: self.index.wrapping_add(entries),
            value: self.value.wrapping_add(entries * self.value_bytes),
            ..self
        }
    }

    pub fn since(self, start: Self) -> usize {
        (self.index.addr() - start.index.addr()) / size_of::<u32>()
    }

    /// Keeps a value that `Csr::stored` gave, unless it is zero. Writing it in any case spares a branch.
    ///
    /// # Safety
    /// There is room for two results, which nothing else uses meanwhile.
    #[inline(always)]
    pub unsafe fn push(&mut self, column: u32, value: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            *self.index = column;
            self.value.cast::<[u8; 8]>().write(value.to_le_bytes());
        }
        *self = self.skip(usize::from(value != 0));
    }

    /// Appends results from the same or a later place.
    ///
    /// # Safety
    /// They have been written, and nothing else uses the tensor meanwhile.
    pub unsafe fn append(&mut self, from: Self, count: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.index.copy_from(from.index, count);
            self.value.copy_from(from.value, count * self.value_bytes);
        }
        *self = self.skip(count);
    }
}
