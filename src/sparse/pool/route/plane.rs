//! Routes the commonest case more quickly than items.rs: entries of one plane of two axes, with positions that float32
//! holds. It takes four entries at a time through both axes, and keeps only the items that have a destination.
//!
//! ```text
//! for each entry at (y, x):
//!     for row in destinations(y), column in destinations(x):
//!         item(key = row · width + column, value)
//! ```

use crate::geometry::Sliding;
use crate::simd::instructions::{f32x4_floor as floor, f32x4_pmax, f32x4_pmin, i32x4_lt, i32x4_mul};
use crate::simd::{self, Element, Float, Vector, swizzle, to_front, vector};
use crate::sparse::windows::{AxisMap, Ramp};
use std::ops::Range;

/// A store may reach this many items past the last.
pub const SLACK: usize = 4;

/// Below these, float32 divides positions exactly, and finds the windows of a place by multiplying.
const MOST_POSITIONS: usize = 1 << 23;
const MOST_PLACES: usize = 1 << 19;

pub struct Plane {
    down: Lanes,
    along: Lanes,
    /// The most destinations of an entry on each axis.
    fans: [usize; 2],
    channels: usize,
    /// The column of the plane's first cell.
    origin: usize,
    /// The positions from one line to the next.
    src_pitch: usize,
    dst_pitch: usize,
}

/// The `Ramp` of an axis in four lanes, and the ends of the range of destinations that count.
#[derive(Clone, Copy)]
struct Lanes([Vector; 5]);

impl Lanes {
    #[inline(never)]
    fn new(map: &AxisMap, within: Range<usize>) -> Option<Self> {
        let Sliding { kernel, stride, pad_start, .. } = map.axis.windows;
        let is_short = (map.src_size + pad_start).max(kernel).max(stride).max(map.dst_size) < MOST_PLACES;
        let Ramp { scale, to_first, to_end } = Ramp::of(map).filter(|_| is_short && map.axis.is_regular())?;
        Some(Self([scale, to_first, to_end, within.start as f64, within.end as f64].map(f32::constant)))
    }

    /// The first destination of each place, counted from the start of the range, and how many it has.
    #[inline(always)]
    fn destinations(&self, places: Vector) -> [Vector; 2] {
        let [scale, to_first, to_end, start, end] = self.0;
        let scaled = f32::mul(places, scale);
        let first = f32x4_pmax(start, floor(f32::add(scaled, to_first)));
        [f32::sub(first, start), f32::sub(f32x4_pmin(end, floor(f32::add(scaled, to_end))), first)]
    }
}

/// For whole numbers from 0 to `MOST_POSITIONS`.
#[inline(always)]
fn to_integers(floats: Vector) -> Vector {
    let low_bits = (MOST_POSITIONS as f32).splat();
    simd::xor(f32::add(floats, low_bits), low_bits)
}

/// The quotients and the remainders.
#[inline(always)]
fn divide(positions: Vector, pitch: Vector) -> [Vector; 2] {
    let places = floor(f32::div(positions, pitch));
    [places, f32::sub(positions, f32::mul(places, pitch))]
}

impl Plane {
    /// The band has these `lines`, which are places on `down`. None if float32 cannot find the destinations.
    pub fn new(down: &AxisMap, along: &AxisMap, channels: usize, origin: usize, lines: Range<u64>) -> Option<Self> {
        let (src_pitch, dst_pitch) = (down.src_pitch, down.dst_pitch);
        if src_pitch.max(dst_pitch) >= MOST_POSITIONS || (lines.end - lines.start) * dst_pitch as u64 > i32::MAX as u64
        {
            return None;
        }
        let fans = [down.fan_within(&lines), along.fan];
        let (down, along) =
            (Lanes::new(down, lines.start as usize..lines.end as usize)?, Lanes::new(along, 0..along.dst_size)?);
        Some(Self { down, along, fans, channels, origin, src_pitch, dst_pitch })
    }

    /// Writes the items of some entries, and returns how many they are. None if the entries lie too far apart, or are
    /// fewer than four.
    #[inline(never)]
    pub fn route(&self, columns: &[u32], values: &[f64], keys: &mut [u64], to: &mut [f64]) -> Option<usize> {
        let Self { down, along, fans: [fan_down, fan_along], channels, src_pitch, dst_pitch, .. } = *self;
        let last = columns.len().checked_sub(4)?;
        // Positions count from the first entry's line, which keeps them small.
        let first_line = (columns[0] as usize - self.origin) / src_pitch;
        let origin = self.origin + first_line * src_pitch;
        if columns[last + 3] as usize - origin >= MOST_POSITIONS {
            return None;
        }
        let room = keys.len().min(to.len()).strict_sub(SLACK);
        assert!(values.len() == columns.len() && columns.len() <= room / fan_down / fan_along);
        let (keys, to, has_channels) = (keys.as_mut_ptr(), to.as_mut_ptr(), channels > 1);
        let [origin, line_step, step] = [origin, dst_pitch, channels].map(|n| simd::splat_i32(n as i32));
        let [first_line, src_pitch, channels] = [first_line, src_pitch, channels].map(|n| (n as f32).splat());
        let (one, mut next, mut count) = (1.0_f32.splat(), 0, 0);
        while next < columns.len() {
            // The last round goes back to have four entries, and gives those that are done no destination.
            let at = next.min(last);
            let is_done = i32x4_lt(vector(3 << 96 | 2 << 64 | 1 << 32), simd::splat_i32((next - at) as i32));
            // SAFETY: there are four entries from `at` on. The room was checked for all their items, and the slack.
            unsafe {
                let positions = simd::i32_to_f32(simd::sub_i32(simd::load(columns.as_ptr().add(at)), origin));
                let [y, rest] = divide(positions, src_pitch);
                let [x, channel] = if has_channels { divide(rest, channels) } else { [rest, simd::zeros()] };
                let ([row, lines], [column, in_line]) =
                    (down.destinations(f32::add(y, first_line)), along.destinations(x));
                let in_row = to_integers(f32::add(f32::mul(column, channels), channel));
                let mut line_keys = simd::add_i32(i32x4_mul(to_integers(row), line_step), in_row);
                // With their halves apart, four float64 take the same shuffle as their keys.
                let from = values.as_ptr().add(at);
                let [low, high] = simd::unzip::<f32>(simd::load(from), simd::load(from.add(2)));
                let mut lines = simd::and_not(lines, is_done);
                for _ in 0..fan_down {
                    let (mut own_keys, mut left) = (line_keys, simd::and(in_line, f32::less(simd::zeros(), lines)));
                    for _ in 0..fan_along {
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

/// Stores four items of 8 bytes, given their low and their high halves.
///
/// # Safety
/// Four items of 8 bytes are writable.
#[inline(always)]
unsafe fn store_halves<T>(to: *mut T, low: Vector, high: Vector) {
    let [first, second] = simd::zip::<f32>(low, high);
    // SAFETY: the two vectors are those four items.
    unsafe {
        simd::store(to, first);
        simd::store(to.add(2), second);
    }
}
