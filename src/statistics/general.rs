//! Statistics of any windows, in float64, by the passes of `dense`.

use super::moments::{CENTRE_SCALE, Moments, at_least_one, count_taps, divide, products, scale, take_off_mean};
use super::spread::merge_windows;
use crate::dense::ops::argmax::{self, Positions};
use crate::dense::ops::average::{self, Divisors};
use crate::dense::ops::max;
use crate::dense::ops::missing::{self, Missing, mark_empty_windows};
use crate::dense::parts::elementwise::{are_finite, fill, map};
use crate::dtype::Dtype;
use crate::geometry::Pass;
use crate::runtime::memory::Scratch;
use crate::simd::Float;

/// The scratch buffers that each function takes at most, beside those of its passes and of `merge_windows`.
pub const EXTREME_BUFFERS: usize = 2 + max::BUFFERS;
pub const WINNER_BUFFERS: usize = 2 + argmax::BUFFERS + missing::WINNER_BUFFERS;
pub const MOMENT_BUFFERS: usize = 2 + average::BUFFERS;

/// What the windows hold: the cells of x, or parts that a first step has summed up.
pub struct Parts<'a> {
    /// How many cells are present in each. Empty if each is one cell, and none is missing.
    pub counts: &'a [f64],
    /// For cells, their values.
    pub sums: &'a [f64],
    /// The others are empty for cells.
    pub squares: &'a [f64],
    pub deviations: &'a [f64],
    pub centres: &'a [f64],
    pub are_cells: bool,
}

/// What the sums of a step must allow for.
#[derive(Clone, Copy)]
pub struct Precision {
    /// The type of x.
    pub stored: Dtype,
    /// At least the cells of any window of this step.
    pub taps: f64,
    /// What the sums that this step reads have been divided by, and what it divides those that it writes by.
    pub scales: [f64; 2],
}

impl Precision {
    /// Whether float64 would round a sum of integers.
    pub fn has_vast_sums(&self) -> bool {
        self.stored.is_integer() && self.taps * self.stored.values() > (1_u64 << 53) as f64
    }

    /// Whether Σx² is exact wherever a window's cells are nearly equal, so that a variance can be taken from it.
    pub fn has_exact_squares(&self) -> bool {
        let values = if self.stored == Dtype::Float32 { f64::from(1 << 24) } else { self.stored.values() };
        self.taps * values * values <= (1_u64 << 53) as f64
    }
}

impl<'a> Parts<'a> {
    pub fn of_cells<'s: 'a>(x: &'a [f64], missing: &Missing<f64>, scratch: &mut Scratch<'s>) -> Self {
        let counts =
            if missing.ignore.is_some() || missing.mask.is_some() { missing.presence(x, scratch) } else { &[] };
        Self { counts, sums: x, squares: &[], deviations: &[], centres: &[], are_cells: true }
    }

    /// `values` times `factor`, with `neutral` for each part that has no cell.
    #[inline(never)]
    fn filled<'x, 's: 'x>(&self, values: &'x [f64], factor: f64, neutral: f64, scratch: &mut Scratch<'s>) -> &'x [f64] {
        if self.counts.is_empty() && factor == 1.0 {
            return values;
        }
        let filled = scratch.take(values.len());
        scale(values, factor, filled);
        if !self.counts.is_empty() {
            mark_empty_windows(neutral, self.counts, filled);
        }
        filled
    }

    /// `values` and `positions` are those of the winner of each part. Either result may be empty. A window with no cell
    /// gets an infinity.
    pub fn find_winners(
        &self,
        pass: &Pass,
        is_least: bool,
        (values, positions): (&[f64], Positions),
        (extremes, indices): (&mut [f64], &mut [i32]),
        mut scratch: Scratch,
    ) {
        let sign = if is_least { -1.0 } else { 1.0 };
        let cells = self.filled(values, sign, f64::NEG_INFINITY, &mut scratch);
        let y = scratch.take(pass.dst_cells());
        if indices.is_empty() {
            max::of_floats(pass, false, cells, y, scratch);
        } else {
            argmax::with_indices(pass, false, (cells, positions), (y, indices), scratch.lend());
            if !self.counts.is_empty() {
                let missing = Missing { shape: pass.src_shape(), ignore: Some(0.0), mask: None };
                missing.mend_winners(pass, [false; 2], (self.counts, positions), (y, indices), scratch);
            }
        }
        scale(y, sign, extremes);
    }

    pub fn find_moments(&self, pass: &Pass, precision: &Precision, moments: &mut Moments, mut scratch: Scratch) {
        if self.counts.is_empty() {
            count_taps(pass, moments.counts);
        } else {
            average::sum(pass, self.counts, moments.counts, scratch.lend());
        }
        let (has_spread, outputs) = (!moments.deviations.is_empty(), moments.counts.len());
        let is_from_squares = has_spread && self.are_cells && precision.has_exact_squares();
        if !moments.sums.is_empty() {
            self.add_up(pass, precision, moments, scratch.lend());
        }
        if is_from_squares {
            self.add_squares(pass, moments.deviations, scratch.lend());
            scale(moments.deviations, 1.0, moments.squares);
            take_off_mean(moments.deviations, moments.sums, moments.means, scratch);
            return scale(moments.means, CENTRE_SCALE, moments.centres);
        }
        if !moments.squares.is_empty() {
            self.add_squares(pass, moments.squares, scratch.lend());
        }
        if has_spread {
            let given =
                if self.are_cells { self.filled(self.sums, CENTRE_SCALE, 0.0, &mut scratch) } else { self.centres };
            let centres = if moments.centres.is_empty() { scratch.take(outputs) } else { &mut *moments.centres };
            let merged = [&mut *moments.counts, centres, &mut *moments.deviations];
            merge_windows(pass, [self.counts, given, self.deviations], merged, scratch);
        }
    }

    /// Writes the sums and the means.
    fn add_up(&self, pass: &Pass, precision: &Precision, moments: &mut Moments, mut scratch: Scratch) {
        let (values, [read, written]) = (self.filled(self.sums, 1.0, 0.0, &mut scratch), precision.scales);
        let is_vast = precision.has_vast_sums();
        if !is_vast {
            average::sum(pass, values, moments.sums, scratch.lend());
            if precision.stored != Dtype::Float64 || (read == written && are_finite(moments.sums)) {
                return divide(moments.sums, moments.counts, moments.means);
            }
        }
        // These ways are exact, and survive a sum that overflows where the result does not.
        let divisors = scratch.take(moments.counts.len());
        let mut pool = |divisors: &[f64], results: &mut [f64]| match is_vast {
            true => average::of_vast_integers(pass, divisors, false, values, results, scratch.lend()),
            false => average::forward(pass, Divisors::Listed(divisors), values, results, scratch.lend()),
        };
        map(moments.counts, divisors, |counts| f64::mul(at_least_one(counts), f64::constant(1.0 / read)));
        pool(divisors, moments.means);
        fill(divisors, written / read);
        pool(divisors, moments.sums);
    }

    #[inline(never)]
    fn add_squares(&self, pass: &Pass, sums: &mut [f64], mut scratch: Scratch) {
        let mut squares = self.squares;
        if self.are_cells {
            let cells = self.filled(self.sums, 1.0, 0.0, &mut scratch);
            squares = products(cells, cells, &mut scratch);
        }
        average::sum(pass, squares, sums, scratch);
    }
}
