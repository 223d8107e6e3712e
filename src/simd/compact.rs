//! Keeps some 32-bit lanes of a vector and closes the gaps, without a branch.

use super::instructions::i32x4_bitmask;
use super::{Vector, load};

/// For each set of four lanes, the bytes that `swizzle` takes to move them to the front.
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

/// The shuffle that moves the lanes which `mask` sets to the front, and those lanes as bits.
#[inline(always)]
pub fn to_front(mask: Vector) -> (Vector, usize) {
    let set = usize::from(i32x4_bitmask(mask));
    // SAFETY: four lanes make one of 16 sets.
    (unsafe { load(TO_FRONT.as_ptr().add(set)) }, set)
}
