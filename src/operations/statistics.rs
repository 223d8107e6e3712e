//! Several statistics of each window, from one trip through x.
//!
//! A first step leaves its moments unfinished, each under the statistic that it is for: Σx² under `Rms`, Σ(x − mean)²
//! under `Std`, and under `Mean` the centres that those are merged by.

use super::operation::{Needs, Operation, Stage, TwoSteps};
use super::{Call, Input};
use crate::Error;
use crate::dense;
use crate::dense::disjoint::{Cells, Extreme, Mask, Winners};
use crate::dense::ops::argmax::Positions;
use crate::dense::ops::missing::mark_empty_windows;
use crate::dense::parts::elementwise::update;
use crate::dtype::{Dtype, Plain};
use crate::geometry::{Axis, Extents, Pass, Plan};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile, widen};
use crate::simd::Float;
use crate::statistics::Statistic::{self, ArgMax, ArgMin, Count, Max, Mean, Min, Rms, Std, Sum, Variance};
use crate::statistics::general::{self, Parts, Precision};
use crate::statistics::moments::{Finish, Moments, are_finite, count_taps};
use crate::statistics::{Statistics, disjoint, spread};
use std::rc::Rc;

const EXTREMES: [[Statistic; 2]; 2] = [[Min, ArgMin], [Max, ArgMax]];
const INDICES: Statistics = Statistics::of(&[ArgMin, ArgMax]);
const SPREADS: Statistics = Statistics::of(&[Variance, Std]);
const SQUARED: Statistics = Statistics::of(&[Rms, Variance, Std]);
const MOMENTS: Statistics = Statistics::of(&[Mean, Rms, Variance, Std, Sum, Count]);

/// Up to here, the sums of `dense::disjoint` are exact for integers.
const MOST_DISJOINT_TAPS: f64 = (1 << 20) as f64;

impl Call<'_> {
    /// `results` begins with a tensor for each statistic that is wanted, in the order of `Statistic`.
    pub fn statistics(
        &mut self,
        plan: &Plan,
        x: Input,
        wanted: Statistics,
        ddof: u8,
        results: &[Tensor],
    ) -> Result<(), Error> {
        let (plan, stored) = (&plan.merged(), x.tensor.dtype);
        let partials = partials_for(wanted);
        let step = |stage, own: &Plan, scales, earlier| {
            let taps = if stage == Stage::First { own } else { plan }.product(Axis::most_taps);
            let precision = Precision { stored, taps, scales };
            let is_disjoint = stage != Stage::Second && taps <= MOST_DISJOINT_TAPS && dense::disjoint::fits(own);
            let seen = match (is_disjoint, wanted.meets(SQUARED)) {
                (true, false) => stored,
                (true, true) => stored.as_float(),
                (false, _) => Dtype::Float64,
            };
            let pooled_axes = own.axes.iter().filter(|axis| !axis.is_identity()).count();
            let results = results.to_vec();
            Rc::new(Step {
                stage,
                x,
                wanted,
                results,
                partials,
                ddof,
                precision,
                is_disjoint,
                seen,
                earlier,
                pooled_axes,
            })
        };
        self.execute(&|schedule| {
            schedule.add_forward(plan, step(Stage::Only, plan, [1.0; 2], stored), &|[first, second]| {
                // Dividing by a power of two is exact, and keeps the sum of a part from overflowing.
                let taps = first.product(Axis::most_taps) as u64;
                let scale = if stored == Dtype::Float64 { taps.next_power_of_two() as f64 } else { 1.0 };
                let first = step(Stage::First, first, [1.0, scale], stored);
                let partials = partials.iter().map(|statistic| first.seen_type(statistic)).collect();
                TwoSteps { second: step(Stage::Second, second, [scale, 1.0], first.seen), first, partials }
            })
        })
    }
}

/// What a first step writes.
fn partials_for(wanted: Statistics) -> Statistics {
    const NEEDED: [Statistics; 10] = [
        Statistics::of(&[Min]),
        Statistics::of(&[Max]),
        Statistics::of(&[Min, ArgMin]),
        Statistics::of(&[Max, ArgMax]),
        Statistics::of(&[Sum]),
        Statistics::of(&[Rms]),
        Statistics::of(&[Mean, Std]),
        Statistics::of(&[Mean, Std]),
        Statistics::of(&[Sum]),
        Statistics::of(&[]),
    ];
    wanted.iter().fold(Statistics::of(&[Count]), |all, statistic| Statistics(all.0 | NEEDED[statistic as usize].0))
}

