//! Routes entries through any axes.
//!
//! An item on its way has the `key` of its destination on the axes so far, and the `rest` of its column. The axes take
//! turns, outermost first, on a few hundred items and two at a time:
//!
//! ```text
//! place, rest = divide(rest, pitch)
//! for destination in destinations(place):     the first stays in the item, and the others become new items
//!     key = key · size + destination
//! ```
//!
//! All of these are whole numbers in float64, whose multiplication makes the quickest division. An item with no
//! destination in the band gets a key past it, which spares a branch.

use crate::simd::instructions::{f64x2_floor as floor, f64x2_pmax as max, f64x2_pmin as min};
use crate::simd::{self, Element, Float, Vector};
use crate::sparse::windows::{AxisMap, Ramp};
use std::ops::Range;

/// Adding this to a whole number leaves it in the low bits of the float.
const INTEGER_IN_LOW_BITS: f64 = (1_u64 << 52) as f64;

/// The items of one chunk.
///
/// Each array is longer than `room`, and `count` is at most that. So item `i + 1` can be loaded and stored together
/// with item `i`, whether it exists or not.
pub struct Items<'a> {
    /// The bits of floats, until `arrive`.
    keys: &'a mut [u64],
    values: &'a mut [f64],
    rests: &'a mut [f64],
    /// How many more destinations each item has on the current axis, in the low bits.
    extras: &'a mut [f64],
    count: usize,
    room: usize,
}

/// The two columns from `i` on, or the last one twice.
#[inline(always)]
fn pair(columns: &[u32], i: usize) -> Vector {
    let pair = if i + 1 < columns.len() {
        // SAFETY: both are among the columns.
        unsafe { simd::broadcast::<u64>(columns.as_ptr().add(i).cast()) }
    } else {
        simd::splat_i32(columns[i] as i32)
    };
    simd::i32_to_f64(pair)[0]
}

#[inline(never)]
fn splat(number: u64) -> Vector {
    (number as i64 as f64).splat()
}

impl<'a> Items<'a> {
    /// It has no items yet, but `values` has the values of those that will be added.
    pub fn new(keys: &'a mut [u64], values: &'a mut [f64], rests: &'a mut [f64], extras: &'a mut [f64]) -> Self {
        let room = keys.len().min(values.len()).min(rests.len()).min(extras.len()).strict_sub(1);
        Self { keys, values, rests, extras, count: 0, room }
    }

    /// The values of the next items to be added, and as many floats that are free until then.
    pub fn next_values(&mut self, count: usize) -> (&mut [f64], &mut [f64]) {
        (&mut self.values[self.count..][..count], &mut self.rests[self.count..][..count])
    }

    /// Adds an item for each column less `origin`, with this key and this many `extra` destinations after it.
    #[inline(never)]
    pub fn add(&mut self, columns: &[u32], origin: usize, key: u64, extra: usize) {
        assert!(columns.len() <= self.room - self.count);
        let (origin, key, extra) = (splat(origin as u64), splat(key), (extra as f64 + INTEGER_IN_LOW_BITS).splat());
        let (keys, rests, extras) = (self.keys.as_mut_ptr(), self.rests.as_mut_ptr(), self.extras.as_mut_ptr());
        let (count, mut i) = (self.count, 0);
        while i < columns.len() {
            // SAFETY: the first of the two items is within the room.
            unsafe {
                simd::store(rests.add(count + i), f64::sub(pair(columns, i), origin));
                simd::store(keys.add(count + i), key);
                simd::store(extras.add(count + i), extra);
            }
            i += 2;
        }
        self.count += columns.len();
    }

