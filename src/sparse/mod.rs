//! Operations on CSR tensors whose time and memory follow the entries, never the shape.
//!
//! Pooling cuts its result into `bands`. For each, it `send`s the entries to the cells that they have a part in,
//! `rank`s those cells with a bitmap, and `fold`s what meets. Gradients that depend on x `join` its entries with
//! those of dy. No cut depends on the number of threads, so neither does the order of a sum.

mod axes;
mod bands;
mod compress;
mod csr;
mod figures;
mod fold;
mod gradient;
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

/// Runs `$body` for each `$i` below `$len`, four a round. An engine's loop costs as much as a few loads and stores.
macro_rules! in_fours {
    ($i:ident < $len:expr => $body:expr) => {{
        let (len, mut next) = ($len, 0_usize);
        while next != len & !3 {
            crate::dense::parts::unrolled::unroll!(lane < 4 => {
                let $i = (next, lane);
                $body
            });
            next += 4;
        }
        while next != len {
            let $i = (next, 0);
            $body;
            next += 1;
        }
    }};
}
use in_fours;

/// The item at `start + lane`, where the constant `lane` becomes part of the load or store.
///
/// # Safety
/// It exists.
#[inline(always)]
unsafe fn item<T>(items: *const T, (start, lane): (usize, usize)) -> *mut T {
    // SAFETY: the caller's promise.
    unsafe { items.add(start).add(lane).cast_mut() }
}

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
