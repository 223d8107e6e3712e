//! Gives each tile plain slices, wherever its tensors are and whatever their type.
//!
//! A resident tensor is used in place. One that the host holds (a JavaScript array, or a CSR tensor that it expands)
//! passes through a few tile-sized slots, so wasm memory stays bounded.

mod convert;
mod footprint;
mod job;
mod operand;
mod pace;
mod runner;
mod tensor;

pub(crate) use convert::convert;
pub(crate) use convert::widen;
pub use footprint::{Footprint, TileSize};
pub use job::{Job, Tile};
pub use operand::{Name, Operand};
pub use pace::Pace;
pub use runner::{Room, Runner, Tuning};
pub(crate) use tensor::Meaning;
pub use tensor::{Host, Tensor};
