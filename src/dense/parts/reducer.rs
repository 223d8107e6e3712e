//! How cells combine. A kernel is written once, and compiled for each reducer.

use super::cursor::Cursor;
use super::lanes::Lanes;
use super::transpose::transpose;
use crate::dtype::Width;
use crate::runtime::memory::Scratch;
use crate::simd::{self, Element, Float, Integer, Unit, Vector};
use std::marker::PhantomData;

/// A vector of partial results. What `side` holds is up to the reducer; if nothing, it is compiled away.
#[derive(Clone, Copy)]
pub struct Partial {
    pub value: Vector,
    pub side: Vector,
}

/// What the code that is compiled once knows of a reducer's cells.
#[derive(Clone, Copy)]
pub struct Cells {
    pub width: Width,
    pub is_labelled: bool,
}

impl Cells {
    pub const fn of<R: Reducer>() -> Self {
        Self { width: R::Cell::WIDTH, is_labelled: R::LABELLED }
    }

    pub fn bytes(self) -> usize {
        self.width as usize
    }

    /// Takes a buffer of values, and one of labels if there are any.
    #[inline(never)]
    pub fn buffer(self, scratch: &mut Scratch, bytes: usize) -> Cursor {
        let values: *mut [u8] = scratch.take(bytes);
        Cursor::new(values, if self.is_labelled { scratch.take(bytes) } else { values })
    }

    /// # Safety
    /// Both cursors have `rows × columns` cells, which do not overlap.
    pub unsafe fn transpose(self, from: Cursor, to: Cursor, rows: usize, columns: usize) {
        let bytes = rows * columns * self.bytes();
        // SAFETY: the caller's promise.
        unsafe {
            transpose(self.width, from.checked(bytes), to.checked(bytes), rows, columns);
            if self.is_labelled {
                transpose(self.width, from.labels, to.labels, rows, columns);
            }
        }
    }
}

/// A reducer that may give a wrong result for extreme values keeps an *alarm*: a running sum, which shows at the end
/// whether it met one. The operation then mends the tile.
pub trait Reducer: Sized {
    type Cell: Element;
    /// `side` is a label that is loaded and stored with its value. Taps must then be combined in row-major order.
    const LABELLED: bool = false;
    /// Combining rounds, so chains must be short, and no tap may be taken twice.
    const ROUNDS: bool = false;
    /// Whether network layers spend their time here, so that special kernels are worth their download. Those may
    /// take the cells for float32.
    const IS_TUNED: bool = false;
    /// How many vectors a kernel keeps in registers. A labelled one takes two, and x86 has sixteen.
    const VECTORS: usize = if Self::LABELLED { 2 } else { 4 };

    /// The result of a window with no cell.
    fn empty() -> Partial;

    fn combine(earlier: Partial, later: Partial) -> Partial;

    /// The last step, for a reducer that divides.
    #[inline(always)]
    fn finish(result: Partial, _divisor: Vector) -> Partial {
        result
    }

    /// Whether results are to go through `finish`, and with what.
    #[inline(always)]
    fn division(_divisor: Option<f64>) -> (bool, Vector) {
        (false, simd::zeros())
    }

    /// Adds a result, or another alarm, to an alarm.
    #[inline(always)]
    fn watch(alarm: Vector, _side: Vector) -> Vector {
        alarm
    }

    #[inline(always)]
    fn rings(_alarm: Vector) -> bool {
        false
    }

    /// # Safety
    /// As for `Lanes::load`.
    #[inline(always)]
    unsafe fn load(lanes: impl Lanes, from: Cursor) -> Partial {
        // SAFETY: the caller's promise.
        unsafe {
            let value = lanes.load(from.checked(lanes.reach()));
            Partial { value, side: if Self::LABELLED { lanes.load(from.labels) } else { value } }
        }
    }

    /// # Safety
    /// As for `Lanes::store`.
    #[inline(always)]
    unsafe fn store(lanes: impl Lanes, to: Cursor, partial: Partial) {
        // SAFETY: the caller's promise.
        unsafe {
            lanes.store(to.checked(lanes.reach()), partial.value);
            if Self::LABELLED {
                lanes.store(to.labels, partial.side);
            }
        }
    }

