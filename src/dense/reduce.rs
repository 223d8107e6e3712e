//! Chooses how a tile is reduced: all axes at once or one at a time, and each by its taps or by a scan.

use super::block::Taps;
use super::direct::{direct, has_pairs, is_unit};
use super::reducer::{Cursor, Reducer};
use super::scan::{self, scan, take_buffer};
use crate::geometry::{Axis, AxisView, Direction, Pass, Plan};
use crate::memory::Scratch;
use crate::simd::{self, Element, Vector};

/// The scratch buffers that `reduce` takes at most, each with the cells of the tile. Labels double them.
pub const BUFFERS: usize = 2 + scan::BUFFERS;

/// Returns the reducer's alarm.
pub fn reduce<R: Reducer>(pass: &Pass, src: &[R::Cell], dst: &mut [R::Cell], scratch: Scratch) -> Vector {
    const { assert!(!R::LABELLED) };
    assert!((src.len(), dst.len()) == (pass.src_cells(), pass.dst_cells()));
    // SAFETY: the sizes were just checked.
    unsafe { run_passes::<R>(pass, Cursor::unlabelled(src), Cursor::unlabelled(&raw mut *dst), scratch) }
}

/// Like `reduce`, on values and their labels.
pub fn reduce_labelled<R: Reducer>(pass: &Pass, src: [&[R::Cell]; 2], dst: [&mut [R::Cell]; 2], scratch: Scratch) {
    assert!((0..2).all(|i| (src[i].len(), dst[i].len()) == (pass.src_cells(), pass.dst_cells())));
    let [values, labels] = dst;
    // SAFETY: the sizes were just checked.
    unsafe {
        run_passes::<R>(pass, Cursor::new(src[0], src[1]), Cursor::new(&raw mut *values, &raw mut *labels), scratch)
    };
}

/// # Safety
/// The cursors are at the start of buffers with the pass's source and destination cells, which do not overlap.
unsafe fn run_passes<R: Reducer>(
    pass: &Pass,
    mut src: Cursor<R::Cell>,
    dst: Cursor<R::Cell>,
    mut scratch: Scratch,
) -> Vector {
    if pass.dst_cells() == 0 {
        return simd::zeros();
    }
    if is_one_pass::<R>(pass) {
        // SAFETY: the caller's promise.
        return unsafe { direct::<R>(pass, src, dst) };
    }
    // W is the costly axis, so it goes where the tile is smallest: last forward, first backward. Labels need it
    // first for ties to break in row-major order.
    let order = if R::LABELLED || pass.direction == Direction::Backward { [2, 1, 0] } else { [0, 1, 2] };
    let mut rest = *pass;
    let mut alarm = simd::zeros();
    for axis in order.into_iter().filter(|&axis| !pass.views[axis].is_identity()) {
        let alone = rest.split_off(axis);
        let is_last = rest.views.iter().all(AxisView::is_identity);
        let to = if is_last { dst } else { take_buffer::<R>(&mut scratch, alone.dst_cells()) };
        // SAFETY: `src` is the caller's source or the last pass's result, and `to` was sized for this pass.
        alarm = R::watch(alarm, unsafe {
            if alone.dst_cells() > 0 && prefers_scan(&alone.views[axis]) {
                scan::<R>(&alone, axis, src, to, scratch.lend())
            } else {
                direct::<R>(&alone, src, to)
            }
        });
        src = to;
    }
    alarm
}

/// Costs are in loads and stores.
fn direct_cost(view: &AxisView) -> f32 {
    view.dst_len as f32 * (view.most_taps() + 1) as f32
}

fn scan_cost(view: &AxisView) -> f32 {
    4.0 * view.src_len as f32 + 4.0 * view.dst_len as f32
}

fn may_scan(axis: &Axis) -> bool {
    axis.is_regular() && axis.windows_overlap()
}

fn prefers_scan(view: &AxisView) -> bool {
    view.src_len > 0 && may_scan(view.axis) && scan_cost(view) < direct_cost(view)
}

/// Whether reading each window whole is faster than going axis by axis.
fn is_one_pass<R: Reducer>(pass: &Pass) -> bool {
    let (mut taps, mut blocks, mut pooled_axes) = (1.0, 1.0_f32, 0);
    let (mut cells, mut separate_cost) = (pass.src_cells() as f32, 0.0);
    for view in pass.views.iter().filter(|view| !view.is_identity()) {
        if prefers_scan(view) {
            return false;
        }
        pooled_axes += 1;
        taps *= view.most_taps() as f32;
        blocks *= (view.dst_len - view.interior().len() + 1) as f32;
        cells /= view.src_len.max(1) as f32;
        separate_cost += cells * direct_cost(view);
        cells *= view.dst_len as f32;
    }
    if pooled_axes <= 1 {
        return true;
    }
    let width = &pass.views[2];
    let stride = width.axis.windows.stride;
    let row_len = width.most_taps();
    let is_paired = pass.direction == Direction::Forward
        && (stride, width.tap_step()) == (2, 1)
        && is_unit::<R::Cell>(pass.inner)
        && has_pairs::<R>(taps as usize / row_len, row_len);
    let fills_vectors = pass.inner >= R::Cell::LANES || stride == 1 || is_paired;
    // Setting up a block takes as long as some hundreds of cells.
    let whole_cost = pass.dst_cells() as f32 * (taps + 1.0) + (blocks - 9.0).max(0.0) * 1000.0;
    taps <= Taps::LISTED as f32 && fills_vectors && whole_cost <= separate_cost
}

/// Whether a float32 sum over these windows could miss its accuracy. Only scans make long chains of additions.
pub fn sums_need_float64(plan: &Plan) -> bool {
    /// Each rounding errs by at most 6e-8 of the window's magnitude, and the promise is 1e-5.
    const MOST_ROUNDINGS: f64 = 160.0;
    let depths = plan.axes.iter().map(|axis| {
        let taps = axis.most_taps();
        let by_halves = taps.min(Taps::LISTED) as f64 + f64::from(taps.ilog2());
        if may_scan(axis) { scan::rounding_depth(taps).max(by_halves) } else { by_halves }
    });
    depths.sum::<f64>() > MOST_ROUNDINGS
}
