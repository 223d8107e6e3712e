//! Cuts the result of sparse pooling, or of an average's gradient, into bands, and runs them on threads.
//!
//! A *line* is one place on the first pooled axis, in one plane. Entries are in the order of their lines, so a band
//! of whole lines of the result has one range of entries. Bands have about equally many, however far apart they lie.

use super::axes::{Axes, Way};
use super::fold::Folder;
use super::items::{EXACT_BELOW, most_within};
use super::result::{Arrays, Count, Deliver, SLACK, rows_of};
use super::{Csr, Divided, OwnedCsr, Rule};
use crate::Error;
use crate::geometry::Direction;
use crate::runtime::memory::{Scratch, with_room};
use crate::runtime::parallel::Stream;
use crate::runtime::staging::Runner;
use std::cell::Cell;
use std::ops::Range;

/// What one item costs, as bytes of a dense kernel.
const BYTES_PER_ITEM: u64 = 64;

/// More than this many of anything cannot be allocated.
const TOO_MANY: u64 = 1 << 30;

pub struct Band {
    pub entries: Range<usize>,
    /// Its positions in the result.
    pub cells: Range<u64>,
    /// The most destinations that an entry has in it.
    pub fan: usize,
    /// Where its results go before they are packed, and how many they are.
    start: Count,
    written: Count,
}

impl Band {
    pub fn span(&self) -> u64 {
        self.cells.end - self.cells.start
    }

    pub fn most_items(&self) -> u64 {
        self.entries.len() as u64 * self.fan as u64
    }

    /// The most stretches and entries that writing its results takes.
    fn room(&self, width: usize) -> [u64; 2] {
        let (results, rows) = (self.span().min(self.most_items()), rows_of(&self.cells, width));
        [results.min(rows.end - rows.start), results + SLACK as u64]
    }
}

/// What the caller does for the bands, in their order, while workers compute others.
#[derive(Default)]
pub struct Porter<'a> {
    /// Writes the values of these entries, if the source does not have its values yet.
    pub fetch: Option<&'a dyn Fn(Range<usize>)>,
    /// Takes a band's results, which may be zeros. The tensor that is returned then has none.
    pub deliver: Option<&'a Deliver<'a>>,
}

impl Runner {
    /// Pools `src`, or takes it as the dy of an average without missing cells.
    ///
    /// A window with no cell gives 0, whatever the rule, since no entry leads to it.
    pub fn sparse_pool(
        &mut self,
        rule: &Rule,
        direction: Direction,
        src: &Csr,
        porter: Porter,
    ) -> Result<OwnedCsr, Error> {
        let (forward, backward) = (&rule.axes(Direction::Forward), &rule.axes(Direction::Backward));
        let (axes, back) = if direction == Direction::Forward { (forward, backward) } else { (backward, forward) };
        let (folder, width) = (Folder { rule, src, axes, outputs: backward }, axes.rows().dst_pitch);

        let mut bands = cut(src, [axes, back], self.tuning.band_entries)?;
        let (mut room, mut items, mut scratch_bytes) = ([0, SLACK as u64], 0, 0);
        for band in &mut bands {
            let [stretches, entries] = band.room(width);
            band.start = Count { stretches: room[0] as usize, entries: room[1] as usize };
            (room, items) = ([room[0] + stretches, room[1] + entries], items + band.most_items());
            scratch_bytes = Folder::scratch_bytes(band).max(scratch_bytes);
        }
        let mut result = OwnedCsr::with_room(room, rule.result)?;

        let seats = self.seats(bands.len(), items.saturating_mul(BYTES_PER_ITEM), scratch_bytes);
        let (count, bands) = (bands.len(), Divided(&raw mut *bands));
        // SAFETY: a stream gives a band to one step at a time.
        let band = |i: usize| unsafe { &mut bands.part(i..i + 1)[0] };
        let (fetched, packed) = (Cell::new(0), Cell::new(result.arrays));
        let stage = &|i| {
            let end = band(i).entries.end;
            porter.fetch.inspect(|fetch| fetch(fetched.replace(end)..end));
        };
        let all = result.arrays;
        let room_of = |band: &Band| Arrays { count: band.written, ..all.at(band.start, rule.result) };
        let drain = &|i| {
            let (written, mut arrays) = (&room_of(band(i)), packed.get());
            if let Some(deliver) = porter.deliver {
                return deliver(written);
            }
            // SAFETY: the bands before it fit their own room, and those after it lie past its slack.
            unsafe { arrays.append(written, rule.result) };
            packed.set(arrays);
            Ok(())
        };
        let task = |i: usize, scratch: Scratch| {
            let band = band(i);
            let mut room = room_of(band);
            // SAFETY: each band has room of its own.
            unsafe { folder.run(band, &mut room, scratch) };
            band.written = room.count;
        };
        self.run_tasks(count, seats, scratch_bytes, &task, Some(Stream { slots: Stream::MAX_SLOTS, stage, drain }))?;
        result.arrays = packed.get();
        Ok(result)
    }
}

