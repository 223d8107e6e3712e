//! Operations on CSR tensors whose time and memory follow the entries, never the shape.
//!
//! Pooling cuts its result into `bands`. For each, it `send`s the entries to the cells that they have a part in,
//! `rank`s those cells with a bitmap, and `fold`s what meets. Gradients that depend on x `join` its entries with
//! those of dy. No cut depends on the number of threads, so neither does the order of a sum.

mod axes;
mod bands;
mod bins;
mod compress;
mod csr;
mod figures;
mod fold;
mod fours;
mod gradient;
mod items;
mod join;
mod lanes;
mod norm;
mod rank;
mod relocate;
mod result;
mod rule;
mod send;
mod send_in_plane;
mod values;

pub use bands::Porter;
pub use compress::Compressor;
pub use csr::{Csr, Stretch};
pub use figures::Figure;
pub use gradient::Winners;
pub use result::{Arrays, Deliver, OwnedCsr};
pub use rule::Rule;
pub use values::Values;

use std::ops::Range;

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