    /// Moves each item to its first destination on an axis, among the keys `within` the band.
    #[inline(never)]
    pub fn advance(&mut self, map: &AxisMap, within: &Range<u64>) {
        let Some(Ramp { scale, to_first, to_end }) = Ramp::of(map) else {
            for i in 0..self.count {
                let (column, base) =
                    (self.rests[i] as usize, f64::from_bits(self.keys[i]) as i64 * map.dst_size as i64);
                let (first, extra) = map.keys_within(column / map.src_pitch, base, within);
                (self.keys[i], self.rests[i]) = ((first as i64 as f64).to_bits(), (column % map.src_pitch) as f64);
                self.extras[i] = extra as f64 + INTEGER_IN_LOW_BITS;
            }
            return;
        };
        let (keys, rests, extras) = (self.keys.as_mut_ptr(), self.rests.as_mut_ptr(), self.extras.as_mut_ptr());
        let (zeros, is_innermost, has_extras) = (simd::zeros(), map.src_pitch == 1, map.fan > 1);
        let (pitch, size) = (map.src_pitch as f64, splat(map.dst_size as u64));
        let (inverse, half, pitch) = ((1.0 / pitch).splat(), (0.5 / pitch).splat(), pitch.splat());
        let (scale, to_first, to_end) = (scale.splat(), to_first.splat(), to_end.splat());
        let (start, end, count, mut i) = (splat(within.start), splat(within.end), self.count, 0);
        while i < count {
            // SAFETY: the first of the two items exists.
            unsafe {
                let (mut place, base) = (simd::load(rests.add(i)), f64::mul(simd::load(keys.add(i)), size));
                let mut rest = zeros;
                if !is_innermost {
                    (rest, place) = (place, floor(f64::add(f64::mul(place, inverse), half)));
                    rest = f64::sub(rest, f64::mul(place, pitch));
                }
                simd::store(rests.add(i), rest);
                let scaled = f64::mul(place, scale);
                let from = max(start, f64::add(base, max(zeros, floor(f64::add(scaled, to_first)))));
                let to = min(end, f64::add(base, min(size, floor(f64::add(scaled, to_end)))));
                simd::store(keys.add(i), max(simd::and(f64::at_most(to, from), end), from));
                if has_extras {
                    let extra = f64::add(f64::sub(to, from), (INTEGER_IN_LOW_BITS - 1.0).splat());
                    simd::store(extras.add(i), max(INTEGER_IN_LOW_BITS.splat(), extra));
                }
            }
            i += 2;
        }
    }

    /// Adds an item for each extra destination on an axis. A branch on their number could not be predicted, so as many
    /// are written as any item can have, and the next item's overwrite those that were too many.
    #[inline(never)]
    pub fn add_extras(&mut self, map: &AxisMap, within: &Range<u64>) {
        let (count, fan) = (self.count, map.fan_within(within));
        if fan == 1 {
            return;
        }
        assert!(count <= self.room / fan);
        let (keys, values) = (self.keys.as_mut_ptr().cast::<f64>(), self.values.as_mut_ptr());
        let (rests, extras, step, mut next) = (self.rests.as_mut_ptr(), self.extras.as_ptr(), map.step as f64, count);
        for i in 0..count {
            // SAFETY: each item adds fewer than `fan`, for which there is room.
            unsafe {
                let (mut key, value, rest) = (*keys.add(i), *values.add(i), *rests.add(i));
                let (mut to, end) = (next, next + fan - 1);
                loop {
                    key += step;
                    (*keys.add(to), *values.add(to), *rests.add(to)) = (key, value, rest);
                    to += 1;
                    if to == end {
                        break;
                    }
                }
                let extra = extras.add(i).read().to_bits() as u32 as usize;
                debug_assert!(extra < fan);
                next += extra.min(fan - 1);
            }
        }
        self.count = next;
    }

    /// Adds to each key its channel, which is the rest, and makes it an integer that counts from the first of the
    /// band's `cells`. Returns the number of items.
    #[inline(never)]
    pub fn arrive(self, channels: usize, cells: &Range<u64>) -> usize {
        let (low_bits, keys, rests) = (INTEGER_IN_LOW_BITS.splat(), self.keys.as_mut_ptr(), self.rests.as_ptr());
        let (channels, end, shift) = (splat(channels as u64), splat(cells.end), f64::sub(low_bits, splat(cells.start)));
        let mut i = 0;
        while i < self.count {
            // SAFETY: the first of the two items exists.
            unsafe {
                let cell = f64::add(f64::mul(simd::load(keys.add(i)), channels), simd::load(rests.add(i)));
                simd::store(keys.add(i), simd::xor(f64::add(min(end, cell), shift), low_bits));
            }
            i += 2;
        }
        self.count
    }
}
