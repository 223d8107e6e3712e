//! The geometry of one call.

use super::{Axis, Shape, Sliding};

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub outer: usize,
    pub axes: [Axis; 3],
    pub inner: usize,
}

impl Plan {
    /// Each window is one cell.
    #[inline(never)]
    pub fn unpooled([outer, depth, height, width, inner]: Shape) -> Self {
        Self { outer, axes: [depth, height, width].map(Axis::identity), inner }
    }

    /// At least the cells of the input, of the output and of anything between them.
    #[inline(never)]
    pub fn most_cells(&self) -> f64 {
        self.outer as f64 * self.inner as f64 * self.product(|axis| axis.in_size.max(axis.out_size))
    }

    #[inline(never)]
    pub fn in_shape(&self) -> Shape {
        let [d, h, w] = &self.axes;
        [self.outer, d.in_size, h.in_size, w.in_size, self.inner]
    }

    #[inline(never)]
    pub fn out_shape(&self) -> Shape {
        let [d, h, w] = &self.axes;
        [self.outer, d.out_size, h.out_size, w.out_size, self.inner]
    }

    /// The product of a size over the axes, as a float, since some of these do not fit an integer.
    #[inline(never)]
    pub fn product(&self, size: fn(&Axis) -> usize) -> f64 {
        size(&self.axes[0]) as f64 * size(&self.axes[1]) as f64 * size(&self.axes[2]) as f64
    }

    /// About how many windows hold a cell.
    #[inline(never)]
    pub fn overlap(&self) -> f64 {
        self.product(Axis::most_taps) * self.product(|axis| axis.out_size) / self.product(|axis| axis.in_size)
    }

    /// Whether no cell is in two windows.
    #[inline(never)]
    pub fn is_disjoint(&self) -> bool {
        !self.axes.iter().any(Axis::windows_overlap)
    }

    /// The same pooling with trailing global axes as one, which makes a small plane a single run of cells.
    #[inline(never)]
    pub fn merged(mut self) -> Self {
        while self.inner == 1 && self.axes[2].is_global() && self.axes[1].is_global() {
            let [d, h, w] = self.axes;
            if d.in_size * h.in_size == 1 && d.is_global() {
                break;
            }
            self.axes = [Axis::identity(1), d, Axis::adaptive(h.in_size * w.in_size, 1)];
        }
        self
    }

    /// The same pooling in two steps: the axes from `axis` on, then those before it. Taps stay in row-major order.
    pub fn split_before(&self, axis: usize) -> [Plan; 2] {
        let mut steps = [*self; 2];
        for (i, Axis { in_size, out_size, .. }) in self.axes.iter().enumerate() {
            steps[usize::from(i >= axis)].axes[i] = Axis::identity(*if i < axis { in_size } else { out_size });
        }
        steps
    }

    /// The gradient of a sum as a forward sum, on the axes that can be turned round: the windows that cover a cell are
    /// a window themselves, once each share lies where its own window starts, with zeros between. The gradient of the
    /// first plan puts them there, and the second sums them.
    pub fn turned(&self) -> Option<[Plan; 2]> {
        let (mut spreading, mut summing, mut is_turned) = (*self, Self::unpooled(self.in_shape()), false);
        for (i, axis) in self.axes.iter().enumerate() {
            let (Axis { in_size, out_size, windows, .. }, mirrored) = (*axis, axis.windows.extent() - 1);
            // Windows that lie wholly in the padding are left out.
            let pad = windows.pad_start.min(mirrored);
            let starts = (out_size - 1).saturating_mul(windows.stride).saturating_add(1);
            let starts = starts.saturating_sub(windows.pad_start - pad).min(in_size + pad).max(1);
            if axis.is_regular() && axis.most_cover() > 2 && starts / 4 <= in_size.max(out_size) {
                let points =
                    Sliding { stride: windows.stride, pad_start: windows.pad_start - pad, ..Sliding::blocks(1) };
                spreading.axes[i] = Axis::sliding(starts, out_size, points);
                summing.axes[i] =
                    Axis::sliding(starts, in_size, Sliding { stride: 1, pad_start: mirrored - pad, ..windows });
                is_turned = true;
            }
        }
        is_turned.then_some([spreading, summing])
    }

    /// Splits pooling with vast windows in two: one plan pools pieces of about `piece_taps` of each window, and
    /// the other pools those results. Threads can then share a window, and no tile need hold one.
    pub fn in_pieces(&self, piece_taps: usize) -> Option<[Plan; 2]> {
        if self.product(|axis| axis.in_size) <= 4.0 * piece_taps as f64 {
            return None;
        }
        let mut taps = self.product(Axis::most_taps);
        // Every window gets as many pieces as the longest, which is a waste only where the lengths differ vastly.
        let all_pieces = taps / piece_taps as f64 * self.product(|axis| axis.out_size) * self.inner as f64;
        let is_affordable = self.overlap() <= 4.0 || (self.is_disjoint() && all_pieces <= f64::from(1 << 20));
        if taps <= 4.0 * piece_taps as f64 || !is_affordable {
            return None;
        }
        let (mut first, mut second) = (*self, *self);
        for (i, axis) in self.axes.iter().enumerate() {
            // An axis is cut only once those before it are down to single taps, so pieces stay in row-major order.
            taps /= axis.most_taps() as f64;
            let piece = ((piece_taps as f64 / taps) as usize).max(1);
            let pieces = axis.most_taps().div_ceil(piece);
            first.axes[i] = axis.in_pieces(pieces);
            second.axes[i] = Axis::sliding(axis.out_size * pieces, axis.out_size, Sliding::blocks(pieces));
        }
        Some([first, second])
    }
}
