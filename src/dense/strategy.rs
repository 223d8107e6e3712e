//! Chooses how a tile is reduced: all axes at once or one at a time, and each by its taps or by a scan.

use super::block::Taps;
use super::direct::pairs_kernel;
use super::kernel_set::KernelSet;
use super::scan::{self, Layout};
use crate::geometry::{AxisView, Direction, Pass, Plan};
use crate::simd::VECTOR_BYTES;

/// Small planes are mostly edge, where vectors go unfilled. If each cell is read several times, it pays to transpose
/// the tile so that its planes are channels.
pub fn prefers_planes_in_lanes(set: &KernelSet, pass: &Pass) -> bool {
    let width = &pass.views[2];
    if pass.inner > 1 || pass.outer * set.cell_bytes < 8 * VECTOR_BYTES || set.cell_bytes == 1 || width.is_identity() {
        return false;
    }
    let reads = pass.views.iter().fold(pass.dst_cells() as f32, |reads, view| reads * view.most_taps() as f32);
    let is_mostly_edge = width.interior().len() * set.cell_bytes < 3 * VECTOR_BYTES;
    is_mostly_edge && reads > 2.0 * pass.src_cells() as f32 && reads > 2.0 * pass.dst_cells() as f32
}

/// Costs are in vector loads and stores for each vector of a span.
fn direct_cost(view: &AxisView) -> f32 {
    view.dst_len as f32 * (view.most_taps() + 1) as f32
}

pub fn prefers_scan(set: &KernelSet, pass: &Pass, axis: usize) -> bool {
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
pub fn is_one_pass(set: &KernelSet, pass: &Pass) -> bool {
    /// What a vector costs whose lanes are loaded one by one.
    const GATHERED: f32 = 3.0;
    let (width, span) = (&pass.views[2], pass.inner * set.cell_bytes);
    let stride = width.axis.windows.stride;
    let has_pairs = |taps: f32| {
        (pass.direction, stride, width.tap_step()) == (Direction::Forward, 2, 1)
            && pairs_kernel(set, span, taps as usize, width.most_taps()).is_some()
    };
    let is_doubled = |taps: f32| (pass.direction, stride, taps, pass.inner) == (Direction::Backward, 2, 1.0, 1);
    let along_width =
        |taps| if span >= VECTOR_BYTES || stride == 1 || has_pairs(taps) || is_doubled(taps) { 1.0 } else { GATHERED };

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
        let each = if axis == 2 { along_width(view.most_taps() as f32) } else { 1.0 };
        separate_cost += cells * (each * direct_cost(view) + view.dst_len as f32);
        cells *= view.dst_len as f32;
    }
    // Setting up a block takes as long as some hundreds of cells.
    let whole_cost = pass.dst_cells() as f32 * (taps + 1.0) * along_width(taps) + (blocks - 9.0).max(0.0) * 1000.0;
    // Backward, lanes are stored one by one as well, and a pass of its own does that for fewer rows.
    let scatters = pass.direction == Direction::Backward && along_width(taps) > 1.0;
    pooled_axes <= 1 || (taps <= Taps::LISTED as f32 && whole_cost <= separate_cost && !scatters)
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
