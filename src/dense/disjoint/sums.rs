//! Sums and counts. Those of integers are exact, and those of float32 are taken in float64.

use super::batch::Batch;
use super::lanes::{Lanes, sign_bits, write};
use super::merge::Merge;
use super::reducer::{Fold, Planes, Reducer};
use super::source::Gaps;
use crate::dtype::Dtype;
use crate::runtime::memory::Scratch;
use crate::simd::instructions::*;
use crate::simd::{self, VECTOR_BYTES, Vector};
use std::marker::PhantomData;

/// Lanes that can be summed, in one or two vectors of wider lanes.
trait Summed: Lanes {
    /// So many steps overflow neither a sum nor a count, and round a sum of floats too little to matter.
    const MOST_STEPS: usize;
    fn widened(cells: Vector) -> [Vector; 2];
    fn add(a: Vector, b: Vector) -> Vector;
}

macro_rules! summed {
    ($($type:ty: $steps:expr, $add:ident, |$cells:ident| $widened:expr;)*) => {$(
        impl Summed for $type {
            const MOST_STEPS: usize = $steps;
            #[inline(always)]
            fn widened($cells: Vector) -> [Vector; 2] {
                $widened
            }
            #[inline(always)]
            fn add(a: Vector, b: Vector) -> Vector {
                $add(a, b)
            }
        }
    )*};
}
// Bytes are taken as unsigned, and wider integers as signed.
summed! {
    u8: 255, i16x8_add, |cells| [u16x8_extend_low_u8x16(cells), u16x8_extend_high_u8x16(cells)];
    u16: 1 << 14, i32x4_add, |cells| [i32x4_extend_low_i16x8(cells), i32x4_extend_high_i16x8(cells)];
    u32: 1 << 14, f64x2_add, |cells| simd::i32_to_f64(cells);
    f32: 1 << 14, f64x2_add, |cells| simd::f32_to_f64(cells);
    f64: 1 << 10, f64x2_add, |cells| [cells, cells];
}

/// The sums are 32-bit integers, or float64 if `IS_WIDE`.
struct Sum<L, const IS_WIDE: bool>(PhantomData<L>);

impl<L: Summed, const IS_WIDE: bool> Reducer for Sum<L, IS_WIDE> {
    type Cell = L;
    /// The sums of the low and of the high lanes, and the counts, in lanes as wide as a cell.
    type State = [Vector; 3];
    const PLANES: &[Merge] = &[if IS_WIDE { Merge::AddF64 } else { Merge::AddI32 }, Merge::AddI32];
    const MOST_STEPS: usize = L::MOST_STEPS;

    #[inline(always)]
    fn start(_: Vector) -> Self::State {
        simd::repeat(simd::zeros())
    }

    #[inline(always)]
    fn step(state: Self::State, cells: Vector, absent: Vector) -> Self::State {
        let [low, high] = L::widened(simd::and_not(cells, absent));
        let ones = const { super::lanes::repeated(1, L::BYTES) };
        Self::join(state, [low, high, simd::and_not(ones, absent)])
    }

    #[inline(always)]
    fn join(a: Self::State, b: Self::State) -> Self::State {
        // No count carries into the next.
        [L::add(a[0], b[0]), L::add(a[1], b[1]), i32x4_add(a[2], b[2])]
    }

    #[inline(always)]
    fn spill([low, high, counts]: Self::State, has_gaps: bool, to: &mut impl Planes) {
        macro_rules! halves {
            ($lanes:ty, $vector:expr, |$half:ident, $nth:ident = $first:tt| $put:expr) => {{
                let [first, second] = <$lanes>::widened($vector);
                let ($half, $nth) = (first, 2 * $first);
                $put;
                let ($half, $nth) = (second, 2 * $first + 1);
                $put;
            }};
        }
        match (L::BYTES, IS_WIDE) {
            (1, _) => {
                to.put(0, 0, u32x4_extend_low_u16x8(low));
                to.put(0, 1, u32x4_extend_high_u16x8(low));
                to.put(0, 2, u32x4_extend_low_u16x8(high));
                to.put(0, 3, u32x4_extend_high_u16x8(high));
            }
            (2, true) => {
                halves!(u32, low, |sums, nth = 0| to.put(0, nth, sums));
                halves!(u32, high, |sums, nth = 1| to.put(0, nth, sums));
            }
            (8, _) => to.put(0, 0, low),
            _ => {
                to.put(0, 0, low);
                to.put(0, 1, high);
            }
        }
        match L::BYTES {
            _ if !has_gaps => {}
            1 => {
                halves!(u8, counts, |shorts, half = 0| halves!(u16, shorts, |counts, nth = half| to.put(1, nth, counts)))
            }
            2 => halves!(u16, counts, |counts, nth = 0| to.put(1, nth, counts)),
            4 => to.put(1, 0, counts),
            _ => to.put(1, 0, i32x4_shuffle::<0, 2, 0, 2>(counts, counts)),
        }
    }
}

