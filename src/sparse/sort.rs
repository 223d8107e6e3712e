//! A stable radix sort of items that hold a key in their high half, and any number in their low half.

use std::mem::MaybeUninit;

const MOST_DIGIT_BITS: u32 = 11;

pub fn item(key: usize, number: usize) -> u64 {
    (key as u64) << 32 | number as u64
}

pub fn key(item: u64) -> u32 {
    (item >> 32) as u32
}

pub fn number(item: u64) -> usize {
    item as u32 as usize
}

/// Returns the sorted items, in one of the two buffers.
pub fn sort<'a>(items: &'a mut [u64], spare: &'a mut [u64]) -> &'a [u64] {
    if items.is_sorted_by_key(|&item| key(item)) {
        return items;
    }
    let all = items.iter().fold(0, |all, item| all | item);
    sort_below(items, spare, key(all) as usize + 1)
}

/// Like `sort`, for keys that are known to be below `limit`, which is at most 2^31.
pub fn sort_below<'a>(mut items: &'a mut [u64], spare: &'a mut [u64], limit: usize) -> &'a [u64] {
    let (mut spare, key_bits) = (&mut spare[..items.len()], usize::BITS - (limit - 1).leading_zeros());
    // More counters than items would cost more to clear than they save.
    let digits = key_bits.div_ceil(((items.len() + 1).ilog2() + 1).min(MOST_DIGIT_BITS)).next_multiple_of(2);
    let digit_bits = key_bits.div_ceil(digits.max(1));
    let mut counters = [MaybeUninit::<u32>::uninit(); 2 << MOST_DIGIT_BITS];
    let counters = &mut counters[..2 << digit_bits];
    // The last digit may lie past the key, whose highest bit is 0.
    let shift_of = |digit: u32| (32 + digit * digit_bits).min(63);

    // Two digits are counted at once. That saves a pass, and hides the wait when items in a row have the same.
    for pair in 0..digits / 2 {
        counters.fill(MaybeUninit::new(0));
        // SAFETY: they were just filled.
        let (low, high) = unsafe { counters.assume_init_mut() }.split_at_mut(1 << digit_bits);
        let (mask, shift) = (low.len() - 1, shift_of(2 * pair));
        for &item in items.iter() {
            let digits = (item >> shift) as usize;
            // SAFETY: the mask keeps a digit among the counters.
            unsafe {
                *low.get_unchecked_mut(digits & mask) += 1;
                *high.get_unchecked_mut(digits >> digit_bits & mask) += 1;
            }
        }
        for (places, shift) in [(low, shift), (high, shift_of(2 * pair + 1))] {
            counts_to_starts(places);
            for &item in items.iter() {
                // SAFETY: as above; and the counts add up to the length, so each place is in `spare`.
                unsafe {
                    let place = places.get_unchecked_mut((item >> shift) as usize & mask);
                    *place += 1;
                    *spare.get_unchecked_mut(*place as usize - 1) = item;
                }
            }
            (items, spare) = (spare, items);
        }
    }
    items
}

/// Replaces each count with the sum of those before it.
pub fn counts_to_starts(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
}
