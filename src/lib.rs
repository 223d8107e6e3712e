//! The kernels of the `wasm-pooling` npm package. docs/architecture.md has the map.
//!
//! The JavaScript side validates every call. This crate checks only what its memory safety depends on.

pub mod area;
#[cfg(target_arch = "wasm32")]
mod bindings;
mod dense;
pub mod dtype;
pub mod geometry;
pub mod operations;
pub mod order;
pub mod reduction;
pub mod runtime;
pub mod simd;
pub mod sparse;
pub mod statistics;

#[cfg(any(debug_assertions, feature = "switches"))]
pub use dense::SWITCHES;

/// Why a call gave no result. JavaScript gets it as a number, since not every host can decode text.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen(js_name = Failure))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// Found before anything is written, unless the result is a growing CSR tensor.
    OutOfMemory,
    /// An index lies outside its plane. Found before anything is written.
    BadIndex,
    /// A worker trapped, which leaves the instance unusable.
    WorkerLost,
}
