//! How the loops read a vector of cells, and which of its lanes are missing.

use crate::simd::instructions::i8x16_eq;
use crate::simd::{self, VECTOR_BYTES, Vector};

/// What tells a missing cell. Each loop is compiled for each kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gaps {
    None,
    Value,
    Nan,
    Mask,
}

/// Pixels of up to 16 bytes are *narrow*: the loops then step by as many whole pixels as fit a vector, so that each
/// lane keeps its channel, and drop the lanes that are left over. RGB bytes go 15 at a time. Wider pixels take a trip
/// for each *column* of 16 bytes.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub cells: &'a [u8],
    /// With a mask, a byte for each pixel, and 16 more.
    pub flags: &'a [u8],
    /// The last 15 bytes of the cells, or all if they are fewer, and then 16 more.
    pub end: &'a [u8],
    pub gaps: Gaps,
    pub ignore: Vector,
    pub pixel_bytes: usize,
    /// The whole pixels in a vector, or 1.
    pub pixels_a_step: usize,
    /// For each byte of a vector, the number of its pixel, and its place in that.
    pub pixel_numbers: Vector,
    pub pixel_places: Vector,
}

impl Source<'_> {
    /// The bytes of a pixel at which vectors start. The last of a wide pixel overlaps the one before it.
    #[inline(always)]
    pub fn columns(&self) -> impl Iterator<Item = usize> + use<> {
        let last = self.pixel_bytes.saturating_sub(VECTOR_BYTES);
        (0..self.pixel_bytes.div_ceil(VECTOR_BYTES)).map(move |i| last.min(i * VECTOR_BYTES))
    }

    /// # Safety
    /// The cells have 16 bytes from `at` on.
    #[inline(always)]
    pub unsafe fn load(&self, at: usize) -> Vector {
        debug_assert!(at + VECTOR_BYTES <= self.cells.len());
        // SAFETY: the caller's promise.
        unsafe { simd::load(self.cells.as_ptr().add(at)) }
    }

    /// Lanes past the end of the cells hold any value.
    ///
    /// # Safety
    /// The cells have a byte at `at`.
    #[inline(always)]
    pub unsafe fn load_near_end(&self, at: usize) -> Vector {
        debug_assert!(at < self.cells.len());
        let copied = self.cells.len() + VECTOR_BYTES - self.end.len();
        // SAFETY: a vector from before `copied` lies in the cells, and one from later in their copy.
        unsafe { if at < copied { self.load(at) } else { simd::load(self.end.as_ptr().add(at - copied)) } }
    }

    /// The lanes that the mask hides, in a vector that starts in this pixel.
    ///
    /// # Safety
    /// There is a mask, and the tile has that pixel.
    #[inline(always)]
    pub unsafe fn masked(&self, pixel: usize) -> Vector {
        debug_assert!(pixel + VECTOR_BYTES <= self.flags.len());
        // SAFETY: the caller's promise.
        let flags = unsafe { simd::load(self.flags.as_ptr().add(pixel)) };
        i8x16_eq(simd::swizzle(flags, self.pixel_numbers), simd::zeros())
    }
}

// `Gaps` as constant parameters, which cannot be enums.
pub const NONE: u8 = Gaps::None as u8;
pub const VALUE: u8 = Gaps::Value as u8;
pub const NAN: u8 = Gaps::Nan as u8;
pub const MASK: u8 = Gaps::Mask as u8;

/// Set in each byte of a vector but the first `bytes`.
#[inline(always)]
pub fn beyond(bytes: usize) -> Vector {
    static RAMP: [u128; 2] = [0, u128::MAX];
    // SAFETY: the load starts in the first half of 32 bytes.
    unsafe { simd::load(RAMP.as_ptr().cast::<u8>().add(VECTOR_BYTES.saturating_sub(bytes))) }
}
