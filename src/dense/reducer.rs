//! How cells combine. A kernel is written once, and compiled for each reducer.

use super::lanes::Lanes;
use crate::simd::{self, Element, Float, Vector};
use std::marker::PhantomData;

/// A vector of partial results. What `side` holds is up to the reducer; if nothing, it is compiled away.
#[derive(Clone, Copy)]
pub struct Partial {
    pub value: Vector,
    pub side: Vector,
}

/// A place in a buffer of values, and the same place in the buffer of their labels if the reducer has those.
#[derive(Clone, Copy)]
pub struct Cursor<T> {
    pub values: *mut T,
    pub labels: *mut T,
}

impl<T> Cursor<T> {
    /// Kernels write only through the cursor of their destination.
    pub fn new(values: *const [T], labels: *const [T]) -> Self {
        Self { values: values.cast::<T>().cast_mut(), labels: labels.cast::<T>().cast_mut() }
    }

    pub fn unlabelled(values: *const [T]) -> Self {
        Self::new(values, values)
    }

    /// # Safety
    /// The result stays inside the buffers.
    #[inline(always)]
    pub unsafe fn add(self, cells: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self { values: self.values.add(cells), labels: self.labels.add(cells) } }
    }
}

pub trait Reducer: Sized {
    type Cell: Element;
    /// `side` is a label that is loaded and stored with its value. Taps must then be combined in row-major order.
    const LABELLED: bool = false;
    /// Combining rounds, so chains must be short, and no tap may be taken twice.
    const ROUNDS: bool = false;

    /// The value and label of a window with no cell.
    fn empty_cell() -> [Self::Cell; 2];

    fn combine(earlier: Partial, later: Partial) -> Partial;

    /// Folds what a finished result says about NaN into `alarm`, which is NaN if one was seen.
    #[inline(always)]
    fn watch(alarm: Vector, _side: Vector) -> Vector {
        alarm
    }

    #[inline(always)]
    fn empty() -> Partial {
        let [value, label] = Self::empty_cell();
        Partial { value: value.splat(), side: if Self::LABELLED { label.splat() } else { simd::zeros() } }
    }

    /// # Safety
    /// As for `Lanes::load`.
    #[inline(always)]
    unsafe fn load(lanes: impl Lanes, from: Cursor<Self::Cell>) -> Partial {
        // SAFETY: the caller's promise.
        unsafe {
            let value = lanes.load(from.values);
            Partial { value, side: if Self::LABELLED { lanes.load(from.labels) } else { value } }
        }
    }

    /// # Safety
    /// As for `Lanes::store`.
    #[inline(always)]
    unsafe fn store(lanes: impl Lanes, to: Cursor<Self::Cell>, partial: Partial) {
        // SAFETY: the caller's promise.
        unsafe {
            lanes.store(to.values, partial.value);
            if Self::LABELLED {
                lanes.store(to.labels, partial.side);
            }
        }
    }

    /// Combines each even unit of `a` followed by `b` with the odd one after it.
    #[inline(always)]
    fn combine_pairs<const UNIT: usize>(a: Partial, b: Partial) -> Partial {
        let [even, odd] = simd::unzip::<UNIT>(a.value, b.value);
        // Only a label needs to stay in the lane of its value.
        let sides = if Self::LABELLED { simd::unzip::<UNIT>(a.side, b.side) } else { [a.side, b.side] };
        Self::combine(Partial { value: even, side: sides[0] }, Partial { value: odd, side: sides[1] })
    }
}

/// The maximum of integers.
pub struct IntegerMax<T>(PhantomData<T>);

impl<T: Element> Reducer for IntegerMax<T> {
    type Cell = T;

    fn empty_cell() -> [T; 2] {
        [T::LOWEST; 2]
    }

    #[inline(always)]
    fn combine(earlier: Partial, later: Partial) -> Partial {
        Partial { value: T::max(earlier.value, later.value), side: earlier.side }
    }
}

/// The maximum of floats, which may be wrong for a window with a NaN. `side` sums the taps to detect that:
/// additions run on other units than comparisons, so they are nearly free.
pub struct FloatMax<T>(PhantomData<T>);

impl<T: Float> Reducer for FloatMax<T> {
    type Cell = T;

    fn empty_cell() -> [T; 2] {
        [T::LOWEST; 2]
    }

    #[inline(always)]
    fn combine(earlier: Partial, later: Partial) -> Partial {
        Partial { value: T::max(earlier.value, later.value), side: T::add(earlier.side, later.side) }
    }

    #[inline(always)]
    fn watch(alarm: Vector, side: Vector) -> Vector {
        T::add(alarm, side)
    }
}

pub struct Sum<T>(PhantomData<T>);

impl<T: Float> Reducer for Sum<T> {
    type Cell = T;
    const ROUNDS: bool = true;

    fn empty_cell() -> [T; 2] {
        [T::default(); 2]
    }

    #[inline(always)]
    fn combine(earlier: Partial, later: Partial) -> Partial {
        Partial { value: T::add(earlier.value, later.value), side: earlier.side }
    }
}

/// The first greatest cell and its label, NaN being greatest.
pub struct ArgMax<T>(PhantomData<T>);

/// The label of no cell.
pub const NO_WINNER: i32 = -1;

impl<T: Float> Reducer for ArgMax<T> {
    type Cell = T;
    const LABELLED: bool = true;

    fn empty_cell() -> [T; 2] {
        [T::LOWEST, T::from_label(NO_WINNER)]
    }

    #[inline(always)]
    fn combine(earlier: Partial, later: Partial) -> Partial {
        let stays = simd::or(T::at_most(later.value, earlier.value), T::is_nan(earlier.value));
        Partial {
            value: simd::select(stays, earlier.value, later.value),
            side: simd::select(stays, earlier.side, later.side),
        }
    }
}
