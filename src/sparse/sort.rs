//! A stable radix sort of items that hold a key in their high half, and any number in their low half.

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
pub fn sort<'a>(mut items: &'a mut [u64], spare: &'a mut [u64]) -> &'a [u64] {
    let (mut all, mut previous, mut is_sorted) = (0, 0, true);
    for &item in items.iter() {
        (all, previous, is_sorted) = (all | item, item, is_sorted & (key(previous) <= key(item)));
    }
    if is_sorted {
        return items;
    }
    let mut spare = &mut spare[..items.len()];
    let key_bits = u32::BITS - key(all).leading_zeros();
    // More counters than items would cost more to clear than they save.
    let passes = key_bits.div_ceil((items.len().ilog2() + 1).min(MOST_DIGIT_BITS));
    let digit_bits = key_bits.div_ceil(passes);
    let mut counters = [std::mem::MaybeUninit::<u32>::uninit(); 1 << MOST_DIGIT_BITS];
    let counters = &mut counters[..1 << digit_bits];

    for pass in 0..passes {
        counters.fill(std::mem::MaybeUninit::new(0));
        // SAFETY: they were just filled.
        let places = unsafe { counters.assume_init_mut() };
        let (mask, shift) = (places.len() - 1, 32 + pass * digit_bits);
        for &item in items.iter() {
            // SAFETY: the mask keeps a digit among the counters.
            unsafe { *places.get_unchecked_mut((item >> shift) as usize & mask) += 1 }
        }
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
    items
}

/// Replaces each count with the sum of those before it.
pub fn counts_to_starts(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
}
