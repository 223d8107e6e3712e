//! Sorting at a constant cost for each key: a radix sort, from the lowest byte up.

/// The bits that are not the same in all keys.
#[inline(never)]
pub fn differing_bits(keys: &[u64]) -> u64 {
    keys.iter().fold(0, |bits, key| bits | key ^ keys[0])
}

/// Splits `room`, which has a word for each key, in two lists. The first gets the places of the keys in sorted order.
#[inline(never)]
pub fn sort_places<'a>(keys: &[u64], room: &'a mut [u64]) -> [&'a mut [u32]; 2] {
    // SAFETY: a word is two places, and any bits make either.
    let both = unsafe { std::slice::from_raw_parts_mut(room[..keys.len()].as_mut_ptr().cast::<u32>(), 2 * keys.len()) };
    let (mut places, mut spare) = both.split_at_mut(keys.len());
    places.iter_mut().zip(0..).for_each(|(place, i)| *place = i);
    let differing = differing_bits(keys);
    for shift in (0..8).map(|byte| 8 * byte).filter(|shift| (differing >> shift) as u8 != 0) {
        // SAFETY: the places are only ever reordered.
        unsafe { sort_by_byte(keys, shift, places, spare) };
        (places, spare) = (spare, places);
    }
    [places, spare]
}

/// Keeps the order of ties.
///
/// # Safety
/// `from` has the place of each key once, and `to` is as long.
unsafe fn sort_by_byte(keys: &[u64], shift: u32, from: &[u32], to: &mut [u32]) {
    let (digit, mut starts, mut total) = (|key: u64| usize::from((key >> shift) as u8), [0_u32; 256], 0);
    for &key in keys {
        starts[digit(key)] += 1;
    }
    for start in &mut starts {
        (*start, total) = (total, total + *start);
    }
    for &place in from {
        // SAFETY: by the caller's promise, each digit comes as often as it was counted.
        unsafe {
            let start = &mut starts[digit(*keys.get_unchecked(place as usize))];
            *to.get_unchecked_mut(*start as usize) = place;
            *start += 1;
        }
    }
}
