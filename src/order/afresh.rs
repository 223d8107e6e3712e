//! Each window from its own cells, at a constant cost for each: for wide windows that hardly overlap.

use super::cells::Cells;
use super::keys::{Keys, NAN, greatest};
use super::picks::{Pick, Picks, Position};
use super::sort::{differing_bits, sort_places};
use super::{Order, Statistic};
use crate::dense::parts::elementwise::clear;
use crate::dtype::Width;
use crate::geometry::{Axis, Pass, Plan};
use crate::runtime::memory::Scratch;

/// The most buckets of one round of `select`. Their counts stay in the first cache.
const BUCKET_BITS: u32 = 11;

fn counters(order: &Order) -> usize {
    match (order.input.width(), order.statistic) {
        (Width::One, _) => 1 << 8,
        (_, Statistic::Quantile(_)) => 1 << BUCKET_BITS,
        (_, Statistic::Mode) => 1 << 16,
    }
}

/// Whether every key has a counter of its own.
fn is_counted(order: &Order) -> bool {
    counters(order) as u64 > greatest(order.input.width())
}

/// How many words of 8 bytes are needed for each cell of a window: its key, and for the mode two places.
fn words(order: &Order) -> usize {
    usize::from(!is_counted(order)) << usize::from(order.statistic == Statistic::Mode)
}

pub fn cost(order: &Order, taps: f64) -> f64 {
    100.0 + taps * if is_counted(order) { 3.0 } else { 7.0 }
}

pub fn scratch_bytes(order: &Order, plan: &Plan, tile_cells: u64) -> u64 {
    4 * counters(order) as u64 + 8 * words(order) as u64 * tile_cells.min(plan.product(Axis::most_taps) as u64)
}

pub fn pool(order: &Order, pass: &Pass, keys: &Keys, picks: &mut Picks, mut scratch: Scratch) {
    let (counts, [d, h, w]) = (scratch.take::<u32>(counters(order)), &pass.views);
    let room = scratch.take::<u64>(words(order) * d.most_taps() * h.most_taps() * w.most_taps());
    clear(counts);
    for pixel in 0..pass.dst_cells() / pass.inner {
        let (line, column) = (pixel / w.dst_len, pixel % w.dst_len);
        let (slice, row) = (line / h.dst_len, line % h.dst_len);
        let spans = [d.taps(slice % d.dst_len), h.taps(row), w.taps(column)];
        for channel in 0..pass.inner {
            let window = &Cells::new(pass, slice / d.dst_len, channel, spans);
            let present = window.len() - window.count_missing(keys);
            let pick = if present == 0 { Pick::NOTHING } else { pick(order, keys, window, present, counts, room) };
            picks.set(pixel * pass.inner + channel, pick);
        }
    }
}

fn pick(order: &Order, keys: &Keys, window: &Cells, present: usize, counts: &mut [u32], room: &mut [u64]) -> Pick {
    let position = match order.statistic {
        Statistic::Quantile(q) => Some(Position::new(q, present)),
        Statistic::Mode => None,
    };
    let mut shared = 0;
    if !is_counted(order) {
        let (copied, room) = room.split_at_mut(window.len());
        window.gather(keys, copied);
        if keys.has_nan && copied.contains(&NAN) {
            return Pick::of(NAN);
        }
        match position {
            Some(position) => return position.between(select(copied, position, counts)),
            // Labels are mostly small, however wide their type.
            None if differing_bits(copied) < counts.len() as u64 => shared = copied[0] >> 16 << 16,
            None => return Pick::of(mode_by_sorting(copied, present, room)),
        }
    }

    // Each key is counted by its low bits. The counts are all zero before, and are left so.
    let last = counts.len().checked_sub(1).expect("there are counters");
    window.for_each(keys, keys.bytes, |key| counts[key as usize & last] += 1);
    counts[last] -= (window.len() - present) as u32;
    if let Some(position) = position {
        let [(low, _), (high, _)] = find_buckets(counts, position);
        clear(counts);
        return position.between([low as u64, high as u64]);
    }
    // The greatest score is that of the least of the most frequent keys.
    let mut best = 0;
    let mut take =
        |key: usize| best = best.max(u64::from(std::mem::take(&mut counts[key])) << 32 | (last - key) as u64);
    if window.len() > last {
        (0..last + 1).for_each(take);
    } else {
        window.for_each(keys, keys.bytes, |key| take(key as usize & last));
    }
    Pick::of(shared | (last - best as u32 as usize) as u64)
}

/// For the cell on each side of a position: its bucket, and how many cells the buckets before that have.
#[inline(never)]
fn find_buckets(counts: &[u32], position: Position) -> [(usize, usize); 2] {
    let (mut bucket, mut before) = (0, 0);
    let mut find = |rank| {
        while before + counts[bucket] as usize <= rank {
            (bucket, before) = (bucket + 1, before + counts[bucket] as usize);
        }
        (bucket, before)
    };
    [find(position.rank), find(position.next_rank())]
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
        clear(&mut counts[..1 << bits]);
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
            return [nearest[0].wrapping_add(start), nearest[1].wrapping_add(start)];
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

/// The least key of the longest run among the first `present` in order. `room` has at least a word for each key.
fn mode_by_sorting(keys: &[u64], present: usize, room: &mut [u64]) -> u64 {
    let [sorted, _] = sort_places(keys, room);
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
