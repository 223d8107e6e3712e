//! A bag for quantiles: one bit for each cell of a block, in sorted order.
//!
//! It remembers the word in which it last found a rank, and how many bits are set before that. A step of the window
//! moves the rank by at most the cells that changed, so the next search passes at most that many words that have bits.
//! Levels of summary, each with a bit for each such word of the level below, take it past the empty ones.

use super::{Bag, MISSING, Sorted};
use crate::order::results::Position;
use crate::runtime::memory::Scratch;

const WORD: usize = u64::BITS as usize;

/// Enough for 2^32 ids.
const LEVELS: usize = 6;

pub struct Ranks<'a> {
    sorted: Sorted<'a>,
    q: f64,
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
        words.fill(0);
        Self { sorted, q, words, starts, count: 0, word: 0, before: 0 }
    }

    /// Notes that a word of the lowest level has got its first bit, or lost its last.
    #[inline(always)]
    fn summarise(&mut self, mut place: usize) {
        for start in &self.starts[1..] {
            let (word, bit) = (&mut self.words[start + place / WORD], 1 << (place % WORD));
            *word ^= bit;
            if *word & !bit != 0 {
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

    /// The id of this rank in the bag.
    #[inline(never)]
    fn find(&mut self, rank: usize) -> usize {
        let (mut word, mut before) = (self.word, self.before);
        while before > rank {
            word = self.neighbour(word, false);
            before -= self.words[word].count_ones() as usize;
        }
        while before + self.words[word].count_ones() as usize <= rank {
            before += self.words[word].count_ones() as usize;
            word = self.neighbour(word, true);
        }
        (self.word, self.before) = (word, before);
        word * WORD + nth_bit(self.words[word], rank - before)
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
    fn change(&mut self, ids: &[u32], enter: bool) {
        let (mut count, mut before, pivot) = (0_usize, 0, self.word);
        for &id in ids.iter().filter(|&&id| id != MISSING) {
            let (place, bit) = (id as usize / WORD, 1 << (id as usize % WORD));
            let word = &mut self.words[place];
            *word ^= bit;
            if *word & !bit == 0 {
                self.summarise(place);
            }
            (count, before) = (count + 1, before + usize::from(place < pivot));
        }
        if enter {
            (self.count, self.before) = (self.count + count, self.before + before);
        } else {
            (self.count, self.before) = (self.count - count, self.before - before);
        }
    }

    fn value(&mut self) -> f64 {
        let sorted = self.sorted;
        if self.count == 0 {
            return sorted.order.of_nothing();
        }
        if sorted.has_nan {
            let word = if self.words[0] == 0 { self.neighbour(0, true) } else { 0 };
            if sorted.is_nan(word * WORD + self.words[word].trailing_zeros() as usize) {
                return f64::NAN;
            }
        }
        let position = Position::new(self.q, self.count);
        let low = self.find(position.rank);
        let high = if position.fraction > 0.0 { self.find(position.rank + 1) } else { low };
        sorted.order.between(sorted.key(low), sorted.key(high), position.fraction)
    }
}
