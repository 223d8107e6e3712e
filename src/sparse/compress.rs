//! Collects the cells of a dense result that are not zero, as its tiles come, four cells at a time.
//!
//! ```text
//! cells    0  7  0  5      the lanes that are not zero choose a shuffle, which moves them to the front
//! values   7  5  .  .      all four lanes are stored, and the next four go after those that count
//! columns  9 11  .  .
//! ```

use super::lanes::{self, swizzle, vector};
use super::result::{Arrays, Count, OwnedCsr, SLACK};
use crate::Error;
use crate::dtype::{Dtype, Width};
use crate::simd::{self, Vector};

/// The most cells that are searched at once, which there must be room for.
const MOST_CELLS: usize = 1024;

/// For each set of four lanes, the shuffle that moves them to the front.
static TO_FRONT: [[u32; 4]; 16] = {
    let (mut shuffles, mut i) = ([[0; 4]; 16], 0_usize);
    while i < 64 {
        let (set, lane) = (i / 4, i % 4);
        if set >> lane & 1 == 1 {
            shuffles[set][(set & ((1 << lane) - 1)).count_ones() as usize] = 0x0302_0100 + 0x0404_0404 * lane as u32;
        }
        i += 1;
    }
    shuffles
};

pub struct Compressor {
    pub result: OwnedCsr,
    room: Count,
    dtype: Dtype,
    width: usize,
    /// The position after the last stretch, from which it can go on.
    reached: u64,
}

impl Compressor {
    /// It holds about `entries` before it passes them on.
    pub fn new(dtype: Dtype, width: usize, entries: usize) -> Result<Self, Error> {
        let room = Count { stretches: entries / 32 + 16, entries };
        let result = OwnedCsr::with_room([room.stretches as u64, (entries + MOST_CELLS + SLACK) as u64], dtype)?;
        Ok(Self { result, room, dtype, width, reached: 0 })
    }

    /// Takes the cells from `position` on. Runs may come in any order, and so do their stretches then. `pass_on`
    /// gets the entries so far whenever they fill the room.
    pub fn append(
        &mut self,
        mut position: u64,
        mut cells: &[u8],
        pass_on: &dyn Fn(&Arrays) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (arrays, size, width) = (&mut self.result.arrays, self.dtype.bytes(), self.width as u64);
        while !cells.is_empty() {
            if arrays.count.stretches == self.room.stretches || arrays.count.entries > self.room.entries {
                pass_on(arrays)?;
                arrays.count = Count::default();
            }
            let (row, column) = ((position / width) as usize, (position % width) as usize);
            let taken = (cells.len() / size).min(self.width - column).min(MOST_CELLS);
            let goes_on = column > 0 && position == self.reached && arrays.count.stretches > 0;
            // SAFETY: there is room for a stretch, and for `MOST_CELLS + SLACK` entries.
            let kept = unsafe {
                let kept = compress(&cells[..taken * size], self.dtype, column, arrays.at(arrays.count, self.dtype));
                arrays.count.stretches -= usize::from(goes_on && kept > 0);
                arrays.add_stretch(row, kept);
                kept
            };
            (position, cells) = (position + taken as u64, &cells[taken * size..]);
            if goes_on || kept > 0 {
                self.reached = position;
            }
        }
        Ok(())
    }
}

/// Writes the cells that are not zero, and their columns, and returns how many they are.
///
/// # Safety
/// `to` has room for all cells and `SLACK` more.
#[inline(never)]
unsafe fn compress(cells: &[u8], dtype: Dtype, column: usize, to: Arrays) -> usize {
    let (size, is_float) = (dtype.bytes(), dtype.is_float());
    // Shuffles between packed cells and lanes of 32 bits. A float64 takes a lane in each of two vectors.
    let [spread, pack] = match dtype.width() {
        Width::One => [0xffffff03_ffffff02_ffffff01_ffffff00, 0x0c080400].map(vector),
        Width::Two => [0xffff0706_ffff0504_ffff0302_ffff0100, 0x0d0c0908_05040100].map(vector),
        Width::Four | Width::Eight => [vector(0x0f0e0d0c_0b0a0908_07060504_03020100); 2],
    };
    let magnitude = simd::splat_i32(if is_float { i32::MAX } else { -1 });
    let mut columns = simd::add_i32(simd::splat_i32(column as i32), vector(3 << 96 | 2 << 64 | 1 << 32));
    let (mut kept, mut done, mut padded) = (0, 0, [0_u8; 64]);

    // The last cells are read from a copy with zeros after them.
    let direct = cells.len().saturating_sub(16) / (4 * size) * (4 * size);
    padded[..cells.len() - direct].copy_from_slice(&cells[direct..]);
    for (from, end) in [(cells.as_ptr(), direct), (padded.as_ptr().wrapping_sub(direct), cells.len())] {
        while done < end {
            // SAFETY: four cells, and at least 16 bytes, are readable at `done`. `to` has room for what is stored.
            unsafe {
                let (from, values) = (from.wrapping_add(done), to.values.add(kept * size));
                let choose = |bits: Vector| {
                    let set = lanes::signs_i32(lanes::unequal_i32(bits, simd::zeros()));
                    (set, simd::load(&raw const TO_FRONT[usize::from(set & 15)]))
                };
                let (set, to_front);
                if size == 8 {
                    let [low, high] = simd::unzip::<f32>(simd::load(from), simd::load(from.add(16)));
                    (set, to_front) = choose(simd::or(low, simd::and(high, magnitude)));
                    let [first, second] = simd::zip::<f32>(swizzle(low, to_front), swizzle(high, to_front));
                    simd::store(values, first);
                    simd::store(values.add(16), second);
                } else {
                    let group = swizzle(simd::load(from), spread);
                    (set, to_front) = choose(simd::and(group, magnitude));
                    simd::store(values, swizzle(swizzle(group, to_front), pack));
                }
                simd::store(to.columns.add(kept), swizzle(columns, to_front));
                kept += set.count_ones() as usize;
            }
            (done, columns) = (done + 4 * size, simd::add_i32(columns, simd::splat_i32(4)));
        }
    }
    kept
}
