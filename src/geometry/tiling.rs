//! Cuts a tensor into tiles that fit the cache. A tile is the unit of staging and of threading.
//!
//! The cuts never depend on the number of threads, which is why results have the same bits for any.

use super::{Axis, Plan, Region, Shape};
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
    volume: f64,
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

    pub fn tiles(&self) -> usize {
        self.counts.iter().product()
    }

    fn range(&self, dimension: usize, index: usize) -> Range<usize> {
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
#[inline(always)]
pub fn even_part(whole: usize, most: usize) -> usize {
    whole.div_ceil(whole.div_ceil(most))
}

/// What is cut, and what else each tile then needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tiling {
    /// Outputs, with the cells under them.
    Forward,
    /// Cells, with the outputs over them.
    Backward,
    /// Cells, with the outputs over them, and the cells under those: for a gradient that depends on the input.
    BackwardWithInput,
}

#[derive(Clone, Copy)]
pub struct WindowTile {
    pub x: Region,
    /// Of the output, or of its gradient.
    pub y: Region,
    pub dx: Region,
}

/// The tiles of a pooling operation.
pub struct WindowTiling<'a> {
    plan: &'a Plan,
    tiling: Tiling,
    /// None if the whole operation is one tile, which spares a tiny call the arithmetic.
    grid: Option<Grid>,
}

impl<'a> WindowTiling<'a> {
    /// Tiles that would have more than `most_cells` get smaller, at the cost of repeating more of their neighbours' work.
    pub fn new(plan: &'a Plan, tiling: Tiling, mut budget: Budget, most_cells: usize) -> Self {
        let whole = plan.most_cells();
        if whole <= budget.cells as f64 && !plan.has_part() {
            return Self { plan, tiling, grid: None };
        }
        // Pooling that shrinks a tile hardly comes back to it, so tiles can outgrow the cache and cost less to start.
        let shrinks = plan.product(|axis| axis.in_size) >= 3.0 * plan.product(|axis| axis.out_size);
        if tiling == Tiling::Forward && shrinks && whole >= 12.0 * budget.cells as f64 {
            budget.cells *= 2;
        }
        budget.contiguous_cells = budget.contiguous_cells.min(most_cells);
        // Short runs of channels copy slowly, so they are cut only to keep wide windows in bounds.
        let least =
            ((4.0 * budget.cells as f64 / plan.product(Axis::most_taps)) as usize).max(8).min(budget.cells / 32);
        let mut thrift = 0;
        loop {
            let [d, h, mut w] = [0, 1, 2].map(|i| Self::dimension(&plan.axes[i], tiling, budget, thrift));
            // Narrow strips of columns copy slowly too.
            w.least = w.least.max(((budget.cells / 256) >> thrift) / plan.inner / w.scale);
            let channels =
                Dimension { least: (least >> (2 * thrift)).max(least.min(8)), ..Dimension::plain(plan.inner) };
            let grid = Grid::new([Dimension::plain(plan.outer), d, h, w, channels], budget);
            if grid.volume <= most_cells as f64 || thrift == 5 {
                return Self { plan, tiling, grid: Some(grid) };
            }
            thrift += 1;
        }
    }

    pub fn tiles(&self) -> usize {
        self.grid.as_ref().map_or(1, Grid::tiles)
    }

    /// About how many tiles read a cell, where each run of channels costs as much again as `run_cells`.
    pub fn reads(&self, run_cells: f64) -> f64 {
        let Some(grid) = &self.grid else { return 1.0 };
        let runs_each = if grid.counts[4] > 1 { 1.0 / grid.chunk[4] as f64 } else { 0.0 };
        grid.volume * grid.tiles() as f64 / self.plan.most_cells() * (1.0 + runs_each * run_cells)
    }

