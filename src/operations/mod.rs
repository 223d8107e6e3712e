//! Whole operations on dense tensors: each chooses a type to compute in, cuts tiles, and names their kernel.
//!
//! Tensors must have the shapes that the plan gives, and at least one cell.

mod backward;
mod forward;
mod layout;
mod scatter;

use crate::Error;
use crate::dense;
use crate::dtype::Dtype;
use crate::geometry::{Plan, Tiling, WindowTiling};
use crate::reduction::Reduction;
use crate::runtime::memory::{Allocation, Scratch};
use crate::runtime::staging::{Host, Job, Runner, Tensor, Tile};
pub use dense::ops::scatter::OnCollision;
pub use scatter::Planes;

impl Reduction {
    /// The narrowest type that keeps the promised accuracy, unless sums are very long.
    fn computed_type(self, stored: Dtype) -> Dtype {
        let suits_float32 = match self {
            Self::Max { .. } => return if stored == Dtype::Int8 { Dtype::Uint8 } else { stored },
            Self::Average { divisor, .. } => divisor.is_none_or(|divisor| (1e-6..1e24).contains(&divisor.abs())),
            Self::Norm { p } => dense::ops::norm::is_simple(p),
        };
        if suits_float32 { stored.as_float() } else { Dtype::Float64 }
    }
}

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
    /// Forward: x, its indices, y and its indices. Backward: x, dy and dx.
    tensors: [Option<Tensor>; 4],
    buffers: usize,
    /// Whether each tap takes the kernel only an operation or two.
    is_simple: bool,
    kernel: &'a (dyn Fn(&mut Tile, Scratch) + Sync),
}

impl Call<'_> {
    fn run_windows(
        &mut self,
        WindowJob { plan, tiling, computed, tensors, buffers, is_simple, kernel }: WindowJob,
    ) -> Result<(), Error> {
        let seen = |i: usize| {
            tensors[i].map(|tensor| (tensor, if tensor.dtype == Dtype::Int32 { tensor.dtype } else { computed }))
        };
        let operands = [seen(0), seen(1), seen(2), seen(3)];
        let tiles = WindowTiling::new(plan, tiling, self.runner.budget(&operands, computed));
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
                if tiling == Tiling::Forward {
                    [tile.x, tile.x, tile.y, tile.y]
                } else {
                    [tile.x, tile.y, tile.dx, tile.dx]
                }
            },
            kernel,
        };
        self.runner.run(self.host, &job)
    }

    /// The two plans that pool vast windows piece by piece, if this plan has such.
    fn in_pieces(&self, plan: &Plan, computed: Dtype) -> Option<[Plan; 2]> {
        let tile_cells = self.runner.tuning.tile_bytes / computed.bytes();
        // With many channels, pieces that fit a tile would be so small that their results were no saving.
        plan.in_pieces((tile_cells / plan.inner).max(tile_cells / 128).max(1))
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
