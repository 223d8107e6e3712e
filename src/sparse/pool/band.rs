//! The unit of work of sparse pooling.

use crate::sparse::csr::Count;
use std::ops::Range;

/// Consecutive cells of the result, and the entries that may have a part in them.
pub struct Band {
    pub entries: Range<usize>,
    /// Positions in the result.
    pub cells: Range<u64>,
    /// The most destinations that an entry has in it.
    pub fan: usize,
}

impl Band {
    pub fn cell_count(&self) -> u64 {
        self.cells.end - self.cells.start
    }

    /// An *item* is the part that one entry has in one cell of the result.
    pub fn most_items(&self) -> u64 {
        self.entries.len() as u64 * self.fan as u64
    }

    /// The most that writing its results takes, in a tensor of this width.
    pub fn most_results(&self, width: usize) -> Count<u64> {
        let (entries, rows) = (self.cell_count().min(self.most_items()), rows_of(&self.cells, width));
        Count { stretches: entries.min(rows.end - rows.start), entries }
    }
}

/// The rows that some positions lie in.
#[inline(never)]
pub fn rows_of(positions: &Range<u64>, width: usize) -> Range<u64> {
    positions.start / width as u64..positions.end.div_ceil(width as u64)
}
