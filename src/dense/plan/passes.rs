//! Reduces a tile: whole if a kernel fits it, and else in the passes that cost.rs chooses.

use super::cost::{cost_by_taps, is_one_pass, prefers_planes_in_lanes};
use super::reducers::Compiled;
use crate::dense::kernels::van_herk;
use crate::dense::parts::blocks::for_each_block;
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::unrolled::repeat;
use crate::dtype::Plain;
use crate::geometry::{AxisView, Direction, Divisor, Pass, Plan, Shape};
use crate::runtime::memory::Scratch;
use crate::simd::VECTOR_BYTES;

/// The scratch buffers that `reduce` takes at most, each with the cells of the tile. Labels double them.
pub const MOST_PASS_BUFFERS: usize = 4 + van_herk::BUFFERS;

/// The scratch space that `reduce` takes at most for tiles within `extents`, where `buffer` bytes hold the cells of one.
/// `axes` has the most results on each axis, and the most sources of each. Labels double it.
pub fn pass_bytes(plan: &Plan, extents: Shape, cell_bytes: usize, axes: [[usize; 2]; 3], buffer: u64) -> u64 {
    let [planes, sides @ .., channels] = extents;
    // Nothing is transposed in a single line, or where pixels are wide. Two buffers lie between axes, or hold divisors.
    let is_line = planes == 1 && sides[..2] == [1, 1];
    let is_wide = channels == plan.inner && channels * cell_bytes >= 4 * VECTOR_BYTES;
    let buffers = if is_line || is_wide { 2 } else { MOST_PASS_BUFFERS };
    let across = if is_line { channels * cell_bytes } else { usize::MAX };
    // Windows of under four taps are never scanned.
    let table = |i: usize| match axes[i] {
        [_, ..4] => 0,
        [results, taps] => van_herk::table_bytes(results as u64, taps.min(sides[i]) as u64, across),
    };
    buffers as u64 * buffer + table(0).max(table(1)).max(table(2)) + MOST_PASS_BUFFERS as u64 * Scratch::room_for(1)
}

/// Returns whether the reducer's alarm rang. A sum keeps its alarm only if it has a `divisor`.
pub fn reduce<T: Plain>(
    set: &Compiled,
    pass: &Pass,
    divisor: Option<&Divisor>,
    src: &[T],
    dst: &mut [T],
    scratch: Scratch,
) -> bool {
    assert!(!set.cells.is_labelled && size_of::<T>() == set.cells.bytes());
    assert!((src.len(), dst.len()) == (pass.src_cells(), pass.dst_cells()));
    let dst = &raw mut *dst;
    // SAFETY: the sizes were just checked.
    unsafe { reduce_cells(set, pass, divisor, Cursor::new(src, src), Cursor::new(dst, dst), scratch) }
}

/// Like `reduce`, on values and their labels.
pub fn reduce_labelled<T: Plain>(
    set: &Compiled,
    pass: &Pass,
    src: [&[T]; 2],
    [values, labels]: [&mut [T]; 2],
    scratch: Scratch,
) {
    assert!(size_of::<T>() == set.cells.bytes() && src[0].len() == src[1].len() && values.len() == labels.len());
    assert!((src[0].len(), values.len()) == (pass.src_cells(), pass.dst_cells()));
    let dst = Cursor::new(&raw mut *values, &raw mut *labels);
    // SAFETY: the sizes were just checked.
    unsafe { reduce_cells(set, pass, None, Cursor::new(src[0], src[1]), dst, scratch) };
}

