//! Operations on CSR tensors whose time and memory follow the entries, never the shape.
//!
//! | Module | Its job |
//! | --- | --- |
//! | `backward` | The gradients |
//! | `pool` | Pooling: takes each entry to the windows that hold it, and combines those that meet |
//! | `permute` | Takes each entry to one new position |
//! | `threads` | Shares entries among threads |
//! | `windows` | The windows of a call, on the axes of a CSR tensor |
//! | `csr` | Reading and writing CSR arrays |
//! | `rank`, `sum`, `norm` | Numbering keys without a sort, exact sums, and norms that do not overflow |
//!
//! A module imports only those below it. No work is cut by the number of threads, so the order of a sum, and with it
//! the bits of a result, does not depend on that number.

mod backward;
mod csr;
mod norm;
mod permute;
mod pool;
mod rank;
mod sum;
mod threads;
mod windows;

pub use backward::{Forward, gradient};
pub use csr::{Builder, Compressor, Count, Csr, Deliver, Entries, Stretch, Values};
pub use permute::swap_axes;
pub use pool::{Fetch, Transfer, pool};
pub use windows::{Measure, Problem};
