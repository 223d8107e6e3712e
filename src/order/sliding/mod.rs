//! Wide windows that overlap, after Suomela, "Median filtering is equivalent to sorting".
//!
//! The cells under a block of neighbouring windows are sorted once, and each gets a small number in that order, its
//! *id*. One window then snakes through the block, and a `Bag` of ids takes in the cells that enter it and lets go of
//! those that leave. Blocks are a few windows long, so the ids and the bag stay in the cache.
//!
//! On a dilated axis, windows a `period` apart share their cells, so a block takes every such window.

mod path;
mod ranks;
mod tally;

use super::cells::Cells;
use super::keys::{Keys, NAN};
use super::sort::sort_places;
use super::{Order, Statistic};
use crate::geometry::{Axis, AxisView, Pass, Plan, Span};
use crate::runtime::memory::Scratch;
use path::{Path, Track};
use ranks::Ranks;
use tally::Tally;

/// The id of a missing cell.
const MISSING: u32 = u32::MAX;

/// The ids in a window.
trait Bag {
    /// Adds ids, or else removes some that it has. `MISSING` is passed over.
    fn change(&mut self, ids: &[u32], enter: bool);
    /// What the window gives.
    fn value(&mut self) -> f64;
}

/// The sorted cells of a block.
#[derive(Clone, Copy)]
struct Sorted<'a> {
    order: &'a Order,
    keys: &'a [u64],
    /// For each id, the place in `keys` of a cell that has it.
    places: &'a [u32],
    has_nan: bool,
}

impl Sorted<'_> {
    fn key(&self, id: usize) -> u64 {
        self.keys[self.places[id] as usize]
    }

    fn is_nan(&self, id: usize) -> bool {
        self.has_nan && self.key(id) == NAN
    }
}

/// How many taps a window has that the one a period before it has not. None unless they share some.
fn advance(axis: &Axis) -> Option<usize> {
    let taps = axis.windows.stride as u64 * axis.cover_step() as u64 / axis.windows.dilation as u64;
    let is_shared = axis.is_regular() && taps < axis.most_taps() as u64 && axis.cover_step() < axis.out_size;
    is_shared.then_some(taps as usize)
}

/// How blocks are cut from one axis.
#[derive(Clone, Copy)]
struct Cut {
    windows: usize,
    /// At least the cells under them.
    cells: usize,
    /// The share of a window that is new after a step.
    renewed: f64,
}

#[inline(never)]
fn cuts(axes: [&Axis; 3]) -> [Cut; 3] {
    // A block of small windows has a few thousand cells, over which to spread the fixed cost of a sort.
    let least_cells = [0, 2048, 48, 12][axes.iter().filter_map(|axis| advance(axis)).count()];
    axes.map(|axis| {
        let taps = axis.most_taps();
        let Some(advance) = advance(axis) else { return Cut { windows: 1, cells: taps, renewed: 1.0 } };
        let steps = (taps.saturating_mul(2).max(least_cells) / advance).min((axis.out_size - 1) / axis.cover_step());
        let cells = (steps * advance).saturating_add(taps).min(axis.in_size);
        Cut { windows: steps + 1, cells, renewed: advance as f64 / taps as f64 }
    })
}

pub fn cost(order: &Order, plan: &Plan) -> f64 {
    let (mut entering, mut sorted) = (f64::INFINITY, 1.0);
    for cut in cuts(plan.axes.each_ref()) {
        entering = entering.min(cut.renewed * plan.product(Axis::most_taps));
        sorted *= cut.cells as f64 / cut.windows as f64;
    }
    120.0 + 8.0 * entering + (12.0 + 8.0 * order.input.bytes() as f64) * sorted
}

pub fn scratch_bytes(plan: &Plan, tile_cells: u64, results: u64) -> u64 {
    let cuts = cuts(plan.axes.each_ref());
    let cells = cuts.iter().fold(1_u64, |cells, cut| cells.saturating_mul(cut.cells as u64)).min(tile_cells);
    let windows: u64 = cuts.iter().map(|cut| Scratch::room_for(8 * results.min(cut.windows as u64))).sum();
    // The keys, two lists of places, and a bag, of which a tally is the larger.
    windows + Scratch::room_for(8 * cells) + 2 * Scratch::room_for(4 * cells) + Scratch::room_for(10 * cells + 128)
}

