//! The values of entries. They are stored in their own type and computed with as float64, which holds every one.

use crate::dtype::Dtype;
use crate::runtime::staging::{Meaning, convert};

#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub bytes: &'a [u8],
    pub dtype: Dtype,
}

impl Values<'_> {
    #[inline(never)]
    pub fn get(&self, entry: usize) -> f64 {
        let cell = self.bytes[entry * self.dtype.bytes()..][..self.dtype.bytes()].as_ptr();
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
                Dtype::Int64 => unreachable!("only masks have this type"),
                Dtype::Int32 => cell.cast::<i32>().read_unaligned().into(),
            }
        }
    }

    /// Fills `to` with the values from `first` on.
    #[inline(never)]
    pub(super) fn widen(&self, first: usize, to: &mut [f64]) {
        let from = self.bytes[first * self.dtype.bytes()..][..to.len() * self.dtype.bytes()].as_ptr();
        // SAFETY: both have `to.len()` values.
        unsafe { convert((from, self.dtype), (to.as_mut_ptr().cast(), Dtype::Float64), Meaning::Values, to.len()) }
    }
}

/// Turns float64 results into the bits of their type.
#[derive(Clone, Copy)]
pub enum Narrowing {
    Float32,
    Float64,
    Integer { least: i64, most: i64 },
}

impl Narrowing {
    pub fn to(dtype: Dtype) -> Self {
        match (dtype.is_float(), dtype.bytes()) {
            (true, 4) => Self::Float32,
            (true, _) => Self::Float64,
            (false, _) => {
                Self::Integer { least: dtype.least() as i64, most: (dtype.least() + dtype.values()) as i64 - 1 }
            }
        }
    }

    /// Those of either zero are 0. Integers round halves away from zero, and stop at the ends of their range.
    #[inline(always)]
    pub fn bits(self, value: f64) -> u64 {
        // Adding 0 changes nothing but -0.
        match self {
            Self::Float32 => (value as f32 + 0.0).to_bits().into(),
            Self::Float64 => (value + 0.0).to_bits(),
            Self::Integer { least, most } => {
                ((value + 0.5_f64.next_down().copysign(value)) as i64).max(least).min(most).cast_unsigned()
            }
        }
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
