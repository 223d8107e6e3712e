//! The kernel for windows of five taps or more in a row, at a stride of one tap, on a packed line.
//!
//! It does four neighbouring windows at once, and combines the taps that all four hold only once.

use super::contiguous::inspect;
use crate::dense::parts::blocks::Block;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::{Nest, for_each_row, parts};
use crate::dense::parts::reducer::{Cursor, Partial, Reducer};
use crate::dense::parts::unrolled::{combine_all, load_all, store_all};
use crate::simd::{self, VECTOR_BYTES};

const WINDOWS: usize = 4;
const VECTORS: usize = 2;

/// Whether the block's span holds four such windows, with enough bytes from one to the next to fill a round.
pub fn suits(Block { taps, span, .. }: &Block) -> bool {
    let is_one_long_row = taps.count > WINDOWS && taps.count == taps.row_len;
    is_one_long_row && taps.row_step >= VECTORS * VECTOR_BYTES && *span / WINDOWS >= taps.row_step
}

/// # Safety
/// As for `sweep`. The nest is of a block that `suits`, and its inner loop counts the bytes of a span.
pub unsafe fn comb<R: Reducer>(nest: &Nest, src: Cursor, dst: Cursor) -> bool {
    let (span, step) = (nest.inner.len, nest.taps.row_step);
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
