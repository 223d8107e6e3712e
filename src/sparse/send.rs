//! Sends a band's entries to their destinations: the windows that hold them, or backward the cells of their window.
//!
//! An *item* is a value on its way, with the `key` of where it has got to and the `rest` of its column. The axes
//! take turns, outermost first, on a few hundred items and two at a time:
//!
//! ```text
//! place, rest = divide(rest, pitch)
//! for destination in destinations(place):     the first stays in the item, and the others become new ones
//!     key = key · size + destination
//! ```
//!
//! All of these are whole numbers in float64, whose multiplication makes the quickest division. An item with no
//! destination in the band gets a key past it, which spares a branch.

use super::axes::{Axes, Way};
use super::bands::Band;
use super::csr::Csr;
use super::result::rows_of;
use super::send_in_plane::{Plane, SLACK};
use super::{in_fours, item, lanes};
use crate::geometry::{Sliding, Span};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Element, Float, Vector, floor_f64 as floor};
use std::ops::Range;

/// The items that are sent together, and stay in the first-level cache meanwhile.
const CHUNK_ITEMS: usize = 1024;

/// Adding this to a whole number leaves it in the low bits of the float.
const INTEGER_IN_LOW_BITS: f64 = (1_u64 << 52) as f64;

/// Whole numbers below this are divided exactly.
pub const EXACT_BELOW: u64 = 1 << 49;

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
    /// How many more destinations each item has on the current axis, with `INTEGER_IN_LOW_BITS`.
    extras: &'a mut [f64],
}

