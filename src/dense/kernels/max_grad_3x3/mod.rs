//! The gradient of max pooling for 3×3 windows at stride 2: one pass, with no labels, which writes each cell once.
//!
//! The first greatest cell lies in the first row that holds the maximum. So a window's gradient is offered to the
//! maxima of its rows in order, and a row's share is then offered to its taps. The third row is the first of the
//! window below, and the third tap the first of the window to the right, so their shares are handed on to those.
//!
//! ```text
//! x        maxima   shares          dx
//! 1 7 3    7        0 + from above  0  *  →      * is what came from above
//! 4 8 8    8        dy              0  dy →      → is written with the next window
//! 8 1 0    8        0, handed down
//!
//! for each window:
//!     dx[its first greatest cell] += dy[window]
//! ```

mod bands;
mod cells;
mod pixels;

use crate::dense::parts::elementwise::clear;
use crate::dense::parts::gradient::MaxGradient;
use crate::geometry::{AxisView, Sliding};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float};
use bands::{Bands, OVERRUN};

pub fn fits<T: Float>(MaxGradient { pass, tile, dy, .. }: &MaxGradient<T>) -> bool {
    let suits = |AxisView { axis, .. }: &AxisView| {
        let Sliding { kernel, stride, dilation, pad_start, .. } = axis.windows;
        // The middle tap is never padding.
        axis.is_regular()
            && (kernel, stride, dilation) == (3, 2, 1)
            && pad_start <= 1
            && 2 * axis.out_size <= axis.in_size + pad_start
    };
    let [depth, height, width] = &pass.views;
    T::BYTES == 4
        && depth.is_identity()
        && suits(height)
        && suits(width)
        && !dy.is_empty()
        && tile.dx.size[3] == width.axis.in_size
        && (pass.inner >= T::LANES || (pass.inner == 1 && width.src_len > 2 * T::LANES))
}

/// Returns false, with `dx` unspecified, if a window may hold a NaN.
pub fn run<T: Float>(
    &MaxGradient { pass, tile, relu, x, dy }: &MaxGradient<T>,
    dx: &mut [T],
    mut scratch: Scratch,
) -> bool {
    let [depth, height, width] = &pass.views;
    let (line, pooled_line, owned) = (width.src_len * pass.inner, width.dst_len * pass.inner, tile.dx.range(2));
    let planes = pass.outer * depth.dst_len;
    assert!(x.len() == planes * height.src_len * line && dx.len() == planes * owned.len() * line);
    assert!(dy.len() == planes * height.dst_len * pooled_line);

    // Stand-ins for two rows of dx, three of x and one of dy, where a tile has no such row or no room around it.
    let (room, has_channels) = (1 + line + OVERRUN, pass.inner > 1);
    let stand_ins = scratch.take::<T>(if has_channels { 2 } else { 6 } * room);
    if !has_channels {
        clear(stand_ins);
    }
    let stand_ins = stand_ins.as_mut_ptr();
    let stand_in = |i: usize| stand_ins.wrapping_add(i * room + 1);
    let has_room =
        |len: usize, start: usize, cells: usize| has_channels || (start > 0 && start + cells + OVERRUN <= len);
    let readable = |all: &[T], start: usize, cells: usize, i: usize| {
        let row = all.as_ptr().wrapping_add(start);
        if has_room(all.len(), start, cells) {
            return row;
        }
        // SAFETY: the row lies in its tensor, and is no longer than a line.
        unsafe { stand_in(i).copy_from_nonoverlapping(row, cells) };
        stand_in(i).cast_const()
    };

    let lanes = pass.inner.next_multiple_of(T::LANES);
    let handed_down = scratch.take::<T>(if has_channels { (width.dst_len + 1) * lanes } else { room });
    let handed_on = scratch.take::<T>(2 * lanes).as_mut_ptr();
    let (x_top, pad) = (tile.x.start[2], height.axis.windows.pad_start);
    for plane in 0..planes {
        clear(handed_down);
        let mut output = 0;
        loop {
            // Counted from the row of padding, if there is one.
            let (top, has_windows) = (2 * (height.dst_start + output), output < height.dst_len);
            // A last band without windows writes what was handed down to it.
            if !has_windows && top >= owned.end + pad {
                break;
            }
            // A row outside the tile repeats its neighbour. If it comes first it takes that one's shares, and else none.
            let row = |i: usize| ((top + i).saturating_sub(pad) - x_top).min(height.src_len - 1);
            let row_of_x = |i: usize| readable(x, (plane * height.src_len + row(i)) * line, line, 2 + i);
            let start_in_dx = |i: usize| {
                let row = if top < pad { i.wrapping_neg() } else { top + i - pad }.wrapping_sub(owned.start);
                (row < owned.len()).then(|| (plane * owned.len() + row) * line)
            };
            let (starts, dx_len, dx_start) = ([start_in_dx(0), start_in_dx(1)], dx.len(), dx.as_mut_ptr());
            let row_of_dx = |i: usize| {
                starts[i]
                    .filter(|&start| has_room(dx_len, start, line))
                    .map_or(stand_in(i), |start| dx_start.wrapping_add(start))
            };
            // Away from the tile's edges, each band is the one before it, two rows further on.
            let spare = if plane + 1 == planes && !has_channels { 2 } else { 0 };
            let is_inside = top >= owned.start + pad + usize::from(plane == 0 && !has_channels)
                && (has_channels || plane + output > 0);
            let rows_left = (owned.end.min(x_top + height.src_len - 1) + pad).saturating_sub(top);
            let count = if is_inside { (rows_left / 2).min(height.dst_len.saturating_sub(output)) } else { 0 };
            let bands = Bands {
                count: count.saturating_sub(spare).max(1),
                width: width.src_len,
                outputs: width.dst_len,
                pad: width.axis.windows.pad_start,
                channels: pass.inner,
                x: [row_of_x(0), row_of_x(1), row_of_x(2)],
                dy: readable(
                    dy,
                    (plane * height.dst_len + output.min(height.dst_len - 1)) * pooled_line,
                    pooled_line,
                    5,
                ),
                dx: [row_of_dx(0), row_of_dx(1)],
                handed_down: handed_down.as_mut_ptr(),
                handed_on,
                // No maximum is at most NaN, so without ReLU every window passes its gradient.
                threshold: T::constant(if !has_windows {
                    f64::INFINITY
                } else if relu {
                    0.0
                } else {
                    f64::NAN
                }),
            };
            // SAFETY: each row lies in its tensor, with room around it if it needs that, or is a stand-in.
            unsafe {
                if simd::any(T::is_nan(if has_channels { pixels::run(&bands) } else { cells::run(&bands) })) {
                    return false;
                }
                for (i, start) in starts.into_iter().enumerate() {
                    if let Some(start) = start.filter(|_| bands.dx[i] == stand_in(i)) {
                        dx_start.add(start).copy_from_nonoverlapping(stand_in(i), line);
                    }
                }
            }
            output += bands.count;
        }
    }
    true
}
