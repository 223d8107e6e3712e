//! One spatial axis: the cells of each window, and the windows that cover each cell.

use super::Edges;
use std::ops::Range;

/// `count` positions from `first`, at the step of the axis that gave them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: usize,
    pub count: usize,
}

/// Windows of one size at even distances. Each field, and the extent, is below 2^31.
#[derive(Clone, Copy, Debug)]
pub struct Sliding {
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    pub pad_start: usize,
    pub pad_end: usize,
}

impl Sliding {
    /// Windows that abut.
    pub const fn blocks(kernel: usize) -> Self {
        Self { kernel, stride: kernel, dilation: 1, pad_start: 0, pad_end: 0 }
    }

    /// The cells from a window's first tap to its last.
    pub fn extent(&self) -> usize {
        (self.kernel - 1) * self.dilation + 1
    }
}

/// How the windows of an axis of `n` cells and `m` outputs are placed.
#[derive(Clone, Copy, Debug)]
pub enum Placement {
    /// As `Axis::windows` says.
    Sliding,
    /// Window `o` is `floor(o·n / m)..ceil((o + 1)·n / m)`, so neighbours may share a cell.
    Adaptive,
    /// Window `o` is `floor(o·n / m)..floor((o + 1)·n / m)`.
    Bins,
    Edges(Edges),
}

#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub in_size: usize,
    pub out_size: usize,
    /// For windows that do not slide, `kernel` is the longest one, and `stride` only an estimate for sizing tiles.
    pub windows: Sliding,
    pub placement: Placement,
    /// Each window gives this many consecutive outputs, one for each stretch of its taps.
    pieces: usize,
    /// The windows that cover a cell lie this many outputs apart.
    cover_step: usize,
    /// The inverse, modulo `cover_step`, of the stride over its common factor with the dilation.
    stride_inverse: usize,
    /// The range of `inner_outputs`.
    inner: [usize; 2],
}

impl Axis {
    pub fn sliding(in_size: usize, out_size: usize, mut windows: Sliding) -> Self {
        if windows.kernel == 1 {
            windows.dilation = 1;
        }
        let (cover_step, stride_inverse) = solve_congruence(windows.stride, windows.dilation);
        let (stride, pad) = (windows.stride as i64, windows.pad_start as i64);
        let fitting = ceil_div((in_size as i64 + pad + 1 - windows.extent() as i64).max(0), stride);
        let inner = [ceil_div(pad, stride) as usize, fitting.min(out_size as i64) as usize];
        Self { in_size, out_size, windows, placement: Placement::Sliding, pieces: 1, cover_step, stride_inverse, inner }
    }

    #[inline(never)]
    pub fn adaptive(in_size: usize, out_size: usize) -> Self {
        let stride = in_size / out_size;
        if in_size.is_multiple_of(out_size) {
            return Self::sliding(in_size, out_size, Sliding::blocks(stride));
        }
        let longest = (stride + if in_size % out_size == 1 { 1 } else { 2 }).min(in_size);
        let windows = Sliding { stride: stride.max(1), ..Sliding::blocks(longest) };
        Self { placement: Placement::Adaptive, inner: [0; 2], ..Self::sliding(in_size, out_size, windows) }
    }

    /// `out_size` is at most `in_size`.
    pub fn bins(in_size: usize, out_size: usize) -> Self {
        let even = Self::sliding(in_size, out_size, Sliding::blocks(in_size.div_ceil(out_size)));
        if in_size.is_multiple_of(out_size) { even } else { Self { placement: Placement::Bins, inner: [0; 2], ..even } }
    }

    pub fn between_edges(in_size: usize, edges: Edges) -> Self {
        let (out_size, longest) = (edges.windows(), edges.longest_window().max(1));
        assert!(edges.at(out_size) <= in_size);
        let even = Self::sliding(in_size, out_size, Sliding::blocks(longest));
        let is_even = edges.at(0) == 0 && edges.at(out_size) as u64 == out_size as u64 * longest as u64;
        if is_even { even } else { Self { placement: Placement::Edges(edges), inner: [0; 2], ..even } }
    }

    /// An axis that is not pooled.
    pub const fn identity(size: usize) -> Self {
        let windows = Sliding::blocks(1);
        Self {
            in_size: size,
            out_size: size,
            windows,
            placement: Placement::Sliding,
            pieces: 1,
            cover_step: 1,
            stride_inverse: 0,
            inner: [0, size],
        }
    }

    /// This axis with each window cut into `pieces`. It goes forward only.
    pub fn in_pieces(self, pieces: usize) -> Self {
        Self { pieces, out_size: self.out_size * pieces, inner: if pieces > 1 { [0; 2] } else { self.inner }, ..self }
    }