/// The lines that a line of the source leads to.
#[inline(never)]
fn lines_from(way: &Way, line: u64) -> Range<u64> {
    let (size, lines) = (way.src_size as u64, way.dst_size as u64);
    let (plane, bounds) = (line / size * lines, way.bounds((line % size) as usize));
    plane + bounds.start as u64..plane + bounds.end as u64
}

/// Bands of about `items_each`, in order. `back` leads from the result to the source.
#[inline(never)]
fn cut(src: &Csr, [axes, back]: [&Axes; 2], items_each: usize) -> Result<Vec<Band>, Error> {
    let ways = axes.ways();
    let lead = ways.iter().position(|way| !way.is_identity).unwrap_or(ways.len() - 1);
    let (way, back) = (&ways[lead], &back.ways()[lead]);
    let (src_line, dst_line) = (way.src_pitch as u64, way.dst_pitch as u64);
    let all_lines = ways[0].dst_size as u64 * ways[0].dst_pitch as u64 / dst_line;
    let fan_in_line: u64 = ways[lead + 1..].iter().map(|way| way.most as u64).product();

    // With fewer lines than a step, a band would read entries that only pass over it.
    let lines_each = items_each as u64 / fan_in_line;
    let entries_each = (lines_each / way.most as u64) as usize;
    let most_lines = if entries_each == 0 { lines_each.max(1) * way.step as u64 } else { u64::MAX };
    let most_lines = most_lines.min(EXACT_BELOW / dst_line);

    let line_of = |entry: usize| src.position(entry) / src_line;
    let (mut bands, mut results, mut next, mut done) = (Vec::new(), 0, 0, 0);
    while next < src.entries() && done < all_lines {
        let line = line_of(next);
        let reached = lines_from(way, line);
        let start = reached.start.max(done);
        if start >= reached.end {
            next = src.seek((line + 1) * src_line);
            continue;
        }
        let last = (next + entries_each).min(src.entries() - 1);
        let lines = (lines_from(way, line_of(last)).end - start).max(way.step as u64).min(most_lines);
        done = all_lines.min(start + lines);
        // A band inside one plane is quicker, unless it is far shorter.
        let plane = line / way.src_size as u64;
        if line_of(next + (last - next) / 16) / way.src_size as u64 == plane && last - next >= 256 {
            done = done.min((plane + 1) * way.dst_size as u64);
        }

        let cells = start * dst_line..done * dst_line;
        let entries = next..src.seek(lines_from(back, done - 1).end * src_line);
        let fan = fan_in_line * most_within(way, &(start..done)) as u64;
        let band = Band { entries, cells, fan: fan as usize, start: Count::default(), written: Count::default() };
        results += band.span().min(band.most_items()) + SLACK as u64;
        if fan.max(results) >= TOO_MANY {
            return Err(Error::OutOfMemory);
        }
        if bands.len() == bands.capacity() {
            let mut more = with_room(2 * bands.len() as u64 + 64)?;
            more.append(&mut bands);
            bands = more;
        }
        if !band.entries.is_empty() {
            bands.push(band);
        }
        next = src.seek(lines_from(back, done).start * src_line);
    }
    Ok(bands)
}
