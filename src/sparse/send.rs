//! Sends a band's entries to their destinations: the windows that hold them, or backward the cells of their window.
//!
//! It goes a few hundred entries at a time, by the first of three ways that suits them: send_in_plane.rs for those of
//! one plane, bins.rs for sums in blocks, and items.rs for any.

use super::axes::{Axes, Way};
use super::bands::Band;
use super::bins::{add_to_blocks, is_in_blocks};
use super::csr::Csr;
use super::items::{Items, clip, most_within, ramp};
use super::result::rows_of;
use super::send_in_plane::{Plane, SLACK};
use crate::runtime::memory::Scratch;
use std::ops::Range;
use std::slice::from_raw_parts_mut;

/// The items that are sent together, and stay in the first-level cache meanwhile.
const CHUNK_ITEMS: usize = 1024;

/// Divides the values of some entries of a row, given their columns and room for as many floats.
pub type Weigh<'a> = dyn Fn(usize, &[u32], &mut [f64], &mut [f64]) + 'a;

pub struct Sender<'a> {
    src: &'a Csr<'a>,
    ways: &'a [Way],
    weigh: Option<&'a Weigh<'a>>,
    /// The band's first row, and its cells counted from the start of that.
    first_row: usize,
    cells: Range<u64>,
    /// The entries that `send` takes at most.
    pub chunk: usize,
    /// The items so far. Their keys count from the band's first cell.
    pub count: usize,
    pub keys: &'a mut [u64],
    pub values: &'a mut [f64],
    rests: &'a mut [f64],
    /// How many more destinations each item has on the current axis, in the low bits.
    extras: &'a mut [f64],
}

impl<'a> Sender<'a> {
    /// The most items that one call of `send` makes.
    pub fn chunk_items(band: &Band) -> usize {
        (CHUNK_ITEMS / band.fan).clamp(1, band.entries.len()) * band.fan
    }

    pub fn scratch_bytes(band: &Band, held: u64) -> u64 {
        2 * (Scratch::room_for(8 * (held + SLACK as u64)) + Scratch::room_for(8 * (Self::chunk_items(band) as u64 + 1)))
    }

    /// It can hold `held` items.
    pub fn new(
        (src, axes, weigh): (&'a Csr, &'a Axes, Option<&'a Weigh<'a>>),
        band: &Band,
        held: usize,
        scratch: &mut Scratch<'a>,
    ) -> Self {
        let (width, items) = (axes.rows().dst_pitch as u64, Self::chunk_items(band));
        let first_row = band.cells.start / width;
        Self {
            src,
            ways: axes.ways(),
            weigh,
            first_row: first_row as usize,
            cells: band.cells.start - first_row * width..band.cells.end - first_row * width,
            chunk: items / band.fan,
            count: 0,
            keys: scratch.take(held + SLACK),
            values: scratch.take(held + SLACK),
            rests: scratch.take(items + 1),
            extras: scratch.take(items + 1),
        }
    }

    /// Holds the items of all the band's entries, and no others.
    #[inline(never)]
    pub fn send_all(&mut self, band: &Band) {
        self.count = 0;
        for first in band.entries.clone().step_by(self.chunk) {
            self.send(first..band.entries.end.min(first + self.chunk), None);
        }
    }