    /// The even units of `a` followed by `b`, and the odd ones.
    #[inline(always)]
    fn unzip<U: Unit>(a: Partial, b: Partial) -> [Partial; 2] {
        let [even, odd] = simd::unzip::<U>(a.value, b.value);
        // Only a label needs to stay in the lane of its value.
        let sides = if Self::LABELLED { simd::unzip::<U>(a.side, b.side) } else { [a.side, b.side] };
        [Partial { value: even, side: sides[0] }, Partial { value: odd, side: sides[1] }]
    }
}

pub struct IntegerMax<T>(PhantomData<T>);

impl<T: Integer> Reducer for IntegerMax<T> {
    type Cell = T;

    #[inline(always)]
    fn empty() -> Partial {
        Partial { value: T::LEAST.splat(), side: simd::zeros() }
    }

    #[inline(always)]
    fn combine(earlier: Partial, later: Partial) -> Partial {
        Partial { value: T::max(earlier.value, later.value), side: earlier.side }
    }
}

/// The maximum of floats, which may be wrong for a window with a NaN. `side` sums the taps to detect that:
/// additions run on other units than comparisons, so they cost little.
pub struct FloatMax<T>(PhantomData<T>);

impl<T: Float> Reducer for FloatMax<T> {
    type Cell = T;
    const IS_TUNED: bool = T::BYTES == 4;

    #[inline(always)]
    fn empty() -> Partial {
        Partial { value: T::constant(f64::NEG_INFINITY), side: simd::zeros() }
    }

    #[inline(always)]
    fn combine(earlier: Partial, later: Partial) -> Partial {
        Partial { value: T::max(earlier.value, later.value), side: T::add(earlier.side, later.side) }
    }

    #[inline(always)]
    fn watch(alarm: Vector, side: Vector) -> Vector {
        T::add(alarm, side)
    }

    #[inline(always)]
    fn rings(alarm: Vector) -> bool {
        simd::any(T::is_nan(alarm))
    }
}

/// A sum, which may overflow where the mean would not. `side` is the result again, for the alarm.
pub struct Sum<T>(PhantomData<T>);

impl<T: Float> Reducer for Sum<T> {
    type Cell = T;
    const ROUNDS: bool = true;
    const IS_TUNED: bool = T::BYTES == 4;

    #[inline(always)]
    fn empty() -> Partial {
        Partial { value: simd::zeros(), side: simd::zeros() }
    }

    #[inline(always)]
    fn combine(earlier: Partial, later: Partial) -> Partial {
        let sum = T::add(earlier.value, later.value);
        Partial { value: sum, side: sum }
    }

    /// It divides, since a reciprocal would spoil means that are exact.
    #[inline(always)]
    fn finish(sum: Partial, divisor: Vector) -> Partial {
        Partial { value: T::div(sum.value, divisor), ..sum }
    }

    #[inline(always)]
    fn division(divisor: Option<f64>) -> (bool, Vector) {
        (divisor.is_some(), T::constant(divisor.unwrap_or_default()))
    }

    #[inline(always)]
    fn watch(alarm: Vector, side: Vector) -> Vector {
        T::add(alarm, side)
    }

    #[inline(always)]
    fn rings(alarm: Vector) -> bool {
        simd::any(T::is_nan(T::mul(alarm, simd::zeros())))
    }
}

/// The first greatest cell and its label, for a window without a NaN. It keeps no alarm.
pub struct ArgMax<T>(PhantomData<T>);

/// The label of no cell.
pub const NO_WINNER: i32 = -1;

impl<T: Float> Reducer for ArgMax<T> {
    type Cell = T;
    const LABELLED: bool = true;

    #[inline(always)]
    fn empty() -> Partial {
        Partial { value: T::constant(f64::NEG_INFINITY), side: simd::splat_i32(NO_WINNER) }
    }

    #[inline(always)]
    fn combine(earlier: Partial, later: Partial) -> Partial {
        let wins = T::less(earlier.value, later.value);
        Partial { value: T::max(earlier.value, later.value), side: simd::select(wins, later.side, earlier.side) }
    }
}
