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

    #[inline(never)]
    pub fn len(&self) -> usize {
        self.counts[0] * self.counts[1] * self.counts[2]
    }

    /// Visits the cells of `bytes`, which is one of the buffers of `keys`, in row-major order.
    #[inline(always)]
    pub fn for_each(&self, keys: &Keys, bytes: &[u8], mut visit: impl FnMut(u64)) {
        let cells = &self.in_long_lines();
        let (all_ones, step, mut line) = (keys.greatest(), cells.steps[2] * keys.width as usize, 0);
        while let Some(mut cell) = cells.line(line, keys, bytes).map(<[u8]>::as_ptr) {
            for _ in 0..cells.counts[2] {
                // SAFETY: the line has 8 bytes from each of its cells on.
                visit(unsafe { cell.cast::<u64>().read_unaligned() } & all_ones);
                cell = cell.wrapping_add(step);
            }
            line += 1;
        }
    }

    /// The same cells in the same order, without last axes of one cell.
    #[inline(never)]
    fn in_long_lines(mut self) -> Self {
        while self.counts[2] == 1 && self.len() > 1 {
            self.counts = [1, self.counts[0], self.counts[1]];
            self.steps = [0, self.steps[0], self.steps[1]];
        }
        self
    }

    /// The bytes from the first cell of a line to 8 past the start of its last. None after the last line.
    #[inline(never)]
    fn line<'a>(&self, line: usize, keys: &Keys, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let ([slices, rows, columns], size) = (self.counts, keys.width as usize);
        (line < slices * rows && columns > 0).then(|| {
            let first = self.first + line / rows * self.steps[0] + line % rows * self.steps[1];
            &bytes[first * size..][..(columns - 1) * self.steps[2] * size + 8]
        })
    }

    /// `to` has a place for each key.
    #[inline(never)]
    pub fn gather(&self, keys: &Keys, to: &mut [u64]) {
        let mut next = 0;
        self.for_each(keys, keys.bytes, |key| (to[next], next) = (key, next + 1));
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
