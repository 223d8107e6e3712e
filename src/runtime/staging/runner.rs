//! Runs a job's tiles on a pool's threads, in working memory that lasts for one call.

use super::footprint::{Footprint, SCRATCH_BYTES};
use super::job::Job;
use super::pace::Pace;
use super::tensor::Host;
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::Budget;
use crate::runtime::memory::{Allocation, Scratch};
use crate::runtime::parallel::{Clock, Stream, Task, Team};
use std::ops::Range;

/// Thresholds, which tests lower so that small inputs take every path.
#[derive(Clone, Copy)]
pub struct Tuning {
    /// Of a tile: with its intermediate results it should fit a core's second-level cache.
    pub tile_bytes: usize,
    /// Below this much data, or twice as much in a light job, sharing work costs more than it gains.
    pub parallel_bytes: u64,
    /// The contributions in one band of a sparse operation.
    pub band_entries: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { tile_bytes: 256 << 10, parallel_bytes: 256 << 10, band_entries: 4096 }
    }
}

impl Tuning {
    pub(crate) fn budget(&self, staged: bool, computed: Dtype) -> Budget {
        let cells = (self.tile_bytes / computed.bytes()).max(1);
        Budget { cells, contiguous_cells: cells * if staged { 2 } else { 8 }, staged }
    }
}

/// The bytes of working memory with which one thread can do some work, and with which all that it wants can.
#[derive(Clone, Copy, Default)]
pub struct Room {
    pub least: u64,
    pub most: u64,
}

impl Room {
    pub fn max(self, other: Self) -> Self {
        Self { least: self.least.max(other.least), most: self.most.max(other.most) }
    }

    /// As much of it as there is memory for.
    pub fn allocate(self) -> Result<Allocation, Error> {
        let mut spare = self.most - self.least;
        loop {
            match Allocation::new(self.least + spare) {
                Err(_) if spare > 0 => spare /= 2,
                workspace => return workspace,
            }
        }
    }
}

/// Memory that threads divide among themselves.
#[derive(Clone, Copy)]
struct Shares {
    start: *mut u8,
    bytes_each: usize,
    count: usize,
}

// SAFETY: each share is used by one thread at a time.
unsafe impl Sync for Shares {}

impl Shares {
    /// # Safety
    /// The share exists, and nothing else uses it meanwhile.
    unsafe fn scratch<'a>(self, share: usize) -> Scratch<'a> {
        debug_assert!(share < self.count);
        // SAFETY: the caller's promise. Shares are whole cache lines.
        unsafe { Scratch::new(self.start.add(share * self.bytes_each), self.bytes_each) }
    }
}

/// The threads of a pool.
pub struct Runner {
    pub(crate) team: Team,
    pace: Pace,
    pub tuning: Tuning,
}

impl Runner {
    pub fn new(threads: usize, clock: Clock) -> Self {
        Self { team: Team::new(threads, clock), pace: Pace::default(), tuning: Tuning::default() }
    }

    pub fn tiles_done_by_workers(&self) -> u64 {
        self.team.done_by_workers()
    }

    /// How many threads should share `tasks` that touch `bytes` in all and need `scratch_bytes` each.
    pub(crate) fn seats(&self, tasks: usize, bytes: u64, scratch_bytes: u64) -> usize {
        let affordable = (SCRATCH_BYTES / scratch_bytes.max(1)).max(2) as usize;
        if bytes < self.tuning.parallel_bytes { 1 } else { self.team.threads.min(tasks).min(affordable).max(1) }
    }

    fn seats_within(&self, footprint: &Footprint, tiles: usize, bytes: u64) -> usize {
        let work_bytes = footprint.work_bytes.saturating_mul(tiles as u64);
        footprint.seats_within(self.seats(tiles, work_bytes, footprint.seat_bytes), bytes)
    }

