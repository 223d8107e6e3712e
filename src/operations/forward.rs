//! Pooling, forward.

use super::steps::Stage;
use super::{Call, Input, Needs, Role, WindowJob, precision, with_float};
use crate::Error;
use crate::dense::Pooled;
use crate::dense::ops::average::{self, Divisors};
use crate::dense::ops::{max, missing, norm};
use crate::dense::parts::elementwise::update_with;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Direction, Divisor, Pass, Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Tensor, Tile};

/// One forward step over a whole tensor. Vast windows take two, of which the first pools pieces of them: see steps.rs.
#[derive(Clone, Copy)]
struct Step<'a> {
    plan: &'a Plan,
    /// The plan of the whole operation.
    whole: &'a Plan,
    reduction: Reduction,
    computed: Dtype,
    divisor: Divisor<'a>,
    /// What the first step has divided the sums of its pieces by.
    scale: f64,
    /// Whether each window's cells are counted, to divide by or to tell one that has none.
    counts_cells: bool,
    /// For integers whose sums outgrow float64: whether the result is an integer too.
    exact_rounding: Option<bool>,
}

impl Step<'_> {
    fn on_floats<T: Pooled>(&self, input: &Input, tile: &mut Tile, mut scratch: Scratch) {
        let missing = input.missing_in::<T>(tile);
        let (regions, x, counts_of_pieces, y, counts_to_keep) = tile.parts::<T, T, T, T>();
        let pass = &Pass::new(self.plan, Direction::Forward, &regions[0], &regions[2]);
        if !self.counts_cells {
            let x = missing.filled(x, self.reduction.neutral(), &mut scratch);
            return self.pool(pass, Divisors::OfWindows(&self.divisor), x, y, scratch);
        }
        // The second step finds nothing missing, but still marks windows without a cell.
        let is_second = !counts_of_pieces.is_empty();
        let count = |counts: &mut [T], scratch: Scratch| match is_second {
            true => average::sum(pass, counts_of_pieces, counts, scratch),
            false => missing.count(pass, x, counts, scratch),
        };
        let pool = |divisors, y: &mut [T], mut scratch: Scratch| {
            let x = if is_second { x } else { missing.filled(x, self.reduction.neutral(), &mut scratch) };
            self.pool(pass, divisors, x, y, scratch)
        };
        if !counts_to_keep.is_empty() {
            count(counts_to_keep, scratch.lend());
            return pool(Divisors::OfWindows(&self.divisor), y, scratch);
        }
        let counts = scratch.take::<T>(y.len());
        if let Reduction::Average { divisor, count_padding } = self.reduction {
            let divisors = scratch.take::<T>(y.len());
            let is_plain = !is_second && self.exact_rounding.is_none();
            let is_summed = is_plain && missing.sum_and_count(pass, x, [y, counts], scratch.lend());
            if !is_summed {
                count(counts, scratch.lend());
            }
            missing::list_divisors(self.whole, divisor, count_padding, self.scale, &regions[2], counts, divisors);
            if is_summed { update_with(y, divisors, T::div) } else { pool(Divisors::Listed(divisors), y, scratch) }
        } else {
            pool(Divisors::OfWindows(&self.divisor), y, scratch.lend());
            if !missing::holds(y, self.reduction.of_nothing()) {
                return;
            }
            count(counts, scratch);
        }
        missing.mark_empty_windows(counts, y);
    }

    fn pool<T: Pooled>(&self, pass: &Pass, divisors: Divisors<T>, x: &[T], y: &mut [T], scratch: Scratch) {
        match (self.reduction, divisors, self.exact_rounding) {
            (Reduction::Max { .. } | Reduction::Min, ..) => {
                max::of_floats(pass, self.reduction.has_relu(), x, y, scratch)
            }
            (Reduction::Average { .. }, Divisors::Listed(divisors), Some(rounds)) if T::BYTES == 8 => {
                average::of_vast_integers(pass, divisors, rounds, x, y, scratch)
            }
            (Reduction::Average { .. }, ..) => average::forward(pass, divisors, x, y, scratch),
            (Reduction::Norm { p }, ..) => norm::forward(pass, p, x, y, scratch),
        }
    }

    /// Without ReLU, or on unsigned cells, no result is raised.
    fn on_integers(&self, is_rectified: bool, tile: &mut Tile, scratch: Scratch) {
        let pass = &Pass::new(self.plan, Direction::Forward, &tile.regions[0], &tile.regions[2]);
        if self.computed == Dtype::Uint8 {
            let (_, x, _, y, _) = tile.parts::<u8, u8, u8, u8>();
            // Signed bytes are pooled as unsigned ones, shifted up by 128.
            max::of_bytes(pass, is_rectified.then_some(128), x, y, scratch);
        } else {
            let (_, x, _, y, _) = tile.parts::<i16, u8, i16, u8>();
            max::of_shorts(pass, is_rectified.then_some(0), x, y, scratch);
        }
    }
}

