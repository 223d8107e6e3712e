//! Reduces a tile, in the passes that strategy.rs chooses.

use super::cost::{is_one_pass, prefers_planes_in_lanes, prefers_scan};
use super::direct::direct;
use super::select::KernelSet;
use crate::dense::kernels::global_nhwc;
use crate::dense::kernels::van_herk::{self, scan, take_buffer, transpose_buffer};
use crate::dense::parts::reducer::Cursor;
use crate::geometry::{AxisView, Direction, Divisor, Pass};
use crate::runtime::memory::{Plain, Scratch};
use crate::simd::VECTOR_BYTES;

/// The scratch buffers that `reduce` takes at most, each with the cells of the tile. Labels double them.
pub const BUFFERS: usize = 4 + van_herk::BUFFERS;

/// Returns whether the reducer's alarm rang. A sum keeps its alarm only if it has a `divisor`.
pub fn reduce<T: Plain>(
    set: &KernelSet,
    pass: &Pass,
    divisor: Option<&Divisor>,
    src: &[T],
    dst: &mut [T],
    scratch: Scratch,
) -> bool {
    assert!(!set.is_labelled && size_of::<T>() == set.cell_bytes);
    assert!((src.len(), dst.len()) == (pass.src_cells(), pass.dst_cells()));
    // Adaptive pooling often asks for the size that it is given, and the engine copies with wider vectors than ours.
    if pass.views.iter().all(AxisView::is_identity) && divisor.is_none_or(|by| by.is_fixed() && by.factor == 1.0) {
        dst.copy_from_slice(src);
        return false;
    }
    let dst = &raw mut *dst;
    // SAFETY: the sizes were just checked.
    unsafe { reduce_cells(set, pass, divisor, Cursor::new(src, src), Cursor::new(dst, dst), scratch) }
}

/// Like `reduce`, on values and their labels.
pub fn reduce_labelled<T: Plain>(
    set: &KernelSet,
    pass: &Pass,
    src: [&[T]; 2],
    [values, labels]: [&mut [T]; 2],
    scratch: Scratch,
) {
    assert!(size_of::<T>() == set.cell_bytes && src[0].len() == src[1].len() && values.len() == labels.len());
    assert!((src[0].len(), values.len()) == (pass.src_cells(), pass.dst_cells()));
    let dst = Cursor::new(&raw mut *values, &raw mut *labels);
    // SAFETY: the sizes were just checked.
    unsafe { reduce_cells(set, pass, None, Cursor::new(src[0], src[1]), dst, scratch) };
}

/// # Safety
/// The cursors are at the start of buffers with the pass's source and destination cells, which do not overlap.
unsafe fn reduce_cells(
    set: &KernelSet,
    pass: &Pass,
    divisor: Option<&Divisor>,
    src: Cursor,
    dst: Cursor,
    mut scratch: Scratch,
) -> bool {
    if pass.dst_cells() == 0 {
        return false;
    }
    // SAFETY: the caller's promise.
    unsafe {
        if prefers_planes_in_lanes(set, pass) {
            return with_planes_in_lanes(set, pass, divisor, src, dst, scratch);
        }
        let fixed_divisor = divisor.filter(|divisor| divisor.is_fixed());
        let (rang, divided) = if let Some(stack) = set.stack.filter(|_| global_nhwc::suits(pass, set.cell_bytes)) {
            (stack(pass, fixed_divisor.map(|divisor| divisor.factor), src, dst), fixed_divisor.is_some())
        } else if is_one_pass(set, pass) {
            let divisor = divisor.filter(|divisor| divisor.follows_windows);
            (direct(set, pass, divisor, src, dst), divisor.is_some())
        } else {
            // The last pass is cut into blocks on its own axis alone, so only a fixed divisor holds throughout each.
            axis_by_axis(set, pass, fixed_divisor, src, dst, scratch.lend())
        };
        match divisor.zip(set.divide) {
            Some((divisor, divide)) if !divided => !divide(pass, divisor, dst, scratch),
            _ => rang,
        }
    }
}

/// Returns whether the alarm rang, and whether the result has been divided.
///
/// # Safety
/// As for `reduce_cells`.
unsafe fn axis_by_axis(
    set: &KernelSet,
    pass: &Pass,
    divisor: Option<&Divisor>,
    mut src: Cursor,
    dst: Cursor,
    mut scratch: Scratch,
) -> (bool, bool) {
    // W is the costly axis, so it goes where the tile is smallest: last forward, first backward. Labels need it
    // first for ties to break in row-major order.
    let order = if set.is_labelled || pass.direction == Direction::Backward { [2, 1, 0] } else { [0, 1, 2] };
    let (mut rest, mut rang, mut divided, mut is_first) = (*pass, false, false, true);
    for axis in order.into_iter().filter(|&axis| !pass.views[axis].is_identity()) {
        let alone = rest.split_off(axis);
        let is_last = rest.views.iter().all(AxisView::is_identity);
        let to = if is_last { dst } else { take_buffer(set, &mut scratch, alone.dst_cells() * set.cell_bytes) };
        // SAFETY: `src` is the caller's source or the last pass's result, and `to` was sized for this pass.
        unsafe {
            if !prefers_scan(set, &alone, axis) {
                divided = is_last && divisor.is_some();
                rang |= direct(set, &alone, divisor.filter(|_| divided), src, to);
            } else {
                // This also brings the tile into the cache in order, which strips would not.
                let src_bytes = alone.src_cells() * set.cell_bytes;
                rang |= is_first && set.inspect.is_some_and(|inspect| inspect(src, src_bytes));
                scan(set, &alone, axis, src, to, scratch.lend());
            }
        }
        (src, is_first) = (to, false);
    }
    (rang, divided)
}

/// Transposes groups of planes, so that they are the channels of one, and reduces that.
///
/// # Safety
/// As for `reduce_cells`.
unsafe fn with_planes_in_lanes(
    set: &KernelSet,
    pass: &Pass,
    divisor: Option<&Divisor>,
    src: Cursor,
    dst: Cursor,
    mut scratch: Scratch,
) -> bool {
    /// With all its copies, a group then stays in the second-level cache.
    const GROUP_BYTES: usize = 64 << 10;
    let cells = [pass.src_cells() / pass.outer, pass.dst_cells() / pass.outer];
    let [src_plane, dst_plane] = [cells[0] * set.cell_bytes, cells[1] * set.cell_bytes];
    let widest_round = 4 * VECTOR_BYTES / set.cell_bytes;
    let group = (GROUP_BYTES / src_plane.max(dst_plane)).max(1).next_multiple_of(widest_round);
    let (mut done, mut rang) = (0, false);
    while done < pass.outer {
        // A few planes alone would not fill vectors, so they go with the group before.
        let planes = Some(pass.outer - done).filter(|&left| left < group + widest_round).unwrap_or(group);
        let (turned, mut scratch) = (Pass { outer: 1, inner: planes, ..*pass }, scratch.lend());
        let from = take_buffer(set, &mut scratch, planes * src_plane);
        let to = take_buffer(set, &mut scratch, planes * dst_plane);
        // SAFETY: the planes are among the caller's, and the buffers were sized for them.
        unsafe {
            transpose_buffer(set, src.skip(done * src_plane), from, planes, cells[0]);
            rang |= reduce_cells(set, &turned, divisor, from, to, scratch);
            transpose_buffer(set, to, dst.skip(done * dst_plane), cells[1], planes);
        }
        done += planes;
    }
    rang
}
