//! Adaptive windows of uneven size along one axis, where each has so little work that a block for it would cost more.
//! It walks their bounds as it goes, forward or backward.
//!
//! ```text
//! src       0 1 2 3 4 5 6 7 8 9       each a vector of a wide pixel, or else a cell
//! windows   a a a a
//!                 b b b b
//!                       c c c c
//!
//! for each position:
//!     dst[position] = combine(src[tap] for tap in floor(position * n / m)..ceil((position + 1) * n / m))
//! ```

use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::{Lanes, Packed, Single};
use crate::dense::parts::nest::{Taps, parts};
use crate::dense::parts::reducer::Reducer;
use crate::dense::parts::runs::{ReducePixels, reduce_pixels};
use crate::geometry::{Pass, Span, UnevenSpans};
use crate::runtime::memory::Scratch;
use crate::simd::{Unit, VECTOR_BYTES};

/// Past this many lines and vectors for one window, its block is worth setting up.
const MOST_WORK: usize = 32;

pub struct Kernel {
    vectors: Run,
    cells: Run,
    /// For windows of at least a vector of pixels, each at most a vector.
    long: Option<ReducePixels>,
    cell_bytes: usize,
}

/// Takes the windows, how many they are, and the bytes from one position to the next.
type Run = unsafe fn(UnevenSpans, usize, usize, Cursor, Cursor);

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        Some(Self {
            vectors: tap_by_tap::<R, Packed>,
            cells: tap_by_tap::<R, Single<R::Cell>>,
            long: if R::LABELLED { None } else { Some(reduce_pixels::<R>) },
            cell_bytes: R::Cell::BYTES,
        })
    }

    pub fn fits(&self, pass: &Pass, axis: usize, _by_taps: Option<f32>) -> bool {
        let (view, span) = (&pass.views[axis], pass.cells_after(axis) * self.cell_bytes);
        view.axis.is_uneven()
            && pass.src_cells() * self.cell_bytes >= VECTOR_BYTES
            && pass.lines_before(axis) * span.div_ceil(self.part_of(span)) <= MOST_WORK
            && (view.most_taps() <= Taps::LISTED || self.is_long(span, view.most_taps()))
    }

    fn part_of(&self, span: usize) -> usize {
        if span >= VECTOR_BYTES { VECTOR_BYTES } else { self.cell_bytes }
    }

    /// The shortest window has up to two taps fewer than the longest.
    fn is_long(&self, span: usize, most_taps: usize) -> bool {
        self.long.is_some() && VECTOR_BYTES.is_multiple_of(span) && most_taps >= VECTOR_BYTES + 2
    }

    /// It keeps no alarm.
    ///
    /// # Safety
    /// The cursors are at the start of buffers with the pass's source and destination cells, which do not overlap.
    /// No axis but `axis` is pooled, and that fits.
    pub unsafe fn run(&self, pass: &Pass, axis: usize, src: Cursor, dst: Cursor, _: Scratch) {
        let (view, span) = (&pass.views[axis], pass.cells_after(axis) * self.cell_bytes);
        let (run, windows) = (if span >= VECTOR_BYTES { self.vectors } else { self.cells }, view.uneven_spans());
        for line in 0..pass.lines_before(axis) {
            let (src, dst) = (src.skip(line * view.src_len * span), dst.skip(line * view.dst_len * span));
            let Some(long) = self.long.filter(|_| self.is_long(span, view.most_taps())) else {
                // SAFETY: `uneven_spans` has checked the windows, and each part lies in its span.
                parts(span, self.part_of(span))
                    .for_each(|part| unsafe { run(windows, view.dst_len, span, src.skip(part), dst.skip(part)) });
                continue;
            };
            let mut windows = windows;
            for position in 0..view.dst_len {
                let Span { first, count } = windows.next_span();
                // SAFETY: as above, and the window is long.
                unsafe { long(src.skip(first * span), count * span, span, dst.skip(position * span), None) };
            }
        }
    }
}

/// # Safety
/// These lanes are readable at each tap of the windows, and writable at each position.
unsafe fn tap_by_tap<R: Reducer, L: Lanes>(
    mut windows: UnevenSpans,
    len: usize,
    span: usize,
    src: Cursor,
    mut dst: Cursor,
) {
    let lanes = L::new(0);
    for _ in 0..len {
        let Span { first, count } = windows.next_span();
        let mut tap = src.skip(first * span);
        // SAFETY: the caller's promise. No adaptive window is empty.
        unsafe {
            let mut result = R::load(lanes, tap);
            for _ in 1..count {
                tap = tap.skip(span);
                result = R::combine(result, R::load(lanes, tap));
            }
            R::store(lanes, dst, result);
        }
        dst = dst.skip(span);
    }
}
