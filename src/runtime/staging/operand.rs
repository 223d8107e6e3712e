//! The tensors of a job, by name.

use super::tensor::Tensor;
use crate::dtype::Dtype;
use crate::geometry::{Region, WindowTile};

/// What a tensor is to a kernel. That decides which of a tile's regions it has, and whether it is read or written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    X,
    /// Where it is 0, cells of x are missing.
    Mask,
    Y,
    Indices,
    Dy,
    Dx,
    /// One of several results.
    Statistic(u8),
    /// What the first of two steps writes for each of its windows.
    Partial(u8),
    /// The `Partial` of that number, which the second step reads in place of x.
    Earlier(u8),
    /// Something of each window that a gradient reads beside dy, such as its winner.
    Saved(u8),
    /// What a gradient writes for each cell, for a later step.
    Gathered(u8),
}

impl Name {
    pub fn is_written(self) -> bool {
        match self {
            Self::X | Self::Mask | Self::Dy | Self::Earlier(_) | Self::Saved(_) => false,
            Self::Y | Self::Indices | Self::Dx | Self::Statistic(_) | Self::Partial(_) | Self::Gathered(_) => true,
        }
    }

    /// Whether it has a cell for each window, rather than for each cell of x.
    pub fn is_pooled(self) -> bool {
        match self {
            Self::X | Self::Mask | Self::Dx | Self::Earlier(_) | Self::Gathered(_) => false,
            Self::Y | Self::Indices | Self::Dy | Self::Statistic(_) | Self::Partial(_) | Self::Saved(_) => true,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub name: Name,
    pub tensor: Tensor,
    /// The type in which the kernel sees it. Staging converts between that and the tensor's own.
    pub seen: Dtype,
    /// How many planes of x share one of this tensor, if it is a mask.
    planes: usize,
}

impl Operand {
    pub fn new(name: Name, tensor: Tensor, seen: Dtype) -> Self {
        Self { name, tensor, seen, planes: 1 }
    }

    /// The kernel sees it in its own type.
    pub fn stored(name: Name, tensor: Tensor) -> Self {
        Self::new(name, tensor, tensor.dtype)
    }

    /// The kernel sees 0 just where the mask has 0.
    pub fn mask(tensor: Tensor, planes: usize, seen: Dtype) -> Self {
        Self { name: Name::Mask, tensor: tensor.as_flags(), seen, planes }
    }

    pub(super) fn is_converted(&self) -> bool {
        self.tensor.is_converted_for(self.seen)
    }

    #[inline(never)]
    pub(super) fn region(&self, tile: &WindowTile) -> Region {
        match (self.name.is_pooled(), self.name.is_written()) {
            (true, _) => tile.y,
            (false, true) => tile.dx,
            (false, false) if self.name == Name::Mask => tile.x.in_mask(self.planes),
            (false, false) => tile.x,
        }
    }
}
