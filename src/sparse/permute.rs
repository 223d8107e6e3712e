//! Takes each entry to one new position.

use super::csr::{Builder, Count, Csr, Values};
use super::rank::{self, rank};
use super::sum::{add_each, restore_lost};
use super::threads::update_each;
use super::windows::Mapping;
use crate::Error;
use crate::dense::parts::elementwise::clear;
use crate::dtype::Dtype;
use crate::runtime::memory::{Allocation, Scratch, zeroed};
use crate::runtime::staging::Runner;

/// The new position of an entry that has no part in the result.
pub const NOWHERE: u64 = u64::MAX;

/// The tensor that entries are moved into.
#[derive(Clone, Copy)]
pub struct Outline {
    pub rows: usize,
    pub width: usize,
    pub dtype: Dtype,
}

impl Outline {
    pub fn of_destination(mapping: &Mapping, dtype: Dtype) -> Self {
        Self { rows: mapping.rows().dst_size, width: mapping.rows().dst_pitch, dtype }
    }
}

/// Turns `[batch, rows, columns, inner]` into `[batch, columns, rows, inner]`, as a CSR tensor of `dst_rows`.
pub fn swap_axes(runner: &mut Runner, shape: [usize; 4], x: &Csr, dst_rows: usize) -> Result<Builder, Error> {
    let [batch, rows, columns, inner] = shape.map(|size| size as u64);
    let positions = new_positions(runner, x, &|_, cell| {
        let (run, line) = (cell / inner, cell / inner / columns);
        ((line / rows * columns + run % columns) * rows + line % rows) * inner + cell % inner
    })?;
    let width = (batch * rows * columns * inner / dst_rows as u64) as usize;
    gather(positions, x.values, Outline { rows: dst_rows, width, dtype: x.values.dtype })
}

/// A position for each entry, all `NOWHERE`.
#[inline(never)]
pub fn nowhere(src: &Csr) -> Result<Vec<u64>, Error> {
    let mut positions = zeroed(src.entries() as u64)?;
    positions.fill(NOWHERE);
    Ok(positions)
}

/// For each entry, what `moved` makes of its number and its position. Zeros go `NOWHERE`.
#[inline(never)]
pub fn new_positions(
    runner: &mut Runner,
    src: &Csr,
    moved: &(dyn Fn(usize, u64) -> u64 + Sync),
) -> Result<Vec<u64>, Error> {
    let mut positions = nowhere(src)?;
    update_each(runner, src, &mut positions, &|to, entry, position| *to = moved(entry, position))?;
    Ok(positions)
}

/// The tensor that has each value at its position. Those that meet add up, in their order.
#[inline(never)]
pub fn gather(
    mut positions: Vec<u64>,
    values: Values,
    Outline { rows, width, dtype }: Outline,
) -> Result<Builder, Error> {
    let (cells, count) = (rows as u64 * width as u64, positions.len());
    // What goes nowhere is summed in one more cell after the last, which is then left out.
    positions.iter_mut().for_each(|position| *position = cells.min(*position));
    let (each, words) = (Scratch::room_for(8 * count as u64), rank::layout(count, cells).1);
    let memory = Allocation::new(2 * each + rank::scratch_bytes(words as u64).max(3 * each))?;
    // SAFETY: the memory is ours alone, and outlives `scratch`.
    let mut scratch = unsafe { Scratch::new(memory.start(), memory.bytes()) };
    let (ranks, keys) = (scratch.take(count), scratch.take(count));
    // SAFETY: the positions were just limited to `cells`.
    let distinct = unsafe { rank(&positions, cells, ranks, keys, scratch.lend()) };

    let [terms, totals, lost] = [count, distinct, distinct].map(|count| scratch.take::<f64>(count));
    values.widen(0, terms);
    clear(totals);
    clear(lost);
    add_each(ranks, terms, totals, Some(lost));
    restore_lost(totals, lost);

    let keys = keys[..distinct].strip_suffix(&[cells]).unwrap_or(&keys[..distinct]);
    let room = Count { stretches: distinct.min(rows) as u64, entries: distinct as u64 };
    // Whether a total is zero shows only in the type of the result.
    let (mut with_zeros, mut result) = (Builder::new(room, dtype)?, Builder::new(room, dtype)?);
    with_zeros.write(width, 0, keys, totals, &mut |_, _, _, _| {});
    result.append_nonzero(&with_zeros);
    Ok(result)
}