/// # Safety
/// The cursors are at the start of buffers with the pass's source and destination cells, which do not overlap.
unsafe fn reduce_cells(
    set: &Compiled,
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
        let fixed_divisor = divisor.filter(|divisor| divisor.is_fixed());
        let of_windows = divisor.filter(|divisor| divisor.is_fixed() || divisor.follows_windows);
        let (rang, divided) = if let Some(rang) = set.kernels.reduce_tile(pass, of_windows, src, dst) {
            (rang, of_windows.is_some())
        } else if prefers_planes_in_lanes(set, pass) {
            return with_planes_in_lanes(set, pass, divisor, src, dst, scratch);
        } else if is_one_pass(set, pass) {
            (in_blocks(set, pass, of_windows, src, dst), of_windows.is_some())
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
    set: &Compiled,
    pass: &Pass,
    divisor: Option<&Divisor>,
    mut src: Cursor,
    dst: Cursor,
    mut scratch: Scratch,
) -> (bool, bool) {
    // W is the costly axis, so it goes where the tile is smallest: last forward, first backward. Labels need it
    // first for ties to break in row-major order.
    let order = if set.cells.is_labelled || pass.direction == Direction::Backward { [2, 1, 0] } else { [0, 1, 2] };
    let (mut rest, mut rang, mut divided, mut is_first) = (*pass, false, false, true);
    for axis in order.into_iter().filter(|&axis| !pass.views[axis].is_identity()) {
        let alone = rest.split_off(axis);
        let is_last = rest.views.iter().all(AxisView::is_identity);
        let to = if is_last { dst } else { set.cells.buffer(&mut scratch, alone.dst_cells() * set.cells.bytes()) };
        // SAFETY: `src` is the caller's source or the last pass's result, and `to` was sized for this pass.
        unsafe {
            let by_taps = cost_by_taps(set, &alone, axis);
            if !set.kernels.takes_axis(&alone, axis, by_taps) {
                divided = is_last && divisor.is_some();
                rang |= in_blocks(set, &alone, divisor.filter(|_| divided), src, to);
            } else {
                // This also brings the tile into the cache in order, which strips would not.
                let src_bytes = alone.src_cells() * set.cells.bytes();
                // A sum that ends here is watched as it is divided, and lines of narrow pixels are read in order.
                let is_watched = is_last && set.divide.is_some() && alone.cells_after(axis) <= 4;
                rang |= is_first && !is_watched && set.inspect.is_some_and(|inspect| inspect(src, src_bytes));
                set.kernels.reduce_axis(&alone, axis, by_taps, [src, to], scratch.lend());
            }
        }
        (src, is_first) = (to, false);
    }
    (rang, divided)
}

/// Reads every tap of every window. Returns whether the alarm rang.
///
/// # Safety
/// As for `reduce_cells`.
unsafe fn in_blocks(set: &Compiled, pass: &Pass, divisor: Option<&Divisor>, src: Cursor, dst: Cursor) -> bool {
    let empty = (set.empty)();
    let empty = (repeat::<_, 4>(empty.value), repeat::<_, 4>(empty.side));
    let (mut pass, mut rang) = (*pass, false);
    if divisor.is_none_or(Divisor::is_fixed)
        && set.kernels.stride2().is_some_and(|kernel| kernel.takes_padding(&pass, set.cells.bytes()))
    {
        pass.views[2].open_start();
    }
    for_each_block(&pass, set.cells.bytes(), divisor, &mut |block| {
        let mut src = src;
        if block.taps.count == 0 {
            block.read_one_place();
            src = Cursor::new(&empty.0, &empty.1);
        }
        let arranged = set.kernels.arrange(block);
        block.for_each_nest(arranged.coverage, &mut |is_main, nest, from, to| {
            let run = if is_main { arranged.main } else { arranged.rest };
            // SAFETY: blocks stay inside the buffers, and the kernel has arranged the loops.
            rang |= unsafe { run(nest, src.skip(from), dst.skip(to)) };
        });
    });
    rang
}

/// Transposes groups of planes, so that they are the channels of one, and reduces that.
///
/// # Safety
/// As for `reduce_cells`.
unsafe fn with_planes_in_lanes(
    set: &Compiled,
    pass: &Pass,
    divisor: Option<&Divisor>,
    src: Cursor,
    dst: Cursor,
    mut scratch: Scratch,
) -> bool {
    /// With all its copies, a group then stays in the second-level cache.
    const GROUP_BYTES: usize = 64 << 10;
    let cells = [pass.src_cells() / pass.outer, pass.dst_cells() / pass.outer];
    let [src_plane, dst_plane] = [cells[0] * set.cells.bytes(), cells[1] * set.cells.bytes()];
    let widest_round = 4 * VECTOR_BYTES / set.cells.bytes();
    let group = (GROUP_BYTES / src_plane.max(dst_plane)).max(1).next_multiple_of(widest_round);
    let (mut done, mut rang) = (0, false);
    while done < pass.outer {
        // A few planes alone would not fill vectors, so they go with the group before.
        let planes = Some(pass.outer - done).filter(|&left| left < group + widest_round).unwrap_or(group);
        let (turned, mut scratch) = (Pass { outer: 1, inner: planes, ..*pass }, scratch.lend());
        let from = set.cells.buffer(&mut scratch, planes * src_plane);
        let to = set.cells.buffer(&mut scratch, planes * dst_plane);
        // SAFETY: the planes are among the caller's, and the buffers were sized for them.
        unsafe {
            set.cells.transpose(src.skip(done * src_plane), from, planes, cells[0]);
            rang |= reduce_cells(set, &turned, divisor, from, to, scratch);
            set.cells.transpose(to, dst.skip(done * dst_plane), cells[1], planes);
        }
        done += planes;
    }
    rang
}
