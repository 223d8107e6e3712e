//! A bag for quantiles: one bit for each cell of a block, in sorted order.
//!
//! It remembers the word in which it last found a rank, and how many bits are set before that. A step of the window
//! moves the rank by at most the cells that changed, so the next search passes at most that many words that have bits.
//! Levels of summary, each with a bit for each such word of the level below, take it past the empty ones.

use super::{Bag, Sorted};
use crate::dense::parts::elementwise::clear;
use crate::order::keys::NAN;
use crate::order::picks::{Pick, Picks, Quantile};
use crate::runtime::memory::Scratch;

const WORD: usize = u64::BITS as usize;

/// Enough for 2^32 ids.
const LEVELS: usize = 6;

pub struct Ranks<'a> {
    sorted: Sorted<'a>,
    quantile: Quantile,
    /// All levels, the lowest first.
    words: &'a mut [u64],
    /// Where each level starts in `words`.
    starts: [usize; LEVELS],
    count: usize,
    word: usize,
    before: usize,
}

impl<'a> Ranks<'a> {
    pub fn new<'s: 'a>(sorted: Sorted<'a>, q: f64, scratch: &mut Scratch<'s>) -> Self {
        let (mut starts, mut total, mut len) = ([0; LEVELS], 0, sorted.places.len());
        for start in &mut starts {
            len = len / WORD + 1;
            (*start, total) = (total, total + len);
        }
        let words = scratch.take(total);
        clear(words);
        Self { sorted, quantile: Quantile::new(q), words, starts, count: 0, word: 0, before: 0 }
    }

    /// Flips the bits of these ids. Returns how many there were, and how many of them lie before `word`.
    #[inline(always)]
    fn flip(&mut self, ids: &[u32]) -> (usize, usize) {
        let (mut missing, mut before, pivot) = (0, 0, self.word);
        for &id in ids {
            let (place, bit) = (id as usize / WORD, 1 << (id as usize % WORD));
            // `MISSING` lies past the end.
            let Some(word) = self.words.get_mut(place) else {
                missing += 1;
                continue;
            };
            *word ^= bit;
            before += usize::from(place < pivot);
            if *word | bit == bit {
                self.summarise(place);
            }
        }
        (ids.len() - missing, before)
    }

    /// Notes that a word of the lowest level has got its first bit, or lost its last.
    #[inline(always)]
    fn summarise(&mut self, mut place: usize) {
        for start in &self.starts[1..] {
            let (word, bit) = (&mut self.words[start + place / WORD], 1 << (place % WORD));
            *word ^= bit;
            if *word | bit != bit {
                return;
            }
            place /= WORD;
        }
    }

    /// The nearest word of the lowest level after this one, or else before it, that has a bit. There must be one.
    #[inline(never)]
    fn neighbour(&self, mut place: usize, is_after: bool) -> usize {
        let nearest = |bits: u64| if is_after { bits.trailing_zeros() } else { bits.ilog2() } as usize;
        let mut level = 1;
        let mut bits = loop {
            let side = if is_after { !1 << (place % WORD) } else { !(!0 << (place % WORD)) };
            place /= WORD;
            match self.words[self.starts[level] + place] & side {
                0 => level += 1,
                bits => break bits,
            }
        };
        loop {
            (place, level) = (place * WORD + nearest(bits), level - 1);
            if level == 0 {
                return place;
            }
            bits = self.words[self.starts[level] + place];
        }
    }

    fn least_key(&self) -> u64 {
        let word = if self.words[0] == 0 { self.neighbour(0, true) } else { 0 };
        self.sorted.key(word * WORD + self.words[word].trailing_zeros() as usize)
    }

    /// The key of this rank in the bag.
    #[inline(never)]
    fn find(&mut self, rank: usize) -> u64 {
        let (mut word, mut before) = (self.word, self.before);
        loop {
            let ones = self.words[word].count_ones() as usize;
            if rank.wrapping_sub(before) < ones {
                (self.word, self.before) = (word, before);
                return self.sorted.key(word * WORD + nth_bit(self.words[word], rank - before));
            }
            let is_after = rank >= before;
            let next = if is_after { word + 1 } else { word - 1 };
            word = if self.words[next] != 0 { next } else { self.neighbour(word, is_after) };
            before = if is_after { before + ones } else { before - self.words[word].count_ones() as usize };
        }
    }
}

/// The place of the set bit that has `n` others below it.
#[inline(always)]
fn nth_bit(bits: u64, n: usize) -> usize {
    let mut place = 0;
    // Written out, so that it has no branch.
    let mut halve = |half: usize| {
        let below = (bits & !(!0 << (place + half))).count_ones() as usize;
        place += half * usize::from(below <= n);
    };
    halve(32);
    halve(16);
    halve(8);
    halve(4);
    halve(2);
    halve(1);
    place
}

impl Bag for Ranks<'_> {
    fn exchange(&mut self, leaving: &[u32], entering: &[u32]) {
        let (left, left_before) = self.flip(leaving);
        let (entered, entered_before) = self.flip(entering);
        (self.count, self.before) = (self.count + entered - left, self.before + entered_before - left_before);
    }

    fn pick(&mut self, picks: &mut Picks, i: usize) {
        let pick = if self.count == 0 {
            Pick::NOTHING
        } else if self.sorted.has_nan && self.least_key() == NAN {
            Pick::of(NAN)
        } else {
            let position = self.quantile.among(self.count);
            let low = self.find(position.rank);
            position.between([low, if position.fraction > 0.0 { self.find(position.rank + 1) } else { low }])
        };
        picks.set(i, pick);
    }
}
