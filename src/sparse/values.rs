//! The values of entries. They are stored in their own type and computed with as float64, which holds every one.

use crate::dtype::Dtype;
use crate::runtime::staging::widen;
use std::marker::PhantomData;
use std::ops::Range;

/// Not a slice, since later values may still be arriving while earlier ones are read.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    start: *const u8,
    count: usize,
    pub dtype: Dtype,
    lifetime: PhantomData<&'a [u8]>,
}

// SAFETY: it only reads.
unsafe impl Sync for Values<'_> {}

impl<'a> Values<'a> {
    pub fn new(bytes: &'a [u8], dtype: Dtype) -> Self {
        // SAFETY: the bytes are borrowed.
        unsafe { Self::from_raw(bytes.as_ptr(), bytes.len() / dtype.bytes(), dtype) }
    }

    /// # Safety
    /// They exist during `'a`, and none changes once it has been read.
    pub unsafe fn from_raw(start: *const u8, count: usize, dtype: Dtype) -> Self {
        Self { start, count, dtype, lifetime: PhantomData }
    }

    #[inline(never)]
    pub(super) fn bytes(&self, entries: Range<usize>) -> &[u8] {
        assert!(entries.start <= entries.end && entries.end <= self.count);
        let size = self.dtype.bytes();
        // SAFETY: the bounds were just checked.
        unsafe { std::slice::from_raw_parts(self.start.add(entries.start * size), entries.len() * size) }
    }

    #[inline(never)]
    pub fn get(&self, entry: usize) -> f64 {
        let cell = self.bytes(entry..entry + 1).as_ptr();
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

    /// Some values: where they lie if they can be, and else in `room`.
    #[inline(never)]
    pub(super) fn as_float64<'r>(&'r self, entries: Range<usize>, room: &'r mut [f64]) -> &'r [f64] {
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
    pub(super) fn widen(&self, first: usize, to: &mut [f64]) {
        widen(self.bytes(first..first + to.len()), self.dtype, to);
    }
}

/// A sum whose error does not grow with the number of terms, after Knuth: `lost` gathers what `total` rounds away.
#[inline(always)]
pub fn add_exactly(total: &mut f64, lost: &mut f64, term: f64) {
    let (before, after) = (*total, *total + term);
    let added = after - before;
    (*total, *lost) = (after, *lost + ((before - (after - added)) + (term - added)));
}

/// The sum that `add_exactly` has made. What an infinite one lost is NaN.
#[inline(always)]
pub fn exact_sum(total: f64, lost: f64) -> f64 {
    if lost.is_nan() { total } else { total + lost }
}
