//! Cuts a tensor into boxes of about one size.

use super::{Region, Shape};
use std::ops::Range;

/// Tile sizes, in cells.
#[derive(Clone, Copy)]
pub struct Budget {
    pub cells: usize,
    /// A tile may grow to this before it is cut in a way that makes it many runs, which costs a copy.
    pub contiguous_cells: usize,
    /// Whether tiles are copied in, so that what neighbours share is copied twice.
    pub staged: bool,
}

/// One dimension to cut. A chunk of `n` positions touches `n·scale + halo` cells, or `limit` if that is less.
#[derive(Clone, Copy)]
pub struct Dimension {
    pub size: usize,
    pub scale: usize,
    pub halo: usize,
    pub limit: usize,
    /// The shortest chunk worth having.
    pub least: usize,
    /// Chunks are multiples of this.
    pub granule: usize,
}

impl Dimension {
    pub fn plain(size: usize) -> Self {
        Self { size, scale: 1, halo: 0, limit: size, least: 1, granule: 1 }
    }

    #[inline(never)]
    fn cells(&self, chunk: usize) -> f64 {
        (chunk as f64 * self.scale as f64 + self.halo as f64).min(self.limit as f64)
    }
}

/// A grid of boxes that covers a tensor.
#[derive(Clone, Copy)]
pub struct Grid {
    shape: Shape,
    pub chunk: Shape,
    pub counts: Shape,
    /// About the cells that a box touches.
    pub(super) volume: f64,
}

impl Grid {
    /// Cuts the outermost dimensions first, so that a tile is one run of memory where possible.
    pub fn new(dimensions: [Dimension; 5], budget: Budget) -> Self {
        let shape = dimensions.map(|dimension| dimension.size);
        let (mut chunk, mut counts) = (shape, [1; 5]);
        let mut volume: f64 = dimensions.iter().map(|dimension| dimension.cells(dimension.size)).product();
        let mut allowed = budget.cells;
        for (i, dimension) in dimensions.iter().enumerate() {
            if volume <= allowed as f64 {
                break;
            }
            let rest = volume / dimension.cells(dimension.size);
            let fitting = ((budget.cells as f64 / rest - dimension.halo as f64) / dimension.scale as f64) as usize;
            let even = even_part(dimension.size, fitting.max(dimension.least).max(1));
            chunk[i] = even.next_multiple_of(dimension.granule).min(dimension.size);
            counts[i] = dimension.size.div_ceil(chunk[i]);
            volume = rest * dimension.cells(chunk[i]);
            if dimension.cells(chunk[i]) > 1.0 {
                allowed = budget.contiguous_cells;
            }
        }
        Self { shape, chunk, counts, volume }
    }

    /// This grid, repeated along the channels until it covers that many.
    pub(super) fn over_channels(mut self, channels: usize) -> Self {
        (self.shape[4], self.counts[4]) = (channels, channels.div_ceil(self.chunk[4]));
        self
    }

    #[inline(never)]
    pub fn tiles(&self) -> usize {
        self.counts.iter().product()
    }

    #[inline(never)]
    pub(super) fn range(&self, dimension: usize, index: usize) -> Range<usize> {
        let start = index * self.chunk[dimension];
        start..self.shape[dimension].min(start + self.chunk[dimension])
    }

    pub fn region(&self, mut tile: usize) -> Region {
        let mut region = Region::whole(self.shape);
        for i in (0..5).rev().filter(|&i| self.counts[i] > 1) {
            region.set_range(i, self.range(i, tile % self.counts[i]));
            tile /= self.counts[i];
        }
        region
    }
}

/// The size that cuts `whole` most evenly into the fewest parts of at most `most`.
#[inline(never)]
pub fn even_part(whole: usize, most: usize) -> usize {
    whole.div_ceil(whole.div_ceil(most))
}
