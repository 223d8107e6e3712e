//! Bands with the channels last: the lanes are four channels of one window.

use super::bands::{Bands, share_out, watch};
use crate::dense::parts::unrolled::{repeat, unroll};
use crate::simd::{self, Float, Vector};

/// Returns the alarm.
///
/// # Safety
/// The bands' rows exist, and a pixel is at least a vector.
#[inline(never)]
pub unsafe fn run<T: Float>(bands: &Bands<T>) -> Vector {
    let &Bands { width, outputs, pad, channels, .. } = bands;
    debug_assert!(channels >= T::LANES && pad <= 1);
    let mut alarm = simd::zeros();
    // SAFETY: the caller's promise. Positions are kept inside the rows.
    (0..bands.count).for_each(|band| unsafe {
        let mut handed_down = bands.handed_down;
        bands.handed_on.write_bytes(0, 2 * channels.next_multiple_of(T::LANES));
        // A last round without a window writes what was handed on to it.
        for output in 0..(width + pad).div_ceil(2) {
            // A tap outside the row repeats its neighbour. If it comes first it takes that one's share, and else none.
            let place = |tap: usize| (2 * output + tap).saturating_sub(pad).min(width - 1) * channels;
            let (first, to_middle, to_third) =
                (2 * band * width * channels + place(0), place(1) - place(0), place(2) - place(0));

            let threshold = if output < outputs { bands.threshold } else { T::constant(f64::INFINITY) };
            let (x, dx) = (
                [bands.x[0].add(first), bands.x[1].add(first), bands.x[2].add(first)],
                [bands.dx[0].add(first), bands.dx[1].add(first)],
            );
            let (dy, mut handed_on, mut channel) =
                (bands.dy.add((band * outputs + output.min(outputs - 1)) * channels), bands.handed_on, 0);
            loop {
                let mut taps = repeat(repeat(simd::zeros()));
                unroll!(i < 3 => {
                    let from = x[i].add(channel);
                    taps[i] = [simd::load(from), simd::load(from.add(to_middle)), simd::load(from.add(to_third))];
                });
                alarm = watch::<T>(alarm, taps);
                let shares = share_out(taps, simd::load(dy.add(channel)), threshold, handed_down);
                unroll!(i < 2 => {
                    let kept = handed_on.add(i * T::LANES);
                    simd::store(dx[i].add(channel), T::add(shares[i][0], simd::load(kept)));
                    simd::store(kept, shares[i][2]);
                });
                if to_middle > 0 {
                    unroll!(i < 2 => simd::store(dx[i].add(channel).add(to_middle), shares[i][1]));
                }
                (handed_down, handed_on) = (handed_down.add(T::LANES), handed_on.add(2 * T::LANES));
                if channel + T::LANES == channels {
                    break;
                }
                // The last vector overlaps the one before it, and has shares of its own to hand on.
                channel = (channel + T::LANES).min(channels - T::LANES);
            }
        }
    });
    alarm
}
