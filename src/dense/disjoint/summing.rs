//! The reducers that sum and count.

use super::lanes::{Lanes, repeated};
use super::merge::Merge;
use super::reducer::{Planes, Reducer};
use super::source::NONE;
use crate::simd::instructions::*;
use crate::simd::{self, Vector};
use std::marker::PhantomData;

/// Lanes that can be summed, in one or two vectors of wider lanes.
pub trait Summed: Lanes {
    /// So many steps overflow neither a sum nor a count, and round a sum of floats too little to matter.
    const MOST_STEPS: usize;
    fn widened(cells: Vector) -> [Vector; 2];
    fn add(a: Vector, b: Vector) -> Vector;
}

macro_rules! summed {
    ($($type:ty: $steps:expr, $add:ident, |$cells:ident| $widened:expr;)*) => {$(
        impl Summed for $type {
            const MOST_STEPS: usize = $steps;
            #[inline(always)]
            fn widened($cells: Vector) -> [Vector; 2] {
                $widened
            }
            #[inline(always)]
            fn add(a: Vector, b: Vector) -> Vector {
                $add(a, b)
            }
        }
    )*};
}
// Bytes are taken as unsigned, and wider integers as signed.
summed! {
    u8: 255, i16x8_add, |cells| [u16x8_extend_low_u8x16(cells), u16x8_extend_high_u8x16(cells)];
    u16: 1 << 14, i32x4_add, |cells| [i32x4_extend_low_i16x8(cells), i32x4_extend_high_i16x8(cells)];
    u32: 1 << 14, f64x2_add, |cells| simd::i32_to_f64(cells);
    f32: 1 << 14, f64x2_add, |cells| simd::f32_to_f64(cells);
    f64: 1 << 10, f64x2_add, |cells| [cells, cells];
}

/// The sums of 8 and 16 bits are 32-bit integers, and the others float64.
pub struct Sum<L>(PhantomData<L>);

impl<L: Summed> Reducer for Sum<L> {
    type Cell = L;
    /// The sums of the low and of the high lanes, and the counts, in lanes as wide as a cell.
    type State = [Vector; 3];
    const PLANES: &[Merge] = &[if L::BYTES >= 4 { Merge::AddF64 } else { Merge::AddI32 }, Merge::AddI32];
    const MOST_STEPS: usize = L::MOST_STEPS;
    const FLIPS: bool = !L::IS_FLOAT;
    // Small windows of float32 have `ShortSum`.
    const HAS_STEPS: bool = !(L::BYTES == 4 && L::IS_FLOAT);

    #[inline(always)]
    fn start(_: Vector) -> Self::State {
        simd::repeat(simd::zeros())
    }

    #[inline(always)]
    fn step(state: Self::State, cells: Vector, absent: Vector) -> Self::State {
        let [low, high] = L::widened(simd::and_not(cells, absent));
        let ones = const { repeated(1, L::BYTES) };
        Self::join(state, [low, high, simd::and_not(ones, absent)])
    }

    #[inline(always)]
    fn join(a: Self::State, b: Self::State) -> Self::State {
        // No count carries into the next.
        [L::add(a[0], b[0]), L::add(a[1], b[1]), i32x4_add(a[2], b[2])]
    }

    #[inline(always)]
    fn spill([low, high, counts]: Self::State, gaps: u8, to: &mut impl Planes) {
        macro_rules! halves {
            ($lanes:ty, $vector:expr, |$half:ident, $nth:ident = $first:tt| $put:expr) => {{
                let [first, second] = <$lanes>::widened($vector);
                let ($half, $nth) = (first, 2 * $first);
                $put;
                let ($half, $nth) = (second, 2 * $first + 1);
                $put;
            }};
        }
        match L::BYTES {
            1 => {
                to.put(0, 0, u32x4_extend_low_u16x8(low));
                to.put(0, 1, u32x4_extend_high_u16x8(low));
                to.put(0, 2, u32x4_extend_low_u16x8(high));
                to.put(0, 3, u32x4_extend_high_u16x8(high));
            }
            8 => to.put(0, 0, low),
            _ => {
                to.put(0, 0, low);
                to.put(0, 1, high);
            }
        }
        match L::BYTES {
            _ if gaps == NONE => {}
            1 => {
                halves!(u8, counts, |shorts, half = 0| halves!(u16, shorts, |counts, nth = half| to.put(1, nth, counts)))
            }
            2 => halves!(u16, counts, |counts, nth = 0| to.put(1, nth, counts)),
            4 => to.put(1, 0, counts),
            _ => to.put(1, 0, i32x4_shuffle::<0, 2, 0, 2>(counts, counts)),
        }
    }
}

/// Sums float32 in float32, which is twice as quick, and accurate enough for small windows.
pub struct ShortSum;

impl ShortSum {
    /// The most taps, and slabs, of a window. No cell is then rounded more than 150 times.
    pub const LIMITS: (f64, usize) = (2048.0, 16);
}

impl Reducer for ShortSum {
    type Cell = f32;
    /// The sums and the counts.
    type State = [Vector; 2];
    const PLANES: &[Merge] = &[Merge::AddF32, Merge::AddI32];
    const MOST_STEPS: usize = 64;
    const FLIPS: bool = false;

    #[inline(always)]
    fn start(_: Vector) -> Self::State {
        simd::repeat(simd::zeros())
    }

    #[inline(always)]
    fn step(state: Self::State, cells: Vector, absent: Vector) -> Self::State {
        Self::join(state, [simd::and_not(cells, absent), i32x4_add(absent, i32x4_splat(1))])
    }

    #[inline(always)]
    fn join(a: Self::State, b: Self::State) -> Self::State {
        [f32x4_add(a[0], b[0]), i32x4_add(a[1], b[1])]
    }

    #[inline(always)]
    fn spill([sums, counts]: Self::State, gaps: u8, to: &mut impl Planes) {
        to.put(0, 0, sums);
        if gaps != NONE {
            to.put(1, 0, counts);
        }
    }
}
