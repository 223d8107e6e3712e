//! Cuts an operation into tiles, and measures the memory that one of them takes.

use super::operation::{Needs, Operation};
use crate::dense;
use crate::geometry::{Axis, Extents, Limits, Plan, Region, Shape, Tiling, WindowTiling};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Footprint, Operand, TileSize, Tuning};

/// The memory of one thread for small or disjoint windows, in tiles: 5.25 MiB, which fits a cap of 8 MiB.
const LEAN: u64 = 21;
/// The same for other windows, so that two threads and their slots fit the working memory. One window may need more.
const AMPLE: u64 = 88;

pub(super) struct Tiles {
    pub tiling: WindowTiling,
    pub footprint: Footprint,
    /// Whether one thread's share is within `AMPLE`.
    pub fits: bool,
    is_staged: bool,
}

/// Whether each window spans at most 128 cells.
pub(super) fn has_small_windows(tuning: &Tuning, plan: &Plan) -> bool {
    plan.product(Axis::reach) <= (tuning.tile_bytes / 2048) as f64
}

pub(super) fn is_staged(operands: &[Operand]) -> bool {
    operands.iter().any(|operand| operand.tensor.is_hosted())
}

impl Tiles {
    /// With a `band`, the tiles cover only those outputs.
    pub fn new(
        tuning: &Tuning,
        plan: &Plan,
        band: Option<&Region>,
        operation: &dyn Operation,
        operands: &[Operand],
    ) -> Self {
        /// Staging's copies of the operands count as this many buffers.
        const STAGED: usize = 4;
        let (needs, is_staged) = (operation.needs(), is_staged(operands));
        let ample = tuning.tile_bytes as u64 * AMPLE;
        let buffers = needs.buffers + needs.passes * dense::MOST_PASS_BUFFERS + STAGED;
        let mut most = Limits { cells: ample as usize / (buffers * needs.computed.bytes()), channels: plan.inner };
        let mut budget = tuning.budget(is_staged, needs.computed);
        budget.cells *= needs.scale;
        let cut = |budget, most| {
            let tiling = WindowTiling::new(plan, needs.tiling, band, budget, most);
            let footprint = Footprint::new(operands, measure(plan, &tiling.extents(), operation, &needs));
            Self { tiling, footprint, fits: footprint.bytes(1) <= ample, is_staged }
        };
        let (mut tiles, lean) = (cut(budget, most), (tuning.tile_bytes as u64 * LEAN).max(1 << 20));
        let is_large = |tiles: &Self| tiles.footprint.bytes(1) > lean;
        if is_large(&tiles) && (plan.is_disjoint() || has_small_windows(tuning, plan)) {
            // A tile cannot be smaller than a window, so the search also ends at tiles of a few cells.
            while is_large(&tiles) && most.cells > 512 {
                let extents = tiles.tiling.extents().any_stage();
                most.channels = most.channels.min(extents[4]);
                if most.channels >= 128 && !plan.is_disjoint() {
                    // Unlike rows and columns, channels can be parted without repeating any work.
                    most.channels = (most.channels / 2).next_multiple_of(16);
                } else {
                    most.cells = cells_in(extents).min(most.cells as u64) as usize / 3 * 2;
                    budget.cells = budget.cells.min(most.cells / 2).max(1);
                }
                let smaller = cut(budget, most);
                if smaller.footprint.bytes(1) < tiles.footprint.bytes(1) {
                    tiles = smaller;
                }
            }
        }
        tiles
    }

    /// Whether neighbours repeat so little of each other's work that one step is quicker than two.
    pub fn repeat_little(&self) -> bool {
        /// Two steps cost about as much as reading each cell this often.
        const MOST_READS: f64 = 3.0;
        // Starting on a run of channels costs as much as copying this many cells.
        let run_cells = if self.is_staged { 48.0 } else { 8.0 };
        self.tiling.reads(run_cells) <= MOST_READS
    }
}

/// Five extents may multiply to more than an integer holds.
#[inline(never)]
pub(super) fn cells_in(shape: Shape) -> u64 {
    (shape.iter().fold(1.0, |cells, &extent| cells * extent as f64) as u64).min(1 << 33)
}

pub(super) fn measure(plan: &Plan, extents: &Extents, operation: &dyn Operation, needs: &Needs) -> TileSize {
    let (largest, cell_bytes) = (extents.any_stage(), needs.computed.bytes());
    let buffer = Scratch::room_for(cells_in(largest) * cell_bytes as u64);
    let axes = [0, 1, 2].map(|i| match (needs.tiling, &plan.axes[i]) {
        (Tiling::Forward, axis) => [extents.y[i + 1], axis.most_taps()],
        (Tiling::Backward, axis) => [extents.x[i + 1], axis.most_cover()],
        (Tiling::BackwardWithInput, axis) => [largest[i + 1], axis.most_taps().max(axis.most_cover())],
    });
    let of_passes = dense::pass_bytes(plan, largest, cell_bytes, axes, buffer);
    TileSize {
        cells: cells_in(extents.x),
        outputs: cells_in(extents.y),
        scratch_bytes: needs.buffers as u64 * buffer
            + needs.passes as u64 * of_passes
            + operation.extra_bytes(plan, extents).min(1 << 40),
        is_light: needs.is_simple && plan.overlap() <= 9.0,
    }
}
