//! The first pass on floats: the weighted sum of each column of some rows, in float64, eight columns a round.
//!
//! ```text
//! for each column:
//!     line[column] = sum(weight[row] * row[column] for each row)
//! ```

use super::sums::{MOST_ROWS, Rows};
use crate::simd::instructions::{f64x2_add, f64x2_mul, f64x2_promote_low_f32x4, f64x2_splat};
use crate::simd::{self, Float};

const ROUND: usize = 8;

/// `cells` are just these rows. Each weight is multiplied by `scale` first, so that sums need not overflow.
#[inline(never)]
pub fn sum<T: Float>(cells: &[T], rows: &Rows, scale: f64, line: &mut [f64]) {
    let (len, count) = (line.len(), rows.cover.count);
    assert!(cells.len() == count as usize * len && (1..=MOST_ROWS).contains(&count));
    let (head, tail, whole) = (rows.cover.weight(0, 0.0) * scale, rows.cover.edges[1] * scale, rows.whole * scale);
    let weight_after_first = |row: *const T, last: *const T| if row == last { tail } else { whole };
    let (mut column, to_last) = (0, cells.len() - len);
    // SAFETY: the lengths were checked above. The last round overlaps the one before it.
    unsafe {
        if len < ROUND {
            for (column, sum) in line.iter_mut().enumerate() {
                let mut row = cells.as_ptr().add(column);
                let last = row.add(to_last);
                *sum = head * (*row).into();
                while row != last {
                    row = row.add(len);
                    *sum += weight_after_first(row, last) * (*row).into();
                }
            }
            return;
        }
        macro_rules! weighted {
            ($row:expr, $weight:expr) => {{
                let weight = f64x2_splat($weight);
                let pair = |at: *const T| match T::BYTES {
                    4 => f64x2_mul(f64x2_promote_low_f32x4(simd::broadcast::<u64>(at.cast())), weight),
                    _ => f64x2_mul(simd::load(at), weight),
                };
                [pair($row), pair($row.add(2)), pair($row.add(4)), pair($row.add(6))]
            }};
        }
        loop {
            let mut row = cells.as_ptr().add(column);
            let (last, [mut a, mut b, mut c, mut d]) = (row.add(to_last), weighted!(row, head));
            while row != last {
                row = row.add(len);
                let [e, f, g, h] = weighted!(row, weight_after_first(row, last));
                [a, b, c, d] = [f64x2_add(a, e), f64x2_add(b, f), f64x2_add(c, g), f64x2_add(d, h)];
            }
            let to = line.as_mut_ptr().add(column);
            simd::store(to, a);
            simd::store(to.add(2), b);
            simd::store(to.add(4), c);
            simd::store(to.add(6), d);
            if column == len - ROUND {
                return;
            }
            column = (column + ROUND).min(len - ROUND);
        }
    }
}
