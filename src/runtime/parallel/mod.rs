//! Runs numbered tasks on the caller and on rayon's workers. The only user of rayon.
//!
//! A page's main thread may not block, and handing it rayon's own iterators would leave it spinning. So the caller
//! posts tasks on a board and takes them like any worker. It waits only for tasks that a worker has begun, and never
//! for a worker to wake.

#[cfg_attr(all(target_arch = "wasm32", not(target_feature = "atomics")), allow(dead_code, reason = "no workers"))]
mod board;
mod throttle;

use crate::Error;
use board::{Board, MAX_TASKS};
pub use board::{MAX_THREADS, Task};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
pub use throttle::{Outcome, Throttle};

/// The time in milliseconds. Only the caller reads it, and only in a pool that has workers.
pub type Clock = fn() -> f64;

/// Tasks whose data only the caller can reach. At most `slots` of them are between `stage` and `drain` at a time.
pub struct Stream<'a> {
    pub slots: usize,
    pub stage: &'a dyn Fn(usize),
    /// Called in order.
    pub drain: &'a dyn Fn(usize) -> Result<(), Error>,
}

impl Stream<'_> {
    pub const MAX_SLOTS: usize = 32;
}

/// The caller's side of an open board, which keeps count of its work and its waits.
struct Caller<'a> {
    board: &'a Board,
    clock: Clock,
    outcome: Outcome,
}

impl Caller<'_> {
    fn work(&mut self) -> bool {
        // A worker that shares this core never seems busy from here, however many tasks it does.
        self.outcome.overlapped += usize::from(self.board.is_busy());
        let has_worked = self.board.work(0);
        self.outcome.own_tasks += usize::from(has_worked);
        has_worked
    }

    fn wait_while(&mut self, is_waiting: &dyn Fn() -> bool) {
        let start = (self.clock)();
        while is_waiting() {}
        let waited = (self.clock)() - start;
        self.outcome.waited += waited;
        self.outcome.longest_wait = self.outcome.longest_wait.max(waited);
    }
}

/// The caller and its workers.
pub struct Team {
    board: Arc<Board>,
    pub threads: usize,
    /// The workers that have been given a seat.
    hired: usize,
    throttle: Throttle,
    pub clock: Clock,
}

impl Team {
    /// Rayon's global pool must have `threads - 1` workers, which serve this team alone from its first shared task on.
    pub fn new(threads: usize, clock: Clock) -> Self {
        let threads = threads.clamp(1, MAX_THREADS);
        #[cfg(target_arch = "wasm32")]
        super::heap::set_aside_for(threads);
        Self { board: Arc::new(Board::new()), threads, hired: 0, throttle: Throttle::default(), clock }
    }

    pub fn done_by_workers(&self) -> u64 {
        self.board.done_by_workers.load(SeqCst)
    }

    /// How many threads should share work now, of at most `wanted`.
    pub fn seats(&mut self, wanted: usize) -> usize {
        match wanted.min(self.threads) {
            ..=1 => 1,
            wanted => self.throttle.allow(wanted, (self.clock)()),
        }
    }

    /// Each worker gets one job of rayon's, for good. A job for each call would wake more threads than it needs, and
    /// take locks that the caller cannot wait for.
    fn hire(&mut self) {
        while self.hired + 1 < self.threads {
            self.hired += 1;
            #[cfg(any(not(target_arch = "wasm32"), target_feature = "atomics"))]
            rayon::spawn({
                let (board, seat) = (Arc::clone(&self.board), self.hired);
                move || {
                    board.serve(seat);
                    // A trap is the only way out of rayon's global pool, and browsers are slow to end a thread that waits.
                    #[cfg(target_arch = "wasm32")]
                    std::process::abort();
                }
            });
        }
    }

    /// Ends the workers' service. In wasm it ends their threads.
    pub fn retire(&mut self) {
        self.board.retire();
        self.hire();
    }

    /// A worker that traps must add one to this word, or the caller would wait for its task for ever.
    pub fn lost_flag(&self) -> *mut u32 {
        self.board.lost.as_ptr()
    }

    /// Runs tasks `0..count` on up to `seats` threads.
    pub fn for_each(&mut self, count: usize, seats: usize, task: &Task) -> Result<(), Error> {
        if seats == 1 || count == 0 {
            (0..count).for_each(|number| task(number, 0));
            return Ok(());
        }
        // The caller keeps the first task, so that it has one by which to judge its wait.
        self.with_open_board(count, 1..count, seats, task, &mut |caller| {
            task(0, 0);
            caller.outcome.own_tasks = 1;
            while !caller.board.has_lost_a_worker() && caller.work() {}
            Ok(())
        })
    }

    /// Like `for_each`, while the caller copies data in and out, so that copying overlaps computing.
    pub fn stream(&mut self, count: usize, seats: usize, task: &Task, stream: Stream) -> Result<(), Error> {
        if seats == 1 {
            return (0..count).try_for_each(|number| {
                (stream.stage)(number);
                task(number, 0);
                (stream.drain)(number)
            });
        }
        let ready = [const { AtomicBool::new(false) }; Stream::MAX_SLOTS];
        let ready = &ready[..stream.slots];
        let task_then_signal = |number: usize, seat| {
            task(number, seat);
            ready[number % ready.len()].store(true, SeqCst);
        };
        self.with_open_board(count, 0..0, seats, &task_then_signal, &mut |caller| {
            let (board, mut staged, mut drained) = (caller.board, 0, 0);
            while drained < count && !board.has_lost_a_worker() {
                let oldest = &ready[drained % ready.len()];
                if staged < count && staged - drained < ready.len() {
                    (stream.stage)(staged);
                    staged += 1;
                    board.post();
                } else if oldest.swap(false, SeqCst) {
                    (stream.drain)(drained)?;
                    drained += 1;
                } else if !caller.work() {
                    caller.wait_while(&|| !oldest.load(SeqCst) && !board.has_lost_a_worker());
                }
            }
            // What workers did ran beside the caller's copying.
            caller.outcome.overlapped = count - caller.outcome.own_tasks;
            Ok(())
        })
    }

    /// Of `tasks`, those that `open` lacks are left to `feed`. Any that have not begun when it returns are dropped,
    /// and the others are waited for.
    fn with_open_board(
        &mut self,
        tasks: usize,
        open: Range<usize>,
        seats: usize,
        task: &Task,
        feed: &mut dyn FnMut(&mut Caller) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if tasks > MAX_TASKS {
            return Err(Error::OutOfMemory);
        }
        self.hire();
        let (board, clock, start) = (&*self.board, self.clock, (self.clock)());
        let woke_a_worker = board.is_asleep(1);
        let mut caller =
            Caller { board, clock, outcome: Outcome { seats, tasks, woke_a_worker, ..Outcome::default() } };
        // SAFETY: each call closes the board, and waits until it is not busy.
        unsafe { board.open(task, open, seats) };
        let result = feed(&mut caller);
        board.close();
        caller.wait_while(&|| board.is_busy());
        let end = clock();
        self.throttle.record(&Outcome { elapsed: end - start, ..caller.outcome }, end);
        if board.has_lost_a_worker() { Err(Error::WorkerLost) } else { result }
    }
}

/// A wasm instance never drops its team.
#[cfg(not(target_arch = "wasm32"))]
impl Drop for Team {
    fn drop(&mut self) {
        self.board.retire();
    }
}
