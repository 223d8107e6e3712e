//! Overlapping windows along one axis, at about three operations a cell however wide they are.
//!
//! This is van Herk's method, for any windows that move forward. A window is split at a pivot. The part before the
//! pivot is a suffix, and all of those are computed and stored when the pivot is set. The part after it is a prefix,
//! which grows. When a window starts past the pivot, the pivot moves to that window's end. Nothing is subtracted,
//! so no NaN or rounding error reaches a window that does not hold its cause.

use super::direct::parts;
use super::lanes::{Lanes, Packed, Spaced};
use super::reducer::{Cursor, Partial, Reducer};
use super::transpose::transpose;
use super::window::{combine_all, load_all};
use crate::geometry::{AxisView, Pass, Span};
use crate::memory::Scratch;
use crate::simd::{self, Element, Vector, with_unit};

/// The scratch buffers that `scan` takes at most, each with the cells of the tile. Labels double them.
pub const BUFFERS: usize = 3;

/// A window's first source, the source one step past its last, and its destination.
type Bounds = [usize; 3];

/// What `scan` takes besides its buffers, for each position of the axis.
pub const BYTES_PER_POSITION: usize = size_of::<Bounds>();

/// The windows of an axis, in an order in which they move forward until they change to another class of sources.
struct Line<'a> {
    windows: &'a [Bounds],
    tap_step: usize,
    period: usize,
    /// Sums start a new chain after this many taps, so that errors grow with the root of the window's size.
    chain: usize,
    src_len: usize,
    dst_len: usize,
}

/// Returns the reducer's alarm.
///
/// # Safety
/// The cursors are at the start of buffers with the pass's source and destination cells, which do not overlap.
/// No axis but `axis` is pooled.
pub unsafe fn scan<R: Reducer>(
    pass: &Pass,
    axis: usize,
    src: Cursor<R::Cell>,
    dst: Cursor<R::Cell>,
    mut scratch: Scratch,
) -> Vector {
    let shape = pass.dst_shape();
    let (lines, span): (usize, usize) = (shape[..=axis].iter().product(), shape[axis + 2..].iter().product());
    let line = list_windows(&pass.views[axis], &mut scratch);
    let (src_cells, dst_cells) = (line.src_len * span, line.dst_len * span);
    let wide = 4 * R::Cell::LANES;
    // Short spans fill no vectors, so a group of lines is transposed to lie side by side.
    let group = if span >= wide || span == R::Cell::LANES { 1 } else { lines.min(wide) };
    let turned_src = take_buffer::<R>(&mut scratch, if group > 1 { group * src_cells } else { 0 });
    let turned_dst = take_buffer::<R>(&mut scratch, if group > 1 { group * dst_cells } else { 0 });
    let suffixes = take_buffer::<R>(&mut scratch, line.src_len * wide.min(group * span));

    let mut alarm = simd::zeros();
    for first in parts(lines, group) {
        // SAFETY: the lines lie inside the caller's buffers, and the scratch buffers were sized for them.
        alarm = R::watch(alarm, unsafe {
            let (src, dst) = (src.add(first * src_cells), dst.add(first * dst_cells));
            if group == 1 {
                scan_spans::<R>(&line, span, [src, dst, suffixes])
            } else {
                transpose_buffer::<R>(src, turned_src, group, src_cells);
                let alarm = scan_spans::<R>(&line, span * group, [turned_src, turned_dst, suffixes]);
                transpose_buffer::<R>(turned_dst, dst, dst_cells, group);
                alarm
            }
        });
    }
    alarm
}

fn list_windows<'a>(view: &AxisView, scratch: &mut Scratch<'a>) -> Line<'a> {
    let windows = scratch.take::<Bounds>(view.dst_len);
    let (period, tap_step) = (view.period(), view.tap_step());
    let order = (0..period.min(view.dst_len)).flat_map(|phase| (phase..view.dst_len).step_by(period));
    for (bounds, dst) in windows.iter_mut().zip(order) {
        let Span { first, count } = view.taps(dst);
        *bounds = [first, first + count * tap_step, dst];
    }
    let chain = ((view.most_taps() as f64).sqrt() as usize).max(MIN_CHAIN);
    Line { windows, tap_step, period, chain, src_len: view.src_len, dst_len: view.dst_len }
}

const MIN_CHAIN: usize = 32;

/// The most roundings that one tap goes through in the sum of a window.
pub fn rounding_depth(taps: usize) -> f64 {
    (2.0 * (taps as f64).sqrt()).max((MIN_CHAIN + taps / MIN_CHAIN) as f64).min(taps as f64)
}

pub fn take_buffer<R: Reducer>(scratch: &mut Scratch, cells: usize) -> Cursor<R::Cell> {
    let values: *mut [R::Cell] = scratch.take(cells);
    if R::LABELLED { Cursor::new(values, &raw mut *scratch.take(cells)) } else { Cursor::unlabelled(values) }
}

