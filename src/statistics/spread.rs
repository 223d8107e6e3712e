//! Σ(x − mean)² of any windows, at a cost that does not grow with them.
//!
//! A set of cells is summed up by its count, its mean and that sum. Two sets merge by the formula of Chan, Golub and
//! LeVeque, which adds only terms that are not negative, so nothing cancels and a constant window gives exactly 0.
//!
//! It goes axis by axis, with a line in each lane. Along a line it is van Herk's method, as in
//! `dense/kernels/van_herk`: a window is a stored suffix of the cells before a pivot, merged with a growing prefix of
//! those after it. No cell is ever taken out of a set, so none leaves a trace in a window that does not hold it.

use super::moments::{CENTRE_SCALE, at_least_one};
use crate::geometry::{AxisView, Pass, Span};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float, VECTOR_BYTES, Vector};
use std::ops::Range;

/// The scratch buffers that `merge_windows` takes at most.
pub fn buffers(pooled_axes: usize) -> usize {
    3 * pooled_axes.saturating_sub(1)
}

/// The scratch space that it takes besides, for windows of up to `taps` along an axis.
pub fn table_bytes(taps: usize) -> u64 {
    Scratch::room_for((taps as u64 + 1) * size_of::<Set>() as u64)
}

/// A set of cells in each lane.
#[derive(Clone, Copy)]
#[repr(C)]
struct Set {
    count: Vector,
    centre: Vector,
    deviations: Vector,
}

impl Set {
    const EMPTY: Self = Self { count: simd::vector(0), centre: simd::vector(0), deviations: simd::vector(0) };

    #[inline(always)]
    fn merged(self, other: Self) -> Self {
        let (count, distance) = (f64::add(self.count, other.count), f64::sub(other.centre, self.centre));
        let shift = f64::mul(distance, f64::div(other.count, at_least_one(count)));
        // In this order, an empty set makes the product 0 before it can overflow.
        let weight = f64::mul(self.count, f64::constant(1.0 / (CENTRE_SCALE * CENTRE_SCALE)));
        let between = f64::mul(f64::mul(shift, weight), distance);
        let deviations = f64::add(self.deviations, f64::add(other.deviations, between));
        Self { count, centre: f64::add(self.centre, shift), deviations }
    }

    #[inline(never)]
    fn include(&mut self, other: &Self) {
        *self = self.merged(*other);
    }
}

/// Each merge rounds the centre, so a long run of cells is merged in chains of this many.
const CHAIN: usize = 1024;

/// The counts, centres and deviations of two lines, which may be the same.
#[derive(Clone, Copy)]
struct Lines {
    starts: [*mut u8; 3],
    /// All ones for a part that has a value for each cell, and 0 for one that is the same throughout.
    varies: [usize; 3],
    /// In bytes: from one lane to the other, and from one cell to the next.
    apart: usize,
    step: usize,
}

impl Lines {
    /// A part that is empty is that of single cells.
    #[inline(never)]
    fn of(parts: [*const [f64]; 3], cells: usize) -> Self {
        const SINGLE: &[f64; 3] = &[1.0, 0.0, 0.0];
        let mut lines = Self { starts: [std::ptr::null_mut(); 3], varies: [usize::MAX; 3], apart: 0, step: 0 };
        for (i, part) in parts.into_iter().enumerate() {
            lines.starts[i] = part.cast_mut().cast();
            if part.len() != cells {
                assert!(part.is_empty());
                (lines.starts[i], lines.varies[i]) = ((&raw const SINGLE[i]).cast_mut().cast(), 0);
            }
        }
        lines
    }

    /// Lines `first` and `second` of `[_, len, span]` cells.
    #[inline(never)]
    fn pair(mut self, [first, second]: [usize; 2], len: usize, span: usize) -> Self {
        let offset = |line: usize| (line / span * len * span + line % span) * size_of::<f64>();
        (0..3).for_each(|i| self.starts[i] = self.starts[i].wrapping_add(offset(first) & self.varies[i]));
        // Lines of no cells may lie in any order, and are never read.
        Self { apart: offset(second).wrapping_sub(offset(first)), step: span * size_of::<f64>(), ..self }
    }

    /// # Safety
    /// Both lines have this cell.
    #[inline(always)]
    unsafe fn load(&self, cell: usize) -> Set {
        let (Self { starts, varies, apart, .. }, offset) = (self, cell * self.step);
        // SAFETY: the caller's promise.
        unsafe {
            Set {
                count: simd::gather::<f64>(starts[0].add(offset & varies[0]), apart & varies[0]),
                centre: simd::gather::<f64>(starts[1].add(offset), *apart),
                deviations: simd::gather::<f64>(starts[2].add(offset & varies[2]), apart & varies[2]),
            }
        }
    }

    /// # Safety
    /// Both lines have this cell, in three parts that may be written.
    #[inline(always)]
    unsafe fn store(&self, cell: usize, set: Set) {
        // SAFETY: the caller's promise.
        unsafe {
            simd::scatter::<f64>(self.starts[0].add(cell * self.step), self.apart, set.count);
            simd::scatter::<f64>(self.starts[1].add(cell * self.step), self.apart, set.centre);
            simd::scatter::<f64>(self.starts[2].add(cell * self.step), self.apart, set.deviations);
        }
    }
}

