//! Averages: each sum over its divisor, in the type of the result.

use super::batch::Batch;
use super::source::Gaps;
use crate::dense::ops::missing::{mark_empty_windows, step_off};
use crate::dense::parts::elementwise::{are_finite, update_with};
use crate::dtype::Dtype;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Meaning, convert};
use crate::simd::{self, Float};

#[derive(Clone, Copy)]
pub struct Mean {
    /// Without one, a sum is divided by the cells that are present.
    pub divisor: Option<f64>,
    /// Whether float32 suits the divisors, and holds the sums of integers exactly.
    pub suits_float32: bool,
    /// The type that is written.
    pub result: Dtype,
    /// What a window with no cell gives, and no other mean does.
    pub ignore: Option<f64>,
}

impl Batch<'_> {
    /// Writes the batch's part of `y` and, unless that is empty, of `counts`. Both are the bytes of the tile's results.
    pub fn means(&self, mean: &Mean, [y, counts]: [&mut [u8]; 2], mut scratch: Scratch) {
        let mut lent = scratch.lend();
        if let Some(sums) = mean.suits_float32.then(|| self.sums_in_float32(&mut lent)).flatten() {
            return self.divide(mean, sums, &[], [y, counts]);
        }
        let [sums, numbers] = self.sums(&mut scratch).to_f64(&mut scratch);
        let scaled = if self.cells.dtype == Dtype::Float64 { self.scale_overflows(sums, &mut scratch) } else { &[] };
        self.divide(mean, [sums, numbers], scaled, [y, counts]);
    }

    /// `scales` is empty, or has what each sum has been divided by.
    fn divide<T: Float>(
        &self,
        mean: &Mean,
        [sums, counts]: [&mut [T]; 2],
        scales: &[f64],
        [y, kept_counts]: [&mut [u8]; 2],
    ) {
        // A fixed divisor takes the place of the least count.
        let (least, counted) =
            (T::constant(mean.divisor.unwrap_or(1.0)), simd::splat_i32(-i32::from(mean.divisor.is_none())));
        update_with(sums, counts, |sums, counts| T::div(sums, simd::select(counted, T::max(counts, least), least)));
        for (mean, scale) in sums.iter_mut().zip(scales) {
            *mean = T::nearest((*mean).into() * scale);
        }
        if let Some(ignore) = mean.ignore {
            if mean.divisor.is_none() {
                step_off(ignore, mean.result, sums);
            }
            mark_empty_windows(ignore, counts, sums);
        }
        let (computed, size) = (if T::BYTES == 8 { Dtype::Float64 } else { Dtype::Float32 }, mean.result.bytes());
        for (from, to) in [(sums, y), (counts, kept_counts)] {
            if !to.is_empty() {
                let to = to[self.outputs().start * size..][..from.len() * size].as_mut_ptr();
                // SAFETY: both have a cell for each output.
                unsafe { convert((from.as_ptr().cast(), computed), (to, mean.result), Meaning::Values, from.len()) }
            }
        }
    }

    /// A sum may have overflowed where its mean fits. Takes each that is not finite again, of cells that are scaled
    /// down. Returns nothing if there is none, and else the scale of each sum.
    fn scale_overflows<'s>(&self, sums: &mut [f64], scratch: &mut Scratch<'s>) -> &'s [f64] {
        /// Scaling by a power of two is exact for the values that matter there.
        const SCALE: f64 = (1_u64 << 32) as f64;
        if are_finite(sums) {
            return &[];
        }
        let (source, inner, scales) = (&self.cells.source, self.cells.pass.inner, scratch.take::<f64>(sums.len()));
        let cells = source.cells.as_chunks::<8>().0;
        for (i, (sum, scale)) in sums.iter_mut().zip(&mut *scales).enumerate() {
            *scale = if sum.is_finite() { 1.0 } else { SCALE };
            if sum.is_finite() {
                continue;
            }
            // Kahan's sum of the finite cells, and a plain one of the others.
            let (window, mut finite, mut lost, mut others) = (self.windows.get(i / inner), 0.0, 0.0, 0.0_f64);
            self.for_each_row(|offset, _| {
                for pixel in window.first + offset..window.first + offset + window.width {
                    let cell = f64::from_ne_bytes(cells[pixel * inner + i % inner]);
                    let is_absent = match source.gaps {
                        Gaps::None => false,
                        Gaps::Value => Some(cell) == self.cells.ignore,
                        Gaps::Nan => cell.is_nan(),
                        Gaps::Mask => source.flags[pixel] == 0,
                    };
                    if !is_absent && cell.is_finite() {
                        let term = cell / SCALE - lost;
                        (finite, lost) = (finite + term, (finite + term - finite) - term);
                    } else if !is_absent {
                        others += cell;
                    }
                }
                !others.is_nan()
            });
            *sum = finite + others;
        }
        scales
    }
}
