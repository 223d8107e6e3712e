//! Numbers the distinct keys in ascending order, without a sort.
//!
//! Each key sets its bit in a bitmap, and its rank is the number of bits before that. Where the bitmap would be much
//! longer than the keys, its words are ranked first, in the same way, and only those that have a key exist.
//!
//! ```text
//! keys      70  3  70  200         words of 64 keys:  0  1  (2)  3
//! slots      1  0   1    2         distinct:          3  70      200
//! ```

use super::fours::{in_fours, item};
use crate::runtime::memory::Scratch;

const DIGIT_BITS: u32 = u64::BITS.ilog2();

/// Another level costs as much for each key as this many empty words do.
pub const WORDS_PER_KEY: u64 = 6;

/// The bits of a key that lie below the first level, and the most words of any level.
#[inline(never)]
pub fn levels(keys: usize, greatest: u64) -> (u32, usize) {
    let mut shift = DIGIT_BITS;
    while greatest >> shift >= WORDS_PER_KEY * keys.max(2) as u64 {
        shift += DIGIT_BITS;
    }
    (shift, keys.max((greatest >> shift) as usize + 1))
}

/// The scratch space that `rank` takes for this many words.
pub fn scratch_bytes(words: u64) -> u64 {
    Scratch::room_for(8 * words) + Scratch::room_for(4 * words)
}

/// Writes the rank of each key to `slots`, and the key of each rank to `distinct`. Returns how many those are.
///
/// # Safety
/// No key is above `greatest`, which is below 2^62.
#[inline(never)]
pub unsafe fn rank(
    keys: &[u64],
    greatest: u64,
    slots: &mut [u64],
    distinct: &mut [u64],
    mut scratch: Scratch,
) -> usize {
    debug_assert!(keys.iter().all(|&key| key <= greatest));
    let (mut shift, words) = levels(keys.len(), greatest);
    let level = Level {
        keys,
        slots: slots[..keys.len()].as_mut_ptr(),
        distinct: distinct[..keys.len()].as_mut_ptr(),
        bits: scratch.take(words).as_mut_ptr(),
        before: scratch.take(words).as_mut_ptr(),
    };
    // The first level has a word for every prefix.
    let (mut count, mut numbers) = ((greatest >> shift) as usize + 1, (keys.as_ptr(), shift));
    // SAFETY: no prefix is above that of `greatest`, and the ranks of a level are below their count.
    unsafe {
        if shift == DIGIT_BITS && greatest <= u32::MAX.into() {
            return level.descend_once(count);
        }
        while shift > 0 {
            shift -= DIGIT_BITS;
            count = level.descend(count, shift, numbers);
            numbers = (level.slots.cast_const(), 0);
        }
    }
    count
}

/// `slots` and `distinct` are as long as the keys. For each word, its `bits` and how many are set `before` it.
struct Level<'a> {
    keys: &'a [u64],
    slots: *mut u64,
    distinct: *mut u64,
    bits: *mut u64,
    before: *mut u32,
}

impl Level<'_> {
    /// `descend`, where one level has all bits of the keys.
    ///
    /// # Safety
    /// There is room for `words`, and each key's is among them.
    #[inline(never)]
    unsafe fn descend_once(&self, words: usize) -> usize {
        let (&Self { slots, distinct, bits, before, .. }, keys) = (self, self.keys.as_ptr());
        let word = |key: u64| key as usize >> DIGIT_BITS;
        // SAFETY: the caller's promise. A rank is below the number of keys.
        unsafe {
            bits.write_bytes(0, words);
            in_fours!(i < self.keys.len() => {
                let key = *item(keys, i);
                *bits.add(word(key)) |= 1_u64.wrapping_shl(key as u32);
            });
            let count = count_before(bits, before, words);
            in_fours!(i < self.keys.len() => {
                let key = *item(keys, i);
                let slot = *before.add(word(key)) + (*bits.add(word(key)) & !u64::MAX.wrapping_shl(key as u32)).count_ones();
                (*item(slots, i), *distinct.add(slot as usize)) = (slot.into(), key);
            });
            count
        }
    }

    /// Ranks the keys by their bits from `shift` up, given each one's word: `numbers[i] >> number_shift`.
    ///
    /// # Safety
    /// There is room for `words`, and each key's is among them. `numbers` may be the slots.
    #[inline(always)]
    unsafe fn descend(&self, words: usize, shift: u32, (numbers, number_shift): (*const u64, u32)) -> usize {
        let Self { keys, slots, distinct, bits, before } = *self;
        // SAFETY: the caller's promise. A rank is below the number of keys.
        unsafe {
            let word = |i: usize| (*numbers.add(i) >> number_shift) as usize;
            bits.write_bytes(0, words);
            for (i, &key) in keys.iter().enumerate() {
                *bits.add(word(i)) |= 1_u64.wrapping_shl((key >> shift) as u32);
            }
            let count = count_before(bits, before, words);
            for (i, &key) in keys.iter().enumerate() {
                // The shift leaves the key's own bit and those below it.
                let (word, above) = (word(i), !(key >> shift) as u32);
                let slot = *before.add(word) + (*bits.add(word)).wrapping_shl(above).count_ones() - 1;
                (*slots.add(i), *distinct.add(slot as usize)) = (slot.into(), key);
            }
            count
        }
    }
}

/// Writes how many bits are set before each word, and returns how many are in all.
///
/// # Safety
/// Both have `words` items.
#[inline(never)]
unsafe fn count_before(bits: *const u64, before: *mut u32, words: usize) -> usize {
    let mut count = 0;
    // SAFETY: the caller's promise.
    in_fours!(i < words => unsafe {
        *item(before, i) = count;
        count += (*item(bits, i)).count_ones();
    });
    count as usize
}
