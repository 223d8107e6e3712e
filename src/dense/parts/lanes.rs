//! Where the lanes of a vector lie in memory. From here down, every step and offset is in bytes.

use crate::simd::{self, VECTOR_BYTES, Vector};

pub trait Lanes: Copy {
    /// From one vector to the next, where a kernel takes several.
    const DISTANCE: usize = VECTOR_BYTES;

    /// For positions that are `step` apart.
    fn new(step: usize) -> Self;

    /// # Safety
    /// Every lane is readable.
    unsafe fn load(self, from: *const u8) -> Vector;

    /// # Safety
    /// Every lane is writable.
    unsafe fn store(self, to: *mut u8, vector: Vector);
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
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { simd::load(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { simd::store(to, vector) }
    }
}

/// Units of `UNIT` bytes, a step apart. With a step of 0 a vector holds one unit, which serves for tails.
#[derive(Clone, Copy)]
pub struct Spaced<const UNIT: usize>(usize);

impl<const UNIT: usize> Lanes for Spaced<UNIT> {
    #[inline(always)]
    fn new(step: usize) -> Self {
        Self(step)
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { simd::gather::<UNIT>(from, self.0) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { if self.0 == UNIT { simd::store(to, vector) } else { simd::scatter::<UNIT>(to, self.0, vector) } }
    }
}

/// Every second or third cell of 4 bytes, which takes fewer loads than `Spaced` does.
#[derive(Clone, Copy)]
pub struct Every<const NTH: usize>;

impl<const NTH: usize> Lanes for Every<NTH> {
    const DISTANCE: usize = NTH * VECTOR_BYTES;

    #[inline(always)]
    fn new(_: usize) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller's promise. The cells between two lanes are in the same buffer.
        unsafe { simd::load_every::<NTH>(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { Spaced::<4>::new(4 * NTH).store(to, vector) }
    }
}

/// One unit, in every lane.
#[derive(Clone, Copy)]
pub struct Single<const UNIT: usize>;

impl<const UNIT: usize> Lanes for Single<UNIT> {
    #[inline(always)]
    fn new(_: usize) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { simd::broadcast::<UNIT>(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, vector: Vector) {
        // SAFETY: the caller's promise, and a vector is at least a unit.
        unsafe { std::ptr::copy_nonoverlapping((&raw const vector).cast(), to, UNIT) }
    }
}
