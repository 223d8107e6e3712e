//! Copies the cells that are not zero, four cells at a time.
//!
//! ```text
//! cells    0  7  0  5      the lanes that are not zero choose a shuffle, which moves them to the front
//! values   7  5  .  .      all four lanes are stored, and the next four go after those that count
//! columns  9 11  .  .
//! ```

use crate::dtype::{Dtype, Width};
use crate::simd::instructions::i32x4_ne;
use crate::simd::{self, Vector, swizzle, to_front, vector};

/// Whole vectors are read and written, which reach up to this many entries past the last.
pub const SLACK: usize = 16;

/// The columns of the cells.
pub enum Columns {
    From(usize),
    Listed(*const u32),
}

/// Writes those of `count` cells that are not zero, and their columns, and returns how many they are.
///
/// # Safety
/// All arrays have `count + SLACK` entries. Those that are written lie apart from those that are read, or at least
/// `SLACK` entries before them.
#[inline(never)]
pub unsafe fn drop_zeros(
    cells: *const u8,
    columns: Columns,
    count: usize,
    dtype: Dtype,
    to_values: *mut u8,
    to_columns: *mut u32,
) -> usize {
    let (size, is_float) = (dtype.bytes(), dtype.is_float());
    // Cells of 8 or 16 bits are spread over lanes of 32 and packed again. A float64 takes a lane in each of two vectors.
    let (spread, pack) = match size {
        1 => (vector(0xffffff03_ffffff02_ffffff01_ffffff00), vector(0x0c080400)),
        _ => (vector(0xffff0706_ffff0504_ffff0302_ffff0100), vector(0x0d0c0908_05040100)),
    };
    // Without its sign, -0 is zero too.
    let magnitude = simd::splat_i32(if is_float { i32::MAX } else { -1 });
    let (first, listed) = match columns {
        Columns::From(first) => (first, std::ptr::null()),
        Columns::Listed(listed) => (0, listed),
    };
    let mut counted = simd::add_i32(simd::splat_i32(first as i32), vector(3 << 96 | 2 << 64 | 1 << 32));
    let (mut kept, mut done, mut set) = (0, 0, 0);
    while done < count {
        // SAFETY: a round reads and writes at most `SLACK` entries, from `done` and from `kept`, which are below `count`.
        unsafe {
            let (from, values) = (cells.add(done * size), to_values.add(kept * size));
            let columns = if listed.is_null() { counted } else { simd::load(listed.add(done)) };
            let mut choose = |bits: Vector| {
                let shuffle;
                (shuffle, set) = to_front(i32x4_ne(bits, simd::zeros()));
                shuffle
            };
            let shuffle;
            match dtype.width() {
                Width::Four => {
                    shuffle = choose(simd::and(simd::load(from), magnitude));
                    simd::store(values, swizzle(simd::load(from), shuffle));
                }
                Width::Eight => {
                    let [low, high] = simd::unzip::<f32>(simd::load(from), simd::load(from.add(16)));
                    shuffle = choose(simd::or(low, simd::and(high, magnitude)));
                    let [first, second] = simd::zip::<f32>(swizzle(low, shuffle), swizzle(high, shuffle));
                    simd::store(values, first);
                    simd::store(values.add(16), second);
                }
                Width::One | Width::Two => {
                    let group = swizzle(simd::load(from), spread);
                    shuffle = choose(group);
                    simd::store(values, swizzle(swizzle(group, shuffle), pack));
                }
            }
            simd::store(to_columns.add(kept), swizzle(columns, shuffle));
        }
        (kept, done, counted) =
            (kept + set.count_ones() as usize, done + 4, simd::add_i32(counted, simd::splat_i32(4)));
    }
    // Subtract the lanes of the last round that were kept beyond the end.
    kept - (set >> (4 + count - done)).count_ones() as usize
}
