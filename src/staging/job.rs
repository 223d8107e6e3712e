//! Runs a kernel on every tile of an operation.

use super::convert::convert;
use super::tensor::{Dtype, Host, Place, Tensor};
use crate::Error;
use crate::geometry::{Budget, Region};
use crate::memory::{Allocation, Plain, Scratch};
use crate::parallel::{Stream, Task, Team};
use std::ptr::{NonNull, copy_nonoverlapping};
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// Thresholds, which tests lower so that small inputs take every path.
#[derive(Clone, Copy)]
pub struct Tuning {
    /// Of a tile: with its intermediate results it should fit a core's second-level cache.
    pub tile_bytes: usize,
    /// Below this much data, sharing work costs more than it gains.
    pub parallel_bytes: u64,
    /// The contributions in one band of a sparse operation.
    pub band_entries: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { tile_bytes: 256 << 10, parallel_bytes: 256 << 10, band_entries: 4096 }
    }
}

/// Scratch space and staging slots stay below these, unless two tiles need more.
const SCRATCH_BYTES: u64 = 40 << 20;
const SLOT_BYTES: u64 = 12 << 20;

const INPUTS: usize = 2;
const OPERANDS: usize = 4;

/// A tensor, and the type in which the kernel sees it.
pub type Operand = Option<(Tensor, Dtype)>;

pub struct Job<'a> {
    /// Two inputs, then two outputs.
    pub operands: [Operand; OPERANDS],
    pub tiles: usize,
    /// At least the cells of any region.
    pub capacity: u64,
    /// What `kernel` may take.
    pub scratch_bytes: u64,
    /// The region of each operand. Those of an output do not overlap from tile to tile.
    pub locate: &'a (dyn Fn(usize) -> [Region; OPERANDS] + Sync),
    pub kernel: &'a (dyn Fn(&mut Tile, Scratch) + Sync),
}

pub struct Tile {
    pub number: usize,
    pub regions: [Region; OPERANDS],
    /// The start and the bytes of each operand's packed cells.
    data: [(*mut u8, usize); OPERANDS],
}

impl Tile {
    /// The regions, the inputs and the outputs. An absent operand is empty.
    #[allow(clippy::type_complexity)]
    pub fn parts<A: Plain, B: Plain, C: Plain, D: Plain>(
        &mut self,
    ) -> (&[Region; OPERANDS], &[A], &[B], &mut [C], &mut [D]) {
        fn typed<T>((start, bytes): (*mut u8, usize)) -> (*mut T, usize) {
            assert!(start.cast::<T>().is_aligned());
            (start.cast(), bytes / size_of::<T>())
        }
        let ((a, a_len), (b, b_len)) = (typed(self.data[0]), typed(self.data[1]));
        let ((c, c_len), (d, d_len)) = (typed(self.data[2]), typed(self.data[3]));
        // SAFETY: the bytes exist, any bits make a `Plain`, and the outputs are this tile's alone.
        unsafe {
            (
                &self.regions,
                from_raw_parts(a, a_len),
                from_raw_parts(b, b_len),
                from_raw_parts_mut(c, c_len),
                from_raw_parts_mut(d, d_len),
            )
        }
    }
}

/// Memory that threads divide among themselves.
#[derive(Clone, Copy)]
struct Shares {
    start: *mut u8,
    bytes_each: usize,
}

// SAFETY: each share is used by one thread at a time.
unsafe impl Sync for Shares {}

impl Shares {
    /// # Safety
    /// The share exists, and nothing else uses it meanwhile.
    unsafe fn scratch<'a>(self, share: usize) -> Scratch<'a> {
        // SAFETY: the caller's promise. Shares are whole cache lines.
        unsafe { Scratch::new(self.start.add(share * self.bytes_each), self.bytes_each) }
    }
}

/// The threads and the working memory of a pool.
pub struct Runner {
    pub(crate) team: Team,
    workspace: Option<Allocation>,
    pub tuning: Tuning,
}

impl Runner {
    pub fn new(threads: usize) -> Self {
        Self { team: Team::new(threads), workspace: None, tuning: Tuning::default() }
    }

    pub fn tiles_done_by_workers(&self) -> u64 {
        self.team.done_by_workers()
    }

