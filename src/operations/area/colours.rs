//! The colours of an average by alpha, where a tile is not opaque: Σ colour · alpha / Σ alpha.
//!
//! Large windows of RGBA bytes are summed by the kernels of `shrink`. All others become floats, are multiplied by
//! alpha, and go through the ordinary passes. Floats take up to eight times the memory of the tile, so they go in
//! strips of columns: else opaque images would get smaller, slower tiles too.

use crate::area::byte_rows::{self, Pixels};
use crate::area::covers::{Cover, Covers};
use crate::area::sums::Summer;
use crate::area::{alpha, means};
use crate::dense::Pooled;
use crate::dense::ops::average;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Direction, Extents, Pass, Plan, Region, Tiling, WindowTile};
use crate::operations::average::Average;
use crate::operations::operation::{Needs, Stage, with_float};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Meaning, Name, Tile, convert, widen};
use crate::simd::Float;

pub struct Colours {
    /// The step whose colours are replaced.
    pub average: Average,
    /// The types in which that sees x and its result.
    pub seen: [Dtype; 2],
    /// The type of the weighted sums.
    pub computed: Dtype,
    /// Whether the kernels of `shrink` make them.
    is_by_rows: bool,
}

impl Colours {
    pub fn new(average: Average, plan: &Plan, seen: [Dtype; 2], computed: Dtype) -> Self {
        let is_by_rows = (seen[0], plan.inner) == (Dtype::Uint8, 4)
            && plan.axes.iter().all(|axis| axis.windows.dilation == 1)
            && plan.product(Axis::most_taps) >= 16.0
            && plan.overlap() <= 4.0;
        Self { average, seen, computed: if is_by_rows { Dtype::Float64 } else { computed }, is_by_rows }
    }

    /// Between two steps, the weighted sums come after the average's own partial results.
    fn partial(&self) -> u8 {
        1 + u8::from(self.average.counts_cells)
    }

    /// How many of a tile's `width` columns of outputs go at a time.
    fn strip_width(&self, along: &Axis, width: usize) -> usize {
        // A mask is applied to whole tiles, and pieces may lie in any order.
        if self.is_by_rows || self.average.counts_cells || along.is_in_pieces() {
            return width;
        }
        let shared = along.reach().saturating_sub(along.windows.stride);
        width.div_ceil(8).max(shared.saturating_mul(4).max(64).div_ceil(along.windows.stride)).min(width)
    }

    /// The scratch space for a tile of these extents, as that of an operation on other extents.
    pub fn needs(&self, along: &Axis, &Extents { mut x, mut y }: &Extents) -> (Extents, Needs) {
        let needs = Needs::new(Tiling::Forward, self.computed, 2 + usize::from(self.average.counts_cells));
        if self.is_by_rows {
            // Each holds the sums, the means, a line or the covers, with their slack.
            let longest = y.iter().product::<usize>().max(x[3].saturating_mul(x[4]));
            let line = [1, 1, 1, longest.saturating_add(16), 1];
            return (Extents { x: line, y: line }, Needs { buffers: 5, passes: 0, ..needs });
        }
        let width = self.strip_width(along, y[3]);
        if width < y[3] {
            // Uneven windows are at most their own reach apart.
            let step = if along.is_regular() { along.windows.stride } else { along.reach() };
            (x[3], y[3]) = (step.saturating_mul(width - 1).saturating_add(along.reach()).min(x[3]), width);
        }
        (Extents { x, y }, needs)
    }

    /// Replaces the colours that the ordinary average wrote, or in a first step writes their weighted sums.
    pub fn run(&self, plan: &Plan, tile: &Tile, is_opaque: bool, mut scratch: Scratch) {
        let (result, partial) = (tile.write(self.average.stage.result()), tile.write(Name::Partial(self.partial())));
        let (along, columns, mut strip) = (&plan.axes[2], tile.regions.y.range(3), tile.regions);
        let width = self.strip_width(along, columns.len());
        for first in columns.clone().step_by(width) {
            if width < columns.len() {
                strip.y.set_range(3, first..columns.end.min(first + width));
                strip.x.set_range(3, along.cells_under(strip.y.range(3)));
            }
            let written = [&mut *result, &mut *partial];
            with_float!(self.computed, T => self.on_strip::<T>(plan, tile, &strip, is_opaque, written, scratch.lend()));
        }
    }

