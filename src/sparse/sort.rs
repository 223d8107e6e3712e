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

/// Returns the sorted items, in one of the two buffers. Numbers must ascend among items of one key.
pub fn sort<'a>(mut items: &'a mut [u64], spare: &'a mut [u64]) -> &'a [u64] {
    if items.is_sorted() {
        return items;
    }
    let mut spare = &mut spare[..items.len()];
    let key_bits = u32::BITS - key(items.iter().fold(0, |all, item| all | item)).leading_zeros();
    // More counters than items would cost more to clear than they save.
    let passes = key_bits.div_ceil((items.len().ilog2() + 2).min(MOST_DIGIT_BITS));
    let digit_bits = key_bits.div_ceil(passes);
    let mut counters = [std::mem::MaybeUninit::<u32>::uninit(); 1 << MOST_DIGIT_BITS];
    let counters = &mut counters[..1 << digit_bits];

    for pass in 0..passes {
        counters.fill(std::mem::MaybeUninit::new(0));
        // SAFETY: they were just filled.
        let places = unsafe { counters.assume_init_mut() };
        let mask = places.len() - 1;
        let digit = |item: u64| (key(item) >> (pass * digit_bits)) as usize & mask;
        items.iter().for_each(|&item| places[digit(item)] += 1);
        counts_to_starts(places);
        for &item in items.iter() {
            let place = &mut places[digit(item)];
            spare[*place as usize] = item;
            *place += 1;
        }
        (items, spare) = (spare, items);
    }
    items
}

/// Replaces each count with the sum of those before it.
pub fn counts_to_starts(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
}
