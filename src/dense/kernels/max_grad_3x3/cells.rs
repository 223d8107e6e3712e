//! Bands with the channels first: the lanes are four windows along one.
//!
//! ```text
//! x        a0 a1 b0 b1 | c0 c1 d0 d1 d2
//! taps     a0 b0 c0 d0   a1 b1 c1 d1   b0 c0 d0 d2
//! dx       the first taps' shares + z2 a2 b2 c2, zipped with the second taps'
//! ```

use super::bands::{Bands, first_lanes, share_out, watch};
use crate::dense::parts::unrolled::{repeat, unroll};
use crate::simd::{self, Float, Vector};

/// Returns the alarm. What the second row of dx writes past its end is for later rows to overwrite.
///
/// # Safety
/// Each row has a cell before it and `OVERRUN` after it. A row is longer than two vectors.
#[inline(never)]
pub unsafe fn run<T: Float>(bands: &Bands<T>) -> Vector {
    let &Bands { width, outputs, pad, threshold, .. } = bands;
    debug_assert!(T::LANES == 4 && pad <= 1 && width > 8);
    let (last, mut alarm) = ((width + pad - 1) / 8 * 4, simd::zeros());
    let (none, all) = (simd::zeros(), simd::splat_i32(-1));
    let in_last_round = |windows: usize| first_lanes(windows as isize - last as isize);
    let edges = [
        [first_lanes(pad as isize), none, all],
        [none, simd::xor(in_last_round((width + pad - 1) / 2), all), in_last_round(outputs)],
    ];
    // SAFETY: the caller's promise.
    (0..bands.count).for_each(|band| unsafe {
        let start = (2 * band * width).wrapping_sub(pad);
        let x = [bands.x[0].wrapping_add(start), bands.x[1].wrapping_add(start), bands.x[2].wrapping_add(start)];
        let dx = [bands.dx[0].wrapping_add(start), bands.dx[1].wrapping_add(start)];
        let (dy, handed_down) = (bands.dy.add(band * outputs), bands.handed_down);
        // Padding takes no share, so the cell of dx in its place is written back as it is.
        let mut handed_on = repeat::<_, 2>(simd::splat_i32(-(pad as i32)));
        unroll!(i < 2 => handed_on[i] = simd::and(simd::broadcast::<T>(dx[i].cast()), handed_on[i]));
        let mut band = Band { x, dy, dx, handed_down, handed_on, threshold, alarm };
        let (past_end, mut output) = (dx[0].add(pad + width), 0);
        // The rounds at the two ends have masks. In one loop with the others, they would push taps out of registers.
        for edge in std::hint::black_box(&edges) {
            // The first row's last round may overwrite seven cells of the second.
            unroll!(i < 2 => simd::store(bands.handed_on.add(4 * i), simd::load(past_end.add(3 * i))));
            band.round(output, Some(edge));
            output += 4;
            while output < last {
                band.round(output, None);
                output += 4;
            }
        }
        alarm = band.alarm;
        unroll!(i < 2 => simd::store(past_end.add(3 * i), simd::load(bands.handed_on.add(4 * i))));
    });
    alarm
}

/// The rows begin at the first tap of the first window.
struct Band<T> {
    x: [*const T; 3],
    dy: *const T,
    dx: [*mut T; 2],
    handed_down: *mut T,
    /// The third taps' shares from the round before.
    handed_on: [Vector; 2],
    threshold: Vector,
    alarm: Vector,
}

impl<T: Float> Band<T> {
    /// Four windows. `edge` masks those that lack a first tap, that lack a third, and that exist.
    ///
    /// # Safety
    /// From this output on, x has nine cells in each row, dx has eight, and dy has four.
    #[inline(always)]
    unsafe fn round(&mut self, output: usize, edge: Option<&[Vector; 3]>) {
        // SAFETY: the caller's promise.
        unsafe {
            let (mut taps, mut gradient) = (repeat(repeat(simd::zeros())), simd::load(self.dy.add(output)));
            unroll!(i < 3 => {
                let from = self.x[i].add(2 * output);
                let [first, middle] = simd::unzip::<T>(simd::load(from), simd::load(from.add(4)));
                taps[i] = [first, middle, simd::unzip::<T>(simd::load(from.add(1)), simd::load(from.add(5)))[1]];
            });
            self.alarm = watch::<T>(self.alarm, taps);
            if let Some(&[lacks_first, lacks_third, has_window]) = edge {
                unroll!(i < 3 => taps[i] = [simd::or(taps[i][0], lacks_first), taps[i][1], simd::or(taps[i][2], lacks_third)]);
                gradient = simd::and(gradient, has_window);
            }
            let shares = share_out(taps, gradient, self.threshold, self.handed_down.add(output));
            unroll!(i < 2 => {
                let ([first, middle, third], to) = (shares[i], self.dx[i].add(2 * output));
                let [low, high] = simd::zip::<T>(T::add(first, simd::shift_in::<T>(self.handed_on[i], third)), middle);
                simd::store(to, low);
                simd::store(to.add(4), high);
                self.handed_on[i] = third;
            });
        }
    }
}
