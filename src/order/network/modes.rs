//! The mode of each lane of a table, which goes to its last row.
//!
//! Every byte of a lane holds the same count, so only comparing keys depends on their width. `missing` counts in that way
//! the cells that each window lacks, which have the greatest key.

use super::table::Table;
use crate::dtype::Width;
use crate::order::keys::{equal, ordered, read, write};
use crate::simd::instructions::*;
use crate::simd::{self, VECTOR_BYTES, Vector};

/// Fewer rows are sorted as quickly as they are counted, and so are more keys.
const LEAST_COUNTED_ROWS: usize = 16;
const MOST_COUNTED_KEYS: usize = 6;

impl Table<'_> {
    /// A window of labels holds only a few, so this counts one key after another, from the least up, and sorts nothing.
    /// Returns false if it has given up.
    pub fn count_modes(&mut self, width: Width, missing: &[[u8; VECTOR_BYTES]]) -> bool {
        let count_next: fn(&[u8], usize, Vector) -> [Vector; 3] = match width {
            _ if self.rows < LEAST_COUNTED_ROWS => return false,
            Width::One => |rows, pitch, floor| count_next(Width::One, rows, pitch, floor),
            Width::Two => |rows, pitch, floor| count_next(Width::Two, rows, pitch, floor),
            Width::Four => |rows, pitch, floor| count_next(Width::Four, rows, pitch, floor),
            Width::Eight => return false,
        };
        let (rows, modes) = self.bytes.split_at_mut(self.rows * self.pitch);
        for (i, (missing, to)) in missing.iter().zip(modes.as_chunks_mut().0).enumerate() {
            let mut left = u8x16_sub_sat(u8x16_splat(self.rows as u8), read(missing));
            let (mut floor, mut mode, mut most, mut counted) = (simd::zeros(), simd::zeros(), simd::zeros(), 0);
            // The keys that are left are greater, and so lose a tie.
            while simd::any(u8x16_sub_sat(left, most)) {
                if counted == MOST_COUNTED_KEYS {
                    return false;
                }
                let [key, count, above] = count_next(&rows[i * VECTOR_BYTES..], self.pitch, floor);
                let count = u8x16_min(count, left);
                let more = u8x16_max(most, count);
                mode = simd::select(i8x16_eq(more, most), mode, key);
                (floor, most, left, counted) = (above, more, i8x16_sub(left, count), counted + 1);
            }
            write(to, mode);
        }
        true
    }

    /// For sorted rows: the least key of each lane's longest run.
    pub fn find_modes(&mut self, width: Width, missing: &[[u8; VECTOR_BYTES]]) {
        match width {
            Width::One => self.modes(Width::One, missing),
            Width::Two => self.modes(Width::Two, missing),
            Width::Four => self.modes(Width::Four, missing),
            Width::Eight => self.modes(Width::Eight, missing),
        }
    }

    #[inline(always)]
    fn modes(&mut self, width: Width, missing: &[[u8; VECTOR_BYTES]]) {
        // An engine would make a constant anew at each use.
        let (ones, later_rows) = (std::hint::black_box(u8x16_splat(1)), u8x16_splat((self.rows as u8).wrapping_sub(1)));
        let start =
            |i: usize, keys| (keys, [keys, simd::zeros(), simd::zeros(), u8x16_sub_sat(later_rows, read(&missing[i]))]);
        self.fold_columns(missing.len(), start, |(mode, [previous, repeats, most, left]), keys| {
            // A run stops growing with the last cell that is present.
            let repeats = simd::and(i8x16_add(repeats, u8x16_min(left, ones)), equal(width, keys, previous));
            let more = u8x16_max(most, repeats);
            (simd::select(i8x16_eq(more, most), mode, keys), [keys, repeats, more, u8x16_sub_sat(left, ones)])
        });
    }
}

/// Of the first vector of each row: the least key from `floor` on, how often it occurs, and the key above it.
#[inline(always)]
fn count_next(width: Width, rows: &[u8], pitch: usize, floor: Vector) -> [Vector; 3] {
    let minus = |a, b| match width {
        Width::One => i8x16_sub(a, b),
        Width::Two => i16x8_sub(a, b),
        Width::Four | Width::Eight => i32x4_sub(a, b),
    };
    let (mut least, mut count, mut at) = (simd::splat_i32(-1), simd::zeros(), 0);
    while at + VECTOR_BYTES <= rows.len() {
        // SAFETY: the loop has just checked this vector. Keys below the floor wrap round, and so come last.
        let distance = minus(unsafe { simd::load(rows.as_ptr().add(at)) }, floor);
        let [lesser, _] = ordered(width, least, distance);
        count = i8x16_sub(simd::and(count, equal(width, lesser, least)), equal(width, lesser, distance));
        (least, at) = (lesser, at + pitch);
    }
    let key = minus(least, minus(simd::zeros(), floor));
    [key, count, minus(key, simd::splat_i32(-1))]
}
