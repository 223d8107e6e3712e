//! Uses fewer workers while the machine has no cores for them.
//!
//! A worker that loses its core in the middle of a task holds up the call for a whole time slice, and the caller can
//! neither take that task over nor, on a page's main thread, give its own core away. A worker that only takes turns
//! with the caller on one core costs the time of waking it. Times are in milliseconds.

/// A wait that is this much longer than two of the caller's own tasks means that a worker was not running.
const STALL: f64 = 0.3;
/// How much of the time that workers have saved may be lost again before the caller works alone.
const MOST_CREDIT: f64 = 10.0;
/// What the caller loses when it wakes a worker, with two switches of its core.
const WAKING: f64 = 0.02;
/// Workers that come back may lose this much, since the first calls only wake them.
const FRESH_CREDIT: f64 = 0.25;
/// Workers come back after this many times the loss that they caused, which bounds its share of all time.
const REST_PER_LOSS: f64 = 24.0;
const LONGEST_REST: f64 = 1000.0;

/// How a run that was shared with workers went.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub seats: usize,
    pub tasks: usize,
    /// Those of the tasks that the caller did.
    pub own_tasks: usize,
    /// Those that are known to have run beside another thread's work.
    pub overlapped: usize,
    pub woke_a_worker: bool,
    pub elapsed: f64,
    /// The part of `elapsed` in which the caller could only wait.
    pub waited: f64,
    pub longest_wait: f64,
}

pub struct Throttle {
    /// The most threads for now. It doubles after each `rest`.
    seats: usize,
    rest: f64,
    rests_until: f64,
    credit: f64,
}

impl Default for Throttle {
    fn default() -> Self {
        Self { seats: usize::MAX, rest: 0.0, rests_until: 0.0, credit: MOST_CREDIT / 2.0 }
    }
}

impl Throttle {
    pub fn allow(&mut self, wanted: usize, now: f64) -> usize {
        while self.seats < wanted && now >= self.rests_until {
            self.seats *= 2;
            self.rests_until += self.rest;
        }
        wanted.min(self.seats)
    }

    pub fn record(&mut self, outcome: &Outcome, now: f64) {
        let Outcome { seats, tasks, own_tasks, overlapped, woke_a_worker, elapsed, waited, longest_wait } = *outcome;
        let worked = elapsed - waited;
        let saved = worked * overlapped as f64 / tasks as f64;
        let lost = waited + if woke_a_worker { WAKING } else { 0.0 };
        self.credit = (self.credit + saved - lost).min(MOST_CREDIT);
        let has_stalled = longest_wait > STALL + 2.0 * worked / own_tasks.max(1) as f64;
        if self.credit < 0.0 || (has_stalled && seats > 2) {
            self.seats = seats.div_ceil(2);
            self.rest = (REST_PER_LOSS * (lost + FRESH_CREDIT)).min(LONGEST_REST);
            self.rests_until = now + self.rest;
            self.credit = self.credit.max(FRESH_CREDIT);
        }
    }
}
