//! Matrix transposes, a square of vectors at a time.

use super::lanes::{Lanes, Packed, Single, Spaced};
use super::nest::parts;
use super::unrolled::{repeat, unroll};
use crate::dtype::Width;
use crate::simd::{self, Unit, VECTOR_BYTES, Vector};

/// Turns `[rows, columns]` into `[columns, rows]`.
///
/// # Safety
/// Both have that many cells, which do not overlap.
pub unsafe fn transpose(width: Width, from: *const u8, to: *mut u8, rows: usize, columns: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match width {
            Width::One => of_cells::<u8, 16>(from, to, rows, columns),
            Width::Two => of_cells::<i16, 8>(from, to, rows, columns),
            Width::Four => of_cells::<u32, 4>(from, to, rows, columns),
            Width::Eight => of_cells::<u64, 2>(from, to, rows, columns),
        }
    }
}

/// # Safety
/// As for `transpose`, and `LANES` cells make a vector.
#[inline(never)]
unsafe fn of_cells<U: Unit, const LANES: usize>(from: *const u8, to: *mut u8, rows: usize, columns: usize) {
    debug_assert!(LANES == U::LANES && from.addr().abs_diff(to.addr()) >= rows * columns * U::BYTES);
    let (from_pitch, to_pitch) = (columns * U::BYTES, rows * U::BYTES);
    let places = |row: usize, column: usize| {
        (from.wrapping_add(row * from_pitch + column * U::BYTES), to.wrapping_add(column * to_pitch + row * U::BYTES))
    };
    // SAFETY: `parts` keeps every vector inside its row or column.
    unsafe {
        if rows.min(columns) >= LANES {
            // The longer side goes innermost, in stretches whose lines stay in the cache until they are used up.
            let along_columns = columns >= rows;
            let (long, short) = if along_columns { (columns, rows) } else { (rows, columns) };
            let (from_step, to_step) =
                if along_columns { (VECTOR_BYTES, LANES * to_pitch) } else { (LANES * from_pitch, VECTOR_BYTES) };
            let (mut start, last) = (0, long - LANES);
            while start < long {
                start = start.min(last);
                let squares = ((long - start) / LANES).min(32);
                for across in parts(short, LANES) {
                    let (mut from, mut to) = if along_columns { places(across, start) } else { places(start, across) };
                    for _ in 0..squares {
                        square::<U, LANES>(from, from_pitch, to, to_pitch);
                        (from, to) = (from.wrapping_add(from_step), to.wrapping_add(to_step));
                    }
                }
                start += squares * LANES;
            }
            return;
        }
        // One side is shorter than a vector, or both are.
        let [row_part, column_part] = [rows, columns].map(|side| if side >= LANES { LANES } else { 1 });
        for row in parts(rows, row_part) {
            for column in parts(columns, column_part) {
                let (from, to) = places(row, column);
                match (row_part, column_part) {
                    (1, 1) => Single::<U>::new(0).store(to, Single::<U>::new(0).load(from)),
                    (1, _) => Spaced::<U>::new(to_pitch).store(to, Packed.load(from)),
                    _ => Packed.store(to, Spaced::<U>::new(from_pitch).load(from)),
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
unsafe fn square<U: Unit, const LANES: usize>(from: *const u8, from_pitch: usize, to: *mut u8, to_pitch: usize) {
    macro_rules! each_row {
        ($i:ident => $body:expr) => {
            if const { LANES <= 4 } { unroll!($i < LANES => $body) } else { (0..LANES).for_each(|$i| $body) }
        };
    }
    #[inline(always)]
    fn interleave<U: Unit, const LANES: usize>(rows: [Vector; LANES]) -> [Vector; LANES] {
        let mut mixed = rows;
        each_row!(i => mixed[i] = simd::zip::<U>(rows[i / 2], rows[(i + LANES) / 2])[i % 2]);
        mixed
    }
    let mut rows = if const { LANES <= 4 } { repeat(simd::zeros()) } else { [simd::zeros(); LANES] };
    // SAFETY: the caller's promise.
    each_row!(i => rows[i] = unsafe { simd::load(from.add(i * from_pitch)) });
    unroll!(_round < (LANES.ilog2() as usize) => rows = interleave::<U, LANES>(rows));
    // SAFETY: the caller's promise.
    each_row!(i => unsafe { simd::store(to.add(i * to_pitch), rows[i]) });
}
