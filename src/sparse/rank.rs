//! Numbers the distinct keys in ascending order, without a sort.
//!
//! Each key sets its bit in a bitmap, and its rank is the number of bits before that. Where the bitmap would be much
//! longer than the keys, its words are ranked first, in the same way, and only those that have a key exist.
//!
//! ```text
//! keys      70  3  70  200         words of 64 keys:  0  1  (2)  3
//! slots      1  0   1    2         distinct:          3  70      200
//! ```

use crate::runtime::memory::Scratch;

const DIGIT_BITS: u32 = u64::BITS.ilog2();

/// An empty word costs about this fraction of what another level costs for a key.
const WORDS_PER_KEY: u64 = 2;

/// The scratch space that `rank` takes.
pub fn scratch_bytes(keys: u64) -> u64 {
    2 * Scratch::room_for(6 * (WORDS_PER_KEY * keys + 1))
}

/// Writes the rank of each key to `slots`, and the key of each rank to `distinct`. Returns how many those are.
#[inline(never)]
pub fn rank(keys: &[u64], greatest: u64, slots: &mut [u32], distinct: &mut [u64], mut scratch: Scratch) -> usize {
    let mut shift = DIGIT_BITS;
    while greatest >> shift > WORDS_PER_KEY * keys.len() as u64 && shift + DIGIT_BITS < u64::BITS {
        shift += DIGIT_BITS;
    }
    let mut count = if keys.is_empty() { 0 } else { (greatest >> shift) as usize + 1 };
    let most = count.max(keys.len());
    let (words, before) = (scratch.take::<u64>(most), scratch.take::<u32>(most));
    let slots = &mut slots[..keys.len()];
    for (key, slot) in keys.iter().zip(&mut *slots) {
        *slot = (key >> shift) as u32;
    }
    while shift > 0 {
        shift -= DIGIT_BITS;
        count = descend(keys, shift, slots, &mut words[..count], &mut before[..count]);
    }
    for (&key, &slot) in keys.iter().zip(&*slots) {
        distinct[slot as usize] = key;
    }
    count
}

/// Turns each key's rank by the bits above a digit into its rank with that digit, and returns how many ranks there are.
#[inline(never)]
fn descend(keys: &[u64], shift: u32, slots: &mut [u32], words: &mut [u64], before: &mut [u32]) -> usize {
    let (bit, before) = (|key: &u64| 1_u64.wrapping_shl((key >> shift) as u32), &mut before[..words.len()]);
    words.fill(0);
    for (key, &slot) in keys.iter().zip(&*slots) {
        words[slot as usize] |= bit(key);
    }
    let mut count = 0;
    for (word, before) in words.iter().zip(&mut *before) {
        *before = count;
        count += word.count_ones();
    }
    for (key, slot) in keys.iter().zip(slots) {
        *slot = before[*slot as usize] + (words[*slot as usize] & (bit(key) - 1)).count_ones();
    }
    count as usize
}