    /// Adds the items of some entries. Or, if that is quicker, adds their values to the `sums` of the band's cells.
    #[inline(never)]
    pub fn send(&mut self, entries: Range<usize>, mut sums: Option<&mut [f64]>) {
        let (keys, values) = (&mut self.keys[self.count..], &mut self.values[self.count..]);
        let room = (keys.len() - SLACK).min(self.rests.len() - 1);
        assert!(entries.len() <= room);
        let (rests, extras) = (self.rests.as_mut_ptr(), self.extras.as_mut_ptr());
        let mut items = Items { keys: keys.as_mut_ptr().cast(), values: values.as_mut_ptr(), rests, extras, count: 0 };

        // Channels last are what is left of a column, and a band inside one plane has no need to look for it.
        let (rows, mut ways) = (&self.ways[0], &self.ways[1..]);
        let mut inner = 1;
        if let [others @ .., last] = ways
            && last.is_identity
        {
            (ways, inner) = (others, last.src_size);
        }
        let (mut plane, mut skipped) = (0, 0);
        if let [planes, others @ ..] = ways
            && planes.is_identity
            && let within = self.within(planes)
            && within.end - within.start == 1
        {
            (ways, plane, skipped) = (others, within.start, within.start as usize * planes.src_pitch);
        }

        let within = self.within(rows);
        let is_in_one_row = within.end == 1 && rows.axis.windows.dilation == 1 && self.weigh.is_none();
        if let (Ok(ways @ [down, along]), true) = (<&[Way; 2]>::try_from(ways), is_in_one_row && rows.is_identity)
            && let (pitch, lines) = (down.dst_pitch as u64, self.within(down))
            && (lines.start * pitch..lines.end * pitch) == self.cells
        {
            let (most_lines, before) = (most_within(down, &lines), plane * down.dst_size as u64);
            assert!(entries.len() * most_lines * along.most <= room);
            let lines = (lines.start - before) as usize..(lines.end - before) as usize;
            let plane = Plane { ways, inner, start: skipped, lines, most_lines };
            // SAFETY: the room was just checked, and the rests are not in use yet.
            let sent = unsafe {
                let values = self.src.values.as_float64(entries.clone(), from_raw_parts_mut(items.rests, room));
                plane.send(&self.src.columns[entries.clone()], values, items.keys.cast(), items.values)
            };
            if let Some(count) = sent {
                self.count += count;
                return;
            }
        }

        // The blocks of a binned matrix take one step.
        let blocks = match ways {
            [way] if inner == 1 && rows.most == 1 && is_in_blocks(way) => ramp(way).map(|ramp| (way, ramp)),
            _ => None,
        };
        if blocks.is_none() || sums.is_none() {
            // SAFETY: there is room for all entries.
            self.src.values.widen(entries.start, unsafe { from_raw_parts_mut(items.values, entries.len()) });
        }
        let mut load = |row: usize, entries: Range<usize>, (key, extra): (u64, usize)| {
            let columns = &self.src.columns[entries.clone()];
            if let (Some((way, _)), Some(sums)) = (&blocks, &mut sums) {
                // SAFETY: there is room for all entries.
                let values = self.src.values.as_float64(entries, unsafe { from_raw_parts_mut(items.values, room) });
                let first = ((key + plane) * way.dst_size as u64) as i64 - self.cells.start as i64;
                return add_to_blocks(way, (columns, skipped), values, first, sums);
            }
            // SAFETY: there is room for all entries and one more.
            unsafe {
                if let Some(weigh) = self.weigh {
                    let part = |array: *mut f64| from_raw_parts_mut(array.add(items.count), columns.len());
                    weigh(row, columns, part(items.values), part(items.rests));
                }
                match &blocks {
                    Some((way, ramp)) => items.bin(columns, skipped, (key + plane, way.dst_size), ramp, &self.cells),
                    None => items.load(columns, skipped, key + plane, extra),
                }
            }
        };
        if is_in_one_row {
            // Every entry of the band goes to its one row.
            load(0, entries, (0, 0));
        } else {
            self.src.for_each_row(entries, &mut |row, entries| {
                load(row, entries, clip(rows, row, -(self.first_row as i64), &within));
            });
        }
        if blocks.is_some() {
            self.count += items.count;
            return;
        }
        items.multiply(rows, &within, room);
        for way in ways {
            let within = self.within(way);
            // SAFETY: the items are loaded, with room for one more.
            unsafe { items.advance(way, &within) };
            items.multiply(way, &within, room);
        }
        // SAFETY: as above.
        unsafe { items.arrive(inner, &self.cells) };
        self.count += items.count;
    }

    /// The keys that lie in the band once an axis has had its turn.
    fn within(&self, way: &Way) -> Range<u64> {
        rows_of(&self.cells, way.dst_pitch)
    }
}