    /// Each step of `thrift` halves the least chunk, down to one at which work is done about twice.
    fn dimension(axis: &Axis, tiling: Tiling, budget: Budget, thrift: u32) -> Dimension {
        let limit = axis.in_size.max(axis.out_size);
        let extent = axis.reach();
        let stride = if axis.is_in_pieces() { extent } else { axis.windows.stride.min(axis.in_size) };
        let shared = extent.saturating_sub(stride);
        // Chunks several times as long as what neighbours share keep the repeated work small.
        let least_cells = if budget.staged { shared.saturating_mul(2).max(8 * shared.min(4)) } else { shared };
        let least_cells = (least_cells >> thrift).max(shared);
        if tiling == Tiling::Forward {
            let least = least_cells.div_ceil(stride);
            return Dimension { size: axis.outputs().len(), scale: stride, halo: shared, limit, least, granule: 1 };
        }
        let scale = axis.out_size.div_ceil(axis.in_size);
        let halo = (shared / stride).min(axis.out_size);
        let cells = Dimension { size: axis.in_size, scale, halo, limit, least: least_cells, granule: 1 };
        if tiling == Tiling::Backward {
            // Neighbours share outputs here, which are fewer than cells.
            return Dimension { least: least_cells.min((2 * cells.halo).max(32)), ..cells };
        }
        let least =
            (shared.saturating_mul(4).max(8 * shared.min(4)) >> thrift).max(shared.saturating_mul(2)).max(extent);
        // Two shorter chunks would each do most of the work.
        let least = if axis.in_size / 2 < least { axis.in_size } else { least };
        Dimension { halo: 2 * shared, least, granule: stride.min(2 * extent), ..cells }
    }

    /// The ranges of x, y and dx on one axis, for a chunk of it.
    fn ranges(&self, axis: &Axis, chunk: Range<usize>) -> [Range<usize>; 3] {
        if self.tiling == Tiling::Forward {
            let first = axis.outputs().start;
            let chunk = first + chunk.start..first + chunk.end;
            let under = axis.cells_under(chunk.clone());
            // Taking along the few cells that no window holds keeps the tile contiguous.
            let whole = chunk.len() == axis.out_size && under.len() >= axis.in_size / 2;
            return [if whole { 0..axis.in_size } else { under }, chunk, 0..0];
        }
        let over = axis.outputs_over(chunk.clone());
        let mut x = chunk.clone();
        if self.tiling == Tiling::BackwardWithInput && !over.is_empty() {
            let under = axis.cells_under(over.clone());
            x = under.start.min(x.start)..under.end.max(x.end);
        }
        [x, over, chunk]
    }

    pub fn tile(&self, tile: usize) -> WindowTile {
        let Some(grid) = &self.grid else {
            let x = Region::whole(self.plan.in_shape());
            return WindowTile { x, y: Region::whole(self.plan.out_shape()), dx: x };
        };
        let cut = grid.region(tile);
        let of_input = Region { shape: self.plan.in_shape(), ..cut };
        let mut regions = [of_input, Region { shape: self.plan.out_shape(), ..cut }, of_input];
        for (i, axis) in self.plan.axes.iter().enumerate() {
            for (region, range) in regions.iter_mut().zip(self.ranges(axis, cut.range(i + 1))) {
                region.set_range(i + 1, range);
            }
        }
        let [x, y, dx] = regions;
        WindowTile { x, y, dx }
    }

    /// The size of a box that holds any tile at any stage.
    pub fn extents(&self) -> Shape {
        let Some(grid) = &self.grid else {
            let [d, h, w] = &self.plan.axes;
            let longest = |axis: &Axis| axis.in_size.max(axis.out_size);
            return [self.plan.outer, longest(d), longest(h), longest(w), self.plan.inner];
        };
        let mut extents = grid.chunk;
        for (i, axis) in self.plan.axes.iter().enumerate() {
            for index in 0..grid.counts[i + 1] {
                for range in self.ranges(axis, grid.range(i + 1, index)) {
                    extents[i + 1] = extents[i + 1].max(range.len());
                }
            }
        }
        extents
    }
}