/// Takes and gives counts, centres and deviations. Given no counts, each is 1; given no deviations, each is 0. The
/// centre of an empty set must be finite.
pub fn merge_windows(pass: &Pass, src: [&[f64]; 3], dst: [&mut [f64]; 3], mut scratch: Scratch) {
    assert!(src[1].len() == pass.src_cells() && dst.iter().all(|part| part.len() == pass.dst_cells()));
    let [counts, centres, deviations] = dst;
    let results = Lines::of([&raw mut *counts, &raw mut *centres, &raw mut *deviations], pass.dst_cells());
    let (mut from, mut shape) = (Lines::of([src[0], src[1], src[2]], pass.src_cells()), pass.src_shape());
    let last = pass.views.iter().rposition(|view| !view.is_identity()).unwrap_or(2);
    for (axis, view) in pass.views.iter().enumerate().filter(|&(axis, view)| axis == last || !view.is_identity()) {
        shape[axis + 1] = 1;
        let (lines, span): (usize, usize) = (shape.iter().product(), shape[axis + 2..].iter().product());
        shape[axis + 1] = view.dst_len;
        let cells = lines * view.dst_len;
        let mut take = || &raw mut *scratch.take::<f64>(cells);
        let to = if axis == last { results } else { Lines::of([take(), take(), take()], cells) };
        let table = scratch.lend().take::<[u8; 3 * VECTOR_BYTES]>(view.most_taps() + 1).as_mut_ptr().cast();
        for first in (0..lines).step_by(2) {
            let pair = [first, (first + 1).min(lines - 1)];
            let (src, dst) = (from.pair(pair, view.src_len, span), to.pair(pair, view.dst_len, span));
            // A line that has no partner shares the lanes with itself: the two halves of its interior are alike.
            let Range { start, end } = view.interior();
            let half = if pair[0] == pair[1] { (end - start) / 2 } else { 0 };
            // SAFETY: the buffers were sized for these lines, and the table for their windows. Each window in the first
            // half of the interior has its twin in the second, `half` strides further on.
            unsafe {
                if half > 0 {
                    view.taps(end - 1);
                    let src_halves = Lines { apart: half * view.axis.windows.stride * src.step, ..src };
                    scan(view, 0..start, src, dst, table);
                    scan(view, start..start + half, src_halves, Lines { apart: half * dst.step, ..dst }, table);
                }
                scan(view, if half > 0 { start + 2 * half } else { 0 }..view.dst_len, src, dst, table);
            }
        }
        from = to;
    }
}

/// Merges the windows `outputs` of two lines.
///
/// # Safety
/// The lines have the taps and the results of those windows, and `suffixes` has room for a set more than the most taps.
#[inline(never)]
unsafe fn scan(view: &AxisView, outputs: Range<usize>, src: Lines, dst: Lines, suffixes: *mut Set) {
    let (shares, tap_step, stride) = (view.axis.slides_and_overlaps(), view.tap_step(), view.axis.windows.stride);
    // With dilation, only windows a period apart draw on the same cells.
    let (period, interior) = (if shares { view.period() } else { 1 }, view.interior());
    // SAFETY: the caller's promise, and `AxisView::taps` checks the windows.
    unsafe {
        let full = if interior.is_empty() { Span { first: 0, count: 0 } } else { view.taps(interior.start) };
        *suffixes = Set::EMPTY;
        for mut output in outputs.start..outputs.end.min(outputs.start + period) {
            // The prefix is `older` and `recent`. It has `taken` taps, and ends before `reached`.
            let (mut pivot, mut reached, mut taken, mut older, mut recent) = (0, 0, 0, Set::EMPTY, Set::EMPTY);
            while output < outputs.end {
                let Span { first, count } = match interior.contains(&output) {
                    true => Span { first: full.first + (output - interior.start) * stride, ..full },
                    false => view.taps(output),
                };
                let end = first + count * tap_step;
                if first >= pivot || count == 0 || !shares {
                    pivot = if shares { end } else { first };
                    let (mut tap, mut stored, mut suffix) = (pivot, 0, Set::EMPTY);
                    while tap != first {
                        tap -= tap_step;
                        suffix = if stored % CHAIN == 0 { src.load(tap) } else { suffix.merged(src.load(tap)) };
                        *suffixes.add(stored + 1) = suffix;
                        if stored >= CHAIN {
                            (*suffixes.add(stored + 1)).include(&*suffixes.add(stored - stored % CHAIN));
                        }
                        stored += 1;
                    }
                    (reached, taken, older, recent) = (pivot, 0, Set::EMPTY, Set::EMPTY);
                }
                while reached < end {
                    (recent, reached, taken) = (recent.merged(src.load(reached)), reached + tap_step, taken + 1);
                    if taken % CHAIN == 0 {
                        older.include(&{ recent });
                        recent = Set::EMPTY;
                    }
                }
                let mut window = (*suffixes.add(count - taken)).merged(recent);
                if taken >= CHAIN {
                    let mut whole = window;
                    whole.include(&older);
                    window = whole;
                }
                // The deviations from a mean that is not finite are NaN.
                window.deviations = f64::add(window.deviations, f64::sub(window.centre, window.centre));
                dst.store(output, window);
                output += period;
            }
        }
    }
}
