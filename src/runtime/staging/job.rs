//! A list of tiles, and the way of a tile's cells to its kernel and back.

use super::convert::convert;
use super::footprint::Footprint;
use super::operand::{Name, Operand};
use super::tensor::{Host, Place};
use crate::Error;
use crate::dtype::Plain;
use crate::geometry::{Direction, Pass, Plan, Region, WindowTile};
use crate::runtime::memory::Scratch;
use std::cell::Cell;
use std::ptr::{NonNull, copy_nonoverlapping};
use std::slice::{from_raw_parts, from_raw_parts_mut};

const MOST_OPERANDS: usize = 24;

pub struct Job<'a> {
    pub operands: &'a [Operand],
    pub tiles: usize,
    pub footprint: Footprint,
    pub locate: &'a (dyn Fn(usize) -> WindowTile + Sync),
    pub kernel: &'a (dyn Fn(&Tile, Scratch) + Sync),
}

/// What a kernel gets: the cells of each operand within one region, packed, in the type in which it sees them.
pub struct Tile<'a> {
    pub number: usize,
    pub regions: WindowTile,
    operands: &'a [Operand],
    /// The start and the bytes of each operand's cells.
    data: [(*mut u8, usize); MOST_OPERANDS],
    /// A bit for each operand that `write` has handed out.
    lent: Cell<u32>,
}

impl Tile<'_> {
    #[inline(never)]
    pub fn has(&self, name: Name) -> bool {
        self.operands.iter().any(|operand| operand.name == name)
    }

    /// The cells of an input; none if the job lacks it.
    pub fn read<T: Plain>(&self, name: Name) -> &[T] {
        let (start, bytes) = self.find(name, false, align_of::<T>());
        // SAFETY: the bytes outlive the tile, any bits make a `Plain`, and no kernel can write to an input.
        unsafe { from_raw_parts(start.cast(), bytes / size_of::<T>()) }
    }

    /// The cells of a result; none if the job lacks it. Panics if they have been asked for before.
    #[allow(clippy::mut_from_ref, reason = "each result is handed out once")]
    pub fn write<T: Plain>(&self, name: Name) -> &mut [T] {
        let (start, bytes) = self.find(name, true, align_of::<T>());
        // SAFETY: the bytes outlive the tile and are its alone, any bits make a `Plain`, and `find` lends them once.
        unsafe { from_raw_parts_mut(start.cast(), bytes / size_of::<T>()) }
    }

    /// Runs another kernel on this tile. The results that it asks for can be asked for again afterwards.
    pub fn lend(&self, kernel: &mut dyn FnMut(&Tile)) {
        let lent = self.lent.replace(u32::MAX);
        kernel(&Tile { lent: Cell::new(lent), ..*self });
        self.lent.set(lent);
    }

    /// From the tile's x to its y.
    #[inline(never)]
    pub fn forward<'p>(&self, plan: &'p Plan) -> Pass<'p> {
        Pass::new(plan, Direction::Forward, &self.regions.x, &self.regions.y)
    }

    /// From the tile's y to its dx.
    #[inline(never)]
    pub fn backward<'p>(&self, plan: &'p Plan) -> Pass<'p> {
        Pass::new(plan, Direction::Backward, &self.regions.y, &self.regions.dx)
    }

    #[inline(never)]
    fn find(&self, name: Name, is_written: bool, alignment: usize) -> (*mut u8, usize) {
        assert!(name.is_written() == is_written);
        let found = self.operands.iter().position(|operand| operand.name == name);
        let Some(i) = found.filter(|&i| self.data[i].1 > 0) else {
            return (NonNull::<u128>::dangling().as_ptr().cast(), 0);
        };
        let lent = self.lent.replace(self.lent.get() | u32::from(is_written) << i);
        assert!(lent >> i & 1 == 0 && self.data[i].0.addr() & (alignment - 1) == 0);
        self.data[i]
    }
}

