//! Averages by area. The windows of an adaptive axis are just the cells that an output covers.
//!
//! Unsigned bytes with no missing cell are read and written as they are. All else is seen as floats: a missing cell
//! becomes 0, and the weights of those that are present are summed as the values are.

use crate::Error;
use crate::area::byte_rows::{self, Pixels};
use crate::area::columns::SLACK;
use crate::area::covers::{Cover, Covers, Units};
use crate::area::srgb::{self, Encoder};
use crate::area::sums::{Rows, Summer};
use crate::area::{alpha, float_rows, means};
use crate::dense::Pooled;
use crate::dense::ops::missing;
use crate::dense::parts::elementwise::{apply, update_with};
use crate::dtype::Dtype;
use crate::geometry::{Axis, Extents, Plan, Shape, Tiling};
use crate::operations::input::{COUNTS, VALUES};
use crate::operations::operation::{Needs, Operation, Stage, TwoSteps, with_float};
use crate::operations::{Call, Input};
use crate::reduction::{Per, Reduction};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use crate::simd::{self, Element, Float};
use std::rc::Rc;

/// Short rows of outputs are finished about this many cells at a time.
const BATCH: usize = 1024;

impl Call<'_> {
    /// Each axis of `plan` is adaptive, with at most as many outputs as cells. `y` has the type of `x`.
    pub fn shrink(&mut self, plan: &Plan, pixels: Pixels, x: Input, y: Tensor) -> Result<(), Error> {
        // Where outputs cover whole cells, the ordinary average gives the same, and sooner. With alpha that holds
        // for bytes, where float32 can tell a colour from a half, and is sooner for the smallest windows.
        if plan.axes.iter().all(Axis::is_regular) && !pixels.is_linear {
            let average = Reduction::Average(Per::Cell);
            if !pixels.is_weighted {
                return self.forward(plan, average, x, y);
            } else if x.tensor.dtype == Dtype::Uint8 && plan.product(Axis::most_taps) <= 4.0 {
                return self.average_by_alpha(plan, average, x, y);
            }
        }
        let stored = x.tensor.dtype;
        let float = if pixels.is_weighted || pixels.is_linear { Dtype::Float64 } else { stored.as_float() };
        let seen = if stored == Dtype::Uint8 && !x.may_lack_cells() { stored } else { float };
        let weight = plan.product(|axis| Units::new(axis.in_size, axis.out_size).per_output as usize);
        let has_rows = !plan.axes[1].is_identity();
        let whole = Shrink { outputs: plan.out_shape(), has_rows, weight, pixels, stage: Stage::Only, seen, x, y };
        self.execute(&|schedule| {
            schedule.add_forward(plan, Rc::new(whole), &|_| TwoSteps {
                first: Rc::new(Shrink { stage: Stage::First, ..whole }),
                partials: vec![Dtype::Float64; 1 + usize::from(x.may_lack_cells())],
                second: Rc::new(Shrink { stage: Stage::Second, ..whole }),
            })
        })
    }
}

#[derive(Clone, Copy)]
struct Shrink {
    /// The shape of the call's result.
    outputs: Shape,
    /// Whether rows are pooled. If not, a tile may be one row, whose line of float64 should fit the cache.
    has_rows: bool,
    /// The sum of the weights under an output.
    weight: f64,
    pixels: Pixels,
    stage: Stage,
    /// The type in which x is seen.
    seen: Dtype,
    x: Input,
    y: Tensor,
}

/// Sums the columns of some rows of a tile, with weights that are scaled by the number. See `SumRows`.
type Cells<'a> = &'a dyn Fn(&Rows, f64, &mut [f64]) -> f64;

impl Operation for Shrink {
    fn operands(&self) -> Vec<Operand> {
        let y = [Operand::new(Name::Y, self.y, if self.seen == Dtype::Uint8 { self.seen } else { Dtype::Float64 })];
        self.x.operands(self.stage, self.seen, self.stage.results(&y))
    }

    fn needs(&self) -> Needs {
        let buffers = if self.seen == Dtype::Uint8 || self.stage == Stage::Second {
            0
        } else {
            2 * usize::from(self.x.may_lack_cells()) + usize::from(self.changes_colours())
        };
        let is_line = self.stage == Stage::Second || !self.has_rows;
        Needs { passes: 0, ..Needs::new(Tiling::Forward, if is_line { Dtype::Float64 } else { self.seen }, buffers) }
    }

