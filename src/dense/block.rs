//! Cuts a pass into blocks: nests of loops over destinations whose windows all have one shape.
//!
//! Padding, ceil mode, dilation, adaptive windows and the direction end here. A kernel sees only steps and offsets.

use crate::geometry::{Pass, Run, Shape};

/// Steps are in cells.
#[derive(Clone, Copy)]
pub struct Loop {
    pub len: usize,
    pub src_step: usize,
    pub dst_step: usize,
}

impl Loop {
    pub const ONCE: Self = Self { len: 1, src_step: 0, dst_step: 0 };
}

/// The taps of a window, as offsets from its first.
#[derive(Clone)]
pub struct Taps {
    /// In row-major order. A window with more taps lies along one axis, and this holds the first of them.
    pub offsets: [usize; Self::LISTED],
    pub count: usize,
    /// The taps on the last axis that has several, and their step.
    pub row_len: usize,
    pub row_step: usize,
}

impl Taps {
    pub const LISTED: usize = 32;

    const ONE: Self = Self { offsets: [0; Self::LISTED], count: 1, row_len: 1, row_step: 0 };

    /// Repeats the taps so far `count` times, `step` apart.
    fn repeat(&mut self, count: usize, step: usize) {
        let so_far = self.count;
        self.count *= count;
        if count > 1 && so_far > 0 {
            assert!(so_far == 1 || self.count <= Self::LISTED);
            if so_far == 1 {
                (self.row_len, self.row_step) = (count, step);
            }
            for i in so_far..self.count.min(Self::LISTED) {
                self.offsets[i] = self.offsets[i - so_far] + step;
            }
        }
    }

    pub fn listed(&self) -> &[usize] {
        &self.offsets[..self.count.min(Self::LISTED)]
    }

    fn last_offset(&self) -> usize {
        if self.count > Self::LISTED {
            (self.count - 1) * self.row_step
        } else {
            self.listed().last().map_or(0, |&last| last)
        }
    }
}

/// Channels, two loops an axis, the outer dimension, and spares for a kernel's three.
const DEPTH: usize = 11;

#[derive(Clone)]
pub struct Block {
    pub src: usize,
    pub dst: usize,
    /// How many adjacent cells reduce adjacent cells: the channels, or whole rows where the stride is 1.
    pub span: usize,
    /// Over spans, innermost first, and filled up with loops of one round.
    pub loops: [Loop; DEPTH],
    depth: usize,
    pub taps: Taps,
}

impl Block {
    fn new(runs: [Run; 3], pass: &Pass) -> Self {
        let (src_pitch, dst_pitch) = (pitches(pass.src_shape()), pitches(pass.dst_shape()));
        let mut block =
            Self { src: 0, dst: 0, span: pass.inner, loops: [Loop::ONCE; DEPTH], depth: 0, taps: Taps::ONE };
        for i in (0..3).rev() {
            let (run, src, dst) = (&runs[i], src_pitch[i + 1], dst_pitch[i + 1]);
            block.src += run.taps.first * src;
            block.dst += run.dst * dst;
            // A step that is never taken may be vast.
            block.taps.repeat(run.taps.count, pass.views[i].tap_step().wrapping_mul(src));
            block.enclose(run.width, 0, dst);
            block.enclose(run.len, run.src_step.wrapping_mul(src), run.dst_step.wrapping_mul(dst));
        }
        block.enclose(pass.outer, src_pitch[0], dst_pitch[0]);
        block
    }

    /// Adds an outer loop. One that merely continues the loop inside it lengthens that instead, which rids small
    /// planes of their cost per row.
    fn enclose(&mut self, len: usize, src_step: usize, dst_step: usize) {
        match self.loops[..self.depth].last_mut() {
            _ if len == 1 => {}
            None if (src_step, dst_step) == (self.span, self.span) => self.span *= len,
            Some(last) if (src_step, dst_step) == (last.len * last.src_step, last.len * last.dst_step) => {
                last.len *= len
            }
            _ => {
                self.loops[self.depth] = Loop { len, src_step, dst_step };
                self.depth += 1;
            }
        }
    }

    fn fits(&self, src_cells: usize, dst_cells: usize) -> bool {
        let (mut src_end, mut dst_end) = (self.src + self.span + self.taps.last_offset(), self.dst + self.span);
        for each in &self.loops[..self.depth] {
            src_end += (each.len - 1) * each.src_step;
            dst_end += (each.len - 1) * each.dst_step;
        }
        (src_end <= src_cells || self.taps.count == 0) && dst_end <= dst_cells
    }

    /// Makes `line` the innermost loop.
    pub fn push_line(&mut self, line: Loop) {
        for i in (0..self.depth).rev() {
            self.loops[i + 1] = self.loops[i];
        }
        self.loops[0] = line;
        self.depth += 1;
    }

    /// Makes the innermost loop one of at least `width` rounds: the best that there is, or else one that stands still.
    pub fn choose_line(&mut self, width: usize) {
        // A line that is not a whole number of vectors repeats some work, which matters when it is short.
        let is_good = |each: &Loop| each.len >= 3 * width || each.len.is_multiple_of(width);
        let longest = (0..self.depth).max_by_key(|&i| self.loops[i].len).unwrap_or(0);
        let best = self.loops[..self.depth].iter().position(is_good).unwrap_or(longest);
        if self.loops[best].len < width {
            return self.push_line(Loop { len: width, ..Loop::ONCE });
        }
        (0..best).rev().for_each(|i| self.loops.swap(i, i + 1));
    }

    /// A kernel runs the three innermost loops. This runs the rest, and visits the offsets of each round.
    pub fn for_each_nest(&self, visit: &mut dyn FnMut(usize, usize)) {
        fn descend(loops: &[Loop], src: usize, dst: usize, visit: &mut dyn FnMut(usize, usize)) {
            let Some((outermost, rest)) = loops.split_last() else { return visit(src, dst) };
            for i in 0..outermost.len {
                descend(rest, src + i * outermost.src_step, dst + i * outermost.dst_step, visit);
            }
        }
        descend(&self.loops[3..self.depth.max(3)], self.src, self.dst, visit);
    }
}

fn pitches(shape: Shape) -> Shape {
    let mut pitch = [1; 5];
    for i in (0..4).rev() {
        pitch[i] = pitch[i + 1] * shape[i + 1];
    }
    pitch
}

/// Visits blocks that together hold each destination once, and stay inside the pass's source and destination.
/// At most one axis may have windows of several taps, unless a whole window has at most `Taps::LISTED`.
pub fn for_each_block(pass: &Pass, visit: &mut dyn FnMut(&mut Block)) {
    let [depth, height, width] = &pass.views;
    let (src_cells, dst_cells) = (pass.src_cells(), pass.dst_cells());
    if dst_cells == 0 {
        return;
    }
    depth.for_each_run(&mut |d| {
        height.for_each_run(&mut |h| {
            width.for_each_run(&mut |w| {
                let mut block = Block::new([d, h, w], pass);
                assert!(block.fits(src_cells, dst_cells));
                visit(&mut block);
            });
        });
    });
}
