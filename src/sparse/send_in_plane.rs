//! What items.rs does, for the commonest case: entries of one plane of two axes, whose numbers float32 holds. It takes
//! four entries at a time through both axes, and keeps only the items that exist.
//!
//! ```text
//! for each entry at (y, x):
//!     for row in destinations(y), column in destinations(x):
//!         item(key = row · width + column, value)
//! ```

use super::axes::Way;
use super::compress::to_front;
use super::items::ramp;
use crate::simd::{self, Element, Float, Vector, floor_f32 as floor, swizzle, vector};
use std::ops::Range;

/// A store may reach this many items past the last.
pub const SLACK: usize = 4;

/// Below these, float32 divides positions exactly, and finds the windows of a place by multiplying.
const MOST_POSITIONS: usize = 1 << 23;
const MOST_PLACES: usize = 1 << 19;

pub struct Plane<'a> {
    pub ways: &'a [Way; 2],
    pub inner: usize,
    /// The column of its first cell.
    pub start: usize,
    /// The destinations on the first axis that lie in the band, which has them whole.
    pub lines: Range<usize>,
    /// The most of them that one entry has.
    pub most_lines: usize,
}

/// Finds the destinations of four places on one axis.
struct Ramp([Vector; 5]);

impl Ramp {
    #[inline(never)]
    fn new(way: &Way, within: Range<usize>) -> Option<Self> {
        let is_short =
            (way.src_size + way.axis.windows.pad_start).max(way.axis.windows.kernel).max(way.axis.windows.stride)
                < MOST_PLACES;
        let [scale, to_first, to_end] =
            ramp(way).filter(|_| is_short && way.axis.is_regular() && way.dst_size < MOST_PLACES)?;
        Some(Self([scale, to_first, to_end, within.start as f64, within.end as f64].map(f32::constant)))
    }

    /// The first, counted from the start of the range, and how many they are.
    #[inline(always)]
    fn destinations(&self, places: Vector) -> [Vector; 2] {
        let [scale, to_first, to_end, start, end] = self.0;
        let scaled = f32::mul(places, scale);
        let first = <f32 as Element>::max(start, floor(f32::add(scaled, to_first)));
        [f32::sub(first, start), f32::sub(<f32 as Float>::min(end, floor(f32::add(scaled, to_end))), first)]
    }
}

/// For whole numbers from 0 to `MOST_POSITIONS`.
#[inline(always)]
fn to_integers(floats: Vector) -> Vector {
    let low_bits = (MOST_POSITIONS as f32).splat();
    simd::xor(f32::add(floats, low_bits), low_bits)
}

#[inline(always)]
fn divide(positions: Vector, pitch: Vector) -> [Vector; 2] {
    let places = floor(f32::div(positions, pitch));
    [places, f32::sub(positions, f32::mul(places, pitch))]
}

impl Plane<'_> {
    /// Writes the items of some entries, with keys that count from the band's first cell, and returns how many they
    /// are. None if the numbers are too great, or the entries fewer than four.
    ///
    /// # Safety
    /// `keys` and `to` have room for every item that the entries can have, and for `SLACK` more.
    #[inline(never)]
    pub unsafe fn send(&self, columns: &[u32], values: &[f64], keys: *mut u64, to: *mut f64) -> Option<usize> {
        let ([down, along], inner, last) = (self.ways, self.inner, columns.len().checked_sub(4)?);
        let (rows, across) = (Ramp::new(down, self.lines.clone())?, Ramp::new(along, 0..along.dst_size)?);
        let first_line = (columns[0] as usize - self.start) / down.src_pitch;
        let origin = self.start + first_line * down.src_pitch;
        let is_small = (columns[last + 3] as usize - origin).max(down.src_pitch).max(down.dst_pitch) < MOST_POSITIONS;
        if !is_small || self.lines.len() > i32::MAX as usize / down.dst_pitch {
            return None;
        }
        assert!(values.len() == columns.len());
        let [first_line, src_pitch, channels] = [first_line, down.src_pitch, inner].map(|n| (n as f32).splat());
        let [origin, line_step, step] = [origin, down.dst_pitch, inner].map(|n| simd::splat_i32(n as i32));
        let (one, mut next, mut count) = (1.0_f32.splat(), 0, 0);
        while next < columns.len() {
            // The last four overlap those before them, whose lanes then have no destination.
            let at = next.min(last);
            let is_done = simd::less_i32(vector(3 << 96 | 2 << 64 | 1 << 32), simd::splat_i32((next - at) as i32));
            // SAFETY: four entries are there, and the rest is the caller's promise.
            unsafe {
                let positions = simd::i32_to_f32(simd::sub_i32(simd::load(columns.as_ptr().add(at)), origin));
                let [y, rest] = divide(positions, src_pitch);
                let [x, channel] = if inner > 1 { divide(rest, channels) } else { [rest, simd::zeros()] };
                let ([row, lines], [column, in_line]) =
                    (rows.destinations(f32::add(y, first_line)), across.destinations(x));
                let in_row = to_integers(f32::add(f32::mul(column, channels), channel));
                let mut line_keys = simd::add_i32(simd::mul_i32(to_integers(row), line_step), in_row);
                let from = values.as_ptr().add(at);
                let [low, high] = simd::unzip::<f32>(simd::load(from), simd::load(from.add(2)));
                let mut lines = simd::and_not(lines, is_done);
                for _ in 0..self.most_lines {
                    let (mut own_keys, mut left) = (line_keys, simd::and(in_line, f32::less(simd::zeros(), lines)));
                    for _ in 0..along.most {
                        let (shuffle, kept) = to_front(f32::less(simd::zeros(), left));
                        store_halves(keys.add(count), swizzle(own_keys, shuffle), simd::zeros());
                        store_halves(to.add(count), swizzle(low, shuffle), swizzle(high, shuffle));
                        (count, own_keys, left) =
                            (count + kept.count_ones() as usize, simd::add_i32(own_keys, step), f32::sub(left, one));
                    }
                    (line_keys, lines) = (simd::add_i32(line_keys, line_step), f32::sub(lines, one));
                }
            }
            next += 4;
        }
        Some(count)
    }
}

/// # Safety
/// Four items of 8 bytes are writable.
#[inline(always)]
unsafe fn store_halves<T>(to: *mut T, low: Vector, high: Vector) {
    let [first, second] = simd::zip::<f32>(low, high);
    // SAFETY: the caller's promise.
    unsafe {
        simd::store(to, first);
        simd::store(to.add(2), second);
    }
}