/// The items of one chunk. Each array has room for all that they become, and for one more.
#[derive(Clone, Copy)]
struct Items {
    keys: *mut f64,
    values: *mut f64,
    rests: *mut f64,
    extras: *mut f64,
    count: usize,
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
            let values = self.src.values.as_float64(entries.clone(), self.rests);
            let plane = Plane { ways, inner, start: skipped, lines, most_lines };
            // SAFETY: the room was just checked.
            if let Some(count) =
                unsafe { plane.send(&self.src.columns[entries.clone()], values, items.keys.cast(), items.values) }
            {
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
            self.src
                .values
                .widen(entries.start, unsafe { std::slice::from_raw_parts_mut(items.values, entries.len()) });
        }
        let mut load = |row: usize, entries: Range<usize>, (key, extra): (u64, usize)| {
            let columns = &self.src.columns[entries.clone()];
            if let (Some((way, _)), Some(sums)) = (&blocks, &mut sums) {
                // SAFETY: there is room for all entries.
                let values =
                    self.src.values.as_float64(entries, unsafe { std::slice::from_raw_parts_mut(items.values, room) });
                let first = ((key + plane) * way.dst_size as u64) as i64 - self.cells.start as i64;
                return add_to_blocks(way, (columns, skipped), values, first, sums);
            }
            // SAFETY: there is room for all entries and one more.
            unsafe {
                if let Some(weigh) = self.weigh {
                    let part = |array: *mut f64| std::slice::from_raw_parts_mut(array.add(items.count), columns.len());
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

/// The most destinations that a source has on an axis, among these keys.
pub fn most_within(way: &Way, keys: &Range<u64>) -> usize {
    (keys.end - keys.start).div_ceil(way.step as u64).min(way.most as u64) as usize
}

/// The first key `within` the band that a source leads to, given that of destination 0, and how many more there are.
#[inline(never)]
fn clip(way: &Way, source: usize, base: i64, within: &Range<u64>) -> (u64, usize) {
    let (Span { first, count }, step) = (way.destinations(source), way.step as i64);
    let (first, start, end) = (base + first as i64, within.start as i64, within.end as i64);
    let before = |key: i64| if step == 1 { key - first } else { (key - first + step - 1) / step };
    let (from, to) = (before(start).max(0), before(end).min(count as i64));
    if from < to { ((first + from * step) as u64, (to - from - 1) as usize) } else { (within.end, 0) }
}

/// `[scale, to_first, to_end]`, where the destinations of `source` are from `floor(source · scale + to_first)` up to
/// `floor(source · scale + to_end)`, as far as they exist. None if they are not consecutive, or not found exactly.
pub fn ramp(way: &Way) -> Option<[f64; 3]> {
    let Sliding { kernel, stride, dilation, pad_start, .. } = way.axis.windows;
    let [kernel, stride, pad, from, to] = [kernel, stride, pad_start, way.src_size, way.dst_size].map(|n| n as f64);
    let (scale, first, end, divisor) = match (way.axis.is_regular(), way.is_forward) {
        (true, true) => (1.0, pad + stride - kernel, pad + stride, stride),
        (true, false) => (stride, -pad, kernel - pad, 1.0),
        (false, _) => (to, 0.0, to + from - 1.0, from),
    };
    // The half keeps every quotient clear of the whole numbers.
    (dilation == 1 && scale * from < EXACT_BELOW as f64)
        .then(|| [scale / divisor, (first + 0.5) / divisor, (end + 0.5) / divisor])
}

/// Whether each cell lies in one window, or past the last.
fn is_in_blocks(way: &Way) -> bool {
    let Sliding { kernel, stride, pad_start, .. } = way.axis.windows;
    way.is_forward && way.axis.is_regular() && kernel == stride && way.src_size + pad_start < 1 << 31
}

/// Adds each value to the sum of its window, on a last axis that `is_in_blocks`. The first window's sum would be at
/// `first`, and the last of `sums` is of no cell.
#[inline(never)]
fn add_to_blocks(way: &Way, (columns, skipped): (&[u32], usize), values: &[f64], first: i64, sums: &mut [f64]) {
    let Sliding { stride, pad_start, .. } = way.axis.windows;
    let cell = |key: i64| key.max(0).min(sums.len() as i64 - 1) as usize;
    let (start, end) = (cell(first), cell(first + way.dst_size as i64));
    let (sums, skipped_windows, to_padded) =
        (&mut sums[start..end], (start as i64 - first) as usize, pad_start.wrapping_sub(skipped));
    // This divides any number below 2^31 exactly (Granlund and Montgomery).
    let shift = 31 + stride.next_power_of_two().ilog2();
    let inverse = (1_u64 << shift).div_ceil(stride as u64);
    // SAFETY: both have these entries.
    in_fours!(i < columns.len().min(values.len()) => unsafe {
        let window = (((*item(columns.as_ptr(), i) as usize).wrapping_add(to_padded) as u64 * inverse) >> shift) as usize;
        if let Some(sum) = sums.get_mut(window.wrapping_sub(skipped_windows)) {
            *sum += *item(values.as_ptr(), i);
        }
    });
}

/// The two columns from `i` on, or the last one twice.
#[inline(always)]
fn pair(columns: &[u32], i: usize) -> Vector {
    let pair = if i + 1 < columns.len() {
        // SAFETY: both are among the columns.
        unsafe { lanes::load_half(columns.as_ptr().add(i)) }
    } else {
        simd::splat_i32(columns[i] as i32)
    };
    simd::i32_to_f64(pair)[0]
}

#[inline(never)]
fn splat(number: u64) -> Vector {
    (number as i64 as f64).splat()
}

/// The lanes of items `i` and `i + 1` are loaded and stored together, also where the second does not exist.
impl Items {
    /// Adds an item for each column, less `skipped`, with this key and number of further destinations.
    ///
    /// # Safety
    /// There is room for them and one more.
    #[inline(never)]
    unsafe fn load(&mut self, columns: &[u32], skipped: usize, key: u64, extra: usize) {
        let (skipped, key, extra) = (splat(skipped as u64), splat(key), (extra as f64 + INTEGER_IN_LOW_BITS).splat());
        let (Self { keys, rests, extras, count, .. }, mut i) = (*self, 0);
        while i < columns.len() {
            // SAFETY: the caller's promise.
            unsafe {
                simd::store(rests.add(count + i), f64::sub(pair(columns, i), skipped));
                simd::store(keys.add(count + i), key);
                simd::store(extras.add(count + i), extra);
            }
            i += 2;
        }
        self.count += columns.len();
    }

    /// `load`, `advance` and `arrive` at once, for a last axis that `is_in_blocks`, of `size` windows.
    ///
    /// # Safety
    /// As for `load`.
    #[inline(never)]
    unsafe fn bin(
        &mut self,
        columns: &[u32],
        skipped: usize,
        (key, size): (u64, usize),
        ramp: &[f64; 3],
        cells: &Range<u64>,
    ) {
        let (skipped, scale, to_first) = (splat(skipped as u64), ramp[0].splat(), ramp[1].splat());
        let (base, size, span) =
            ((key * size as u64).wrapping_sub(cells.start), splat(size as u64), cells.end - cells.start);
        let low_bits = INTEGER_IN_LOW_BITS.splat();
        let (base, span) = (f64::add(splat(base), low_bits), f64::add(splat(span), low_bits));
        let (keys, mut i) = (self.keys.wrapping_add(self.count), 0);
        while i < columns.len() {
            let window = floor(f64::add(f64::mul(f64::sub(pair(columns, i), skipped), scale), to_first));
            let cell = lanes::max(simd::and(f64::at_most(size, window), span), f64::add(base, window));
            // SAFETY: the caller's promise.
            unsafe { simd::store(keys.add(i), simd::xor(lanes::min(span, cell), low_bits)) };
            i += 2;
        }
        self.count += columns.len();
    }

    /// Moves each item to its first destination on an axis.
    ///
    /// # Safety
    /// The items are loaded, with room for one more.
    #[inline(never)]
    unsafe fn advance(self, way: &Way, within: &Range<u64>) {
        let Some([scale, to_first, to_end]) = ramp(way) else {
            for i in 0..self.count {
                // SAFETY: the caller's promise.
                let (key, rest, extra) =
                    unsafe { (&mut *self.keys.add(i), &mut *self.rests.add(i), &mut *self.extras.add(i)) };
                let (column, base) = (*rest as usize, *key as i64 * way.dst_size as i64);
                let (first, more) = clip(way, column / way.src_pitch, base, within);
                (*key, *rest) = (first as i64 as f64, (column % way.src_pitch) as f64);
                *extra = more as f64 + INTEGER_IN_LOW_BITS;
            }
            return;
        };
        let (zeros, way_pitch, has_extras) = (simd::zeros(), way.src_pitch, way.most > 1);
        let (pitch, size) = (way.src_pitch as f64, splat(way.dst_size as u64));
        let (inverse, half, pitch) = ((1.0 / pitch).splat(), (0.5 / pitch).splat(), pitch.splat());
        let (scale, to_first, to_end) = (scale.splat(), to_first.splat(), to_end.splat());
        let (start, end) = (splat(within.start), splat(within.end));
        let mut i = 0;
        while i < self.count {
            // SAFETY: the caller's promise.
            unsafe {
                let (mut place, base) = (simd::load(self.rests.add(i)), f64::mul(simd::load(self.keys.add(i)), size));
                let mut rest = zeros;
                if way_pitch > 1 {
                    (rest, place) = (place, floor(f64::add(f64::mul(place, inverse), half)));
                    rest = f64::sub(rest, f64::mul(place, pitch));
                }
                simd::store(self.rests.add(i), rest);
                let scaled = f64::mul(place, scale);
                let from = lanes::max(start, f64::add(base, lanes::max(zeros, floor(f64::add(scaled, to_first)))));
                let to = lanes::min(end, f64::add(base, lanes::min(size, floor(f64::add(scaled, to_end)))));
                simd::store(self.keys.add(i), lanes::max(simd::and(f64::at_most(to, from), end), from));
                if has_extras {
                    let extra = f64::add(f64::sub(to, from), (INTEGER_IN_LOW_BITS - 1.0).splat());
                    simd::store(self.extras.add(i), lanes::max(INTEGER_IN_LOW_BITS.splat(), extra));
                }
            }
            i += 2;
        }
    }

    /// Adds an item for each further destination. As many are written as any item can have, and those that it does
    /// have are kept, since a branch on their number could not be predicted.
    #[inline(never)]
    fn multiply(&mut self, way: &Way, within: &Range<u64>, room: usize) {
        let (Self { keys, values, rests, extras, count }, most) = (*self, most_within(way, within));
        if most == 1 {
            return;
        }
        assert!(count <= room / most);
        let (step, mut next) = (way.step as f64, count);
        for i in 0..count {
            // SAFETY: each item adds fewer than `most`, for which there is room.
            unsafe {
                let (mut key, value, rest) = (*keys.add(i), *values.add(i), *rests.add(i));
                let (mut to, end) = (next, next + most - 1);
                loop {
                    key += step;
                    (*keys.add(to), *values.add(to), *rests.add(to)) = (key, value, rest);
                    to += 1;
                    if to == end {
                        break;
                    }
                }
                let extra = extras.add(i).read().to_bits() as u32 as usize;
                debug_assert!(extra < most);
                next += extra.min(most - 1);
            }
        }
        self.count = next;
    }

    /// Turns each key into an integer that counts from the band's first cell. That of no cell is their number.
    ///
    /// # Safety
    /// The items are loaded, with room for one more.
    #[inline(never)]
    unsafe fn arrive(self, inner: usize, cells: &Range<u64>) {
        let low_bits = INTEGER_IN_LOW_BITS.splat();
        let (inner, end, shift) = (splat(inner as u64), splat(cells.end), f64::sub(low_bits, splat(cells.start)));
        let mut i = 0;
        while i < self.count {
            // SAFETY: the caller's promise.
            unsafe {
                let cell = f64::add(f64::mul(simd::load(self.keys.add(i)), inner), simd::load(self.rests.add(i)));
                simd::store(self.keys.add(i), simd::xor(f64::add(lanes::min(end, cell), shift), low_bits));
            }
            i += 2;
        }
    }
}