/// # Safety
/// Both cursors have `rows × columns` cells, which do not overlap.
unsafe fn transpose_buffer<R: Reducer>(from: Cursor<R::Cell>, to: Cursor<R::Cell>, rows: usize, columns: usize) {
    use std::slice::{from_raw_parts, from_raw_parts_mut};
    for (from, to) in [(from.values, to.values), (from.labels, to.labels)].into_iter().take(1 + R::LABELLED as usize) {
        // SAFETY: the caller's promise.
        unsafe {
            transpose(from_raw_parts(from, rows * columns), from_raw_parts_mut(to, rows * columns), rows, columns)
        }
    }
}

/// Scans one line of spans, a strip of each span at a time.
///
/// # Safety
/// The source and destination have a span for each position, and the suffixes a strip for each source.
unsafe fn scan_spans<R: Reducer>(line: &Line, span: usize, [src, dst, suffixes]: [Cursor<R::Cell>; 3]) -> Vector {
    type Strip<T> = unsafe fn(&Line, [usize; 2], [Cursor<T>; 3]) -> Vector;
    let lanes = R::Cell::LANES;
    let (strip, cells): (Strip<R::Cell>, usize) = if span >= 4 * lanes && !R::LABELLED {
        (scan_strip::<R, Packed, 4>, 4 * lanes)
    } else if span >= lanes {
        (scan_strip::<R, Packed, 1>, lanes)
    } else {
        (with_unit!(R::Cell, size_of::<R::Cell>(), CELL => scan_strip::<R, Spaced<CELL>, 1> as Strip<R::Cell>), 1)
    };
    parts(span, cells).fold(simd::zeros(), |alarm, part| {
        // SAFETY: the strip lies inside each span.
        R::watch(alarm, unsafe { strip(line, [span, cells], [src.add(part), dst.add(part), suffixes]) })
    })
}

/// A reduction that grows by a tap at a time.
struct Running<const N: usize> {
    recent: [Partial; N],
    /// For sums: the chains that are full.
    older: [Partial; N],
    room: usize,
}

impl<const N: usize> Running<N> {
    #[inline(always)]
    fn new<R: Reducer>(chain: usize) -> Self {
        Self { recent: [R::empty(); N], older: [R::empty(); N], room: chain }
    }

    #[inline(always)]
    fn advance<R: Reducer>(&mut self, recent: [Partial; N], chain: usize) {
        self.recent = recent;
        self.room -= R::ROUNDS as usize;
        if R::ROUNDS && self.room == 0 {
            *self = Self { older: self.total::<R>(), ..Self::new::<R>(chain) };
        }
    }

    #[inline(always)]
    fn total<R: Reducer>(&self) -> [Partial; N] {
        if R::ROUNDS { combine_all::<R, N>(self.older, self.recent) } else { self.recent }
    }
}

/// # Safety
/// As for `scan_spans`, with a strip of `cells` cells: `N` vectors, or one cell.
unsafe fn scan_strip<R: Reducer, L: Lanes, const N: usize>(
    line: &Line,
    [span, cells]: [usize; 2],
    [src, dst, suffixes]: [Cursor<R::Cell>; 3],
) -> Vector {
    let (lanes, vector, step) = (L::new(0), R::Cell::LANES, line.tap_step);
    let mut alarm = simd::zeros();
    let mut prefix = Running::<N>::new::<R>(line.chain);
    // The suffixes of `oldest..pivot` are stored, and the prefix holds `pivot..reached`.
    let (mut oldest, mut pivot, mut reached) = (0, 0, 0);
    let mut previous_dst = 0;

    // SAFETY: every source lies inside a window, and `AxisView::taps` has checked those.
    unsafe {
        let store = |to: Cursor<R::Cell>, partials: [Partial; N]| {
            for (i, partial) in partials.into_iter().enumerate() {
                R::store(lanes, to.add(i * vector), partial);
            }
        };
        let watch = |alarm, partials: [Partial; N]| {
            R::watch(alarm, partials[1..].iter().fold(partials[0].side, |sides, next| R::watch(sides, next.side)))
        };
        for &[first, end, to] in line.windows {
            // Another class of sources begins.
            if to != previous_dst + line.period {
                pivot = 0;
            }
            previous_dst = to;
            if first == end {
                store(dst.add(to * span), [R::empty(); N]);
                continue;
            }
            if first >= pivot {
                alarm = watch(alarm, prefix.recent);
                (oldest, pivot, reached) = (first, end, end);
                let mut suffix = Running::<N>::new::<R>(line.chain);
                let mut source = end;
                while source > first {
                    source -= step;
                    let tap = load_all::<R, N>(lanes, src.add(source * span), vector);
                    suffix.advance::<R>(combine_all::<R, N>(tap, suffix.recent), line.chain);
                    store(suffixes.add((source - oldest) * cells), suffix.total::<R>());
                }
                alarm = watch(alarm, suffix.recent);
                prefix = Running::new::<R>(line.chain);
            }
            while reached < end {
                let tap = load_all::<R, N>(lanes, src.add(reached * span), vector);
                prefix.advance::<R>(combine_all::<R, N>(prefix.recent, tap), line.chain);
                reached += step;
            }
            let suffix = load_all::<R, N>(lanes, suffixes.add((first - oldest) * cells), vector);
            store(dst.add(to * span), combine_all::<R, N>(suffix, prefix.total::<R>()));
        }
        watch(alarm, prefix.recent)
    }
}
