//! The geometry of one tile, as kernels see it: each destination cell reduces some source cells.
//!
//! Forward, those are the cells of a window. Backward, they are the outputs whose windows cover the cell, so the
//! same kernels gather a gradient and no two threads write to one place.

use super::region::cells_of;
use super::{Axis, Plan, Region, Shape, Sliding, Span, UnevenSpans};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// Part of an axis, with positions counted from the start of the tile.
#[derive(Clone, Copy)]
pub struct AxisView<'a> {
    pub axis: &'a Axis,
    pub(super) direction: Direction,
    src_start: usize,
    pub src_len: usize,
    pub dst_start: usize,
    pub dst_len: usize,
    most_taps: usize,
    is_identity: bool,
    pub(super) is_open: bool,
}

impl AxisView<'_> {
    fn identity(len: usize) -> Self {
        let axis = &const { Axis::identity(i32::MAX as usize) };
        Self {
            axis,
            direction: Direction::Forward,
            src_start: 0,
            src_len: len,
            dst_start: 0,
            dst_len: len,
            most_taps: 1,
            is_identity: true,
            is_open: false,
        }
    }

    pub fn is_identity(&self) -> bool {
        self.is_identity
    }

    /// The sources of a destination, `tap_step` apart.
    pub fn taps(&self, dst: usize) -> Span {
        let Span { first, count } = match self.direction {
            Direction::Forward => self.axis.window(self.dst_start + dst),
            Direction::Backward => self.axis.cover(self.dst_start + dst),
        };
        let first = if count == 0 { 0 } else { first - self.src_start };
        // Kernels read through raw pointers on the strength of this.
        assert!(count == 0 || (first < self.src_len && (count - 1) * self.tap_step() < self.src_len - first));
        Span { first, count }
    }

    /// Where the first destination's first tap would lie among the sources, if each destination has adjacent taps, one
    /// further on than the one before it.
    pub fn first_tap(&self) -> Option<isize> {
        let Sliding { kernel, stride, dilation, pad_start, .. } = self.axis.windows;
        let before =
            if self.direction == Direction::Forward { pad_start as i64 } else { kernel as i64 - 1 - pad_start as i64 };
        let first = self.dst_start as i64 - before - self.src_start as i64;
        isize::try_from(first).ok().filter(|_| self.axis.is_regular() && (stride, dilation) == (1, 1))
    }

    /// The taps of each destination in turn, for an uneven axis.
    pub fn uneven_spans(&self) -> UnevenSpans {
        assert!(self.axis.is_uneven());
        // Windows move forward, so checking the first and the last checks them all.
        self.taps(0);
        self.taps(self.dst_len - 1);
        let (n, m) = match self.direction {
            Direction::Forward => (self.axis.in_size, self.axis.out_size),
            Direction::Backward => (self.axis.out_size, self.axis.in_size),
        };
        UnevenSpans::new(n, m, self.dst_start, self.src_start)
    }

    #[inline(never)]
    pub fn tap_step(&self) -> usize {
        let step = match self.direction {
            Direction::Forward => self.axis.windows.dilation,
            Direction::Backward => self.axis.cover_step(),
        };
        // A longer step is never taken, and its offset might overflow.
        step.min(self.src_len + 1)
    }

    pub fn most_taps(&self) -> usize {
        self.most_taps
    }

    /// Destinations this far apart draw on the same residue class of sources.
    pub fn period(&self) -> usize {
        match self.direction {
            Direction::Forward => self.axis.cover_step(),
            Direction::Backward => self.axis.windows.dilation,
        }
    }

    /// The destinations away from the edges, whose taps follow one pattern.
    #[inline(never)]
    pub fn interior(&self) -> Range<usize> {
        let whole = match self.direction {
            Direction::Forward => self.axis.inner_outputs(),
            Direction::Backward => self.axis.inner_cells(),
        };
        let local = |position: usize| position.saturating_sub(self.dst_start).min(self.dst_len);
        local(whole.start)..local(whole.end.max(whole.start))
    }
}

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub outer: usize,
    pub views: [AxisView<'a>; 3],
    pub inner: usize,
    pub direction: Direction,
}

impl<'a> Pass<'a> {
    /// `src` must hold every tap of `dst`.
    pub fn new(plan: &'a Plan, direction: Direction, src: &Region, dst: &Region) -> Self {
        let view = |i: usize| AxisView {
            axis: &plan.axes[i],
            direction,
            src_start: src.start[i + 1],
            src_len: src.size[i + 1],
            dst_start: dst.start[i + 1],
            dst_len: dst.size[i + 1],
            is_identity: plan.axes[i].is_identity() && src.range(i + 1) == dst.range(i + 1),
            is_open: false,
            most_taps: src.size[i + 1].min(match direction {
                Direction::Forward => plan.axes[i].most_taps(),
                Direction::Backward => plan.axes[i].most_cover(),
            }),
        };
        Self { outer: dst.size[0], views: [view(0), view(1), view(2)], inner: dst.size[4], direction }
    }

    pub fn src_shape(&self) -> Shape {
        [self.outer, self.views[0].src_len, self.views[1].src_len, self.views[2].src_len, self.inner]
    }

    pub fn dst_shape(&self) -> Shape {
        [self.outer, self.views[0].dst_len, self.views[1].dst_len, self.views[2].dst_len, self.inner]
    }

    #[inline(never)]
    pub fn src_cells(&self) -> usize {
        cells_of(self.src_shape())
    }

    #[inline(never)]
    pub fn dst_cells(&self) -> usize {
        cells_of(self.dst_shape())
    }

    /// How many lines along `axis` the destination has.
    #[inline(never)]
    pub fn lines_before(&self, axis: usize) -> usize {
        self.dst_shape()[..=axis].iter().product()
    }

    /// The destination cells from one position of `axis` to the next.
    #[inline(never)]
    pub fn cells_after(&self, axis: usize) -> usize {
        self.dst_shape()[axis + 2..].iter().product()
    }

    /// Returns the pass that reduces `axis` alone, and leaves in `self` what remains to be done after it.
    pub fn split_off(&mut self, axis: usize) -> Self {
        let mut alone = *self;
        for i in 0..3 {
            if i == axis {
                // Divisors depend on where the tile lies.
                let AxisView { dst_start, dst_len, .. } = self.views[i];
                self.views[i] = AxisView { src_start: dst_start, dst_start, ..AxisView::identity(dst_len) };
            } else {
                alone.views[i] = AxisView::identity(self.views[i].src_len);
            }
        }
        alone
    }
}
