//! The first pass on unsigned bytes: the weighted sum of each column of some rows, in integer lanes.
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
const VECTOR: usize = 16;
/// A cache line, which is then read once even where rows share their place in the cache.
const ROUND: usize = 4 * VECTOR;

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
    assert!(line.len().is_multiple_of(pixels.channels));
    let ([head, tail], between) = (rows.cover.edges, rows.between());
    // Weights are multiplied as 16 signed bits, and weighted colours are summed in 32.
    let fits = |weight: f64| weight <= f64::from(i16::MAX);
    // SAFETY: the lengths were checked above.
    unsafe {
        if !pixels.is_linear && line.len() >= ROUND && fits(rows.whole) {
            // The halves of a single row's weight need not be whole.
            let weights = [head as i32, (head + tail) as i32 - head as i32, rows.whole as i32];
            let stack = Stack { cells, between, weights };
            if stack.sum_if_opaque(pixels.alpha_bytes(), line) {
                return if pixels.is_weighted { OPAQUE } else { 1.0 };
            }
            if pixels.channels == 4 && fits(head + tail + rows.whole * between as f64) {
                stack.sum_rgba(line);
                return 1.0;
            }
        }
        one_by_one(cells, rows, pixels, line);
    }
    1.0
}

/// The safety of each method: `cells` are one or more rows as long as `line`, which has at least a round, and all but
/// the first and the last are `between`. A last round overlaps the one before it.
struct Stack<'a> {
    cells: &'a [u8],
    between: usize,
    /// Of the first row, the last, and each between.
    weights: [i32; 3],
}

impl Stack<'_> {
    /// Gives up at the first round in which one of `alpha_bytes` is not opaque.
    ///
    /// # Safety
    /// See `Stack`.
    #[inline(never)]
    unsafe fn sum_if_opaque(&self, alpha_bytes: Vector, line: &mut [f64]) -> bool {
        let (&Self { cells, between, weights: [head, tail, whole] }, len) = (self, line.len());
        let (edges, whole, zeros) = (i32x4_splat(head | tail << 16), i32x4_splat(whole), i32x4_splat(0));
        let mut column = 0;
        // SAFETY: the caller's promise.
        unsafe {
            loop {
                let top = cells.as_ptr().add(column);
                let (mut row, end, mut common) = (top, top.add(between * len), alpha_bytes);
                // For each vector of the round: the sums of its 16-bit lanes, which wrap, and of their high bytes.
                let [mut a, mut b, mut c, mut d] = [[zeros, zeros], [zeros, zeros], [zeros, zeros], [zeros, zeros]];
                while row != end {
                    row = row.add(len);
                    macro_rules! take {
                        ($($sums:ident at $offset:literal),*) => {$(
                            let bytes = simd::load(row.add($offset));
                            common = simd::and(common, bytes);
                            $sums = [i16x8_add($sums[0], bytes), i16x8_add($sums[1], u16x8_shr(bytes, 8))];
                        )*};
                    }
                    take!(a at 0, b at 16, c at 32, d at 48);
                }
                let (mut from, mut to) = (top, line.as_mut_ptr().add(column));
                for &[both, odd] in &[a, b, c, d] {
                    let even = i16x8_sub(both, i16x8_shl(odd, 8));
                    let (first, last) = (simd::load(from), simd::load(from.add(cells.len() - len)));
                    common = simd::and(common, simd::and(first, last));
                    macro_rules! write_eight {
                        ($to:expr, $pairs:expr, $between:expr) => {{
                            let (pairs, between) = ($pairs, $between);
                            let weigh = |pairs, between| {
                                i32x4_add(i32x4_dot_i16x8(pairs, edges), i32x4_dot_i16x8(between, whole))
                            };
                            let low = weigh(u16x8_extend_low_u8x16(pairs), u32x4_extend_low_u16x8(between));
                            let high = weigh(u16x8_extend_high_u8x16(pairs), u32x4_extend_high_u16x8(between));
                            write_pairs($to, low, 2);
                            write_pairs($to.add(4), high, 2);
                        }};
                    }
                    write_eight!(
                        to,
                        i8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(first, last),
                        i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(even, odd)
                    );
                    write_eight!(
                        to.add(8),
                        i8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(first, last),
                        i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(even, odd)
                    );
                    (from, to) = (from.add(VECTOR), to.add(VECTOR));
                }
                if simd::any(simd::and_not(alpha_bytes, common)) {
                    return false;
                }
                if column == len - ROUND {
                    return true;
                }
                column = (column + ROUND).min(len - ROUND);
            }
        }
    }

    /// Goes four pixels at a time, with a vector of sums for each channel.
    ///
    /// # Safety
    /// See `Stack`.
    #[inline(never)]
    unsafe fn sum_rgba(&self, line: &mut [f64]) {
        let (&Self { cells, between, weights: [head, tail, whole] }, len) = (self, line.len());
        let (zeros, low_bytes) = (i32x4_splat(0), i16x8_splat(0xff));
        let (head, tail, whole) = (i32x4_splat(head), i32x4_splat(tail), i32x4_splat(whole));
        let mut column = 0;
        // SAFETY: the caller's promise.
        unsafe {
            macro_rules! products {
                ($row:expr) => {{
                    let pixels = simd::load($row);
                    let (red_blue, green_alpha) = (simd::and(pixels, low_bytes), u16x8_shr(pixels, 8));
                    // The other half of each lane is 0, so a dot product picks one channel.
                    let alpha = u32x4_shr(pixels, 24);
                    let blue = i32x4_dot_i16x8(red_blue, i32x4_shl(alpha, 16));
                    [i32x4_dot_i16x8(red_blue, alpha), i32x4_dot_i16x8(green_alpha, alpha), blue, alpha]
                }};
            }
            loop {
                let (top, mut sums) = (cells.as_ptr().add(column), [zeros, zeros, zeros, zeros]);
                let (mut row, end) = (top, top.add(between * len));
                while row != end {
                    row = row.add(len);
                    sums = add(sums, products!(row));
                }
                sums = add(times(sums, whole), times(products!(top), head));
                let [red, green, blue, alpha] = add(sums, times(products!(top.add(cells.len() - len)), tail));
                let (alpha, to) = (i32x4_sub(i32x4_shl(alpha, 8), alpha), line.as_mut_ptr().add(column));
                write_pairs(to, i32x4_shuffle::<0, 4, 1, 5>(red, green), 4);
                write_pairs(to.add(2), i32x4_shuffle::<0, 4, 1, 5>(blue, alpha), 4);
                write_pairs(to.add(8), i32x4_shuffle::<2, 6, 3, 7>(red, green), 4);
                write_pairs(to.add(10), i32x4_shuffle::<2, 6, 3, 7>(blue, alpha), 4);
                if column == len - VECTOR {
                    return;
                }
                column = (column + VECTOR).min(len - VECTOR);
            }
        }
    }
}

