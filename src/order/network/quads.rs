//! The mode of 2×2 keys at a stride of 2, as in a pyramid of labels. The four keys are sorted in registers.
//!
//! ```text
//! for each window, with a ≤ b ≤ c ≤ d:
//!     mode = if b == c or (c == d and a != b) { c } else { a }
//! ```

use crate::dtype::Width;
use crate::order::keys::{equal, ordered};
use crate::simd::{self, Unit, VECTOR_BYTES, Vector};

/// Fills `to`, which is whole vectors, from two rows that are twice as long. `flip` turns a key into its cell.
pub fn find_modes(width: Width, rows: [&[u8]; 2], flip: Vector, to: &mut [u8]) {
    assert!(to.len().is_multiple_of(VECTOR_BYTES) && rows[0].len().min(rows[1].len()) >= 2 * to.len());
    let modes = match width {
        Width::One => modes::<u8>,
        Width::Two => modes::<i16>,
        Width::Four => modes::<u32>,
        Width::Eight => unreachable!("no integer is so wide"),
    };
    // SAFETY: the lengths were just checked.
    unsafe { modes(rows[0].as_ptr(), rows[1].as_ptr(), flip, to) }
}

/// # Safety
/// `to` is whole vectors, and each row has twice its bytes.
unsafe fn modes<U: Unit>(upper: *const u8, lower: *const u8, flip: Vector, to: &mut [u8]) {
    let mut at = 0;
    while at < to.len() {
        // SAFETY: the caller's promise.
        unsafe {
            let pair = |row: *const u8| {
                let [left, right] =
                    simd::unzip::<U>(simd::load(row.add(2 * at)), simd::load(row.add(2 * at + VECTOR_BYTES)));
                ordered(U::WIDTH, left, right)
            };
            let ([low, high], [other_low, other_high]) = (pair(upper), pair(lower));
            let ([a, second], [third, d]) = (ordered(U::WIDTH, low, other_low), ordered(U::WIDTH, high, other_high));
            let [b, c] = ordered(U::WIDTH, second, third);
            let is_c = simd::or(equal(U::WIDTH, b, c), simd::and_not(equal(U::WIDTH, c, d), equal(U::WIDTH, a, b)));
            simd::store(to.as_mut_ptr().add(at), simd::xor(simd::select(is_c, c, a), flip));
        }
        at += VECTOR_BYTES;
    }
}
