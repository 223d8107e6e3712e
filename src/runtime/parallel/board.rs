//! What the caller and its workers share: a queue of numbered tasks, and who is asleep. Nothing here takes a lock.

use std::cell::UnsafeCell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::thread::{self, Thread};

pub const MAX_THREADS: usize = 64;
pub const MAX_TASKS: usize = (1 << Queue::BITS) - 1;

/// Called with the task's number and a seat: a number below `seats` that no other running task has.
pub type Task<'a> = dyn Fn(usize, usize) + Sync + 'a;

/// How long a worker looks for a task before it sleeps: about as long as waking it would take.
const PATIENT_POLLS: u32 = 100_000;
/// The same while looking has not paid. A worker on the caller's core only keeps it from posting the next task.
const BRIEF_POLLS: u32 = 4_000;

/// The open tasks `next..end`, how many threads may take them, and how many workers are in one. They are one word,
/// so that they change together.
#[derive(Clone, Copy)]
struct Queue(u64);

impl Queue {
    const BITS: u32 = 25;
    const ONE_RUNNING: u64 = 1 << 57;

    fn next(self) -> usize {
        self.0 as usize & MAX_TASKS
    }

    fn end(self) -> usize {
        (self.0 >> Self::BITS) as usize & MAX_TASKS
    }

    fn seats(self) -> usize {
        ((self.0 % Self::ONE_RUNNING) >> (2 * Self::BITS)) as usize
    }

    fn running(self) -> u32 {
        (self.0 / Self::ONE_RUNNING) as u32
    }

    fn has_task_for(self, seat: usize) -> bool {
        self.next() < self.end() && seat < self.seats()
    }
}

/// The caller has seat 0, and each worker one of the others.
pub struct Board {
    queue: AtomicU64,
    task: UnsafeCell<Option<*const Task<'static>>>,
    /// A bit for each seat. Whoever clears one wakes that worker.
    asleep: AtomicU64,
    workers: [OnceLock<Thread>; MAX_THREADS],
    pub done_by_workers: AtomicU64,
    /// How many workers have trapped. The JavaScript of each adds one.
    pub lost: AtomicU32,
    retired: AtomicBool,
}

// SAFETY: `task` is written only while the queue is closed and no task runs, and read only after claiming a task.
unsafe impl Sync for Board {}
// SAFETY: the task behind the pointer is `Sync`.
unsafe impl Send for Board {}

impl Board {
    pub fn new() -> Self {
        Self {
            queue: AtomicU64::new(0),
            task: UnsafeCell::new(None),
            asleep: AtomicU64::new(0),
            workers: [const { OnceLock::new() }; MAX_THREADS],
            done_by_workers: AtomicU64::new(0),
            lost: AtomicU32::new(0),
            retired: AtomicBool::new(false),
        }
    }

    fn queue(&self) -> Queue {
        Queue(self.queue.load(SeqCst))
    }

    pub fn has_lost_a_worker(&self) -> bool {
        self.lost.load(SeqCst) != 0
    }

    pub fn is_asleep(&self, seat: usize) -> bool {
        self.asleep.load(SeqCst) >> seat & 1 == 1
    }

    /// Opens the tasks `open` to the first `seats` threads.
    ///
    /// # Safety
    /// The board is closed, and `task` lives until it has been closed again and `is_busy` is false.
    pub unsafe fn open(&self, task: &Task, open: std::ops::Range<usize>, seats: usize) {
        debug_assert!(self.queue().0 == 0 && open.end <= MAX_TASKS && seats <= MAX_THREADS);
        // SAFETY: the caller's promise. No worker reads the task of a closed board.
        unsafe { *self.task.get() = Some(std::mem::transmute::<*const Task, *const Task<'static>>(task)) };
        self.queue.store(((seats as u64) << Queue::BITS | open.end as u64) << Queue::BITS | open.start as u64, SeqCst);
        self.call_for_help(0);
    }

    /// Opens the task after the last.
    pub fn post(&self) {
        self.queue.fetch_add(1 << Queue::BITS, SeqCst);
    }

    pub fn has_open_tasks(&self) -> bool {
        self.queue().has_task_for(0)
    }

    /// Withdraws the tasks that have not begun.
    pub fn close(&self) {
        self.queue.fetch_and(!(Queue::ONE_RUNNING - 1), SeqCst);
    }

    /// Whether a worker is in a task. One that has trapped stays in it for ever, and does not count.
    pub fn is_busy(&self) -> bool {
        self.queue().running() > self.lost.load(SeqCst)
    }

    /// Runs one open task, and returns whether there was any.
    pub fn work(&self, seat: usize) -> bool {
        let running = if seat > 0 { Queue::ONE_RUNNING } else { 0 };
        let claim = |word| Queue(word).has_task_for(seat).then_some(word + running + 1);
        let Ok(claimed) = self.queue.fetch_update(SeqCst, SeqCst, claim) else { return false };
        if self.has_open_tasks() {
            self.call_for_help(seat);
        }
        // SAFETY: `open`'s contract keeps the task alive while it is claimed.
        if let Some(task) = unsafe { (*self.task.get()).map(|task| &*task) } {
            task(Queue(claimed).next(), seat);
        }
        if seat > 0 {
            self.done_by_workers.fetch_add(1, SeqCst);
            self.queue.fetch_sub(running, SeqCst);
        }
        true
    }

    /// Wakes the first sleeper that has a seat. The caller wakes only worker 1, and is spared the time of the rest.
    fn call_for_help(&self, seat: usize) {
        let sleeper = self.asleep.load(SeqCst).trailing_zeros() as usize;
        if sleeper < self.queue().seats() && (seat > 0 || sleeper == 1) {
            self.wake(sleeper);
        }
    }

    fn wake(&self, seat: usize) {
        self.asleep.fetch_and(!(1 << seat), SeqCst);
        if let Some(worker) = self.workers[seat].get() {
            worker.unpark();
        }
    }

    /// A worker's life, until `retire`.
    pub fn serve(&self, seat: usize) {
        self.workers[seat].get_or_init(thread::current);
        let mut waits_in_vain = 0_u32;
        while !self.retired.load(SeqCst) {
            while self.work(seat) {}
            // Now and then it is patient again, to learn whether calls have come closer together.
            let polls = if waits_in_vain % 16 < 2 { PATIENT_POLLS } else { BRIEF_POLLS };
            if (0..polls).any(|_| self.queue().has_task_for(seat)) {
                waits_in_vain = 0;
                continue;
            }
            waits_in_vain = waits_in_vain.wrapping_add(1);
            self.asleep.fetch_or(1 << seat, SeqCst);
            // A call that began just now has counted on this worker.
            if !self.queue().has_task_for(seat) && !self.retired.load(SeqCst) {
                thread::park();
            }
            self.asleep.fetch_and(!(1 << seat), SeqCst);
        }
    }

    pub fn retire(&self) {
        self.retired.store(true, SeqCst);
        (0..MAX_THREADS).for_each(|seat| self.wake(seat));
    }
}
