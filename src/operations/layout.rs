//! Operations without windows: swapping two dimensions, and counting.

use super::{Call, with_float};
use crate::Error;
use crate::dense::ops::transpose::swap_axes;
use crate::dense::parts::elementwise::count_non_zeros;
use crate::dtype::Dtype;
use crate::geometry::{Budget, Dimension, Grid};
use crate::runtime::staging::{Job, Tensor};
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
        let job = Job {
            operands: [Some((x, x.dtype)), None, Some((y, y.dtype)), None, None],
            tiles: tiles.tiles(),
            capacity: tiles.region(0).cells() as u64,
            scratch_bytes: 0,
            is_light: true,
            locate: &|number| {
                let from = tiles.region(number);
                [from, from, from.swapped(2, 3), from, from]
            },
            kernel: &|tile, _| {
                let ([region, ..], from, _, to, _) = tile.parts::<u8, u8, u8, u8>();
                swap_axes(x.dtype.width(), region, from, to)
            },
        };
        self.runner.run(self.host, &job)
    }

    pub fn count_non_zeros(&mut self, cells: usize, x: Tensor) -> Result<usize, Error> {
        let computed = x.dtype.as_float();
        let operands = [Some((x, computed)), None, None, None, None];
        let tiles = Grid::new([cells, 1, 1, 1, 1].map(Dimension::plain), self.runner.budget(x.is_hosted(), computed));
        let total = AtomicUsize::new(0);
        let job = Job {
            operands,
            tiles: tiles.tiles(),
            capacity: tiles.chunk[0] as u64,
            scratch_bytes: 0,
            is_light: true,
            locate: &|number| [tiles.region(number); 5],
            kernel: &|tile, _| {
                total.fetch_add(with_float!(computed, T => count_non_zeros(tile.parts::<T, u8, u8, u8>().1)), Relaxed);
            },
        };
        self.runner.run(self.host, &job)?;
        Ok(total.into_inner())
    }
}
