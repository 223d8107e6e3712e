//! Finds the winner of each window, whose value is known, by a second look at its cells: the first that is equal.
//!
//! Small windows are compared in full, in compare.rs. Large ones are searched along their rows until each channel is
//! found.

use super::batch::Batch;
use super::lanes::{Lanes, bytes_of, read, with_lanes};
use super::source::{Gaps, Source};
use crate::dense::parts::unroll::unroll;
use crate::runtime::memory::Scratch;
use crate::simd::instructions::{i8x16_bitmask, i8x16_eq, u8x16_splat};
use crate::simd::{self, VECTOR_BYTES, Vector};
use std::ops::Range;

pub struct Winners<'a> {
    /// For all of the tile's results: the position of each winner in its plane, or -1.
    pub indices: &'a mut [i32],
    /// If the cells are themselves the winners of parts of each window, their indices.
    pub given: Option<&'a [i32]>,
}

impl Batch<'_> {
    /// `values` and `voids` have a cell for each output, and 16 bytes more. Where `voids` is set, no cell wins; it may
    /// be empty.
    pub(super) fn locate(&self, values: &[u8], voids: &[u8], Winners { indices, given }: Winners, scratch: Scratch) {
        let indices = &mut indices[self.outputs()];
        if let Some(given) = given {
            self.follow(values, given, indices);
        } else {
            self.search(self.compare(values, indices, scratch)..self.windows.count, values, indices);
        }
        let shift = self.cells.dtype.bytes().ilog2();
        for at in (0..voids.len().min(indices.len() << shift)).step_by(VECTOR_BYTES) {
            if simd::any(read(voids, at)) {
                for i in at >> shift..indices.len().min((at + VECTOR_BYTES) >> shift) {
                    indices[i] |= i32::from(voids[i << shift].cast_signed());
                }
            }
        }
    }

    #[inline(never)]
    pub(super) fn search(&self, windows: Range<usize>, values: &[u8], indices: &mut [i32]) {
        let (source, cell_bytes) = (&self.cells.source, self.cells.dtype.bytes());
        let scan: Scan = with_lanes!(self.cells.dtype, L => scan::<L>);
        let (pixel_bytes, pixels) = (source.pixel_bytes, source.pixels_a_step);
        let (bytes, places, numbers) =
            (pixel_bytes.min(VECTOR_BYTES), bytes_of(source.pixel_places), bytes_of(source.pixel_numbers));
        // The first byte of each cell of a step.
        let is_first = i8x16_eq(simd::and(source.pixel_places, u8x16_splat(cell_bytes as u8 - 1)), simd::zeros());
        let all = u32::from(i8x16_bitmask(is_first)) & ((1 << (pixels * bytes)) - 1);
        let inner = self.cells.pass.inner;
        indices[windows.start * inner..windows.end * inner].fill(-1);
        for i in windows {
            let window = self.windows.get(i);
            for column in source.columns() {
                let (output, mut sought) = (i * pixel_bytes + column, all);
                let wanted = simd::swizzle(read(values, output), source.pixel_places);
                self.for_each_row(|offset, position| {
                    let (first, end) = (window.first + offset, window.first + offset + window.width);
                    let mut pixel = first;
                    while sought != 0 && pixel < end {
                        // SAFETY: the window lies in the tile.
                        let (step, mut hits) = unsafe { scan(source, [pixel, end, column], wanted, sought) };
                        while hits != 0 {
                            let byte = hits.trailing_zeros() as usize % VECTOR_BYTES;
                            let index = window.position + position + step - first + usize::from(numbers[byte]);
                            indices[(output + usize::from(places[byte])) >> cell_bytes.ilog2()] = index as i32;
                            sought &=
                                !u32::from(i8x16_bitmask(i8x16_eq(source.pixel_places, u8x16_splat(places[byte]))));
                            hits &= sought;
                        }
                        pixel = step + pixels;
                    }
                    sought != 0
                });
            }
        }
    }

    /// The parts of a window are few, so they are looked at one by one. A part with no cell may tie with one that has.
    fn follow(&self, values: &[u8], given: &[i32], indices: &mut [i32]) {
        let (source, cell_bytes) = (&self.cells.source, self.cells.dtype.bytes());
        let scan: Scan = with_lanes!(self.cells.dtype, L => scan::<L>);
        let inner = self.cells.pass.inner;
        for (i, index) in indices.iter_mut().enumerate() {
            let (window, wanted) = (self.windows.get(i / inner), read(values, i * cell_bytes));
            *index = -1;
            self.for_each_row(|offset, _| {
                for pixel in window.first + offset..window.first + offset + window.width {
                    // SAFETY: the window lies in the tile.
                    let (_, hit) = unsafe { scan(source, [pixel, pixel + 1, i % inner * cell_bytes], wanted, 1) };
                    if *index < 0 && hit != 0 {
                        *index = given[pixel * inner + i % inner];
                    }
                }
                *index < 0
            });
        }
    }
}

/// The lanes of `cells`, which start in this pixel, that equal those `wanted` and that no mask hides.
///
/// # Safety
/// The tile has that pixel.
#[inline(always)]
pub(super) unsafe fn hits<L: Lanes>(source: &Source, cells: Vector, pixel: usize, wanted: Vector) -> Vector {
    let equal = simd::or(L::equal(cells, wanted), simd::and(L::is_nan(cells), L::is_nan(wanted)));
    // SAFETY: the caller's promise.
    if source.gaps == Gaps::Mask { simd::and_not(equal, unsafe { source.masked(pixel) }) } else { equal }
}

type Scan = unsafe fn(&Source, [usize; 3], Vector, u32) -> (usize, u32);

/// Steps from `pixel` towards `end`, until one of the bytes that are `sought` is a hit. Returns the pixel of that step
/// and a bit for each such byte. Each vector starts `column` bytes into its pixel.
///
/// # Safety
/// The tile has those pixels, at least one, and that byte of each.
unsafe fn scan<L: Lanes>(
    source: &Source,
    [mut pixel, end, column]: [usize; 3],
    wanted: Vector,
    sought: u32,
) -> (usize, u32) {
    let source = *source;
    let (mut at, step) = (pixel * source.pixel_bytes + column, source.pixels_a_step * source.pixel_bytes);
    let (pixels, wants_nan) = (source.pixels_a_step, simd::any(L::is_nan(wanted)));
    // SAFETY: the caller's promise, and the bound on four steps at once.
    unsafe {
        loop {
            // These may look past the end, where a hit only costs a closer look.
            while at + 3 * step + VECTOR_BYTES <= source.cells.len() && !wants_nan {
                let mut equal = simd::zeros();
                unroll!(i < 4 => equal = simd::or(equal, L::equal(source.load(at + i * step), wanted)));
                if u32::from(i8x16_bitmask(equal)) & sought != 0 {
                    break;
                }
                (pixel, at) = (pixel + 4 * pixels, at + 4 * step);
                if pixel >= end {
                    return (pixel, 0);
                }
            }
            let hits = u32::from(i8x16_bitmask(hits::<L>(&source, source.load_near_end(at), pixel, wanted))) & sought;
            if hits != 0 || pixel + pixels >= end {
                return (pixel, hits & ((1 << ((end - pixel) * source.pixel_bytes).min(VECTOR_BYTES)) - 1));
            }
            (pixel, at) = (pixel + pixels, at + step);
        }
    }
}