    fn extra_bytes(&self, _: &Plan, &Extents { x, y }: &Extents) -> u64 {
        let ([outer, depth, height, width, channels], room) = (y.map(|size| size as u64), Scratch::room_for);
        let rows = if self.seen == Dtype::Uint8 { 1 } else { outer * depth * height };
        room((depth + height + width) * size_of::<Cover>() as u64)
            + room(8 * Summer::buffer_len(x[3] as u64, width, channels))
            + 2 * room(8 * (rows * width * channels + (BATCH + SLACK) as u64))
            + room(size_of::<Encoder>() as u64)
    }

    fn run(&self, plan: &Plan, tile: &Tile, mut scratch: Scratch) {
        let ([_, depth, height, width, channels], columns) = (tile.regions.y.size, tile.regions.x.size[3]);
        let covers = self.covers(plan, tile, scratch.take(depth + height + width));
        let buffer = scratch.take(Summer::buffer_len(columns as u64, width as u64, channels as u64) as usize);
        let summer = &mut Summer::new(covers, channels, buffer);
        let step = Self { pixels: Pixels { channels, ..self.pixels }, ..*self };
        if self.stage == Stage::Second {
            let [sums, weights] = [VALUES, COUNTS].map(|number| tile.read::<f64>(Name::Earlier(number)));
            step.compute(tile, summer, [&floats(sums), &floats(weights)], scratch);
        } else if self.seen == Dtype::Uint8 {
            let x = tile.read(Name::X);
            let bytes =
                |rows: &Rows, _, line: &mut [f64]| byte_rows::sum(rows.of(x, line.len()), rows, step.pixels, line);
            step.compute(tile, summer, [&bytes; 2], scratch);
        } else {
            with_float!(self.seen, T => {
                let [values, presence] = step.prepare::<T>(tile, &mut scratch);
                step.compute(tile, summer, [&floats(values), &floats(presence)], scratch);
            })
        }
    }
}

fn floats<T: Float>(cells: &[T]) -> impl Fn(&Rows, f64, &mut [f64]) -> f64 {
    move |rows, scale, line| {
        float_rows::sum(rows.of(cells, line.len()), rows, scale, line);
        1.0
    }
}

impl Shrink {
    fn changes_colours(&self) -> bool {
        self.pixels.is_weighted || self.pixels.is_linear
    }

