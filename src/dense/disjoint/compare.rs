//! Finds the winners of small windows with no branch. Taps are numbered from the last, so the winner has the
//! greatest number of those that equal the window's value.
//!
//! ```text
//! cells     3 9 4 9 | 9 1 …        the value is 9
//! numbers   6 5 4 3 | 2 1
//! found     0 5 0 3 | 2 0          the greatest is 5
//! ```

use super::batch::{Batch, room};
use super::lanes::{Lanes, bytes_of, gathering, of_bytes, store_first, with_lanes};
use super::locate::hits;
use super::merge::Merge;
use super::source::Source;
use super::work::{Step, Windows};
use crate::dense::Choice;
use crate::dense::parts::unrolled::unroll;
use crate::runtime::memory::Scratch;
use crate::simd::instructions::{i8x16_sub, u8x16_max, u8x16_splat};
use crate::simd::{self, VECTOR_BYTES, Vector, in_fours, item_at};

/// A byte numbers the taps, and keeps 0 for none.
const MOST_TAPS: usize = 255;

/// The windows that share a vector form a group, and else each is one.
#[derive(Clone, Copy)]
struct Groups<'a> {
    source: &'a Source<'a>,
    groups: Windows<'a>,
    /// Their `lanes` are the numbers of the taps.
    steps: &'a [Step],
    /// Takes a group's values to the lanes that they are compared with, and a byte of each such lane back.
    spreading: Vector,
    packing: Vector,
    /// The bytes of a group's values, and of its numbers.
    value_bytes: usize,
    number_bytes: usize,
}

impl Batch<'_> {
    /// Returns how many windows it has done: none if they do not suit it, and not those at the very end of the tile.
    pub(super) fn compare(&self, values: &[u8], indices: &mut [i32], mut scratch: Scratch) -> usize {
        let (source, inner, cell_bytes) = (&self.cells.source, self.cells.pass.inner, self.cells.dtype.bytes());
        let (windows, width, pixel_bytes) = (self.windows, self.widest, source.pixel_bytes);
        let taps = self.slabs * self.rows * width;
        let is_nearly_even = self.narrowest > 0 && width - self.narrowest <= 1;
        // A search stops half way on average, but ends on a branch that cannot be foreseen, once for each channel.
        let is_long = width >= 24 * inner * source.pixels_a_step;
        if !is_nearly_even || is_long || !(1..=MOST_TAPS).contains(&taps) || !Choice::disjoint_compare.is_taken() {
            return 0;
        }
        // A step takes several taps of a row that fills a vector, and else one tap of each window that starts in it.
        let taps_a_step = if width >= source.pixels_a_step { source.pixels_a_step } else { 1 };
        let together = if self.shares_vectors() { (source.pixels_a_step - 1) / windows.stride + 1 } else { 1 };
        let steps = scratch.take::<Step>(self.slabs * self.rows * width.div_ceil(taps_a_step));
        let positions = scratch.take::<i32>(MOST_TAPS + 1);
        self.list_taps(taps_a_step, steps, positions);

        let bytes = pixel_bytes.min(VECTOR_BYTES);
        let firsts =
            gathering(together * taps_a_step, bytes, if together > 1 { windows.stride * bytes } else { bytes });
        let mut spreading = bytes_of(source.pixel_places);
        for (byte, &place) in bytes_of(firsts)[..together * bytes].iter().enumerate() {
            spreading[usize::from(place)] = byte as u8;
        }
        let mut groups =
            Windows { count: windows.count.div_ceil(together), stride: windows.stride * together, ..windows };
        while groups.count > 0 && !self.has_steps(groups.get(groups.count - 1).first, steps) {
            groups.count -= 1;
        }
        if groups.count == 0 {
            return 0;
        }
        let work = Groups {
            source,
            groups,
            steps,
            spreading: of_bytes(spreading),
            packing: simd::swizzle(firsts, gathering(VECTOR_BYTES / cell_bytes, 1, cell_bytes)),
            value_bytes: together * pixel_bytes,
            number_bytes: together * taps_a_step * inner,
        };
        let (numbers, done) = (scratch.take::<u8>(2 * room(inner)), windows.count.min(groups.count * together));
        assert!(
            done * pixel_bytes + VECTOR_BYTES <= values.len()
                && done * taps_a_step * inner + VECTOR_BYTES <= room(inner)
        );
        let number: Numbering = with_lanes!(self.cells.dtype, L => number_winners::<L>);
        for column in source.columns() {
            // SAFETY: the tile has the steps of each group, and both buffers were just checked.
            unsafe { number(&work, column, values[column..].as_ptr(), numbers[column / cell_bytes..].as_mut_ptr()) };
        }
        let numbers = Merge::MaxU8.windows(numbers, done, [taps_a_step; 2], inner);
        write_indices(windows, inner, numbers, positions, &mut indices[..done * inner]);
        // A window that is one short has been compared with a column of its neighbour too, and a tie there may have
        // won.
        for window in (0..if self.narrowest < width { done } else { 0 }).filter(|&i| windows.get(i).width < width) {
            if numbers[window * inner..][..inner].iter().any(|&number| usize::from(number) % width == 1) {
                self.search(window..window + 1, values, indices);
            }
        }
        done
    }

    /// Writes the steps of a window, and for each number the position of its tap. A row's last step overlaps the one
    /// before.
    fn list_taps(&self, taps_a_step: usize, steps: &mut [Step], positions: &mut [i32]) {
        let (source, width) = (&self.cells.source, self.widest);
        let later = if taps_a_step > 1 { source.pixel_numbers } else { simd::zeros() };
        let (mut number, mut next) = (self.slabs * self.rows * width, 0);
        self.for_each_row(|offset, position| {
            for tap in (0..width).step_by(taps_a_step) {
                let tap = tap.min(width - taps_a_step);
                let (pixels, lanes) = (offset + tap, i8x16_sub(u8x16_splat((number - tap) as u8), later));
                (steps[next], next) = (Step { pixels, bytes: pixels * source.pixel_bytes, lanes }, next + 1);
            }
            for tap in 0..width {
                (positions[number], number) = ((position + tap) as i32, number - 1);
            }
            true
        });
        // This leaves any position negative.
        positions[0] = i32::MIN;
    }
}

