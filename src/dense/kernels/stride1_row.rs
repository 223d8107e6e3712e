//! A row of five taps or more, at a stride of one tap, on a packed line. It does four neighbouring windows at once,
//! and combines the taps that all four hold only once.
//!
//! ```text
//! taps       0 1 2 3 4 5 6 7 8       each is two vectors
//! window a   a a a # # #             # is shared
//! window b     b b # # # b
//! window c       c # # # c c
//! window d         # # # d d d
//!
//! for each position:
//!     dst[position] = combine(src[position + tap * step] for tap in 0..taps)
//! ```

use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::{Nest, for_each_row, parts};
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Run};
use crate::dense::parts::runs::inspect;
use crate::dense::parts::unrolled::{combine_all, load_all, store_all};
use crate::simd::{self, VECTOR_BYTES};

const WINDOWS: usize = 4;
const VECTORS: usize = 2;

pub struct Kernel {
    run: Run,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if R::IS_TUNED { Some(Self { run: run::<R> }) } else { None }
    }

    /// The span must hold four such windows, with enough bytes from one to the next to fill a round.
    pub fn fits(&self, Block { taps, span, .. }: &Block) -> bool {
        let is_one_long_row = taps.count > WINDOWS && taps.count == taps.row_len;
        is_one_long_row && taps.row_step >= VECTORS * VECTOR_BYTES && *span / WINDOWS >= taps.row_step
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        block.unroll_span();
        Arranged::even(self.run, block.span, 1, Order::AlongLine)
    }
}

/// # Safety
/// The cursors are at the first source and destination of a nest that `arrange` laid out.
unsafe fn run<R: Reducer>(nest: &Nest, src: Cursor, dst: Cursor) -> bool {
    let (span, step) = (nest.inner.len, nest.taps.row_step);
    debug_assert!(nest.taps.count > WINDOWS && step >= VECTORS * VECTOR_BYTES && span >= WINDOWS * step);
    let window_bytes = nest.taps.count * step;
    let (divides, divisor) = R::division(nest.divisor);
    let (mut alarm, mut rang) = (simd::zeros(), false);
    let join = combine_all::<R, VECTORS>;
    let watch = |alarm, [a, b]: [Partial; VECTORS]| R::watch(alarm, R::watch(a.side, b.side));

    // SAFETY: every tap is one of the four windows', and those lie in the span.
    for_each_row!(nest, src, dst, |src, dst, _| unsafe {
        // A maximum watches only the last tap of each window, and these bytes are no window's last.
        rang |= !R::ROUNDS && inspect::<R>(src, window_bytes - step);
        for group in parts(span, WINDOWS * step) {
            let (mut offset, last) = (group, group + step - VECTORS * VECTOR_BYTES);
            loop {
                let (from, to) = (src.skip(offset), dst.skip(offset));
                let load = |at| load_all::<R, VECTORS>(Packed, at, VECTOR_BYTES);
                macro_rules! finish {
                    ($window:expr, $earlier:expr, $later:expr, $last_tap:expr) => {
                        let mut results = join($earlier, $later);
                        alarm = watch(alarm, if R::ROUNDS { results } else { $last_tap });
                        if divides {
                            results = [R::finish(results[0], divisor), R::finish(results[1], divisor)];
                        }
                        store_all::<R, VECTORS>(Packed, to.skip($window * step), results);
                    };
                }
                let (mut tap, end) = (from.skip(3 * step), from.skip(window_bytes - step));
                let first_end = load(end);
                let mut shared = join(load(tap), first_end);
                loop {
                    tap = tap.skip(step);
                    if tap.values == end.values {
                        break;
                    }
                    shared = join(shared, load(tap));
                }
                let from_third = join(load(from.skip(2 * step)), shared);
                let from_second = join(load(from.skip(step)), from_third);
                finish!(0, load(from), from_second, first_end);
                let second_end = load(end.skip(step));
                finish!(1, from_second, second_end, second_end);
                let third_end = load(end.skip(2 * step));
                let both_ends = join(second_end, third_end);
                finish!(2, from_third, both_ends, third_end);
                let fourth_end = load(end.skip(3 * step));
                finish!(3, shared, join(both_ends, fourth_end), fourth_end);
                if offset == last {
                    break;
                }
                offset = last.min(offset + VECTORS * VECTOR_BYTES);
            }
        }
    });
    rang || R::rings(alarm)
}
