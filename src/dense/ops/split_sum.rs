//! Sums windows of split floats that no one scale brings into the range of float64.
//!
//! It goes axis by axis, with a line in each lane. A line's cells are the leaves of a binary tree of sums, and a window
//! is at most two nodes of each level. So both the time and the rounding error grow with the logarithm of its size.

use crate::dense::parts::split_float::Split;
use crate::geometry::{Pass, Span};
use crate::runtime::memory::Scratch;
use crate::simd;

/// Two results between axes and a tree, which is twice as long. Each has two parts.
pub const BUFFERS: usize = 8;

/// A place in each of two lines, which may be the same.
#[derive(Clone, Copy)]
struct Lines {
    parts: [*mut f64; 2],
    bytes_apart: usize,
    step: usize,
}

impl Lines {
    /// Lines `first` and `second` of `[_, len, step]` cells.
    #[inline(never)]
    fn new(parts: [*mut f64; 2], [first, second]: [usize; 2], len: usize, step: usize) -> Self {
        let start = |line: usize| line / step * len * step + line % step;
        let parts = [parts[0].wrapping_add(start(first)), parts[1].wrapping_add(start(first))];
        // Lines of no cells may lie in any order, and are never read.
        Self { parts, bytes_apart: start(second).saturating_sub(start(first)) * size_of::<f64>(), step }
    }

    /// # Safety
    /// Both lines have a cell `i`.
    #[inline(always)]
    unsafe fn load(self, i: usize) -> Split {
        // SAFETY: the caller's promise.
        let load = |part: *mut f64| unsafe { simd::gather::<f64>(part.add(i * self.step).cast(), self.bytes_apart) };
        Split { mantissa: load(self.parts[0]), exponent: load(self.parts[1]) }
    }

    /// # Safety
    /// Both lines have a cell `i`.
    #[inline(always)]
    unsafe fn store(self, i: usize, cells: Split) {
        // SAFETY: the caller's promise.
        unsafe {
            simd::scatter::<f64>(self.parts[0].add(i * self.step).cast(), self.bytes_apart, cells.mantissa);
            simd::scatter::<f64>(self.parts[1].add(i * self.step).cast(), self.bytes_apart, cells.exponent);
        }
    }
}

/// Takes mantissas and exponents.
pub fn sum_windows(pass: &Pass, src: [&mut [f64]; 2], dst: [&mut [f64]; 2], mut scratch: Scratch) {
    assert!(
        src.iter().all(|part| part.len() == pass.src_cells()) && dst.iter().all(|part| part.len() == pass.dst_cells())
    );
    let take = |scratch: &mut Scratch, len| [scratch.take(len).as_mut_ptr(), scratch.take(len).as_mut_ptr()];
    let (mut from, mut shape) = ([src[0].as_mut_ptr(), src[1].as_mut_ptr()], pass.src_shape());
    for (axis, view) in pass.views.iter().enumerate().filter(|&(axis, view)| axis == 2 || !view.is_identity()) {
        shape[axis + 1] = 1;
        let (lines, step): (usize, usize) = (shape.iter().product(), shape[axis + 2..].iter().product());
        shape[axis + 1] = view.dst_len;
        let to = if axis == 2 {
            [dst[0].as_mut_ptr(), dst[1].as_mut_ptr()]
        } else {
            take(&mut scratch, lines * view.dst_len)
        };
        let (len, tap_step) = (view.src_len, view.tap_step());
        let nodes = take(&mut scratch.lend(), 2 * len * lines.min(2));
        // Cells a tap apart are neighbours among the leaves.
        let leaf = |cell: usize| match tap_step {
            1 => len + cell,
            _ => len + cell % tap_step * (len / tap_step) + (cell % tap_step).min(len % tap_step) + cell / tap_step,
        };
        for first in (0..lines).step_by(2) {
            let pair = [first, (first + 1).min(lines - 1)];
            let (cells, sums) = (Lines::new(from, pair, len, step), Lines::new(to, pair, view.dst_len, step));
            let tree = Lines::new(nodes, [0, pair[1] - first], 2 * len, 1);
            // SAFETY: the buffers were sized for these lines, and `AxisView::taps` checks each window.
            unsafe {
                (0..len).for_each(|cell| tree.store(leaf(cell), cells.load(cell)));
                (1..len).rev().for_each(|node| tree.store(node, tree.load(2 * node).plus(tree.load(2 * node + 1))));
                for output in 0..view.dst_len {
                    let Span { first, count } = view.taps(output);
                    let (mut node, mut left, mut sum) = (leaf(first), count, Split::zero());
                    while left > 0 {
                        // The highest node that starts here and fits.
                        let level = node.trailing_zeros().min(left.ilog2());
                        sum = sum.plus(tree.load(node >> level));
                        (node, left) = (node + (1 << level), left - (1 << level));
                    }
                    sums.store(output, sum);
                }
            }
        }
        from = to;
    }
}
