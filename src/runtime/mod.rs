//! Memory, threads, and the way of a tile to its kernel. None of it knows what pooling is.

#[cfg(target_arch = "wasm32")]
mod heap;
pub mod memory;
pub mod parallel;
pub mod staging;
