//! Runs numbered tasks on the caller and on rayon's workers. The only user of rayon.
//!
//! A page's main thread may not block, and handing it rayon's own iterators would leave it spinning. So the caller
//! posts tasks on a board and takes them like any worker. It waits only for tasks that a worker has begun, and never
//! for a worker to wake.

use crate::Error;
use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};

pub const MAX_THREADS: usize = 64;

/// Called with the task's number and a seat: a number below `seats` that no other running task has.
pub type Task<'a> = dyn Fn(usize, usize) + Sync + 'a;

/// How long a worker looks for the next call before it sleeps: about as long as waking it would take.
const IDLE_POLLS: u32 = 100_000;

/// The open tasks `next..end`, how many threads may take them, and how many workers are in one. They are one word,
/// so that they change together.
#[derive(Clone, Copy)]
struct Queue(u64);

impl Queue {
    const BITS: u32 = 25;
    const MAX_TASKS: usize = (1 << Self::BITS) - 1;
    const ONE_RUNNING: u64 = 1 << 57;

    fn empty(seats: usize) -> Self {
        Self((seats as u64) << (2 * Self::BITS))
    }

    fn next(self) -> usize {
        self.0 as usize & Self::MAX_TASKS
    }

    fn end(self) -> usize {
        (self.0 >> Self::BITS) as usize & Self::MAX_TASKS
    }

    fn seats(self) -> usize {
        ((self.0 % Self::ONE_RUNNING) >> (2 * Self::BITS)) as usize
    }

    fn running(self) -> u32 {
        (self.0 / Self::ONE_RUNNING) as u32
    }

    fn has_open_tasks(self) -> bool {
        self.next() < self.end()
    }
}

struct Board {
    queue: AtomicU64,
    task: UnsafeCell<Option<*const Task<'static>>>,
    awake: AtomicUsize,
    done_by_workers: AtomicU64,
    /// How many workers have trapped. The JavaScript of each adds one.
    lost: AtomicU32,
    retired: AtomicBool,
}

// SAFETY: `task` is written only while the queue is closed and no task runs, and read only after claiming a task.
unsafe impl Sync for Board {}
// SAFETY: the task behind the pointer is `Sync`.
unsafe impl Send for Board {}

impl Board {
    fn queue(&self) -> Queue {
        Queue(self.queue.load(SeqCst))
    }

    fn post(&self, tasks: usize) {
        self.queue.fetch_add((tasks as u64) << Queue::BITS, SeqCst);
    }

    /// Runs one open task, if there is any.
    fn work(&self, seat: usize) {
        let running = if seat > 0 { Queue::ONE_RUNNING } else { 0 };
        let claim = |word| (Queue(word).has_open_tasks() && seat < Queue(word).seats()).then_some(word + running + 1);
        let Ok(claimed) = self.queue.fetch_update(SeqCst, SeqCst, claim) else { return };
        // SAFETY: the caller keeps the task alive and in place until it has closed the board.
        if let Some(task) = unsafe { (*self.task.get()).map(|task| &*task) } {
            task(Queue(claimed).next(), seat);
        }
        if seat > 0 {
            self.done_by_workers.fetch_add(1, SeqCst);
            self.queue.fetch_sub(running, SeqCst);
        }
    }

    /// Withdraws the open tasks, and waits for those that have begun, but for any whose worker has trapped.
    fn close(&self) {
        self.queue.fetch_and(!(Queue::ONE_RUNNING - 1), SeqCst);
        while self.queue().running() > self.lost.load(SeqCst) {}
    }

    /// Starts one more worker, unless all are at work. Each wakes the next, which spares the caller that time.
    fn wake(self: &Arc<Self>, workers: usize) {
        if self.awake.fetch_update(SeqCst, SeqCst, |awake| (awake < workers).then_some(awake + 1)).is_ok() {
            let board = Arc::clone(self);
            spawn(move |seat| {
                board.wake(workers);
                board.serve(seat);
                if board.retired.load(SeqCst) {
                    std::process::abort();
                }
            });
        }
    }