struct Step {
    stage: Stage,
    x: Input,
    wanted: Statistics,
    results: Vec<Tensor>,
    partials: Statistics,
    ddof: u8,
    precision: Precision,
    /// Whether it runs on the kernels for windows that do not overlap.
    is_disjoint: bool,
    /// The type in which it sees x and its extremes, and that in which a first step wrote them.
    seen: Dtype,
    earlier: Dtype,
    pooled_axes: usize,
}

impl Operation for Step {
    fn operands(&self) -> Vec<Operand> {
        let mut operands = self.x.operands(self.stage, self.seen, &[]);
        if let Some(mask) = operands.get_mut(1) {
            mask.seen = self.mask_type();
        }
        for (statistic, &tensor) in self.wanted.iter().zip(&self.results).filter(|_| self.stage != Stage::First) {
            operands.push(Operand::new(Name::Statistic(statistic as u8), tensor, self.seen_type(statistic)));
        }
        operands
    }

    fn needs(&self) -> Needs {
        let has_indices = self.wanted.meets(INDICES) && !self.is_disjoint;
        let mut needs = Needs { computed: self.seen, is_simple: self.is_disjoint, ..self.x.disjoint_needs() };
        if self.may_go_by_passes() {
            let extremes = 1 + if has_indices { general::WINNER_BUFFERS } else { general::EXTREME_BUFFERS };
            let merging = if self.wanted.meets(SPREADS) { spread::buffers(self.pooled_axes) } else { 0 };
            needs.buffers = 1 + extremes.max(general::MOMENT_BUFFERS + merging);
            needs.passes = 1 + usize::from(has_indices);
        }
        needs
    }

    fn extra_bytes(&self, plan: &Plan, extents: &Extents) -> u64 {
        let outputs = extents.y.iter().fold(1.0, |cells, &extent| cells * extent as f64) as u64;
        let planes = if self.is_disjoint && self.may_go_by_passes() { 10 } else { 4 };
        let mut bytes = planes * Scratch::room_for(8 * outputs.min(1 << 33));
        if self.is_disjoint {
            bytes += dense::disjoint::scratch_bytes(extents.x[4], disjoint::PLANES);
        }
        if self.wanted.meets(SPREADS) {
            bytes += spread::table_bytes(plan.axes.iter().map(Axis::most_taps).max().unwrap_or(1));
        }
        bytes
    }

    fn run(&self, plan: &Plan, tile: &Tile, mut scratch: Scratch) {
        let pass = &tile.forward(plan);
        let mut moments = self.moments(tile, pass.dst_cells(), &mut scratch);
        if self.is_disjoint {
            self.in_batches(pass, tile, &mut moments, scratch.lend());
            self.mend(pass, tile, &mut moments, scratch);
        } else {
            self.by_passes(pass, tile, &mut moments, scratch);
        }
        if self.stage != Stage::First {
            let finish = Finish { ignore: self.x.ignore, ddof: self.ddof, real: self.precision.stored.as_float() };
            moments.finish(finish, self.write(tile, Variance));
        }
    }
}

impl Step {
    fn in_batches(&self, pass: &Pass, tile: &Tile, moments: &mut Moments, mut scratch: Scratch) {
        let mask =
            self.x.mask.map(|mask| Mask { cells: tile.read(Name::Mask), dtype: self.mask_type(), planes: mask.planes });
        let cells = Cells::new(pass, &tile.regions.x, self.seen, tile.read(Name::X), self.x.ignore, mask, &mut scratch);
        let counts_cells = !moments.counts.is_empty() && self.x.may_lack_cells();
        if !moments.counts.is_empty() && moments.sums.is_empty() && !counts_cells {
            count_taps(pass, moments.counts);
        }
        let mut extremes: [(&mut [u8], &mut [i32]); 2] =
            [(self.write(tile, Min), self.write(tile, ArgMin)), (self.write(tile, Max), self.write(tile, ArgMax))];
        cells.for_each_batch(scratch, &mut |batch, mut scratch| {
            for ((values, indices), is_min) in extremes.iter_mut().zip([true, false]) {
                let winners = (!indices.is_empty()).then_some(Winners { indices, given: None });
                if !values.is_empty() || winners.is_some() {
                    batch.extremes(Extreme { is_min, relu: false }, values, winners, scratch.lend());
                }
            }
            disjoint::find_moments(batch, self.seen, counts_cells, moments, scratch);
        });
    }

    /// Scales the sums of batches of float64. Passes then redo each moment that is not finite, since they survive overflow.
    fn mend(&self, pass: &Pass, tile: &Tile, moments: &mut Moments, mut scratch: Scratch) {
        if !self.may_go_by_passes() {
            return;
        }
        let factor = f64::constant(1.0 / self.precision.scales[1]);
        update(moments.sums, |sums| f64::mul(sums, factor));
        if are_finite(moments.sums) && are_finite(moments.deviations) {
            return;
        }
        let mut again = moments.take_alike(&mut scratch);
        let parts = Parts::of_cells(tile.read(Name::X), &self.x.missing_in(tile), &mut scratch);
        parts.find_moments(pass, &self.precision, &mut again, scratch);
        moments.mend_from(&again);
    }

