//! Reduces a tile, in the passes that strategy.rs chooses.

use super::direct::direct;
use super::kernel_set::KernelSet;
use super::reducer::Cursor;
use super::scan::{self, scan, take_buffer, transpose_buffer};
use super::strategy::{is_one_pass, prefers_planes_in_lanes, prefers_scan};
use crate::geometry::{AxisView, Direction, Divisor, Pass};
use crate::memory::{Plain, Scratch};

/// The scratch buffers that `reduce` takes at most, each with the cells of the tile. Labels double them.
pub const BUFFERS: usize = 4 + scan::BUFFERS;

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
    if prefers_planes_in_lanes(set, pass) {
        let (turned_src, turned_dst) =
            (take_buffer(set, &mut scratch, src_bytes), take_buffer(set, &mut scratch, dst_bytes));
        let turned = Pass { outer: 1, inner: pass.outer, ..*pass };
        // SAFETY: the sizes were just checked, and the buffers have the same.
        unsafe {
            transpose_buffer(set, src, turned_src, pass.outer, pass.src_cells() / pass.outer);
            let outcome = run_passes(set, &turned, divisor, (turned_src, src_bytes), (turned_dst, dst_bytes), scratch);
            transpose_buffer(set, turned_dst, dst, pass.dst_cells() / pass.outer, pass.outer);
            return outcome;
        }
    }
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
