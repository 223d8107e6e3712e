//! The keys of a batch of windows: a row for each tap, and a lane for each window.

use super::comparators::Comparator;
use crate::dtype::Width;
use crate::order::keys::{equal, read, write};
use crate::runtime::memory::Scratch;
use crate::simd::instructions::{
    i8x16_sub, i64x2_gt, u8x16_gt, u8x16_max, u8x16_min, u8x16_splat, u16x8_max, u16x8_min, u32x4_max, u32x4_min,
    u64x2_splat,
};
use crate::simd::{self, VECTOR_BYTES, Vector};

/// Rows are worked on in stretches of this many bytes.
const STRETCH: usize = 4 * VECTOR_BYTES;

pub const MOST_ROW_BYTES: usize = 1024;

/// A table stays in the first cache, and the loop over a row is still worth starting.
const TABLE_BYTES: usize = 16 << 10;
const LEAST_ROW_BYTES: usize = 128;

pub const SCRATCH_BYTES: u64 = Scratch::room_for(((super::MOST_TAPS + 1) * (LEAST_ROW_BYTES + STRETCH)) as u64);

/// How to copy one tap of a line of windows: each step loads a vector, moves the wanted bytes to its start, and stores.
#[derive(Clone, Copy)]
pub struct Picking {
    pattern: Vector,
    from_step: usize,
    to_step: usize,
}

impl Picking {
    /// For pieces of `bytes`, at most a vector's, that start `distance` apart.
    pub fn new(bytes: usize, distance: usize) -> Self {
        let pieces = (VECTOR_BYTES - bytes) / distance + 1;
        let pattern: [u8; VECTOR_BYTES] =
            std::array::from_fn(|i| (i / bytes).wrapping_mul(distance).wrapping_add(i % bytes) as u8);
        Self { pattern: read(&pattern), from_step: pieces * distance, to_step: pieces * bytes }
    }
}

pub struct Table<'a> {
    bytes: &'a mut [u8],
    rows: usize,
    /// Each row has a stretch to spare past its `capacity`.
    pitch: usize,
}

impl<'a> Table<'a> {
    pub fn new(rows: usize, scratch: &mut Scratch<'a>) -> Self {
        let pitch = (TABLE_BYTES / rows.max(1) / STRETCH * STRETCH).clamp(LEAST_ROW_BYTES, MOST_ROW_BYTES) + STRETCH;
        Self { bytes: scratch.take(rows.max(1) * pitch), rows, pitch }
    }

    /// The bytes of a row.
    pub fn capacity(&self) -> usize {
        self.pitch - STRETCH
    }

    pub fn row(&mut self, row: usize) -> &mut [u8] {
        &mut self.bytes[row * self.pitch..][..self.pitch]
    }

    /// The 8 bytes from a place in a row on.
    #[inline(always)]
    pub fn word(&self, row: usize, at: usize) -> u64 {
        u64::from_le_bytes(*self.bytes[row * self.pitch + at..].first_chunk().expect("a row has bytes to spare"))
    }

    /// Fills `len` bytes of each row from `at` on, with the keys that lie that row's offset past `start` in `from`. Spoils the
    /// vector after them.
    #[inline(never)]
    pub fn fill(&mut self, at: usize, len: usize, (from, start): (&[u8], usize), offsets: &[usize], picking: &Picking) {
        let (Picking { pattern, from_step, to_step }, Some(last)) = (*picking, offsets.last()) else { return };
        let (from, steps) = (&from[start..], len.div_ceil(to_step));
        assert!(offsets.len() == self.rows && at + len <= self.capacity() && len > 0);
        assert!(last + (steps - 1) * from_step + VECTOR_BYTES <= from.len());
        let mut row = self.bytes[at..].as_mut_ptr();
        for &offset in offsets {
            let (mut from, mut to, end) = (from.as_ptr().wrapping_add(offset.min(*last)), row, row.wrapping_add(len));
            while to < end {
                // SAFETY: the load was checked for the last offset, and the row has a vector to spare.
                unsafe { simd::store(to, simd::swizzle(simd::load(from), pattern)) };
                (from, to) = (from.wrapping_add(from_step), to.wrapping_add(to_step));
            }
            row = row.wrapping_add(self.pitch);
        }
    }

