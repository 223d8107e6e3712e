//! Halves an image or a raster: the average of 2×2 integers, rounded to their own type. It never leaves integer lanes.
//!
//! ```text
//! upper row   r0 g0 r1 g1 r2 g2 r3 g3        pixels of up to four bytes, or of up to four 16-bit cells
//! paired      r0 r1 g0 g1 r2 r3 g2 g3
//! pair sums   r01   g01   r23   g23          plus those of the lower row, rounded and narrowed
//!
//! for each row, column and channel:
//!     dst[row][column] = round((src[2 * row][2 * column] + … + src[2 * row + 1][2 * column + 1]) / 4)
//! ```

use crate::dense::parts::integers::{IntegerAverage, Shift};
use crate::dtype::Dtype;
use crate::geometry::Pass;
use crate::simd::{self, Integer, VECTOR_BYTES, Vector};

pub fn fits(&IntegerAverage { plan, divisor, stored, keeps_type }: &IntegerAverage) -> bool {
    let [depth, height, width] = &plan.axes;
    keeps_type
        && divisor.is_fixed()
        && divisor.factor == 4.0
        && 2 * plan.inner * stored.bytes() <= VECTOR_BYTES
        && depth.is_identity()
        && [height, width].iter().all(|axis| {
            let windows = axis.windows;
            (windows.kernel, windows.stride, windows.dilation) == (2, 2, 1)
                && axis.inner_outputs().len() == axis.out_size
        })
}

/// `x` and `y` are the bytes of cells of type `stored`.
pub fn run(pass: &Pass, stored: Dtype, x: &[u8], y: &mut [u8]) {
    let ([depth, height, width], pixel) = (&pass.views, pass.inner * stored.bytes());
    let halver = Halver::new(pixel, stored);
    let (pitch, row_bytes) = (width.src_len * pixel, width.dst_len * pixel);
    let rounds = row_bytes.div_ceil(halver.step);
    // A row's last round reaches into the next row, which is written later.
    let reach = (rounds - 1) * halver.step;
    let first = height.taps(0).first * pitch + width.taps(0).first * pixel;
    for row in 0..pass.outer * depth.dst_len * height.dst_len {
        let from = &x[first + (row / height.dst_len * height.src_len + row % height.dst_len * 2) * pitch..];
        let to = &mut y[row * row_bytes..];
        if from.len() >= pitch + 2 * reach + 2 * VECTOR_BYTES && to.len() >= reach + VECTOR_BYTES {
            halver.row(from, pitch, to, rounds);
            continue;
        }
        // At the end of the tile, the last two rounds go through the stack.
        let safe = rounds.saturating_sub(2);
        let (done, mut cells, mut means) = (safe * halver.step, [[0; 4 * VECTOR_BYTES]; 2], [0; 2 * VECTOR_BYTES]);
        halver.row(from, pitch, to, safe);
        for (i, cells) in cells.iter_mut().enumerate() {
            cells[..2 * (row_bytes - done)].copy_from_slice(&from[i * pitch..][2 * done..2 * row_bytes]);
        }
        halver.row(cells.as_flattened(), 4 * VECTOR_BYTES, &mut means, 2);
        to[done..row_bytes].copy_from_slice(&means[..row_bytes - done]);
    }
}

struct Halver {
    /// The bytes of the whole pairs of pixels in a vector. A round reads twice as many of each row, and writes these.
    step: usize,
    /// Puts each cell beside the same channel of the next pixel.
    pairing: Vector,
    /// Closes the gap after the first half of a round's results.
    packing: Vector,
    rounds: fn(&Self, &[u8], usize, &mut [u8], usize),
    shift: Shift,
}

impl Halver {
    #[inline(always)]
    fn new(pixel: usize, stored: Dtype) -> Self {
        let (step, size) = (VECTOR_BYTES - VECTOR_BYTES % (2 * pixel), stored.bytes());
        let (mut pairing, mut packing) = ([0_u8; VECTOR_BYTES], [0_u8; VECTOR_BYTES]);
        for byte in 0..step {
            let (pair, cell) = (byte - byte % (2 * pixel), byte % (2 * pixel) / size);
            pairing[byte] = (pair + cell % 2 * pixel + cell / 2 * size + byte % size) as u8;
            packing[byte] = (byte + byte / (step / 2) * (VECTOR_BYTES - step) / 2) as u8;
        }
        // SAFETY: each is a vector long.
        let [pairing, packing] = unsafe { [simd::load(pairing.as_ptr()), simd::load(packing.as_ptr())] };
        // Single channels are paired as they lie.
        let rounds = match (size, pixel == size) {
            (1, true) => Self::rounds::<u8, false>,
            (1, false) => Self::rounds::<u8, true>,
            (_, true) => Self::rounds::<i16, false>,
            (_, false) => Self::rounds::<i16, true>,
        };
        let shift = if size == 1 { Shift::of::<u8>(stored) } else { Shift::of::<i16>(stored) };
        Self { step, pairing, packing, rounds, shift }
    }

    fn row(&self, from: &[u8], pitch: usize, to: &mut [u8], rounds: usize) {
        (self.rounds)(self, from, pitch, to, rounds);
    }

    fn rounds<I: Integer, const SHUFFLES: bool>(&self, from: &[u8], pitch: usize, to: &mut [u8], rounds: usize) {
        let shuffled = |cells, places| if SHUFFLES { simd::swizzle(cells, places) } else { cells };
        let Self { step, pairing, packing, shift, .. } = *self;
        let end = rounds * step + VECTOR_BYTES - step;
        assert!(rounds == 0 || (to.len() >= end && from.len() >= pitch + rounds * step + end));
        let (zero_sum, half) = (I::wide_splat(4 * shift.zero), I::wide_splat(2));
        let (mut from, mut to) = (from.as_ptr(), to.as_mut_ptr());
        // SAFETY: the assertion covers the last round.
        unsafe {
            let pair_sums = |at| I::add_pairs(simd::xor(shuffled(simd::load(at), pairing), shift.bits));
            macro_rules! means {
                ($upper:expr) => {{
                    let sums = I::wide_add(pair_sums($upper), pair_sums($upper.add(pitch)));
                    // A comparison gives -1, which takes a negative half away from zero.
                    I::wide_shift_right(I::wide_add(I::wide_add(sums, half), I::wide_less(sums, zero_sum)), 2)
                }};
            }
            for _ in 0..rounds {
                let means = I::narrow(means!(from), means!(from.add(step)));
                simd::store(to, simd::xor(shuffled(means, packing), shift.bits));
                (from, to) = (from.wrapping_add(2 * step), to.wrapping_add(step));
            }
        }
    }
}
