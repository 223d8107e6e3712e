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
    lasts: [usize; MOST_TAPS + 1],
    stride: usize,
}

impl<'a> Groups<'a> {
    #[inline(never)]
    fn new(view: &AxisView, scratch: &mut Scratch<'a>) -> Self {
        let (interior, stride) = (view.interior(), view.axis.windows.stride.clamp(1, view.src_len.max(1)));
        let runs = scratch.take::<Run>(view.dst_len.min(view.dst_len - interior.len() + 1));
        let (mut lasts, mut run_count, mut dst) = ([NO_RUN; MOST_TAPS + 1], 0, 0);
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

    /// Calls `visit` with the first result, the length and the first tap of each run of windows with `taps` taps.
    #[inline(always)]
    fn for_runs(&self, taps: usize, mut visit: impl FnMut(usize, usize, usize)) {
        let mut next = self.lasts[taps];
        while let Some(&[dst, len, first, previous]) = self.runs.get(next) {
            visit(dst, len, first);
            next = previous;
        }
    }

    /// Calls `visit` with the result and the first tap of each window with `taps` taps.
    #[inline(never)]
    fn for_windows(&self, taps: usize, visit: &mut dyn FnMut(usize, usize)) {
        self.for_runs(taps, |dst, len, first| (0..len).for_each(|i| visit(dst + i, first + i * self.stride)));
    }
}

pub fn pool(order: &Order, pass: &Pass, keys: &Keys, y: &mut [u8], mut scratch: Scratch) {
    let [d, h, w] = &pass.views;
    let groups = [Groups::new(d, &mut scratch), Groups::new(h, &mut scratch), Groups::new(w, &mut scratch)];
    let [slices, rows, columns] = &groups;
    let (size, inner) = (keys.width as usize, pass.inner);
    let adjacent = Pieces::new(1, 1, size);
    let pixels = (inner * size <= VECTOR_BYTES).then(|| Pieces::new(inner, inner * columns.stride, size));

    let kinds = pass.views.each_ref().map(|view| view.most_taps() + 1);
    for shape in 0..kinds[0] * kinds[1] * kinds[2] {
        let taps = [shape / kinds[2] / kinds[1], shape / kinds[2] % kinds[1], shape % kinds[2]];
        if (0..3).any(|i| groups[i].lasts[taps[i]] == NO_RUN) {
            continue;
        }
        let window = Cells::new(pass, 0, 0, taps.map(|count| Span { first: 0, count }));
        let mut batch = Batch::new(order, keys, &window, y, scratch.lend());
        // Windows without a cell read nothing, and may lie anywhere.
        let src_pitch = if window.len() == 0 { 0 } else { inner };
        let mut add_line = |src_line: usize, dst_line: usize| {
            columns.for_runs(taps[2], |dst, len, first| {
                let at = |i: usize| {
                    let (src, dst) =
                        (src_line * w.src_len + first + i * columns.stride, dst_line * w.dst_len + dst + i);
                    [src * src_pitch, dst * inner]
                };
                match &pixels {
                    _ if columns.stride == 1 => batch.add(at(0), len * inner, &adjacent),
                    Some(pixels) => batch.add(at(0), len, pixels),
                    None => (0..len).for_each(|i| batch.add(at(i), inner, &adjacent)),
                }
            })
        };
        for plane in 0..pass.outer {
            slices.for_windows(taps[0], &mut |slice, first_slice| {
                let (src, dst) =
                    ((plane * d.src_len + first_slice) * h.src_len, (plane * d.dst_len + slice) * h.dst_len);
                rows.for_windows(taps[1], &mut |row, first_row| add_line(src + first_row, dst + row));
            });
        }
        batch.flush();
    }
}
