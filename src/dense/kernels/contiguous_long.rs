//! Windows that are one long run of adjacent pixels, such as the bins of a waveform, mono or interleaved. It does one
//! window at a time, by halves, so that the rounding of a sum grows with the logarithm of its length.
//!
//! ```text
//! src     a0 a1 a2 a3 | a4 a5 a6 a7 | …      whole vectors are combined,
//! result  a                                  and then the pixels of the last
//!
//! for each position:
//!     dst[position] = combine(src[start(position) + tap] for tap in 0..taps)
//! ```

use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::nest::{Nest, for_each_row};
use crate::dense::parts::reducer::Reducer;
use crate::dense::parts::rounds::{Arranged, Run};
use crate::dense::parts::runs::reduce_pixels;
use crate::simd::{self, Unit, VECTOR_BYTES};

pub struct Kernel {
    run: Run,
    cell_bytes: usize,
}

impl Kernel {
    /// It takes taps out of order, which labels do not allow.
    pub const fn new<R: Reducer>() -> Option<Self> {
        if R::LABELLED { None } else { Some(Self { run: run::<R>, cell_bytes: R::Cell::BYTES }) }
    }

    /// Whether it suits this many adjacent pixels. A few pixels of several cells are better gathered.
    pub fn takes(&self, pixel_bytes: usize, taps: usize) -> bool {
        VECTOR_BYTES.is_multiple_of(pixel_bytes)
            && taps >= if pixel_bytes == self.cell_bytes { VECTOR_BYTES / pixel_bytes } else { 16 }
    }

    pub fn fits(&self, Block { taps, span, .. }: &Block) -> bool {
        (taps.row_step, taps.row_len) == (*span, taps.count) && self.takes(*span, taps.count)
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        block.choose_line(1);
        Arranged::even(self.run, block.span, 1, Order::Any)
    }
}

/// # Safety
/// The cursors are at the first source and destination of a nest that `arrange` laid out.
unsafe fn run<R: Reducer>(nest: &Nest, src: Cursor, dst: Cursor) -> bool {
    let (pixel, mut alarm) = (nest.taps.row_step, simd::zeros());
    for_each_row!(nest, src, dst, |mut from, mut to, _| for _ in 0..nest.inner.len {
        // SAFETY: these are one window's taps and its destination.
        alarm = R::watch(alarm, unsafe { reduce_pixels::<R>(from, nest.taps.count * pixel, pixel, to, nest.divisor) });
        (from, to) = (from.skip(nest.inner.src_step), to.skip(nest.inner.dst_step));
    });
    R::rings(alarm)
}
