//! What a kernel for the gradient of max pooling is offered.

use crate::geometry::{Pass, WindowTile};

pub struct MaxGradient<'a, T> {
    /// Forward, from the tile's x to its y.
    pub pass: &'a Pass<'a>,
    pub tile: &'a WindowTile,
    pub relu: bool,
    pub x: &'a [T],
    pub dy: &'a [T],
}
