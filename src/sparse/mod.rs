//! Operations on CSR tensors whose time and memory follow the entries, never the shape.
//!
//! Each one sends entries to their destinations, sorts what was sent, and merges what meets. Sorting is by radix,
//! which is linear and stable, so sums are made in the order of the dense kernels' taps.

mod bands;
mod gradient;
mod relocate;
mod routes;
mod sort;
mod spread;

use std::ops::Range;

/// A CSR tensor whose columns ascend within each row. It may store zeros.
#[derive(Clone, Copy)]
pub struct Csr<'a> {
    pub indptr: &'a [u32],
    pub indices: &'a [u32],
    /// Every type's values fit a float64, which spares a copy of each kernel.
    pub values: &'a [f64],
    /// Whether results are rounded to float32.
    pub is_float32: bool,
}

impl Csr<'_> {
    fn rows(&self) -> usize {
        self.indptr.len() - 1
    }

    fn row(&self, row: usize) -> Range<usize> {
        self.indptr[row] as usize..self.indptr[row + 1] as usize
    }

    /// The first of `entries`, which lie in one row, that is at or past `column`.
    #[inline(never)]
    fn seek(&self, entries: Range<usize>, column: usize) -> usize {
        entries.start + self.indices[entries].partition_point(|&index| (index as usize) < column)
    }

    fn round(&self, value: f64) -> f64 {
        if self.is_float32 { f64::from(value as f32) } else { value }
    }
}

/// A result: sorted, and with no stored zeros.
#[derive(Default)]
pub struct OwnedCsr {
    pub indptr: Vec<u32>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

pub use gradient::Winners;

/// A slice of which each task writes its own part.
struct Divided<T>(*mut [T]);

// SAFETY: `part` makes its callers keep to their own items.
unsafe impl<T: Send> Sync for Divided<T> {}

impl<T> Divided<T> {
    /// # Safety
    /// The slice is alive, and nothing else uses these items meanwhile.
    unsafe fn part<'a>(&self, items: Range<usize>) -> &'a mut [T] {
        assert!(items.start <= items.end && items.end <= self.0.len());
        // SAFETY: the bounds were just checked, and the rest is the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.0.cast::<T>().add(items.start), items.len()) }
    }
}
