//! Writes values at saved indices: max unpooling, and the gradient of max pooling without its input.
//!
//! An index may point anywhere in its plane. A first step checks the indices and notes how far each strip of them
//! reaches. Each tile of the result then reads only the strips that reach it, so threads write to different cells.

use super::{Call, Intermediate, OnCollision, with_float};
use crate::Error;
use crate::dense::ops::scatter::{index_bounds, scatter, scratch_bytes};
use crate::dense::parts::elementwise::clear;
use crate::dtype::Dtype;
use crate::geometry::{Budget, Dimension, Grid, Plan, Region};
use crate::reduction::Reduction;
use crate::runtime::memory::with_room;
use crate::runtime::staging::{Job, Tensor};
use std::ops::Range;
use std::slice::from_raw_parts_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};

/// Values and indices are `[outer, pooled, inner]`, and the result is `[outer, positions, inner]`.
#[derive(Clone, Copy, Debug)]
pub struct Planes {
    pub outer: usize,
    pub pooled: usize,
    pub positions: usize,
    pub inner: usize,
}

impl Planes {
    pub fn of(plan: &Plan) -> Self {
        let (pooled, positions) = (plan.product(|axis| axis.out_size), plan.product(|axis| axis.in_size));
        Self { outer: plan.outer, pooled: pooled as usize, positions: positions as usize, inner: plan.inner }
    }

    /// Tiles of whole pixels.
    fn grid(&self, pixels: Dimension, cells: usize) -> Grid {
        let channels = Dimension { least: self.inner, ..Dimension::plain(self.inner) };
        let dimensions = [Dimension::plain(self.outer), Dimension::plain(1), Dimension::plain(1), pixels, channels];
        Grid::new(dimensions, Budget { cells, contiguous_cells: cells, staged: false })
    }
}

/// For each strip of indices: the least index from it to the end of its plane, and the greatest up to it.
struct Reach {
    strips: Grid,
    bounds: Vec<[AtomicI32; 2]>,
}

impl Reach {
    fn per_plane(&self) -> usize {
        self.strips.counts[3]
    }

    /// The pooled pixels of a plane among which are all that point into `positions`.
    fn pixels_into(&self, plane: usize, positions: Range<usize>, pooled: usize) -> Range<usize> {
        let strips = &self.bounds[plane * self.per_plane()..][..self.per_plane()];
        let first = strips.partition_point(|[_, greatest]| greatest.load(Relaxed) < positions.start as i32);
        let end = strips.partition_point(|[least, _]| least.load(Relaxed) < positions.end as i32).max(first);
        (first * self.strips.chunk[3]).min(pooled)..(end * self.strips.chunk[3]).min(pooled)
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
        let is_in_strips = reach.per_plane() > 1;

        // Tiles narrower than a strip's reach would all read the same strips.
        let spreads =
            reach.bounds.iter().map(|[least, greatest]| greatest.load(Relaxed).saturating_sub(least.load(Relaxed)));
        let least = if is_in_strips { 2 * spreads.max().unwrap_or(0).max(0) as usize } else { planes.pooled };
        let scale = planes.pooled.div_ceil(planes.positions);
        let limit = planes.pooled.max(planes.positions);
        let tiles = planes.grid(Dimension { scale, limit, least, ..Dimension::plain(planes.positions) }, tile_cells);

        let locate = |number| {
            let to = tiles.region(number);
            let mut from = Region::whole([planes.outer, 1, 1, planes.pooled, planes.inner]);
            from.set_range(0, to.range(0));
            if is_in_strips && to.size[0] == 1 {
                from.set_range(3, reach.pixels_into(to.start[0], to.range(3), planes.pooled));
            }
            [from, from, to, to, to]
        };
        let capacity = (0..tiles.tiles()).map(locate).map(|[from, _, to, ..]| from.cells().max(to.cells())).max();
        let (capacity, result_cells) =
            (capacity.unwrap_or(0) as u64, planes.outer as u64 * planes.positions as u64 * planes.inner as u64);
        // A tile takes 20 bytes a cell with its sums, and the other way 8 for each of the result.
        if values.dtype != Dtype::Float64 && 20 * capacity > 2 * self.runner.most_tile_memory() + 8 * result_cells {
            return self.scatter_in_one_place(planes, mode, values, indices, result);
        }
        let job = Job {
            operands: [Some((values, computed)), Some((indices, Dtype::Int32)), Some((result, computed)), None, None],
            tiles: tiles.tiles(),
            capacity,
            scratch_bytes: scratch_bytes(mode, tiles.chunk[3], planes.inner),
            is_light: false,
            locate: &locate,
            kernel: &|tile, mut scratch| {
                with_float!(computed, T => {
                    let ([from, _, to, ..], values, indices, result, _) = tile.parts::<T, i32, T, u8>();
                    let from_cells = from.size[3] * planes.inner;
                    for (plane, result) in result.chunks_exact_mut(to.size[3] * planes.inner).enumerate() {
                        let cells = plane * from_cells..(plane + 1) * from_cells;
                        let from = (&values[cells.clone()], &indices[cells]);
                        scatter(from, planes.inner, to.range(3), mode, result, scratch.lend());
                    }
                })
            },
        };
        self.runner.run(self.host, &job)
    }

