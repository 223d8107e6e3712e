//! Where a tensor's cells are.

use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::Region;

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
        slot: usize,
        skew: usize,
    },
}

/// What a kernel is to make of a tensor's cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Values,
    /// In reverse order: floats are negated, and integers have their bits flipped.
    Reversed,
    /// In their own type, whatever it computes in.
    Stored,
    /// Only whether each is 0.
    Flags,
}

/// In wasm it is 8 bytes, and so is passed in a register.
#[derive(Clone, Copy)]
pub struct Tensor {
    /// The two are a `Place`.
    start: *mut u8,
    slot: u8,
    pub(super) meaning: Meaning,
    pub dtype: Dtype,
}

// SAFETY: threads read a tensor, or write to parts of it that do not overlap.
unsafe impl Sync for Tensor {}

impl Tensor {
    const RESIDENT: u8 = u8::MAX;

    #[inline(always)]
    pub(super) fn place(self) -> Place {
        match self.slot {
            Self::RESIDENT => Place::Resident(self.start),
            slot => Place::Hosted { slot: slot.into(), skew: self.start.addr() },
        }
    }

    /// # Safety
    /// `start` is aligned for `dtype`, and has all the cells that the operations given this tensor expect. Nothing
    /// else writes to them meanwhile, and a result overlaps no other tensor of its operation.
    pub unsafe fn resident(start: *mut u8, dtype: Dtype) -> Self {
        Self { start, slot: Self::RESIDENT, meaning: Meaning::Values, dtype }
    }

    pub fn hosted(slot: usize, skew: usize, dtype: Dtype) -> Self {
        let start = std::ptr::without_provenance_mut(skew % 8 / dtype.bytes() * dtype.bytes());
        Self { start, slot: slot as u8, meaning: Meaning::Values, dtype }
    }

    /// Kernels then see its cells in reverse order, so that their maximum is its minimum.
    pub(crate) fn reversed_if(self, is_reversed: bool) -> Self {
        if is_reversed { Self { meaning: Meaning::Reversed, ..self } } else { self }
    }

    /// Kernels then see 0 just where it has 0, whatever its type.
    pub(crate) fn as_flags(self) -> Self {
        Self { meaning: Meaning::Flags, ..self }
    }

    /// Kernels then read its own type.
    pub(crate) fn as_stored(self) -> Self {
        Self { meaning: Meaning::Stored, ..self }
    }

    /// The type in which a kernel that computes in `computed` sees it.
    pub(crate) fn seen_type(&self, computed: Dtype) -> Dtype {
        if self.meaning == Meaning::Stored { self.dtype } else { computed }
    }

    /// Whether its cells must be changed for a kernel that computes in this type.
    pub(crate) fn is_converted_for(&self, computed: Dtype) -> bool {
        self.dtype != computed || self.meaning == Meaning::Reversed
    }

    /// Copies a region of a resident tensor into packed cells.
    ///
    /// # Safety
    /// The region is of this tensor, whose cells are `T`.
    pub(crate) unsafe fn copy_region<T>(&self, region: &Region, to: &mut [T]) {
        debug_assert_eq!(size_of::<T>(), self.dtype.bytes());
        let Place::Resident(start) = self.place() else { unreachable!() };
        region.for_each_run(&mut |offset, cells| {
            let run = &mut to[cells];
            // SAFETY: the caller's promise.
            unsafe { run.as_mut_ptr().copy_from_nonoverlapping(start.cast::<T>().add(offset as usize), run.len()) }
        });
    }

    /// Fills `to` with the cells from `offset` on.
    ///
    /// # Safety
    /// The tensor has them.
    pub(crate) unsafe fn read(self, host: &dyn Host, offset: u64, to: &mut [u8]) {
        match self.place() {
            Place::Hosted { slot, .. } => host.read(slot, offset, to),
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
            Place::Hosted { slot, .. } => return host.write(slot, offset, from),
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
            (Place::Hosted { slot, .. }, Some(host)) => host.cell(slot, offset),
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
            (Place::Hosted { .. }, None) => unreachable!(),
        }
    }
}
