//! A box within a tensor.

use std::ops::Range;

/// `[outer, D, H, W, inner]`.
pub type Shape = [usize; 5];

#[inline(always)]
pub(super) fn cells_of([outer, depth, height, width, inner]: Shape) -> usize {
    outer * depth * height * width * inner
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// Of the whole tensor.
    pub shape: Shape,
    pub start: Shape,
    pub size: Shape,
}

impl Region {
    #[inline(never)]
    pub fn whole(shape: Shape) -> Self {
        Self { shape, start: [0; 5], size: shape }
    }

    /// This box, as part of a tensor that holds only `outer`.
    #[inline(never)]
    pub fn within(&self, outer: &Region) -> Self {
        Self { shape: outer.size, start: std::array::from_fn(|i| self.start[i] - outer.start[i]), size: self.size }
    }

    pub fn range(&self, dimension: usize) -> Range<usize> {
        self.start[dimension]..self.start[dimension] + self.size[dimension]
    }

    pub fn set_range(&mut self, dimension: usize, range: Range<usize>) {
        (self.start[dimension], self.size[dimension]) = (range.start, range.len());
    }

    /// The part of a mask that lies over this box. It has one cell for all of `inner`, and one plane for `planes`.
    #[inline(never)]
    pub fn in_mask(mut self, planes: usize) -> Self {
        let Range { start, end } = self.range(0);
        self.set_range(0, start / planes..end.div_ceil(planes));
        self.set_range(4, 0..1);
        (self.shape[0], self.shape[4]) = (self.shape[0] / planes, 1);
        self
    }

    /// The same box in the tensor with dimensions `a` and `b` swapped.
    pub fn swapped(mut self, a: usize, b: usize) -> Self {
        for values in [&mut self.shape, &mut self.start, &mut self.size] {
            values.swap(a, b);
        }
        self
    }

    #[inline(never)]
    pub fn cells(&self) -> usize {
        cells_of(self.size)
    }

    /// The flat position of the first cell. A CSR tensor can have more cells than 32 bits count.
    #[inline(never)]
    pub fn offset(&self) -> u64 {
        if self.is_whole() {
            return 0;
        }
        (0..5).fold(0, |offset, i| offset * self.shape[i] as u64 + self.start[i] as u64)
    }

    /// The outermost dimension from which the box is one run of cells.
    fn run_dimension(&self) -> usize {
        (0..5).rfind(|&i| self.size[i] != self.shape[i]).unwrap_or(0)
    }

    /// Whether it is all of a tensor.
    #[inline(always)]
    fn is_whole(&self) -> bool {
        let ([a, b, c, d, e], shape) = (self.size, self.shape);
        (a, b, c, d, e) == shape.into()
    }

    #[inline(never)]
    pub fn is_contiguous(&self) -> bool {
        self.is_whole() || self.size[..self.run_dimension()].iter().all(|&size| size == 1)
    }

    /// Visits each run of adjacent cells, in order, with its offset in the tensor and its place in the box.
    pub fn for_each_run(&self, visit: &mut dyn FnMut(u64, Range<usize>)) {
        let outside = self.run_dimension();
        let len: usize = self.size[outside..].iter().product();
        let mut run = *self;
        for packed in (0..self.cells()).step_by(len.max(1)) {
            visit(run.offset(), packed..packed + len);
            for i in (0..outside).rev() {
                run.start[i] += 1;
                if run.start[i] < self.range(i).end {
                    break;
                }
                run.start[i] = self.start[i];
            }
        }
    }
}
