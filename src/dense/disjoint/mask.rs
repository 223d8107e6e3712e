//! Brings a mask into the form that the loops read: a byte for each pixel of each plane.

use super::lanes::{bytes_of, gathering, read, sign_bits, write};
use crate::dtype::Dtype;
use crate::geometry::Region;
use crate::runtime::memory::Scratch;
use crate::simd::{self, VECTOR_BYTES, Vector};

#[derive(Clone, Copy)]
pub struct Mask<'a> {
    /// The bytes of a cell of type `dtype` for each pixel of the tile, which is 0 where that is missing.
    pub cells: &'a [u8],
    pub dtype: Dtype,
    /// How many planes share one of the mask.
    pub planes: usize,
}

impl Mask<'_> {
    /// A flag for each pixel of `region`, and 16 more.
    pub(super) fn flags<'s>(&self, region: &Region, scratch: &mut Scratch<'s>) -> &'s [u8] {
        let [outer, depth, height, width, _] = region.size;
        let pixels = depth * height * width;
        let (flags, bytes) = (scratch.take(outer * pixels + VECTOR_BYTES), pixels * self.dtype.bytes());
        for plane in 0..outer {
            let shared = (region.start[0] % self.planes + plane) / self.planes;
            narrow(&self.cells[shared * bytes..][..bytes], self.dtype, &mut flags[plane * pixels..]);
        }
        flags
    }
}

/// Writes a byte for each cell, which is 0 just where that is. It may overwrite the next 15.
fn narrow(cells: &[u8], dtype: Dtype, flags: &mut [u8]) {
    let size = dtype.bytes();
    if size == 1 {
        return flags[..cells.len()].copy_from_slice(cells);
    }
    let signs = if dtype.is_float() { sign_bits(dtype) } else { simd::zeros() };
    let (firsts, mut last) = (gathering(VECTOR_BYTES / size, 1, size), [0; VECTOR_BYTES]);
    let whole = cells.len() - cells.len() % VECTOR_BYTES;
    last[..cells.len() - whole].copy_from_slice(&cells[whole..]);
    for at in (0..cells.len()).step_by(VECTOR_BYTES) {
        // Halving brings the bits of all bytes of a cell into its first.
        let mut bits = simd::and_not(if at < whole { read(cells, at) } else { read(&last, 0) }, signs);
        bits = simd::or(bits, simd::shr_u64(bits, 8));
        bits = simd::or(bits, simd::shr_u64(bits, if size > 2 { 16 } else { 0 }));
        bits = simd::or(bits, simd::shr_u64(bits, if size > 4 { 32 } else { 0 }));
        write(flags, at >> size.ilog2(), simd::swizzle(bits, firsts));
    }
}

/// A copy of the cells with the `ignore` value under the mask, so that no loop need test for both.
pub fn hide<'s>(x: &[u8], flags: &[u8], pixel_bytes: usize, ignore: Vector, scratch: &mut Scratch<'s>) -> &'s [u8] {
    let (cells, ignore) = (scratch.take(x.len()), bytes_of(ignore));
    cells.copy_from_slice(x);
    for (pixel, _) in cells.chunks_exact_mut(pixel_bytes).zip(flags).filter(|(_, flag)| **flag == 0) {
        pixel.iter_mut().enumerate().for_each(|(byte, to)| *to = ignore[byte % VECTOR_BYTES]);
    }
    cells
}
