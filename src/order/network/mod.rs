//! Small windows, by a sorting network on vectors.
//!
//! ```text
//!            window 0  1  2  3 …
//! tap 0             7  2  9  4          2  1  3  4
//! tap 1             2  9  4  8    →     7  2  4  5    ← the medians
//! tap 2             9  1  3  5          9  9  9  8
//! ```
//!
//! Windows are grouped by their shape. Those that padding cuts short then get a smaller network, and need no filling.

mod batch;
mod comparators;
mod modes;
mod quads;
mod table;

use super::cells::Cells;
use super::keys::Keys;
use super::{Order, Statistic};
use crate::geometry::{Axis, AxisView, Pass, Plan, Span};
use crate::runtime::memory::Scratch;
use crate::simd::VECTOR_BYTES;
use batch::{Batch, Pieces};

/// A byte holds the number of a row, and a count of cells.
const MOST_TAPS: usize = u8::MAX as usize;

pub fn cost(order: &Order, plan: &Plan) -> f64 {
    let taps = plan.product(Axis::most_taps);
    if taps > MOST_TAPS as f64 {
        return f64::INFINITY;
    }
    let passes = if order.statistic == Statistic::Mode { 2.5 } else { 1.0 };
    // Comparing the widest keys takes twice the instructions.
    let bytes = order.input.bytes() << (order.input.bytes() / 8);
    (0.7 * comparators::estimate(taps) + passes * taps) * bytes as f64 / VECTOR_BYTES as f64
}

/// For a tile that has at most this many results.
pub fn scratch_bytes(plan: &Plan, results: u64) -> u64 {
    // On a regular axis, the windows inside it are one run.
    let runs = plan.axes.iter().map(|axis| results.min((axis.out_size - axis.inner_outputs().len() + 1) as u64));
    batch::SCRATCH_BYTES as u64 + size_of::<Run>() as u64 * runs.sum::<u64>()
}

/// Neighbouring windows of an axis that have as many taps, and lie a stride apart: the first result, their number,
/// the first tap, and the number of the previous run with that many taps.
type Run = [usize; 4];

const NO_RUN: usize = usize::MAX;

/// The windows of one axis, by their number of taps.
struct Groups<'a> {
    runs: &'a [Run],
    /// For each number of taps, the last run.
    lasts: &'a [usize],
    stride: usize,
}

impl<'a> Groups<'a> {
    #[inline(never)]
    fn new(view: &AxisView, scratch: &mut Scratch<'a>) -> Self {
        let (interior, stride) = (view.interior(), view.axis.windows.stride.clamp(1, view.src_len.max(1)));
        let runs = scratch.take::<Run>(view.dst_len.min(view.dst_len - interior.len() + 1));
        let (lasts, mut run_count, mut dst) = (scratch.take(view.most_taps() + 1), 0, 0);
        lasts.fill(NO_RUN);
        while dst < view.dst_len {
            let Span { first, count } = view.taps(dst);
            let added = if interior.contains(&dst) { interior.end - dst } else { 1 };
            match runs.get_mut(lasts[count]) {
                Some([start, len, tap, _]) if *start + *len == dst && *tap + *len * stride == first => *len += added,
                _ => {
                    runs[run_count] = [dst, added, first, lasts[count]];
                    (lasts[count], run_count) = (run_count, run_count + 1);
                }
            }
            dst += added;
        }
        Self { runs, lasts, stride }
    }
}

/// Finds the windows of a tile that have one shape.
struct Finder<'a> {
    pass: &'a Pass<'a>,
    groups: [Groups<'a>; 3],
    /// Of the shape, on each axis.
    spans: [Span; 3],
    adjacent: Pieces,
    /// For pixels that fit a vector, and have others between them.
    spread: Option<Pieces>,
}

impl Finder<'_> {
    /// Adds those whose first taps and whose results lie in these lines of `axis`.
    fn add(&self, batch: &mut Batch, axis: usize, src_line: usize, dst_line: usize) {
        let (groups, view, inner) = (&self.groups[axis], &self.pass.views[axis], self.pass.inner);
        let mut next = groups.lasts[self.spans[axis].count];
        while let Some(&[dst, len, first, previous]) = groups.runs.get(next) {
            let (src, dst) = (src_line * view.src_len + first, dst_line * view.dst_len + dst);
            let whole_run =
                if groups.stride == 1 { Some((&self.adjacent, inner)) } else { self.spread.as_ref().zip(Some(1)) };
            match whole_run {
                Some((layout, pieces)) if axis == 2 => batch.add([src * inner, dst * inner], len * pieces, layout),
                _ => {
                    for (src, dst) in (0..len).map(|i| (src + i * groups.stride, dst + i)) {
                        if axis == 2 {
                            batch.add([src * inner, dst * inner], inner, &self.adjacent);
                        } else {
                            self.add(batch, axis + 1, src, dst);
                        }
                    }
                }
            }
            next = previous;
        }
    }
}

pub fn pool(order: &Order, pass: &Pass, keys: &Keys, y: &mut [u8], mut scratch: Scratch) {
    let ([d, h, w], size, inner) = (&pass.views, keys.width as usize, pass.inner);
    let groups = [Groups::new(d, &mut scratch), Groups::new(h, &mut scratch), Groups::new(w, &mut scratch)];
    let spread = (inner * size <= VECTOR_BYTES).then(|| Pieces::new(inner, inner * groups[2].stride, size));
    let spans = [Span { first: 0, count: 0 }; 3];
    let mut finder = Finder { pass, groups, spans, adjacent: Pieces::new(1, 1, size), spread };
    'shapes: loop {
        if finder.groups.iter().zip(&finder.spans).all(|(groups, span)| groups.lasts[span.count] != NO_RUN) {
            let mut batch = Batch::new(order, keys, &Cells::new(pass, 0, 0, finder.spans), y, scratch.lend());
            (0..pass.outer).for_each(|plane| finder.add(&mut batch, 0, plane, plane));
            batch.flush();
        }
        for (span, view) in finder.spans.iter_mut().zip(&pass.views) {
            span.count = if span.count < view.most_taps() { span.count + 1 } else { 0 };
            if span.count > 0 {
                continue 'shapes;
            }
        }
        return;
    }
}