    /// The covers of a tile's outputs on each axis, in `list`. Each step has a plan of its own, and sums by that.
    fn covers<'a>(&self, plan: &Plan, tile: &Tile, mut list: &'a mut [Cover]) -> [Covers<'a>; 3] {
        let mut all = [Covers { list: &[], cells: 0, whole: 0.0 }; 3];
        for (i, axis) in plan.axes.iter().enumerate() {
            let (outputs, cells) = (tile.regions.y.range(i + 1), tile.regions.x.range(i + 1));
            let pieces = if axis.is_in_pieces() { axis.out_size / self.outputs[i + 1] } else { 1 };
            let (units, own) = (Units::new(axis.in_size, axis.out_size / pieces), list.split_off_mut(..outputs.len()));
            let (own, whole) = (own.expect("there is a cover for each output"), units.per_cell.into());
            if pieces == 1 {
                units.list(outputs.start, cells.start, own);
            } else {
                for (output, cover) in outputs.zip(&mut *own) {
                    units.list(output / pieces, 0, std::slice::from_mut(cover));
                    let piece = axis.window(output);
                    let skipped = piece.first as u32 - cover.first;
                    *cover = cover.part(skipped..skipped + piece.count as u32, whole);
                    cover.first = if piece.count == 0 { 0 } else { cover.first - cells.start as u32 };
                }
            }
            all[i] = Covers { list: own, cells: cells.len(), whole };
        }
        all
    }

    /// The cells as they are to be summed, and 1 for each that is present if any may be missing.
    fn prepare<'a, 's: 'a, T: Pooled>(&self, tile: &'a Tile, scratch: &mut Scratch<'s>) -> [&'a [T]; 2] {
        let (x, missing) = (tile.read(Name::X), self.x.missing_in::<T>(tile));
        let presence = if self.x.may_lack_cells() { missing.presence(x, scratch) } else { &[] };
        let present = missing.filled(x, 0.0, scratch);
        if T::BYTES == 4 || !self.changes_colours() {
            return [present, presence];
        }
        let cells = scratch.take(x.len());
        cells.copy_from_slice(present);
        if self.pixels.is_linear {
            for (i, cell) in cells.iter_mut().enumerate() {
                if !self.pixels.has_alpha || (i + 1) % self.pixels.channels != 0 {
                    *cell = T::nearest(srgb::LIGHT[(*cell).into() as usize].into());
                }
            }
        }
        if self.pixels.is_weighted {
            alpha::weight(cells, self.pixels.channels);
        }
        [cells, presence]
    }

    /// Only sums of float64 can overflow. Scaled by this power of two they cannot, but the least lose their digits.
    fn safe_scale(&self) -> f64 {
        if self.y.dtype == Dtype::Float64 { 0.5 / (self.weight as u64).next_power_of_two() as f64 } else { 1.0 }
    }

    #[inline(never)]
    fn compute(&self, tile: &Tile, summer: &mut Summer, [values, presence]: [Cells; 2], mut scratch: Scratch) {
        let (len, encoder) = (summer.row_len(), &mut scratch.take::<Encoder>(1)[0]);
        let mut sum = |cells: Cells, scale: f64, first: usize, outputs: usize, sums: &mut [f64]| {
            summer.sum(&mut |rows, line| cells(rows, scale, line), first, outputs / len, sums)
        };
        if self.pixels.is_linear {
            srgb::fill_encoder(encoder);
        }
        if self.seen == Dtype::Uint8 && self.stage != Stage::First {
            let rows = (BATCH / len).max(1);
            let sums = scratch.take(rows * len + SLACK);
            for (batch, bytes) in tile.write(Name::Y).chunks_mut(rows * len).enumerate() {
                let factor = sum(values, 1.0, batch * rows, bytes.len(), sums);
                means::to_bytes(&mut sums[..bytes.len()], factor, self.weight, self.pixels, encoder, bytes);
            }
            return;
        }
        let y = tile.write(self.stage.result());
        let (outputs, scale) = (y.len(), if self.stage == Stage::Only { 1.0 } else { self.safe_scale() });
        sum(values, if self.stage == Stage::First { scale } else { 1.0 }, 0, outputs, y);
        let weights = self.x.may_lack_cells().then(|| {
            let weights =
                if self.stage == Stage::First { tile.write(Name::Partial(COUNTS)) } else { scratch.take(outputs) };
            sum(presence, 1.0, 0, outputs, weights);
            &*weights
        });
        if self.stage == Stage::First {
            return;
        }
        let spare = scratch.take(outputs);
        if self.pixels.is_weighted {
            spare.copy_from_slice(y);
        }
        if !self.divide(y, weights, scale) && scale != self.safe_scale() {
            sum(values, self.safe_scale(), 0, outputs, spare);
            self.divide(spare, weights, self.safe_scale());
            update_with(y, spare, |mean, again| simd::select(<f64 as Float>::is_finite(mean), mean, again));
        }
        if self.pixels.is_weighted {
            alpha::unweight(spare, y, self.pixels.channels, means::STRETCH);
        }
        if self.pixels.is_linear {
            means::encode(y, means::STRETCH, self.pixels, encoder);
        }
        if let (Some(ignore), Some(weights)) = (self.x.ignore, weights) {
            missing::step_off(ignore, self.y.dtype, y);
            missing::mark_empty_windows(ignore, weights, y);
        }
    }

    /// Turns sums that were scaled into means. Returns whether all are finite.
    #[inline(never)]
    fn divide(&self, sums: &mut [f64], weights: Option<&[f64]>, scale: f64) -> bool {
        // This divides by the listed weight, but at least by 1; or without a list by the weight of a whole output.
        let (least, scale) = (if weights.is_some() { 1.0 } else { self.weight }.splat(), scale.splat());
        let (listed, mut alarm) = (simd::splat_i32(-i32::from(weights.is_some())), simd::zeros());
        apply(None, weights, sums, |sums, weights| {
            let means = f64::div(sums, f64::mul(<f64 as Element>::max(least, simd::and(weights, listed)), scale));
            alarm = simd::or(alarm, f64::sub(means, means));
            means
        });
        !simd::any(alarm)
    }
}
