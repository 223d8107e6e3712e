//! The mean and variance of sliding windows over unsigned bytes, a row at a time.
//!
//! Sums of integers are exact, so here rows and columns can be taken out of them again.
//!
//! ```text
//! for each row of results:
//!     columns += the rows that enter − the rows that leave        Σx and Σx² of each column
//!     totals = the running sum of columns
//!     window[i] = totals[i + kernel] − totals[i]
//! ```

use crate::dense::parts::elementwise::clear;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Pass, Plan, Span};
use crate::runtime::memory::Scratch;
use crate::simd::instructions::*;
use crate::simd::{self, Vector};

/// Each buffer has this many cells to spare, so that loops can end on a whole vector.
const SPARE: usize = 4;

pub fn fits(plan: &Plan, dtype: Dtype) -> bool {
    /// Up to here Σx fits float32, and Σx² 32 bits.
    const MOST_TAPS: f64 = (1 << 16) as f64;
    let [depth, height, width] = &plan.axes;
    let is_plain = |axis: &Axis| {
        axis.is_regular()
            && axis.windows.dilation == 1
            && axis.window(0).count.min(axis.window(axis.out_size - 1).count) > 0
    };
    dtype == Dtype::Uint8
        && depth.is_identity()
        && is_plain(height)
        && is_plain(width)
        && width.windows.stride == 1
        && plan.product(|axis| axis.windows.kernel) <= MOST_TAPS
}

/// For tiles whose results are up to `columns` wide, with `inner` channels.
pub fn scratch_bytes(plan: &Plan, columns: usize, inner: usize) -> u64 {
    let cells = (columns as u64 + plan.axes[2].windows.kernel as u64) * inner as u64 + SPARE as u64;
    2 * Scratch::room_for(8 * cells) + 5 * Scratch::room_for(4 * cells)
}

/// Writes the means, the variances and the standard deviations, of which any may be empty. The plan `fits`.
pub fn run(pass: &Pass, ddof: u8, x: &[u8], mut results: [&mut [f32]; 3], mut scratch: Scratch) {
    let ([_, height, width], inner) = (&pass.views, pass.inner);
    let (kernel, padding) = (width.axis.windows.kernel, width.first_tap().unwrap_or(0).unsigned_abs());
    let (src_row, dst_row, reach) = (width.src_len * inner, width.dst_len * inner, kernel * inner);
    // Σx is in the low half of each, and Σx² in the high one. The columns of the padding stay 0.
    let (columns, totals) =
        (scratch.take::<u64>(dst_row + reach + SPARE), scratch.take::<u64>(dst_row + reach + SPARE));
    let (cells, widths) = (scratch.take::<u8>(src_row + SPARE), scratch.take::<i32>(dst_row + SPARE));
    let mut row_results: [&mut [f32]; 3] = std::array::from_fn(|_| scratch.take(dst_row + SPARE));
    for (column, pixel) in widths[..dst_row].chunks_exact_mut(inner).enumerate() {
        pixel.fill(((column + kernel).min(padding + width.src_len) - column.max(padding)) as i32);
    }
    clear(&mut cells[src_row..]);
    clear(&mut totals[..inner]);

    let mut held = 0..0;
    for line in 0..pass.lines_before(2) {
        let Span { first, count } = height.taps(line % height.dst_len);
        let first = line / height.dst_len * height.src_len + first;
        if first >= held.end {
            clear(columns);
            held = first..first;
        }
        for (rows, sign) in [(held.start..first, -1), (held.end..first + count, 1)] {
            for row in rows {
                cells[..src_row].copy_from_slice(&x[row * src_row..][..src_row]);
                add_row(cells, sign, &mut columns[padding * inner..]);
            }
        }
        held = first..first + count;
        accumulate(&columns[..dst_row + reach - inner], inner, &mut totals[inner..]);
        finish([totals, &totals[reach..]], widths, count as i32, ddof, &mut row_results);
        for (result, row) in results.iter_mut().zip(&row_results).filter(|(result, _)| !result.is_empty()) {
            result[line * dst_row..][..dst_row].copy_from_slice(&row[..dst_row]);
        }
    }
}

#[inline(never)]
fn add_row(cells: &[u8], sign: i32, columns: &mut [u64]) {
    assert!(columns.len() >= cells.len());
    let (sign, mut i) = (i32x4_splat(sign), 0);
    while i < cells.len() - SPARE {
        // SAFETY: both have four cells from `i` on.
        unsafe {
            let (cells, to) = (simd::load_widened::<u8>(cells.as_ptr().add(i)), columns.as_mut_ptr().add(i));
            // The high half of each lane of `cells` is 0, so these are plain products.
            let signed = i32x4_dot_i16x8(cells, sign);
            let [low, high] = simd::zip::<u32>(signed, i32x4_dot_i16x8(cells, signed));
            simd::store(to, i32x4_add(simd::load(to), low));
            simd::store(to.add(2), i32x4_add(simd::load(to.add(2)), high));
        }
        i += 4;
    }
}

/// Writes the running sum of each channel. It may wrap, but the differences that windows take do not.
#[inline(never)]
fn accumulate(columns: &[u64], inner: usize, totals: &mut [u64]) {
    let totals = &mut totals[..columns.len()];
    for mut i in 0..inner {
        let mut total = 0_u64;
        while i < columns.len() {
            total = total.wrapping_add(columns[i]);
            totals[i] = total;
            i += inner;
        }
    }
}

/// Each window lies between an entry of `before` and one of `after`, and has its entry of `widths` times `rows` cells.
#[inline(never)]
fn finish([before, after]: [&[u64]; 2], widths: &[i32], rows: i32, ddof: u8, results: &mut [&mut [f32]; 3]) {
    assert!(before.len().min(after.len()) >= widths.len() && results.iter().all(|row| row.len() == widths.len()));
    let (rows, ddof) = (i32x4_splat(rows), f32x4_splat(ddof.into()));
    // Adding this leaves the nearest whole number in the low bits.
    let rounder = f32x4_splat((3 << 22) as f32);
    let ([means, variances, stds], mut i) = (results.each_mut().map(|row| row.as_mut_ptr()), 0);
    while i < widths.len() - SPARE {
        // SAFETY: all have four cells from `i` on.
        unsafe {
            let pair =
                |i| -> Vector { i64x2_sub(simd::load(after.as_ptr().add(i)), simd::load(before.as_ptr().add(i))) };
            let [sums, squares] = simd::unzip::<u32>(pair(i), pair(i + 2));
            let counts = i32x4_mul(simd::load(widths.as_ptr().add(i)), rows);
            let count = f32x4_convert_i32x4(counts);
            let mean = f32x4_div(f32x4_convert_i32x4(sums), count);
            // Around the whole number nearest to the mean, Σd and Σd² are exact, and too small to cancel each other.
            let centre = i32x4_sub(f32x4_add(mean, rounder), rounder);
            let rest = i32x4_sub(sums, i32x4_mul(counts, centre));
            let around = f32x4_convert_i32x4(i32x4_sub(squares, i32x4_mul(centre, i32x4_add(sums, rest))));
            let rest = f32x4_convert_i32x4(rest);
            let scaled = f32x4_sub(f32x4_mul(around, count), f32x4_mul(rest, rest));
            let variance = f32x4_div(scaled, f32x4_mul(count, f32x4_sub(count, ddof)));
            simd::store(means.add(i), mean);
            simd::store(variances.add(i), variance);
            simd::store(stds.add(i), f32x4_sqrt(variance));
        }
        i += 4;
    }
}
