//! The winners of windows that lack cells.
//!
//! As -Infinity, a missing cell wins only where all that are present are -Infinity too. There the first of those should
//! win, and that is the winner among ones for present cells. With ReLU, a window of zeros then has none.

use super::{Missing, holds, mark_empty_windows};
use crate::dense::ops::argmax::{self, Positions};
use crate::dense::ops::max;
use crate::dense::parts::elementwise::{apply, update_with};
use crate::dense::plan::reducers::Pooled;
use crate::geometry::{Pass, WindowTile};
use crate::runtime::memory::Scratch;
use crate::simd;

/// The scratch buffers that this takes beside those of `argmax`.
pub const BUFFERS: usize = 5;

impl<T: Pooled> Missing<'_, T> {
    /// Corrects what `argmax::with_indices` found among the filled cells. With `marks`, it marks empty windows too.
    pub fn mend_winners(
        &self,
        pass: &Pass,
        [relu, marks]: [bool; 2],
        (x, positions): (&[T], Positions),
        (y, indices): (&mut [T], &mut [i32]),
        mut scratch: Scratch,
    ) {
        let of_nothing = if relu { 0.0 } else { f64::NEG_INFINITY };
        if !holds(y, of_nothing) {
            return;
        }
        let ones = match positions {
            Positions::In(_) => self.presence(x, &mut scratch),
            Positions::Given(given) => {
                let ones = scratch.take(given.len());
                ones.iter_mut().zip(given).for_each(|(one, &index)| *one = T::nearest(u8::from(index >= 0).into()));
                ones
            }
        };
        let (any, firsts) = (scratch.take::<T>(y.len()), scratch.take(y.len()));
        argmax::with_indices(pass, true, (ones, positions), (any, firsts), scratch);
        for ((index, &first), &greatest) in indices.iter_mut().zip(&*firsts).zip(&*y) {
            *index = if greatest.into() == f64::NEG_INFINITY { first } else { *index };
        }
        if let Some(ignore) = self.ignore.filter(|_| marks) {
            mark_empty_windows(ignore.into(), any, y);
        }
    }

    /// Like `argmax::backward`.
    pub fn max_backward(
        &self,
        pass: &Pass,
        relu: bool,
        tile: &WindowTile,
        [x, dy]: [&[T]; 2],
        dx: &mut [T],
        mut scratch: Scratch,
    ) {
        let has_ties =
            !relu && holds(x, f64::NEG_INFINITY) && holds(self.filled(x, 0.0, &mut scratch.lend()), f64::NEG_INFINITY);
        let cells = self.filled(x, f64::NEG_INFINITY, &mut scratch);
        if !has_ties {
            argmax::backward(pass, relu, tile, [cells, dy], dx, scratch.lend());
            return self.clear(x, &tile.dx.within(&tile.x), dx, scratch);
        }
        let (greatest, shares, of_ties) = (scratch.take(dy.len()), scratch.take(dy.len()), scratch.take(dx.len()));
        max::of_floats(pass, false, cells, greatest, scratch.lend());
        let ones = self.presence(x, &mut scratch);
        for (is_tied, cells, to) in [(false, cells, &mut *dx), (true, ones, &mut *of_ties)] {
            let others = simd::splat_i32(-i32::from(is_tied));
            apply(Some(dy), Some(greatest), shares, |dy, greatest| {
                simd::and(dy, simd::xor(T::unequal(greatest, T::constant(f64::NEG_INFINITY)), others))
            });
            argmax::backward(pass, is_tied, tile, [cells, shares], to, scratch.lend());
        }
        update_with(dx, of_ties, T::add);
    }
}
