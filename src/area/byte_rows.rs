//! The first pass on unsigned bytes: the weighted sum of each column of some rows, sixteen columns a round.
//!
//! ```text
//! for each column:
//!     line[column] = head * first[column] + whole * sum(row[column] for the rows between) + tail * last[column]
//! ```
//!
//! Where alpha weights the colours, each colour is first multiplied by its alpha, and alpha by `OPAQUE`. Rows that turn
//! out to be opaque are summed as they are, which gives the same but for that factor.

use super::srgb;
use super::sums::{MOST_ROWS, Rows};
use crate::simd::instructions::*;
use crate::simd::{self, Vector};

pub const OPAQUE: f64 = 255.0;
const ROUND: usize = 16;

/// What the channels of a pixel mean.
#[derive(Clone, Copy)]
pub struct Pixels {
    pub channels: usize,
    /// Whether the last channel is alpha.
    pub has_alpha: bool,
    /// Whether that weights the others, of which there are then one or three.
    pub is_weighted: bool,
    /// Whether colours are sRGB, to be averaged as light.
    pub is_linear: bool,
}

impl Pixels {
    pub fn plain(channels: usize) -> Self {
        Self { channels, has_alpha: false, is_weighted: false, is_linear: false }
    }

    /// Ones in each byte that is a weight.
    #[inline(always)]
    fn alpha_bytes(self) -> Vector {
        u32x4_splat(match (self.is_weighted, self.channels) {
            (false, _) => 0,
            (true, 2) => 0xff00_ff00,
            (true, _) => 0xff00_0000,
        })
    }
}

/// A `SumRows`, for which `cells` are just these rows.
#[inline(never)]
pub fn sum(cells: &[u8], rows: &Rows, pixels: Pixels, line: &mut [f64]) -> f64 {
    assert!(cells.len() == rows.cover.count as usize * line.len() && (1..=MOST_ROWS).contains(&rows.cover.count));
    let [head, tail] = rows.cover.edges;
    // Weights are multiplied as 16 signed bits, and weighted colours summed in 32.
    let greatest = if pixels.is_weighted { head + tail + rows.whole * rows.between() as f64 } else { rows.whole };
    if pixels.is_linear || line.len() < ROUND || greatest > f64::from(i16::MAX) {
        one_by_one(cells, rows, pixels, line);
        return 1.0;
    }
    // The halves of a single row's weight need not be whole.
    let weights = [head as i32, (head + tail) as i32 - head as i32, rows.whole as i32];
    let stack = Stack { cells, between: rows.between(), weights, alpha_bytes: pixels.alpha_bytes() };
    // SAFETY: the lengths were checked above.
    unsafe {
        if stack.sum_if_opaque(line) {
            return if pixels.is_weighted { OPAQUE } else { 1.0 };
        }
        stack.sum_weighted(pixels.channels, line);
    }
    1.0
}

/// The safety of each method: `cells` are one or more rows as long as `line`, which has at least a round, and all but
/// the first and the last are `between`.
struct Stack<'a> {
    cells: &'a [u8],
    between: usize,
    /// Of the first row, the last, and each between.
    weights: [i32; 3],
    alpha_bytes: Vector,
}

