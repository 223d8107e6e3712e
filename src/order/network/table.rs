//! The keys of a batch of windows: a row for each tap, and a lane for each window.

use super::comparators::Comparator;
use crate::dtype::Width;
use crate::order::keys::{ordered, read, signs};
use crate::runtime::memory::Scratch;
use crate::simd::instructions::*;
use crate::simd::{self, VECTOR_BYTES, Vector};

/// Rows are worked on in stretches of this many bytes.
const STRETCH: usize = 4 * VECTOR_BYTES;

pub const MOST_ROW_BYTES: usize = 1024;

/// A table stays in the first cache, and the loop over a row is still worth starting.
const TABLE_BYTES: usize = 16 << 10;
const LEAST_ROW_BYTES: usize = 128;

pub const MOST_BYTES: usize = (super::MOST_TAPS + 1) * (LEAST_ROW_BYTES + STRETCH);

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

/// After the rows of the taps comes one more, for what is worked out from them.
pub struct Table<'a> {
    pub(super) bytes: &'a mut [u8],
    pub(super) rows: usize,
    /// Each row has a stretch to spare past its `capacity`.
    pub(super) pitch: usize,
}

impl<'a> Table<'a> {
    pub fn new(rows: usize, scratch: &mut Scratch<'a>) -> Self {
        let pitch = (TABLE_BYTES / (rows + 1) / STRETCH * STRETCH).clamp(LEAST_ROW_BYTES, MOST_ROW_BYTES) + STRETCH;
        Self { bytes: scratch.take((rows + 1) * pitch), rows, pitch }
    }

    /// The bytes of a row.
    pub fn capacity(&self) -> usize {
        self.pitch - STRETCH
    }

    pub fn row(&mut self, row: usize) -> &mut [u8] {
        &mut self.bytes[row * self.pitch..][..self.pitch]
    }

    pub fn keys(&self, row: usize, len: usize) -> &[u8] {
        &self.bytes[row * self.pitch..][..len]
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
        // Two rows share each loop. With an odd number, the last row gets a copy too.
        let (mut row, pitch) = (self.bytes[at..].as_mut_ptr(), self.pitch);
        for pair in offsets.chunks(2) {
            let [upper, lower] = [pair[0].min(*last), pair[pair.len() - 1].min(*last)];
            let (mut from, mut to, end) = (from.as_ptr(), row, row.wrapping_add(len));
            while to < end {
                // SAFETY: the loads were checked for the last offset, and both rows have a vector to spare.
                unsafe {
                    simd::store(to, simd::swizzle(simd::load(from.add(upper)), pattern));
                    simd::store(to.add(pitch), simd::swizzle(simd::load(from.add(lower)), pattern));
                }
                (from, to) = (from.wrapping_add(from_step), to.wrapping_add(to_step));
            }
            row = row.wrapping_add(2 * pitch);
        }
    }

    /// Runs a network on the first `len` bytes of the rows.
    pub fn sort(&mut self, width: Width, comparators: &[Comparator], len: usize) {
        match width {
            Width::One => self.compare(comparators, len, |a, b| ordered(Width::One, a, b)),
            Width::Two => self.compare(comparators, len, |a, b| ordered(Width::Two, a, b)),
            Width::Four => self.compare(comparators, len, |a, b| ordered(Width::Four, a, b)),
            Width::Eight => {
                // Lanes of this width compare only as signed. An engine would make a constant anew at each use.
                let signs = signs(width);
                self.compare(comparators, len, |a, b| {
                    let swapped = simd::and(simd::xor(a, b), i64x2_gt(simd::xor(a, signs), simd::xor(b, signs)));
                    [simd::xor(a, swapped), simd::xor(b, swapped)]
                })
            }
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

    /// Folds the rows into the last, for this many vectors. `start` gets a vector's number and its first row.
    #[inline(always)]
    pub(super) fn fold_columns<S>(
        &mut self,
        vectors: usize,
        start: impl Fn(usize, Vector) -> (Vector, S),
        next: impl Fn((Vector, S), Vector) -> (Vector, S),
    ) {
        assert!(vectors <= self.pitch / VECTOR_BYTES);
        let (mut top, pitch, height) = (self.bytes.as_mut_ptr(), self.pitch, self.rows * self.pitch);
        for i in 0..if height == 0 { 0 } else { vectors } {
            // SAFETY: the vectors lie in the rows, of which the last starts at `height`.
            unsafe {
                let (mut state, mut keys, last) = (start(i, simd::load(top)), top.add(pitch), top.add(height));
                while keys != last {
                    (state, keys) = (next(state, simd::load(keys)), keys.add(pitch));
                }
                simd::store(last, state.0);
                top = top.add(VECTOR_BYTES);
            }
        }
    }

    /// The vectors of the last row that have its first `len` bytes.
    pub fn last_row(&mut self, len: usize) -> &mut [[u8; VECTOR_BYTES]] {
        &mut self.row(self.rows).as_chunks_mut().0[..len.div_ceil(VECTOR_BYTES)]
    }

    /// For a table of gaps: sets each byte of the last row to the cells that its window lacks.
    pub fn count_missing(&mut self, len: usize) {
        let count = |sum, gaps| (i8x16_sub(sum, gaps), ());
        self.fold_columns(
            len.div_ceil(VECTOR_BYTES),
            |_, gaps| count(simd::zeros(), gaps),
            |(sum, ()), gaps| count(sum, gaps),
        );
    }
}
