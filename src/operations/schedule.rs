//! Chooses how the operations of a call are cut, and adds up the memory that they take. It reads no tensor, allocates
//! none, and does not know the number of threads, so results depend on the call alone.
//!
//! | Windows | Cut |
//! | --- | --- |
//! | Small, or sharing little between tiles | One step, in tiles that hold whole windows |
//! | Vast, and overlapping little | Two steps: pieces of each window, then the pieces |
//! | Wide on several axes | Two steps: the later axes, then the earlier ones |
//! | Any other | One step, in tiles as large as the windows need |
//!
//! Two steps take turns on bands of the result, so that the tensors between them stay small.

use super::operation::{Operation, TwoSteps};
use super::tiles::{Tiles, has_small_windows, is_staged};
use crate::dtype::Dtype;
use crate::geometry::{Axis, Plan, Region, Shape, Tiling};
use crate::runtime::staging::{Name, Operand, Tensor, Tuning};
use std::rc::Rc;

pub(super) struct Step {
    pub operation: Rc<dyn Operation>,
    pub operands: Rc<[Operand]>,
    pub tiles: Tiles,
    /// The flat offset of its band in the whole tensor of partial results, whose memory holds one band.
    pub band_start: u64,
}

pub(super) struct Schedule {
    tuning: Tuning,
    pub steps: Vec<Step>,
    /// The bytes of each tensor between steps.
    pub planned_bytes: Vec<u64>,
    /// Whether there was no memory even for the list of steps.
    pub is_incomplete: bool,
}

impl Schedule {
    pub fn of(tuning: Tuning, describe: &dyn Fn(&mut Self)) -> Self {
        let mut schedule = Self { tuning, steps: Vec::new(), planned_bytes: Vec::new(), is_incomplete: false };
        describe(&mut schedule);
        schedule
    }

    /// A tensor that one step writes and later ones read.
    pub fn between(&mut self, shape: Shape, dtype: Dtype) -> Tensor {
        self.planned_bytes.push(shape.iter().fold(dtype.bytes() as u64, |bytes, &n| bytes.saturating_mul(n as u64)));
        Tensor::planned(self.planned_bytes.len() - 1, dtype)
    }

    /// Adds an operation as one step, however large its tiles must be.
    #[inline(never)]
    pub fn add(&mut self, plan: &Plan, operation: Rc<dyn Operation>) {
        self.add_band(plan, None, 0, &operation, &operation.operands().into());
    }

    /// Adds a forward operation: as one step, or as the two that `split` gives for two plans.
    pub fn add_forward(&mut self, plan: &Plan, whole: Rc<dyn Operation>, split: &dyn Fn(&[Plan; 2]) -> TwoSteps) {
        match self.two_plans(plan, &*whole) {
            Some(plans) => self.add_two_steps(&plans, split(&plans)),
            None => self.add(plan, whole),
        }
    }

    /// Whether a gradient should be one step, rather than several with whole tensors between them.
    pub fn suits_one_step(&self, plan: &Plan, gradient: &dyn Operation) -> bool {
        /// Past this, speed is not worth such a tensor, for which there may be no memory.
        const MOST_STORED_CELLS: f64 = (1 << 25) as f64;
        if has_small_windows(&self.tuning, plan) {
            return true;
        }
        let (tiles, cells) = (self.tiles(plan, gradient), plan.most_cells());
        // A window that overlaps little is cut into pieces first, so that no tile need hold it.
        let holds_vast_windows = gradient.needs().tiling == Tiling::BackwardWithInput
            && plan.in_pieces(self.piece_taps(plan, gradient)).is_some();
        let is_leaner = cells > MOST_STORED_CELLS && (tiles.fits || tiles.footprint.bytes(1) as f64 <= cells);
        !holds_vast_windows && (is_leaner || (tiles.fits && tiles.repeat_little()))
    }

    /// The later axes and the earlier ones, parted where that makes tiles smallest, if it makes them smaller.
    pub fn by_axes(&self, plan: &Plan, operation: &dyn Operation) -> Option<[Plan; 2]> {
        /// So that float32 counts the taps of a first step exactly, and float64 sums that many integers exactly.
        const MOST_FIRST_TAPS: f64 = (1 << 20) as f64;
        let bytes_of = |plan| self.tiles(plan, operation).footprint.bytes(1);
        let (mut best, mut least_bytes) = (None, bytes_of(plan) / 8 * 7);
        for plans in &[plan.split_before(2), plan.split_before(1)] {
            let bytes = bytes_of(&plans[0]).max(bytes_of(&plans[1]));
            if bytes < least_bytes && plans[0].product(Axis::most_taps) <= MOST_FIRST_TAPS {
                (best, least_bytes) = (Some(*plans), bytes);
            }
        }
        best
    }

