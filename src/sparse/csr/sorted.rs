//! Makes CSR of values that come one at a time, in the order of their positions.

use super::builder::{Builder, Count};
use crate::Error;
use crate::dtype::Dtype;

/// So many values are converted to the type of the result at once.
const BATCH: usize = 256;

pub struct SortedWriter {
    result: Builder,
    /// A batch in the type of the result, which decides what is zero.
    converted: Builder,
    width: usize,
    positions: [u64; BATCH],
    values: [f64; BATCH],
    waiting: usize,
}

impl SortedWriter {
    /// For at most this many `entries`.
    #[inline(always)]
    pub fn new(entries: u64, rows: usize, width: usize, dtype: Dtype) -> Result<Self, Error> {
        // Each batch may cut a row in two.
        let stretches = entries.min(rows as u64 + entries / BATCH as u64);
        let result = Builder::new(Count { stretches, entries }, dtype)?;
        let converted = Builder::new(Count { stretches: BATCH as u64, entries: BATCH as u64 }, dtype)?;
        Ok(Self { result, converted, width, positions: [0; BATCH], values: [0.0; BATCH], waiting: 0 })
    }

    #[inline(always)]
    pub fn push(&mut self, position: u64, value: f64) {
        if self.waiting >= BATCH {
            self.flush();
        }
        (self.positions[self.waiting], self.values[self.waiting]) = (position, value);
        self.waiting += 1;
    }

    #[inline(never)]
    fn flush(&mut self) {
        let positions = &self.positions[..std::mem::take(&mut self.waiting)];
        self.converted.write(self.width, 0, positions, &mut self.values, &mut |_, _, _, _| {});
        self.result.append_nonzero(&self.converted);
    }

    #[inline(always)]
    pub fn finish(mut self) -> Builder {
        self.flush();
        self.result
    }
}
