//! Missing cells. Each becomes a value that changes no result, so that the ordinary kernels serve, and where it
//! matters the cells that are present are counted by pooling ones.

mod divisors;
mod winners;

use crate::dense::parts::elementwise::{fill, for_each_vector, map, update, update_with};
use crate::dense::plan::reducers::Pooled;
use crate::dtype::Dtype;
use crate::geometry::{Region, Shape};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float};
pub use divisors::list_divisors;
pub use winners::BUFFERS as WINNER_BUFFERS;

/// The scratch buffers that pooling takes beside its own: the counts, the divisors, and two of cells.
pub const FORWARD_BUFFERS: usize = 4;

/// Tells which cells of a tile are missing.
pub struct Missing<'a, T> {
    pub shape: Shape,
    pub ignore: Option<T>,
    pub mask: Option<Mask<'a, T>>,
}

#[derive(Clone, Copy)]
pub struct Mask<'a, T> {
    /// One for each pixel, 0 where it is missing.
    pub flags: &'a [T],
    /// How many planes share one of the mask, and which of them all is the tile's first.
    pub planes: usize,
    pub first_plane: usize,
}

/// Where a method takes the cells `x`, they may be left out unless there is an `ignore`.
impl<T: Pooled> Missing<'_, T> {
    /// The cells, with `neutral` for each that is missing.
    pub fn filled<'x, 's: 'x>(&self, x: &'x [T], neutral: f64, scratch: &mut Scratch<'s>) -> &'x [T] {
        if self.ignore.is_none() && self.mask.is_none() {
            return x;
        }
        let cells = scratch.take(x.len());
        self.choose(x, false, T::nearest(neutral), cells);
        cells
    }

    /// 1 for each cell that is present, and 0 for the others.
    pub fn presence<'s>(&self, x: &[T], scratch: &mut Scratch<'s>) -> &'s [T] {
        let ones = scratch.take(self.shape.iter().product());
        self.choose(x, true, T::default(), ones);
        ones
    }

    /// Writes each cell that is present, or 1 for it, and `absent` for the others.
    #[inline(never)]
    fn choose(&self, x: &[T], as_ones: bool, absent: T, to: &mut [T]) {
        let absents = absent.splat();
        let kept = simd::splat_i32(i32::from(as_ones) - 1);
        let set = simd::xor(simd::and_not(T::constant(1.0), kept), absents);
        let chosen =
            |cells, is_present| simd::xor(simd::and(simd::xor(simd::and(cells, kept), set), is_present), absents);
        match self.ignore {
            Some(ignore) if ignore.into().is_nan() => map(x, to, |cells| chosen(cells, T::equal(cells, cells))),
            Some(ignore) => map(x, to, |cells| chosen(cells, T::unequal(cells, ignore.splat()))),
            None if !as_ones => to.copy_from_slice(x),
            None => fill(to, T::nearest(1.0)),
        }
        let Some(Mask { flags, planes, first_plane }) = self.mask.filter(|_| !to.is_empty()) else { return };
        let [outer, .., inner] = self.shape;
        let pixels = to.len() / outer / inner;
        for (plane, to) in (first_plane % planes..).zip(to.chunks_exact_mut(pixels * inner)) {
            let flags = &flags[plane / planes * pixels..][..pixels];
            if inner == 1 {
                update_with(to, flags, |cells, flags| simd::select(T::equal(flags, simd::zeros()), absents, cells));
                continue;
            }
            for (pixel, _) in to.chunks_exact_mut(inner).zip(flags).filter(|(_, flag)| **flag == T::default()) {
                fill(pixel, absent);
            }
        }
    }

    /// Takes the gradient from each missing cell. `owned` is where `dx` lies among the cells.
    pub fn clear(&self, x: &[T], owned: &Region, dx: &mut [T], mut scratch: Scratch) {
        let ones = self.presence(x, &mut scratch);
        owned.for_each_run(&mut |offset, places| {
            let ones = &ones[offset as usize..][..places.len()];
            update_with(&mut dx[places], ones, |dx, ones| simd::and(dx, T::unequal(ones, simd::zeros())));
        });
    }
}

/// Gives the `ignore` value to each window whose count is 0.
#[inline(never)]
pub fn mark_empty_windows<T: Float>(ignore: f64, counts: &[T], y: &mut [T]) {
    update_with(y, counts, |y, counts| simd::select(T::equal(counts, simd::zeros()), T::constant(ignore), y));
}

/// The value of this type above `value`, or below it at the top of the range.
pub fn next_value(value: f64, dtype: Dtype) -> f64 {
    let (below, above, top) = if dtype.is_integer() {
        (value - 1.0, value + 1.0, dtype.least() + dtype.values() - 1.0)
    } else if dtype == Dtype::Float64 {
        (value.next_down(), value.next_up(), f64::MAX)
    } else {
        ((value as f32).next_down().into(), (value as f32).next_up().into(), f32::MAX.into())
    };
    if value >= top { below } else { above }
}

/// The least and the greatest float of type `computed` that are stored as `value`.
#[inline(never)]
fn stored_as(value: f64, stored: Dtype, computed: Dtype) -> (f64, f64) {
    let (mut low, mut high) = (value, value);
    if stored.is_integer() {
        // Halves go away from zero.
        low = if value > 0.0 { value - 0.5 } else { next_value(value - 0.5, computed) };
        high = if value < 0.0 { value + 0.5 } else { -next_value(-value - 0.5, computed) };
    } else if stored == Dtype::Float32 && computed == Dtype::Float64 && value.is_finite() {
        let rounded = value as f32;
        let halfway = |neighbour: f32| (f64::from(rounded) + f64::from(neighbour)) / 2.0;
        (low, high) = (halfway(rounded.next_down()), halfway(rounded.next_up()));
        low = if low as f32 == rounded { low } else { low.next_up() };
        high = if high as f32 == rounded { high } else { high.next_down() };
    }
    (low, high)
}

/// Moves each result that would be stored as `ignore` to the next value of the type `stored`.
#[inline(never)]
pub fn step_off<T: Float>(ignore: f64, stored: Dtype, y: &mut [T]) {
    if ignore.is_nan() {
        return;
    }
    let (low, high) = stored_as(ignore, stored, if T::BYTES == 8 { Dtype::Float64 } else { Dtype::Float32 });
    let (low, high, next) = (T::constant(low), T::constant(high), T::constant(next_value(ignore, stored)));
    update(y, |cells| simd::select(simd::and(T::at_most(low, cells), T::at_most(cells, high)), next, cells));
}

/// Whether a cell has this value.
#[inline(never)]
pub fn holds<T: Float>(cells: &[T], value: f64) -> bool {
    let (value, mut found) = (T::nearest(value), simd::zeros());
    for_each_vector(cells, |cells| found = simd::or(found, T::equal(cells, value.splat()))).contains(&value)
        || simd::any(found)
}
