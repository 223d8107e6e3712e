//! Each window from its own cells, at a constant cost for each: for wide windows that hardly overlap.

use super::cells::Cells;
use super::keys::{Keys, NAN};
use super::results::Position;
use super::sort::sort_places;
use super::{Order, Statistic};
use crate::dtype::Width;
use crate::geometry::{Axis, Pass, Plan};
use crate::runtime::memory::Scratch;

/// The most buckets of one round of `select`. Their counts stay in the first cache.
const BUCKET_BITS: u32 = 11;

/// Whether there are so few keys that each can have its count.
fn is_counted(order: &Order) -> bool {
    matches!((order.input.width(), order.statistic), (Width::One, _) | (Width::Two, Statistic::Mode))
}

fn counters(order: &Order) -> usize {
    1 << if is_counted(order) { 8 * order.input.bytes() as u32 } else { BUCKET_BITS }
}

/// How many keys are copied, and how many places are sorted, for windows of this many cells.
fn copies(order: &Order, taps: u64) -> [u64; 2] {
    let keys = if is_counted(order) { 0 } else { taps };
    [keys, if order.statistic == Statistic::Mode { 2 * keys } else { 0 }]
}

pub fn cost(order: &Order, taps: f64) -> f64 {
    match (is_counted(order), order.statistic) {
        (true, _) => 300.0 + 4.0 * taps,
        (false, Statistic::Quantile(_)) => 300.0 + 12.0 * taps,
        (false, Statistic::Mode) => 1000.0 + 25.0 * taps,
    }
}

pub fn scratch_bytes(order: &Order, plan: &Plan, tile_cells: u64) -> u64 {
    let [keys, places] = copies(order, tile_cells.min(plan.product(Axis::most_taps) as u64));
    Scratch::room_for(4 * counters(order) as u64) + Scratch::room_for(8 * keys) + Scratch::room_for(4 * places)
}

pub fn pool(order: &Order, pass: &Pass, keys: &Keys, values: &mut [f64], mut scratch: Scratch) {
    let [copied, places] = copies(order, pass.views.iter().map(|view| view.most_taps() as u64).product());
    let counts = scratch.take::<u32>(counters(order));
    let (copied, places) = (scratch.take(copied as usize), scratch.take(places as usize));
    counts.fill(0);
    let [d, h, w] = &pass.views;
    for (pixel, values) in values.chunks_mut(pass.inner).enumerate() {
        let (line, column) = (pixel / w.dst_len, pixel % w.dst_len);
        let (slice, row) = (line / h.dst_len, line % h.dst_len);
        let spans = [d.taps(slice % d.dst_len), h.taps(row), w.taps(column)];
        for (channel, value) in values.iter_mut().enumerate() {
            let window = Cells::new(pass, slice / d.dst_len, channel, spans);
            let present = if window.len() == 0 { 0 } else { window.len() - window.count_missing(keys) };
            *value = if present == 0 {
                order.of_nothing()
            } else if is_counted(order) {
                by_counting(order, keys, &window, present, counts)
            } else {
                let copied = window.gather(keys, keys.bytes, copied);
                match order.statistic {
                    _ if keys.has_nan && copied.contains(&NAN) => f64::NAN,
                    Statistic::Quantile(q) => {
                        let position = Position::new(q, present);
                        let [low, high] = select(copied, position, counts);
                        order.between(low, high, position.fraction)
                    }
                    Statistic::Mode => order.value(mode_by_sorting(copied, present, places)),
                }
            };
        }
    }
}

/// `counts` has a zero for each key, and is left so.
fn by_counting(order: &Order, keys: &Keys, window: &Cells, present: usize, counts: &mut [u32]) -> f64 {
    window.for_each(keys, keys.bytes, |key| counts[key as usize] += 1);
    counts[keys.greatest() as usize] -= (window.len() - present) as u32;
    if let Statistic::Quantile(q) = order.statistic {
        let position = Position::new(q, present);
        let [(low, _), (high, _)] = find_buckets(counts, position);
        counts.fill(0);
        return order.between(low as u64, high as u64, position.fraction);
    }
    // The greatest score is that of the least of the most frequent keys.
    let (mut best, is_vast) = (0, window.len() > counts.len());
    let mut take = |key: u64| {
        best = best.max(u64::from(std::mem::take(&mut counts[key as usize])) << 32 | u64::from(!(key as u32)));
    };
    if is_vast {
        (0..keys.greatest() + 1).for_each(take)
    } else {
        window.for_each(keys, keys.bytes, &mut take)
    }
    order.value((!(best as u32)).into())
}

/// For the cell on each side of a position: its bucket, and how many cells the buckets before that have.
#[inline(never)]
fn find_buckets(counts: &[u32], position: Position) -> [(usize, usize); 2] {
    let (mut bucket, mut before) = (0, 0);
    [position.rank, position.next_rank()].map(|rank| {
        while before + counts[bucket] as usize <= rank {
            (bucket, before) = (bucket + 1, before + counts[bucket] as usize);
        }
        (bucket, before)
    })
}

/// The keys on both sides of a position. Each round spreads the keys over buckets by their leading bits, and keeps
/// the bucket that has the position. No order of the keys makes it slow, as some do a quickselect.
fn select(mut keys: &mut [u64], mut position: Position, counts: &mut [u32]) -> [u64; 2] {
    loop {
        let (least, greatest) = keys.iter().fold((u64::MAX, 0), |(low, high), &key| (low.min(key), high.max(key)));
        if least == greatest {
            return [least; 2];
        }
        let bits = keys.len().ilog2().clamp(3, BUCKET_BITS);
        let shift = ((greatest - least).ilog2() + 1).saturating_sub(bits);
        let bucket_of = |key: u64| ((key - least) >> shift) as usize;
        counts[..1 << bits].fill(0);
        for &key in &*keys {
            counts[bucket_of(key)] += 1;
        }
        let [(bucket, before), (next_bucket, _)] = find_buckets(counts, position);
        if bucket != next_bucket {
            // They are the keys on both sides of the start of the later bucket.
            let start = least + ((next_bucket as u64) << shift);
            let distances = keys.iter().map(|key| key.wrapping_sub(start));
            let nearest =
                distances.fold([0, u64::MAX], |[low, high], distance| [distance.max(low), distance.min(high)]);
            return nearest.map(|distance| distance.wrapping_add(start));
        }
        let mut kept = 0;
        for i in 0..keys.len() {
            let key = keys[i];
            keys[kept] = key;
            kept += usize::from(bucket_of(key) == bucket);
        }
        (keys, position.rank) = (&mut keys[..kept], position.rank - before);
    }
}

/// The least key of the longest run among the first `present` in order. `places` has room for twice the keys.
fn mode_by_sorting(keys: &[u64], present: usize, places: &mut [u32]) -> u64 {
    let (places, spare) = places[..2 * keys.len()].split_at_mut(keys.len());
    places.iter_mut().zip(0..).for_each(|(place, i)| *place = i);
    let [sorted, _] = sort_places(keys, places, spare);
    let (mut mode, mut longest, mut previous, mut run) = (0, 0, 0, 0);
    for &place in &sorted[..present] {
        let key = keys[place as usize];
        (previous, run) = (key, if key == previous { run + 1 } else { 1_u32 });
        if run > longest {
            (mode, longest) = (key, run);
        }
    }
    mode
}