    #[inline(never)]
    fn tiles(&self, plan: &Plan, operation: &dyn Operation) -> Tiles {
        Tiles::new(&self.tuning, plan, None, operation, &operation.operands())
    }

    /// The cells of a channel in one piece of a vast or tall window.
    fn piece_taps(&self, plan: &Plan, operation: &dyn Operation) -> usize {
        /// Bounds the partial results of a plane.
        const MOST_PIECES: f64 = (1 << 17) as f64;
        /// A piece of fewer rows would hardly be smaller than its cells.
        const LEAST_ROWS: usize = 8;
        let (tile_cells, is_staged) =
            (self.tuning.tile_bytes / operation.needs().computed.bytes().max(4), is_staged(&operation.operands()));
        // With many channels, pieces that fit a tile would be so short that their results were no saving. But the
        // alternative is to cut the channels, and the host copies short runs slowly.
        let least = tile_cells / if is_staged { 2048 } else { 128 };
        // A window of up to four pieces is not cut, and up to eight channels stay together. So that this still fits a
        // tile with room to spare, a piece of that many channels is an eighth of one.
        let mut taps = (tile_cells / plan.inner.max(8 * plan.inner.min(8))).max(least);
        if is_staged && plan.is_disjoint() {
            // For the same reason, a tile should rather hold whole rows than whole windows.
            let (width, cells) = (&plan.axes[2], tile_cells * operation.needs().scale / 2);
            let rows = (cells / plan.inner / width.in_size).max(LEAST_ROWS);
            taps = taps.min(width.most_taps().saturating_mul(rows));
        }
        taps.max((plan.inner as f64 * plan.product(|axis| axis.in_size) / MOST_PIECES) as usize).max(1)
    }

    fn two_plans(&self, plan: &Plan, operation: &dyn Operation) -> Option<[Plan; 2]> {
        if has_small_windows(&self.tuning, plan) {
            return None;
        }
        // Dilated or overlapping, the pieces in a tile may have far more cells between them than in them.
        let is_spread = plan.axes.iter().any(|axis| axis.windows.dilation > 1 || axis.slides_and_overlaps());
        let pieces = plan.in_pieces(self.piece_taps(plan, operation));
        pieces.filter(|[first, _]| !is_spread || self.tiles(first, operation).fits).or_else(|| {
            let tiles = self.tiles(plan, operation);
            if tiles.fits && tiles.repeat_little() { None } else { self.by_axes(plan, operation) }
        })
    }

    fn add_two_steps(&mut self, [first_plan, second_plan]: &[Plan; 2], TwoSteps { first, partials, second }: TwoSteps) {
        // Pieces are few beside the cells that they stand for, so even a small band of them is much work.
        let tiles_a_band = if first_plan.axes.iter().any(Axis::is_in_pieces) { 4 } else { 64 };
        let cell_bytes: usize = partials.iter().map(|dtype| dtype.bytes()).sum();
        let is_divisible = first_plan.axes.each_ref().map(|axis| axis.whole_edges().is_none());
        let bands = second_plan.bands(tiles_a_band * self.tuning.tile_bytes / cell_bytes, is_divisible);
        let (mut writer, mut reader) = (first.operands(), second.operands());
        for (n, &dtype) in (0..).zip(&partials) {
            let tensor = self.between(bands.most_cells(), dtype);
            writer.push(Operand::stored(Name::Partial(n), tensor));
            reader.push(Operand::stored(Name::Earlier(n), tensor));
        }
        let (writer, reader) = (writer.into(), reader.into());
        for [cells, outputs] in bands.regions() {
            self.add_band(first_plan, Some(&cells), cells.offset(), &first, &writer);
            self.add_band(second_plan, Some(&outputs), cells.offset(), &second, &reader);
        }
    }

    fn add_band(
        &mut self,
        plan: &Plan,
        outputs: Option<&Region>,
        band_start: u64,
        operation: &Rc<dyn Operation>,
        operands: &Rc<[Operand]>,
    ) {
        self.is_incomplete |= self.steps.try_reserve(1).is_err();
        if !self.is_incomplete && outputs.is_none_or(|band| !band.size.contains(&0)) {
            let tiles = Tiles::new(&self.tuning, plan, outputs, &**operation, operands);
            self.steps.push(Step { operation: operation.clone(), operands: operands.clone(), tiles, band_start });
        }
    }
}
