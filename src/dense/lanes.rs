//! Where the lanes of a vector lie in memory.

use crate::simd::{self, Vector};

pub trait Lanes: Copy {
    /// For positions that are `step` cells apart.
    fn new(step: usize) -> Self;

    /// The positions that a vector holds.
    fn width<T>() -> usize;

    /// The cells from one vector of `width` positions to the next.
    fn advance<T>(self, width: usize) -> usize;

    /// # Safety
    /// Every lane is readable.
    unsafe fn load<T>(self, from: *const T) -> Vector;

    /// # Safety
    /// Every lane is writable.
    unsafe fn store<T>(self, to: *mut T, vector: Vector);
}

/// Side by side.
#[derive(Clone, Copy)]
pub struct Packed;

impl Lanes for Packed {
    #[inline(always)]
    fn new(_: usize) -> Self {
        Self
    }

    #[inline(always)]
    fn width<T>() -> usize {
        simd::VECTOR_BYTES / size_of::<T>()
    }

    #[inline(always)]
    fn advance<T>(self, _: usize) -> usize {
        simd::VECTOR_BYTES / size_of::<T>()
    }

    #[inline(always)]
    unsafe fn load<T>(self, from: *const T) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { simd::load(from) }
    }

    #[inline(always)]
    unsafe fn store<T>(self, to: *mut T, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { simd::store(to, vector) }
    }
}

/// Units of `UNIT` bytes, `step` cells apart. With a step of 0 a vector holds one unit, which serves for tails.
#[derive(Clone, Copy)]
pub struct Spaced<const UNIT: usize> {
    pub step: usize,
}

impl<const UNIT: usize> Lanes for Spaced<UNIT> {
    #[inline(always)]
    fn new(step: usize) -> Self {
        Self { step }
    }

    #[inline(always)]
    fn width<T>() -> usize {
        simd::VECTOR_BYTES / UNIT
    }

    #[inline(always)]
    fn advance<T>(self, width: usize) -> usize {
        self.step.wrapping_mul(width)
    }

    #[inline(always)]
    unsafe fn load<T>(self, from: *const T) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { simd::gather::<UNIT>(from.cast(), self.step * size_of::<T>()) }
    }

    #[inline(always)]
    unsafe fn store<T>(self, to: *mut T, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { simd::scatter::<UNIT>(to.cast(), self.step * size_of::<T>(), vector) }
    }
}