    pub(crate) fn budget(&self, operands: &[Operand], computed: Dtype) -> Budget {
        let staged = operands.iter().flatten().any(|(tensor, _)| tensor.is_hosted());
        let cells = (self.tuning.tile_bytes / computed.bytes()).max(1);
        Budget { cells, contiguous_cells: cells * if staged { 2 } else { 8 }, staged }
    }

    /// How many threads should share `tasks` that touch `bytes` in all and need `scratch_bytes` each.
    pub(crate) fn seats(&self, tasks: usize, bytes: u64, scratch_bytes: u64) -> usize {
        let affordable = (SCRATCH_BYTES / scratch_bytes.max(1)).max(2) as usize;
        if bytes < self.tuning.parallel_bytes { 1 } else { self.team.threads.min(tasks).min(affordable).max(1) }
    }

    /// Calls `run` with `bytes` of memory, which are kept for the next call unless they are many.
    fn with_workspace(
        &mut self,
        bytes: u64,
        run: &mut dyn FnMut(&mut Team, *mut u8) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let workspace = match self.workspace.take().filter(|kept| kept.bytes() as u64 >= bytes) {
            Some(kept) => kept,
            None => Allocation::new(bytes)?,
        };
        let result = run(&mut self.team, workspace.start());
        // A lost worker's companions may still be using it.
        if bytes <= SCRATCH_BYTES + SLOT_BYTES || result == Err(Error::WorkerLost) {
            self.workspace = Some(workspace);
        }
        result
    }

    /// Frees the working memory, to make room for something else.
    pub fn release_workspace(&mut self) {
        self.workspace = None;
    }

    /// Runs tasks that need no staging, each with scratch space.
    pub(crate) fn run_tasks(
        &mut self,
        tasks: usize,
        seats: usize,
        scratch_bytes: u64,
        task: &(dyn Fn(usize, Scratch) + Sync),
    ) -> Result<(), Error> {
        let bytes_each = Scratch::room_for(scratch_bytes);
        self.with_workspace(bytes_each.min(1 << 32) * seats as u64, &mut |team, start| {
            let shares = Shares { start, bytes_each: bytes_each as usize };
            // SAFETY: no two running tasks have one seat.
            team.for_each(tasks, seats, &|number, seat| task(number, unsafe { shares.scratch(seat) }))
        })
    }

    pub(crate) fn run(&mut self, host: &dyn Host, job: &Job) -> Result<(), Error> {
        // Past this no tile can be allocated, and below it none of the sums here overflows.
        if job.capacity > u64::from(u32::MAX) {
            return Err(Error::OutOfMemory);
        }
        let room = |dtype: Dtype| Scratch::room_for(job.capacity * dtype.bytes() as u64 + 8);
        let (mut seat_bytes, mut slot_bytes, mut widest) = (Scratch::room_for(job.scratch_bytes), 0, 1);
        for &(tensor, computed) in job.operands.iter().flatten() {
            *(if tensor.is_hosted() { &mut slot_bytes } else { &mut seat_bytes }) += room(tensor.dtype);
            seat_bytes += if computed == tensor.dtype { 0 } else { room(computed) };
            widest = widest.max(computed.bytes() as u64);
        }
        let seats = self.seats(job.tiles, job.tiles as u64 * job.capacity * widest, seat_bytes);
        let slots = match seats {
            1 => 1,
            _ => ((SLOT_BYTES / slot_bytes.max(1)) as usize).clamp(2, 2 * seats).min(Stream::MAX_SLOTS),
        };

        self.with_workspace(seat_bytes * seats as u64 + slot_bytes * slots as u64, &mut |team, start| {
            let seat_shares = Shares { start, bytes_each: seat_bytes as usize };
            let slot_shares =
                Shares { start: start.wrapping_add(seats * seat_bytes as usize), bytes_each: slot_bytes as usize };
            // SAFETY: a stream gives a slot to one step of one tile at a time.
            let open = |number: usize| job.open(number, unsafe { slot_shares.scratch(number % slots) });
            // SAFETY: no two running tasks have one seat.
            let task: &Task = &|number, seat| job.compute(open(number), unsafe { seat_shares.scratch(seat) });
            if slot_bytes == 0 {
                return team.for_each(job.tiles, seats, task);
            }
            let stage = &|number| job.exchange(host, &open(number), 0..INPUTS).unwrap_or_default();
            let drain = &|number| job.exchange(host, &open(number), INPUTS..OPERANDS);
            team.stream(job.tiles, seats, task, Stream { slots, stage, drain })
        })
    }
}