/// Each has an entry for each output, and then at least 16 more.
pub struct Sums<'s> {
    /// Of 32-bit integers, or of float64.
    pub(super) sums: &'s mut [u8],
    pub(super) are_wide: bool,
    /// Of 32-bit integers.
    pub(super) counts: &'s mut [u8],
    pub(super) len: usize,
    /// What each cell lacks in the sums, for having been read with another signedness.
    pub(super) bias: f64,
}

impl Batch<'_> {
    pub fn sums<'s>(&self, scratch: &mut Scratch<'s>) -> Sums<'s> {
        let (dtype, has_gaps) = (self.cells.dtype, self.cells.source.gaps != Gaps::None);
        let fits_words = self.cells.most_taps() * dtype.values() <= 2_f64.powi(32);
        let (fold, bias): (&Fold, f64) = match dtype {
            Dtype::Uint8 | Dtype::Int8 => {
                assert!(self.cells.most_taps() <= f64::from(1 << 23), "so vast a window comes in pieces");
                (&const { Fold::of::<Sum<u8, false>>() }, dtype.least())
            }
            Dtype::Uint16 | Dtype::Int16 if fits_words => {
                (&const { Fold::of::<Sum<u16, false>>() }, dtype.least() + 32768.0)
            }
            Dtype::Uint16 | Dtype::Int16 => (&const { Fold::of::<Sum<u16, true>>() }, dtype.least() + 32768.0),
            Dtype::Uint32 | Dtype::Int32 => {
                (&const { Fold::of::<Sum<u32, true>>() }, dtype.least() - f64::from(i32::MIN))
            }
            Dtype::Float32 => (&const { Fold::of::<Sum<f32, true>>() }, 0.0),
            Dtype::Float64 => (&const { Fold::of::<Sum<f64, true>>() }, 0.0),
            Dtype::Int64 | Dtype::Float16 => unreachable!("no kernel pools this type"),
        };
        let flip = if bias == 0.0 { simd::zeros() } else { sign_bits(dtype) };
        let [sums, counts, ..] = self.reduce(fold, 1 + usize::from(has_gaps), flip, &[], scratch);
        let len = self.outputs().len();
        if !has_gaps {
            self.count_taps(counts);
        }
        Sums { sums, are_wide: fold.planes[0] == Merge::AddF64, counts, len, bias }
    }

    fn count_taps(&self, counts: &mut [u8]) {
        let (inner, windows) = (self.cells.pass.inner, self.windows.count);
        let (runs, len) = if self.is_even { (1, windows * inner) } else { (windows, inner) };
        for i in 0..runs {
            let taps = simd::splat_i32((self.slabs * self.rows * self.windows.get(i).width) as i32);
            (4 * i * len..4 * (i + 1) * len).step_by(VECTOR_BYTES).for_each(|at| write(counts, at, taps));
        }
    }
}

impl<'s> Sums<'s> {
    /// The sums and the counts, one for each output.
    pub fn to_f64<'t>(&self, scratch: &mut Scratch<'t>) -> [&'t mut [f64]; 2] {
        let (sums, counts) = (scratch.take::<f64>(self.len + 3), scratch.take::<f64>(self.len + 3));
        assert!(
            self.counts.len() >= 4 * (self.len + 3)
                && self.sums.len() >= (self.len + 3) * if self.are_wide { 8 } else { 4 }
        );
        let bias = f64x2_splat(self.bias);
        for i in (0..self.len).step_by(4) {
            // SAFETY: all four have three entries to spare.
            unsafe {
                let (from, numbers) =
                    (self.sums.as_ptr(), simd::i32_to_f64(simd::load(self.counts.as_ptr().add(4 * i))));
                let totals = match self.are_wide {
                    true => [simd::load(from.add(8 * i)), simd::load(from.add(8 * i + VECTOR_BYTES))],
                    false => simd::i32_to_f64(simd::load(from.add(4 * i))),
                };
                crate::dense::parts::unrolled::unroll!(half < 2 => {
                    simd::store(sums.as_mut_ptr().add(i + 2 * half), f64x2_add(totals[half], f64x2_mul(numbers[half], bias)));
                    simd::store(counts.as_mut_ptr().add(i + 2 * half), numbers[half]);
                });
            }
        }
        [&mut sums[..self.len], &mut counts[..self.len]]
    }

    /// Like `to_f64`, for sums of integers that float32 holds.
    pub(super) fn to_f32<'t>(&self, scratch: &mut Scratch<'t>) -> [&'t mut [f32]; 2] {
        let (sums, counts) = (scratch.take::<f32>(self.len + 3), scratch.take::<f32>(self.len + 3));
        assert!(!self.are_wide && self.counts.len().min(self.sums.len()) >= 4 * (self.len + 3));
        let bias = f32x4_splat(self.bias as f32);
        for i in (0..self.len).step_by(4) {
            // SAFETY: all four have three entries to spare.
            unsafe {
                let floats = |words: &[u8]| simd::i32_to_f32(simd::load(words.as_ptr().add(4 * i)));
                let (totals, numbers) = (floats(self.sums), floats(self.counts));
                simd::store(sums.as_mut_ptr().add(i), f32x4_add(totals, f32x4_mul(numbers, bias)));
                simd::store(counts.as_mut_ptr().add(i), numbers);
            }
        }
        [&mut sums[..self.len], &mut counts[..self.len]]
    }
}
