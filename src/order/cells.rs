//! A box of cells in a tile: a window, or the cells under several.

use super::keys::Keys;
use crate::geometry::{Pass, Span};

#[derive(Clone, Copy)]
pub struct Cells {
    /// The place of the first in the tile.
    pub first: usize,
    pub counts: [usize; 3],
    pub steps: [usize; 3],
}

impl Cells {
    /// These taps of each axis, in one channel of one plane.
    pub fn new(pass: &Pass, plane: usize, channel: usize, spans: [Span; 3]) -> Self {
        let (mut cells, mut pitch) = (Self { first: channel, counts: [0; 3], steps: [0; 3] }, pass.inner);
        for i in (0..3).rev() {
            let (view, Span { first, count }) = (&pass.views[i], spans[i]);
            cells.first += first * pitch;
            (cells.counts[i], cells.steps[i]) = (count, if count > 1 { view.tap_step() * pitch } else { 0 });
            pitch *= view.src_len;
        }
        cells.first += plane * pitch;
        cells
    }

    pub fn len(&self) -> usize {
        self.counts[0] * self.counts[1] * self.counts[2]
    }

    /// Visits the cells of `bytes`, which is one of the buffers of `keys`, in row-major order.
    #[inline(always)]
    pub fn for_each(&self, keys: &Keys, bytes: &[u8], mut visit: impl FnMut(u64)) {
        let (size, all_ones) = (keys.width as usize, keys.greatest());
        let step = self.steps[2] * size;
        for line in 0..self.counts[0] * self.counts[1] {
            let (mut cell, mut left) = (self.line(line, size, bytes).as_ptr(), self.counts[2]);
            while left != 0 {
                // SAFETY: the line has 8 bytes from each of its cells on.
                visit(unsafe { cell.cast::<u64>().read_unaligned() } & all_ones);
                (cell, left) = (cell.wrapping_add(step), left - 1);
            }
        }
    }

    /// The bytes from the first cell of a line to 8 past the start of its last.
    #[inline(always)]
    fn line<'a>(&self, line: usize, size: usize, bytes: &'a [u8]) -> &'a [u8] {
        let first = self.first + line / self.counts[1] * self.steps[0] + line % self.counts[1] * self.steps[1];
        &bytes[first * size..][..self.counts[2].saturating_sub(1) * self.steps[2] * size + 8]
    }

    /// Copies the cells of `bytes` to the start of `to`.
    #[inline(never)]
    pub fn gather<'a>(&self, keys: &Keys, bytes: &[u8], to: &'a mut [u64]) -> &'a mut [u64] {
        let mut next = 0;
        self.for_each(keys, bytes, |key| (to[next], next) = (key, next + 1));
        &mut to[..next]
    }

    #[inline(never)]
    pub fn count_missing(&self, keys: &Keys) -> usize {
        let mut count = 0;
        if let Some(gaps) = keys.gaps {
            self.for_each(keys, gaps, |gap| count += gap as usize & 1);
        }
        count
    }
}
