//! Takes entries to their destinations through any axes.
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

use super::axes::Way;
use super::lanes;
use crate::geometry::{Sliding, Span};
use crate::simd::{self, Element, Float, Vector, floor_f64 as floor};
use std::ops::Range;

/// Adding this to a whole number leaves it in the low bits of the float.
const INTEGER_IN_LOW_BITS: f64 = (1_u64 << 52) as f64;

/// Whole numbers below this are divided exactly.
pub const EXACT_BELOW: u64 = 1 << 49;

/// The items of one chunk. Each array has room for all that they become, and for one more.
#[derive(Clone, Copy)]
pub struct Items {
    pub keys: *mut f64,
    pub values: *mut f64,
    pub rests: *mut f64,
    pub extras: *mut f64,
    pub count: usize,
}

/// The most destinations that a source has on an axis, among these keys.
pub fn most_within(way: &Way, keys: &Range<u64>) -> usize {
    (keys.end - keys.start).div_ceil(way.step as u64).min(way.most as u64) as usize
}

/// The first key `within` the band that a source leads to, given that of destination 0, and how many more there are.
#[inline(never)]
pub fn clip(way: &Way, source: usize, base: i64, within: &Range<u64>) -> (u64, usize) {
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
    pub unsafe fn load(&mut self, columns: &[u32], skipped: usize, key: u64, extra: usize) {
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
    pub unsafe fn bin(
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
    pub unsafe fn advance(self, way: &Way, within: &Range<u64>) {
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
    pub fn multiply(&mut self, way: &Way, within: &Range<u64>, room: usize) {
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
    pub unsafe fn arrive(self, inner: usize, cells: &Range<u64>) {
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
