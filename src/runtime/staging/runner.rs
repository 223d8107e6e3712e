//! Runs a job's tiles on a pool's threads, in its working memory.

use super::job::{INPUTS, Job, OUTPUTS};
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

/// Scratch space and staging slots stay below these together, unless one tile needs more.
const SCRATCH_BYTES: u64 = 40 << 20;
const SLOT_BYTES: u64 = 12 << 20;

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

/// The threads and the working memory of a pool.
pub struct Runner {
    pub(crate) team: Team,
    workspace: Option<Allocation>,
    pace: Pace,
    pub tuning: Tuning,
}

impl Runner {
    pub fn new(threads: usize, clock: Clock) -> Self {
        Self { team: Team::new(threads, clock), workspace: None, pace: Pace::default(), tuning: Tuning::default() }
    }

    pub fn tiles_done_by_workers(&self) -> u64 {
        self.team.done_by_workers()
    }

    pub(crate) fn budget(&self, staged: bool, computed: Dtype) -> Budget {
        let cells = (self.tuning.tile_bytes / computed.bytes()).max(1);
        Budget { cells, contiguous_cells: cells * if staged { 2 } else { 8 }, staged }
    }

    /// What one tile should take with all its buffers, so that two threads and their slots fit the working memory.
    pub(crate) fn most_tile_memory(&self) -> u64 {
        self.tuning.tile_bytes as u64 * 88
    }

    /// How many threads should share `tasks` that touch `bytes` in all and need `scratch_bytes` each.
    pub(crate) fn seats(&self, tasks: usize, bytes: u64, scratch_bytes: u64) -> usize {
        let affordable = (SCRATCH_BYTES / scratch_bytes.max(1)).max(2) as usize;
        if bytes < self.tuning.parallel_bytes { 1 } else { self.team.threads.min(tasks).min(affordable).max(1) }
    }

    /// Calls `run` with the most threads, up to `seats`, that have cores and memory, and with their `bytes` of it.
    /// The memory is kept for the next call unless it is much.
    fn with_workspace(
        &mut self,
        mut seats: usize,
        bytes: &dyn Fn(usize) -> u64,
        run: &mut dyn FnMut(&mut Team, usize, *mut u8) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // It is sized for all the seats, so that a pool's memory does not depend on the machine's load.
        let workspace = loop {
            let kept = self.workspace.take().filter(|kept| kept.bytes() as u64 >= bytes(seats));
            match kept.map_or_else(|| Allocation::new(bytes(seats)), Ok) {
                Err(_) if seats > 1 => seats -= 1,
                workspace => break workspace?,
            }
        };
        let seats = self.team.seats(seats);
        debug_assert!(bytes(seats) <= workspace.bytes() as u64);
        let result = run(&mut self.team, seats, workspace.start());
        if workspace.bytes() as u64 <= SCRATCH_BYTES + SLOT_BYTES {
            self.workspace = Some(workspace);
        }
        result
    }

    /// Frees the working memory, to make room for something else.
    pub fn release_workspace(&mut self) {
        self.workspace = None;
    }

    /// Runs tasks that have no tiles, each with scratch space. A `stream` has the caller prepare and finish each.
    pub(crate) fn run_tasks(
        &mut self,
        tasks: usize,
        seats: usize,
        scratch_bytes: u64,
        task: &(dyn Fn(usize, Scratch) + Sync),
        mut stream: Option<Stream>,
    ) -> Result<(), Error> {
        let bytes_each = Scratch::room_for(scratch_bytes);
        self.with_workspace(seats, &|seats| bytes_each.min(1 << 32) * seats as u64, &mut |team, seats, start| {
            let shares = Shares { start, bytes_each: bytes_each as usize, count: seats };
            // SAFETY: no two running tasks have one seat.
            let task: &Task = &|number, seat| task(number, unsafe { shares.scratch(seat) });
            match stream.take() {
                Some(stream) => team.stream(tasks, seats, task, stream),
                None => team.for_each(tasks, seats, task),
            }
        })
    }

    pub(crate) fn run(&mut self, host: &dyn Host, job: &Job) -> Result<(), Error> {
        self.run_on(host, job, job.tiles)
    }

    /// On the caller alone.
    pub(crate) fn run_in_order(&mut self, host: &dyn Host, job: &Job) -> Result<(), Error> {
        self.run_on(host, job, 1)
    }

    fn run_on(&mut self, host: &dyn Host, job: &Job, most_seats: usize) -> Result<(), Error> {
        // Past this no tile can be allocated, and below it none of the sums here overflows.
        if job.capacity > u64::from(u32::MAX) {
            return Err(Error::OutOfMemory);
        }
        let room = |dtype: Dtype| Scratch::room_for(job.capacity * dtype.bytes() as u64 + 8);
        let (mut seat_bytes, mut slot_bytes, mut widest) = (Scratch::room_for(job.scratch_bytes), 0, 1);
        for &(tensor, computed) in job.operands.iter().flatten() {
            *(if tensor.is_hosted() { &mut slot_bytes } else { &mut seat_bytes }) += room(tensor.dtype);
            seat_bytes += if tensor.is_converted_for(computed) { room(computed) } else { 0 };
            widest = widest.max(computed.bytes() as u64);
        }
        let weight = job.tiles as u64 * job.capacity * widest / if job.is_light { 2 } else { 1 };
        let mut seats = self.seats(most_seats, weight, seat_bytes);
        let most_slots = ((SLOT_BYTES / slot_bytes.max(1)) as usize).clamp(2, Stream::MAX_SLOTS);
        let ring = |seats: usize| if seats == 1 { 0 } else { most_slots.min(2 * seats) };
        // Working alone, the caller has a slot after the ring, which no other core has in its cache.
        let slots = |seats| ring(seats) + usize::from(job.is_light || seats == 1);
        let bytes = |seats| seat_bytes * seats as u64 + slot_bytes * slots(seats) as u64;

        while seats > 1 && bytes(seats) > SCRATCH_BYTES + SLOT_BYTES {
            seats -= 1;
        }

        let mut pace = std::mem::take(&mut self.pace);
        let result = self.with_workspace(seats, &bytes, &mut |team, seats, start| {
            let (ring, slots, clock) = (ring(seats), slots(seats), team.clock);
            let seat_shares = Shares { start, bytes_each: seat_bytes as usize, count: seats };
            let slot_shares = Shares {
                start: start.wrapping_add(seats * seat_bytes as usize),
                bytes_each: slot_bytes as usize,
                count: slots,
            };
            let mut run = |tiles: Range<usize>, is_shared: bool| {
                let (seats, slot_of) = (if is_shared { seats } else { 1 }, |i| if is_shared { i % ring } else { ring });
                // SAFETY: a stream gives a slot to one step of one tile at a time.
                let open = |i: usize| job.open(tiles.start + i, unsafe { slot_shares.scratch(slot_of(i)) });
                // SAFETY: no two running tasks have one seat.
                let task: &Task = &|i, seat| job.compute(&mut open(i), unsafe { seat_shares.scratch(seat) });
                if slot_bytes == 0 {
                    return team.for_each(tiles.len(), seats, task);
                }
                let stage = &|i| job.exchange(host, &open(i), INPUTS).unwrap_or_default();
                let drain = &|i| job.exchange(host, &open(i), OUTPUTS);
                team.stream(tiles.len(), seats, task, Stream { slots: ring, stage, drain })
            };
            if job.is_light && seats > 1 && slot_bytes > 0 {
                pace.run(job.tiles, &clock, &mut run)
            } else {
                run(0..job.tiles, seats > 1)
            }
        });
        self.pace = pace;
        result
    }
}
