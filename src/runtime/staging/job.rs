//! One operation as a list of tiles, and the way of a tile's cells to its kernel and back.

use super::convert::convert;
use super::tensor::{Host, Place, Tensor};
use crate::Error;
use crate::dtype::{Dtype, Plain};
use crate::geometry::Region;
use crate::runtime::memory::Scratch;
use std::marker::PhantomData;
use std::ptr::{NonNull, copy_nonoverlapping};
use std::slice::{from_raw_parts, from_raw_parts_mut};

pub const OPERANDS: usize = 5;
pub const MASK: usize = 4;
pub const INPUTS: &[usize] = &[0, 1, MASK];
pub const OUTPUTS: &[usize] = &[2, 3];

fn is_output(operand: usize) -> bool {
    operand == OUTPUTS[0] || operand == OUTPUTS[1]
}

/// A tensor, and the type in which the kernel sees it.
pub type Operand = Option<(Tensor, Dtype)>;

pub struct Job<'a> {
    /// Two inputs, then two outputs, then a mask.
    pub operands: [Operand; OPERANDS],
    pub tiles: usize,
    /// At least the cells of any region.
    pub capacity: u64,
    /// What `kernel` may take.
    pub scratch_bytes: u64,
    /// Whether `kernel` takes at most a few times as long as copying a tile in and out.
    pub is_light: bool,
    /// The region of each operand. Those of an output do not overlap from tile to tile.
    pub locate: &'a (dyn Fn(usize) -> [Region; OPERANDS] + Sync),
    pub kernel: &'a (dyn Fn(&mut Tile, Scratch) + Sync),
}

pub struct Tile<'a> {
    pub number: usize,
    pub regions: [Region; OPERANDS],
    /// The start and the bytes of each operand's packed cells.
    data: [(*mut u8, usize); OPERANDS],
    memory: PhantomData<&'a [u8]>,
}

fn typed<T>((start, bytes): (*mut u8, usize)) -> (*mut T, usize) {
    assert!(start.cast::<T>().is_aligned());
    (start.cast(), bytes / size_of::<T>())
}

impl<'a> Tile<'a> {
    /// The cells of the mask, if there is one.
    pub fn mask<T: Plain>(&self) -> &'a [T] {
        let (start, len) = typed(self.data[MASK]);
        // SAFETY: the bytes outlive the tile, any bits make a `Plain`, and no kernel can write to them.
        unsafe { from_raw_parts(start, len) }
    }

    /// The regions, the inputs and the outputs. An absent operand is empty.
    #[allow(clippy::type_complexity)]
    pub fn parts<A: Plain, B: Plain, C: Plain, D: Plain>(
        &mut self,
    ) -> (&[Region; OPERANDS], &[A], &[B], &mut [C], &mut [D]) {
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

impl Job<'_> {
    /// Locates a tile, and places its hosted operands in `slot`.
    pub(super) fn open<'a>(&self, number: usize, mut slot: Scratch<'a>) -> Tile<'a> {
        let absent = (NonNull::<u64>::dangling().as_ptr().cast(), 0);
        let mut tile = Tile { number, regions: (self.locate)(number), data: [absent; OPERANDS], memory: PhantomData };
        for (i, operand) in self.operands.iter().enumerate() {
            if let Some((tensor @ Tensor { dtype, .. }, _)) = *operand
                && let Place::Hosted { skew, .. } = tensor.place()
            {
                // Engines copy to and from shared memory byte by byte unless both addresses agree modulo 8.
                let skew = (skew + (tile.regions[i].offset() % 8) as usize * dtype.bytes()) % 8;
                let bytes = tile.regions[i].cells() * dtype.bytes();
                tile.data[i] = (slot.take::<u8>(skew + bytes)[skew..].as_mut_ptr(), bytes);
            }
        }
        tile
    }

    /// Copies some hosted operands: inputs in, and outputs out.
    pub(super) fn exchange(&self, host: &dyn Host, tile: &Tile, operands: &[usize]) -> Result<(), Error> {
        let mut result = Ok(());
        for &i in operands {
            if let Some((tensor @ Tensor { dtype, .. }, _)) = self.operands[i]
                && let Place::Hosted { slot, .. } = tensor.place()
            {
                // SAFETY: `open` placed these bytes in a slot that is ours for now.
                let bytes = unsafe { from_raw_parts_mut(tile.data[i].0, tile.data[i].1) };
                tile.regions[i].for_each_run(&mut |offset, cells| {
                    let run = &mut bytes[cells.start * dtype.bytes()..cells.end * dtype.bytes()];
                    if !is_output(i) {
                        host.read(slot, offset, run)
                    } else {
                        result = result.and_then(|()| host.write(slot, offset, run))
                    }
                });
            }
        }
        result
    }

    pub(super) fn compute(&self, tile: &mut Tile, mut scratch: Scratch) {
        let mut stored = [None; OPERANDS];
        for (i, operand) in self.operands.iter().enumerate() {
            let (Some((tensor, computed)), region) = (*operand, &tile.regions[i]) else { continue };
            let (cells, size) = (region.cells(), tensor.dtype.bytes());
            let (packed, is_copy) = match tensor.place() {
                Place::Resident(start) if region.is_contiguous() => {
                    (start.wrapping_add(region.offset() as usize * size), false)
                }
                Place::Resident(_) => (scratch.take::<u8>(cells * size).as_mut_ptr(), true),
                Place::Hosted { .. } => (tile.data[i].0, false),
            };
            let (bytes, is_converted) = (cells * computed.bytes(), tensor.is_converted_for(computed));
            let is_ours = is_copy || tensor.is_hosted() || is_output(i);
            let is_in_place = !is_converted || (is_ours && size == computed.bytes());
            tile.data[i] = (if is_in_place { packed } else { scratch.take::<u8>(bytes).as_mut_ptr() }, bytes);
            if is_copy || is_converted {
                if is_output(i) { stored[i] = Some(packed) } else { self.pass_on(tile, i, packed) }
            }
        }
        (self.kernel)(tile, scratch);
        for &i in OUTPUTS {
            if let Some(stored) = stored[i] {
                self.pass_on(tile, i, stored);
            }
        }
    }

    /// Moves an input from its tensor, through its packed form at `stored`, to the kernel; or an output back.
    fn pass_on(&self, tile: &Tile, i: usize, stored: *mut u8) {
        let Some((tensor, computed)) = self.operands[i] else { return };
        let (region, size, is_input) = (&tile.regions[i], tensor.dtype.bytes(), !is_output(i));
        // SAFETY: `compute` gave both packed forms the region's cells, and the region lies in the tensor.
        unsafe {
            if tensor.is_converted_for(computed) && !is_input {
                convert((tile.data[i].0, computed), (stored, tensor.dtype), tensor.meaning, region.cells());
            }
            if let Place::Resident(start) = tensor.place()
                && !region.is_contiguous()
            {
                region.for_each_run(&mut |offset, cells| {
                    let (spread, packed) = (start.add(offset as usize * size), stored.add(cells.start * size));
                    let (from, to) = if is_input { (spread, packed) } else { (packed, spread) };
                    copy_nonoverlapping(from, to, cells.len() * size);
                });
            }
            if tensor.is_converted_for(computed) && is_input {
                convert((stored, tensor.dtype), (tile.data[i].0, computed), tensor.meaning, region.cells());
            }
        }
    }
}
