//! The working memory of a job: scratch space for each thread, and slots through which the host's tensors pass.

use super::operand::Operand;
use crate::runtime::memory::Scratch;
use crate::runtime::parallel::Stream;

/// Scratch space and slots stay below these together, unless one tile needs more.
pub(super) const SCRATCH_BYTES: u64 = 40 << 20;
const SLOT_BYTES: u64 = 12 << 20;

/// The most that a tile of a job holds and takes.
#[derive(Clone, Copy)]
pub struct TileSize {
    /// The cells of x or dx, and those of y.
    pub cells: u64,
    pub outputs: u64,
    /// What the kernel takes from its `Scratch`.
    pub scratch_bytes: u64,
    /// Whether the kernel takes at most a few times as long as copying a tile in and out.
    pub is_light: bool,
}

#[derive(Clone, Copy)]
pub struct Footprint {
    pub(super) seat_bytes: u64,
    pub(super) slot_bytes: u64,
    pub(super) is_light: bool,
    /// What the kernel goes through in one tile, by which it is judged whether threads are worth waking.
    pub(super) work_bytes: u64,
}

impl Footprint {
    pub fn new(operands: &[Operand], size: TileSize) -> Self {
        // No such tile can be allocated, and below this none of the sums here overflows.
        let [cells, outputs, scratch_bytes] = [size.cells, size.outputs, size.scratch_bytes].map(|n| n.min(1 << 40));
        let (mut seat_bytes, mut slot_bytes, mut widest) = (Scratch::room_for(scratch_bytes), 0, 1);
        for operand in operands {
            let cells = if operand.name.is_pooled() { outputs } else { cells };
            let room = |bytes: usize| Scratch::room_for(cells * bytes as u64 + 8);
            *(if operand.tensor.is_hosted() { &mut slot_bytes } else { &mut seat_bytes }) +=
                room(operand.tensor.dtype.bytes());
            seat_bytes += if operand.is_converted() { room(operand.seen.bytes()) } else { 0 };
            widest = widest.max(operand.seen.bytes() as u64);
        }
        let work_bytes = cells.max(outputs) * widest / if size.is_light { 2 } else { 1 };
        Self { seat_bytes, slot_bytes, is_light: size.is_light, work_bytes }
    }

    /// The slots that tiles pass through while workers share them.
    #[inline(never)]
    pub(super) fn ring(&self, seats: usize) -> usize {
        let affordable = ((SLOT_BYTES / self.slot_bytes.max(1)) as usize).clamp(2, Stream::MAX_SLOTS);
        if seats == 1 { 0 } else { affordable.min(2 * seats) }
    }

    /// Working alone, the caller has a slot after the ring, which no other core has in its cache.
    pub(super) fn slots(&self, seats: usize) -> usize {
        self.ring(seats) + usize::from(self.is_light || seats == 1)
    }

    /// What this many threads need.
    #[inline(never)]
    pub fn bytes(&self, seats: usize) -> u64 {
        self.seat_bytes * seats as u64 + self.slot_bytes * self.slots(seats) as u64
    }

    /// How many of these threads, but at least one, have room in `bytes`.
    pub(super) fn seats_within(&self, seats: usize, bytes: u64) -> usize {
        (2..=seats).rfind(|&seats| self.bytes(seats) <= bytes.min(SCRATCH_BYTES + SLOT_BYTES)).unwrap_or(1)
    }
}
