//! The kernel for 3×3 windows on a packed line, the commonest in neural networks.
//!
//! It slides along one axis of the window. A *column* is the three taps across that axis. Neighbouring windows share
//! one or two columns, which stay in registers, so a window takes six loads at stride 2 and three at stride 1.

use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::{Nest, Taps, for_each_row};
use crate::dense::parts::reducer::{Cursor, Partial, Reducer};
use crate::dense::parts::unrolled::{repeat, unroll};
use crate::geometry::even_part;
use crate::simd::{self, VECTOR_BYTES};

/// The stride, 1 or 2, at which a loop with this step slides these taps along one of their axes.
pub fn stride_of(taps: &Taps, src_step: usize) -> Option<usize> {
    let slides = |stride: &usize| [1, 3].iter().any(|&tap| src_step == stride * taps.offsets[tap]);
    (1..=2).find(slides).filter(|_| (taps.count, taps.row_len) == (9, 3) && taps.offsets[6] == 2 * taps.offsets[3])
}

/// # Safety
/// Vector `i` is readable at each of the three taps.
#[inline(always)]
unsafe fn column<R: Reducer>(first: Cursor, across: usize, i: usize) -> Partial {
    let (second, offset) = (first.skip(across), i * VECTOR_BYTES);
    // SAFETY: the caller's promise.
    unsafe {
        let two = R::combine(R::load(Packed, first.add(offset)), R::load(Packed, second.add(offset)));
        R::combine(two, R::load(Packed, second.skip(across).add(offset)))
    }
}

/// # Safety
/// As for `sweep`. The nest's inner loop slides its taps at `STRIDE`, and its line is packed.
pub unsafe fn slide<R: Reducer, const STRIDE: usize, const N: usize>(nest: &Nest, src: Cursor, dst: Cursor) -> bool {
    let Nest { inner, taps, .. } = *nest;
    let along = inner.src_step / STRIDE;
    let across = taps.offsets[if taps.offsets[1] == along { 3 } else { 1 }];
    let (divides, divisor) = R::division(nest.divisor);
    let (mut alarm, mut pin) = (simd::zeros(), simd::zeros());

    let mut done = 0;
    while done < inner.len {
        let rounds = leg(inner.len - done, along, STRIDE);
        let (src, dst) = (src.skip(done * inner.src_step), dst.skip(done * inner.dst_step));
        // SAFETY: every column is three taps of one of the nest's positions.
        for_each_row!(nest, src, dst, |start, mut to, _| unsafe {
            let (mut first, mut second) = (repeat::<Partial, N>(R::empty()), repeat::<Partial, N>(R::empty()));
            unroll!(i < N => {
                first[i] = column::<R>(start, across, i);
                second[i] = if STRIDE == 1 { column::<R>(start.skip(along), across, i) } else { first[i] };
                let sides = if STRIDE == 1 { R::watch(first[i].side, second[i].side) } else { first[i].side };
                alarm = if R::ROUNDS { alarm } else { R::watch(alarm, sides) };
            });
            let mut from = start.skip((3 - STRIDE) * along);
            for _ in 0..rounds {
                unroll!(i < N => {
                    let middle = if STRIDE == 1 { second[i] } else { column::<R>(from, across, i) };
                    let last = column::<R>(from.skip((STRIDE - 1) * along), across, i);
                    let mut result = R::combine(R::combine(first[i], middle), last);
                    (first[i], second[i]) = (if STRIDE == 1 { middle } else { last }, last);
                    if divides {
                        result = R::finish(result, divisor);
                    }
                    R::store(Packed, to.add(i * VECTOR_BYTES), result);
                    let fresh = if STRIDE == 1 { last.side } else { R::watch(middle.side, last.side) };
                    let side = if R::ROUNDS { result.side } else { fresh };
                    // The compiler would put off these additions to the end of the round, and spill every tap.
                    if !R::ROUNDS && i + 1 < N {
                        (&raw mut pin).write_volatile(side);
                    }
                    alarm = R::watch(alarm, side);
                });
                (from, to) = (from.skip(inner.src_step), to.skip(inner.dst_step));
            }
        });
        done += rounds;
    }
    R::rings(alarm)
}

/// How many of the windows that are `left` to slide over before going on to the next vectors. Long rows each read
/// as a stream of their own, and more than seven of those are too many for the prefetcher and for a set of the cache.
#[inline(never)]
fn leg(left: usize, row_bytes: usize, stride: usize) -> usize {
    const MOST_STREAMS: usize = 7;
    if row_bytes < 2048 { left } else { even_part(left, (MOST_STREAMS - 3) / stride + 1) }
}
