//! Cuts a pass into blocks: nests of loops over destinations whose windows all have one shape.
//!
//! Padding, ceil mode, dilation, adaptive windows and the direction end here. A kernel sees only steps and offsets.

use super::nest::{Loop, Nest, Taps, parts};
use crate::geometry::{Divisor, Pass, Run, Shape};
use crate::simd::VECTOR_BYTES;

/// How kernels cover a block.
#[derive(Clone, Copy)]
pub struct Coverage {
    /// The bytes of a span that one position holds.
    pub part: usize,
    /// The positions of the line in one round of the main loop.
    pub main_width: usize,
    /// Those in one round of the loop for what the main one leaves.
    pub rest_width: usize,
    pub order: Order,
}

impl Coverage {
    /// For one loop that does the whole line.
    pub fn even(part: usize, width: usize, order: Order) -> Self {
        Self { part, main_width: width, rest_width: width, order }
    }
}

/// Which loop is a nest's inner one. That matters to a kernel whose rounds hand something on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    AlongLine,
    /// The loop just outside the line.
    AcrossLine,
}

/// The line, two loops an axis, the outer dimension, and spares for a nest.
const DEPTH: usize = 10;

pub struct Block {
    src: usize,
    dst: usize,
    /// The bytes of adjacent cells that reduce adjacent cells: the channels, or whole rows where the stride is 1.
    pub span: usize,
    /// Over spans, innermost first, and filled up with loops of one round.
    pub loops: [Loop; DEPTH],
    depth: usize,
    pub taps: Taps,
    divisor: Option<f64>,
    /// 0 if every source is the block's first.
    src_scale: usize,
    /// Whether the first tap of each line is padding. Offsets then count from the second.
    pub starts_open: bool,
}

impl Block {
    /// Adds an outer loop. One that merely continues the loop inside it lengthens that instead, which rids small
    /// planes of their cost per row.
    fn enclose(&mut self, len: usize, src_step: usize, dst_step: usize) {
        let may_lengthen = !(self.starts_open && self.depth == 1);
        match self.loops[..self.depth].last_mut() {
            None if (src_step, dst_step) == (self.span, self.span) => self.span *= len,
            Some(last)
                if may_lengthen && (src_step, dst_step) == (last.len * last.src_step, last.len * last.dst_step) =>
            {
                last.len *= len
            }
            _ => {
                self.loops[self.depth] = Loop { len, src_step, dst_step };
                self.depth += 1;
            }
        }
    }

    /// Makes a block of windows without cells read a single tap, at offset 0, for all of them.
    pub fn read_one_place(&mut self) {
        (self.taps.count, self.taps.row_len, self.src_scale, self.starts_open) = (1, 1, 0, false);
        self.loops.iter_mut().for_each(|each| each.src_step = 0);
    }

    /// Makes loop `i` the innermost. In the end that is the *line*, whose positions share a vector.
    pub fn take_line(&mut self, i: usize) {
        (0..i).rev().for_each(|i| self.loops.swap(i, i + 1));
    }

    fn push_line(&mut self, line: Loop) {
        self.loops[self.depth] = line;
        self.take_line(self.depth);
        self.depth += 1;
    }

    /// Divides the planes into a few stretches that take turns, a line at a time. Past the cache, one stream of reads
    /// is slower than several, and many are slower again.
    pub fn read_in_streams(&mut self) {
        let Loop { len, src_step, dst_step } = self.loops[self.depth - 1];
        if let Some(streams) = [4, 5, 3, 7].into_iter().find(|&streams| self.depth == 3 && len.is_multiple_of(streams))
        {
            let each = len / streams;
            self.loops[2].len = each;
            self.push_line(Loop { len: streams, src_step: each * src_step, dst_step: each * dst_step });
            self.loops.swap(0, 1);
        }
    }

    /// Gives each of `lanes` a stretch of a long line, so that it reads a stream of its own. Stretches may overlap.
    pub fn stream_each_lane(&mut self, lanes: usize) {
        let Loop { len, src_step, dst_step } = self.loops[0];
        let apart = len / lanes;
        if apart >= 8 * lanes {
            self.loops[0].len -= (lanes - 1) * apart;
            self.push_line(Loop { len: lanes, src_step: apart * src_step, dst_step: apart * dst_step });
        }
    }

    /// Makes offsets count from the second tap, as those of a block that starts open do.
    pub fn start_at_second_tap(&mut self) {
        self.src += if self.starts_open { 0 } else { self.taps.row_step };
    }

    /// Makes the bytes of a span the line.
    pub fn unroll_span(&mut self) {
        self.push_line(Loop { len: self.span, src_step: self.src_scale, dst_step: 1 });
    }

    /// Drops the innermost loop, for a kernel that does its work, and makes the next the line.
    pub fn absorb_loop(&mut self) {
        (1..DEPTH).for_each(|i| self.loops[i - 1] = self.loops[i]);
        self.depth -= 1;
    }

    /// The loop that best fills vectors of `width` positions, if any is that long.
    fn best_loop(&self, width: usize) -> Option<usize> {
        let mut best = 0;
        for (i, each) in self.loops[..self.depth].iter().enumerate() {
            // A line that is not a whole number of vectors repeats some work, which matters when it is short.
            if each.len >= 3 * width || each.len.is_multiple_of(width) {
                return Some(i);
            }
            best = if each.len > self.loops[best].len { i } else { best };
        }
        (self.loops[best].len >= width).then_some(best)
    }

    /// The source and destination steps of the line that `choose_line` would take.
    pub fn line_steps(&self, width: usize) -> Option<(usize, usize)> {
        self.best_loop(width).map(|i| (self.loops[i].src_step, self.loops[i].dst_step))
    }

