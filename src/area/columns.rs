//! The second pass: from the sum of each column to the sum of each output.
//!
//! ```text
//! for each output, for each channel:
//!     sums[output] = head * line[first] + whole * sum(line[first + 1..last]) + tail * line[last]
//! ```

use super::covers::{Cover, Covers};
use crate::simd::instructions::{f64x2_add, f64x2_extract_lane, f64x2_mul, f64x2_splat};
use crate::simd::{self, Vector};

/// Channels go four at a time, so narrower pixels read and write up to this many cells past their end.
pub const SLACK: usize = 4;

/// From this many cells on, a cover is summed in blocks.
const LONG: u32 = 32;
/// Short enough, and few enough in a tile, that float64 keeps twelve digits.
const BLOCK: usize = 512;

type Four = [Vector; 2];

#[derive(Clone, Copy)]
pub struct Columns<'a> {
    /// They lie inside the row.
    covers: Covers<'a>,
    channels: usize,
    /// Whether all covers have from 1 to `LONG` cells.
    are_short: bool,
}

impl<'a> Columns<'a> {
    pub fn new(covers: Covers<'a>, channels: usize) -> Self {
        let mut are_short = true;
        for cover in covers.list {
            assert!(u64::from(cover.first) + u64::from(cover.count) <= covers.cells as u64);
            are_short &= cover.count.wrapping_sub(1) < LONG;
        }
        Self { covers, channels, are_short }
    }

    pub fn line_len(&self) -> usize {
        self.covers.cells * self.channels + SLACK
    }

    /// A line without its slack.
    pub fn cells_of<'l>(&self, line: &'l mut [f64]) -> &'l mut [f64] {
        &mut line[..self.covers.cells * self.channels]
    }

    pub fn sums_len(&self) -> usize {
        self.covers.list.len() * self.channels
    }

    /// Writes `factor` times each output's sum.
    pub fn sum(&self, line: &[f64], factor: f64, sums: &mut [f64]) {
        assert!(line.len() >= self.line_len() && sums.len() >= self.sums_len() + SLACK);
        // The last pieces of a window may be empty, and a tile may have no others.
        if self.covers.cells == 0 {
            return sums[..self.sums_len()].fill(0.0);
        }
        let mut channel = 0;
        loop {
            let (line, sums) = (line[channel..].as_ptr(), sums[channel..].as_mut_ptr());
            // SAFETY: four cells from this channel of any pixel lie inside the lengths that were checked.
            unsafe {
                match (self.are_short, self.channels) {
                    (true, 1) => self.of_cells(line, factor, sums),
                    (true, _) => self.of_pixels(line, factor, sums),
                    (false, _) => self.in_blocks(line, factor, sums),
                }
            }
            if channel + 4 >= self.channels {
                return;
            }
            channel = (channel + 4).min(self.channels - 4);
        }
    }

    /// # Safety
    /// `line` has a cell for each column, and `sums` for each output. No cover is empty.
    #[inline(never)]
    unsafe fn of_cells(&self, line: *const f64, factor: f64, mut sums: *mut f64) {
        let whole = self.covers.whole;
        for &Cover { first, count, edges: [head, tail] } in self.covers.list {
            // SAFETY: the cover lies inside the row.
            unsafe {
                let (first, mut between) = (line.add(first as usize), 0.0);
                let (last, mut cell) = (first.add(count as usize - 1), first.add(1));
                while cell < last {
                    between += *cell;
                    cell = cell.add(1);
                }
                *sums = (head * *first + tail * *last + whole * between) * factor;
                sums = sums.add(1);
            }
        }
    }

    /// # Safety
    /// Four cells can be read at each pixel of `line`, and written at each of `sums`. No cover is empty.
    #[inline(never)]
    unsafe fn of_pixels(&self, line: *const f64, factor: f64, mut sums: *mut f64) {
        let (step, whole, factor) = (self.channels, f64x2_splat(self.covers.whole), f64x2_splat(factor));
        for cover in self.covers.list {
            // SAFETY: the cover lies inside the row.
            unsafe {
                let (first, mut between) = (line.add(cover.first as usize * step), [f64x2_splat(0.0); 2]);
                let (last, mut pixel) = (first.add((cover.count as usize - 1) * step), first.wrapping_add(step));
                while pixel < last {
                    between = add(between, load(pixel));
                    pixel = pixel.add(step);
                }
                store(sums, times(weigh(cover, first, last, times(between, whole)), factor));
                sums = sums.add(step);
            }
        }
    }

    /// # Safety
    /// Four cells can be read at each pixel of `line`, and written at each of `sums`.
    #[inline(never)]
    unsafe fn in_blocks(&self, line: *const f64, factor: f64, mut sums: *mut f64) {
        let (channels, zeros) = (self.channels, [f64x2_splat(0.0); 2]);
        // Four adjacent cells of a single channel go as one pixel.
        let (step, at_once) = if channels == 1 { (4, 4) } else { (channels, 1) };
        for cover in self.covers.list {
            let (count, mut total) = (cover.count as usize, zeros);
            // SAFETY: the cover lies inside the row.
            unsafe {
                if count > 0 {
                    let first = line.add(cover.first as usize * channels);
                    let (last, mut pixel) = (first.add((count - 1) * channels), first.wrapping_add(channels));
                    let mut rounds = count.saturating_sub(2) / at_once;
                    while rounds > 0 {
                        let (end, mut block) = (pixel.add(rounds.min(BLOCK) * step), zeros);
                        while pixel != end {
                            block = add(block, load(pixel));
                            pixel = pixel.add(step);
                        }
                        (total, rounds) = (add(total, block), rounds.saturating_sub(BLOCK));
                    }
                    if channels == 1 {
                        let pair = f64x2_add(total[0], total[1]);
                        let mut sum = f64x2_extract_lane::<0>(pair) + f64x2_extract_lane::<1>(pair);
                        while pixel < last {
                            (sum, pixel) = (sum + *pixel, pixel.add(1));
                        }
                        total[0] = f64x2_splat(sum);
                    }
                    total = weigh(cover, first, last, times(total, f64x2_splat(self.covers.whole)));
                }
                store(sums, times(total, f64x2_splat(factor)));
                sums = sums.add(channels);
            }
        }
    }
}

/// Adds the two ends of a cover to what lies between them.
///
/// # Safety
/// Four cells are readable at each end.
#[inline(always)]
unsafe fn weigh(cover: &Cover, first: *const f64, last: *const f64, between: Four) -> Four {
    let (head, tail) = (f64x2_splat(cover.edges[0]), f64x2_splat(cover.edges[1]));
    // SAFETY: the caller's promise.
    unsafe { add(add(times(load(first), head), times(load(last), tail)), between) }
}

/// # Safety
/// Four cells are readable.
#[inline(always)]
unsafe fn load(from: *const f64) -> Four {
    // SAFETY: the caller's promise.
    unsafe { [simd::load(from), simd::load(from.add(2))] }
}

/// # Safety
/// Four cells are writable.
#[inline(always)]
unsafe fn store(to: *mut f64, [low, high]: Four) {
    // SAFETY: the caller's promise.
    unsafe {
        simd::store(to, low);
        simd::store(to.add(2), high);
    }
}

#[inline(always)]
fn add(a: Four, b: Four) -> Four {
    [f64x2_add(a[0], b[0]), f64x2_add(a[1], b[1])]
}

#[inline(always)]
fn times([low, high]: Four, factor: Vector) -> Four {
    [f64x2_mul(low, factor), f64x2_mul(high, factor)]
}
