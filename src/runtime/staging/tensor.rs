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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Memory,
    Host,
    Schedule,
}

/// It holds its `Place` in parts, so that it is 8 bytes in wasm, and the many places that copy it take little code.
#[derive(Clone, Copy)]
pub struct Tensor {
    holder: Holder,
    /// The first cell, or the skew of a hosted tensor.
    start: *mut u8,
    number: u8,
    pub(super) meaning: Meaning,
    pub dtype: Dtype,
}

// SAFETY: threads read a tensor, or write to parts of it that do not overlap.
unsafe impl Sync for Tensor {}

impl Tensor {
    #[inline(always)]
    pub(super) fn place(self) -> Place {
        match self.holder {
            Holder::Memory => Place::Resident(self.start),
            Holder::Host => Place::Hosted { slot: self.number, skew: self.start.addr() as u8 },
            Holder::Schedule => Place::Planned(self.number),
        }
    }

    /// # Safety
    /// `start` is aligned for `dtype`, and has all the cells that the operations given this tensor expect. Nothing
    /// else writes to them meanwhile, and a result overlaps no other tensor of its operation.
    pub unsafe fn resident(start: *mut u8, dtype: Dtype) -> Self {
        Self { holder: Holder::Memory, start, number: 0, meaning: Meaning::Values, dtype }
    }

    pub fn hosted(slot: usize, skew: usize, dtype: Dtype) -> Self {
        let start = std::ptr::without_provenance_mut(skew % 8 / dtype.bytes() * dtype.bytes());
        Self { holder: Holder::Host, start, number: slot as u8, meaning: Meaning::Values, dtype }
    }

    /// A tensor that a schedule has asked for. `placed` gives it memory.
    pub(crate) fn planned(number: usize, dtype: Dtype) -> Self {
        Self {
            holder: Holder::Schedule,
            start: std::ptr::null_mut(),
            number: number as u8,
            meaning: Meaning::Values,
            dtype,
        }
    }

    /// If it is planned, the tensor whose first cell lies where `start` says for its number.
    ///
    /// # Safety
    /// As for `resident`.
    pub(crate) unsafe fn placed(self, start: impl Fn(usize) -> *mut u8) -> Self {
        match self.place() {
            Place::Planned(number) => Self { holder: Holder::Memory, start: start(number.into()), ..self },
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
        match self.place() {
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
        match self.place() {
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
        matches!(self.place(), Place::Hosted { .. })
    }

    /// One float or index. A hosted tensor needs its host.
    ///
    /// # Safety
    /// The tensor has a cell at `offset`.
    pub unsafe fn cell(&self, host: Option<&dyn Host>, offset: u64) -> f64 {
        match (self.place(), host) {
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