    /// At least the `cells_under` any one window. Dilated, those may be the whole axis although only one is a tap.
    #[inline(never)]
    pub fn reach(&self) -> usize {
        let taps = if self.pieces > 1 { self.most_taps() } else { self.windows.kernel };
        ((taps - 1) * self.windows.dilation + 1).min(self.in_size)
    }

    /// Whether `windows` describes every window exactly.
    pub fn is_regular(&self) -> bool {
        matches!(self.placement, Placement::Sliding) && self.pieces == 1
    }

    /// Whether its windows are adaptive, of more than one size or stride, and whole.
    pub fn is_uneven(&self) -> bool {
        matches!(self.placement, Placement::Adaptive) && self.pieces == 1
    }

    /// The edges of its windows, if it has such and they are not in pieces.
    pub fn whole_edges(&self) -> Option<Edges> {
        match self.placement {
            Placement::Edges(edges) => Some(edges).filter(|_| self.pieces == 1),
            Placement::Sliding | Placement::Adaptive | Placement::Bins => None,
        }
    }

    pub fn is_in_pieces(&self) -> bool {
        self.pieces > 1
    }

    #[inline(never)]
    pub fn is_identity(&self) -> bool {
        let Sliding { kernel, stride, pad_start, .. } = self.windows;
        self.is_regular() && (kernel, stride, pad_start) == (1, 1, 0) && self.in_size == self.out_size
    }

    /// Whether one window holds the whole axis and no padding.
    #[inline(never)]
    pub fn is_global(&self) -> bool {
        let Sliding { kernel, dilation, pad_start, .. } = self.windows;
        self.is_regular() && self.out_size == 1 && (kernel, dilation, pad_start) == (self.in_size, 1, 0)
    }

    #[inline(never)]
    pub fn windows_overlap(&self) -> bool {
        match self.placement {
            Placement::Sliding => self.out_size > self.pieces && self.windows.extent() > self.windows.stride,
            Placement::Adaptive => true,
            Placement::Bins | Placement::Edges(_) => false,
        }
    }

    #[inline(never)]
    pub fn slides_and_overlaps(&self) -> bool {
        self.is_regular() && self.windows_overlap()
    }

    /// At least as many as the cells of any window.
    #[inline(never)]
    pub fn most_taps(&self) -> usize {
        let fitting = ceil_div(self.in_size as i64, self.windows.dilation as i64);
        ceil_div(fitting.min(self.windows.kernel as i64), self.pieces as i64) as usize
    }

    /// At least as many as the windows that cover any cell.
    #[inline(never)]
    pub fn most_cover(&self) -> usize {
        let unclipped = match self.placement {
            Placement::Sliding => self.windows.extent().div_ceil(self.windows.stride),
            Placement::Adaptive => self.out_size.div_ceil(self.in_size) + 1,
            Placement::Bins | Placement::Edges(_) => 1,
        };
        unclipped.min(self.out_size).div_ceil(self.cover_step)
    }

    pub fn cover_step(&self) -> usize {
        self.cover_step
    }

    /// Where a whole window begins and ends, padding included.
    #[inline(never)]
    pub fn bounds(&self, output: usize) -> Range<i64> {
        let (o, n, m) = (output as i64, self.in_size as i64, (self.out_size / self.pieces) as i64);
        match self.placement {
            Placement::Sliding => {
                let start = o * self.windows.stride as i64 - self.windows.pad_start as i64;
                start..start + self.windows.extent() as i64
            }
            Placement::Adaptive => o * n / m..ceil_div((o + 1) * n, m),
            Placement::Bins => o * n / m..(o + 1) * n / m,
            Placement::Edges(edges) => edges.at(output) as i64..edges.at(output + 1) as i64,
        }
    }

    /// The cells of a window, `dilation` apart.
    #[inline(always)]
    pub fn window(&self, output: usize) -> Span {
        if self.inner_outputs().contains(&output) {
            return Span { first: output * self.windows.stride - self.windows.pad_start, count: self.windows.kernel };
        }
        self.edge_window(output)
    }

    #[inline(never)]
    fn edge_window(&self, output: usize) -> Span {
        if self.pieces == 1 {
            return self.whole_window(output);
        }
        let whole = self.whole_window(output / self.pieces);
        let skipped = (output % self.pieces * self.most_taps()).min(whole.count);
        Span {
            first: whole.first + skipped * self.windows.dilation,
            count: self.most_taps().min(whole.count - skipped),
        }
    }

    fn whole_window(&self, output: usize) -> Span {
        let Range { start, end } = self.bounds(output);
        let dilation = self.windows.dilation as i64;
        let first = if start < 0 { start + ceil_div(-start, dilation) * dilation } else { start };
        match end.min(self.in_size as i64) - first {
            ..=0 => Span { first: 0, count: 0 },
            cells => Span { first: first as usize, count: ceil_div(cells, dilation) as usize },
        }
    }