#[inline(never)]
fn write_indices(windows: Windows, inner: usize, numbers: &[u8], positions: &[i32], indices: &mut [i32]) {
    let positions = positions.first_chunk::<{ MOST_TAPS + 1 }>().expect("there is one for each number");
    let index_of = |first: usize, number: u8| {
        let position = (first as i32).wrapping_add(positions[usize::from(number)]);
        position | position >> 31
    };
    if inner == 1 && windows.listed.is_empty() {
        let (mut first, numbers) = (windows.first.position, &numbers[..indices.len()]);
        // SAFETY: both slices have these items.
        return in_fours!(i < indices.len() => unsafe {
            *item_at(indices.as_mut_ptr(), i) = index_of(first, *item_at(numbers.as_ptr(), i));
            first += windows.stride;
        });
    }
    let (mut window, mut left, mut first) = (0, 0, 0);
    for (index, &number) in indices.iter_mut().zip(numbers) {
        if left == 0 {
            (first, left, window) = (windows.get(window).position, inner, window + 1);
        }
        (*index, left) = (index_of(first, number), left - 1);
    }
}

type Numbering = unsafe fn(&Groups, usize, *const u8, *mut u8);

/// Writes the greatest number that each lane of each group has found, in one column of the pixels.
///
/// # Safety
/// The tile has the whole vector of each step. The values and the numbers have a vector for each group.
unsafe fn number_winners<L: Lanes>(work: &Groups, column: usize, values: *const u8, numbers: *mut u8) {
    let (Groups { groups, steps, spreading, packing, value_bytes, number_bytes, .. }, source) = (*work, *work.source);
    let (mut left, last) = (0, groups.count - 1);
    assert!(!steps.is_empty());
    // SAFETY: the caller's promise.
    unsafe {
        while left <= last {
            let right = (left + 1).min(last);
            let pixels = [groups.get(left).first, groups.get(right).first];
            let starts = [pixels[0] * source.pixel_bytes + column, pixels[1] * source.pixel_bytes + column];
            let wanted = |group: usize| simd::swizzle(simd::load(values.add(group * value_bytes)), spreading);
            let (wanted, mut found) = ([wanted(left), wanted(right)], [simd::zeros(), simd::zeros()]);
            for step in steps {
                unroll!(i < 2 => {
                    let cells = source.load(starts[i] + step.bytes);
                    let hits = hits::<L>(&source, cells, pixels[i] + step.pixels, wanted[i]);
                    found[i] = u8x16_max(found[i], simd::and(hits, step.lanes));
                });
            }
            store_first(numbers.add(left * number_bytes), simd::swizzle(found[0], packing), VECTOR_BYTES / L::BYTES);
            store_first(numbers.add(right * number_bytes), simd::swizzle(found[1], packing), VECTOR_BYTES / L::BYTES);
            left += 2;
        }
    }
}
