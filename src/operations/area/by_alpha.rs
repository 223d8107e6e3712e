//! An average in which alpha weights the colours.
//!
//! The ordinary average runs first. It gives each window's alpha, and its colours too if the tile is opaque. In any
//! other tile the colours are multiplied by alpha, summed, and divided by the sum of alpha. Those sums are exact, so a
//! window gives the same in either kind of tile.

use crate::Error;
use crate::area::{alpha, means};
use crate::dense::Pooled;
use crate::dense::ops::average;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Extents, Plan, Region};
use crate::operations::average::Average;
use crate::operations::operation::{Needs, Operation, Stage, TwoSteps, with_float};
use crate::operations::{Call, Input, Request, Schedule, Wanted, precision};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Meaning, Name, Operand, Tensor, Tile, convert, widen};
use std::rc::Rc;

impl Call<'_> {
    /// `x` has two or four channels of unsigned 8 or 16 bits, last, and no `ignore`. `reduction` is an average without
    /// a divisor.
    pub fn average_by_alpha(&mut self, plan: &Plan, reduction: Reduction, x: Input, y: Tensor) -> Result<(), Error> {
        self.pool(&Request { weights_by_alpha: true, ..Request::new(plan, reduction, x, Wanted::Values { y }) })
    }
}

pub fn describe(schedule: &mut Schedule, plan: &Plan, reduction: Reduction, x: &Input, y: Tensor) {
    let is_padded = plan.axes.iter().any(|axis| axis.windows.pad_start + axis.windows.pad_end > 0);
    let count_padding = is_padded && matches!(reduction, Reduction::Average { count_padding: true, .. });
    let whole = Average::new(plan, None, count_padding, x, y);
    let exact = alpha::computed_type(x.tensor.dtype, plan.inner, plan.product(Axis::most_taps));
    let computed = if whole.computed == Dtype::Float64 { whole.computed } else { exact };
    schedule.add_forward(plan, ByAlpha::around(whole, plan, computed), &|plans| {
        // With a mask, both sums see it in one type.
        let (computed, of_average) = (Dtype::Float64, precision::computed_type(plan, plans, reduction, x));
        let of_average = if whole.counts_cells { computed } else { of_average };
        let step = |stage, plan| ByAlpha::around(Average { stage, computed: of_average, ..whole }, plan, computed);
        let mut partials = vec![computed; 2 + usize::from(whole.counts_cells)];
        partials[0] = of_average;
        TwoSteps { first: step(Stage::First, &plans[0]), partials, second: step(Stage::Second, &plans[1]) }
    });
}

struct ByAlpha {
    average: Average,
    /// What computes that.
    ordinary: Rc<dyn Operation>,
    /// The types in which that sees x and its result.
    seen: [Dtype; 2],
    /// The type of the weighted sums.
    computed: Dtype,
}

// SAFETY: other threads only call `ordinary`, which is `Sync`, and never touch its count of references.
unsafe impl Sync for ByAlpha {}

impl ByAlpha {
    fn around(mut average: Average, plan: &Plan, computed: Dtype) -> Rc<dyn Operation> {
        if average.counts_cells {
            average.computed = computed;
        }
        let is_on_floats = average.counts_cells || average.stage == Stage::Second;
        let ordinary = if is_on_floats { Rc::new(average) } else { average.on(plan) };
        let mut seen = [average.computed; 2];
        for operand in ordinary.operands() {
            if matches!(operand.name, Name::X | Name::Y) {
                seen[usize::from(operand.name == Name::Y)] = operand.seen;
            }
        }
        Rc::new(Self { average, ordinary, seen, computed })
    }

