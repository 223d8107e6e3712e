//! Decides how a tile is reduced: in which passes, cut into which blocks, and by which kernels.

pub mod blocks;
pub mod cost;
pub mod direct;
pub mod narrow;
pub mod passes;
pub mod select;
