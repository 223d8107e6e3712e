//! The kernel for 3×3 windows on a packed line, the commonest in neural networks.
//!
//! It slides along one axis of the window. A *column* is the three taps across that axis. Neighbouring windows share
//! one or two columns, which stay in registers, so a window takes six loads at stride 2 and three at stride 1.

use super::block::{Nest, Taps};
use super::lanes::Packed;
use super::reducer::{Cursor, Partial, Reducer};
use super::unrolled::{repeat, unroll};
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
pub unsafe fn slide<R: Reducer, const STRIDE: usize, const N: usize>(
    nest: &Nest,
    mut src: Cursor,
    mut dst: Cursor,
) -> bool {
    let Nest { inner, outer, taps, .. } = *nest;
    let along = inner.src_step / STRIDE;
    let across = taps.offsets[if taps.offsets[1] == along { 3 } else { 1 }];
    let (divides, divisor) = (R::ROUNDS && nest.divisor.is_some(), R::divisor(nest.divisor.unwrap_or_default()));
    let (mut alarm, mut pin) = (simd::zeros(), simd::zeros());

    // SAFETY: every column is three taps of one of the nest's positions.
    unsafe {
        for _ in 0..outer.len {
            let (mut first, mut second) = (repeat::<Partial, N>(R::empty()), repeat::<Partial, N>(R::empty()));
            unroll!(i < N => {
                first[i] = column::<R>(src, across, i);
                second[i] = if STRIDE == 1 { column::<R>(src.skip(along), across, i) } else { first[i] };
                alarm = if R::ROUNDS { alarm } else { R::watch(alarm, R::watch(first[i].side, second[i].side)) };
            });
            let (mut from, mut to) = (src.skip((3 - STRIDE) * along), dst);
            for _ in 0..inner.len {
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
            (src, dst) = (src.skip(outer.src_step), dst.skip(outer.dst_step));
        }
    }
    R::rings(alarm)
}
