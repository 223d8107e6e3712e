//! Whole operations on dense tensors: each chooses a type to compute in, cuts tiles, and names their kernel.
//!
//! Tensors must have the shapes that the plan gives, and at least one cell.

mod backward;
mod forward;
mod indices;
mod input;
mod integers;
mod layout;
mod precision;
mod scatter;

use crate::Error;
use crate::dense;
use crate::dtype::Dtype;
use crate::geometry::{Plan, Tiling, WindowTiling};
use crate::runtime::memory::{Allocation, Scratch};
use crate::runtime::staging::{Host, Job, Runner, Tensor, Tile};
pub use dense::ops::scatter::OnCollision;
pub use input::{Input, MaskTensor};
pub use scatter::Planes;

/// One call's access to a pool's threads and memory, and to the tensors that the host holds.
pub struct Call<'a> {
    pub runner: &'a mut Runner,
    pub host: &'a dyn Host,
}

/// Evaluates `$body` with `$type` as the float type that `$dtype` names.
macro_rules! with_float {
    ($dtype:expr, $type:ident => $body:expr) => {
        if $dtype == Dtype::Float64 {
            type $type = f64;
            $body
        } else {
            type $type = f32;
            $body
        }
    };
}
use with_float;

/// A pooling kernel, and what it needs.
struct WindowJob<'a> {
    plan: &'a Plan,
    tiling: Tiling,
    /// The type in which the kernel sees every tensor but indices.
    computed: Dtype,
    /// Forward: x, what goes with its cells, y, and what goes with those. Backward: x, dy and dx.
    tensors: [Option<Tensor>; 4],
    /// Whether what goes with the cells is indices.
    has_indices: bool,
    mask: Option<MaskTensor>,
    buffers: usize,
    /// Whether each tap takes the kernel only an operation or two.
    is_simple: bool,
    kernel: &'a (dyn Fn(&mut Tile, Scratch) + Sync),
}

impl Call<'_> {
    fn run_windows(
        &mut self,
        WindowJob { plan, tiling, computed, tensors, has_indices, mask, buffers, is_simple, kernel }: WindowJob,
    ) -> Result<(), Error> {
        let seen = |i: usize| {
            tensors[i].map(|tensor| {
                (tensor, if has_indices && i % 2 == 1 { Dtype::Int32 } else { tensor.seen_type(computed) })
            })
        };
        let operands = [seen(0), seen(1), seen(2), seen(3), mask.map(|mask| (mask.tensor.as_flags(), computed))];
        let mut budget = self.runner.budget(&operands, computed);
        if operands[0].is_some_and(|(_, seen)| seen != computed) && plan.overlap() <= 1.0 {
            // x is read in a narrower type, and what is made of it has at most half its cells.
            budget.cells *= 2;
        }
        let tiles = WindowTiling::new(plan, tiling, budget);
        let extents = tiles.extents();
        let capacity = extents.iter().fold(1.0, |cells, &extent| cells * extent as f64) as u64;
        let buffer_bytes = Scratch::room_for(capacity.min(1 << 32) * computed.bytes() as u64);
        let positions = extents[1].max(extents[2]).max(extents[3]) as u64;
        let taps = plan.axes.iter().fold(1, |most, axis| {
            if axis.is_regular() {
                axis.windows.kernel.max(most)
            } else {
                axis.most_taps().max(axis.most_cover()).max(most)
            }
        });
        let job = Job {
            operands,
            tiles: tiles.tiles(),
            capacity,
            scratch_bytes: buffers as u64 * buffer_bytes + dense::table_bytes(positions, positions.min(taps as u64)),
            is_light: is_simple && plan.overlap() <= 9.0,
            locate: &|number| {
                let tile = tiles.tile(number);
                let masked = mask.map_or(tile.x, |mask| mask.over(&tile.x));
                if tiling == Tiling::Forward {
                    [tile.x, tile.x, tile.y, tile.y, masked]
                } else {
                    [tile.x, tile.y, tile.dx, tile.dx, masked]
                }
            },
            kernel,
        };
        self.runner.run(self.host, &job)
    }

    /// The two plans that pool vast windows piece by piece, if this plan has such.
    fn in_pieces(&self, plan: &Plan, x: Tensor, computed: Dtype) -> Option<[Plan; 2]> {
        /// Bounds the memory that the results of pieces take.
        const MOST_PIECES: f64 = (1 << 20) as f64;
        let tile_cells = self.runner.tuning.tile_bytes / computed.bytes();
        let cells = plan.outer as f64 * plan.inner as f64 * plan.product(|axis| axis.in_size);
        // With many channels, pieces that fit a tile would be so small that their results were no saving. But the
        // alternative is to cut the channels, and the host copies short runs slowly.
        let least = tile_cells / if x.is_hosted() { 2048 } else { 128 };
        plan.in_pieces((tile_cells / plan.inner).max(least).max((cells / MOST_PIECES) as usize).max(1))
    }
}

/// A tensor between two steps of an operation.
struct Intermediate {
    memory: Allocation,
    dtype: Dtype,
}

impl Intermediate {
    /// With the cells of the plan's output.
    fn new(plan: &Plan, dtype: Dtype) -> Result<Self, Error> {
        let bytes =
            plan.out_shape().iter().fold(dtype.bytes() as u64, |bytes, &size| bytes.saturating_mul(size as u64));
        Ok(Self { memory: Allocation::new(bytes)?, dtype })
    }

    fn tensor(&self) -> Tensor {
        // SAFETY: one step writes the cells, and the next reads them, while `self` lives.
        unsafe { Tensor::resident(self.memory.start(), self.dtype) }
    }
}
