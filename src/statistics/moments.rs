//! The sums that describe each window, and the statistics that follow from them.

use crate::dense::ops::missing::{mark_empty_windows, step_off};
use crate::dense::parts::elementwise::{apply, fill, update_with};
use crate::dtype::Dtype;
use crate::geometry::Pass;
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float, Vector};

/// Each has one entry a window, or is empty if it is not wanted.
pub struct Moments<'a> {
    /// Of the cells that are present. Wanted if any other is.
    pub counts: &'a mut [f64],
    /// These two are wanted together.
    pub sums: &'a mut [f64],
    pub means: &'a mut [f64],
    /// Σx².
    pub squares: &'a mut [f64],
    /// Σ(x − mean)².
    pub deviations: &'a mut [f64],
    /// The means times `CENTRE_SCALE`, exact for a constant window. A later step needs them to merge `deviations`.
    pub centres: &'a mut [f64],
}

/// Keeps the difference of any two centres finite.
pub const CENTRE_SCALE: f64 = 0.25;

/// What to divide by, so that a window with no cell gives 0.
#[inline(always)]
pub fn at_least_one(counts: Vector) -> Vector {
    <f64 as simd::Element>::max(f64::constant(1.0), counts)
}

/// Writes `from` times `factor`, unless `to` is empty.
pub fn scale(from: &[f64], factor: f64, to: &mut [f64]) {
    multiply(Some(&from[..to.len()]), factor, to);
}

/// Without `from`, it multiplies `to` itself.
#[inline(never)]
pub fn multiply(from: Option<&[f64]>, factor: f64, to: &mut [f64]) {
    apply(from, from, to, |cells, _| f64::mul(cells, f64::constant(factor)));
}

/// Writes the means, unless that is empty.
#[inline(never)]
pub fn divide(sums: &[f64], counts: &[f64], means: &mut [f64]) {
    apply(Some(sums), Some(&counts[..sums.len()]), means, |sums, counts| f64::div(sums, at_least_one(counts)));
}

#[inline(never)]
pub fn products<'s>(a: &[f64], b: &[f64], scratch: &mut Scratch<'s>) -> &'s [f64] {
    let products = scratch.take(a.len());
    apply(Some(a), Some(b), products, f64::mul);
    products
}

/// Turns Σx² into Σ(x − mean)². Rounding may leave less than 0, or a subnormal number for 0.
#[inline(never)]
pub fn take_off_mean(squares: &mut [f64], sums: &[f64], means: &[f64], mut scratch: Scratch) {
    update_with(squares, products(sums, means, &mut scratch), |squares, of_mean| {
        let deviations = f64::sub(squares, of_mean);
        simd::and_not(deviations, f64::less(deviations, f64::constant(f64::TINY)))
    });
}

/// Writes how many taps each window has inside the input.
pub fn count_taps(pass: &Pass, counts: &mut [f64]) {
    let [depth, height, width] = &pass.views;
    let (first_row, others) = counts.split_at_mut(width.dst_len * pass.inner);
    let (interior, mut column) = (width.interior(), 0);
    while column < width.dst_len {
        let end = if interior.contains(&column) { interior.end } else { column + 1 };
        fill(&mut first_row[column * pass.inner..end * pass.inner], width.taps(column).count as f64);
        column = end;
    }
    let rows_of = |row: usize| {
        depth.taps(row / height.dst_len % depth.dst_len).count as f64 * height.taps(row % height.dst_len).count as f64
    };
    for (row, counts) in (1..).zip(others.chunks_exact_mut(first_row.len())) {
        scale(first_row, rows_of(row), counts);
    }
    multiply(None, rows_of(0), first_row);
}

/// What turns moments into statistics.
#[derive(Clone, Copy)]
pub struct Finish {
    pub ignore: Option<f64>,
    pub ddof: u8,
    /// The type in which means are stored.
    pub real: Dtype,
}

impl Moments<'_> {
    /// Room for the same moments.
    pub fn take_alike<'s>(&self, scratch: &mut Scratch<'s>) -> Moments<'s> {
        Moments {
            counts: scratch.take(self.counts.len()),
            sums: scratch.take(self.sums.len()),
            means: scratch.take(self.means.len()),
            squares: &mut [],
            deviations: scratch.take(self.deviations.len()),
            centres: scratch.take(self.centres.len()),
        }
    }

    /// Takes from `other` each entry that is not finite here. Squares need no mending.
    pub fn mend_from(&mut self, other: &Moments) {
        #[inline(never)]
        fn mend(own: &mut [f64], other: &[f64]) {
            update_with(own, other, |own, other| simd::select(<f64 as Float>::is_finite(own), own, other));
        }
        mend(self.sums, other.sums);
        mend(self.means, other.means);
        mend(self.deviations, other.deviations);
        mend(self.centres, other.centres);
    }

    /// Turns `means` into the statistic, `squares` into the rms and `deviations` into the standard deviation, in place.
    pub fn finish(&mut self, Finish { ignore, ddof, real }: Finish, variances: &mut [f64]) {
        let (counts, blank) = (&*self.counts, ignore.unwrap_or(0.0));
        if let Some(ignore) = ignore.filter(|_| !self.means.is_empty()) {
            step_off(ignore, real, self.means);
            mark_empty_windows(ignore, counts, self.means);
        }
        variances.copy_from_slice(&self.deviations[..variances.len()]);
        average(variances, counts, ddof, false, blank);
        average(self.deviations, counts, ddof, true, blank);
        average(self.squares, counts, 0, true, blank);
    }
}

/// Divides each sum by its count less `ddof`. A window with no cell gets `blank`.
#[inline(never)]
fn average(sums: &mut [f64], counts: &[f64], ddof: u8, takes_root: bool, blank: f64) {
    let (ddof, blank) = (f64::constant(ddof.into()), f64::constant(blank));
    update_with(sums, &counts[..sums.len()], |sums, counts| {
        let mean = f64::div(sums, f64::sub(counts, ddof));
        let result = if takes_root { <f64 as Float>::sqrt(mean) } else { mean };
        simd::select(f64::equal(counts, simd::zeros()), blank, result)
    });
}
