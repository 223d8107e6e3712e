//! Decides whether workers help with a job that is mostly the caller's copying.
//!
//! The caller refills slots that a worker has just read. Between cores that share no cache, that is so slow that one
//! thread would finish first. Which cores run the threads can change at any time, so both ways are timed.

use crate::Error;
use std::ops::Range;

/// Fewer tiles than this are over before a worker has made up for its start.
const LEAST_SHARED: usize = 4;
/// The most tiles that are shared before the two ways are compared again.
const LONGEST_TRIAL: usize = 96;
/// Where sharing keeps losing, it gets one tile in two to this power.
const MOST_DOUBLINGS: u32 = 4;

#[derive(Default)]
pub struct Pace {
    /// The tiles, of this job and of later ones, that the caller is to do alone.
    resting: usize,
    losses_in_a_row: u32,
}

impl Pace {
    /// Calls `run` on consecutive ranges of `0..tiles`, each with whether workers are to share it.
    pub fn run(
        &mut self,
        tiles: usize,
        now: &dyn Fn() -> f64,
        run: &mut dyn FnMut(Range<usize>, bool) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut left = tiles;
        let mut time_each = |left: &mut usize, count: usize, is_shared| {
            let (first, start) = (tiles - *left, now());
            *left -= count;
            run(first..first + count, is_shared).map(|()| (now() - start) / count as f64)
        };
        while left > 0 {
            if self.resting > 0 || left < LEAST_SHARED {
                let count = if left < LEAST_SHARED { left } else { self.resting.min(left) };
                self.resting = self.resting.saturating_sub(count);
                time_each(&mut left, count, false)?;
                continue;
            }
            let trial = left.min(LONGEST_TRIAL);
            let sample = trial.div_ceil(32);
            if time_each(&mut left, sample, false)? < time_each(&mut left, trial - sample, true)? {
                self.resting = trial << self.losses_in_a_row;
                self.losses_in_a_row = (self.losses_in_a_row + 1).min(MOST_DOUBLINGS);
            } else {
                self.losses_in_a_row = 0;
            }
        }
        Ok(())
    }
}
