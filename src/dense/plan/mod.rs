//! Decides how a tile is reduced: in which passes, cut into which blocks, and by which kernels.

pub mod cost;
pub mod direct;
pub mod divide;
pub mod narrow;
pub mod passes;
pub mod select;
