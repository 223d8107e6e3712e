//! Average pooling, forward.

use super::disjoint::Task;
use super::input::{COUNTS, Source};
use super::operation::{Needs, Operation, Stage, TwoSteps, with_float};
use super::{Input, Schedule, disjoint, precision};
use crate::dense::disjoint::{Mean, most_summed_taps};
use crate::dense::ops::average::{self, Divisors};
use crate::dense::ops::{integer_average, missing};
use crate::dense::parts::integers::IntegerAverage;
use crate::dense::{self, IntegerKernel, Pooled};
use crate::dtype::Dtype;
use crate::geometry::{Axis, Divisor, Pass, Plan, Tiling};
use crate::reduction::{Per, Reduction};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use std::rc::Rc;

pub(super) fn describe(schedule: &mut Schedule, plan: &Plan, per: Per, x: &Input, y: Tensor) {
    let whole = Average::new(plan, per, x, y);
    schedule.add_forward(plan, whole.choose_kernels(plan), &|plans| {
        let computed = precision::computed_type(plan, plans, Reduction::Average(per), x);
        let scale = if x.tensor.dtype.is_float() { precision::scale_of_parts(&plans[0]) } else { 1.0 };
        let step = |stage| Average { stage, computed, scale, ..whole };
        TwoSteps {
            first: step(Stage::First).choose_kernels(&plans[0]),
            partials: vec![computed; 1 + usize::from(whole.counts_cells)],
            second: Rc::new(step(Stage::Second)),
        }
    });
}

#[derive(Clone, Copy)]
pub(super) struct Average {
    /// The plan of the call, whose windows decide the divisors.
    pub whole: Plan,
    pub per: Per,
    pub stage: Stage,
    pub computed: Dtype,
    /// What a first step divides its sums by.
    pub scale: f64,
    /// Whether the cells are integers whose sums float64 would round.
    pub has_vast_sums: bool,
    pub counts_cells: bool,
    pub x: Input,
    pub y: Tensor,
}

impl Operation for Average {
    fn operands(&self) -> Vec<Operand> {
        let y = [Operand::new(Name::Y, self.y, self.computed)];
        self.x.operands(self.stage, self.computed, self.stage.results(&y))
    }

    fn needs(&self) -> Needs {
        let buffers = average::BUFFERS + if self.counts_cells { missing::FORWARD_BUFFERS } else { 0 };
        let is_simple = self.x.tensor.dtype.bytes() == self.computed.bytes();
        Needs { is_simple, ..Needs::new(Tiling::Forward, self.computed, buffers) }
    }

    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        with_float!(self.computed, T => self.on_floats::<T>(&tile.forward(plan), tile, scratch));
    }
}

impl Average {
    /// In one step.
    pub fn new(plan: &Plan, per: Per, x: &Input, y: Tensor) -> Self {
        let has_vast_sums = precision::sums_outgrow_float64(plan, x.tensor.dtype);
        let is_padded = plan.axes.iter().any(|axis| axis.windows.pad_start + axis.windows.pad_end > 0);
        Self {
            whole: *plan,
            per: if per == Per::CellOrPadding && !is_padded { Per::Cell } else { per },
            stage: Stage::Only,
            computed: precision::computed_type(plan, std::slice::from_ref(plan), Reduction::Average(per), x),
            scale: 1.0,
            has_vast_sums,
            counts_cells: x.may_lack_cells() || has_vast_sums,
            x: *x,
            y,
        }
    }

    /// This step on the kernels that suit it: those for integers, those for disjoint windows, or the general ones.
    pub fn choose_kernels(self, plan: &Plan) -> Rc<dyn Operation> {
        let stored = self.x.tensor.dtype;
        let keeps_type = self.stage == Stage::Only && self.y.dtype == stored;
        let is_eligible = stored.is_integer() && self.computed == Dtype::Float32 && !self.counts_cells;
        let call = IntegerAverage { plan, divisor: &self.divisor_of_sums(), stored, keeps_type };
        let suits_batches = self.per != Per::CellOrPadding && plan.product(Axis::most_taps) <= most_summed_taps(stored);
        if let Some(kernel) = is_eligible.then(|| dense::integer_average(&call)).flatten() {
            Rc::new(OfIntegers { average: self, kernel, shrinks: plan.overlap() <= 1.0 })
        } else if suits_batches && disjoint::suits(plan, &self.x, Task::Means) {
            disjoint::average(self.stage, self.mean(), &self.x, self.y)
        } else {
            Rc::new(self)
        }
    }

