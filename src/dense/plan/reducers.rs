//! The reducers that are compiled, each with its kernels.

use super::divide::{Divide, divide_result};
use super::select::Kernels;
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::reducer::{ArgMax, Cells, FloatMax, IntegerMax, Partial, Reducer, Sum};
use crate::dense::parts::runs::inspect;
use crate::simd::Float;

/// A reducer as a value, so that the code that plans with it is compiled once.
pub struct Compiled {
    pub cells: Cells,
    pub kernels: Kernels,
    pub empty: fn() -> Partial,
    /// Stands in for the alarm that an axis kernel does not keep.
    pub inspect: Option<unsafe fn(Cursor, usize) -> bool>,
    /// For a sum.
    pub divide: Option<Divide>,
}

impl Compiled {
    pub const BYTE_MAX: Self = Self::new::<IntegerMax<u8>>();
    pub const SHORT_MAX: Self = Self::new::<IntegerMax<i16>>();

    const fn new<R: Reducer>() -> Self {
        Self { cells: Cells::of::<R>(), kernels: Kernels::new::<R>(), empty: R::empty, inspect: None, divide: None }
    }

    const fn with_alarm<R: Reducer>() -> Self {
        Self { inspect: Some(inspect::<R>), ..Self::new::<R>() }
    }
}

/// A float type with its reducers.
pub trait Pooled: Float {
    const MAX: &Compiled = &Compiled::with_alarm::<FloatMax<Self>>();
    const SUM: &Compiled = &Compiled { divide: Some(divide_result::<Self>), ..Compiled::with_alarm::<Sum<Self>>() };
    const ARG_MAX: &Compiled = &Compiled::new::<ArgMax<Self>>();
}

impl Pooled for f32 {}
impl Pooled for f64 {}
