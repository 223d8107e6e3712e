//! Max and min.

use super::batch::Batch;
use super::lanes::{Lanes, read, sign_bits, splat, with_lanes, write};
use super::locate::Winners;
use super::merge::Merge;
use super::reducer::{Fold, Planes, Reducer};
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
    /// The greatest, and the lanes in which all cells were absent.
    type State = [Vector; 2];
    const PLANES: &[Merge] = &[L::MAX, Merge::Any(L::BYTES as u8)];
    const MOST_STEPS: usize = 1 << 20;

    #[inline(always)]
    fn start(_: Vector) -> Self::State {
        [L::LEAST, simd::splat_i32(-1)]
    }

    #[inline(always)]
    fn step([greatest, empty]: Self::State, cells: Vector, absent: Vector) -> Self::State {
        let filled = simd::xor(simd::and_not(simd::xor(cells, L::LEAST), absent), L::LEAST);
        [L::max(greatest, filled), simd::and(empty, absent)]
    }

    #[inline(always)]
    fn join(a: Self::State, b: Self::State) -> Self::State {
        [L::max(a[0], b[0]), simd::and(a[1], b[1])]
    }

    #[inline(always)]
    fn spill([greatest, empty]: Self::State, has_gaps: bool, to: &mut impl Planes) {
        to.put(0, 0, greatest);
        if has_gaps {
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
        // Lanes compare integers as unsigned, and flipping all their bits, or the sign of a float, reverses their order.
        let to_unsigned = if dtype.is_integer() && dtype.is_signed() { sign_bits(dtype) } else { simd::zeros() };
        let reversal = if dtype.is_integer() { simd::splat_i32(-1) } else { sign_bits(dtype) };
        let flip = if is_min { simd::xor(to_unsigned, reversal) } else { to_unsigned };
        let fold: &Fold = with_lanes!(dtype, L => &const { Fold::of::<Greatest<L>>() });
        let [values, voids, ..] = self.reduce(fold, 1 + usize::from(has_ignore), flip, &[], &mut scratch);

        let outputs = self.outputs();
        let bytes = outputs.len() * dtype.bytes();
        let rectify: fn(&mut [u8], &mut [u8], usize, Vector) = with_lanes!(dtype, L => rectify::<L>);
        let (ignore, unmarked) = (self.cells.source.ignore, simd::splat_i32(-i32::from(!has_ignore)));
        // The second plane comes to tell the windows that have no winner, where `locate` could mistake a cell for one.
        let has_voids = has_ignore || relu;
        if has_voids {
            for at in (0..bytes).step_by(VECTOR_BYTES) {
                write(voids, at, i8x16_eq(simd::or(read(voids, at), unmarked), simd::zeros()));
            }
        }
        let empties = if relu && has_ignore { &*copy(&voids[..bytes + VECTOR_BYTES], &mut scratch) } else { &[] };
        if relu {
            rectify(values, voids, bytes, simd::xor(splat(dtype, 0.0), flip));
        }
        if has_ignore {
            let empties = if relu { empties } else { &*voids };
            for at in (0..bytes).step_by(VECTOR_BYTES) {
                write(values, at, simd::select(read(empties, at), ignore, simd::xor(read(values, at), flip)));
            }
        } else if simd::any(flip) {
            for at in (0..bytes).step_by(VECTOR_BYTES) {
                write(values, at, simd::xor(read(values, at), flip));
            }
        }
        if !y.is_empty() {
            y[outputs.start * dtype.bytes()..][..bytes].copy_from_slice(&values[..bytes]);
        }
        if let Some(winners) = winners {
            self.locate(values, if has_voids { voids } else { &[] }, winners, scratch);
        }
    }
}

fn copy<'s>(bytes: &[u8], scratch: &mut Scratch<'s>) -> &'s mut [u8] {
    let copy = scratch.take(bytes.len());
    copy.copy_from_slice(bytes);
    copy
}

/// Raises values to `zero`, and adds those that are then not above it to `voids`.
fn rectify<L: Lanes>(values: &mut [u8], voids: &mut [u8], bytes: usize, zero: Vector) {
    for at in (0..bytes).step_by(VECTOR_BYTES) {
        let raised = L::max(zero, read(values, at));
        write(values, at, raised);
        write(voids, at, simd::or(read(voids, at), L::equal(raised, zero)));
    }
}
