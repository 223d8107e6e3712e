//! Sorting at a constant cost for each key: a radix sort, from the lowest byte up.

/// Sorts `places` by the keys that they point to, and keeps the order of ties. `spare` is as long. Returns the one of
/// the two that then has the sorted places, and the other.
#[inline(never)]
pub fn sort_places<'a>(keys: &[u64], mut places: &'a mut [u32], mut spare: &'a mut [u32]) -> [&'a mut [u32]; 2] {
    let Some(&first) = places.first() else { return [places, spare] };
    let differing = places.iter().fold(0, |bits, &place| bits | keys[place as usize] ^ keys[first as usize]);
    for shift in (0..64).step_by(8).filter(|shift| (differing >> shift) as u8 != 0) {
        let digit = |place: u32| usize::from((keys[place as usize] >> shift) as u8);
        let mut starts = [0_u32; 256];
        for &place in &*places {
            starts[digit(place)] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            (*start, total) = (total, total + *start);
        }
        for &place in &*places {
            let start = &mut starts[digit(place)];
            spare[*start as usize] = place;
            *start += 1;
        }
        (places, spare) = (spare, places);
    }
    [places, spare]
}
