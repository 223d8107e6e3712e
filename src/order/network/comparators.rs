//! Sorting networks: fixed lists of comparisons, each of which puts the lesser of two rows' keys in the first.

use super::MOST_TAPS;
use std::ops::RangeInclusive;

pub type Comparator = [u8; 2];

/// At least the comparators for `MOST_TAPS`.
pub const MOST_COMPARATORS: usize = 4096;

/// About how many comparators sort this many rows.
pub fn estimate(rows: f64) -> f64 {
    let levels = f64::from((rows as u32).max(1).ilog2()) + 0.5;
    rows * (levels * (levels - 1.0) / 4.0 + 1.0)
}

/// Batcher's odd-even merge sort of `rows` rows, less the comparators on which no `wanted` row depends.
pub fn list(rows: usize, wanted: RangeInclusive<usize>, room: &mut [Comparator]) -> &[Comparator] {
    let (mut len, mut run) = (0, 1);
    while run < rows {
        // Merges each two sorted runs.
        let mut distance = run;
        while distance > 0 {
            for low in 0..rows - distance {
                let high = low + distance;
                if (low & distance == 0) == (distance == run) && low ^ high < 2 * run {
                    (room[len], len) = ([low as u8, high as u8], len + 1);
                }
            }
            distance /= 2;
        }
        run *= 2;
    }
    let (mut is_needed, mut first) = ([false; MOST_TAPS + 1], len);
    is_needed[wanted].fill(true);
    for i in (0..len).rev() {
        let [low, high] = [usize::from(room[i][0]), usize::from(room[i][1])];
        if is_needed[low] || is_needed[high] {
            (is_needed[low], is_needed[high], first) = (true, true, first - 1);
            room[first] = room[i];
        }
    }
    &room[first..len]
}
