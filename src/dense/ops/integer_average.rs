//! The average of bytes and 16-bit cells, which kernels read as they are stored.

use super::average::{self, Divisors};
use crate::dense::kernels::{integer_halve, integer_rows};
use crate::dense::parts::unroll::unroll;
use crate::dtype::Dtype;
use crate::geometry::{Divisor, Pass};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::widen;
use crate::simd::instructions::i32x4_shl;
use crate::simd::{self, Element, Float, VECTOR_BYTES};
use std::hint::black_box;

pub const BUFFERS: usize = average::BUFFERS + 2;

pub use integer_halve::run as halve;

/// `x` is the bytes of cells of type `stored`. Without a divisor it gives the sums.
pub fn rows_first(
    pass: &Pass,
    divisor: Option<&Divisor>,
    stored: Dtype,
    x: &[u8],
    y: &mut [f32],
    mut scratch: Scratch,
) {
    let (mut rest, mut divisor) = (*pass, divisor.copied());
    let sums = if integer_rows::fits_tile(pass) {
        let rows = rest.split_off(1);
        let run = if stored.bytes() == 1 { integer_rows::run::<u8> } else { integer_rows::run::<i16> };
        let sums = scratch.take(rows.dst_cells());
        run(&rows, stored, x, sums);
        if let Some(divisor) = &mut divisor {
            divisor.follows_windows &= divisor.is_fixed();
        }
        sums
    } else {
        let cells = scratch.take(pass.src_cells());
        widen(x, stored, cells);
        cells
    };
    match &divisor {
        Some(divisor) => average::forward(&rest, Divisors::OfWindows(divisor), sums, y, scratch),
        None => average::sum(&rest, sums, y, scratch),
    }
}

/// `rows_first` from unsigned bytes to unsigned bytes, for true means whose sums float32 holds. A blur has as many
/// results as cells, so it pays to divide and round them in one pass.
pub fn of_image(pass: &Pass, divisor: &Divisor, x: &[u8], y: &mut [u8], mut scratch: Scratch) {
    let sums = scratch.take::<f32>(y.len().next_multiple_of(VECTOR_BYTES));
    rows_first(
        pass,
        Some(divisor).filter(|divisor| !divisor.is_fixed()),
        Dtype::Uint8,
        x,
        &mut sums[..y.len()],
        scratch,
    );
    let divisor = if divisor.is_fixed() { divisor.factor as f32 } else { 1.0 };
    let ((sums, _), (whole, rest), mut last) = (sums.as_chunks(), y.as_chunks_mut(), [[0; VECTOR_BYTES]]);
    round_means(sums, divisor, whole);
    round_means(&sums[whole.len()..], divisor, &mut last);
    rest.copy_from_slice(&last[0][..rest.len()]);
}

#[inline(never)]
fn round_means(sums: &[[f32; VECTOR_BYTES]], divisor: f32, means: &mut [[u8; VECTOR_BYTES]]) {
    // Adding 2^23 leaves the nearest whole number in the low bits. A half would go to the even one, so the lowest bit
    // is set first, which takes a half just past itself and no other mean to one. V8 would build known constants each
    // round.
    let in_order = simd::vector(0x0f0b_0703_0e0a_0602_0d09_0501_0c08_0400);
    let [shift, lowest_bit, in_order] = black_box([f32::constant((1 << 23).into()), simd::splat_i32(1), in_order]);
    let divisors = divisor.splat();
    for (sums, to) in sums.iter().zip(means) {
        let mut bytes = shift;
        // SAFETY: the chunks are four vectors of floats, and one of bytes.
        unsafe {
            unroll!(i < 4 => {
                let means = f32::div(simd::load(sums.as_ptr().add(4 * i)), divisors);
                bytes = simd::xor(bytes, i32x4_shl(f32::add(simd::or(means, lowest_bit), shift), 8 * i as u32));
            });
            simd::store(to.as_mut_ptr(), simd::swizzle(bytes, in_order));
        }
    }
}