    /// The taps of a window inside the padded input. What ceil mode overhangs never counts.
    pub fn padded_taps(&self, output: usize) -> usize {
        let Range { start, end } = self.bounds(output);
        let padded_end = self.in_size as i64 + self.windows.pad_end as i64;
        ceil_div((end.min(padded_end) - start).max(0), self.windows.dilation as i64) as usize
    }

    /// The windows that hold a cell, `cover_step` apart.
    #[inline(always)]
    pub fn cover(&self, cell: usize) -> Span {
        let Range { start, end } = self.outputs_over(cell..cell + 1);
        if self.windows.dilation == 1 {
            Span { first: start, count: end - start }
        } else {
            self.dilated_cover(cell, start..end)
        }
    }

    /// Window `o` holds the cell if `o·stride ≡ cell + pad_start` modulo the dilation.
    #[inline(never)]
    fn dilated_cover(&self, cell: usize, Range { start, end }: Range<usize>) -> Span {
        let (position, step) = (cell as u64 + self.windows.pad_start as u64, self.cover_step as u64);
        let common = self.windows.dilation as u64 / step;
        let residue = position / common % step * self.stride_inverse as u64 % step;
        let first = start + ((residue + step - start as u64 % step) % step) as usize;
        if !position.is_multiple_of(common) || first >= end {
            return Span { first: 0, count: 0 };
        }
        Span { first, count: (end - first).div_ceil(self.cover_step) }
    }

    /// The cells from the start of the first of these windows to the end of the last.
    pub fn cells_under(&self, outputs: Range<usize>) -> Range<usize> {
        if self.pieces > 1 {
            let spans = outputs.map(|output| self.window(output)).filter(|span| span.count > 0);
            let cells = spans.map(|span| span.first..span.first + (span.count - 1) * self.windows.dilation + 1);
            return cells.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
        }
        if outputs.is_empty() {
            return 0..0;
        }
        let clamp = |position: i64| position.clamp(0, self.in_size as i64) as usize;
        clamp(self.bounds(outputs.start).start)..clamp(self.bounds(outputs.end - 1).end)
    }

    /// The windows whose bounds meet these cells.
    #[inline(always)]
    pub fn outputs_over(&self, cells: Range<usize>) -> Range<usize> {
        let (start, end, n, m) = (cells.start as i64, cells.end as i64, self.in_size as i64, self.out_size as i64);
        match self.placement {
            Placement::Sliding => {
                let (stride, pad) = (self.windows.stride as i64, self.windows.pad_start as i64);
                let first = ceil_div((start + pad + 1 - self.windows.extent() as i64).max(0), stride);
                first.min(m) as usize..ceil_div(end + pad, stride).min(m) as usize
            }
            Placement::Adaptive => (start * m / n) as usize..ceil_div(end * m, n) as usize,
            Placement::Bins => (((start + 1) * m - 1) / n) as usize..ceil_div(end * m, n) as usize,
            Placement::Edges(edges) => edges.windows_over(cells),
        }
    }

    /// The outputs whose windows lie wholly inside the input. Empty unless the axis is regular.
    #[inline(always)]
    pub fn inner_outputs(&self) -> Range<usize> {
        self.inner[0]..self.inner[1]
    }

    /// The cells far enough from both ends that the windows which cover them repeat with the stride.
    pub fn inner_cells(&self) -> Range<usize> {
        if !self.is_regular() {
            return 0..0;
        }
        let (stride, pad) = (self.windows.stride as i64, self.windows.pad_start as i64);
        let clamp = |position: i64| position.clamp(0, self.in_size as i64) as usize;
        clamp(self.windows.extent() as i64 - stride - pad)..clamp(self.out_size as i64 * stride - pad)
    }
}

/// For `dividend ≥ 0`. Most strides and dilations are 1 or 2, and a 64-bit division is slow.
#[inline(always)]
fn ceil_div(dividend: i64, divisor: i64) -> i64 {
    if divisor <= 2 { (dividend + divisor - 1) >> (divisor - 1) } else { (dividend + divisor - 1) / divisor }
}

/// With `g = gcd(a, modulus)`: `modulus / g`, and the inverse of `a / g` modulo that. Euclid's extended algorithm.
fn solve_congruence(a: usize, modulus: usize) -> (usize, usize) {
    if modulus == 1 {
        return (1, 0);
    }
    let (mut remainders, mut factors) = ([a as i64, modulus as i64], [1, 0]);
    while remainders[1] != 0 {
        let quotient = remainders[0] / remainders[1];
        remainders = [remainders[1], remainders[0] - quotient * remainders[1]];
        factors = [factors[1], factors[0] - quotient * factors[1]];
    }
    let period = modulus as i64 / remainders[0];
    (period as usize, factors[0].rem_euclid(period) as usize)
}
