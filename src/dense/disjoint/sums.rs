//! Sums and counts. Those of integers are exact, and those of float32 are taken in float64.

use super::batch::Batch;
use super::fold::Fold;
use super::lanes::{sign_bits, write};
use super::merge::Merge;
use super::source::Gaps;
use super::summing::{ShortSum, Sum};
use crate::dense::parts::elementwise::are_finite;
use crate::dense::parts::unrolled::unroll;
use crate::dtype::Dtype;
use crate::runtime::memory::Scratch;
use crate::simd::instructions::*;
use crate::simd::{self, VECTOR_BYTES};

/// Each has an entry for each output, and then at least 16 more.
pub struct Sums<'s> {
    /// In the type that `merge` adds.
    sums: &'s mut [u8],
    merge: Merge,
    /// Of 32-bit integers.
    counts: &'s mut [u8],
    len: usize,
    /// What each cell lacks in the sums, for having been read with another signedness.
    bias: f64,
}

/// The most taps that are summed in one step: 32 bits hold the sum of so many narrow integers, and float64 that of wide
/// ones. Only lists of edges leave larger windows whole.
pub fn most_summed_taps(dtype: Dtype) -> f64 {
    f64::from(if dtype.bytes() == 2 { 1 << 16 } else { 1 << 20 })
}

impl Batch<'_> {
    pub fn sums<'s>(&self, scratch: &mut Scratch<'s>) -> Sums<'s> {
        let dtype = self.cells.dtype;
        assert!(self.cells.most_taps() <= most_summed_taps(dtype));
        let (fold, bias): (&Fold, f64) = match dtype {
            Dtype::Uint8 | Dtype::Int8 => (&const { Fold::of::<Sum<u8>>() }, dtype.least()),
            Dtype::Uint16 | Dtype::Int16 => (&const { Fold::of::<Sum<u16>>() }, dtype.least() + 32768.0),
            Dtype::Uint32 | Dtype::Int32 => (&const { Fold::of::<Sum<u32>>() }, dtype.least() - f64::from(i32::MIN)),
            Dtype::Float32 => (&const { Fold::of::<Sum<f32>>() }, 0.0),
            Dtype::Float64 => (&const { Fold::of::<Sum<f64>>() }, 0.0),
            Dtype::Int64 | Dtype::Float16 => unreachable!("no kernel pools this type"),
        };
        self.sum_by(fold, bias, scratch)
    }

    /// The sums and the counts as float32, for integers whose sums it holds, or for cells of that type. None if those
    /// are too many to be summed in it, or if a sum may have overflowed.
    pub(super) fn sums_in_float32<'s>(&self, scratch: &mut Scratch<'s>) -> Option<[&'s mut [f32]; 2]> {
        let (most_taps, most_slabs) = ShortSum::LIMITS;
        if self.cells.dtype.is_integer() {
            return Some(self.sums(scratch).to_f32(scratch));
        }
        let is_short = self.cells.most_taps() <= most_taps && self.slabs <= most_slabs;
        let sums = self
            .sum_present_pixels(scratch)
            .or_else(|| is_short.then(|| self.sum_by(&const { Fold::of::<ShortSum>() }, 0.0, scratch).to_f32(scratch)));
        sums.filter(|[sums, _]| are_finite(sums))
    }

    #[inline(never)]
    fn sum_by<'s>(&self, fold: &Fold, bias: f64, scratch: &mut Scratch<'s>) -> Sums<'s> {
        let has_gaps = self.cells.source.gaps != Gaps::None;
        let flip = if bias == 0.0 { simd::zeros() } else { sign_bits(self.cells.dtype) };
        let [sums, counts, ..] = self.reduce(fold, 1 + usize::from(has_gaps), flip, &[], scratch);
        let len = self.outputs().len();
        if !has_gaps {
            self.count_taps(counts);
        }
        Sums { sums, merge: fold.planes[0], counts, len, bias }
    }

    fn count_taps(&self, counts: &mut [u8]) {
        let (inner, windows) = (self.cells.pass.inner, self.windows.count);
        let (runs, len) = if self.narrowest == self.widest { (1, windows * inner) } else { (windows, inner) };
        for i in 0..runs {
            let taps = simd::splat_i32((self.slabs * self.rows * self.windows.get(i).width) as i32);
            (4 * i * len..4 * (i + 1) * len).step_by(VECTOR_BYTES).for_each(|at| write(counts, at, taps));
        }
    }
}

impl Sums<'_> {
    /// The sums and the counts, one for each output.
    pub fn to_f64<'t>(&self, scratch: &mut Scratch<'t>) -> [&'t mut [f64]; 2] {
        let (sums, counts) = (scratch.take::<f64>(self.len + 3), scratch.take::<f64>(self.len + 3));
        assert!(self.counts.len() >= 4 * (self.len + 3) && self.sums.len() >= self.merge.bytes() * (self.len + 3));
        let bias = f64x2_splat(self.bias);
        for i in (0..self.len).step_by(4) {
            // SAFETY: all four have three entries to spare.
            unsafe {
                let (from, numbers) =
                    (self.sums.as_ptr(), simd::i32_to_f64(simd::load(self.counts.as_ptr().add(4 * i))));
                let totals = match self.merge == Merge::AddF64 {
                    true => [simd::load(from.add(8 * i)), simd::load(from.add(8 * i + VECTOR_BYTES))],
                    false => simd::i32_to_f64(simd::load(from.add(4 * i))),
                };
                unroll!(half < 2 => {
                    let total = f64x2_add(totals[half], f64x2_mul(numbers[half], bias));
                    simd::store(sums.as_mut_ptr().add(i + 2 * half), total);
                    simd::store(counts.as_mut_ptr().add(i + 2 * half), numbers[half]);
                });
            }
        }
        [&mut sums[..self.len], &mut counts[..self.len]]
    }

    /// Like `to_f64`, for sums of 32 bits.
    fn to_f32<'t>(&self, scratch: &mut Scratch<'t>) -> [&'t mut [f32]; 2] {
        let (sums, counts) = (scratch.take::<f32>(self.len + 3), scratch.take::<f32>(self.len + 3));
        assert!(self.merge.bytes() == 4 && self.counts.len().min(self.sums.len()) >= 4 * (self.len + 3));
        let bias = f32x4_splat(self.bias as f32);
        for i in (0..self.len).step_by(4) {
            // SAFETY: all four have three entries to spare.
            unsafe {
                let totals = simd::load(self.sums.as_ptr().add(4 * i));
                let totals = if self.merge == Merge::AddF32 { totals } else { simd::i32_to_f32(totals) };
                let numbers = simd::i32_to_f32(simd::load(self.counts.as_ptr().add(4 * i)));
                simd::store(sums.as_mut_ptr().add(i), f32x4_add(totals, f32x4_mul(numbers, bias)));
                simd::store(counts.as_mut_ptr().add(i), numbers);
            }
        }
        [&mut sums[..self.len], &mut counts[..self.len]]
    }
}
