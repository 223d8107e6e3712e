//! The moments of windows that do not overlap, on the loops of `dense/disjoint`.
//!
//! The deviations take two looks at a batch of windows while it is in the cache: one for the means, and one for the
//! differences from them.

use super::moments::{CENTRE_SCALE, Moments, divide, products, scale, take_off_mean};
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
pub const PLANES: usize = 7;

/// Σd² in float64, where d is a cell less the seed of its window. For cells of float64 it also keeps Σd.
struct Differences<L>(PhantomData<L>);

#[derive(Clone, Copy)]
struct State {
    seeds: Vector,
    /// Σd² of the low and of the high lanes of float32, or else Σd² and Σd.
    sums: [Vector; 2],
    /// Those of float32, as float64.
    wide_seeds: [Vector; 2],
}

impl<L: Lanes> Reducer for Differences<L> {
    type Cell = L;
    type State = State;
    const PLANES: &[Merge] = if L::BYTES == 4 { &[Merge::AddF64] } else { &[Merge::AddF64; 2] };
    /// So many round a sum too little to matter.
    const MOST_STEPS: usize = if L::BYTES == 4 { 1 << 14 } else { 1 << 10 };
    const FLIPS: bool = false;
    const IS_SEEDED: bool = true;

    #[inline(always)]
    fn start(seeds: Vector) -> State {
        State { seeds, sums: simd::repeat(simd::zeros()), wide_seeds: simd::f32_to_f64(seeds) }
    }

    #[inline(always)]
    fn step(state: State, cells: Vector, absent: Vector) -> State {
        let sums = if L::BYTES == 4 {
            let present = simd::xor(simd::and_not(simd::xor(cells, state.seeds), absent), state.seeds);
            let [low, high] = simd::f32_to_f64(present);
            let (low, high) = (f64::sub(low, state.wide_seeds[0]), f64::sub(high, state.wide_seeds[1]));
            [f64::mul(low, low), f64::mul(high, high)]
        } else {
            let difference = simd::and_not(f64::sub(cells, state.seeds), absent);
            [f64::mul(difference, difference), difference]
        };
        Self::join(state, State { sums, ..state })
    }

    #[inline(always)]
    fn join(a: State, b: State) -> State {
        State { sums: [f64::add(a.sums[0], b.sums[0]), f64::add(a.sums[1], b.sums[1])], ..a }
    }

    #[inline(always)]
    fn spill(State { sums, .. }: State, _: u8, to: &mut impl Planes) {
        to.put(0, 0, sums[0]);
        if L::BYTES == 4 { to.put(0, 1, sums[1]) } else { to.put(1, 0, sums[1]) }
    }
}

/// Rounds `seeds` to the float type of the cells, and gives Σd² around those, and Σd if the cells are float64.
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
    let (squares, sums) = unsafe { (squares.align_to_mut().1, sums.align_to_mut().1) };
    [&mut squares[..seeds.len()], sums.get_mut(..seeds.len()).unwrap_or_default()]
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
        let (seeds, errors) = (scratch.take(means.len()), scratch.take(means.len()));
        scale(means, 1.0, seeds);
        let [squares, sums] = differences(batch, dtype, seeds, &mut scratch);
        // How far each seed is from the true mean, which is exact for a constant window.
        if sums.is_empty() {
            scale(means, 1.0, errors);
            add(seeds, -1.0, errors);
        } else {
            divide(sums, counts, errors);
        }
        add(errors, 1.0, seeds);
        scale(seeds, CENTRE_SCALE, part(batch, moments.centres));
        scale(squares, 1.0, deviations);
        take_off_mean(deviations, products(errors, counts, &mut scratch), errors, scratch);
    }
}

/// Adds `from` times `factor` to `to`.
#[inline(never)]
fn add(from: &[f64], factor: f64, to: &mut [f64]) {
    update_with(to, from, |to, from| f64::add(to, f64::mul(from, f64::constant(factor))));
}