    /// It counts the threads that have no core just now too, so that a pool's memory does not depend on the load.
    pub(crate) fn room_for(&self, footprint: &Footprint, tiles: usize) -> Room {
        Room { least: footprint.bytes(1), most: footprint.bytes(self.seats_within(footprint, tiles, u64::MAX)) }
    }

    /// Runs tasks that have no tiles, each with scratch space. A `stream` has the caller prepare and finish each.
    pub(crate) fn run_tasks(
        &mut self,
        tasks: usize,
        seats: usize,
        scratch_bytes: u64,
        task: &(dyn Fn(usize, Scratch) + Sync),
        stream: Option<Stream>,
    ) -> Result<(), Error> {
        let bytes_each = Scratch::room_for(scratch_bytes.min(1 << 32));
        let workspace = Room { least: bytes_each, most: bytes_each * seats as u64 }.allocate()?;
        let seats = self.team.seats(workspace.bytes() / bytes_each as usize);
        let shares = Shares { start: workspace.start(), bytes_each: bytes_each as usize, count: seats };
        // SAFETY: no two running tasks have one seat.
        let task: &Task = &|number, seat| task(number, unsafe { shares.scratch(seat) });
        match stream {
            Some(stream) => self.team.stream(tasks, seats, task, stream),
            None => self.team.for_each(tasks, seats, task),
        }
    }

    /// Runs a job that is a whole call.
    ///
    /// # Safety
    /// As for `run_in`.
    pub(crate) unsafe fn run(&mut self, host: &dyn Host, job: &Job) -> Result<(), Error> {
        let mut workspace = self.room_for(&job.footprint, job.tiles).allocate()?;
        // SAFETY: the caller's promise.
        unsafe { self.run_in(&mut workspace, host, job) }
    }

    /// Runs a job on as many threads as have room in the workspace. It allocates nothing.
    ///
    /// # Safety
    /// The regions that the job locates lie in their tensors, and no two tiles share a cell of a result.
    pub(crate) unsafe fn run_in(
        &mut self,
        workspace: &mut Allocation,
        host: &dyn Host,
        job: &Job,
    ) -> Result<(), Error> {
        let (footprint, bytes) = (&job.footprint, workspace.bytes() as u64);
        let seats = self.seats_within(footprint, job.tiles, bytes);
        let (seats, clock) = (self.team.seats(seats), self.team.clock);
        assert!(footprint.bytes(seats) <= bytes);
        let (ring, seat_bytes) = (footprint.ring(seats), footprint.seat_bytes as usize);
        let seat_shares = Shares { start: workspace.start(), bytes_each: seat_bytes, count: seats };
        let slot_shares = Shares {
            start: workspace.start().wrapping_add(seats * seat_bytes),
            bytes_each: footprint.slot_bytes as usize,
            count: footprint.slots(seats),
        };
        let mut run = |tiles: Range<usize>, is_shared: bool| {
            let (seats, slot_of) = (if is_shared { seats } else { 1 }, |i| if is_shared { i % ring } else { ring });
            // SAFETY: a stream gives a slot to one step of one tile at a time.
            let open = |i: usize| job.open(tiles.start + i, unsafe { slot_shares.scratch(slot_of(i)) });
            // SAFETY: no two running tasks have one seat, and the rest is the caller's promise.
            let task: &Task = &|i, seat| unsafe { job.compute(&mut open(i), seat_shares.scratch(seat)) };
            if footprint.slot_bytes == 0 {
                return self.team.for_each(tiles.len(), seats, task);
            }
            let stage = &|i| job.exchange(host, &open(i), false).unwrap_or_default();
            let drain = &|i| job.exchange(host, &open(i), true);
            self.team.stream(tiles.len(), seats, task, Stream { slots: ring, stage, drain })
        };
        let is_paced = footprint.is_light && seats > 1 && footprint.slot_bytes > 0;
        if is_paced { self.pace.run(job.tiles, &clock, &mut run) } else { run(0..job.tiles, seats > 1) }
    }
}