    fn by_passes(&self, pass: &Pass, tile: &Tile, moments: &mut Moments, mut scratch: Scratch) {
        let parts = match self.stage {
            Stage::Only | Stage::First => Parts::of_cells(tile.read(Name::X), &self.x.missing_in(tile), &mut scratch),
            Stage::Second => Parts {
                counts: self.read(tile, Count),
                sums: self.read(tile, Sum),
                squares: self.read(tile, Rms),
                deviations: self.read(tile, Std),
                centres: self.read(tile, Mean),
                are_cells: false,
            },
        };
        if !moments.counts.is_empty() {
            parts.find_moments(pass, &self.precision, moments, scratch.lend());
        }
        for [extreme, position] in EXTREMES {
            let (values, indices, mut scratch) =
                (self.write(tile, extreme), self.write(tile, position), scratch.lend());
            if values.is_empty() && indices.is_empty() {
                continue;
            }
            let given = match self.stage {
                Stage::Only | Stage::First => (parts.sums, Positions::In(&tile.regions.x)),
                Stage::Second => {
                    let widened = scratch.take(pass.src_cells());
                    widen(self.read(tile, extreme), self.earlier, widened);
                    (&*widened, Positions::Given(self.read(tile, position)))
                }
            };
            parts.find_winners(pass, extreme == Min, given, (values, indices), scratch);
            if let Some(ignore) = self.x.ignore.filter(|_| !values.is_empty()) {
                mark_empty_windows(ignore, moments.counts, values);
            }
        }
    }

    fn may_go_by_passes(&self) -> bool {
        !self.is_disjoint || (self.precision.stored == Dtype::Float64 && self.wanted.meets(MOMENTS))
    }

    /// The type in which it sees the mask.
    fn mask_type(&self) -> Dtype {
        self.x.mask.filter(|_| !self.may_go_by_passes()).map_or(Dtype::Float64, |mask| mask.tensor.dtype)
    }

    /// The type in which the kernels write it.
    fn seen_type(&self, statistic: Statistic) -> Dtype {
        match statistic {
            ArgMin | ArgMax => Dtype::Int32,
            Min | Max => self.seen,
            Mean | Rms | Variance | Std | Sum | Count => Dtype::Float64,
        }
    }

    /// The number of a partial result, or one that none has.
    #[inline(never)]
    fn partial(&self, statistic: Statistic) -> u8 {
        self.partials.place(statistic).unwrap_or(u8::MAX)
    }

    /// What a first step wrote; empty if it is not needed.
    fn read<'t, T: Plain>(&self, tile: &'t Tile, statistic: Statistic) -> &'t [T] {
        tile.read(Name::Earlier(self.partial(statistic)))
    }

    /// Where this step writes it; empty if it does not.
    #[allow(clippy::mut_from_ref, reason = "the tile hands out each result once")]
    fn write<'t, T: Plain>(&self, tile: &'t Tile, statistic: Statistic) -> &'t mut [T] {
        let is_first = self.stage == Stage::First;
        tile.write(if is_first { Name::Partial(self.partial(statistic)) } else { Name::Statistic(statistic as u8) })
    }

    /// The moments that this step needs: in its results where they have one, and else in up to four buffers.
    fn moments<'t, 's: 't>(&self, tile: &'t Tile, outputs: usize, scratch: &mut Scratch<'s>) -> Moments<'t> {
        let (is_first, has_spread) = (self.stage == Stage::First, self.wanted.meets(SPREADS));
        let has_counts = self.wanted.meets(MOMENTS) || (self.x.ignore.is_some() && !self.is_disjoint);
        let has_sums = self.partials.has(Sum)
            || (has_spread
                && (self.is_disjoint || (self.stage != Stage::Second && self.precision.has_exact_squares())));
        let mut place = |statistic: Option<Statistic>, is_needed: bool| -> &'t mut [f64] {
            let result = statistic.map_or(&mut [][..], |statistic| self.write(tile, statistic));
            if result.is_empty() && is_needed { scratch.take(outputs) } else { result }
        };
        Moments {
            counts: place(Some(Count), has_counts),
            sums: place(Some(Sum), has_sums),
            means: place((!is_first).then_some(Mean), has_sums),
            squares: place(Some(Rms), false),
            deviations: place(Some(Std), has_spread),
            centres: place(is_first.then_some(Mean), false),
        }
    }
}
