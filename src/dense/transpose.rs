//! Matrix transposes, a square of vectors at a time.

use super::direct::parts;
use super::lanes::{Lanes, Packed, Spaced};
use super::window::unrolled;
use crate::simd::{self, Element, VECTOR_BYTES, with_unit};

/// Turns `[rows, columns]` into `[columns, rows]`.
pub fn transpose<T: Element>(from: &[T], to: &mut [T], rows: usize, columns: usize) {
    assert!(from.len() == rows * columns && to.len() == from.len());
    let (from, to) = (from.as_ptr(), to.as_mut_ptr());
    // SAFETY: the sizes were just checked.
    unsafe {
        with_unit!(T, size_of::<T>(), CELL => of_cells::<T, CELL, { VECTOR_BYTES / CELL }>(from, to, rows, columns))
    }
}

/// # Safety
/// Both have `rows × columns` cells of `CELL` bytes, and `LANES` of those make a vector.
#[inline(always)]
unsafe fn of_cells<T: Copy, const CELL: usize, const LANES: usize>(
    from: *const T,
    to: *mut T,
    rows: usize,
    columns: usize,
) {
    // SAFETY: `parts` keeps every vector inside its row or column.
    unsafe {
        if rows >= LANES && columns >= LANES {
            // A band of columns is a cache line wide, so each line is read once and the rows written are few.
            let band = columns.min(4 * LANES);
            for first in parts(columns, band) {
                for row in parts(rows, LANES) {
                    for column in parts(band, LANES).map(|offset| first + offset) {
                        square::<T, CELL, LANES>(
                            from.add(row * columns + column),
                            columns,
                            to.add(column * rows + row),
                            rows,
                        );
                    }
                }
            }
        } else if columns >= LANES {
            for column in parts(columns, LANES) {
                for row in 0..rows {
                    Spaced::<CELL>::new(rows)
                        .store(to.add(column * rows + row), Packed.load(from.add(row * columns + column)));
                }
            }
        } else {
            // With too few rows as well, a vector carries one cell.
            let (step, cells) = if rows >= LANES { (columns, LANES) } else { (0, 1) };
            for row in parts(rows, cells) {
                for column in 0..columns {
                    let (source, place) = (from.add(row * columns + column), to.add(column * rows + row));
                    if step > 0 {
                        Packed.store(place, Spaced::<CELL>::new(step).load(source))
                    } else {
                        *place = *source
                    }
                }
            }
        }
    }
}

/// Interleaving the first half of the rows with the second, log₂ of their number times over, transposes them.
///
/// # Safety
/// Both have `LANES` rows of a vector, at their pitch.
#[inline(always)]
unsafe fn square<T, const CELL: usize, const LANES: usize>(
    from: *const T,
    from_pitch: usize,
    to: *mut T,
    to_pitch: usize,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut rows = unrolled!(LANES, simd::zeros(), |i| simd::load(from.add(i * from_pitch)));
        for _ in 0..LANES.ilog2() {
            rows = unrolled!(LANES, simd::zeros(), |i| simd::zip::<CELL>(rows[i / 2], rows[(i + LANES) / 2])[i % 2]);
        }
        for (i, row) in rows.into_iter().enumerate() {
            simd::store(to.add(i * to_pitch), row);
        }
    }
}
