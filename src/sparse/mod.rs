//! Operations on CSR tensors whose time and memory follow the entries, never the shape.
//!
//! Each one sends entries to their destinations, sorts what was sent, and merges what meets. Sorting is by radix,
//! which is linear and stable, so the order of a sum does not depend on how the work is divided.

mod bands;
mod gradient;
mod relocate;
mod result;
mod routes;
mod sort;
mod spread;

use crate::simd::{self, Element, Float, Vector};
use std::ops::Range;

/// A CSR tensor whose columns ascend within each row. It may store zeros.
#[derive(Clone, Copy)]
pub struct Csr<'a> {
    pub indptr: &'a [u32],
    pub indices: &'a [u32],
    /// Every type's values fit a float64, which spares a copy of each kernel.
    pub values: &'a [f64],
    /// Whether results are stored as float32, and not as float64.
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

    /// The bits of a result in its type. Those of either zero are 0.
    fn stored(&self, value: f64) -> u64 {
        simd::first_f64(self.stored_pair(value.splat())).to_bits()
    }

    #[inline(always)]
    fn stored_pair(&self, values: Vector) -> Vector {
        // Adding 0 changes nothing but -0.
        let zeros = simd::zeros();
        if self.is_float32 {
            simd::zip::<f32>(f32::add(simd::f64_to_f32([values, values]), zeros), zeros)[0]
        } else {
            f64::add(values, zeros)
        }
    }
}

pub use gradient::Winners;
pub use result::OwnedCsr;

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
