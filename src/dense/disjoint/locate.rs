//! Finds the winner of each window, whose value is known, by a second look at its cells: the first that is equal.
//!
//! Small windows are compared tap by tap, all their channels at once, with no branch. Large ones are searched along their
//! rows until each channel is found.

use super::batch::Batch;
use super::lanes::{Lanes, bytes_of, gathering, of_bytes, read, with_lanes, write};
use super::source::{Gaps, Source};
use crate::dense::Choice;
use crate::runtime::memory::Scratch;
use crate::simd::instructions::{i8x16_add, i8x16_bitmask, i8x16_eq, u8x16_max, u8x16_splat};
use crate::simd::{self, VECTOR_BYTES, Vector};

pub struct Winners<'a> {
    /// For all of the tile's results: the position of each winner in its plane, or -1.
    pub indices: &'a mut [i32],
    /// If the cells are themselves the winners of parts of each window, their indices.
    pub given: Option<&'a [i32]>,
}

/// A byte numbers the taps of a small window from the last, and keeps 0 for none.
const MOST_TAPS: usize = 255;

impl Batch<'_> {
    /// `values` and `voids` have a cell for each output, and 16 bytes more. Where `voids` is set, no cell wins; it may
    /// be empty.
    pub(super) fn locate(&self, values: &[u8], voids: &[u8], Winners { indices, given }: Winners, scratch: Scratch) {
        let (source, cell_bytes) = (&self.cells.source, self.cells.dtype.bytes());
        let indices = &mut indices[self.outputs()];
        let (rows, inner) = (self.slabs * self.rows, self.cells.pass.inner);
        let (taps, vectors) = (rows * self.widest, source.pixel_bytes.div_ceil(VECTOR_BYTES));
        // In cycles a window. A search ends on a branch that cannot be foreseen.
        let of_search = 30 * inner + rows * vectors * (5 + self.widest / source.pixels_a_step);
        if let Some(given) = given {
            self.follow(values, given, indices);
        } else if self.is_even
            && (1..=MOST_TAPS).contains(&taps)
            && 2 * taps * vectors / self.together() <= of_search
            && Choice::compare_taps.is_taken()
        {
            self.compare_taps(values, indices, scratch);
        } else {
            self.search(values, indices);
        }
        for (index, void) in indices.iter_mut().zip(voids.iter().step_by(cell_bytes)) {
            *index |= i32::from(void.cast_signed());
        }
    }

    /// How many windows have their first pixel in one vector.
    fn together(&self) -> usize {
        let pixels = self.cells.source.pixels_a_step;
        if self.windows.listed.is_empty() { (pixels - 1) / self.windows.stride + 1 } else { 1 }
    }

    /// Visits the start of each row of a window, counted from that of the first: in the tile, and in the tensor's plane.
    /// It stops once `visit` returns false.
    pub(super) fn for_each_row(
        &self,
        [in_tile, in_plane]: &[[usize; 2]; 2],
        visit: &mut dyn FnMut(usize, usize) -> bool,
    ) {
        for slab in 0..self.slabs {
            for row in 0..self.rows {
                if !visit(slab * in_tile[0] + row * in_tile[1], slab * in_plane[0] + row * in_plane[1]) {
                    return;
                }
            }
        }
    }

    pub(super) fn both_pitches(&self) -> [[usize; 2]; 2] {
        [self.pitches(self.cells.region.size), self.pitches(self.cells.region.shape)]
    }

    fn compare_taps(&self, values: &[u8], indices: &mut [i32], mut scratch: Scratch) {
        let (source, inner, cell_bytes) = (&self.cells.source, self.cells.pass.inner, self.cells.dtype.bytes());
        let taps = self.slabs * self.rows * self.widest;
        let (offsets, positions) = (scratch.take::<usize>(taps), scratch.take::<i32>(MOST_TAPS + 1));
        let mut tap = 0;
        self.for_each_row(&self.both_pitches(), &mut |offset, position| {
            for column in 0..self.widest {
                (offsets[tap], positions[taps - tap]) = (offset + column, (position + column) as i32);
                tap += 1;
            }
            true
        });
        // Each window's values go to the lanes of its first pixel, and a byte of each of those lanes comes back.
        let (together, bytes) = (self.together(), source.pixel_bytes.min(VECTOR_BYTES));
        let firsts = gathering(together, bytes, if together > 1 { self.windows.stride * bytes } else { 0 });
        let mut spreading = [0; VECTOR_BYTES];
        for (byte, &place) in bytes_of(firsts)[..together * bytes].iter().enumerate() {
            spreading[usize::from(place)] = byte as u8;
        }
        let places = [of_bytes(spreading), simd::swizzle(firsts, gathering(VECTOR_BYTES / cell_bytes, 1, cell_bytes))];
        let numbers = scratch.take::<u8>(indices.len() + VECTOR_BYTES);
        with_lanes!(self.cells.dtype, L => self.number_winners::<L>(values, offsets, together, places, numbers));
        let positions: &[i32; MOST_TAPS + 1] = (&*positions).try_into().expect("it was taken so long");
        let (mut window, mut left, mut first) = (0, 0, 0);
        for (index, &number) in indices.iter_mut().zip(&*numbers) {
            if left == 0 {
                (first, left, window) = (self.windows.get(window).position as i32, inner, window + 1);
            }
            *index = first.wrapping_add(positions[usize::from(number)]) | -i32::from(number == 0);
            left -= 1;
        }
    }

    /// Writes the number of each output's winning tap.
    #[inline(never)]
    fn number_winners<L: Lanes>(
        &self,
        values: &[u8],
        offsets: &[usize],
        together: usize,
        [spreading, packing]: [Vector; 2],
        numbers: &mut [u8],
    ) {
        let (source, mut window) = (self.cells.source, 0);
        let (pixel_bytes, last) = (source.pixel_bytes, source.pixel_bytes.saturating_sub(VECTOR_BYTES));
        while window < self.windows.count {
            let (first, mut next) = (self.windows.get(window).first, 0);
            while next < pixel_bytes {
                let column = next.min(last);
                let wanted = simd::swizzle(read(values, window * pixel_bytes + column), spreading);
                let (mut found, mut number) = (simd::zeros(), u8x16_splat(offsets.len() as u8));
                for &offset in offsets {
                    // SAFETY: the window lies in the tile.
                    let hits =
                        unsafe { hits::<L>(&source, (first + offset) * pixel_bytes + column, first + offset, wanted) };
                    (found, number) =
                        (u8x16_max(found, simd::and(hits, number)), i8x16_add(number, simd::splat_i32(-1)));
                }
                write(numbers, (window * pixel_bytes + column) / L::BYTES, simd::swizzle(found, packing));
                next += VECTOR_BYTES;
            }
            window += together;
        }
    }

    fn search(&self, values: &[u8], indices: &mut [i32]) {
        let (source, cell_bytes) = (&self.cells.source, self.cells.dtype.bytes());
        let scan: Scan = with_lanes!(self.cells.dtype, L => scan::<L>);
        let (pixel_bytes, pixels, pitches) = (source.pixel_bytes, source.pixels_a_step, self.both_pitches());
        let (bytes, places, numbers) =
            (pixel_bytes.min(VECTOR_BYTES), bytes_of(source.pixel_places), bytes_of(source.pixel_numbers));
        // The first byte of each cell of a step.
        let is_first = i8x16_eq(simd::and(source.pixel_places, u8x16_splat(cell_bytes as u8 - 1)), simd::zeros());
        let all = u32::from(i8x16_bitmask(is_first)) & ((1 << (pixels * bytes)) - 1);
        indices.fill(-1);
        for i in 0..self.windows.count {
            let window = self.windows.get(i);
            for column in (0..pixel_bytes).step_by(VECTOR_BYTES) {
                let (column, mut sought) = (column.min(pixel_bytes - bytes), all);
                let output = i * pixel_bytes + column;
                let wanted = simd::swizzle(read(values, output), source.pixel_places);
                self.for_each_row(&pitches, &mut |offset, position| {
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
        let (inner, pitches) = (self.cells.pass.inner, self.both_pitches());
        for (i, index) in indices.iter_mut().enumerate() {
            let (window, wanted) = (self.windows.get(i / inner), read(values, i * cell_bytes));
            *index = -1;
            self.for_each_row(&pitches, &mut |offset, _| {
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

/// The lanes from byte `at` on that equal those `wanted`, and that no mask hides.
///
/// # Safety
/// The tile has that byte, in that pixel.
#[inline(always)]
unsafe fn hits<L: Lanes>(source: &Source, at: usize, pixel: usize, wanted: Vector) -> Vector {
    // SAFETY: the caller's promise.
    unsafe {
        let cells = source.load_near_end(at);
        let equal = simd::or(L::equal(cells, wanted), simd::and(L::is_nan(cells), L::is_nan(wanted)));
        if source.gaps == Gaps::Mask { simd::and_not(equal, source.masked(pixel)) } else { equal }
    }
}

type Scan = unsafe fn(&Source, [usize; 3], Vector, u32) -> (usize, u32);

/// Steps from `pixel` towards `end`, until one of the bytes that are `sought` is a hit. Returns the pixel of that step and
/// a bit for each such byte. Each vector starts `column` bytes into its pixel.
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
    loop {
        // SAFETY: the caller's promise.
        let hits = u32::from(i8x16_bitmask(unsafe { hits::<L>(&source, at, pixel, wanted) })) & sought;
        if hits != 0 || pixel + source.pixels_a_step >= end {
            return (pixel, hits & ((1 << ((end - pixel) * source.pixel_bytes).min(VECTOR_BYTES)) - 1));
        }
        (pixel, at) = (pixel + source.pixels_a_step, at + step);
    }
}
