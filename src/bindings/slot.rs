//! The build copies `Slot` into the TypeScript.

/// Where JavaScript puts each tensor of a call.
#[wasm_bindgen::prelude::wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Slot {
    /// The tensor that is pooled, or saved indices in its place.
    X,
    /// The gradient of the output, or the values to unpool.
    Dy,
    Result,
    Indices,
    Mask,
    /// The first of one for each statistic.
    Statistic,
}