/// The fallback, and the way of linear light, whose table no vector can look up.
///
/// # Safety
/// `cells` are these rows, each of the whole pixels that `line` has.
#[inline(never)]
unsafe fn one_by_one(cells: &[u8], rows: &Rows, pixels: Pixels, line: &mut [f64]) {
    let (len, [head, tail], between) = (line.len(), rows.cover.edges, rows.between());
    for channel in 0..pixels.channels {
        let to_alpha = pixels.channels - 1 - channel;
        let is_alpha = pixels.has_alpha && to_alpha == 0;
        let decodes = pixels.is_linear && !is_alpha;
        // A weight is the pixel's alpha, or else a constant.
        let constant = if pixels.is_weighted { u8::from(is_alpha) * OPAQUE as u8 } else { 1 };
        let of_alpha = if constant == 0 { u8::MAX } else { 0 };
        let mut column = channel;
        // SAFETY: the caller's promise.
        unsafe {
            macro_rules! value {
                ($at:expr) => {{
                    let level = if decodes { srgb::LIGHT[usize::from(*$at)] } else { u16::from(*$at) };
                    i32::from(level) * i32::from(*$at.add(to_alpha) & of_alpha | constant)
                }};
            }
            while column < len {
                let top = cells.as_ptr().add(column);
                let (mut row, end, last, mut sum) = (top, top.add(between * len), top.add(cells.len() - len), 0);
                while row != end {
                    row = row.add(len);
                    sum += value!(row);
                }
                line[column] =
                    head * f64::from(value!(top)) + tail * f64::from(value!(last)) + rows.whole * f64::from(sum);
                column += pixels.channels;
            }
        }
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

/// Writes two sums at `to`, and the other two `gap` cells further on.
///
/// # Safety
/// Those cells are writable.
#[inline(always)]
unsafe fn write_pairs(to: *mut f64, sums: Vector, gap: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        simd::store(to, f64x2_convert_low_i32x4(sums));
        simd::store(to.add(gap), f64x2_convert_low_i32x4(i64x2_shuffle::<1, 1>(sums, sums)));
    }
}