impl Job<'_> {
    /// Locates a tile, and places its hosted operands in `slot`.
    pub(super) fn open<'a>(&'a self, number: usize, mut slot: Scratch<'a>) -> Tile<'a> {
        let (regions, data) = ((self.locate)(number), [(std::ptr::null_mut(), 0); MOST_OPERANDS]);
        let mut tile = Tile { number, regions, operands: self.operands, data, lent: Cell::new(0) };
        for (i, operand) in self.operands.iter().enumerate() {
            if let Place::Hosted { skew, .. } = operand.tensor.place() {
                let (region, size) = (operand.region(&regions), operand.tensor.dtype.bytes());
                // Engines copy to and from shared memory byte by byte unless both addresses agree modulo 8.
                let skew = (usize::from(skew) + (region.offset() % 8) as usize * size) % 8;
                let bytes = region.cells() * size;
                tile.data[i] = (slot.take::<u8>(skew + bytes)[skew..].as_mut_ptr(), bytes);
            }
        }
        tile
    }

    /// Has the host fill the slot with the tile's inputs, or else take its results from there.
    pub(super) fn exchange(&self, host: &dyn Host, tile: &Tile, takes_results: bool) -> Result<(), Error> {
        let mut result = Ok(());
        for (operand, &(start, len)) in self.operands.iter().zip(&tile.data) {
            if let Place::Hosted { slot, .. } = operand.tensor.place()
                && operand.name.is_written() == takes_results
            {
                // SAFETY: `open` placed these bytes in a slot that is ours for now.
                let (bytes, size) = (unsafe { from_raw_parts_mut(start, len) }, operand.tensor.dtype.bytes());
                operand.region(&tile.regions).for_each_run(&mut |offset, cells| {
                    let run = &mut bytes[cells.start * size..cells.end * size];
                    match takes_results {
                        true => result = result.and_then(|()| host.write(slot.into(), offset, run)),
                        false => host.read(slot.into(), offset, run),
                    }
                });
            }
        }
        result
    }

    /// Packs and converts the inputs, runs the kernel, and does the reverse with the results.
    ///
    /// # Safety
    /// The tile's regions lie in their tensors, and nothing else uses those of its results meanwhile.
    pub(super) unsafe fn compute(&self, tile: &mut Tile, mut scratch: Scratch) {
        // Where each result that must be converted or spread lies packed, in its tensor's type.
        let mut pending = [std::ptr::null_mut(); MOST_OPERANDS];
        let mut results = 0;
        for (i, operand) in self.operands.iter().enumerate() {
            let (region, is_written) = (&operand.region(&tile.regions), operand.name.is_written());
            let (cells, size) = (region.cells(), operand.tensor.dtype.bytes());
            results |= if is_written { cells } else { 0 };
            let (packed, is_copy) = match operand.tensor.place() {
                Place::Resident(start) if region.is_contiguous() => {
                    (start.wrapping_add((region.offset() as usize).wrapping_mul(size)), false)
                }
                Place::Resident(_) => (scratch.take::<u8>(cells * size).as_mut_ptr(), true),
                Place::Hosted { .. } => (tile.data[i].0, false),
                Place::Planned(_) => unreachable!("it has no memory yet"),
            };
            let bytes = cells * operand.seen.bytes();
            let may_overwrite = is_copy || operand.tensor.is_hosted() || is_written;
            let is_in_place = !operand.is_converted() || (may_overwrite && size == operand.seen.bytes());
            tile.data[i] = (if is_in_place { packed } else { scratch.take::<u8>(bytes).as_mut_ptr() }, bytes);
            if cells > 0 && (is_copy || operand.is_converted()) {
                if is_written {
                    pending[i] = packed
                } else {
                    // SAFETY: both forms were just given the region's cells.
                    unsafe { pass_on(operand, region, packed, tile.data[i].0) }
                }
            }
        }
        // Where one listed window is far longer than the others, some tiles have none.
        if results == 0 && self.operands.iter().any(|operand| operand.name.is_written()) {
            return;
        }
        (self.kernel)(tile, scratch);
        for (i, operand) in self.operands.iter().enumerate().filter(|&(i, _)| !pending[i].is_null()) {
            // SAFETY: as above.
            unsafe { pass_on(operand, &operand.region(&tile.regions), pending[i], tile.data[i].0) };
        }
    }
}

/// Moves an input from its tensor, through its `packed` form, to where it is `seen`; or a result the other way.
///
/// # Safety
/// The region lies in the tensor, and both forms have its cells.
unsafe fn pass_on(operand: &Operand, region: &Region, packed: *mut u8, seen: *mut u8) {
    let (tensor, is_input) = (operand.tensor, !operand.name.is_written());
    let size = tensor.dtype.bytes();
    // SAFETY: the caller's promise.
    unsafe {
        if operand.is_converted() && !is_input {
            convert((seen, operand.seen), (packed, tensor.dtype), tensor.meaning, region.cells());
        }
        if let Place::Resident(start) = tensor.place()
            && !region.is_contiguous()
        {
            region.for_each_run(&mut |offset, cells| {
                let spread = start.wrapping_add((offset as usize).wrapping_mul(size));
                let packed = packed.add(cells.start * size);
                let (from, to) = if is_input { (spread, packed) } else { (packed, spread) };
                copy_nonoverlapping(from, to, cells.len() * size);
            });
        }
        if operand.is_converted() && is_input {
            convert((packed, tensor.dtype), (seen, operand.seen), tensor.meaning, region.cells());
        }
    }
}
