//! A bag for the mode: a count for each distinct value of a block, under a tree of upper bounds.
//!
//! A *score* is a count, and below it the id with its bits flipped, so the greatest is that of the least of the most
//! frequent values. A node's score is at least that of each leaf under it. A cell that leaves only lowers its leaf, and
//! the bounds above are mended once they are in the way of an answer: at most one path for each cell that left.

use super::{Bag, MISSING, Sorted};
use crate::dense::parts::elementwise::clear;
use crate::order::keys::NAN;
use crate::order::picks::{Pick, Picks};
use crate::runtime::memory::Scratch;

/// The children of node `i` are those from `i * FAN` on. The root, 0, is thus among its own.
const FAN: usize = 8;

const ONCE: u64 = 1 << 32;

pub struct Tally<'a> {
    sorted: Sorted<'a>,
    scores: &'a mut [u64],
    first_leaf: usize,
}

impl<'a> Tally<'a> {
    pub fn new<'s: 'a>(sorted: Sorted<'a>, scratch: &mut Scratch<'s>) -> Self {
        let ids = sorted.places.len();
        let first_leaf = ids / (FAN - 1) + 1;
        let scores = scratch.take(first_leaf * FAN);
        clear(scores);
        for id in 0..ids {
            scores[first_leaf + id] = (!(id as u32)).into();
        }
        Self { sorted, scores, first_leaf }
    }

    fn mode(&mut self) -> Pick {
        let Self { sorted, ref mut scores, first_leaf } = *self;
        if sorted.has_nan && scores[first_leaf] >= ONCE && sorted.key(0) == NAN {
            return Pick::of(NAN);
        }
        while scores[0] >= ONCE {
            let id = !(scores[0] as u32) as usize;
            let mut node = first_leaf + id;
            if scores[node] == scores[0] {
                return Pick::of(sorted.key(id));
            }
            while node > 0 {
                node /= FAN;
                scores[node] = 0;
                scores[node] = scores[node * FAN..][..FAN].iter().fold(0, |best, &score| best.max(score));
            }
        }
        Pick::NOTHING
    }
}

impl Bag for Tally<'_> {
    fn exchange(&mut self, leaving: &[u32], entering: &[u32]) {
        for &id in leaving.iter().filter(|&&id| id != MISSING) {
            self.scores[self.first_leaf + id as usize] -= ONCE;
        }
        for &id in entering.iter().filter(|&&id| id != MISSING) {
            let mut node = self.first_leaf + id as usize;
            let score = self.scores[node] + ONCE;
            while self.scores[node] < score {
                (self.scores[node], node) = (score, node / FAN);
            }
        }
    }

    fn pick(&mut self, picks: &mut Picks, i: usize) {
        picks.set(i, self.mode());
    }
}
