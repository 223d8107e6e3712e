//! Windows of single cells of 4 bytes, each of whose rows fits a vector, at a long stride. A row is one load, not one for
//! each tap. Each of four windows has a vector to itself until the end.
//!
//! ```text
//! window a   a0 a1 a2 -      rows combined, and what is no tap blanked  \
//! window b   b0 b1 b2 -                                                  > folded to   a b c d
//! window c   -  c0 c1 c2     the last two end at their last tap,        /
//! window d   -  d0 d1 d2     so that no load leaves the buffer         /
//!
//! for each position:
//!     dst[position] = combine(src[start(position) + offset] for offset in taps)
//! ```

use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::{Nest, Taps};
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Run, Window, rounds};
use crate::dense::parts::runs::fold;
use crate::dense::parts::unrolled::{combine_all, unroll};
use crate::simd::{self, Float, VECTOR_BYTES, Vector};

const CELL: usize = 4;
const LANES: usize = 4;

pub struct Kernel {
    run: Run,
    /// Closer windows are better read a tap at a time.
    pub least_stride: usize,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if !R::IS_TUNED {
            return None;
        }
        Some(Self { run: rounds::<R, Rows, Packed, 1>, least_stride: if R::ROUNDS { 3 } else { 4 } })
    }

    /// Whether it suits rows of so many taps, so many cells apart.
    pub fn takes(&self, taps: usize, step: usize) -> bool {
        (2..=LANES).contains(&taps) && step < LANES && (taps - 1) * step < LANES
    }

    pub fn fits(&self, Block { taps, span, loops: [line, ..], .. }: &Block) -> bool {
        (*span, line.dst_step) == (CELL, CELL)
            && taps.count <= Taps::LISTED
            && self.takes(taps.row_len, taps.row_step / CELL)
            && line.len >= LANES
            && line.src_step >= self.least_stride * CELL
    }

    pub fn arrange(&self, _: &mut Block) -> Arranged {
        Arranged::even(self.run, CELL, LANES, Order::Any)
    }
}

#[derive(Clone, Copy)]
struct Rows {
    /// From the first window's first tap to the load of the second window, and to that of the third.
    second: usize,
    third: usize,
    /// The offset of the second row's first tap, the end of the offsets, and the taps of a row.
    offsets: [*const usize; 2],
    row_len: usize,
    /// The lanes that are taps, in the first two windows and in the others.
    masks: [Vector; 2],
}

impl Window<1> for Rows {
    #[inline(always)]
    fn new(&Nest { taps, line, .. }: &Nest) -> Self {
        let (row_len, mut lanes) = (taps.row_len, [0; 2 * LANES]);
        (0..row_len).for_each(|tap| lanes[LANES + tap * taps.row_step / CELL] = -1_i32);
        let spare = VECTOR_BYTES - CELL - taps.offsets[row_len - 1];
        // SAFETY: both loads lie in `lanes`.
        let masks =
            unsafe { [simd::load(lanes.as_ptr().add(LANES)), simd::load(lanes.as_ptr().add(LANES - spare / CELL))] };
        let others = taps.listed()[row_len..].as_ptr_range();
        Self {
            second: line.src_step,
            third: 2 * line.src_step - spare,
            offsets: [others.start, others.end],
            row_len,
            masks,
        }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; 1] {
        // SAFETY: each load lies between a tap of the first window and one of the last, which is three cells on or more.
        unsafe {
            let load = |at: Cursor| {
                let (load, third) = (|at| R::load(Packed, at), at.skip(self.third));
                [load(at), load(at.skip(self.second)), load(third), load(third.skip(self.second))]
            };
            let (mut windows, [mut offset, end]) = (load(src), self.offsets);
            while offset != end {
                windows = combine_all::<R, LANES>(windows, load(src.skip(*offset)));
                offset = offset.add(self.row_len);
            }
            if self.row_len < LANES {
                unroll!(i < LANES => windows[i].value = blank::<R>(windows[i].value, self.masks[i / 2]));
            }
            [fold::<R>(fold::<R>(windows[0], windows[1]), fold::<R>(windows[2], windows[3]))]
        }
    }
}

/// Makes the lanes outside the mask change nothing. A maximum loses a NaN here, but its alarm has seen that.
#[inline(always)]
fn blank<R: Reducer>(cells: Vector, mask: Vector) -> Vector {
    let bounds = simd::xor(simd::and(mask, f32::constant(-0.0)), R::empty().value);
    if R::ROUNDS { simd::and(cells, mask) } else { <f32 as Float>::min(bounds, cells) }
}
