//! The weighted sums under the outputs of a tile, one row of outputs at a time.

use super::columns::{Columns, SLACK};
use super::covers::{Cover, Covers};

/// Rows are summed in groups of at most this many, so that sums of bytes fit 16 bits and those of floats round seldom.
pub const MOST_ROWS: u32 = 64;

/// Adjacent rows of a tile, with weights.
#[derive(Clone, Copy)]
pub struct Rows {
    /// Rows are counted through all planes.
    pub cover: Cover,
    pub whole: f64,
}

impl Rows {
    /// The cells of these rows, which have `len` each.
    #[inline(always)]
    pub fn of<'a, T>(&self, cells: &'a [T], len: usize) -> &'a [T] {
        &cells[self.cover.first as usize * len..][..self.cover.count as usize * len]
    }

    /// How many lie between the first and the last.
    #[inline(always)]
    pub fn between(&self) -> usize {
        self.cover.count.saturating_sub(2) as usize
    }
}

/// Writes the weighted sum of each column of some rows, divided by the factor that it returns.
pub type SumRows<'a> = dyn FnMut(&Rows, &mut [f64]) -> f64 + 'a;

pub struct Summer<'a> {
    depth: Covers<'a>,
    height: Covers<'a>,
    columns: Columns<'a>,
    /// The sum of each column.
    line: &'a mut [f64],
    /// What a later group of rows adds to a row of outputs.
    addend: &'a mut [f64],
}

impl<'a> Summer<'a> {
    /// The length of the buffer for rows of so many pixels, outputs and channels.
    pub fn buffer_len(pixels: u64, outputs: u64, channels: u64) -> u64 {
        (pixels + outputs) * channels + 2 * SLACK as u64
    }

    pub fn new([depth, height, width]: [Covers<'a>; 3], channels: usize, buffer: &'a mut [f64]) -> Self {
        let columns = Columns::new(width, channels);
        let (line, addend) = buffer.split_at_mut(columns.line_len());
        Self { depth, height, columns, line, addend }
    }

    /// The cells of a row of outputs.
    pub fn row_len(&self) -> usize {
        self.columns.sums_len()
    }

    /// Writes the sums of `count` rows of outputs from `first` on. It is quicker if `sums` has `SLACK` more cells.
    /// Returns the least factor that `sum_rows` gave.
    #[inline(never)]
    pub fn sum(&mut self, sum_rows: &mut SumRows, first: usize, count: usize, sums: &mut [f64]) -> f64 {
        let (depth, height, len, mut least) = (self.depth, self.height, self.row_len(), f64::MAX);
        for row in first..first + count {
            let (slab, rows) = (row / height.list.len(), height.list[row % height.list.len()]);
            let (volume, planes) = (slab / depth.list.len(), depth.list[slab % depth.list.len()]);
            let sums = &mut sums[(row - first) * len..];
            // The first group is written in place, and any other added to it.
            let mut is_first = planes.count > 0 && rows.count > 0 && sums.len() >= len + SLACK;
            if !is_first {
                sums[..len].fill(0.0);
            }
            for plane in 0..planes.count {
                let top = ((volume * depth.cells) as u32 + planes.first + plane) * height.cells as u32;
                let mut done = 0;
                while done < rows.count {
                    let end = rows.count.min(done + MOST_ROWS);
                    let mut cover = if rows.count > MOST_ROWS { rows.part(done..end, height.whole) } else { rows };
                    cover.first += top;
                    let factor = sum_rows(&Rows { cover, whole: height.whole }, self.columns.cells_of(self.line));
                    least = if factor < least { factor } else { least };
                    let to = if is_first { &mut *sums } else { &mut *self.addend };
                    self.columns.sum(self.line, factor * planes.weight(plane, depth.whole), to);
                    if !is_first {
                        sums[..len].iter_mut().zip(&*self.addend).for_each(|(sum, more)| *sum += more);
                    }
                    (done, is_first) = (end, false);
                }
            }
        }
        least
    }
}
