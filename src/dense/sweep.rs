//! The loop that every direct kernel shares: over planes, rows and the vectors of a line.

use super::block::{Block, Loop};
use super::lanes::Lanes;
use super::reducer::{Cursor, Reducer};
use super::window::Window;
use crate::simd::{self, Vector};

/// Runs a block's three innermost loops, and returns the reducer's alarm.
pub type Kernel<T> = unsafe fn(&Block, Cursor<T>, Cursor<T>) -> Vector;

/// A vector holds `WIDTH` positions of the innermost loop, and `N` vectors are reduced side by side.
/// The last vector of a line overlaps the one before it, so there is no scalar tail.
///
/// # Safety
/// The cursors are at the block's first source and destination, and its innermost loop has at least `WIDTH` rounds.
/// That loop's steps suit `W` and `Out`, and the taps suit `W`.
pub unsafe fn sweep<R: Reducer, W: Window, Out: Lanes, const WIDTH: usize, const N: usize>(
    block: &Block,
    src: Cursor<R::Cell>,
    dst: Cursor<R::Cell>,
) -> Vector {
    let [line, rows, planes, ..] = block.loops;
    let (window, out) = (W::new(&block.taps, line.src_step), Out::new(line.dst_step));
    let (src_advance, dst_advance) = (window.advance::<R::Cell>(WIDTH), out.advance::<R::Cell>(WIDTH));
    let groups = if N > 1 { line.len / (N * WIDTH) } else { 0 };
    let singles = (line.len - groups * N * WIDTH).div_ceil(WIDTH);
    let (last_src, last_dst) = ((line.len - WIDTH) * line.src_step, (line.len - WIDTH) * line.dst_step);
    let mut alarm = simd::zeros();

    macro_rules! reduce {
        ($vectors:expr, $src:expr, $dst:expr) => {
            let results = window.reduce::<R, $vectors>(&block.taps, $src, WIDTH);
            let mut side = results[0].side;
            for i in 0..$vectors {
                R::store(out, $dst.add(i * dst_advance), results[i]);
                side = if i > 0 { R::watch(side, results[i].side) } else { side };
            }
            alarm = R::watch(alarm, side);
        };
    }

    for_each_row(rows, planes, |src_row, dst_row| {
        // SAFETY: every position is one of the block's, whose taps the caller vouches for.
        unsafe {
            let (src, dst) = (src.add(src_row), dst.add(dst_row));
            let (mut from, mut to) = (0, 0);
            for _ in 0..groups {
                reduce!(N, src.add(from), dst.add(to));
                (from, to) = (from + N * src_advance, to + N * dst_advance);
            }
            for _ in 0..singles {
                reduce!(1, src.add(from.min(last_src)), dst.add(to.min(last_dst)));
                (from, to) = (from + src_advance, to + dst_advance);
            }
        }
    });
    alarm
}

#[inline(always)]
pub fn for_each_row(rows: Loop, planes: Loop, mut visit: impl FnMut(usize, usize)) {
    for plane in 0..planes.len {
        let (mut src, mut dst) = (plane * planes.src_step, plane * planes.dst_step);
        for _ in 0..rows.len {
            visit(src, dst);
            (src, dst) = (src + rows.src_step, dst + rows.dst_step);
        }
    }
}
