//! Divides sums by the divisors of their windows, where no kernel has done so on its way.

use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::elementwise::{apply, fill};
use crate::geometry::{Divisor, Pass, Region};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float};

pub type Divide = unsafe fn(&Pass, &Divisor, Cursor, Scratch) -> bool;

/// `divide` for the result of a forward pass.
///
/// # Safety
/// The cursor is at the start of the pass's destination cells.
pub unsafe fn divide_result<T: Float>(pass: &Pass, divisor: &Divisor, sums: Cursor, scratch: Scratch) -> bool {
    // SAFETY: the caller's promise.
    let sums = unsafe {
        std::slice::from_raw_parts_mut(sums.checked(pass.dst_cells() * T::BYTES).cast::<T>(), pass.dst_cells())
    };
    let [depth, height, width] = &pass.views;
    let start = [0, depth.dst_start, height.dst_start, width.dst_start, 0];
    divide(None, sums, divisor, &Region { start, ..Region::whole(pass.dst_shape()) }, scratch)
}

/// Divides `from`, or else `to` itself, into `to`, which lies at `outputs` in the whole result.
/// Returns true if every quotient is finite.
pub fn divide<T: Float>(
    from: Option<&[T]>,
    to: &mut [T],
    divisor: &Divisor,
    outputs: &Region,
    mut scratch: Scratch,
) -> bool {
    let mut alarm = simd::zeros();
    let mut watched = |quotients| {
        alarm = simd::or(alarm, T::mul(quotients, simd::zeros()));
        quotients
    };
    if divisor.is_fixed() {
        let (divisors, inverses) = (T::constant(divisor.factor), T::constant(1.0 / divisor.factor));
        // The inverse of a small power of two is exact.
        if divisor.factor == f64::from(divisor.factor as u8) && (divisor.factor as u8).is_power_of_two() {
            apply(from, None, to, |sums, _| watched(T::mul(sums, inverses)));
        } else {
            apply(from, None, to, |sums, _| watched(T::div(sums, divisors)));
        }
    } else if !to.is_empty() {
        let (pattern, factors) = tabulate::<T>(divisor, outputs, &mut scratch);
        for (i, stretch) in to.chunks_mut(pattern.len()).enumerate() {
            let (from, factor) =
                (from.map(|from| &from[i * pattern.len()..][..stretch.len()]), factors[i % factors.len()].splat());
            apply(from, Some(&pattern[..stretch.len()]), stretch, |sums, pattern| {
                watched(T::div(sums, T::mul(pattern, factor)))
            });
        }
    }
    !simd::any(T::is_nan(alarm))
}

/// The divisors of a tile: a pattern that repeats, and a factor for each repeat, which repeat in turn.
fn tabulate<'a, T: Float>(divisor: &Divisor, outputs: &Region, scratch: &mut Scratch<'a>) -> (&'a [T], &'a [T]) {
    /// A shorter pattern would cost more to start on than to divide by.
    const SHORTEST: usize = 32;
    let [outer, depth, height, width, inner] = outputs.size;
    let (columns, rows) = (scratch.take::<T>(width * inner), scratch.take::<T>(depth * height));
    match divisor.uneven_windows(2, outputs.start[3]).filter(|_| inner == 1) {
        Some(mut windows) => columns.fill_with(|| T::nearest((windows.next_span().count as i32).into())),
        None => divisor.for_each_weight(2, outputs.range(3), &mut |stretch, weight| {
            fill(&mut columns[stretch.start * inner..stretch.end * inner], T::nearest(weight))
        }),
    }
    for (row, weight) in rows.iter_mut().enumerate() {
        let (slab, row) = (outputs.start[1] + row / height, outputs.start[2] + row % height);
        *weight = T::nearest(divisor.factor * divisor.weight(0, slab) * divisor.weight(1, row));
    }
    // A plane that many share is worth listing whole.
    if columns.len() >= SHORTEST && (outer < 8 || columns.len() >= 8 * SHORTEST) {
        return (columns, rows);
    }
    let planes = scratch.take::<T>((4 * SHORTEST).next_multiple_of(rows.len() * columns.len()).min(outputs.cells()));
    for (i, row) in planes.chunks_exact_mut(columns.len()).enumerate() {
        let weight: f64 = rows[i % rows.len()].into();
        row.iter_mut().zip(&*columns).for_each(|(cell, &column)| *cell = T::nearest(weight * column.into()));
    }
    rows[0] = T::nearest(1.0);
    (planes, &rows[..1])
}
