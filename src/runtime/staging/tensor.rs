//! Where a tensor's cells are.

use crate::Error;
use crate::dtype::Dtype;

/// Holds tensors outside wasm memory, each in a numbered slot. Only the calling thread can use it.
pub trait Host {
    /// Fills `to` with the cells from `offset` on.
    fn read(&self, slot: usize, offset: u64, to: &mut [u8]);
    fn write(&self, slot: usize, offset: u64, from: &[u8]) -> Result<(), Error>;
    fn cell(&self, slot: usize, offset: u64) -> f64;
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Resident(*mut u8),
    /// `skew` is the first cell's address modulo 8.
    Hosted {
        slot: u8,
        skew: u8,
    },
    /// In memory that is still to be allocated, under this number.
    Planned(u8),
}

/// What a kernel is to make of a tensor's cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Values,
    /// In reverse order: floats are negated, and integers have their bits flipped.
    Reversed,
    /// Only whether each is 0.
    Flags,
}

#[derive(Clone, Copy)]
pub struct Tensor {
    pub(super) place: Place,
    pub(super) meaning: Meaning,
    pub dtype: Dtype,
}

// SAFETY: threads read a tensor, or write to parts of it that do not overlap.
unsafe impl Sync for Tensor {}

impl Tensor {
    /// # Safety
    /// `start` is aligned for `dtype`, and has all the cells that the operations given this tensor expect. Nothing
    /// else writes to them meanwhile, and a result overlaps no other tensor of its operation.
    pub unsafe fn resident(start: *mut u8, dtype: Dtype) -> Self {
        Self { place: Place::Resident(start), meaning: Meaning::Values, dtype }
    }

    pub fn hosted(slot: usize, skew: usize, dtype: Dtype) -> Self {
        let skew = (skew % 8 / dtype.bytes() * dtype.bytes()) as u8;
        Self { place: Place::Hosted { slot: slot as u8, skew }, meaning: Meaning::Values, dtype }
    }

    /// A tensor that a schedule has asked for. `placed` gives it memory.
    pub(crate) fn planned(number: usize, dtype: Dtype) -> Self {
        Self { place: Place::Planned(number as u8), meaning: Meaning::Values, dtype }
    }

    /// If it is planned, the tensor whose first cell lies where `start` says for its number.
    ///
    /// # Safety
    /// As for `resident`.
    pub(crate) unsafe fn placed(self, start: impl Fn(usize) -> *mut u8) -> Self {
        match self.place {
            Place::Planned(number) => Self { place: Place::Resident(start(number.into())), ..self },
            Place::Resident(_) | Place::Hosted { .. } => self,
        }
    }

    /// Kernels then see its cells in reverse order, so that their maximum is its minimum.
    pub(crate) fn reversed_if(self, is_reversed: bool) -> Self {
        if is_reversed { Self { meaning: Meaning::Reversed, ..self } } else { self }
    }

    /// Kernels then see 0 just where it has 0, whatever its type.
    pub(crate) fn as_flags(self) -> Self {
        Self { meaning: Meaning::Flags, ..self }
    }

    /// Whether its cells must be changed for a kernel that computes in this type.
    pub(crate) fn is_converted_for(&self, computed: Dtype) -> bool {
        self.dtype != computed || self.meaning == Meaning::Reversed
    }

    /// Fills `to` with the cells from `offset` on.
    ///
    /// # Safety
    /// The tensor has them.
    pub(crate) unsafe fn read(self, host: &dyn Host, offset: u64, to: &mut [u8]) {
        match self.place {
            Place::Hosted { slot, .. } => host.read(slot.into(), offset, to),
            Place::Planned(_) => unreachable!("it has no memory yet"),
            // SAFETY: the caller's promise.
            Place::Resident(start) => unsafe {
                start.add(offset as usize * self.dtype.bytes()).copy_to(to.as_mut_ptr(), to.len())
            },
        }
    }

    /// # Safety
    /// The tensor has these cells, which nothing else uses meanwhile.
    pub(crate) unsafe fn write(self, host: &dyn Host, offset: u64, from: &[u8]) -> Result<(), Error> {
        match self.place {
            Place::Hosted { slot, .. } => return host.write(slot.into(), offset, from),
            Place::Planned(_) => unreachable!("it has no memory yet"),
            // SAFETY: the caller's promise.
            Place::Resident(start) => unsafe {
                start.add(offset as usize * self.dtype.bytes()).copy_from(from.as_ptr(), from.len())
            },
        }
        Ok(())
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
            (Place::Hosted { slot, .. }, Some(host)) => host.cell(slot.into(), offset),
            // SAFETY: the caller's promise.
            (Place::Resident(start), _) => unsafe {
                match self.dtype {
                    Dtype::Float32 => f64::from(*start.cast::<f32>().add(offset as usize)),
                    Dtype::Float64 => *start.cast::<f64>().add(offset as usize),
                    Dtype::Int32 => f64::from(*start.cast::<i32>().add(offset as usize)),
                    Dtype::Float16 => unreachable!(),
                    Dtype::Uint8 | Dtype::Int8 | Dtype::Uint16 | Dtype::Int16 | Dtype::Uint32 | Dtype::Int64 => {
                        unreachable!()
                    }
                }
            },
            (Place::Hosted { .. }, None) | (Place::Planned(_), _) => unreachable!(),
        }
    }
}
