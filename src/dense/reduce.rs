//! Chooses how a tile is reduced: all axes at once or one at a time, and each by its taps or by a scan.

use super::block::Taps;
use super::direct::{direct, pairs_kernel};
use super::kernel_set::KernelSet;
use super::reducer::Cursor;
use super::scan::{self, Layout, scan, take_buffer};
use crate::geometry::{AxisView, Direction, Divisor, Pass, Plan};
use crate::memory::{Plain, Scratch};
use crate::simd::VECTOR_BYTES;

/// The scratch buffers that `reduce` takes at most, each with the cells of the tile. Labels double them.
pub const BUFFERS: usize = 2 + scan::BUFFERS;

pub struct Outcome {
    /// Whether the reducer's alarm rang.
    pub rang: bool,
    pub divided: bool,
}

/// Sums are divided by `divisor` where that comes for free.
pub fn reduce<T: Plain>(
    set: &KernelSet,
    pass: &Pass,
    divisor: Option<&Divisor>,
    src: &[T],
    dst: &mut [T],
    scratch: Scratch,
) -> Outcome {
    assert!(!set.is_labelled);
    let dst = &raw mut *dst;
    // SAFETY: these are the slices' own sizes.
    unsafe {
        run_passes(
            set,
            pass,
            divisor,
            (Cursor::new(src, src), size_of_val(src)),
            (Cursor::new(dst, dst), dst.len() * size_of::<T>()),
            scratch,
        )
    }
}

/// Like `reduce`, on values and their labels.
pub fn reduce_labelled<T: Plain>(
    set: &KernelSet,
    pass: &Pass,
    src: [&[T]; 2],
    [values, labels]: [&mut [T]; 2],
    scratch: Scratch,
) {
    assert!(src[0].len() == src[1].len() && values.len() == labels.len());
    let dst = (Cursor::new(&raw mut *values, &raw mut *labels), size_of_val(values));
    // SAFETY: these are the slices' own sizes.
    unsafe { run_passes(set, pass, None, (Cursor::new(src[0], src[1]), size_of_val(src[0])), dst, scratch) };
}

/// # Safety
/// Each cursor is at the start of that many bytes, which overlap no others.
unsafe fn run_passes(
    set: &KernelSet,
    pass: &Pass,
    divisor: Option<&Divisor>,
    (mut src, src_bytes): (Cursor, usize),
    (dst, dst_bytes): (Cursor, usize),
    mut scratch: Scratch,
) -> Outcome {
    assert!((src_bytes, dst_bytes) == (pass.src_cells() * set.cell_bytes, pass.dst_cells() * set.cell_bytes));
    if dst_bytes == 0 || is_one_pass(set, pass) {
        // SAFETY: the sizes were just checked.
        return Outcome { rang: unsafe { direct(set, pass, divisor, src, dst) }, divided: divisor.is_some() };
    }
    // W is the costly axis, so it goes where the tile is smallest: last forward, first backward. Labels need it
    // first for ties to break in row-major order.
    let order = if set.is_labelled || pass.direction == Direction::Backward { [2, 1, 0] } else { [0, 1, 2] };
    let (mut rest, mut rang, mut is_first) = (*pass, false, true);
    for axis in order.into_iter().filter(|&axis| !pass.views[axis].is_identity()) {
        let alone = rest.split_off(axis);
        let is_last = rest.views.iter().all(AxisView::is_identity);
        let to = if is_last { dst } else { take_buffer(set, &mut scratch, alone.dst_cells() * set.cell_bytes) };
        // SAFETY: `src` is the caller's source or the last pass's result, and `to` was sized for this pass.
        unsafe {
            if !prefers_scan(set, &alone, axis) {
                rang |= direct(set, &alone, None, src, to);
            } else {
                // This also brings the tile into the cache in order, which strips would not.
                rang |= is_first && set.inspect.is_some_and(|inspect| inspect(src, src_bytes));
                scan(set, &alone, axis, src, to, scratch.lend());
            }
        }
        (src, is_first) = (to, false);
    }
    Outcome { rang, divided: false }
}

