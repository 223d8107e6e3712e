//! Runs a pooling kernel on the tiles of a plan, and tells how much memory that takes.

use super::{Call, MaskTensor};
use crate::Error;
use crate::dense;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Plan, Tiling, WindowTiling};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Job, Tensor, Tile};

/// A pooling kernel, and what it needs.
pub(super) struct WindowJob<'a> {
    pub plan: &'a Plan,
    pub tiling: Tiling,
    /// The type in which the kernel sees every tensor that is not `as_stored`.
    pub computed: Dtype,
    /// Forward: x, what goes with its cells, y, and what goes with those. Backward: x, dy and dx.
    pub tensors: [Option<Tensor>; 4],
    pub mask: Option<MaskTensor>,
    pub buffers: usize,
    /// Whether each tap takes the kernel only an operation or two.
    pub is_simple: bool,
    pub kernel: &'a (dyn Fn(&mut Tile, Scratch) + Sync),
}

/// What the memory of a tile depends on, beside its plan.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub computed: Dtype,
    /// The kernel's, each with the cells of the tile.
    pub buffers: usize,
    pub is_staged: bool,
}

impl Needs {
    pub fn new(source: Tensor, computed: Dtype, buffers: usize) -> Self {
        Self { computed, buffers, is_staged: source.is_hosted() }
    }

    /// With the copies that staging makes.
    pub fn bytes_per_cell(self) -> u64 {
        ((self.buffers + 4) * self.computed.bytes()) as u64
    }
}

/// The cells of a box that holds any tile at any stage, and the bytes of the scans' tables.
fn measure(plan: &Plan, tiles: &WindowTiling) -> (u64, u64) {
    let extents = tiles.extents();
    let capacity = extents.iter().fold(1.0, |cells, &extent| cells * extent as f64) as u64;
    let positions = extents[1].max(extents[2]).max(extents[3]) as u64;
    let taps = plan.axes.iter().fold(1, |most, axis| {
        if axis.is_regular() {
            axis.windows.kernel.max(most)
        } else {
            axis.most_taps().max(axis.most_cover()).max(most)
        }
    });
    (capacity.min(1 << 32), dense::table_bytes(positions, positions.min(taps as u64)))
}

impl Call<'_> {
    /// `scale` enlarges the tiles.
    fn cut<'a>(&self, plan: &'a Plan, tiling: Tiling, needs: Needs, scale: usize) -> WindowTiling<'a> {
        let mut budget = self.runner.budget(needs.is_staged, needs.computed);
        budget.cells *= scale;
        let most_cells = self.runner.most_tile_memory() as usize / needs.bytes_per_cell() as usize;
        WindowTiling::new(plan, tiling, budget, most_cells)
    }

    /// About the bytes that one thread would need.
    pub(super) fn tile_memory(&self, plan: &Plan, tiling: Tiling, needs: Needs) -> u64 {
        let (capacity, table_bytes) = measure(plan, &self.cut(plan, tiling, needs, 1));
        capacity * needs.bytes_per_cell() + table_bytes
    }

    /// Whether tiles that hold whole windows stay within the pool's working memory.
    pub(super) fn fits_tiles(&self, plan: &Plan, tiling: Tiling, needs: Needs) -> bool {
        self.tile_memory(plan, tiling, needs) <= self.runner.most_tile_memory()
    }

    /// Whether they also repeat so little of each other's work that one step is quicker than two.
    pub(super) fn suits_tiles(&self, plan: &Plan, tiling: Tiling, needs: Needs) -> bool {
        /// Two steps cost about as much as reading each cell this often.
        const MOST_READS: f64 = 3.0;
        /// Past this, speed is not worth a tensor between them, for which there may be no memory.
        const MOST_STORED_CELLS: f64 = (1 << 25) as f64;
        // Windows that span up to 128 cells always fit, and are promised to need no tensor between two steps.
        let is_small = plan.product(Axis::reach) <= (self.runner.tuning.tile_bytes / 2048) as f64;
        let run_cells = if needs.is_staged { 48.0 } else { 8.0 };
        let is_quick = || self.cut(plan, tiling, needs, 1).reads(run_cells) <= MOST_READS;
        is_small || ((plan.most_cells() > MOST_STORED_CELLS || is_quick()) && self.fits_tiles(plan, tiling, needs))
    }

    pub(super) fn run_windows(
        &mut self,
        WindowJob { plan, tiling, computed, tensors, mask, buffers, is_simple, kernel }: WindowJob,
    ) -> Result<(), Error> {
        if plan.axes.iter().any(|axis| axis.outputs().is_empty()) {
            return Ok(());
        }
        let seen = |i: usize| tensors[i].map(|tensor| (tensor, tensor.seen_type(computed)));
        let operands = [seen(0), seen(1), seen(2), seen(3), mask.map(|mask| (mask.tensor.as_flags(), computed))];
        let is_staged = operands.iter().flatten().any(|(tensor, _)| tensor.is_hosted());
        // Then x is read in a narrower type, and what is made of it has at most half its cells.
        let is_narrow = operands[0].is_some_and(|(_, seen)| seen != computed) && plan.overlap() <= 1.0;
        let tiles = self.cut(plan, tiling, Needs { computed, buffers, is_staged }, 1 + usize::from(is_narrow));
        let (capacity, table_bytes) = measure(plan, &tiles);
        // A kernel sees a part of the outputs where the plan has it, and staging where it is stored.
        let on_part = |tile: &mut Tile, scratch: Scratch| {
            let stored = std::mem::replace(&mut tile.regions[2], tiles.tile(tile.number).y);
            kernel(tile, scratch);
            tile.regions[2] = stored;
        };
        let job = Job {
            operands,
            tiles: tiles.tiles(),
            capacity,
            scratch_bytes: buffers as u64 * Scratch::room_for(capacity * computed.bytes() as u64) + table_bytes,
            is_light: is_simple && plan.overlap() <= 9.0,
            locate: &|number| {
                let tile = tiles.tile(number);
                let masked = mask.map_or(tile.x, |mask| mask.over(&tile.x));
                if tiling == Tiling::Forward {
                    let y = plan.stored(tile.y);
                    [tile.x, tile.x, y, y, masked]
                } else {
                    [tile.x, tile.y, tile.dx, tile.dx, masked]
                }
            },
            kernel: if plan.has_part() { &on_part } else { kernel },
        };
        self.runner.run(self.host, &job)
    }
}
