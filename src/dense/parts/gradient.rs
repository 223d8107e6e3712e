//! What a kernel for the gradient of max pooling is offered, and the step that those kernels share.

use crate::geometry::{Pass, WindowTile};
use crate::simd::{self, Float, Vector};

pub struct MaxGradient<'a, T> {
    /// Forward, from the tile's x to its y.
    pub pass: &'a Pass<'a>,
    pub tile: &'a WindowTile,
    pub relu: bool,
    pub x: &'a [T],
    pub dy: &'a [T],
}

/// Returns a cell's share, and takes it out of `gradient`.
#[inline(always)]
pub fn offer<T: Float>(gradient: &mut Vector, cell: Vector, greatest: Vector) -> Vector {
    let wins = T::equal(cell, greatest);
    let share = simd::and(*gradient, wins);
    *gradient = simd::xor(*gradient, share);
    share
}
