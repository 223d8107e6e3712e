//! Joins the partial results of each window, which lie side by side in a plane.
//!
//! ```text
//! from entry 0   a0 a1 b0 b1 c0 c1 …       a load for each tap, one pixel on
//! from entry 1   a1 b0 b1 c0 c1 d0 …
//! joined         a  -  b  -  c  -  …       and a swizzle closes the gaps
//! ```

use super::lanes::{Lanes, gathering};
use crate::dense::parts::unrolled::unroll;
use crate::simd::{self, Float, VECTOR_BYTES, Vector};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merge {
    MaxU8,
    MaxU16,
    MaxU32,
    MaxF32,
    MaxF64,
    /// Tells whether any lane had a bit set, in entries of this many bytes.
    Any(u8),
    AddI32,
    AddF32,
    AddF64,
}

/// Each column is a vector of results, joined from vectors that lie `tap_step` apart. All steps are in bytes.
#[derive(Clone, Copy)]
struct Columns {
    count: usize,
    from_step: usize,
    to_step: usize,
    taps: usize,
    tap_step: usize,
    order: Order,
}

#[derive(Clone, Copy)]
enum Order {
    /// Each lane is joined with the same of the other taps, and this swizzle then puts the results in place.
    Lanes(Vector),
    /// There are two taps, in which each pixel of so many bytes is joined with its neighbour.
    Pairs(usize),
}

impl Merge {
    pub const fn max<L: Lanes>() -> Self {
        match (L::BYTES, L::IS_FLOAT) {
            (1, _) => Self::MaxU8,
            (2, _) => Self::MaxU16,
            (4, false) => Self::MaxU32,
            (4, true) => Self::MaxF32,
            _ => Self::MaxF64,
        }
    }

    #[inline(always)]
    pub const fn bytes(self) -> usize {
        match self {
            Self::MaxU8 => 1,
            Self::MaxU16 => 2,
            Self::MaxU32 | Self::MaxF32 | Self::AddI32 | Self::AddF32 => 4,
            Self::MaxF64 | Self::AddF64 => 8,
            Self::Any(bytes) => bytes as usize,
        }
    }

    /// Joins the first `entries` of each half of a plane, into the first half.
    pub(super) fn halves(self, plane: &mut [u8], entries: usize) {
        let (count, step, order) =
            ((entries * self.bytes()).div_ceil(VECTOR_BYTES), VECTOR_BYTES, Order::Lanes(IN_PLACE));
        let columns = Columns { count, from_step: step, to_step: step, taps: 2, tap_step: plane.len() / 2, order };
        self.join(plane, 0, 0, columns);
    }

    /// The first half of `plane` has `windows` of `width` pixels, one every `stride`. Returns the half that has a pixel
    /// for each.
    pub(super) fn windows(
        self,
        plane: &mut [u8],
        windows: usize,
        [mut width, mut stride]: [usize; 2],
        channels: usize,
    ) -> &mut [u8] {
        let (pixel, half) = (channels * self.bytes(), plane.len() / 2);
        let (mut from, mut to) = (0, half);
        // Pixels of 4 or 8 bytes have quick shuffles, which join the pairs of two vectors into a full one.
        while width == stride && width % 2 == 0 && matches!(pixel, 4 | 8) {
            (width, stride) = (width / 2, stride / 2);
            let count = (windows * width * pixel).div_ceil(VECTOR_BYTES);
            let (from_step, to_step, tap_step) = (2 * VECTOR_BYTES, VECTOR_BYTES, VECTOR_BYTES);
            self.join(
                plane,
                from,
                to,
                Columns { count, from_step, to_step, taps: 2, tap_step, order: Order::Pairs(pixel) },
            );
            (from, to) = (to, from);
        }
        while stride > 1 {
            // Several windows share a vector if they are short, so long ones go in stages.
            let is_staged = width == stride && width > 4 && width % 4 == 0 && 4 * pixel < VECTOR_BYTES;
            let (taps, pitch) = if is_staged { (4, 4 * pixel) } else { (width, stride * pixel) };
            (width, stride) = if is_staged { (width / 4, stride / 4) } else { (1, 1) };
            let bytes = pixel.min(VECTOR_BYTES);
            let together = (VECTOR_BYTES - bytes) / pitch + 1;
            let columns = Columns {
                count: (windows * stride).div_ceil(together),
                from_step: together * pitch,
                to_step: together * pixel,
                taps,
                tap_step: pixel,
                order: Order::Lanes(gathering(together, bytes, pitch)),
            };
            for at in (0..pixel).step_by(VECTOR_BYTES) {
                self.join(plane, from + at.min(pixel - bytes), to + at.min(pixel - bytes), columns);
            }
            (from, to) = (to, from);
        }
        &mut plane[from..from + half]
    }