    #[inline(never)]
    fn weight_colours<T: Pooled>(&self, plan: &Plan, tile: &Tile, is_opaque: bool, mut scratch: Scratch) {
        let (Average { stage, x, y, counts_cells, .. }, channels) = (&self.average, plan.inner);
        // The weighted sums come after the average's own partial results.
        let (number, outputs) = (1 + u8::from(*counts_cells), tile.regions.y.cells());
        let sums = if *stage == Stage::First { tile.write(Name::Partial(number)) } else { scratch.take::<T>(outputs) };
        let result = tile.write(stage.result());
        if *stage == Stage::First && is_opaque {
            widen(result, self.seen[1], sums);
            for (i, sum) in sums.iter_mut().enumerate() {
                let factor = if (i + 1) & (channels - 1) == 0 { 1.0 } else { alpha::opaque(x.tensor.dtype) };
                *sum = T::nearest((*sum).into() * factor);
            }
            return;
        }
        let mut lent = scratch.lend();
        let cells = if *stage == Stage::Second {
            tile.read(Name::Earlier(number))
        } else {
            let cells = lent.take(tile.regions.x.cells());
            widen(tile.read(Name::X), self.seen[0], cells);
            alpha::weight(cells, channels);
            if *counts_cells { x.missing_in(tile).filled(cells, 0.0, &mut lent) } else { cells }
        };
        average::sum(&tile.forward(plan), cells, sums, lent);
        if *stage != Stage::First {
            let means = scratch.take(outputs);
            widen(result, self.seen[1], means);
            // Sums of millions of 16-bit colours are not exact, and a half must still round up.
            alpha::unweight(sums, means, channels, if y.dtype.is_integer() { means::STRETCH } else { 1.0 });
            let (from, to) = ((means.as_ptr().cast(), self.computed), (result.as_mut_ptr(), self.seen[1]));
            // SAFETY: `widen` has checked that both have these cells.
            unsafe { convert(from, to, Meaning::Values, outputs) }
        }
    }
}

impl Operation for ByAlpha {
    fn operands(&self) -> Vec<Operand> {
        self.ordinary.operands()
    }

    fn needs(&self) -> Needs {
        let ordinary = self.ordinary.needs();
        // Tiles keep their cells as far as memory allows, so that opaque ones take no longer than they would.
        let scale = ordinary.scale * self.computed.bytes() / ordinary.computed.bytes();
        let buffers = ordinary.buffers.max(2 + usize::from(self.average.counts_cells));
        Needs { computed: self.computed, scale, buffers, passes: 1, ..ordinary }
    }

    fn extra_bytes(&self, plan: &Plan, extents: &Extents) -> u64 {
        self.ordinary.extra_bytes(plan, extents)
    }

    fn run(&self, plan: &Plan, tile: &Tile, mut scratch: Scratch) {
        let Average { stage, x, count_padding, counts_cells, .. } = self.average;
        tile.lend(&mut |tile| self.ordinary.run(plan, tile, scratch.lend()));
        let is_opaque =
            stage != Stage::Second && alpha::is_opaque(tile.read(Name::X), self.seen[0], x.tensor.dtype, plan.inner);
        if is_opaque && stage == Stage::Only && !count_padding {
            return;
        }
        if is_opaque && stage == Stage::Only && !counts_cells && self.seen[1] == Dtype::Float32 {
            return uncount_padding(plan, &tile.regions.y, tile.write(Name::Y));
        }
        with_float!(self.computed, T => self.weight_colours::<T>(plan, tile, is_opaque, scratch));
    }
}

/// Counted padding is clear, so it lowers the alpha of the windows at an edge, but must not darken their colours.
#[inline(never)]
fn uncount_padding(plan: &Plan, outputs: &Region, means: &mut [f32]) {
    let [_, depth, height, width, channels] = outputs.size;
    let taps = |axis: usize, i: usize| {
        let (windows, output) = (&plan.axes[axis], outputs.start[axis + 1] + i);
        [windows.padded_taps(output) as f32, windows.window(output).count as f32]
    };
    let inner = plan.axes[2].inner_outputs();
    for (row, pixels) in means.chunks_exact_mut(width * channels).enumerate() {
        let (slab, line) = (taps(0, row / height % depth), taps(1, row % height));
        let (padded, inside, mut column) = (slab[0] * line[0], slab[1] * line[1], 0);
        while column < width {
            if padded == inside && inner.contains(&(outputs.start[3] + column)) {
                column = inner.end - outputs.start[3];
                continue;
            }
            let along = taps(2, column);
            for colour in &mut pixels[column * channels..][..channels - 1] {
                // The sum was a whole number below 2²³, so this finds it again.
                let sum = (f64::from(*colour) * f64::from(padded * along[0])).round_ties_even();
                *colour = sum as f32 / (inside * along[1]).max(1.0);
            }
            column += 1;
        }
    }
}