    /// What the only step writes, or the first.
    fn mean(&self) -> Mean {
        let suits_float32 = self.computed == Dtype::Float32;
        let mean = Mean { divisor: self.per.fixed(), suits_float32, result: self.y.dtype, ignore: self.x.ignore };
        match self.stage {
            Stage::First => Mean { divisor: Some(self.scale), result: self.computed, ignore: None, ..mean },
            Stage::Only | Stage::Second => mean,
        }
    }

    /// What this step divides by, if no cell is missing.
    fn divisor_of_sums(&self) -> Divisor<'_> {
        let of_windows = Divisor::of_average(&self.whole, self.per);
        match self.stage {
            Stage::Only => of_windows,
            Stage::First => Divisor::fixed(self.scale),
            Stage::Second => of_windows.after_pieces(self.scale),
        }
    }

    fn on_floats<T: Pooled>(&self, pass: &Pass, tile: &Tile, mut scratch: Scratch) {
        let (source, y) = (self.x.source::<T>(self.stage, tile), tile.write(self.stage.result()));
        if self.counts_cells && self.stage != Stage::First {
            return self.of_present_cells(pass, tile, &source, y, scratch);
        }
        if self.counts_cells {
            source.count(pass, tile.write(Name::Partial(COUNTS)), scratch.lend());
        }
        let cells = source.filled(0.0, &mut scratch);
        average::forward(pass, Divisors::OfWindows(&self.divisor_of_sums()), cells, y, scratch);
    }

    /// Counts the cells that are present, divides their sums, and keeps `ignore` for the windows that have none.
    fn of_present_cells<T: Pooled>(
        &self,
        pass: &Pass,
        tile: &Tile,
        source: &Source<T>,
        y: &mut [T],
        mut scratch: Scratch,
    ) {
        let (counts, divisors) = (scratch.take::<T>(y.len()), scratch.take::<T>(y.len()));
        source.count(pass, counts, scratch.lend());
        let outputs = &tile.regions.y;
        missing::list_divisors(&self.whole, self.per, self.scale, outputs, counts, divisors);
        let cells = source.filled(0.0, &mut scratch);
        if self.has_vast_sums && T::BYTES == 8 {
            average::of_vast_integers(pass, divisors, self.y.dtype.is_integer(), cells, y, scratch);
        } else {
            average::forward(pass, Divisors::Listed(divisors), cells, y, scratch);
        }
        if let Some(ignore) = self.x.ignore {
            if self.per.fixed().is_none() {
                missing::step_off(ignore, self.y.dtype, y);
            }
            missing::mark_empty_windows(ignore, counts, y);
        }
    }
}

struct OfIntegers {
    average: Average,
    kernel: IntegerKernel,
    shrinks: bool,
}

impl OfIntegers {
    fn gives_bytes(&self) -> bool {
        let Average { x, y, stage, computed, per, .. } = &self.average;
        *stage == Stage::Only
            && per.fixed().is_none()
            && [x.tensor.dtype, *computed, y.dtype] == [Dtype::Uint8, Dtype::Float32, Dtype::Uint8]
    }
}

impl Operation for OfIntegers {
    fn operands(&self) -> Vec<Operand> {
        let Average { x, y, stage, .. } = &self.average;
        let seen = if self.gives_bytes() { y.dtype } else { self.needs().computed };
        x.operands(*stage, x.tensor.dtype, stage.results(&[Operand::new(Name::Y, *y, seen)]))
    }

    fn needs(&self) -> Needs {
        let needs = Needs::new(Tiling::Forward, self.average.computed, integer_average::BUFFERS);
        let needs = Needs { is_simple: true, ..needs };
        match self.kernel {
            IntegerKernel::integer_halve => Needs { computed: self.average.y.dtype, buffers: 0, passes: 0, ..needs },
            // The sums of rows are at most half as many as the cells, so tiles can be twice as large.
            IntegerKernel::integer_rows => Needs { scale: 1 + usize::from(self.shrinks), ..needs },
        }
    }

    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        let (average, pass, x) = (&self.average, &tile.forward(plan), tile.read(Name::X));
        let (stored, to, divisor) = (average.x.tensor.dtype, average.stage.result(), &average.divisor_of_sums());
        match self.kernel {
            IntegerKernel::integer_halve => integer_average::halve(pass, stored, x, tile.write(to)),
            IntegerKernel::integer_rows if self.gives_bytes() => {
                integer_average::of_image(pass, divisor, x, tile.write(to), scratch)
            }
            IntegerKernel::integer_rows => {
                integer_average::rows_first(pass, Some(divisor), stored, x, tile.write(to), scratch)
            }
        }
    }
}
