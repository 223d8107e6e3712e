//! Operations without windows: swapping two dimensions, and counting.

use super::Call;
use super::operation::with_float;
use crate::Error;
use crate::dense::ops::transpose::swap_axes;
use crate::dense::parts::elementwise::count_non_zeros;
use crate::geometry::{Budget, Dimension, Grid, Region, WindowTile};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Footprint, Job, Name, Operand, Tensor, Tile, TileSize};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

impl Call<'_> {
    /// Turns `[batch, rows, columns, inner]` into `[batch, columns, rows, inner]`.
    pub fn swap_axes(&mut self, [batch, rows, columns, inner]: [usize; 4], x: Tensor, y: Tensor) -> Result<(), Error> {
        let cells = (self.runner.tuning.tile_bytes / x.dtype.bytes()).max(1);
        let mut dimensions = [batch, 1, rows, columns, inner].map(Dimension::plain);
        // Squarish tiles make long runs on both sides.
        dimensions[2].least = ((cells / inner) as f32).sqrt() as usize * 2;
        let tiles = Grid::new(dimensions, Budget { cells, contiguous_cells: cells, staged: false });
        let operands = [Operand::stored(Name::X, x), Operand::stored(Name::Y, y)];
        self.on_grid(&tiles, |region| region.swapped(2, 3), &operands, &|tile, _| {
            swap_axes(x.dtype.width(), &tile.regions.x, tile.read(Name::X), tile.write(Name::Y));
        })
    }

    pub fn count_non_zeros(&mut self, cells: usize, x: Tensor) -> Result<usize, Error> {
        let (computed, total) = (x.dtype.as_float(), AtomicUsize::new(0));
        let budget = self.runner.tuning.budget(x.is_hosted(), computed);
        let tiles = Grid::new([cells, 1, 1, 1, 1].map(Dimension::plain), budget);
        self.on_grid(&tiles, |region| region, &[Operand::new(Name::X, x, computed)], &|tile, _| {
            total.fetch_add(with_float!(computed, T => count_non_zeros::<T>(tile.read(Name::X))), Relaxed);
        })?;
        Ok(total.into_inner())
    }

    /// Runs a light kernel that takes no scratch space on each box of x. `place` gives the box of y with as many cells.
    pub(super) fn on_grid(
        &mut self,
        tiles: &Grid,
        place: fn(Region) -> Region,
        operands: &[Operand],
        kernel: &(dyn Fn(&Tile, Scratch) + Sync),
    ) -> Result<(), Error> {
        let cells = tiles.region(0).cells() as u64;
        let footprint = Footprint::new(operands, TileSize { cells, outputs: cells, scratch_bytes: 0, is_light: true });
        let locate = &|number| {
            let x = tiles.region(number);
            WindowTile { x, y: place(x), dx: x }
        };
        // SAFETY: the grid divides the tensors.
        unsafe { self.runner.run(self.host, &Job { operands, tiles: tiles.tiles(), footprint, locate, kernel }) }
    }
}
