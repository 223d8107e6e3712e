//! Matrix transposes, a square of vectors at a time.

use super::lanes::{Lanes, Packed, Single, Spaced};
use super::nest::parts;
use super::unroll::unroll;
use crate::dtype::Width;
use crate::simd::{self, Unit, VECTOR_BYTES, Vector, repeat};
use std::mem::MaybeUninit;

/// Turns `[rows, columns]` into `[columns, rows]`.
///
/// # Safety
/// Both have that many cells, which do not overlap.
pub unsafe fn transpose(width: Width, from: *const u8, to: *mut u8, rows: usize, columns: usize) {
    let bytes = width as usize;
    debug_assert!(from.addr().abs_diff(to.addr()) >= rows * columns * bytes);
    // SAFETY: packed rows are their own length apart.
    unsafe { transpose_spaced(width, from, to, rows, columns, [columns * bytes, rows * bytes]) }
}

/// `transpose` for matrices whose rows start `pitches` bytes apart, in the source and in the target.
///
/// # Safety
/// Both have those cells, which do not overlap.
pub unsafe fn transpose_spaced(
    width: Width,
    from: *const u8,
    to: *mut u8,
    rows: usize,
    columns: usize,
    pitches: [usize; 2],
) {
    // SAFETY: the caller's promise.
    unsafe {
        match width {
            Width::One => of_cells::<u8>(from, to, rows, columns, pitches),
            Width::Two => of_cells::<i16>(from, to, rows, columns, pitches),
            Width::Four => of_cells::<u32>(from, to, rows, columns, pitches),
            Width::Eight => of_cells::<u64>(from, to, rows, columns, pitches),
        }
    }
}

/// # Safety
/// As for `transpose_spaced`.
#[inline(never)]
unsafe fn of_cells<U: Unit>(
    from: *const u8,
    to: *mut u8,
    rows: usize,
    columns: usize,
    [from_pitch, to_pitch]: [usize; 2],
) {
    let places = |row: usize, column: usize| {
        (from.wrapping_add(row * from_pitch + column * U::BYTES), to.wrapping_add(column * to_pitch + row * U::BYTES))
    };
    // SAFETY: `parts` keeps every vector inside its row or column.
    unsafe {
        if rows.min(columns) >= U::LANES {
            // The longer side goes innermost, in stretches whose lines stay in the cache until they are used up.
            let along_columns = columns >= rows;
            let (long, short) = if along_columns { (columns, rows) } else { (rows, columns) };
            let (from_step, to_step) =
                if along_columns { (VECTOR_BYTES, U::LANES * to_pitch) } else { (U::LANES * from_pitch, VECTOR_BYTES) };
            let (mut start, last) = (0, long - U::LANES);
            while start < long {
                start = start.min(last);
                let squares = ((long - start) / U::LANES).min(32);
                for across in parts(short, U::LANES) {
                    let (mut from, mut to) = if along_columns { places(across, start) } else { places(start, across) };
                    for _ in 0..squares {
                        square::<U>(from, from_pitch, to, to_pitch);
                        (from, to) = (from.wrapping_add(from_step), to.wrapping_add(to_step));
                    }
                }
                start += squares * U::LANES;
            }
            return;
        }
        // One side is shorter than a vector, or both are.
        let [row_part, column_part] = [rows, columns].map(|side| if side >= U::LANES { U::LANES } else { 1 });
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

/// Interleaving the first half of the rows with the second, log₂ of their number times over, transposes them. Four
/// rows at a time go through two such steps in registers, and larger squares pass through the stack once.
///
/// # Safety
/// Both have as many rows of a vector as a vector has units, at their pitch.
#[inline(always)]
unsafe fn square<U: Unit>(from: *const u8, from_pitch: usize, to: *mut u8, to_pitch: usize) {
    let mut halfway = MaybeUninit::<[Vector; VECTOR_BYTES]>::uninit();
    let halfway = halfway.as_mut_ptr().cast::<u8>();
    // SAFETY: the caller's promise. The first call writes the rows that the second reads.
    unsafe {
        match U::WIDTH {
            Width::Eight => interleave::<U>(from, from_pitch, to, to_pitch),
            Width::Four => interleave_twice::<U>(from, from_pitch, to, to_pitch),
            Width::Two => {
                interleave_twice::<U>(from, from_pitch, halfway, VECTOR_BYTES);
                interleave::<U>(halfway, VECTOR_BYTES, to, to_pitch);
            }
            Width::One => {
                interleave_twice::<U>(from, from_pitch, halfway, VECTOR_BYTES);
                interleave_twice::<U>(halfway, VECTOR_BYTES, to, to_pitch);
            }
        }
    }
}

/// # Safety
/// As for `square`.
#[inline(always)]
unsafe fn interleave<U: Unit>(from: *const u8, from_pitch: usize, to: *mut u8, to_pitch: usize) {
    let half = U::LANES / 2;
    unroll!(i < (U::LANES / 2) => {
        // SAFETY: the caller's promise.
        unsafe {
            let rows =
                simd::zip::<U>(simd::load(from.add(i * from_pitch)), simd::load(from.add((i + half) * from_pitch)));
            unroll!(j < 2 => simd::store(to.add((2 * i + j) * to_pitch), rows[j]));
        }
    });
}

/// # Safety
/// As for `square`.
#[inline(always)]
unsafe fn interleave_twice<U: Unit>(from: *const u8, from_pitch: usize, to: *mut u8, to_pitch: usize) {
    let quarter = U::LANES / 4;
    unroll!(i < (U::LANES.div_ceil(4)) => {
        let mut rows = repeat::<_, 4>(simd::zeros());
        // SAFETY: the caller's promise.
        unroll!(j < 4 => rows[j] = unsafe { simd::load(from.add((i + j * quarter) * from_pitch)) });
        let (even, odd) = (simd::zip::<U>(rows[0], rows[2]), simd::zip::<U>(rows[1], rows[3]));
        let mixed = [simd::zip::<U>(even[0], odd[0]), simd::zip::<U>(even[1], odd[1])];
        // SAFETY: the caller's promise.
        unroll!(j < 4 => unsafe { simd::store(to.add((4 * i + j) * to_pitch), mixed[j / 2][j % 2]) });
    });
}
