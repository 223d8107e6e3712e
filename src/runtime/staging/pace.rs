//! Decides whether workers help with a job that is mostly the caller's copying.
//!
//! The caller refills slots that a worker has just read. Between cores that share no cache, that is so slow that one
//! thread would finish first. Which cores run the threads can change at any time, so both ways are timed.

use crate::Error;
use std::ops::Range;

/// Fewer tiles than this are over before a worker has made up for its start.
const LEAST_SHARED: usize = 6;
/// The most tiles that are shared before the two ways are compared again.
const LONGEST_TRIAL: usize = 96;
/// Sharing must take less than this part of the time alone, since even the better of two tiles may be a slow one.
const WORTHWHILE: f64 = 0.9;
/// The caller then works alone for this many times what sharing lost, up to so many trials.
const REST_PER_LOSS: f64 = 32.0;
const LONGEST_REST: f64 = 48.0;

#[derive(Default)]
pub struct Pace {
    /// The tiles, of this job and of later ones, that the caller is to do alone.
    resting: usize,
    /// Sharing has just won, so the next trial needs no comparison.
    is_trusted: bool,
}

impl Pace {
    /// Calls `run` on consecutive ranges of `0..tiles`, each with whether workers are to share it.
    #[inline(never)]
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
        while left >= LEAST_SHARED && left > self.resting {
            let trial = left.min(LONGEST_TRIAL);
            if self.resting > 0 {
                time_each(&mut left, std::mem::take(&mut self.resting), false)?;
            } else if std::mem::take(&mut self.is_trusted) {
                time_each(&mut left, trial, true)?;
            } else {
                // The first sample finds its slot outside the cache, and either may be interrupted.
                let sample = trial.div_ceil(48);
                let alone = time_each(&mut left, sample, false)?.min(time_each(&mut left, sample, false)?);
                let loss = time_each(&mut left, trial - 2 * sample, true)? / alone - WORTHWHILE;
                self.is_trusted = loss < 0.0;
                self.resting = ((REST_PER_LOSS * loss).min(LONGEST_REST) * trial as f64) as usize;
            }
        }
        self.resting = self.resting.saturating_sub(left);
        if left > 0 { run(tiles - left..tiles, false) } else { Ok(()) }
    }
}