pub fn pool(order: &Order, pass: &Pass, keys: &Keys, values: &mut [f64], mut scratch: Scratch) {
    let cuts = cuts(pass.views.each_ref().map(|view| view.axis));
    let periods = [0, 1, 2].map(|i| if cuts[i].windows > 1 { pass.views[i].period() } else { 1 });
    // The first window of each block: all those of a period, and then those of the period after their blocks.
    let after = |i: usize, first: usize| match (first + 1) % periods[i] {
        0 => (first + 1).saturating_add((cuts[i].windows - 1) * periods[i]),
        _ => first + 1,
    };
    let (mut plane, mut firsts) = (0, [0; 3]);
    while plane < pass.outer {
        let mut scratch = scratch.lend();
        let (mut spans, mut dst) = ([Span { first: 0, count: 0 }; 3], plane);
        let tracks = [0, 1, 2].map(|i| {
            let view = &pass.views[i];
            let windows = scratch.take(cuts[i].windows.min((view.dst_len - firsts[i]).div_ceil(periods[i])));
            spans[i] = list_windows(view, firsts[i], periods[i], windows);
            dst = dst * view.dst_len + firsts[i];
            Track { windows, renewed: cuts[i].renewed, dst_step: periods[i].wrapping_mul(pass.cells_after(i)) }
        });
        let path = Path::new(tracks, spans.map(|span| span.count));
        for channel in 0..pass.inner {
            let cells = path.arrange(Cells::new(pass, plane, channel, spans));
            pool_block(order, keys, &cells, &path, &mut values[dst * pass.inner + channel..], scratch.lend());
        }
        let moved = (0..3).rev().any(|i| {
            firsts[i] = Some(after(i, firsts[i])).filter(|&first| first < pass.views[i].dst_len).unwrap_or(0);
            firsts[i] > 0
        });
        plane += usize::from(!moved);
    }
}

/// Returns the taps under the windows from `first` on, and lists where each window starts and ends among those.
fn list_windows(view: &AxisView, first: usize, period: usize, windows: &mut [[u32; 2]]) -> Span {
    let mut all = Span { first: 0, count: 0 };
    for (i, window) in windows.iter_mut().enumerate() {
        let taps = view.taps(first + i * period);
        if all.count == 0 {
            all.first = taps.first;
        }
        // Windows without a cell come before the others, or after them.
        let start = if taps.count == 0 { all.count } else { (taps.first - all.first) / view.tap_step() };
        all.count = start + taps.count;
        *window = [start as u32, all.count as u32];
    }
    all
}

/// `values` starts at the block's first result.
fn pool_block(order: &Order, tile: &Keys, cells: &Cells, path: &Path, values: &mut [f64], mut scratch: Scratch) {
    let keys = scratch.take(cells.len());
    let (places, spare) = (scratch.take::<u32>(keys.len()), scratch.take(keys.len()));
    // Missing cells come last, and stay behind those that they tie with.
    let (mut present, mut missing) = (0, keys.len());
    match tile.gaps {
        Some(gaps) => drop(cells.gather(tile, gaps, keys)),
        None => keys.fill(0),
    }
    for (place, &gap) in (0..).zip(&*keys) {
        missing -= usize::from(gap != 0);
        places[if gap == 0 { present } else { missing }] = place;
        present += usize::from(gap == 0);
    }
    let keys = &*cells.gather(tile, tile.bytes, keys);
    let [places, ids] = sort_places(keys, places, spare);

    // For a quantile each cell has its own id. For the mode, equal cells share one.
    let mut id_count = 0;
    ids.fill(u32::MAX);
    for i in 0..present {
        let place = places[i];
        let is_shared = order.statistic == Statistic::Mode
            && id_count > 0
            && keys[places[id_count - 1] as usize] == keys[place as usize];
        id_count += usize::from(!is_shared);
        (places[id_count - 1], ids[place as usize]) = (place, id_count as u32 - 1);
    }
    let sorted = Sorted { order, keys, places: &places[..id_count], has_nan: tile.has_nan };
    match order.statistic {
        Statistic::Quantile(q) => path.follow(ids, &mut Ranks::new(sorted, q, &mut scratch), values),
        Statistic::Mode => path.follow(ids, &mut Tally::new(sorted, &mut scratch), values),
    }
}
