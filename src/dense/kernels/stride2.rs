//! Rows of two or three adjacent taps at stride 2, where a pixel fills no vector: 2×2 and 3×3 with the channels first.
//!
//! Rows are combined first, as whole vectors, so only their result is shuffled into even and odd units. Of three taps,
//! the first is the last of the window before, which is handed on in a register.
//!
//! ```text
//! rows combined   a0 a1 b0 b1 | c0 c1 d0 d1
//! even            a0 b0 c0 d0
//! odd             a1 b1 c1 d1
//! shifted odd     z1 a1 b1 c1      only for rows of three
//! result          a  b  c  d
//!
//! for each position:
//!     dst[position] = combine(row[2 * position + tap] for row in rows, tap in 0..row_len)
//! ```

use super::any_taps::{Pixel, has_pixels};
use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::{Lanes, Packed, Single};
use crate::dense::parts::nest::{Nest, Taps};
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Offsets, Run, Window, rounds};
use crate::geometry::{Direction, Pass, Sliding};
use crate::simd::{self, Unit, VECTOR_BYTES};
use std::marker::PhantomData;

pub struct Kernel {
    shapes: &'static [Shape],
    is_labelled: bool,
}

/// The loop for `taps` in rows of `row_len`, each a unit of `span` bytes.
struct Shape {
    span: usize,
    taps: usize,
    row_len: usize,
    run: Run,
}

const fn shape<R: Reducer, U: Unit, const ROWS: usize, const ROW_LEN: usize>() -> Shape {
    let run = rounds::<R, Pairs<U, ROWS, ROW_LEN>, Packed, 1>;
    Shape { span: U::BYTES, taps: ROWS * ROW_LEN, row_len: ROW_LEN, run }
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        let shapes: &[Shape] = if R::IS_TUNED {
            &const {
                [
                    shape::<R, R::Cell, 2, 2>(),
                    shape::<R, R::Cell, 3, 3>(),
                    shape::<R, R::Cell, 2, 3>(),
                    shape::<R, R::Cell, 4, 2>(),
                    shape::<R, R::Cell, 1, 2>(),
                    shape::<R, R::Cell, 1, 3>(),
                ]
            }
        } else if !has_pixels::<R>() {
            &const { [shape::<R, R::Cell, 1, 2>(), shape::<R, R::Cell, 1, 3>()] }
        } else {
            &const {
                [
                    shape::<R, R::Cell, 1, 2>(),
                    shape::<R, R::Cell, 1, 3>(),
                    shape::<R, Pixel<R>, 1, 2>(),
                    shape::<R, Pixel<R>, 1, 3>(),
                ]
            }
        };
        Some(Self { shapes, is_labelled: R::LABELLED })
    }

    /// The loop for windows of this shape, if there is one.
    pub fn run_for(&self, span: usize, taps: usize, row_len: usize) -> Option<Run> {
        let is_match = |shape: &&Shape| (shape.taps, shape.row_len, shape.span) == (taps, row_len, span);
        self.shapes.iter().find(is_match).map(|shape| shape.run)
    }

    /// Whether every block with a cell comes here with rows of three, so that a line can start with a tap in padding.
    pub fn takes_padding(&self, pass: &Pass, cell_bytes: usize) -> bool {
        let [depth, height, width] = &pass.views;
        let (Sliding { kernel, stride, dilation, .. }, span) = (width.axis.windows, pass.inner * cell_bytes);
        (kernel, stride, dilation, pass.direction) == (3, 2, 1, Direction::Forward)
            && !self.is_labelled
            && width.interior().len() * span >= VECTOR_BYTES
            && (1..=depth.most_taps() * height.most_taps()).all(|rows| self.run_for(span, 3 * rows, 3).is_some())
    }

    pub fn fits(&self, block: &Block) -> bool {
        let (line, span, Taps { count, row_len, row_step, .. }) = (block.loops[0], block.span, &block.taps);
        (line.src_step, line.dst_step, *row_step) == (span.wrapping_mul(2), span, span)
            && self.run_for(span, *count, *row_len).is_some()
            && line.len * span >= VECTOR_BYTES
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        let (line, span, count, row_len) = (block.loops[0], block.span, block.taps.count, block.taps.row_len);
        if count > row_len && line.len * line.src_step >= 256 {
            block.read_in_streams();
        }
        if row_len == 3 {
            block.start_at_second_tap();
        }
        let order = if row_len == 3 { Order::AlongLine } else { Order::Any };
        Arranged::even(self.run_for(span, count, row_len).expect("it fits"), span, VECTOR_BYTES / span, order)
    }
}

/// With rows of three, the cursor is at the second tap.
#[derive(Clone, Copy)]
struct Pairs<U, const ROWS: usize, const ROW_LEN: usize>(Offsets<ROWS>, PhantomData<U>);

impl<U: Unit, const ROWS: usize, const ROW_LEN: usize> Window<1> for Pairs<U, ROWS, ROW_LEN> {
    const IS_CHAINED: bool = ROW_LEN == 3;
    const ALTERNATES: bool = ROWS > 1;

    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        Self(Offsets::every(nest.taps, ROW_LEN), PhantomData)
    }

    #[inline(always)]
    unsafe fn start<R: Reducer>(self, src: Cursor) -> Partial {
        // SAFETY: these are taps of the first position.
        unsafe { self.0.reduce::<R, 1>(Single::<U>::new(0), src.skip(U::BYTES.wrapping_neg()))[0] }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, carry: &mut Partial) -> [Partial; 1] {
        // SAFETY: these are the last two taps of each row of each position.
        let [low, high] = unsafe { self.0.reduce::<R, 2>(Packed, src) };
        let [even, odd] = R::unzip::<U>(low, high);
        let pairs = R::combine(even, odd);
        if ROW_LEN == 2 {
            return [pairs];
        }
        let shift = |before, own| simd::shift_in::<U>(before, own);
        let all =
            R::combine(Partial { value: shift(carry.value, odd.value), side: shift(carry.side, odd.side) }, pairs);
        *carry = odd;
        // A maximum has watched the first taps already, in the round before or in `start`.
        [if R::LABELLED || R::ROUNDS { all } else { Partial { value: all.value, ..pairs } }]
    }
}