    /// Runs a network on the first `len` bytes of the rows.
    pub fn sort(&mut self, width: Width, comparators: &[Comparator], len: usize) {
        match width {
            Width::One => self.compare(comparators, len, |a, b| [u8x16_min(a, b), u8x16_max(a, b)]),
            Width::Two => self.compare(comparators, len, |a, b| [u16x8_min(a, b), u16x8_max(a, b)]),
            Width::Four => self.compare(comparators, len, |a, b| [u32x4_min(a, b), u32x4_max(a, b)]),
            Width::Eight => self.compare(comparators, len, |a, b| {
                // Lanes of this width compare only as signed, which is the reverse where their top bits differ.
                let (differing, signs) = (simd::xor(a, b), u64x2_splat(1 << 63));
                let swapped = simd::and(differing, i64x2_gt(simd::xor(a, signs), simd::xor(b, signs)));
                [simd::xor(a, swapped), simd::xor(b, swapped)]
            }),
        }
    }

    #[inline(always)]
    fn compare(&mut self, comparators: &[Comparator], len: usize, ordered: impl Fn(Vector, Vector) -> [Vector; 2]) {
        assert!(len <= self.capacity());
        let (start, rows, pitch) = (self.bytes.as_mut_ptr(), self.rows, self.pitch);
        for &[low, high] in comparators {
            assert!(usize::from(low.max(high)) < rows);
            let [mut low, mut high] =
                [start.wrapping_add(usize::from(low) * pitch), start.wrapping_add(usize::from(high) * pitch)];
            let end = low.wrapping_add(len);
            while low < end {
                // SAFETY: both rows are in the table, and their capacity is whole stretches.
                let exchange = |at: usize| unsafe {
                    let [lesser, greater] = ordered(simd::load(low.add(at)), simd::load(high.add(at)));
                    simd::store(low.add(at), lesser);
                    simd::store(high.add(at), greater);
                };
                exchange(0);
                exchange(VECTOR_BYTES);
                exchange(2 * VECTOR_BYTES);
                exchange(3 * VECTOR_BYTES);
                (low, high) = (low.wrapping_add(STRETCH), high.wrapping_add(STRETCH));
            }
        }
    }

    /// Calls `visit` with each vector of a column, from the first row down.
    #[inline(always)]
    fn for_column(&self, at: usize, mut visit: impl FnMut(Vector)) {
        assert!(at + VECTOR_BYTES <= self.pitch);
        let mut cell = self.bytes.as_ptr().wrapping_add(at);
        let end = cell.wrapping_add(self.rows * self.pitch);
        while cell != end {
            // SAFETY: the vector lies in a row.
            visit(unsafe { simd::load(cell) });
            cell = cell.wrapping_add(self.pitch);
        }
    }

    /// For a table of gaps: sets each byte of `counts` to the cells that its window has.
    pub fn count_present(&self, counts: &mut [[u8; VECTOR_BYTES]]) {
        for (i, counts) in counts.iter_mut().enumerate() {
            let mut missing = simd::zeros();
            self.for_column(i * VECTOR_BYTES, |gaps| missing = i8x16_sub(missing, gaps));
            write(counts, i8x16_sub(u8x16_splat(self.rows as u8), missing));
        }
    }

    /// For sorted rows: replaces each lane's count of cells with the least key of the longest run among that many.
    /// Every byte of a lane holds the same count or length, so only the test for equality depends on the width.
    #[inline(always)]
    fn modes(&self, width: Width, lanes: &mut [[u8; VECTOR_BYTES]]) {
        let (zeros, minus_one) = (simd::zeros(), u8x16_splat(u8::MAX));
        for (i, lanes) in lanes.iter_mut().enumerate() {
            let (mut left, mut previous, mut run) = (read(lanes), zeros, zeros);
            let (mut mode, mut longest) = (zeros, zeros);
            self.for_column(i * VECTOR_BYTES, |keys| {
                run = i8x16_sub(simd::and(run, equal(width, keys, previous)), minus_one);
                // Past the cells that are present, a run counts for nothing.
                let counted = simd::and(run, u8x16_gt(left, zeros));
                mode = simd::select(u8x16_gt(counted, longest), keys, mode);
                (longest, previous) = (u8x16_max(longest, counted), keys);
                left = simd::instructions::u8x16_sub_sat(left, u8x16_splat(1));
            });
            write(lanes, mode);
        }
    }

    pub fn find_modes(&self, width: Width, lanes: &mut [[u8; VECTOR_BYTES]]) {
        match width {
            Width::One => self.modes(Width::One, lanes),
            Width::Two => self.modes(Width::Two, lanes),
            Width::Four => self.modes(Width::Four, lanes),
            Width::Eight => self.modes(Width::Eight, lanes),
        }
    }
}
