//! Max pooling with indices, and its gradient.
//!
//! Each cell gets a label, and a window's winner brings its label along. For indices the label is the cell's spatial
//! position. For the gradient it is the cell's place in the tile of dx, or none if another tile owns the cell.

use super::max::{may_hold_nan, nan_mask, rectify};
use super::scatter::{OnCollision, scatter};
use crate::dense::parts::elementwise::{fill, update_with};
use crate::dense::parts::gradient::MaxGradient;
use crate::dense::parts::reducer::NO_WINNER;
use crate::dense::plan::passes::reduce_labelled;
use crate::dense::plan::reducers::Pooled;
use crate::dense::plan::select::max_gradient;
use crate::geometry::{Pass, Region, WindowTile};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float};

pub const BUFFERS: usize = 6;

/// Where the indices of a tile's cells come from.
#[derive(Clone, Copy)]
pub enum Positions<'a> {
    /// The cells lie in this region of the input.
    In(&'a Region),
    /// The cells are winners of an earlier pass, at these indices.
    Given(&'a [i32]),
}

pub fn with_indices<T: Pooled>(
    pass: &Pass,
    relu: bool,
    (x, positions): (&[T], Positions),
    (y, indices): (&mut [T], &mut [i32]),
    mut scratch: Scratch,
) {
    let labels = scratch.take::<T>(x.len());
    match positions {
        Positions::In(region) => label_positions(labels, region),
        Positions::Given(given) => {
            labels.iter_mut().zip(given).for_each(|(label, &index)| *label = T::from_label(index))
        }
    }
    let winners = scratch.take::<T>(y.len());
    find_winners(pass, relu, [x, labels], [y, winners], scratch);
    indices.copy_from_slice(packed_labels(winners));
    if relu {
        rectify(y);
    }
}

/// `pass` goes forward, from the tile's x to its y.
pub fn backward<T: Pooled>(
    pass: &Pass,
    relu: bool,
    tile: &WindowTile,
    [x, dy]: [&[T]; 2],
    dx: &mut [T],
    mut scratch: Scratch,
) {
    if max_gradient(&MaxGradient { pass, tile, relu, x, dy }, dx, scratch.lend()) {
        return;
    }
    let (places, mode) =
        (scratch.take::<T>(dy.len()), OnCollision::for_gradient(pass.views.each_ref().map(|view| view.axis), T::WIDTH));
    let mut lent = scratch.lend();
    let (labels, greatest) = (lent.take::<T>(x.len()), lent.take::<T>(dy.len()));
    label_places(labels, &tile.x, &tile.dx);
    find_winners(pass, relu, [x, labels], [greatest, places], lent);
    scatter((dy, packed_labels(places)), 1, 0..dx.len(), mode, dx, scratch);
}

/// Moves the labels together, if their cells are wider than they are.
fn packed_labels<T: Float>(labels: &mut [T]) -> &[i32] {
    let len = labels.len();
    // SAFETY: any bits make an `i32`, and floats are at least as aligned.
    let words = unsafe { labels.align_to_mut::<i32>().1 };
    if T::BYTES == 8 {
        (0..len).for_each(|i| words[i] = words[2 * i]);
    }
    &words[..len]
}

fn find_winners<T: Pooled>(
    pass: &Pass,
    relu: bool,
    cells: [&[T]; 2],
    [y, winners]: [&mut [T]; 2],
    mut scratch: Scratch,
) {
    reduce_labelled(T::ARG_MAX, pass, cells, [y, winners], scratch.lend());
    if may_hold_nan(cells[0]) {
        // In a mask of the NaNs, the first of each window wins.
        let (mask, hits, first_nans) = (nan_mask(cells[0], &mut scratch), scratch.take(y.len()), scratch.take(y.len()));
        reduce_labelled(T::ARG_MAX, pass, [mask, cells[1]], [hits, first_nans], scratch);
        for i in (0..y.len()).filter(|&i| hits[i] > T::default()) {
            (y[i], winners[i]) = (T::nearest(f64::NAN), first_nans[i]);
        }
    }
    if relu {
        let none = T::from_label(NO_WINNER).splat();
        update_with(winners, y, |winner, greatest| simd::select(T::at_most(greatest, simd::zeros()), none, winner));
    }
}

fn label_positions<T: Float>(labels: &mut [T], region: &Region) {
    let inner = region.size[4];
    let mut plane = *region;
    for dimension in [0, 4] {
        (plane.shape[dimension], plane.start[dimension], plane.size[dimension]) = (1, 0, 1);
    }
    for labels in labels.chunks_exact_mut((plane.cells() * inner).max(1)) {
        plane.for_each_run(&mut |first, pixels| {
            let run = &mut labels[pixels.start * inner..pixels.end * inner];
            if inner == 1 {
                return count_from(run, first as i32);
            }
            run.chunks_exact_mut(inner)
                .zip(first as i32..)
                .for_each(|(pixel, position)| fill(pixel, T::from_label(position)));
        });
    }
}

fn label_places<T: Float>(labels: &mut [T], region: &Region, owned: &Region) {
    let (none, mut reached) = (T::from_label(NO_WINNER), 0);
    owned.within(region).for_each_run(&mut |offset, places| {
        let start = offset as usize;
        fill(&mut labels[reached..start], none);
        reached = start + places.len();
        count_from(&mut labels[start..reached], places.start as i32)
    });
    fill(&mut labels[reached..], none);
}

fn count_from<T: Float>(labels: &mut [T], first: i32) {
    let whole = labels.len() - labels.len() % T::LANES;
    let (vectors, rest) = labels.split_at_mut(whole);
    let ramp = [0, 1, 2, 3].map(T::from_label);
    // SAFETY: four floats are at least a vector.
    let mut next = simd::add_i32(unsafe { simd::load(ramp.as_ptr()) }, T::from_label(first).splat());
    for vector in vectors.chunks_exact_mut(T::LANES) {
        // SAFETY: the chunk is a vector long.
        unsafe { simd::store(vector.as_mut_ptr(), next) };
        next = simd::add_i32(next, T::from_label(T::LANES as i32).splat());
    }
    rest.iter_mut().enumerate().for_each(|(i, label)| *label = T::from_label(first + (whole + i) as i32));
}
