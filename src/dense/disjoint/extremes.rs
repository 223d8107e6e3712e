//! Max and min.

use super::batch::Batch;
use super::fold::Fold;
use super::lanes::{Lanes, bytes_of, of_bytes, sign_bits, splat, with_lanes};
use super::locate::Winners;
use super::merge::Merge;
use super::reducer::{Planes, Reducer};
use super::source::{MASK, NONE};
use crate::runtime::memory::Scratch;
use crate::simd::instructions::{i8x16_eq, v128_not};
use crate::simd::{self, VECTOR_BYTES, Vector};
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Extreme {
    pub is_min: bool,
    pub relu: bool,
}

/// The greatest cell, and whether any is present.
struct Greatest<L>(PhantomData<L>);

impl<L: Lanes> Reducer for Greatest<L> {
    type Cell = L;
    /// The greatest number, the lanes in which all cells were absent, and those that had a NaN.
    type State = [Vector; 3];
    const PLANES: &[Merge] = &[Merge::max::<L>(), Merge::Any(L::BYTES as u8)];
    const MOST_STEPS: usize = 1 << 20;

    #[inline(always)]
    fn start(_: Vector) -> Self::State {
        [L::LEAST, simd::splat_i32(-1), simd::zeros()]
    }

    #[inline(always)]
    fn step([greatest, empty, nans]: Self::State, cells: Vector, absent: Vector) -> Self::State {
        let nans = simd::or(nans, simd::and_not(L::is_nan(cells), absent));
        [L::max_present(greatest, cells, absent), simd::and(empty, absent), nans]
    }

    #[inline(always)]
    fn join(a: Self::State, b: Self::State) -> Self::State {
        [L::max_present(a[0], b[0], simd::zeros()), simd::and(a[1], b[1]), simd::or(a[2], b[2])]
    }

    #[inline(always)]
    fn spill([greatest, empty, nans]: Self::State, gaps: u8, to: &mut impl Planes) {
        // A lane of all ones is a NaN.
        to.put(0, 0, simd::or(greatest, nans));
        // Without an `ignore` value, a window with no cell gives the least lane as it is.
        if gaps != NONE && gaps != MASK {
            to.put(1, 0, v128_not(empty));
        }
    }
}

impl Batch<'_> {
    /// Writes the batch's part of `y`, the bytes of the tile's results in the type of its cells, unless that is empty.
    /// A window with no cell gives the `ignore` value, if there is one.
    pub fn extremes(
        &self,
        Extreme { is_min, relu }: Extreme,
        y: &mut [u8],
        winners: Option<Winners>,
        mut scratch: Scratch,
    ) {
        let (dtype, has_ignore) = (self.cells.dtype, self.cells.ignore.is_some());
        // Lanes compare integers as unsigned, and flipping all their bits, or the sign of a float, reverses their
        // order.
        let to_unsigned = if dtype.is_integer() && dtype.is_signed() { sign_bits(dtype) } else { simd::zeros() };
        let reversal = if dtype.is_integer() { simd::splat_i32(-1) } else { sign_bits(dtype) };
        let flip = if is_min { simd::xor(to_unsigned, reversal) } else { to_unsigned };
        let fold: &Fold = with_lanes!(dtype, L => &const { Fold::of::<Greatest<L>>() });
        let [values, voids, ..] = self.reduce(fold, 1 + usize::from(has_ignore), flip, &[], &mut scratch);

        let outputs = self.outputs();
        let bytes = outputs.len() * dtype.bytes();
        let ignore = self.cells.source.ignore;
        let finish = Finish { flip, relu, zero: simd::xor(splat(dtype, 0.0), flip), has_ignore, ignore };
        if relu || has_ignore || simd::any(flip) {
            with_lanes!(dtype, L => finish.apply::<L>(&mut values[..bytes + VECTOR_BYTES - 1], voids));
        }
        if !y.is_empty() {
            y[outputs.start * dtype.bytes()..][..bytes].copy_from_slice(&values[..bytes]);
        }
        if let Some(winners) = winners {
            self.locate(values, if relu || has_ignore { voids } else { &[] }, winners, scratch);
        }
    }
}

/// Turns the greatest lanes into results.
#[derive(Clone, Copy)]
struct Finish {
    flip: Vector,
    relu: bool,
    /// As it is once flipped.
    zero: Vector,
    has_ignore: bool,
    ignore: Vector,
}

impl Finish {
    /// Goes through the whole vectors of `values`. With `ignore`, `marks` tells which windows have a cell. It comes to
    /// tell those that have no winner, although a cell may equal their result.
    #[inline(never)]
    fn apply<L: Lanes>(&self, values: &mut [u8], marks: &mut [u8]) {
        let Self { flip, relu, zero, has_ignore, ignore } = *self;
        let (is_raised, is_marked) = (simd::splat_i32(-i32::from(relu)), simd::splat_i32(-i32::from(has_ignore)));
        let floor = simd::select(is_raised, zero, L::LEAST);
        for (values, marks) in values.as_chunks_mut().0.iter_mut().zip(marks.as_chunks_mut().0) {
            let raised = L::max(floor, of_bytes(*values));
            let is_empty = simd::and(i8x16_eq(of_bytes(*marks), simd::zeros()), is_marked);
            *values = bytes_of(simd::select(is_empty, ignore, simd::xor(raised, flip)));
            *marks = bytes_of(simd::or(is_empty, simd::and(L::equal(raised, floor), is_raised)));
        }
    }
}
