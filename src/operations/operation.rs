//! What a schedule needs to know of an operation.

use crate::dtype::Dtype;
use crate::geometry::{Extents, Plan, Tiling};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Operand, Tile};
use std::rc::Rc;

/// One trip over whole tensors, a tile at a time.
pub(super) trait Operation: Sync {
    /// The tensors that it reads and writes. Staging prepares each tile of them in the type in which it is seen.
    fn operands(&self) -> Vec<Operand>;

    fn needs(&self) -> Needs;

    /// Scratch space that it takes beside the buffers in `needs`, for tiles of at most these extents.
    fn extra_bytes(&self, _plan: &Plan, _extents: &Extents) -> u64 {
        0
    }

    /// Computes the results of one tile.
    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch);
}

#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub tiling: Tiling,
    /// The type of its buffers, by which tiles are sized.
    pub computed: Dtype,
    /// The scratch buffers that it takes at most, each with the cells of a tile.
    pub buffers: usize,
    /// How many times the scratch space of `dense`'s passes it takes: 0 without them, 1, or 2 if cells carry labels.
    pub passes: usize,
    /// Whether each tap takes it only an instruction or two, so that copying is most of the work.
    pub is_simple: bool,
    /// How many times the usual cells a tile should have.
    pub scale: usize,
}

impl Needs {
    /// Of an operation that runs unlabelled passes, and is not simple.
    pub fn new(tiling: Tiling, computed: Dtype, buffers: usize) -> Self {
        Self { tiling, computed, buffers, passes: 1, is_simple: false, scale: 1 }
    }
}

/// A forward operation in two steps, for windows that are too large for a tile.
pub(super) struct TwoSteps {
    /// Reduces parts of each window. The schedule adds `Name::Partial(n)` to its operands, for each of `partials`.
    pub first: Rc<dyn Operation>,
    pub partials: Vec<Dtype>,
    /// Reduces those. The schedule adds `Name::Earlier(n)` to its operands.
    pub second: Rc<dyn Operation>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Only,
    First,
    Second,
}

/// Evaluates `$body` with `$type` as the float type that `$dtype` names.
macro_rules! with_float {
    ($dtype:expr, $type:ident => $body:expr) => {
        if $dtype == $crate::dtype::Dtype::Float64 {
            type $type = f64;
            $body
        } else {
            debug_assert!($dtype == $crate::dtype::Dtype::Float32);
            type $type = f32;
            $body
        }
    };
}
pub(super) use with_float;
