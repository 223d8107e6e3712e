//! Cuts a tensor into tiles that fit the cache. A tile is the unit of staging and of threading.
//!
//! The cuts never depend on the number of threads, which is why results have the same bits for any.

use super::{Axis, Budget, Dimension, Grid, Plan, Region, Shape};
use std::ops::Range;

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

/// Boxes that hold the regions of any tile.
#[derive(Clone, Copy)]
pub struct Extents {
    /// Of x, and of dx.
    pub x: Shape,
    pub y: Shape,
}

impl Extents {
    /// A box that holds a tile at any stage of its pooling.
    #[inline(never)]
    pub fn any_stage(&self) -> Shape {
        std::array::from_fn(|i| self.x[i].max(self.y[i]))
    }
}

/// What a tile may hold at most, whatever would be quicker.
#[derive(Clone, Copy)]
pub struct Limits {
    pub cells: usize,
    pub channels: usize,
}

/// The tiles of a pooling operation.
pub struct WindowTiling {
    pub plan: Plan,
    tiling: Tiling,
    /// Where the grid starts among the outputs.
    origin: Shape,
    /// None if the whole operation is one tile, which spares a tiny call the arithmetic.
    grid: Option<Grid>,
}

impl WindowTiling {
    /// Tiles that would have more cells than `most` get smaller, at the cost of repeating more of their neighbours' work.
    /// With a `band`, forward tiles cover only those outputs. It cuts no axis that has edges.
    pub fn new(plan: &Plan, tiling: Tiling, band: Option<&Region>, mut budget: Budget, most: Limits) -> Self {
        let (whole, origin) = (plan.most_cells(), band.map_or([0; 5], |band| band.start));
        if whole <= budget.cells as f64 && band.is_none() && plan.inner <= most.channels {
            return Self { plan: *plan, tiling, origin, grid: None };
        }
        let [planes, outputs @ .., _] = band.map_or(plan.out_shape(), |band| band.size);
        // Pooling that shrinks a tile reads it about once, so a tile may outgrow the cache, and fewer cost less to start.
        let shrinks = plan.product(|axis| axis.in_size) >= 3.0 * plan.product(|axis| axis.out_size);
        if tiling == Tiling::Forward && shrinks && whole >= 12.0 * budget.cells as f64 {
            budget.cells *= 2;
        }
        budget.contiguous_cells = budget.contiguous_cells.min(most.cells);
        // Short runs of channels copy slowly, so they are cut only to keep wide windows in bounds. Pixels of up to
        // four stay whole, which weighting by alpha relies on.
        let least =
            ((4.0 * budget.cells as f64 / plan.product(Axis::most_taps)) as usize).max(8).min(budget.cells / 32);
        let (inner, mut thrift) = (plan.inner.min(most.channels), 0);
        loop {
            let [d, h, mut w] = [0, 1, 2].map(|i| Self::dimension(&plan.axes[i], outputs[i], tiling, budget, thrift));
            // Narrow strips of columns copy slowly too.
            w.least = w.least.max(((budget.cells / 256) >> thrift) / inner / w.scale);
            let channels =
                Dimension { least: (least >> (2 * thrift)).max(least.clamp(4, 8)), ..Dimension::plain(inner) };
            let grid = Grid::new([Dimension::plain(planes), d, h, w, channels], budget).over_channels(plan.inner);
            if grid.volume <= most.cells as f64 || thrift == 5 {
                return Self { plan: *plan, tiling, origin, grid: Some(grid) };
            }
            thrift += 1;
        }
    }

    #[inline(never)]
    pub fn tiles(&self) -> usize {
        self.grid.as_ref().map_or(1, Grid::tiles)
    }

    /// About how many tiles read a cell, where each run of channels costs as much again as `run_cells`.
    pub fn reads(&self, run_cells: f64) -> f64 {
        let Some(grid) = &self.grid else { return 1.0 };
        let runs_each = if grid.counts[4] > 1 { 1.0 / grid.chunk[4] as f64 } else { 0.0 };
        grid.volume * grid.tiles() as f64 / self.plan.most_cells() * (1.0 + runs_each * run_cells)
    }