/// Costs are in vector loads and stores for each vector of a span.
fn direct_cost(view: &AxisView) -> f32 {
    view.dst_len as f32 * (view.most_taps() + 1) as f32
}

fn prefers_scan(set: &KernelSet, pass: &Pass, axis: usize) -> bool {
    let (view, Layout { span, group, .. }) = (&pass.views[axis], Layout::new(pass, axis, set.cell_bytes));
    if view.most_taps() < 4 || pass.src_cells() * set.cell_bytes < VECTOR_BYTES {
        return false;
    }
    let reads_along = set.far_along.is_some()
        && span == set.cell_bytes
        && view.tap_step() == 1
        && pass.direction == Direction::Forward;
    if view.most_taps() > Taps::LISTED && (!reads_along || view.axis.slides_and_overlaps()) {
        return true;
    }
    let per_position = if span * group < VECTOR_BYTES {
        16.0
    } else if group > 1 {
        6.0
    } else {
        4.0
    };
    view.axis.slides_and_overlaps() && per_position * ((view.src_len + view.dst_len) as f32) < direct_cost(view)
}

/// Whether reading each window whole is faster than going axis by axis.
fn is_one_pass(set: &KernelSet, pass: &Pass) -> bool {
    let (mut taps, mut blocks, mut pooled_axes) = (1.0, 1.0_f32, 0);
    let (mut cells, mut separate_cost) = (pass.src_cells() as f32, 0.0);
    for (axis, view) in pass.views.iter().enumerate().filter(|(_, view)| !view.is_identity()) {
        if prefers_scan(set, pass, axis) {
            return false;
        }
        pooled_axes += 1;
        taps *= view.most_taps() as f32;
        blocks *= (view.dst_len - view.interior().len() + 1) as f32;
        cells /= view.src_len.max(1) as f32;
        separate_cost += cells * (direct_cost(view) + view.dst_len as f32);
        cells *= view.dst_len as f32;
    }
    if pooled_axes <= 1 {
        return true;
    }
    let (width, span) = (&pass.views[2], pass.inner * set.cell_bytes);
    let stride = width.axis.windows.stride;
    let is_paired = (pass.direction, stride, width.tap_step()) == (Direction::Forward, 2, 1)
        && pairs_kernel(set, span, taps as usize, width.most_taps()).is_some();
    let is_doubled = (pass.direction, stride, taps, pass.inner) == (Direction::Backward, 2, 1.0, 1);
    let fills_vectors = span >= VECTOR_BYTES || stride == 1 || is_paired || is_doubled;
    // Setting up a block takes as long as some hundreds of cells.
    let whole_cost = pass.dst_cells() as f32 * (taps + 1.0) + (blocks - 9.0).max(0.0) * 1000.0;
    taps <= Taps::LISTED as f32 && fills_vectors && whole_cost <= separate_cost
}

/// Whether a float32 sum over the windows of these plans, one after another, could miss its accuracy.
pub fn sums_need_float64(steps: &[Plan]) -> bool {
    /// Each rounding errs by at most 6e-8 of the window's magnitude, and the promise is 1e-5.
    const MOST_ROUNDINGS: usize = 150;
    let depth = |plan: &Plan, i: usize| {
        let (axis, taps) = (&plan.axes[i], plan.axes[i].most_taps());
        let is_by_halves = i == 2 && plan.inner == 1 && axis.windows.dilation == 1 && !axis.slides_and_overlaps();
        if is_by_halves { taps.min(Taps::LISTED) + taps.ilog2() as usize } else { scan::rounding_depth(taps) }
    };
    (0..3 * steps.len()).map(|i| depth(&steps[i / 3], i % 3)).sum::<usize>() > MOST_ROUNDINGS
}
