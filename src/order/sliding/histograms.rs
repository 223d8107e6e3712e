//! Quantiles of bytes whose windows overlap on two axes, after Perreault and Hébert, "Median filtering in constant
//! time".
//!
//! Each column of a block has the histogram of its cells in the current line of windows. The histogram of a window is
//! the sum of its columns', so a step adds one and subtracts one. Histograms have two levels of 16 counts: by the high
//! half of a byte, and within each of those *buckets* by the low half. Of the second level, a window keeps only the
//! bucket in which its quantile last lay. Counts are cumulative, so a rank is found by one comparison of vectors.

use super::blocks::Block;
use crate::dense::parts::elementwise::clear;
use crate::order::keys::Keys;
use crate::order::picks::{Pick, Picks, Quantile};
use crate::runtime::memory::Scratch;
use crate::simd::instructions::{i8x16_bitmask, i8x16_narrow_i16x8, i16x8_add, i16x8_sub, u16x8_le, u16x8_splat};
use crate::simd::{self, Vector};

/// For each half of a byte, how many cells have it or a lesser one.
type Counts = [u16; 16];

/// The second level, and then the first.
type Column = [Counts; 17];
const BUCKETS: usize = 16;

pub const COLUMN_BYTES: u64 = size_of::<Column>() as u64;

/// `Counts` in registers.
#[derive(Clone, Copy)]
struct Sum([Vector; 2]);

impl Sum {
    #[inline(always)]
    fn load(counts: &Counts) -> Self {
        // SAFETY: the counts are two vectors.
        Self(unsafe { [simd::load(counts), simd::load(counts.as_ptr().add(8))] })
    }

    #[inline(always)]
    fn store(self, counts: &mut Counts) {
        // SAFETY: the counts are two vectors.
        unsafe {
            simd::store(counts, self.0[0]);
            simd::store(counts.as_mut_ptr().add(8), self.0[1]);
        }
    }

    #[inline(always)]
    fn plus(self, counts: &Counts) -> Self {
        let (Self([a, b]), Self([c, d])) = (self, Self::load(counts));
        Self([i16x8_add(a, c), i16x8_add(b, d)])
    }

    #[inline(always)]
    fn minus(self, counts: &Counts) -> Self {
        let (Self([a, b]), Self([c, d])) = (self, Self::load(counts));
        Self([i16x8_sub(a, c), i16x8_sub(b, d)])
    }

    /// The half of a byte that the cell of this rank has.
    #[inline(always)]
    fn find(self, rank: usize) -> usize {
        let rank = u16x8_splat(rank as u16);
        i8x16_bitmask(i8x16_narrow_i16x8(u16x8_le(self.0[0], rank), u16x8_le(self.0[1], rank))).count_ones() as usize
            % 16
    }
}

/// The columns are axis 1 of the block, which has one window on axis 0.
pub fn pool(q: f64, keys: &Keys, block: &Block, picks: &mut Picks, mut scratch: Scratch) {
    let columns = scratch.take::<Column>(block.cells.counts[1]);
    clear(columns);
    let (mut old, mut dst) = ([0; 2], block.dst);
    for &new in block.windows[2] {
        count_cells(keys, block, [old[1], new[1]], 1, columns);
        count_cells(keys, block, [old[0], new[0]], u16::MAX, columns);
        pool_line(q, block, columns, dst, picks);
        (old, dst) = (new, dst.wrapping_add(block.dst_steps[2]));
    }
}

/// Adds `change` to the counts of the columns for each of their cells from `start` to `end`.
#[inline(never)]
fn count_cells(keys: &Keys, Block { cells, .. }: &Block, [start, end]: [u32; 2], change: u16, columns: &mut [Column]) {
    // The counts of one cell are a stretch of this.
    let mut step = [0; 32];
    step[16..].fill(change);
    let of_cell = |half: u8| step[16 - usize::from(half)..].first_chunk().expect("a half is below 16");
    for slice in 0..cells.counts[0] {
        for row in start..end {
            let mut cell = cells.first + slice * cells.steps[0] + row as usize * cells.steps[2];
            for column in &mut *columns {
                if keys.gaps.is_none_or(|gaps| gaps[cell] == 0) {
                    let (high, low) = (keys.bytes[cell] >> 4, keys.bytes[cell] & 15);
                    Sum::load(&column[BUCKETS]).plus(of_cell(high)).store(&mut column[BUCKETS]);
                    Sum::load(&column[usize::from(high)]).plus(of_cell(low)).store(&mut column[usize::from(high)]);
                }
                cell += cells.steps[1];
            }
        }
    }
}

#[inline(never)]
fn pool_line(q: f64, block: &Block, columns: &[Column], mut dst: usize, picks: &mut Picks) {
    let nothing = Sum([simd::zeros(); 2]);
    let (mut coarse, mut fine, mut bucket, mut start, mut end) = (nothing, nothing, 0, 0, 0);
    let mut quantile = Quantile::new(q);
    // After a 0: how many cells lie before each bucket, and in all.
    let mut before = [0_u16; 17];
    for &[new_start, new_end] in block.windows[1] {
        while end < new_end as usize {
            (coarse, fine, end) = (coarse.plus(&columns[end][BUCKETS]), fine.plus(&columns[end][bucket]), end + 1);
        }
        while start < new_start as usize {
            let column = &columns[start];
            (coarse, fine, start) = (coarse.minus(&column[BUCKETS]), fine.minus(&column[bucket]), start + 1);
        }
        coarse.store(before.last_chunk_mut().expect("it is longer"));
        let mut pick = Pick::NOTHING;
        if before[BUCKETS] > 0 {
            let position = quantile.among(before[BUCKETS].into());
            let (mut rank, mut low) = (position.rank, None);
            pick = loop {
                let high = coarse.find(rank);
                if high != bucket {
                    (bucket, fine) = (high, columns[start..end].iter().fold(nothing, |sum, of| sum.plus(&of[high])));
                }
                let key = (high * 16 + fine.find(rank - usize::from(before[high]))) as u64;
                if rank == position.next_rank() {
                    break position.between([low.unwrap_or(key), key]);
                }
                (rank, low) = (rank + 1, Some(key));
            };
        }
        picks.set(dst, pick);
        dst = dst.wrapping_add(block.dst_steps[1]);
    }
}
