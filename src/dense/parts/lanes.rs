//! Where the lanes of a vector lie in memory. From here down, every step and offset is in bytes.

use crate::simd::{self, Unit, VECTOR_BYTES, Vector};
use std::marker::PhantomData;

pub trait Lanes: Copy {
    /// From one vector to the next, where a kernel takes several.
    const DISTANCE: usize = VECTOR_BYTES;

    /// For positions that are `step` apart.
    fn new(step: usize) -> Self;

    /// The bytes from the start of the first lane to the end of the last.
    fn reach(self) -> usize;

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

    fn reach(self) -> usize {
        VECTOR_BYTES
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

/// Units a step apart. With a step of 0 a vector holds one unit, which serves for tails.
#[derive(Clone, Copy)]
pub struct Spaced<U>(usize, PhantomData<U>);

impl<U: Unit> Lanes for Spaced<U> {
    #[inline(always)]
    fn new(step: usize) -> Self {
        Self(step, PhantomData)
    }

    fn reach(self) -> usize {
        (U::LANES - 1) * self.0 + U::BYTES
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { simd::gather::<U>(from, self.0) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { if self.0 == U::BYTES { simd::store(to, vector) } else { simd::scatter::<U>(to, self.0, vector) } }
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

    fn reach(self) -> usize {
        4 * (3 * NTH + 1)
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller's promise. The cells between two lanes are in the same buffer.
        unsafe { simd::load_every::<NTH>(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { Spaced::<u32>::new(4 * NTH).store(to, vector) }
    }
}

/// One unit, in every lane.
#[derive(Clone, Copy)]
pub struct Single<U>(PhantomData<U>);

impl<U: Unit> Lanes for Single<U> {
    #[inline(always)]
    fn new(_: usize) -> Self {
        Self(PhantomData)
    }

    fn reach(self) -> usize {
        U::BYTES
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { simd::broadcast::<U>(from) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, vector: Vector) {
        // SAFETY: the caller's promise, and a vector is at least a unit.
        unsafe { std::ptr::copy_nonoverlapping((&raw const vector).cast(), to, U::BYTES) }
    }
}
