//! Windows whose bounds the caller lists.

use std::ops::Range;

/// Two or more positions that never fall. Window `o` lies between edge `o` and the next.
#[derive(Clone, Copy, Debug)]
pub struct Edges(&'static [u32]);

impl Edges {
    pub fn new(edges: &'static [u32]) -> Self {
        assert!(edges.len() >= 2 && edges.is_sorted());
        Self(edges)
    }

    pub fn windows(self) -> usize {
        self.0.len() - 1
    }

    pub fn at(self, edge: usize) -> usize {
        self.0[edge] as usize
    }

    pub fn longest_window(self) -> usize {
        self.0.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0) as usize
    }

    /// From the first window that ends past the start of these cells to the last that starts before their end.
    #[inline(never)]
    pub fn windows_over(self, cells: Range<usize>) -> Range<usize> {
        let first = self.0[1..].partition_point(|&end| end as usize <= cells.start);
        first..self.0[..self.windows()].partition_point(|&start| (start as usize) < cells.end).max(first)
    }

    /// The work before a window, counted as one for each cell and one for each result.
    pub(super) fn work_before(self, window: usize) -> usize {
        self.at(window) - self.at(0) + window
    }

    /// The first window with at least this much work before it.
    pub(super) fn window_after(self, work: usize) -> usize {
        let (mut low, mut high) = (0, self.windows());
        while low < high {
            let middle = low.midpoint(high);
            if self.work_before(middle) < work { low = middle + 1 } else { high = middle }
        }
        low
    }
}