    /// For indices that reach across much of a large plane: the caller sends them all, in order, to a whole result in
    /// float64, where sums of narrower values do not drift.
    fn scatter_in_one_place(
        &mut self,
        planes: Planes,
        mode: OnCollision,
        values: Tensor,
        indices: Tensor,
        result: Tensor,
    ) -> Result<(), Error> {
        let Planes { outer, pooled, positions, inner } = planes;
        let copy = Plan::unpooled([outer, 1, 1, positions, inner]);
        let sums = Intermediate::new(self.runner, copy.in_shape(), Dtype::Float64)?;
        // SAFETY: these are the intermediate's bytes, which are initialised, and no step uses it until the last below.
        let cells = unsafe { from_raw_parts_mut(sums.memory.start().cast::<u64>(), outer * positions * inner) };
        clear(cells);
        // SAFETY: the two have one layout, and both are aligned to 8 bytes.
        let cells = unsafe { &*(std::ptr::from_mut(cells) as *const [AtomicU64]) };
        let tiles = planes.grid(Dimension::plain(pooled), self.runner.budget(true, Dtype::Float64).cells);
        let job = Job {
            operands: [Some((values, Dtype::Float64)), Some((indices, Dtype::Int32)), None, None, None],
            tiles: tiles.tiles(),
            capacity: tiles.region(0).cells() as u64,
            scratch_bytes: 0,
            is_light: false,
            locate: &|number| [tiles.region(number); 5],
            kernel: &|tile, _| {
                let ([from, ..], values, indices, ..) = tile.parts::<f64, i32, u8, u8>();
                for (i, (&value, &index)) in values.iter().zip(indices).enumerate().filter(|(_, (_, i))| **i >= 0) {
                    let plane = from.start[0] + i / inner / from.size[3];
                    let cell = &cells[(plane * positions + index as usize) * inner + i % inner];
                    let sum =
                        if mode == OnCollision::KeepLater { value } else { f64::from_bits(cell.load(Relaxed)) + value };
                    cell.store(sum.to_bits(), Relaxed);
                }
            },
        };
        self.runner.run_in_order(self.host, &job)?;
        self.forward(&copy, Reduction::Max { relu: false }, sums.tensor().into(), result)
    }

    fn measure_reach(&mut self, planes: Planes, indices: Tensor, strip_cells: usize) -> Result<Reach, Error> {
        let strips = planes.grid(Dimension::plain(planes.pooled), strip_cells);
        if strips.tiles() > 1 {
            // Beyond the workspace, this list would keep a larger one from taking its place.
            self.runner.release_workspace();
        }
        let mut bounds = with_room(strips.tiles() as u64)?;
        bounds.resize_with(strips.tiles(), <[AtomicI32; 2]>::default);
        let is_bad = AtomicBool::new(false);
        let job = Job {
            operands: [Some((indices, Dtype::Int32)), None, None, None, None],
            tiles: strips.tiles(),
            capacity: strips.region(0).cells() as u64,
            scratch_bytes: 0,
            is_light: true,
            locate: &|number| [strips.region(number); 5],
            kernel: &|tile, _| match index_bounds(tile.parts::<i32, u8, u8, u8>().1) {
                Some(found) if i64::from(found[1]) < planes.positions as i64 => {
                    (0..2).for_each(|i| bounds[tile.number][i].store(found[i], Relaxed));
                }
                _ => is_bad.store(true, Relaxed),
            },
        };
        self.runner.run(self.host, &job)?;
        if is_bad.into_inner() {
            return Err(Error::BadIndex);
        }
        for plane in bounds.chunks_exact_mut(strips.counts[3]) {
            plane.iter_mut().fold(-1, |so_far, [_, greatest]| so_far.max(greatest.fetch_max(so_far, Relaxed)));
            plane.iter_mut().rfold(i32::MAX, |so_far, [least, _]| so_far.min(least.fetch_min(so_far, Relaxed)));
        }
        Ok(Reach { strips, bounds })
    }
}