    #[inline(never)]
    fn on_strip<T: Pooled>(
        &self,
        plan: &Plan,
        tile: &Tile,
        strip: &WindowTile,
        is_opaque: bool,
        [result, partial]: [&mut [u8]; 2],
        mut scratch: Scratch,
    ) {
        let (Average { stage, x, y, counts_cells, .. }, channels) = (&self.average, plan.inner);
        let (sums, place) = (scratch.take::<T>(strip.y.cells()), &strip.y.within(&tile.regions.y));
        if *stage == Stage::First && is_opaque {
            gather(result, self.seen[1], place, sums);
            for (i, sum) in sums.iter_mut().enumerate() {
                let factor = if (i + 1) & (channels - 1) == 0 { 1.0 } else { alpha::opaque(x.tensor.dtype) };
                *sum = T::nearest((*sum).into() * factor);
            }
        } else if T::BYTES == 8 && self.is_by_rows {
            // SAFETY: `T` is `f64`.
            sum_by_rows(plan, tile, unsafe { sums.align_to_mut().1 }, scratch.lend());
        } else {
            let mut scratch = scratch.lend();
            let (cells, from) = (scratch.take::<T>(strip.x.cells()), &strip.x.within(&tile.regions.x));
            if *stage == Stage::Second {
                gather(tile.read(Name::Earlier(self.partial())), self.computed, from, cells);
            } else {
                gather(tile.read(Name::X), self.seen[0], from, cells);
                alpha::weight(cells, channels);
            }
            let is_masked = *counts_cells && *stage != Stage::Second;
            let cells = if is_masked { x.missing_in(tile).filled(cells, 0.0, &mut scratch) } else { cells };
            average::sum(&Pass::new(plan, Direction::Forward, &strip.x, &strip.y), cells, sums, scratch);
        }
        if *stage == Stage::First {
            return scatter(sums, place, self.computed, partial);
        }
        let means = scratch.take(sums.len());
        gather(result, self.seen[1], place, means);
        // Sums of millions of 16-bit colours are not exact, and a half must still round up.
        alpha::unweight(sums, means, channels, if y.dtype.is_integer() { means::STRETCH } else { 1.0 });
        scatter(means, place, self.seen[1], result);
    }
}

/// The weighted sums of a tile of RGBA bytes: each window is a cover whose cells all have the weight 1.
fn sum_by_rows(plan: &Plan, tile: &Tile, sums: &mut [f64], mut scratch: Scratch) {
    let WindowTile { x, y, .. } = &tile.regions;
    let mut all = [Covers { list: &[], cells: 0, whole: 1.0 }; 3];
    for (i, covers) in all.iter_mut().enumerate() {
        let list = scratch.take(y.size[i + 1]);
        for (cover, output) in list.iter_mut().zip(y.range(i + 1)) {
            let window = plan.axes[i].window(output);
            let first = if window.count == 0 { 0 } else { window.first - x.start[i + 1] };
            *cover = Cover::new(first as u32, window.count as u32, [1.0; 2]);
        }
        (covers.list, covers.cells) = (list, x.size[i + 1]);
    }
    let buffer = scratch.take(Summer::buffer_len(x.size[3] as u64, y.size[3] as u64, 4) as usize);
    let (bytes, pixels) = (tile.read(Name::X), Pixels { is_weighted: true, has_alpha: true, ..Pixels::plain(4) });
    let rows = y.size[0] * y.size[1] * y.size[2];
    Summer::new(all, 4, buffer).sum(
        &mut |rows, line| byte_rows::sum(rows.of(bytes, line.len()), rows, pixels, line),
        0,
        rows,
        sums,
    );
    for [.., alpha] in sums.as_chunks_mut::<4>().0 {
        *alpha /= byte_rows::OPAQUE;
    }
}

/// Converts a part of `from`, which is the bytes of cells of type `seen`.
fn gather<T: Float>(from: &[u8], seen: Dtype, part: &Region, to: &mut [T]) {
    part.for_each_run(&mut |offset, run| {
        widen(&from[offset as usize * seen.bytes()..][..run.len() * seen.bytes()], seen, &mut to[run])
    });
}

/// The way back.
fn scatter<T: Float>(from: &[T], part: &Region, seen: Dtype, to: &mut [u8]) {
    let computed = if T::BYTES == 8 { Dtype::Float64 } else { Dtype::Float32 };
    part.for_each_run(&mut |offset, run| {
        let (to, from) = (&mut to[offset as usize * seen.bytes()..][..run.len() * seen.bytes()], &from[run]);
        // SAFETY: both slices have these cells.
        unsafe { convert((from.as_ptr().cast(), computed), (to.as_mut_ptr(), seen), Meaning::Values, from.len()) }
    });
}