fn buffers(reduction: Reduction, has_gaps: bool) -> usize {
    let own = match reduction {
        Reduction::Max { .. } | Reduction::Min => max::BUFFERS,
        Reduction::Average { .. } => average::BUFFERS,
        Reduction::Norm { p } => norm::buffers(p),
    };
    own + if has_gaps { missing::FORWARD_BUFFERS } else { 0 }
}

impl Call<'_> {
    pub(super) fn reduce(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: &Input,
        y: Tensor,
        role: Role,
    ) -> Result<(), Error> {
        let (x, y) = (x.reversed_if(reduction.is_reversed()), y.reversed_if(reduction.is_reversed()));
        let (stored, is_result) = (x.tensor.dtype, role == Role::Result);
        let is_precise = !is_result && y.dtype == Dtype::Float64;
        let computed = if is_precise { y.dtype } else { precision::computed_type(plan, reduction, &x) };
        let alone = precision::for_steps(std::slice::from_ref(plan), reduction, computed);
        let steps = self.steps(plan, Needs::new(x.tensor, alone, buffers(reduction, x.may_lack_cells())), role);
        let is_average = matches!(reduction, Reduction::Average { .. });
        let is_vast = is_average && precision::sums_outgrow_float64(plan, stored);
        let mut last = Step {
            plan,
            whole: plan,
            reduction,
            computed: alone,
            divisor: if is_average { reduction.divisor(plan) } else { Divisor::fixed(1.0) },
            scale: 1.0,
            counts_cells: (is_result && x.ignore.is_some()) || (is_average && x.mask.is_some()) || is_vast,
            exact_rounding: is_vast.then_some(!y.dtype.is_float()),
        };
        let Some(steps) = &steps else { return self.run_step(last, &x, [None, Some(y), None]) };

        let longest = steps.longest();
        // Scaled down, a float32 sum could lose digits to underflow that its result has.
        let is_sum = matches!(reduction, Reduction::Average { divisor: Some(_), .. });
        let is_scaled_sum = is_sum && stored.is_float() && plan.overlap() > 4.0;
        last.computed =
            if is_scaled_sum { Dtype::Float64 } else { precision::for_steps(&longest, reduction, computed) };
        let piece_taps = longest[0].product(Axis::most_taps);
        if stored.is_float() {
            // Dividing by a power of two is exact, and keeps the sum of a piece from overflowing.
            last.scale = (piece_taps as u64).next_power_of_two() as f64;
        }
        let first = Step { divisor: Divisor::fixed(last.scale), ..last };
        last.divisor = last.divisor.after_pieces(last.scale);
        if !last.computed.is_float() {
            // The pieces have been raised, and are no longer of the type that says to what.
            last.reduction = Reduction::Max { relu: false };
        }
        let counts = if piece_taps <= f64::from(1 << 24) { Dtype::Float32 } else { Dtype::Float64 };
        let types = (last.computed, last.counts_cells.then_some(counts));
        self.run_steps(steps, types, &mut |call, stage, plan, partial, counts| match stage {
            Stage::First => call.run_step(Step { plan, ..first }, &x, [None, Some(partial), counts]),
            Stage::Second => call.run_step(
                Step { plan, ..last },
                &Input { tensor: partial, mask: None, ignore: x.ignore.filter(|_| is_result) },
                [counts, Some(y), None],
            ),
        })
    }

    /// The tensors are the counts of the cells in each piece, the result, and the counts that go with that.
    fn run_step(&mut self, step: Step, x: &Input, [given, y, kept]: [Option<Tensor>; 3]) -> Result<(), Error> {
        let (computed, is_rectified) = (step.computed, step.reduction.has_relu() && x.tensor.dtype.is_signed());
        let has_gaps = step.counts_cells || x.may_lack_cells();
        if let (Reduction::Average { .. }, false, Some(y)) = (step.reduction, has_gaps, y)
            && let Some(done) = self.average_integers(step.plan, &step.divisor, computed, x.tensor, y)
        {
            return done;
        }
        self.run_windows(WindowJob {
            plan: step.plan,
            tiling: Tiling::Forward,
            computed,
            tensors: [Some(x.tensor), given, y, kept],
            mask: x.mask,
            buffers: buffers(step.reduction, has_gaps),
            is_simple: !matches!(step.reduction, Reduction::Norm { .. }) && x.tensor.dtype.bytes() == computed.bytes(),
            kernel: &|tile, scratch| match computed.is_float() {
                true => with_float!(computed, T => step.on_floats::<T>(x, tile, scratch)),
                false => step.on_integers(is_rectified, tile, scratch),
            },
        })
    }
}
