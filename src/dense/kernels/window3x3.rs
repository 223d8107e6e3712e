//! 3×3 windows on a packed line, the commonest in neural networks.
//!
//! It slides along one axis of the window. A *column* is the three taps across that axis. Neighbouring windows share
//! one or two columns, which stay in registers, so a window takes six loads at stride 2 and three at stride 1.
//!
//! ```text
//! columns    0 1 2 3 4       each is three taps of up to four vectors
//! window a   a a a           at stride 2
//! window b       # b b       # is still in a register
//!
//! for each position:
//!     dst[position] = combine(src[position + row * along + tap * across] for row in 0..3, tap in 0..3)
//! ```

use super::any_taps::one_vector;
use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::{Nest, Taps, for_each_row};
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Run};
use crate::dense::parts::unrolled::{repeat, unroll};
use crate::geometry::even_part;
use crate::simd::{self, VECTOR_BYTES};

const VECTORS: usize = 4;

pub struct Kernel {
    stride1: Run,
    stride2: Run,
    rest: Run,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if !R::IS_TUNED {
            return None;
        }
        Some(Self { stride1: run::<R, 1, VECTORS>, stride2: run::<R, 2, VECTORS>, rest: one_vector::<R>() })
    }

    pub fn fits(&self, block: &Block) -> bool {
        let Taps { count, row_len, offsets, .. } = &block.taps;
        block.is_packed() && (*count, *row_len) == (9, 3) && offsets[6] == 2 * offsets[3] && sliding(block).is_some()
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        let (line, stride) = sliding(block).expect("it fits");
        let main = if stride == 1 { self.stride1 } else { self.stride2 };
        block.take_line(line);
        Arranged::packed(block, main, VECTORS, self.rest, Order::AcrossLine)
    }
}

/// A loop that slides the taps along one of their axes, and its stride: 1 or 2.
#[inline(never)]
fn sliding(block: &Block) -> Option<(usize, usize)> {
    let steps = [block.taps.offsets[1], block.taps.offsets[3]];
    // Sliding down the rows, not along them, leaves each row to be read in order.
    [(1, 1), (1, 2), (0, 1), (0, 2)]
        .into_iter()
        .find(|&(line, stride)| steps.iter().any(|step| block.loops[line].src_step == stride * step))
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
/// The cursors are at the first source and destination of a packed nest, whose inner loop slides its taps at `STRIDE`.
unsafe fn run<R: Reducer, const STRIDE: usize, const N: usize>(nest: &Nest, src: Cursor, dst: Cursor) -> bool {
    let Nest { inner, taps, .. } = *nest;
    let along = inner.src_step / STRIDE;
    let across = taps.offsets[if taps.offsets[1] == along { 3 } else { 1 }];
    debug_assert!(taps.count == 9 && (along == taps.offsets[1] || along == taps.offsets[3]));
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