    #[inline(never)]
    fn join(self, plane: &mut [u8], from: usize, to: usize, columns: Columns) {
        let Columns { count, from_step, to_step, taps, tap_step, .. } = columns;
        let last = count.next_multiple_of(4) - 1;
        assert!(
            (from + last * from_step + (taps - 1) * tap_step).max(to + last * to_step) + VECTOR_BYTES <= plane.len()
        );
        // SAFETY: the assertion covers the last tap and the last result.
        unsafe {
            let (from, to) = (plane.as_mut_ptr().add(from), plane.as_mut_ptr().add(to));
            match self {
                Self::MaxU8 | Self::Any(_) => join(from, to, columns, <u8 as Lanes>::max),
                Self::MaxU16 => join(from, to, columns, <u16 as Lanes>::max),
                Self::MaxU32 => join(from, to, columns, <u32 as Lanes>::max),
                Self::MaxF32 => join(from, to, columns, <f32 as Lanes>::max),
                Self::MaxF64 => join(from, to, columns, <f64 as Lanes>::max),
                Self::AddI32 => join(from, to, columns, add_words),
                Self::AddF32 => join(from, to, columns, <f32 as Float>::add),
                Self::AddF64 => join(from, to, columns, <f64 as Float>::add),
            }
        }
    }
}

/// An instruction itself cannot be passed as a closure.
#[inline(always)]
fn add_words(a: Vector, b: Vector) -> Vector {
    simd::add_i32(a, b)
}

const IN_PLACE: Vector = simd::vector(0x0f0e_0d0c_0b0a_0908_0706_0504_0302_0100);

/// # Safety
/// The columns, rounded up to a multiple of four, are readable and writable.
#[inline(never)]
unsafe fn join(mut from: *const u8, mut to: *mut u8, columns: Columns, joined: impl Fn(Vector, Vector) -> Vector) {
    let Columns { count, from_step, to_step, taps, tap_step, order } = columns;
    // SAFETY: the caller's promise.
    unsafe {
        macro_rules! pairs {
            ($pixel:ty) => {{
                for _ in 0..count.div_ceil(2) {
                    unroll!(i < 2 => {
                        let pair = from.add(2 * i * VECTOR_BYTES);
                        let [even, odd] = simd::unzip::<$pixel>(simd::load(pair), simd::load(pair.add(VECTOR_BYTES)));
                        simd::store(to.add(i * VECTOR_BYTES), joined(even, odd));
                    });
                    (from, to) = (from.add(4 * VECTOR_BYTES), to.add(2 * VECTOR_BYTES));
                }
                return;
            }};
        }
        let places = match order {
            Order::Lanes(places) => places,
            Order::Pairs(4) => pairs!(u32),
            Order::Pairs(_) => pairs!(u64),
        };
        for _ in 0..count.div_ceil(4) {
            let (mut results, mut tap) = (simd::repeat::<_, 4>(simd::zeros()), from);
            unroll!(i < 4 => results[i] = simd::load(tap.add(i * from_step)));
            for _ in 1..taps {
                tap = tap.add(tap_step);
                unroll!(i < 4 => results[i] = joined(results[i], simd::load(tap.add(i * from_step))));
            }
            unroll!(i < 4 => simd::store(to.add(i * to_step), simd::swizzle(results[i], places)));
            (from, to) = (from.wrapping_add(4 * from_step), to.wrapping_add(4 * to_step));
        }
    }
}
