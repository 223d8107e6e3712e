//! Walks the windows of an adaptive axis, or its covers, without a division for each.

use super::Span;

/// Yields `floor(i·n / m)..ceil((i + 1)·n / m)` for consecutive `i`, as Bresenham draws a line.
#[derive(Clone, Copy)]
pub struct UnevenSpans {
    first: usize,
    /// What the floor has cut off `first`, in `m`ths.
    rest: usize,
    whole_step: usize,
    rest_step: usize,
    m: usize,
}

impl UnevenSpans {
    /// Positions count from `origin`, which lies at or before the first.
    pub fn new(n: usize, m: usize, i: usize, origin: usize) -> Self {
        let start = i as u64 * n as u64;
        let (first, rest) = ((start / m as u64) as usize - origin, (start % m as u64) as usize);
        Self { first, rest, whole_step: n / m, rest_step: n % m, m }
    }

    #[inline(always)]
    pub fn next_span(&mut self) -> Span {
        let (first, rest) = (self.first, self.rest + self.rest_step);
        let carries = rest >= self.m;
        self.rest = if carries { rest - self.m } else { rest };
        self.first += self.whole_step + usize::from(carries);
        Span { first, count: self.first - first + usize::from(self.rest > 0) }
    }
}
