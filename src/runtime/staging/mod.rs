//! Gives each tile plain slices, wherever its tensors are and whatever their type.
//!
//! A resident tensor is used in place. One that the host holds (a JavaScript array, or a CSR tensor that it expands)
//! passes through a few tile-sized slots, so wasm memory stays bounded.

mod convert;
mod job;
mod pace;
mod runner;
mod tensor;

pub(crate) use convert::convert;
pub(crate) use convert::widen;
pub use job::{Job, Operand, Tile};
pub use pace::Pace;
pub use runner::{Runner, Tuning};
pub(crate) use tensor::Meaning;
pub use tensor::{Host, Tensor};
