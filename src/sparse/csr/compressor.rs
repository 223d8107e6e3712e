//! Makes CSR of a dense result, as its tiles come.

use super::builder::{Builder, Count, Deliver};
use super::drop_zeros::SLACK;
use crate::Error;
use crate::dtype::Dtype;

/// The most cells that are searched at once. There must be room in case none of them is zero.
const MOST_CELLS: usize = 1024;

pub struct Compressor {
    held: Builder,
    /// With this many stretches, or more than this many entries, it passes them on.
    limit: Count,
    dtype: Dtype,
    width: usize,
    /// The position after the last stretch. Cells that start there lengthen that stretch.
    reached: u64,
}

impl Compressor {
    /// It holds about `entries` before it passes them on.
    pub fn new(dtype: Dtype, width: usize, entries: usize) -> Result<Self, Error> {
        let limit = Count { stretches: entries / 32 + 16, entries };
        let room = Count { stretches: limit.stretches as u64, entries: entries as u64 + (MOST_CELLS + SLACK) as u64 };
        Ok(Self { held: Builder::new(room, dtype)?, limit, dtype, width, reached: 0 })
    }

    /// The entries that it has not passed on.
    pub fn held(&self) -> &Builder {
        &self.held
    }

    /// Takes the cells from `position` on. Runs may come in any order, and so do their stretches then.
    pub fn append(&mut self, mut position: u64, mut cells: &[u8], pass_on: &Deliver) -> Result<(), Error> {
        let (size, width) = (self.dtype.bytes(), self.width as u64);
        while cells.len() >= size {
            let count = self.held.count();
            if count.stretches == self.limit.stretches || count.entries > self.limit.entries {
                pass_on(&self.held)?;
                self.held.clear();
            }
            let (row, column) = ((position / width) as usize, (position % width) as usize);
            let taken = (cells.len() / size).min(self.width - column).min(MOST_CELLS);
            let goes_on = column > 0 && position == self.reached && self.held.count().stretches > 0;
            let has_added = self.held.append_cells(row, column, cells, taken, goes_on);
            (position, cells) = (position + taken as u64, &cells[taken * size..]);
            if goes_on || has_added {
                self.reached = position;
            }
        }
        Ok(())
    }
}