impl Job<'_> {
    /// Locates a tile, and places its hosted operands in `slot`.
    fn open(&self, number: usize, mut slot: Scratch) -> Tile {
        let absent = (NonNull::<u64>::dangling().as_ptr().cast(), 0);
        let mut tile = Tile { number, regions: (self.locate)(number), data: [absent; OPERANDS] };
        for (i, operand) in self.operands.iter().enumerate() {
            if let Some((Tensor { place: Place::Hosted { skew, .. }, dtype }, _)) = *operand {
                // Engines copy to and from shared memory byte by byte unless both addresses agree modulo 8.
                let skew = (skew + (tile.regions[i].offset() % 8) as usize * dtype.bytes()) % 8;
                let bytes = tile.regions[i].cells() * dtype.bytes();
                tile.data[i] = (slot.take::<u8>(skew + bytes)[skew..].as_mut_ptr(), bytes);
            }
        }
        tile
    }

    /// Copies some hosted operands: inputs in, and outputs out.
    fn exchange(&self, host: &dyn Host, tile: &Tile, operands: std::ops::Range<usize>) -> Result<(), Error> {
        let mut result = Ok(());
        for i in operands {
            if let Some((Tensor { place: Place::Hosted { slot, .. }, dtype }, _)) = self.operands[i] {
                // SAFETY: `open` placed these bytes in a slot that is ours for now.
                let bytes = unsafe { from_raw_parts_mut(tile.data[i].0, tile.data[i].1) };
                tile.regions[i].for_each_run(&mut |offset, cells| {
                    let run = &mut bytes[cells.start * dtype.bytes()..cells.end * dtype.bytes()];
                    if i < INPUTS {
                        host.read(slot, offset, run)
                    } else {
                        result = result.and_then(|()| host.write(slot, offset, run))
                    }
                });
            }
        }
        result
    }

    fn compute(&self, mut tile: Tile, mut scratch: Scratch) {
        let mut stored = [None; OPERANDS];
        for (i, operand) in self.operands.iter().enumerate() {
            let (Some((tensor, computed)), region) = (*operand, &tile.regions[i]) else { continue };
            let (cells, size) = (region.cells(), tensor.dtype.bytes());
            let (packed, is_copy) = match tensor.place {
                Place::Resident(start) if region.is_contiguous() => {
                    (start.wrapping_add(region.offset() as usize * size), false)
                }
                Place::Resident(_) => (scratch.take::<u8>(cells * size).as_mut_ptr(), true),
                Place::Hosted { .. } => (tile.data[i].0, false),
            };
            let bytes = cells * computed.bytes();
            tile.data[i] =
                (if computed == tensor.dtype { packed } else { scratch.take::<u8>(bytes).as_mut_ptr() }, bytes);
            stored[i] = (is_copy || computed != tensor.dtype).then_some(packed);
        }
        let pass_on = |tile: &Tile, i: usize| stored[i].into_iter().for_each(|stored| self.pass_on(tile, i, stored));
        (0..INPUTS).for_each(|i| pass_on(&tile, i));
        (self.kernel)(&mut tile, scratch);
        (INPUTS..OPERANDS).for_each(|i| pass_on(&tile, i));
    }

    /// Moves an input from its tensor, through its packed form at `stored`, to the kernel; or an output back.
    fn pass_on(&self, tile: &Tile, i: usize, stored: *mut u8) {
        let Some((tensor, computed)) = self.operands[i] else { return };
        let (region, size, is_input) = (&tile.regions[i], tensor.dtype.bytes(), i < INPUTS);
        // SAFETY: `compute` gave both packed forms the region's cells, and the region lies in the tensor.
        unsafe {
            if computed != tensor.dtype && !is_input {
                convert((tile.data[i].0, computed), (stored, tensor.dtype), region.cells());
            }
            if let Place::Resident(start) = tensor.place
                && !region.is_contiguous()
            {
                region.for_each_run(&mut |offset, cells| {
                    let (spread, packed) = (start.add(offset as usize * size), stored.add(cells.start * size));
                    let (from, to) = if is_input { (spread, packed) } else { (packed, spread) };
                    copy_nonoverlapping(from, to, cells.len() * size);
                });
            }
            if computed != tensor.dtype && is_input {
                convert((stored, tensor.dtype), (tile.data[i].0, computed), region.cells());
            }
        }
    }
}
