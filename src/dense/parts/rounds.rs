//! The loops that most direct kernels share.

use super::lanes::Lanes;
use super::nest::{Nest, Taps, for_each_row};
use super::reducer::{Cursor, Reducer};
use super::unrolled::{store_all, unroll};
use crate::dense::kernels::stride2::{Alternation, Window};
use crate::simd;

/// Returns whether the reducer's alarm rang.
pub type Kernel = unsafe fn(&Nest, Cursor, Cursor) -> bool;

/// # Safety
/// The cursors are at the nest's first source and destination. Its line suits `W` and `Out`, and its taps suit `W`.
/// For a chained `W`, `src` is at the second tap, and the inner loop is the line.
pub unsafe fn sweep<R: Reducer, W: Window<N>, Out: Lanes, const N: usize>(
    nest: &Nest,
    src: Cursor,
    dst: Cursor,
) -> bool {
    let Nest { inner, middle, .. } = *nest;
    let (window, out) = (W::new(nest), Out::new(nest.line.dst_step));
    let (divides, divisor) = R::division(nest.divisor);
    let line_bytes = inner.len.wrapping_mul(inner.dst_step);
    // Going twice as fast as the line, the look ahead ends within the second of the two runs. Short rows need none.
    let (alternates, in_taps) =
        const { (!matches!(W::ALTERNATION, Alternation::None), matches!(W::ALTERNATION, Alternation::Taps)) };
    let Taps { offsets, row_len, .. } = nest.taps;
    let row_bytes = inner.len.wrapping_mul(inner.src_step);
    let looks_ahead = alternates && (256..=offsets[if in_taps { 1 } else { *row_len }]).contains(&row_bytes);
    let third_tap = offsets[2];
    let ahead_step = if looks_ahead { 2 * inner.src_step } else { 0 };
    let mut alarm = simd::zeros();
    for_each_row!(nest, src, dst, |mut from, mut to, rows_left| {
        let (mut ahead, end) = (from.skip(rows_left.min(2) * middle.src_step).values, to.skip(line_bytes).values);
        // SAFETY: every position is one of the nest's, whose taps the caller vouches for. The bound on `row_bytes`
        // keeps the look ahead between the taps of one of its lines.
        unsafe {
            let mut carry = R::empty();
            if W::IS_CHAINED && !nest.starts_open {
                carry = window.start::<R>(from);
                alarm = R::watch(alarm, carry.side);
            }
            loop {
                if alternates {
                    // Wasm has no prefetch, so this reads a byte of each cache line of later rows, in order.
                    ahead.read_volatile();
                    if in_taps {
                        ahead.wrapping_add(third_tap).read_volatile();
                    }
                    ahead = ahead.wrapping_add(ahead_step);
                }
                let mut results = window.reduce::<R>(from, &mut carry);
                if divides {
                    unroll!(i < N => results[i] = R::finish(results[i], divisor));
                }
                store_all::<R, N>(out, to, results);
                let mut sides = results[0].side;
                unroll!(i < N => sides = if i > 0 { R::watch(sides, results[i].side) } else { sides });
                alarm = R::watch(alarm, sides);
                (from, to) = (from.skip(inner.src_step), to.skip(inner.dst_step));
                if to.values == end {
                    break;
                }
            }
        }
    });
    R::rings(alarm)
}
