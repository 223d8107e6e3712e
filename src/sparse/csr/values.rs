//! The values of entries. They are stored in their own type and computed with as float64, which holds every one.

use crate::dtype::Dtype;
use crate::runtime::staging::widen;
use std::ops::Range;

/// The values of some consecutive entries. Asking for any other panics.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    bytes: &'a [u8],
    /// The entry that the bytes start with.
    first: usize,
    pub dtype: Dtype,
}

impl<'a> Values<'a> {
    pub fn new(bytes: &'a [u8], first: usize, dtype: Dtype) -> Self {
        Self { bytes, first, dtype }
    }

    pub(in crate::sparse) fn of_float64(values: &'a [f64]) -> Self {
        // SAFETY: these are the bytes of the values, which have no padding.
        Self::new(unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }, 0, Dtype::Float64)
    }

    #[inline(never)]
    pub(super) fn bytes(&self, entries: Range<usize>) -> &[u8] {
        let size = self.dtype.bytes();
        &self.bytes[(entries.start - self.first) * size..][..entries.len() * size]
    }

    #[inline(never)]
    pub fn get(&self, entry: usize) -> f64 {
        let cell = self.bytes(entry..entry.strict_add(1)).as_ptr();
        // SAFETY: `cell` has the bytes of one value.
        unsafe {
            match self.dtype {
                Dtype::Float32 => cell.cast::<f32>().read_unaligned().into(),
                Dtype::Float64 => cell.cast::<f64>().read_unaligned(),
                Dtype::Uint8 => cell.read().into(),
                Dtype::Int8 => cell.cast::<i8>().read().into(),
                Dtype::Uint16 => cell.cast::<u16>().read_unaligned().into(),
                Dtype::Int16 => cell.cast::<i16>().read_unaligned().into(),
                Dtype::Uint32 => cell.cast::<u32>().read_unaligned().into(),
                Dtype::Int64 | Dtype::Float16 => unreachable!("no CSR tensor has this type"),
                Dtype::Int32 => cell.cast::<i32>().read_unaligned().into(),
            }
        }
    }

    /// These values, in place if they are aligned float64, and else converted into `room`.
    #[inline(never)]
    pub(in crate::sparse) fn as_float64<'r>(&'r self, entries: Range<usize>, room: &'r mut [f64]) -> &'r [f64] {
        // SAFETY: any bits make a float64.
        match unsafe { self.bytes(entries.clone()).align_to() } {
            ([], values, []) if self.dtype == Dtype::Float64 => values,
            _ => {
                self.widen(entries.start, &mut room[..entries.len()]);
                &room[..entries.len()]
            }
        }
    }

    /// Fills `to` with the values from `first` on.
    #[inline(never)]
    pub(in crate::sparse) fn widen(&self, first: usize, to: &mut [f64]) {
        widen(self.bytes(first..first + to.len()), self.dtype, to);
    }
}