    /// Chooses a line of at least `width` positions: the best loop that there is, or else one that stands still.
    pub fn choose_line(&mut self, width: usize) {
        match self.best_loop(width) {
            Some(i) => self.take_line(i),
            None => self.push_line(Loop { len: width, ..Loop::ONCE }),
        }
    }

    /// Whether a span fills a vector, so that lanes can lie side by side.
    pub fn is_packed(&self) -> bool {
        self.span >= VECTOR_BYTES
    }

    /// Whether each window is one run of adjacent cells of this size.
    pub fn has_contiguous_windows(&self, cell_bytes: usize) -> bool {
        (self.span, self.taps.row_step, self.taps.row_len) == (cell_bytes, cell_bytes, self.taps.count)
    }

    /// Visits nests that cover the block, each with whether it is for the main loop, and its offsets.
    /// The last vector of a line overlaps the one before it, so there is no scalar tail.
    pub fn for_each_nest(&mut self, coverage: Coverage, visit: &mut dyn FnMut(bool, &Nest, usize, usize)) {
        let (wide, narrow, len) = (coverage.main_width, coverage.rest_width, self.loops[0].len);
        let (in_wide, rest) = (len - len % wide, len % wide);
        let stretches = [
            (true, 0, len / wide),
            (false, in_wide, rest / narrow),
            (false, len - narrow, usize::from(rest % narrow > 0)),
        ];
        let (line, loops) = (self.loops[0], &mut self.loops);

        for part in parts(self.span, coverage.part) {
            for (is_main, first, rounds) in stretches.into_iter().filter(|stretch| stretch.2 > 0) {
                let width = if is_main { wide } else { narrow };
                loops[0] = Loop {
                    len: rounds,
                    src_step: line.src_step.wrapping_mul(width),
                    dst_step: line.dst_step.wrapping_mul(width),
                };
                let start = usize::from(rounds == 1 && coverage.order != Order::AlongLine);
                let turn = usize::from(start == 0 && coverage.order == Order::AcrossLine);
                let nest = Nest {
                    inner: loops[start + turn],
                    middle: loops[start + 1 - turn],
                    outer: loops[start + 2],
                    line,
                    taps: &self.taps,
                    divisor: self.divisor.filter(|&divisor| divisor != 1.0),
                    starts_open: self.starts_open && first == 0,
                };
                let (src, dst) = (
                    (self.src + part) * self.src_scale + first * line.src_step,
                    self.dst + part + first * line.dst_step,
                );
                descend(&loops[start + 3..self.depth.max(start + 3)], src, dst, &mut |src, dst| {
                    visit(is_main, &nest, src, dst)
                });
            }
        }
    }
}

fn descend(loops: &[Loop], src: usize, dst: usize, visit: &mut dyn FnMut(usize, usize)) {
    let Some((outermost, rest)) = loops.split_last() else { return visit(src, dst) };
    (0..outermost.len).for_each(|i| descend(rest, src + i * outermost.src_step, dst + i * outermost.dst_step, visit));
}

/// The bytes from one position to the next on each dimension, after those of the whole.
fn pitches(shape: Shape, cell_bytes: usize) -> [usize; 6] {
    let mut pitch = [cell_bytes; 6];
    (0..5).rev().for_each(|i| pitch[i] = pitch[i + 1] * shape[i]);
    pitch
}

/// Visits blocks that together hold each destination, and stay inside the pass's source and destination.
/// A window has at most `Taps::LISTED` taps, unless they lie on one axis.
pub fn for_each_block(pass: &Pass, cell_bytes: usize, divisor: Option<&Divisor>, visit: &mut dyn FnMut(&mut Block)) {
    let (src_pitch, dst_pitch) = (pitches(pass.src_shape(), cell_bytes), pitches(pass.dst_shape(), cell_bytes));
    let taps = Taps { offsets: [0; Taps::LISTED], count: 1, row_len: 1, row_step: 0 };
    // One block serves for all, as filling a new one would take longer than a small kernel.
    let block = &mut Block {
        src: 0,
        dst: 0,
        span: 0,
        loops: [Loop::ONCE; DEPTH],
        depth: 0,
        taps,
        divisor: None,
        src_scale: 1,
        starts_open: false,
    };
    let mut build = |runs: [&Run; 3]| {
        block.loops[..block.depth].fill(Loop::ONCE);
        (block.src, block.dst, block.span, block.depth, block.src_scale) = (0, 0, src_pitch[4], 0, 1);
        (block.taps.count, block.taps.row_len, block.taps.row_step) = (1, 1, 0);
        (block.divisor, block.starts_open) = (divisor.map(|divisor| divisor.factor), runs[2].starts_open);
        for i in (0..3).rev() {
            let (run, view, src, dst) = (runs[i], &pass.views[i], src_pitch[i + 2], dst_pitch[i + 2]);
            block.src += run.taps.first * src;
            block.dst += run.dst * dst;
            block.taps.repeat(run.taps.count, view.tap_step() * src);
            if run.width > 1 {
                block.enclose(run.width, 0, run.width_step * dst);
            }
            if run.len > 1 {
                block.enclose(run.len, run.src_step * src, run.dst_step * dst);
            }
            if let (Some(product), Some(divisor)) = (&mut block.divisor, divisor) {
                *product *= divisor.weight(i, view.dst_start + run.dst);
            }
        }
        if pass.outer > 1 {
            block.enclose(pass.outer, src_pitch[1], dst_pitch[1]);
        }
        assert!(block.taps.count <= Taps::LISTED || block.taps.count == block.taps.row_len);
        visit(block);
    };
    let [depth, height, width] = &pass.views;
    if dst_pitch[0] > 0 {
        depth.for_each_run(&mut |d| height.for_each_run(&mut |h| width.for_each_run(&mut |w| build([d, h, w]))));
    }
}
