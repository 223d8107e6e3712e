//! Pooling, forward.

use super::{Call, Input, Intermediate, WindowJob, precision, with_float};
use crate::Error;
use crate::dense::Pooled;
use crate::dense::ops::average::{self, Divisors};
use crate::dense::ops::{max, missing, norm};
use crate::dtype::Dtype;
use crate::geometry::{Axis, Direction, Divisor, Pass, Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Tensor, Tile};

/// One forward step over a whole tensor. Vast windows take two: one pools pieces of them, and one the pieces.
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
            count(counts, scratch.lend());
            missing::list_divisors(self.whole, divisor, count_padding, self.scale, &regions[2], counts, divisors);
            pool(Divisors::Listed(divisors), y, scratch);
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

impl Call<'_> {
    /// An average of integers is rounded if `y` is of integers.
    pub fn forward(&mut self, plan: &Plan, reduction: Reduction, x: Input, y: Tensor) -> Result<(), Error> {
        let (x, y) = (x.reversed_if(reduction.is_reversed()), y.reversed_if(reduction.is_reversed()));
        let (plan, stored) = (&plan.merged(), x.tensor.dtype);
        let computed = precision::computed_type(plan, reduction, &x);
        let in_pieces = self.in_pieces(plan, x.tensor, computed);
        let steps = in_pieces.as_ref().map_or(std::slice::from_ref(plan), |plans| plans);
        let is_average = matches!(reduction, Reduction::Average { .. });
        let is_vast = is_average && precision::sums_outgrow_float64(plan, stored);
        let mut last = Step {
            plan,
            whole: plan,
            reduction,
            computed: precision::for_steps(steps, reduction, computed),
            divisor: if is_average { reduction.divisor(plan) } else { Divisor::fixed(1.0) },
            scale: 1.0,
            counts_cells: x.ignore.is_some() || (is_average && x.mask.is_some()) || is_vast,
            exact_rounding: is_vast.then_some(!y.dtype.is_float()),
        };
        let Some([pieces, wholes]) = &in_pieces else { return self.run_step(last, &x, [None, Some(y), None]) };

        if stored.is_float() {
            // Dividing by a power of two is exact, and keeps the sum of a piece from overflowing.
            last.scale = (pieces.product(Axis::most_taps) as u64).next_power_of_two() as f64;
        }
        let partial = Intermediate::new(pieces, last.computed)?;
        let kept = if last.counts_cells { Some(Intermediate::new(pieces, last.computed)?) } else { None };
        let counts = kept.as_ref().map(Intermediate::tensor);
        let first = Step { plan: pieces, divisor: Divisor::fixed(last.scale), ..last };
        self.run_step(first, &x, [None, Some(partial.tensor()), counts])?;

        (last.plan, last.divisor) = (wholes, last.divisor.after_pieces(last.scale));
        if !last.computed.is_float() {
            // The pieces have been raised, and are no longer of the type that says to what.
            last.reduction = Reduction::Max { relu: false };
        }
        self.run_step(last, &Input { tensor: partial.tensor(), mask: None, ..x }, [counts, Some(y), None])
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
        let buffers = match step.reduction {
            Reduction::Max { .. } | Reduction::Min => max::BUFFERS,
            Reduction::Average { .. } => average::BUFFERS,
            Reduction::Norm { p } => norm::buffers(p),
        };
        self.run_windows(WindowJob {
            plan: step.plan,
            tiling: Tiling::Forward,
            computed,
            tensors: [Some(x.tensor), given, y, kept],
            has_indices: false,
            mask: x.mask,
            buffers: buffers + if has_gaps { missing::FORWARD_BUFFERS } else { 0 },
            is_simple: !matches!(step.reduction, Reduction::Norm { .. }) && x.tensor.dtype.bytes() == computed.bytes(),
            kernel: &|tile, scratch| match computed.is_float() {
                true => with_float!(computed, T => step.on_floats::<T>(x, tile, scratch)),
                false => step.on_integers(is_rectified, tile, scratch),
            },
        })
    }
}
