//! All that a direct kernel sees of a problem: loops with steps, and the offsets of a window's taps.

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
pub struct Taps {
    /// In row-major order. A window with more taps has them all in one row, and this holds the first of them.
    pub offsets: [usize; Self::LISTED],
    pub count: usize,
    /// The taps on the last axis that has several, and their step.
    pub row_len: usize,
    pub row_step: usize,
}

impl Taps {
    pub const LISTED: usize = 32;

    /// Repeats the taps so far `count` times, `step` apart.
    pub fn repeat(&mut self, count: usize, step: usize) {
        let so_far = self.count;
        self.count *= count;
        if count > 1 && so_far == 1 {
            (self.row_len, self.row_step) = (count, step);
        }
        for i in so_far..self.count.min(Self::LISTED) {
            self.offsets[i] = self.offsets[i - so_far] + step;
        }
    }

    pub fn listed(&self) -> &[usize] {
        &self.offsets[..self.count]
    }
}

/// What one call of a kernel does: three loops over vectors. With two, short ones would be mostly calls.
pub struct Nest<'a> {
    pub inner: Loop,
    pub middle: Loop,
    pub outer: Loop,
    /// The steps between the positions in one vector.
    pub line: Loop,
    pub taps: &'a Taps,
    /// What sums are divided by, if anything.
    pub divisor: Option<f64>,
    /// Whether the first tap of each line is padding, and must not be read.
    pub starts_open: bool,
}

/// Runs `$body` at each round of a nest's two outer loops, with the rounds that the middle one has left.
macro_rules! for_each_row {
    ($nest:expr, $src:expr, $dst:expr, |$from:pat_param, $to:pat_param, $rows_left:pat_param| $body:expr) => {
        let (mut plane, mut planes_left) = (($src, $dst), $nest.outer.len);
        loop {
            let (mut row, mut rows_left) = (plane, $nest.middle.len);
            loop {
                rows_left -= 1;
                let (($from, $to), $rows_left) = (row, rows_left);
                $body;
                if rows_left == 0 {
                    break;
                }
                row = (row.0.skip($nest.middle.src_step), row.1.skip($nest.middle.dst_step));
            }
            planes_left -= 1;
            if planes_left == 0 {
                break;
            }
            plane = (plane.0.skip($nest.outer.src_step), plane.1.skip($nest.outer.dst_step));
        }
    };
}
pub(crate) use for_each_row;

/// The starts of parts of size `part` that cover `whole`. The last may overlap the one before it.
#[inline(always)]
pub fn parts(whole: usize, part: usize) -> impl Iterator<Item = usize> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        next += part;
        (start < whole).then(|| start.min(whole - part))
    })
}