    /// Each step of `thrift` halves the least chunk, but never below what neighbours share, where cells are read twice.
    fn dimension(axis: &Axis, outputs: usize, tiling: Tiling, budget: Budget, thrift: u32) -> Dimension {
        let limit = axis.in_size.max(axis.out_size);
        let extent = axis.reach();
        let stride = if axis.is_in_pieces() { extent } else { axis.windows.stride.min(axis.in_size) };
        let shared = extent.saturating_sub(stride);
        // Chunks several times as long as what neighbours share keep the repeated work small.
        let least_cells = if budget.staged { shared.saturating_mul(2).max(8 * shared.min(4)) } else { shared };
        let least_cells = (least_cells >> thrift).max(shared);
        if tiling == Tiling::Forward {
            // Listed windows may differ vastly in length, so it is their work that is cut evenly.
            if let Some(edges) = axis.whole_edges() {
                return Dimension {
                    halo: extent,
                    limit,
                    least: extent,
                    ..Dimension::plain(edges.work_before(outputs))
                };
            }
            let least = least_cells.div_ceil(stride);
            return Dimension { size: outputs, scale: stride, halo: shared, limit, least, granule: 1 };
        }
        let scale = axis.out_size.div_ceil(axis.in_size);
        let halo = (shared / stride).min(axis.out_size);
        let cells = Dimension { size: axis.in_size, scale, halo, limit, least: least_cells, granule: 1 };
        if tiling == Tiling::Backward {
            // Neighbours share outputs here, which are fewer than cells.
            return Dimension { least: least_cells.min((2 * cells.halo).max(32)), ..cells };
        }
        // Only regular windows can be made to end where a chunk does.
        let shared = if axis.is_regular() || axis.is_uneven() { shared } else { extent - 1 };
        let least =
            (shared.saturating_mul(4).max(8 * shared.min(4)) >> thrift).max(shared.saturating_mul(2)).max(extent);
        // Two shorter chunks would each do most of the work.
        let least = if axis.in_size / 2 < least { axis.in_size } else { least };
        Dimension { halo: 2 * shared, least, granule: stride.min(2 * extent), ..cells }
    }

    /// The ranges of x, y and dx on one axis, for a chunk of it.
    fn ranges(&self, i: usize, chunk: Range<usize>) -> [Range<usize>; 3] {
        let axis = &self.plan.axes[i];
        if self.tiling == Tiling::Forward {
            let output = |at| axis.whole_edges().map_or(self.origin[i + 1] + at, |edges| edges.window_after(at));
            let chunk = output(chunk.start)..output(chunk.end);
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
        let mut cut = grid.region(tile);
        cut.start[0] += self.origin[0];
        let of_input = Region { shape: self.plan.in_shape(), ..cut };
        let mut regions = [of_input, Region { shape: self.plan.out_shape(), ..cut }, of_input];
        for i in 0..3 {
            for (region, range) in regions.iter_mut().zip(self.ranges(i, cut.range(i + 1))) {
                region.set_range(i + 1, range);
            }
        }
        let [x, y, dx] = regions;
        WindowTile { x, y, dx }
    }

    pub fn extents(&self) -> Extents {
        let Some(grid) = &self.grid else { return Extents { x: self.plan.in_shape(), y: self.plan.out_shape() } };
        let [planes, .., channels] = grid.chunk;
        let (mut x, mut y) = ([planes, 0, 0, 0, channels], [planes, 0, 0, 0, channels]);
        for i in 0..3 {
            for index in 0..grid.counts[i + 1] {
                let [cells, outputs, _] = self.ranges(i, grid.range(i + 1, index));
                (x[i + 1], y[i + 1]) = (x[i + 1].max(cells.len()), y[i + 1].max(outputs.len()));
            }
        }
        Extents { x, y }
    }
}
