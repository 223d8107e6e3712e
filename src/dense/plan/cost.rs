//! Chooses how a tile is reduced: all axes at once or one at a time, and what reading its taps costs.

use super::reducers::Compiled;
use crate::dense::kernels::van_herk;
use crate::dense::parts::nest::Taps;
use crate::geometry::{AxisView, Direction, Pass, Plan};
use crate::simd::VECTOR_BYTES;

/// Small planes are mostly edge, where vectors go unfilled. If each cell is read several times, it pays to transpose
/// the tile so that its planes are channels.
pub fn prefers_planes_in_lanes(set: &Compiled, pass: &Pass) -> bool {
    let width = &pass.views[2];
    if pass.inner > 1
        || pass.outer * set.cells.bytes() < 8 * VECTOR_BYTES
        || set.cells.bytes() == 1
        || width.is_identity()
    {
        return false;
    }
    let reads = pass.views.iter().fold(pass.dst_cells() as f32, |reads, view| reads * view.most_taps() as f32);
    let (interior, src_cells) = (width.interior().len() * set.cells.bytes(), pass.src_cells() as f32);
    // A long stride shrinks long rows before W is reached, for less than transposing all of them would cost.
    let shrinks_first = width.axis.windows.stride >= 3 && width.src_len * set.cells.bytes() >= 4 * VECTOR_BYTES;
    let is_mostly_edge = interior < 3 * VECTOR_BYTES && !shrinks_first;
    let is_all_gathered = interior.max(width.most_taps() * set.cells.bytes()) < VECTOR_BYTES;
    let pays = (is_all_gathered && reads > 0.7 * src_cells) || (is_mostly_edge && reads > 2.0 * src_cells);
    pays && reads > 2.0 * pass.dst_cells() as f32
}

/// Costs are in vector loads and stores for each vector of a span.
fn direct_cost(view: &AxisView) -> f32 {
    view.dst_len as f32 * (view.most_taps() + 1) as f32
}

/// What a vector costs whose lanes are loaded one by one.
const GATHERED: f32 = 4.0;

/// What a vector of taps costs away from the edges, where one of a long span costs 1.
fn tap_cost(set: &Compiled, pass: &Pass, axis: usize, taps: usize) -> f32 {
    let (view, span) = (&pass.views[axis], pass.cells_after(axis) * set.cells.bytes());
    let (stride, is_forward) = (view.axis.windows.stride, pass.direction == Direction::Forward);
    if stride == 1 {
        return 1.0;
    }
    if span >= VECTOR_BYTES {
        // What the widest rounds leave goes a vector at a time, at twice the cost unless the taps are unrolled.
        let (rest, times) =
            (span % (set.kernels.any_taps.vectors * VECTOR_BYTES), if taps <= 9 && stride == 2 { 1 } else { 2 });
        return (span - rest + times * rest.next_multiple_of(VECTOR_BYTES)) as f32 / span as f32;
    }
    let has_pairs = (stride, view.tap_step()) == (2, 1)
        && set.kernels.stride2().is_some_and(|kernel| kernel.run_for(span, taps, view.most_taps()).is_some());
    match is_forward {
        true if has_pairs => 1.0,
        true if span == 4
            && set.kernels.every_nth().is_some()
            && (stride <= 3 || taps == view.most_taps() && taps >= 4) =>
        {
            2.0
        }
        false if (stride, taps, span) == (2, 1, set.cells.bytes()) => 1.0,
        _ => GATHERED,
    }
}

/// What reading every tap of one axis costs, or None if block kernels should not take so many.
pub fn cost_by_taps(set: &Compiled, pass: &Pass, axis: usize) -> Option<f32> {
    let (view, span) = (&pass.views[axis], pass.cells_after(axis) * set.cells.bytes());
    if view.most_taps() < 4 || pass.src_cells() * set.cells.bytes() < VECTOR_BYTES {
        return Some(0.0);
    }
    // A window that an edge cuts short has few enough taps to be listed.
    let is_contiguous = set.kernels.contiguous_long().is_some_and(|kernel| kernel.takes(span, Taps::LISTED))
        && (view.tap_step(), pass.direction, pass.inner * set.cells.bytes()) == (1, Direction::Forward, span)
        && (axis + 1..3).all(|later| pass.views[later].src_len == 1);
    if view.most_taps() > Taps::LISTED && (!is_contiguous || view.axis.slides_and_overlaps()) {
        return None;
    }
    let inside = tap_cost(set, pass, axis, view.most_taps());
    let at_edge = if span < VECTOR_BYTES { GATHERED } else { inside.max(1.5) };
    let interior = view.interior().len() as f32 / view.dst_len as f32;
    Some(direct_cost(view) * (at_edge + interior * (inside - at_edge)))
}

/// Whether reading each window whole is faster than going axis by axis.
pub fn is_one_pass(set: &Compiled, pass: &Pass) -> bool {
    let (mut taps, mut blocks, mut pooled_axes) = (1_usize, 1.0_f32, 0);
    let (mut cells, mut separate_cost, mut stored) = (pass.src_cells() as f32, 0.0, 0.0);
    for (axis, view) in pass.views.iter().enumerate().filter(|(_, view)| !view.is_identity()) {
        if (view.most_taps() >= 4 || view.axis.is_uneven())
            && set.kernels.takes_axis(pass, axis, cost_by_taps(set, pass, axis))
        {
            return false;
        }
        pooled_axes += 1;
        taps = taps.saturating_mul(view.most_taps());
        blocks *= (view.dst_len - view.interior().len() + 1) as f32;
        cells /= view.src_len.max(1) as f32;
        let each = if axis == 2 { tap_cost(set, pass, axis, view.most_taps()) } else { 1.0 };
        separate_cost += cells * each * direct_cost(view);
        cells *= view.dst_len as f32;
        stored += cells;
    }
    let each = tap_cost(set, pass, 2, taps);
    // Setting up a block takes as long as some hundreds of cells.
    let whole_cost = pass.dst_cells() as f32 * (taps as f32 + 1.0) * each + (blocks - 9.0).max(0.0) * 1000.0;
    // Beside the kernels for windows up to 3×3, what the passes store counts twice.
    separate_cost += if taps <= 9 { stored } else { 0.0 };
    // Backward, lanes are stored one by one as well, and a pass of its own does that for fewer rows.
    let scatters = pass.direction == Direction::Backward && each == GATHERED;
    pooled_axes <= 1 || (taps <= Taps::LISTED && whole_cost <= separate_cost && !scatters)
}

/// Whether a float32 sum over the windows of these plans, one after another, could miss its accuracy.
pub fn sums_need_float64(steps: &[Plan]) -> bool {
    /// Each rounding errs by at most 6e-8 of the window's magnitude, and the promise is 1e-5.
    const MOST_ROUNDINGS: usize = 150;
    let depth = |plan: &Plan, i: usize| {
        let (axis, taps) = (&plan.axes[i], plan.axes[i].most_taps());
        let is_by_halves = i == 2 && plan.inner == 1 && axis.windows.dilation == 1 && !axis.slides_and_overlaps();
        if is_by_halves { taps.min(Taps::LISTED) + taps.ilog2() as usize } else { van_herk::rounding_depth(taps) }
    };
    (0..3 * steps.len()).map(|i| depth(&steps[i / 3], i % 3)).sum::<usize>() > MOST_ROUNDINGS
}
