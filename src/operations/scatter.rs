//! Writes values at saved indices: max unpooling, and the gradient of max pooling without its input.
//!
//! An index may point anywhere in its plane. A first step checks the indices and notes how far each stretch of them
//! reaches. Each tile of the result then reads only the stretches that reach it, so threads write to different cells.

use super::operation::with_float;
use super::{Call, OnCollision};
use crate::Error;
use crate::dense::ops::scatter::{index_bounds, into_region, scratch_bytes};
use crate::geometry::{Budget, Dimension, Grid, Region, WindowTile};
use crate::runtime::memory::with_room;
use crate::runtime::staging::{Footprint, Job, Name, Operand, Tensor, TileSize};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};

/// Values and indices are `[outer, pooled, inner]`, and the result is `[outer, positions, inner]`.
#[derive(Clone, Copy, Debug)]
pub struct Planes {
    pub outer: usize,
    pub pooled: usize,
    pub positions: usize,
    pub inner: usize,
}

impl Planes {
    /// Tiles of whole pixels.
    fn grid(&self, pixels: Dimension, cells: usize) -> Grid {
        let channels = Dimension { least: self.inner, ..Dimension::plain(self.inner) };
        let dimensions = [Dimension::plain(self.outer), Dimension::plain(1), Dimension::plain(1), pixels, channels];
        Grid::new(dimensions, Budget { cells, contiguous_cells: cells, staged: false })
    }
}

/// For each stretch of indices: the least index from it to the end of its plane, and the greatest up to it.
struct Reach {
    stretches: Grid,
    bounds: Vec<[AtomicI32; 2]>,
}

impl Reach {
    fn per_plane(&self) -> usize {
        self.stretches.counts[3]
    }

    /// The pooled pixels of a plane among which are all that point into `positions`.
    fn pixels_into(&self, plane: usize, positions: Range<usize>, pooled: usize) -> Range<usize> {
        let stretches = &self.bounds[plane * self.per_plane()..][..self.per_plane()];
        let first = stretches.partition_point(|[_, greatest]| greatest.load(Relaxed) < positions.start as i32);
        let end = stretches.partition_point(|[least, _]| least.load(Relaxed) < positions.end as i32).max(first);
        (first * self.stretches.chunk[3]).min(pooled)..(end * self.stretches.chunk[3]).min(pooled)
    }
}

impl Call<'_> {
    pub fn scatter(
        &mut self,
        planes: Planes,
        mode: OnCollision,
        values: Tensor,
        indices: Tensor,
        result: Tensor,
    ) -> Result<(), Error> {
        let computed = values.dtype.as_float();
        let tile_cells = (self.runner.tuning.tile_bytes / computed.bytes()).max(1);
        let reach = self.measure_reach(planes, indices, tile_cells.div_ceil(32))?;
        let is_in_stretches = reach.per_plane() > 1;

        // Tiles narrower than a stretch's reach would all read the same stretches.
        let spreads =
            reach.bounds.iter().map(|[least, greatest]| greatest.load(Relaxed).saturating_sub(least.load(Relaxed)));
        let least = if is_in_stretches { 2 * spreads.max().unwrap_or(0).max(0) as usize } else { planes.pooled };
        let scale = planes.pooled.div_ceil(planes.positions);
        let limit = planes.pooled.max(planes.positions);
        let tiles = planes.grid(Dimension { scale, limit, least, ..Dimension::plain(planes.positions) }, tile_cells);

        let locate = |number| {
            let to = tiles.region(number);
            let mut from = Region::whole([planes.outer, 1, 1, planes.pooled, planes.inner]);
            from.set_range(0, to.range(0));
            if is_in_stretches && to.size[0] == 1 {
                from.set_range(3, reach.pixels_into(to.start[0], to.range(3), planes.pooled));
            }
            WindowTile { x: to, y: from, dx: to }
        };
        let outputs = (0..tiles.tiles()).map(|number| locate(number).y.cells()).max().unwrap_or(0) as u64;
        let (cells, scratch_bytes) =
            (tiles.region(0).cells() as u64, scratch_bytes(mode, tiles.chunk[3], planes.inner));
        let operands = &[
            Operand::new(Name::Dy, values, computed),
            Operand::stored(Name::Saved(0), indices),
            Operand::new(Name::Dx, result, computed),
        ];
        let job = Job {
            operands,
            tiles: tiles.tiles(),
            footprint: Footprint::new(operands, TileSize { cells, outputs, scratch_bytes, is_light: false }),
            locate: &locate,
            kernel: &|tile, scratch| {
                with_float!(computed, T => {
                    let from = (tile.read::<T>(Name::Dy), tile.read(Name::Saved(0)));
                    into_region(from, &tile.regions.dx, mode, tile.write(Name::Dx), scratch)
                })
            },
        };
        // SAFETY: the grid divides the result, and `pixels_into` stays within a plane.
        unsafe { self.runner.run(self.host, &job) }
    }

    fn measure_reach(&mut self, planes: Planes, indices: Tensor, stretch_cells: usize) -> Result<Reach, Error> {
        let stretches = planes.grid(Dimension::plain(planes.pooled), stretch_cells);
        let mut bounds = with_room(stretches.tiles() as u64)?;
        bounds.resize_with(stretches.tiles(), <[AtomicI32; 2]>::default);
        let is_bad = AtomicBool::new(false);
        self.on_grid(
            &stretches,
            |region| region,
            &[Operand::stored(Name::X, indices)],
            &|tile, _| match index_bounds(tile.read(Name::X)) {
                Some(found) if i64::from(found[1]) < planes.positions as i64 => {
                    (0..2).for_each(|i| bounds[tile.number][i].store(found[i], Relaxed));
                }
                _ => is_bad.store(true, Relaxed),
            },
        )?;
        if is_bad.into_inner() {
            return Err(Error::BadIndex);
        }
        for plane in bounds.chunks_exact_mut(stretches.counts[3]) {
            plane.iter_mut().fold(-1, |so_far, [_, greatest]| so_far.max(greatest.fetch_max(so_far, Relaxed)));
            plane.iter_mut().rfold(i32::MAX, |so_far, [least, _]| so_far.min(least.fetch_min(so_far, Relaxed)));
        }
        Ok(Reach { stretches, bounds })
    }
}
