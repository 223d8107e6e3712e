//! Drops the zeros of a result, four cells at a time: those of a dense one as its tiles come.
//!
//! ```text
//! cells    0  7  0  5      the lanes that are not zero choose a shuffle, which moves them to the front
//! values   7  5  .  .      all four lanes are stored, and the next four go after those that count
//! columns  9 11  .  .
//! ```

use super::result::{Arrays, Count, Deliver, OwnedCsr, SLACK};
use crate::Error;
use crate::dtype::{Dtype, Width};
use crate::simd::{self, Vector, swizzle, vector};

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

/// The shuffle that moves the lanes of a mask to the front, and those lanes as bits.
#[inline(always)]
pub fn to_front(mask: Vector) -> (Vector, usize) {
    let set = usize::from(simd::signs_i32(mask));
    // SAFETY: four lanes make one of 16 sets.
    (unsafe { simd::load(TO_FRONT.as_ptr().add(set)) }, set)
}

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
        let result = OwnedCsr::with_room([room.stretches as u64, (entries + MOST_CELLS + 2 * SLACK) as u64], dtype)?;
        Ok(Self { result, room, dtype, width, reached: 0 })
    }

    /// Takes the cells from `position` on. Runs may come in any order, and so do their stretches then. `pass_on`
    /// gets the entries so far whenever they fill the room.
    pub fn append(&mut self, mut position: u64, mut cells: &[u8], pass_on: &Deliver) -> Result<(), Error> {
        let (arrays, size, width) = (&mut self.result.arrays, self.dtype.bytes(), self.width as u64);
        while !cells.is_empty() {
            if arrays.count.stretches == self.room.stretches || arrays.count.entries > self.room.entries {
                pass_on(arrays)?;
                arrays.count = Count::default();
            }
            let (row, column) = ((position / width) as usize, (position % width) as usize);
            let taken = (cells.len() / size).min(self.width - column).min(MOST_CELLS);
            let goes_on = column > 0 && position == self.reached && arrays.count.stretches > 0;
            // SAFETY: there is room for a stretch, and for `MOST_CELLS + 2 * SLACK` entries.
            let kept = unsafe {
                let (room, mut from) = (arrays.at(arrays.count, self.dtype), cells.as_ptr());
                if cells.len() < (taken + SLACK) * size {
                    // Reading too far would leave the run.
                    room.values.add(SLACK * size).copy_from_nonoverlapping(from, taken * size);
                    from = room.values.add(SLACK * size);
                }
                let kept = compress(from, Columns::From(column), taken, self.dtype, room);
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

pub enum Columns {
    From(usize),
    Listed(*const u32),
}

/// Writes those of `count` cells that are not zero, and their columns, and returns how many they are.
///
/// # Safety
/// The cells, any listed columns and `to` have `SLACK` more entries. `to` lies apart, or that many before them.
#[inline(never)]
pub unsafe fn compress(cells: *const u8, columns: Columns, count: usize, dtype: Dtype, to: Arrays) -> usize {
    let (size, is_float) = (dtype.bytes(), dtype.is_float());
    // Shuffles between four narrow cells and lanes of 32 bits. A float64 takes a lane in each of two vectors.
    let (spread, pack) = match size {
        1 => (vector(0xffffff03_ffffff02_ffffff01_ffffff00), vector(0x0c080400)),
        _ => (vector(0xffff0706_ffff0504_ffff0302_ffff0100), vector(0x0d0c0908_05040100)),
    };
    let magnitude = simd::splat_i32(if is_float { i32::MAX } else { -1 });
    let (first, listed) = match columns {
        Columns::From(first) => (first, std::ptr::null()),
        Columns::Listed(listed) => (0, listed),
    };
    let mut counted = simd::add_i32(simd::splat_i32(first as i32), vector(3 << 96 | 2 << 64 | 1 << 32));
    let (mut kept, mut done, mut set) = (0, 0, 0);
    while done < count {
        // SAFETY: the caller's promise.
        unsafe {
            let (from, values) = (cells.add(done * size), to.values.add(kept * size));
            let columns = if listed.is_null() { counted } else { simd::load(listed.add(done)) };
            let mut choose = |bits: Vector| {
                let shuffle;
                (shuffle, set) = to_front(simd::unequal_i32(bits, simd::zeros()));
                shuffle
            };
            let to_front;
            match dtype.width() {
                Width::Four => {
                    to_front = choose(simd::and(simd::load(from), magnitude));
                    simd::store(values, swizzle(simd::load(from), to_front));
                }
                Width::Eight => {
                    let [low, high] = simd::unzip::<f32>(simd::load(from), simd::load(from.add(16)));
                    to_front = choose(simd::or(low, simd::and(high, magnitude)));
                    let [first, second] = simd::zip::<f32>(swizzle(low, to_front), swizzle(high, to_front));
                    simd::store(values, first);
                    simd::store(values.add(16), second);
                }
                Width::One | Width::Two => {
                    let group = swizzle(simd::load(from), spread);
                    to_front = choose(group);
                    simd::store(values, swizzle(swizzle(group, to_front), pack));
                }
            }
            simd::store(to.columns.add(kept), swizzle(columns, to_front));
        }
        (kept, done, counted) =
            (kept + set.count_ones() as usize, done + 4, simd::add_i32(counted, simd::splat_i32(4)));
    }
    // What lies past the last cell was kept last.
    kept - (set >> (4 + count - done)).count_ones() as usize
}
