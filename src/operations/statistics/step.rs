//! One step of any statistics: the only one, or one of two.

use super::asked::{Asked, seen_type};
use crate::dense;
use crate::dense::disjoint::{Cells, Extreme, Mask, Winners, most_summed_taps};
use crate::dense::ops::argmax::Positions;
use crate::dense::ops::missing::mark_empty_windows;
use crate::dense::parts::elementwise::are_finite;
use crate::dtype::{Dtype, Plain};
use crate::geometry::{Axis, Extents, Pass, Plan};
use crate::operations::Input;
use crate::operations::operation::{Needs, Operation, Stage};
use crate::operations::tiles::cells_in;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tile, widen};
use crate::statistics::Statistic::{self, ArgMax, ArgMin, Count, Max, Mean, Min, Rms, Std, Sum, Variance};
use crate::statistics::general::{self, Parts, Precision};
use crate::statistics::moments::{Finish, Moments, count_taps, multiply};
use crate::statistics::{Statistics, disjoint, spread};
use std::rc::Rc;

const EXTREMES: [[Statistic; 2]; 2] = [[Min, ArgMin], [Max, ArgMax]];
const INDICES: Statistics = Statistics::of(&[ArgMin, ArgMax]);
const SPREADS: Statistics = Statistics::of(&[Variance, Std]);
const SQUARED: Statistics = Statistics::of(&[Rms, Variance, Std]);
const MOMENTS: Statistics = Statistics::of(&[Mean, Rms, Variance, Std, Sum, Count]);

/// Up to here, passes sum squares faster than `dense::disjoint` does.
const FEW_TAPS: f64 = 32.0;

pub struct Step {
    x: Input,
    asked: Asked,
    stage: Stage,
    partials: Statistics,
    precision: Precision,
    /// Whether it runs on the kernels for windows that do not overlap.
    is_disjoint: bool,
    /// The type in which it sees x and its extremes, and that in which a first step wrote them.
    pub seen: Dtype,
    earlier: Dtype,
    pooled_axes: usize,
}

impl Operation for Step {
    fn operands(&self) -> Vec<Operand> {
        let mut operands = self.asked.operands(&self.x, self.stage, self.seen, Dtype::Float64);
        if let Some(mask) = operands.get_mut(1).filter(|operand| operand.name == Name::Mask) {
            mask.seen = self.mask_type();
        }
        operands
    }

    fn needs(&self) -> Needs {
        let has_indices = self.asked.wanted.meets(INDICES) && !self.is_disjoint;
        let mut needs = Needs { computed: self.seen, is_simple: self.is_disjoint, ..self.x.disjoint_needs() };
        if self.may_go_by_passes() {
            let extremes = 1 + if has_indices { general::WINNER_BUFFERS } else { general::EXTREME_BUFFERS };
            let merging = if self.asked.wanted.meets(SPREADS) { spread::buffers(self.pooled_axes) } else { 0 };
            needs.buffers = 1 + extremes.max(general::MOMENT_BUFFERS + merging);
            needs.passes = 1 + usize::from(has_indices);
        }
        needs
    }

    fn extra_bytes(&self, plan: &Plan, extents: &Extents) -> u64 {
        let planes = if self.is_disjoint && self.may_go_by_passes() { 10 } else { 4 };
        let mut bytes = planes * Scratch::room_for(8 * cells_in(extents.y));
        if self.is_disjoint {
            bytes += dense::disjoint::scratch_bytes(extents.x[4], disjoint::PLANES);
        }
        if self.asked.wanted.meets(SPREADS) {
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
            let finish =
                Finish { ignore: self.x.ignore, ddof: self.asked.ddof, real: self.precision.stored.as_float() };
            moments.finish(finish, self.write(tile, Variance));
        }
    }
}

impl Step {
    /// A step by the plan `own`, whose results sum up the windows of `whole`. Between two steps, sums are divided by
    /// `scale` and extremes have the type `earlier`.
    #[inline(never)]
    pub fn new(
        x: &Input,
        asked: &Asked,
        stage: Stage,
        [own, whole]: [&Plan; 2],
        scale: f64,
        earlier: Dtype,
    ) -> Rc<Self> {
        let (stored, taps) = (x.tensor.dtype, whole.product(Axis::most_taps));
        let scales = if stage == Stage::First { [1.0, scale] } else { [scale, 1.0] };
        let precision = Precision { stored, taps, scales };
        let sums_squares =
            if asked.wanted.meets(SPREADS) { precision.has_exact_squares() } else { asked.wanted.has(Rms) };
        let suits_batches =
            taps <= most_summed_taps(stored) && !precision.has_vast_sums() && !(sums_squares && taps <= FEW_TAPS);
        let is_disjoint = stage != Stage::Second && suits_batches && dense::disjoint::fits(own);
        let seen = match (is_disjoint, asked.wanted.meets(SQUARED)) {
            (true, false) => stored,
            (true, true) => stored.as_float(),
            (false, _) => Dtype::Float64,
        };
        let pooled_axes = own.axes.iter().filter(|axis| !axis.is_identity()).count();
        Rc::new(Self {
            x: *x,
            asked: *asked,
            stage,
            partials: asked.partials(),
            precision,
            is_disjoint,
            seen,
            earlier,
            pooled_axes,
        })
    }

    pub fn partial_types(&self) -> Vec<Dtype> {
        let mut types = Vec::new();
        self.partials.iter().for_each(|statistic| types.push(seen_type(statistic, self.seen, Dtype::Float64)));
        types
    }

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
        multiply(None, 1.0 / self.precision.scales[1], moments.sums);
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
        !self.is_disjoint || (self.precision.stored == Dtype::Float64 && self.asked.wanted.meets(MOMENTS))
    }

    /// The type in which it sees the mask.
    fn mask_type(&self) -> Dtype {
        self.x.mask.filter(|_| !self.may_go_by_passes()).map_or(Dtype::Float64, |mask| mask.tensor.dtype)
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
        let (is_first, has_spread) = (self.stage == Stage::First, self.asked.wanted.meets(SPREADS));
        let has_counts = self.asked.wanted.meets(MOMENTS) || (self.x.ignore.is_some() && !self.is_disjoint);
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
