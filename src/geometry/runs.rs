//! Groups the destinations of an axis into runs whose windows have one shape, as few as it can.

use super::{AxisView, Direction, Sliding, Span};
use std::ops::Range;

/// Destinations that reduce equally many taps: `len` groups, each of `width` that share their taps.
#[derive(Clone, Copy)]
pub struct Run {
    pub dst: usize,
    /// Of the first group.
    pub taps: Span,
    pub len: usize,
    pub src_step: usize,
    pub dst_step: usize,
    pub width: usize,
    pub width_step: usize,
    /// The very first tap is padding, and must not be read. `taps.first` is then the second.
    pub starts_open: bool,
}

impl Run {
    const SINGLE: Self = Self {
        dst: 0,
        taps: Span { first: 0, count: 1 },
        len: 1,
        src_step: 1,
        dst_step: 1,
        width: 1,
        width_step: 1,
        starts_open: false,
    };
}

impl AxisView<'_> {
    /// Lets the interior's run begin a window early, if that window lacks only its first tap. Forward only.
    pub fn open_start(&mut self) {
        let interior = self.interior();
        self.is_open = interior.start == 1 && interior.end > 1 && self.taps(0).count + 1 == self.taps(1).count;
    }

    /// Visits runs that together hold each destination. The interior comes first, as it streams best. Where two
    /// hold one, the earlier has no taps.
    pub fn for_each_run(&self, visit: &mut dyn FnMut(&Run)) {
        if self.is_identity() {
            return visit(&Run { len: self.dst_len, ..Run::SINGLE });
        }
        let interior = self.interior();
        let (len, stride) = (interior.len(), self.axis.windows.stride);
        if self.direction == Direction::Forward && len > 0 {
            let run =
                Run { dst: interior.start, taps: self.taps(interior.start), len, src_step: stride, ..Run::SINGLE };
            self.checked(&run);
            if self.is_open {
                let taps = Span { first: self.taps(0).first, ..run.taps };
                visit(&Run { dst: 0, taps, len: len + 1, starts_open: true, ..run });
            } else {
                visit(&run);
            }
        } else if len > 0 {
            // The cover repeats with the stride. The first `len % stride` phases come round once more.
            let (rounds, longer) = (len / stride, interior.start + len % stride);
            self.visit_groups(interior.start..longer, rounds + 1, visit);
            if rounds > 0 {
                self.visit_groups(longer..interior.start + stride, rounds, visit);
            }
        }
        if len < self.dst_len {
            self.visit_edge(usize::from(self.is_open)..interior.start, visit);
            self.visit_edge(interior.end..self.dst_len, visit);
        }
    }

    /// `taps` has checked the first group of a run, and this checks the last.
    fn checked<'r>(&self, run: &'r Run) -> &'r Run {
        let Span { first, count } = run.taps;
        assert!(count == 0 || first + (run.len - 1) * run.src_step + (count - 1) * self.tap_step() < self.src_len);
        assert!(run.dst + (run.len - 1) * run.dst_step + (run.width - 1) * run.width_step < self.dst_len);
        run
    }

    /// Where windows are regular, they keep their shape from one step to the next until a tap crosses an end.
    fn visit_edge(&self, Range { start, end }: Range<usize>, visit: &mut dyn FnMut(&Run)) {
        let Sliding { stride, dilation, .. } = self.axis.windows;
        let (src_step, dst_step) = match self.direction {
            Direction::Forward => (stride, 1),
            Direction::Backward if dilation >= stride.max(2) => (1, stride),
            Direction::Backward => return self.visit_groups(start..end, 1, visit),
        };
        for mut dst in start..end.min(start + dst_step) {
            while dst < end {
                let (taps, left) = (self.taps(dst), (end - dst).div_ceil(dst_step));
                let len = if left > 1 && self.axis.is_regular() {
                    self.steps_unchanged(dst).min(left as u64) as usize
                } else {
                    1
                };
                let src_step = if taps.count == 0 { 1 } else { src_step };
                visit(self.checked(&Run { dst, taps, len, src_step, dst_step, ..Run::SINGLE }));
                dst += len * dst_step;
            }
        }
    }

    /// For how many strides from `dst` on no tap crosses an end of the input, of its padding or of the output.
    fn steps_unchanged(&self, dst: usize) -> u64 {
        let (axis, position) = (self.axis, self.dst_start + dst);
        let (stride, last_tap) = (axis.windows.stride as i64, axis.windows.extent() as i64 - 1);
        let (first, ends) = match self.direction {
            Direction::Forward => {
                (axis.bounds(position).start, [axis.in_size as i64, axis.in_size as i64 + axis.windows.pad_end as i64])
            }
            // Here a tap is where a window would have to start in order to hold the cell.
            Direction::Backward => (
                position as i64 + axis.windows.pad_start as i64 - last_tap,
                [(axis.out_size as i64 - 1) * stride + 1; 2],
            ),
        };
        let gaps = [0, ends[0], ends[1]].into_iter().map(|end| end - first).filter(|&gap| gap > 0);
        let shifts =
            gaps.map(|gap| if gap > last_tap { gap - last_tap } else { (gap - 1) % axis.windows.dilation as i64 + 1 });
        shifts.min().map_or(u64::MAX, |shift| (shift as u64).div_ceil(stride as u64))
    }

    /// Backward: cells under the same windows, a dilation apart, have the same taps. Each run repeats `len` times.
    fn visit_groups(&self, Range { start: mut dst, end }: Range<usize>, len: usize, visit: &mut dyn FnMut(&Run)) {
        let Sliding { stride, dilation, .. } = self.axis.windows;
        let repeated = Run { len, dst_step: stride, ..Run::SINGLE };
        if dilation > 1 && dst < end {
            // Most cells may lie between taps, and are cleared at once.
            visit(self.checked(&Run { dst, taps: Span { first: 0, count: 0 }, width: end - dst, ..repeated }));
        }
        while dst < end {
            let cell = self.dst_start + dst;
            let over = self.axis.outputs_over(cell..cell + 1);
            let cells = self.cells_under_same(cell, &over).min(end - dst);
            // The first cell of each class that has taps is found from the windows, if those are fewer.
            let classes = if dilation == 1 { 1 } else { over.len().min(self.axis.cover_step()) };
            for i in 0..classes.min(cells) {
                let offset = match dilation > 1 && classes < cells {
                    true => (self.axis.bounds(over.start + i).start - cell as i64).rem_euclid(dilation as i64) as usize,
                    false => i,
                };
                if offset < cells {
                    let (dst, width) = (dst + offset, (cells - offset).div_ceil(dilation));
                    visit(self.checked(&Run { dst, taps: self.taps(dst), width, width_step: dilation, ..repeated }));
                }
            }
            dst += cells;
        }
    }

    /// How many cells from `cell` on lie under the windows `cover`: until one of them ends or another begins.
    fn cells_under_same(&self, cell: usize, cover: &Range<usize>) -> usize {
        let mut change = self.axis.in_size as i64;
        if !cover.is_empty() {
            change = change.min(self.axis.bounds(cover.start).end);
        }
        if cover.end < self.axis.out_size {
            change = change.min(self.axis.bounds(cover.end).start);
        }
        change as usize - cell
    }
}
