//! Wide windows that overlap, after Suomela, "Median filtering is equivalent to sorting".
//!
//! The cells under a block of neighbouring windows are sorted once, and each gets a small number in that order, its
//! *id*. One window then snakes through the block, and a `Bag` of ids takes in the cells that enter it and lets go of
//! those that leave. Quantiles of images of bytes need no sorting: see histograms.rs.

mod blocks;
mod histograms;
mod ranks;
mod snake;
mod tally;

use super::keys::Keys;
use super::picks::Picks;
use super::sort::sort_places;
use super::{Order, Statistic};
use crate::dense::parts::elementwise::clear;
use crate::geometry::{Axis, Pass, Plan};
use crate::runtime::memory::Scratch;
use blocks::{Block, Cuts};
use ranks::Ranks;
use snake::Snake;
use tally::Tally;

/// The id of a missing cell.
const MISSING: u32 = u32::MAX;

/// The ids in a window.
trait Bag {
    /// Removes some ids that it has, and adds others. `MISSING` is passed over.
    fn exchange(&mut self, leaving: &[u32], entering: &[u32]);
    /// Sets pick `i` to what the window gives.
    fn pick(&mut self, picks: &mut Picks, i: usize);
}

/// The sorted cells of a block.
#[derive(Clone, Copy)]
struct Sorted<'a> {
    keys: &'a [u64],
    /// For each id, the place in `keys` of a cell that has it.
    places: &'a [u32],
    /// Whether the tile has one.
    has_nan: bool,
}

impl Sorted<'_> {
    #[inline(always)]
    fn key(&self, id: usize) -> u64 {
        self.keys[self.places[id] as usize]
    }
}

pub fn cost(order: &Order, plan: &Plan) -> f64 {
    let Cuts { cuts, has_histograms } = &Cuts::new(order, plan);
    if *has_histograms {
        return 30.0 + 10.0 * (cuts[0].taps * cuts[1].advance * cuts[2].advance) as f64;
    }
    let entering = plan.product(Axis::most_taps) * cuts[1].advance as f64 / cuts[1].taps as f64;
    let sorted = cuts.iter().fold(1.0, |cells, cut| cells * cut.cells as f64 / cut.windows as f64);
    40.0 + 4.0 * entering + (12.0 + 4.0 * order.input.bytes().min(5) as f64) * sorted
}

pub fn scratch_bytes(order: &Order, plan: &Plan, tile_cells: u64, results: u64) -> u64 {
    let Cuts { cuts, has_histograms } = &Cuts::new(order, plan);
    let (mut cells, mut windows) = (1, 0);
    for cut in cuts {
        (cells, windows) = (tile_cells.min(cells * cut.cells as u64), windows + results.min(cut.windows as u64));
    }
    // Each cell has a key, two places, and a share of a bag, of which a tally is the larger.
    8 * windows + if *has_histograms { cuts[1].cells as u64 * histograms::COLUMN_BYTES } else { 26 * cells }
}

pub fn pool(order: &Order, plan: &Plan, pass: &Pass, keys: &Keys, picks: &mut Picks, scratch: Scratch) {
    let cuts = &Cuts::new(order, plan);
    cuts.for_each_block(pass, scratch, |block, scratch| match order.statistic {
        Statistic::Quantile(q) if cuts.has_histograms => histograms::pool(q, keys, block, picks, scratch),
        statistic => sort_and_slide(statistic, keys, block, picks, scratch),
    });
}

fn sort_and_slide(statistic: Statistic, tile: &Keys, block: &Block, picks: &mut Picks, mut scratch: Scratch) {
    let keys = scratch.take(block.cells.len());
    block.cells.gather(tile, keys);
    let [places, ids] = sort_places(keys, scratch.take(keys.len()));
    clear(ids);
    if let Some(gaps) = tile.gaps {
        let mut next = 0;
        block.cells.for_each(tile, gaps, |gap| (ids[next], next) = (MISSING * (gap as u32 & 1), next + 1));
    }

    // For a quantile each cell has its own id. For the mode, equal cells share one.
    let (mut id_count, is_mode) = (0, statistic == Statistic::Mode);
    for i in 0..places.len() {
        let place = places[i] as usize;
        if ids[place] != MISSING {
            id_count += usize::from(!is_mode || id_count == 0 || keys[places[id_count - 1] as usize] != keys[place]);
            (places[id_count - 1], ids[place]) = (place as u32, id_count as u32 - 1);
        }
    }
    let sorted = Sorted { keys, places: &places[..id_count], has_nan: tile.has_nan };
    match statistic {
        Statistic::Quantile(q) => Snake::slide(block, ids, &mut Ranks::new(sorted, q, &mut scratch), picks),
        Statistic::Mode => Snake::slide(block, ids, &mut Tally::new(sorted, &mut scratch), picks),
    }
}
