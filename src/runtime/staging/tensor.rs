//! Where a tensor's cells are.

use crate::Error;
use crate::dtype::Dtype;

/// Holds tensors outside wasm memory, each in a numbered slot. Only the calling thread can use it.
pub trait Host {
    /// Fills `to` with the cells from `offset` on.
    fn read(&self, slot: usize, offset: u64, to: &mut [u8]);
    fn write(&self, slot: usize, offset: u64, from: &[u8]) -> Result<(), Error>;
    fn cell(&self, slot: usize, offset: u64) -> f64;
    /// The time, in any unit.
    fn now(&self) -> f64;
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Resident(*mut u8),
    /// `skew` is the first cell's address modulo 8.
    Hosted {
        slot: usize,
        skew: usize,
    },
}

#[derive(Clone, Copy)]
pub struct Tensor {
    pub(super) place: Place,
    pub dtype: Dtype,
}

// SAFETY: threads read a tensor, or write to parts of it that do not overlap.
unsafe impl Sync for Tensor {}

impl Tensor {
    /// # Safety
    /// `start` is aligned for `dtype`, and has all the cells that the operations given this tensor expect. Nothing
    /// else writes to them meanwhile, and a result overlaps no other tensor of its operation.
    pub unsafe fn resident(start: *mut u8, dtype: Dtype) -> Self {
        Self { place: Place::Resident(start), dtype }
    }

    pub fn hosted(slot: usize, skew: usize, dtype: Dtype) -> Self {
        Self { place: Place::Hosted { slot, skew: skew % 8 / dtype.bytes() * dtype.bytes() }, dtype }
    }

    pub fn is_hosted(&self) -> bool {
        matches!(self.place, Place::Hosted { .. })
    }

    /// One float or index. A hosted tensor needs its host.
    ///
    /// # Safety
    /// The tensor has a cell at `offset`.
    pub unsafe fn cell(&self, host: Option<&dyn Host>, offset: u64) -> f64 {
        match (self.place, host) {
            (Place::Hosted { slot, .. }, Some(host)) => host.cell(slot, offset),
            // SAFETY: the caller's promise.
            (Place::Resident(start), _) => unsafe {
                match self.dtype {
                    Dtype::Float32 => f64::from(*start.cast::<f32>().add(offset as usize)),
                    Dtype::Float64 => *start.cast::<f64>().add(offset as usize),
                    Dtype::Int32 => f64::from(*start.cast::<i32>().add(offset as usize)),
                    Dtype::Uint8 | Dtype::Int8 => unreachable!(),
                }
            },
            (Place::Hosted { .. }, None) => unreachable!(),
        }
    }
}
