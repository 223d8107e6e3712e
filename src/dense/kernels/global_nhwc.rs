//! Global pooling of small planes with many channels, as at the end of a network.
//!
//! It adds a few pixels at a time onto the result, which stays in the first-level cache. Going axis by axis would
//! store a row of pixels in between, and reading all pixels at once makes too many streams for the prefetcher.
//!
//! ```text
//! pixel 0   c0 c1 c2 c3 | c4 …  \
//! …                              > up to eight pixels a pass, four vectors a round
//! pixel 7   c0 c1 c2 c3 | c4 …  /
//! result    c0 c1 c2 c3 | c4 …
//!
//! for each plane, for each channel:
//!     dst[plane][channel] = combine(src[plane][pixel][channel] for pixel in pixels)
//! ```

use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::reducer::Reducer;
use crate::dense::parts::unrolled::{combine_all, load_all, store_all, unroll};
use crate::geometry::{Direction, Divisor, Pass, even_part};
use crate::simd::{self, Unit, VECTOR_BYTES};

const MOST_STREAMS: usize = 8;
const VECTORS: usize = 4;
const ROUND_BYTES: usize = VECTORS * VECTOR_BYTES;

pub struct Kernel {
    run: unsafe fn(&Pass, Option<f64>, Cursor, Cursor) -> bool,
    cell_bytes: usize,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if R::IS_TUNED { Some(Self { run: run::<R>, cell_bytes: R::Cell::BYTES }) } else { None }
    }

    pub fn fits(&self, pass: &Pass, divisor: Option<&Divisor>) -> bool {
        // With more pixels a sum would round too often.
        let (span, pixels) = (pass.inner * self.cell_bytes, pass.src_cells() / (pass.outer * pass.inner));
        (pass.direction, span % ROUND_BYTES) == (Direction::Forward, 0)
            && span >= 4 * ROUND_BYTES
            && (2..=512).contains(&pixels)
            && pass.views.iter().all(|view| view.axis.is_global() && view.axis.is_regular())
            && divisor.is_none_or(Divisor::is_fixed)
    }

    /// # Safety
    /// As for the function of this name.
    pub unsafe fn run(&self, pass: &Pass, divisor: Option<&Divisor>, src: Cursor, dst: Cursor) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (self.run)(pass, divisor.map(|divisor| divisor.factor), src, dst) }
    }
}

/// # Safety
/// The pass fits. The cursors are at the start of buffers with its source and destination cells, which do not overlap.
unsafe fn run<R: Reducer>(pass: &Pass, divisor: Option<f64>, mut src: Cursor, mut dst: Cursor) -> bool {
    let (span, pixels) = (pass.inner * size_of::<R::Cell>(), pass.src_cells() / (pass.outer * pass.inner));
    debug_assert!(span.is_multiple_of(ROUND_BYTES) && pass.dst_cells() == pass.outer * pass.inner);
    let (has_divisor, divisor) = R::division(divisor);
    let mut alarm = simd::zeros();
    for _ in 0..pass.outer {
        let mut left = pixels;
        while left > 0 {
            let (is_first, taken) = (left == pixels, even_part(left, MOST_STREAMS));
            left -= taken;
            let (mut from, mut to, divides) = (src, dst, has_divisor && left == 0);
            // SAFETY: the pixels are this plane's, and a span is whole rounds.
            unsafe {
                while to.values != dst.skip(span).values {
                    let load = |at| load_all::<R, VECTORS>(Packed, at, VECTOR_BYTES);
                    let (mut results, mut tap) = (load(from), from);
                    for _ in 1..taken {
                        tap = tap.skip(span);
                        results = combine_all::<R, VECTORS>(results, load(tap));
                    }
                    if !is_first {
                        results = combine_all::<R, VECTORS>(load(to), results);
                    }
                    unroll!(i < VECTORS => alarm = R::watch(alarm, results[i].side));
                    if divides {
                        unroll!(i < VECTORS => results[i] = R::finish(results[i], divisor));
                    }
                    store_all::<R, VECTORS>(Packed, to, results);
                    (from, to) = (from.skip(ROUND_BYTES), to.skip(ROUND_BYTES));
                }
            }
            src = src.skip(taken * span);
        }
        dst = dst.skip(span);
    }
    R::rings(alarm)
}
