//! Decides how a tile is reduced: in which passes, and by which kernels.

pub mod cost;
pub mod divide;
pub mod passes;
pub mod reducers;
pub mod select;
#[cfg(any(debug_assertions, feature = "switches"))]
pub mod switches;
mod table;