impl Stack<'_> {
    /// Gives up at the first weight that is not opaque.
    ///
    /// # Safety
    /// See `Stack`.
    #[inline(never)]
    unsafe fn sum_if_opaque(&self, line: &mut [f64]) -> bool {
        let (&Self { cells, between, weights: [head, tail, whole], alpha_bytes }, len) = (self, line.len());
        let (edges, whole, zeros) = (i32x4_splat(head | tail << 16), i32x4_splat(whole), i32x4_splat(0));
        let mut column = 0;
        // SAFETY: the caller's promise. The last round overlaps the one before it.
        unsafe {
            loop {
                let mut row = cells.as_ptr().add(column);
                let (first, last) = (simd::load(row), simd::load(row.add(cells.len() - len)));
                let (mut common, mut low, mut high) = (simd::and(first, last), zeros, zeros);
                let end = row.add(between * len);
                while row != end {
                    row = row.add(len);
                    let bytes = simd::load(row);
                    common = simd::and(common, bytes);
                    low = i16x8_add(low, u16x8_extend_low_u8x16(bytes));
                    high = i16x8_add(high, u16x8_extend_high_u8x16(bytes));
                }
                if simd::any(simd::and_not(alpha_bytes, common)) {
                    return false;
                }
                let to = line.as_mut_ptr().add(column);
                macro_rules! write_eight {
                    ($at:literal, $pairs:expr, $between:expr) => {{
                        let (pairs, between) = ($pairs, $between);
                        let weigh =
                            |pairs, between| i32x4_add(i32x4_dot_i16x8(pairs, edges), i32x4_dot_i16x8(between, whole));
                        write(to.add($at), weigh(u16x8_extend_low_u8x16(pairs), u32x4_extend_low_u16x8(between)));
                        write(to.add($at + 4), weigh(u16x8_extend_high_u8x16(pairs), u32x4_extend_high_u16x8(between)));
                    }};
                }
                let pairs = i8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(first, last);
                write_eight!(0, pairs, low);
                let pairs = i8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(first, last);
                write_eight!(8, pairs, high);
                if column == len - ROUND {
                    return true;
                }
                column = (column + ROUND).min(len - ROUND);
            }
        }
    }

    /// # Safety
    /// See `Stack`.
    #[inline(never)]
    unsafe fn sum_weighted(&self, channels: usize, line: &mut [f64]) {
        let (&Self { cells, between, weights: [head, tail, whole], alpha_bytes }, len) = (self, line.len());
        // Takes the alpha of each of the first eight bytes to a 16-bit lane.
        let low_alphas = match channels {
            2 => simd::vector(0xff07_ff07_ff05_ff05_ff03_ff03_ff01_ff01),
            _ => simd::vector(0xff07_ff07_ff07_ff07_ff03_ff03_ff03_ff03),
        };
        let high_alphas = i16x8_add(low_alphas, i16x8_splat(8));
        macro_rules! products {
            ($row:expr) => {{
                let bytes = simd::load($row);
                let colours = simd::or(bytes, alpha_bytes);
                let low = i16x8_mul(u16x8_extend_low_u8x16(colours), u8x16_swizzle(bytes, low_alphas));
                let high = i16x8_mul(u16x8_extend_high_u8x16(colours), u8x16_swizzle(bytes, high_alphas));
                [
                    u32x4_extend_low_u16x8(low),
                    u32x4_extend_high_u16x8(low),
                    u32x4_extend_low_u16x8(high),
                    u32x4_extend_high_u16x8(high),
                ]
            }};
        }
        let (head, tail, whole, zeros) = (i32x4_splat(head), i32x4_splat(tail), i32x4_splat(whole), i32x4_splat(0));
        let mut column = 0;
        // SAFETY: the caller's promise. The last round overlaps the one before it by whole pixels.
        unsafe {
            loop {
                let (top, mut sums) = (cells.as_ptr().add(column), [zeros, zeros, zeros, zeros]);
                let (mut row, end) = (top, top.add(between * len));
                while row != end {
                    row = row.add(len);
                    sums = add(sums, products!(row));
                }
                sums = add(times(sums, whole), times(products!(top), head));
                let [a, b, c, d] = add(sums, times(products!(top.add(cells.len() - len)), tail));
                let to = line.as_mut_ptr().add(column);
                write(to, a);
                write(to.add(4), b);
                write(to.add(8), c);
                write(to.add(12), d);
                if column == len - ROUND {
                    return;
                }
                column = (column + ROUND).min(len - ROUND);
            }
        }
    }
}

/// The fallback, and the way of linear light, whose table no vector can look up.
#[inline(never)]
fn one_by_one(cells: &[u8], rows: &Rows, pixels: Pixels, line: &mut [f64]) {
    let (len, [head, tail], last) = (line.len(), rows.cover.edges, cells.len() - line.len());
    let mut to_alpha = 0;
    for (column, sum) in line.iter_mut().enumerate() {
        to_alpha = if to_alpha == 0 { pixels.channels } else { to_alpha } - 1;
        let is_alpha = pixels.has_alpha && to_alpha == 0;
        let value = |at: usize| {
            let byte = cells[at];
            let level = if pixels.is_linear && !is_alpha { srgb::LIGHT[usize::from(byte)] } else { byte.into() };
            let weight = if is_alpha { OPAQUE as u8 } else { cells[at + to_alpha] };
            i32::from(level) * if pixels.is_weighted { weight.into() } else { 1 }
        };
        let between: i32 = (1..rows.between() + 1).map(|row| value(row * len + column)).sum();
        *sum =
            head * f64::from(value(column)) + tail * f64::from(value(last + column)) + rows.whole * f64::from(between);
    }
}

#[inline(always)]
fn add(a: [Vector; 4], b: [Vector; 4]) -> [Vector; 4] {
    [i32x4_add(a[0], b[0]), i32x4_add(a[1], b[1]), i32x4_add(a[2], b[2]), i32x4_add(a[3], b[3])]
}

#[inline(always)]
fn times([a, b, c, d]: [Vector; 4], weight: Vector) -> [Vector; 4] {
    [i32x4_mul(a, weight), i32x4_mul(b, weight), i32x4_mul(c, weight), i32x4_mul(d, weight)]
}

/// # Safety
/// Four cells are writable.
#[inline(always)]
unsafe fn write(to: *mut f64, sums: Vector) {
    // SAFETY: the caller's promise.
    unsafe {
        simd::store(to, f64x2_convert_low_i32x4(sums));
        simd::store(to.add(2), f64x2_convert_low_i32x4(i64x2_shuffle::<1, 1>(sums, sums)));
    }
}
