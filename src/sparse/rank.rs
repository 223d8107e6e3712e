//! Numbers the distinct keys in ascending order, without a sort.
//!
//! Each key sets its bit in a bitmap, and its rank is the number of bits before that. Where the bitmap would be much
//! longer than the keys, its words are ranked first, in the same way, and only those that have a key exist.
//!
//! ```text
//! keys      70  3  70  200         words of 64 keys:  0  1  (2)  3
//! ranks      1  0   1    2         distinct:          3  70      200
//! ```

use crate::runtime::memory::Scratch;
use crate::simd::{in_fours, item_at};

const DIGIT_BITS: u32 = u64::BITS.ilog2();

/// The bitmap may have this many words for each key. Past that, ranking its words first is quicker than reading them.
pub const WORDS_PER_KEY: u64 = 6;

/// The shift that turns a key into its word of the first bitmap, and the most words of any bitmap.
#[inline(never)]
pub fn layout(keys: usize, greatest: u64) -> (u32, usize) {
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

/// Writes the rank of each key to `ranks`, and the key of each rank to `distinct`. Returns how many those are.
///
/// # Safety
/// No key is above `greatest`, which is below 2^62.
#[inline(never)]
pub unsafe fn rank(
    keys: &[u64],
    greatest: u64,
    ranks: &mut [u64],
    distinct: &mut [u64],
    mut scratch: Scratch,
) -> usize {
    debug_assert!(keys.iter().all(|&key| key <= greatest));
    let (mut shift, words) = layout(keys.len(), greatest);
    let bitmap = Bitmap {
        keys,
        ranks: ranks[..keys.len()].as_mut_ptr(),
        distinct: distinct[..keys.len()].as_mut_ptr(),
        bits: scratch.take(words).as_mut_ptr(),
        before: scratch.take(words).as_mut_ptr(),
    };
    // The first bitmap has all its words, since no earlier one says which of them have a key.
    let (mut count, mut numbers) = ((greatest >> shift) as usize + 1, (keys.as_ptr(), shift));
    // SAFETY: no key's first word is past that of `greatest`. Its later words are ranks, which are below their count.
    unsafe {
        while shift > 0 {
            shift -= DIGIT_BITS;
            count = bitmap.rank_by_high_bits(count, shift, numbers);
            numbers = (bitmap.ranks.cast_const(), 0);
        }
    }
    count
}

/// One bitmap: for each word, its `bits` and how many are set `before` it. `ranks` and `distinct` are as long as `keys`.
struct Bitmap<'a> {
    keys: &'a [u64],
    ranks: *mut u64,
    distinct: *mut u64,
    bits: *mut u64,
    before: *mut u32,
}

impl Bitmap<'_> {
    /// Ranks the keys by their bits from `shift` up, given each one's word: `numbers[i] >> number_shift`.
    ///
    /// # Safety
    /// There is room for `words`, and each key's is among them. `numbers` may be the ranks.
    #[inline(always)]
    unsafe fn rank_by_high_bits(&self, words: usize, shift: u32, (numbers, number_shift): (*const u64, u32)) -> usize {
        let Self { keys, ranks, distinct, bits, before } = *self;
        // SAFETY: each key's word is in the bitmap, and a rank is below the number of keys.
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
                let rank = *before.add(word) + (*bits.add(word)).wrapping_shl(above).count_ones() - 1;
                (*ranks.add(i), *distinct.add(rank as usize)) = (rank.into(), key);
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
    // SAFETY: both arrays have `words` items.
    in_fours!(i < words => unsafe {
        *item_at(before, i) = count;
        count += (*item_at(bits, i)).count_ones();
    });
    count as usize
}
