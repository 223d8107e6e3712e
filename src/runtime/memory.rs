//! Allocation that fails with an error instead of a trap, and scratch space for threads that may not allocate.

#[cfg(target_arch = "wasm32")]
use super::heap::HEAP;
use crate::Error;
use crate::dtype::Plain;
#[cfg(not(target_arch = "wasm32"))]
use std::alloc::System as HEAP;
use std::alloc::{GlobalAlloc, Layout};
use std::ptr::NonNull;

const CACHE_LINE: usize = 64;

/// Kept free, because rayon and wasm-bindgen make small allocations that trap when they fail.
const HEADROOM: usize = 32 << 10;

/// An owned stretch of memory that starts on a cache line. Its bytes are initialised, to unspecified values.
pub struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
}

impl Allocation {
    pub fn new(bytes: u64) -> Result<Self, Error> {
        let allocation = Self::without_headroom(bytes)?;
        check_headroom()?;
        Ok(allocation)
    }

    fn without_headroom(bytes: u64) -> Result<Self, Error> {
        let layout = Layout::from_size_align(addressable(bytes)?.max(1), CACHE_LINE).or(Err(Error::OutOfMemory))?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { HEAP.alloc(layout) }).ok_or(Error::OutOfMemory)?;
        // Each byte of wasm memory has a value: zero, or the last one stored. Only `std::alloc::alloc` would tell
        // the compiler otherwise, and this goes past it. Elsewhere they are written, and not with zeros, for tests.
        if cfg!(not(target_arch = "wasm32")) {
            // SAFETY: the bytes were just allocated.
            unsafe { start.write_bytes(0xff, layout.size()) };
        }
        Ok(Self { start, layout })
    }

    /// Hands the memory to JavaScript.
    pub fn into_address(self) -> usize {
        std::mem::ManuallyDrop::new(self).start() as usize
    }

    /// # Safety
    /// `into_address` gave this address, for an allocation of `bytes`, and it is taken back once.
    pub unsafe fn from_address(address: usize, bytes: usize) -> Self {
        debug_assert!(address != 0 && address.is_multiple_of(CACHE_LINE));
        debug_assert!(Layout::from_size_align(bytes, CACHE_LINE).is_ok());
        // SAFETY: the caller's promise, so both were valid before.
        unsafe {
            Self {
                start: NonNull::new_unchecked(address as *mut u8),
                layout: Layout::from_size_align_unchecked(bytes.max(1), CACHE_LINE),
            }
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.layout.size()
    }
}

impl Drop for Allocation {
    #[inline(never)]
    fn drop(&mut self) {
        // SAFETY: `start` came from `alloc` with this layout.
        unsafe { HEAP.dealloc(self.start(), self.layout) }
    }
}

fn check_headroom() -> Result<(), Error> {
    Allocation::without_headroom(HEADROOM as u64).map(drop)
}

fn addressable(count: u64) -> Result<usize, Error> {
    usize::try_from(count).or(Err(Error::OutOfMemory))
}

pub fn zeroed<T: Plain>(len: u64) -> Result<Vec<T>, Error> {
    let mut items = with_room::<T>(len)?;
    // SAFETY: there is room for `len` items, and zeros make a `T`.
    unsafe {
        items.as_mut_ptr().write_bytes(0, len as usize);
        items.set_len(len as usize);
    }
    Ok(items)
}

/// An empty vector that takes `len` items without allocating again.
pub fn with_room<T>(len: u64) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    items.try_reserve_exact(addressable(len)?).or(Err(Error::OutOfMemory))?;
    check_headroom()?;
    Ok(items)
}

/// A bump allocator over memory that one thread has to itself.
pub struct Scratch<'a> {
    free: &'a mut [u8],
}

impl<'a> Scratch<'a> {
    /// Buffers of equal, round sizes would share cache sets, and their loads would wait on each other's stores.
    const STAGGER: usize = 3 * CACHE_LINE;

    /// The bytes that `take` uses up for a buffer of `bytes`.
    #[inline(never)]
    pub const fn room_for(bytes: u64) -> u64 {
        bytes.next_multiple_of(CACHE_LINE as u64) + Self::STAGGER as u64
    }

    /// # Safety
    /// `start` lies on a cache line of an `Allocation`, and nothing else uses its `bytes` during `'a`.
    pub unsafe fn new(start: *mut u8, bytes: usize) -> Self {
        debug_assert!(!start.is_null() && start.addr().is_multiple_of(CACHE_LINE));
        // SAFETY: the caller's promise.
        Self { free: unsafe { std::slice::from_raw_parts_mut(start, bytes) } }
    }

    /// A buffer of unspecified content. Panics if the operation asked for too little scratch space.
    pub fn take<T: Plain>(&mut self, len: usize) -> &'a mut [T] {
        // SAFETY: the bytes are ours alone, aligned to a cache line, and any bits make a `T`.
        unsafe { std::slice::from_raw_parts_mut(self.take_bytes(len, size_of::<T>()).cast(), len) }
    }

    #[inline(never)]
    fn take_bytes(&mut self, len: usize, size: usize) -> *mut u8 {
        let bytes = usize::try_from(Self::room_for((len as u64).strict_mul(size as u64))).unwrap_or(usize::MAX);
        let (taken, rest) = std::mem::take(&mut self.free).split_at_mut(bytes);
        self.free = rest;
        taken.as_mut_ptr()
    }

    /// The free space, which comes back when the loan ends.
    pub fn lend(&mut self) -> Scratch<'_> {
        Scratch { free: self.free }
    }
}
