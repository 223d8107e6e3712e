//! The tensor that is pooled, with what tells its missing cells.

use crate::dense::ops::missing::{Mask, Missing};
use crate::geometry::Region;
use crate::runtime::staging::{Tensor, Tile};
use crate::simd::Float;

#[derive(Clone, Copy)]
pub struct Input {
    pub tensor: Tensor,
    /// Cells with this value are missing.
    pub ignore: Option<f64>,
    pub mask: Option<MaskTensor>,
}

/// Cells are missing where it is 0. It has one cell for all of `inner`.
#[derive(Clone, Copy)]
pub struct MaskTensor {
    pub tensor: Tensor,
    /// How many planes of `outer` share one of the mask.
    pub planes: usize,
}

impl MaskTensor {
    /// The part of the mask that lies over a region of the input.
    pub(super) fn over(&self, x: &Region) -> Region {
        let (mut region, planes) = (*x, x.range(0));
        region.set_range(0, planes.start / self.planes..planes.end.div_ceil(self.planes));
        region.set_range(4, 0..1);
        (region.shape[0], region.shape[4]) = (x.shape[0] / self.planes, 1);
        region
    }
}

impl From<Tensor> for Input {
    fn from(tensor: Tensor) -> Self {
        Self { tensor, ignore: None, mask: None }
    }
}

impl Input {
    pub(super) fn may_lack_cells(&self) -> bool {
        self.ignore.is_some() || self.mask.is_some()
    }

    pub(super) fn reversed_if(self, is_reversed: bool) -> Self {
        let ignore = self.ignore.map(|value| if is_reversed { -value } else { value });
        Self { tensor: self.tensor.reversed_if(is_reversed), ignore, ..self }
    }

    /// Which cells of a tile's x are missing.
    pub(super) fn missing_in<'a, T: Float>(&self, tile: &Tile<'a>) -> Missing<'a, T> {
        let [first_plane, ..] = tile.regions[0].start;
        let mask = self.mask.map(|MaskTensor { planes, .. }| Mask { flags: tile.mask(), planes, first_plane });
        Missing { shape: tile.regions[0].size, ignore: self.ignore.map(T::nearest), mask }
    }
}
