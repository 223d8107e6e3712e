//! The moments of windows that do not overlap, on the loops of `dense/disjoint`.
//!
//! The deviations take two looks at a batch of windows while it is in the cache: one for the means, and one for the
//! differences from them.

use super::moments::{CENTRE_SCALE, Moments, divide, scale, take_off_mean};
use crate::dense::disjoint::batch::Batch;
use crate::dense::disjoint::fold::Fold;
use crate::dense::disjoint::lanes::Lanes;
use crate::dense::disjoint::merge::Merge;
use crate::dense::disjoint::reducer::{Planes, Reducer};
use crate::dense::parts::elementwise::{clear, update_with};
use crate::dtype::Dtype;
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float, Vector};
use std::marker::PhantomData;

/// The planes of `dense/disjoint` that are alive at once.
pub const PLANES: usize = 6;

/// Σd² and Σd in float64, where d is a cell less the seed of its window.
struct Differences<L>(PhantomData<L>);

/// Those of float32 take two vectors, and those of float64 the first alone.
type Wide = [Vector; 2];

#[derive(Clone, Copy)]
struct State {
    seeds: Vector,
    wide_seeds: Wide,
    squares: Wide,
    sums: Wide,
}

#[inline(always)]
fn widened<L: Lanes>(cells: Vector) -> Wide {
    if L::BYTES == 4 { simd::f32_to_f64(cells) } else { [cells, cells] }
}

#[inline(always)]
fn each(a: Wide, b: Wide, f: impl Fn(Vector, Vector) -> Vector) -> Wide {
    [f(a[0], b[0]), f(a[1], b[1])]
}

impl<L: Lanes> Reducer for Differences<L> {
    type Cell = L;
    type State = State;
    const PLANES: &[Merge] = &[Merge::AddF64, Merge::AddF64];
    /// So many round a sum too little to matter.
    const MOST_STEPS: usize = if L::BYTES == 4 { 1 << 14 } else { 1 << 10 };
    const FLIPS: bool = false;
    const IS_SEEDED: bool = true;

    #[inline(always)]
    fn start(seeds: Vector) -> State {
        let zeros = simd::repeat(simd::zeros());
        State { seeds, wide_seeds: widened::<L>(seeds), squares: zeros, sums: zeros }
    }

    #[inline(always)]
    fn step(state: State, cells: Vector, absent: Vector) -> State {
        let cells = simd::xor(simd::and_not(simd::xor(cells, state.seeds), absent), state.seeds);
        let sums = each(widened::<L>(cells), state.wide_seeds, f64::sub);
        Self::join(state, State { squares: each(sums, sums, f64::mul), sums, ..state })
    }

    #[inline(always)]
    fn join(a: State, b: State) -> State {
        State { squares: each(a.squares, b.squares, f64::add), sums: each(a.sums, b.sums, f64::add), ..a }
    }

    #[inline(always)]
    fn spill(State { squares, sums, .. }: State, _: bool, to: &mut impl Planes) {
        to.put(0, 0, squares[0]);
        to.put(1, 0, sums[0]);
        if L::BYTES == 4 {
            to.put(0, 1, squares[1]);
            to.put(1, 1, sums[1]);
        }
    }
}

/// Rounds `seeds` to the float type of the cells, and gives Σd² and Σd around those.
#[inline(never)]
fn differences<'s>(batch: &Batch, dtype: Dtype, seeds: &mut [f64], scratch: &mut Scratch<'s>) -> [&'s mut [f64]; 2] {
    let (fold, given): (&Fold, &[u8]) = if dtype == Dtype::Float64 {
        (&const { Fold::of::<Differences<f64>>() }, bytes_of(seeds))
    } else {
        let narrow = scratch.take::<f32>(seeds.len());
        for (narrow, seed) in narrow.iter_mut().zip(&mut *seeds) {
            *narrow = *seed as f32;
            *seed = (*narrow).into();
        }
        (&const { Fold::of::<Differences<f32>>() }, bytes_of(narrow))
    };
    let [squares, sums, ..] = batch.reduce(fold, 2, simd::zeros(), given, scratch);
    // SAFETY: any bits make a float64.
    unsafe { [&mut squares.align_to_mut().1[..seeds.len()], &mut sums.align_to_mut().1[..seeds.len()]] }
}

fn bytes_of<T: Float>(cells: &[T]) -> &[u8] {
    // SAFETY: a float is bytes.
    unsafe { cells.align_to().1 }
}

/// The batch's part of one of the moments, which is empty if that is.
#[inline(never)]
fn part<'a>(batch: &Batch, moment: &'a mut [f64]) -> &'a mut [f64] {
    moment.get_mut(batch.outputs()).unwrap_or_default()
}

/// Writes the batch's part of the moments; of the counts, only if `counts_cells` or there are sums. The cells are of a
/// float type if squares or deviations are wanted. A sum of float64 may overflow, and then the others may be NaN.
pub fn find_moments(batch: &Batch, dtype: Dtype, counts_cells: bool, moments: &mut Moments, mut scratch: Scratch) {
    let (counts, sums, means) = (part(batch, moments.counts), part(batch, moments.sums), part(batch, moments.means));
    if counts_cells || !sums.is_empty() {
        let mut scratch = scratch.lend();
        let [found_sums, found_counts] = batch.sums(&mut scratch).to_f64(&mut scratch);
        counts.copy_from_slice(found_counts);
        scale(found_sums, 1.0, sums);
        divide(sums, counts, means);
    }
    let squares = part(batch, moments.squares);
    if !squares.is_empty() {
        clear(squares);
        let mut scratch = scratch.lend();
        let [found, _] = differences(batch, dtype, squares, &mut scratch);
        squares.copy_from_slice(found);
    }
    let deviations = part(batch, moments.deviations);
    if !deviations.is_empty() {
        // A mean is rounded, but Σd tells by how much, and is exact for a constant window.
        let seeds = deviations;
        seeds.copy_from_slice(means);
        let [squares, sums] = differences(batch, dtype, seeds, &mut scratch);
        let errors = scratch.take(sums.len());
        divide(sums, counts, errors);
        update_with(seeds, errors, f64::add);
        scale(seeds, CENTRE_SCALE, part(batch, moments.centres));
        take_off_mean(squares, sums, errors, scratch);
        seeds.copy_from_slice(squares);
    }
}
