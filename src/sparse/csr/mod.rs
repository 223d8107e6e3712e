//! Reading and writing CSR arrays.

mod builder;
mod compressor;
mod drop_zeros;
mod entries;
mod values;
mod view;

pub use builder::{Builder, Count, Deliver};
pub use compressor::Compressor;
pub use entries::{Entries, Stretch};
pub use values::Values;
pub use view::Csr;