    fn serve(&self, seat: usize) {
        let is_wanted = || seat < self.queue().seats() && self.lost.load(SeqCst) == 0;
        loop {
            let mut idle_polls = 0;
            while idle_polls < IDLE_POLLS {
                if is_wanted() {
                    self.work(seat);
                    idle_polls = 0;
                }
                idle_polls += 1;
            }
            self.awake.fetch_sub(1, SeqCst);
            // A call that began just now has counted on this worker.
            if !is_wanted() {
                return;
            }
            self.awake.fetch_add(1, SeqCst);
        }
    }
}

#[cfg(any(not(target_arch = "wasm32"), target_feature = "atomics"))]
fn spawn(serve: impl FnOnce(usize) + Send + 'static) {
    rayon::spawn(|| serve(rayon::current_thread_index().map_or(MAX_THREADS, |index| index + 1)));
}

/// This build has no workers, so the caller does every task.
#[cfg(not(any(not(target_arch = "wasm32"), target_feature = "atomics")))]
fn spawn(_: impl FnOnce(usize)) {}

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

/// The caller and its workers.
pub struct Team {
    board: Arc<Board>,
    pub threads: usize,
}

impl Team {
    /// Rayon's global pool must have `threads - 1` workers.
    pub fn new(threads: usize) -> Self {
        let board = Board {
            queue: AtomicU64::new(0),
            task: UnsafeCell::new(None),
            awake: AtomicUsize::new(0),
            done_by_workers: AtomicU64::new(0),
            lost: AtomicU32::new(0),
            retired: AtomicBool::new(false),
        };
        Self { board: Arc::new(board), threads: threads.clamp(1, MAX_THREADS) }
    }

    pub fn done_by_workers(&self) -> u64 {
        self.board.done_by_workers.load(SeqCst)
    }

    /// Makes each worker trap, the only way out of rayon's global pool. Browsers are slow to end one that waits.
    #[cfg(target_arch = "wasm32")]
    pub fn retire(&self) {
        self.board.retired.store(true, SeqCst);
        self.board.wake(self.threads - 1);
    }

    /// A worker that traps must add one to this word, or the caller would wait for its task for ever.
    pub fn lost_flag(&self) -> *mut u32 {
        self.board.lost.as_ptr()
    }

    /// Waits until no worker is in a task. After an exception has unwound a call, this must come before its stack
    /// frames or its memory are used again.
    pub fn close(&self) {
        self.board.close();
    }

    /// Runs tasks `0..count` on up to `seats` threads.
    pub fn for_each(&mut self, count: usize, seats: usize, task: &Task) -> Result<(), Error> {
        if seats == 1 {
            (0..count).for_each(|number| task(number, 0));
            return Ok(());
        }
        self.with_open_board(count, seats, task, &mut |board| {
            board.post(count);
            while board.queue().has_open_tasks() && board.lost.load(SeqCst) == 0 {
                board.work(0);
            }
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
        self.with_open_board(count, seats, &task_then_signal, &mut |board| {
            let (mut staged, mut drained) = (0, 0);
            while drained < count && board.lost.load(SeqCst) == 0 {
                if staged < count && staged - drained < ready.len() {
                    (stream.stage)(staged);
                    staged += 1;
                    board.post(1);
                } else if ready[drained % ready.len()].load(SeqCst) {
                    ready[drained % ready.len()].store(false, SeqCst);
                    (stream.drain)(drained)?;
                    drained += 1;
                } else {
                    board.work(0);
                }
            }
            Ok(())
        })
    }

    /// `feed` posts tasks. Those that have not begun when it returns are dropped, and the others are waited for.
    fn with_open_board(
        &mut self,
        count: usize,
        seats: usize,
        task: &Task,
        feed: &mut dyn FnMut(&Board) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if count > Queue::MAX_TASKS {
            return Err(Error::OutOfMemory);
        }
        let board = &self.board;
        debug_assert!(board.queue().0 == 0, "the last call was not closed");
        // SAFETY: the queue is closed, so no worker reads the task. `close` makes the task outlive its uses.
        unsafe { *board.task.get() = Some(std::mem::transmute::<*const Task, *const Task<'static>>(task)) };
        board.queue.store(Queue::empty(seats).0, SeqCst);
        board.wake(self.threads - 1);

        let result = feed(board);
        board.close();
        if board.lost.load(SeqCst) == 0 { result } else { Err(Error::WorkerLost) }
    }
}
