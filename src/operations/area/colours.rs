//! The colours of an average by alpha, where a tile is not opaque: Σ colour · alpha / Σ alpha.
//!
//! The cells become floats, are multiplied by alpha, and go through the ordinary passes. Floats take up to eight times
//! the memory of the tile, so they go in strips of columns: else opaque images would get smaller, slower tiles too.

use crate::area::{alpha, means};
use crate::dense::ops::average;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Direction, Extents, Pass, Plan, Region, Tiling, WindowTile};
use crate::operations::average::Average;
use crate::operations::operation::{Needs, Stage, with_float};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Meaning, Name, Tile, convert};
use crate::simd::Float;

pub struct Colours {
    /// The step whose colours are replaced.
    pub average: Average,
    /// The types in which that sees x and its result.
    pub seen: [Dtype; 2],
    /// The type of the weighted sums.
    pub computed: Dtype,
}

impl Colours {
    /// Between two steps, the weighted sums come after the average's own partial results.
    fn partial(&self) -> u8 {
        1 + u8::from(self.average.counts_cells)
    }

    /// How many of a tile's `width` columns of outputs go at a time.
    fn strip_width(&self, along: &Axis, width: usize) -> usize {
        // A mask is applied to whole tiles, and pieces may lie in any order.
        if self.average.counts_cells || along.is_in_pieces() {
            return width;
        }
        let shared = along.reach().saturating_sub(along.windows.stride);
        width.div_ceil(8).max(shared.saturating_mul(4).max(64).div_ceil(along.windows.stride)).min(width)
    }

    /// The scratch space for a tile of these extents, as that of an operation on other extents.
    pub fn needs(&self, along: &Axis, &Extents { mut x, mut y }: &Extents) -> (Extents, Needs) {
        let needs = Needs::new(Tiling::Forward, self.computed, 2 + usize::from(self.average.counts_cells));
        let width = self.strip_width(along, y[3]);
        if width < y[3] {
            // Uneven windows are at most their own reach apart.
            let step = if along.is_regular() { along.windows.stride } else { along.reach() };
            (x[3], y[3]) = (step.saturating_mul(width - 1).saturating_add(along.reach()).min(x[3]), width);
        }
        (Extents { x, y }, needs)
    }

    /// Replaces the colours that the ordinary average wrote, or in a first step writes their weighted sums.
    #[inline(never)]
    pub fn run(&self, plan: &Plan, tile: &Tile, is_opaque: bool, mut scratch: Scratch) {
        let (&Self { seen: [_, seen], computed, .. }, Average { stage, x, y, .. }) = (self, &self.average);
        let (result, partial) = (tile.write(stage.result()), tile.write(Name::Partial(self.partial())));
        let (along, columns, mut strip) = (&plan.axes[2], tile.regions.y.range(3), tile.regions);
        let (width, mut first) = (self.strip_width(along, columns.len()), columns.start);
        while first < columns.end {
            if width < columns.len() {
                strip.y.set_range(3, first..columns.end.min(first + width));
                strip.x.set_range(3, along.cells_under(strip.y.range(3)));
            }
            first += width;
            let (place, mut scratch) = (&strip.y.within(&tile.regions.y), scratch.lend());
            let sums = scratch.take(place.cells() * computed.bytes());
            if *stage == Stage::First && is_opaque {
                recast((result, seen), (sums, computed), Part::OfSource(place));
                // Two steps compute in float64.
                for pixel in typed::<f64>(sums).chunks_mut(plan.inner) {
                    pixel[..plan.inner - 1].iter_mut().for_each(|sum| *sum *= alpha::opaque(x.tensor.dtype));
                }
            } else {
                self.sum_by_passes(plan, tile, &strip, sums, scratch.lend());
            }
            if *stage == Stage::First {
                recast((sums, computed), (partial, computed), Part::OfTarget(place));
                continue;
            }
            let means = scratch.take(sums.len());
            recast((result, seen), (means, computed), Part::OfSource(place));
            // Sums of millions of 16-bit colours are not exact, and a half must still round up.
            let stretch = if y.dtype.is_integer() { means::STRETCH } else { 1.0 };
            with_float!(computed, T => alpha::unweight::<T>(typed(sums), typed(means), plan.inner, stretch));
            recast((means, computed), (result, seen), Part::OfTarget(place));
        }
    }

    fn sum_by_passes(&self, plan: &Plan, tile: &Tile, strip: &WindowTile, sums: &mut [u8], mut scratch: Scratch) {
        let (Average { stage, x, counts_cells, .. }, computed) = (&self.average, self.computed);
        let is_weighted = *stage == Stage::Second;
        let (name, seen) =
            if is_weighted { (Name::Earlier(self.partial()), computed) } else { (Name::X, self.seen[0]) };
        let cells = scratch.take(strip.x.cells() * computed.bytes());
        recast((tile.read(name), seen), (cells, computed), Part::OfSource(&strip.x.within(&tile.regions.x)));
        let pass = &Pass::new(plan, Direction::Forward, &strip.x, &strip.y);
        with_float!(computed, T => {
            let cells = typed::<T>(cells);
            if !is_weighted {
                alpha::weight(cells, plan.inner);
            }
            let is_masked = *counts_cells && !is_weighted;
            let cells = if is_masked { x.missing_in(tile).filled(cells, 0.0, &mut scratch) } else { cells };
            average::sum(pass, cells, typed(sums), scratch);
        })
    }
}

/// Where the cells of a strip lie in those of a tile.
#[derive(Clone, Copy)]
enum Part<'a> {
    OfSource(&'a Region),
    OfTarget(&'a Region),
}

/// Converts a strip's cells. Both sides are bytes and their type, so that this is compiled once.
#[inline(never)]
fn recast((from, from_type): (&[u8], Dtype), (to, to_type): (&mut [u8], Dtype), part: Part) {
    let (Part::OfSource(region) | Part::OfTarget(region)) = part;
    region.for_each_run(&mut |offset, run| {
        let (source, target) = match part {
            Part::OfSource(_) => (offset as usize, run.start),
            Part::OfTarget(_) => (run.start, offset as usize),
        };
        let from = &from[source * from_type.bytes()..][..run.len() * from_type.bytes()];
        let to = &mut to[target * to_type.bytes()..][..run.len() * to_type.bytes()];
        // SAFETY: both slices have these cells.
        unsafe { convert((from.as_ptr(), from_type), (to.as_mut_ptr(), to_type), Meaning::Values, run.len()) }
    });
}

/// The floats in a scratch buffer.
#[inline(always)]
fn typed<T: Float>(bytes: &mut [u8]) -> &mut [T] {
    assert!(bytes.as_ptr().cast::<T>().is_aligned());
    // SAFETY: they are aligned, and any bits make a float.
    unsafe { std::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len() / T::BYTES) }
}
