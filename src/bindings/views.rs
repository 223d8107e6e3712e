//! What src/js/runtime/host.ts needs to read strided tensors and half floats, so that operations meet neither.
//!
//! It calls these in the middle of an operation. That is sound because they never touch the engine.

use crate::dense::parts::transpose::transpose_spaced;
use crate::dtype::{Dtype, Width};
use crate::runtime::staging::widen;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use wasm_bindgen::prelude::*;

/// Copies a matrix of items of `bytes` each. Steps are in bytes, and the items of a row end up side by side.
///
/// # Safety
/// Each item that the steps lead to is in wasm memory, and nothing else uses those at `to`.
#[wasm_bindgen(js_name = gatherItems)]
#[allow(clippy::too_many_arguments)]
pub unsafe fn gather_items(
    from: usize,
    to: usize,
    bytes: usize,
    rows: usize,
    row_step: isize,
    to_row_step: usize,
    columns: usize,
    column_step: isize,
) {
    let (mut from, mut to) = (from as *const u8, to as *mut u8);
    let width = [Width::One, Width::Two, Width::Four, Width::Eight].into_iter().find(|&width| width as usize == bytes);
    if let Some(width) = width
        && row_step == bytes as isize
        && column_step > 0
    {
        // SAFETY: each column is a run of adjacent items, so these are the same items.
        return unsafe { transpose_spaced(width, from, to, columns, rows, [column_step as usize, to_row_step]) };
    }
    for _ in 0..rows {
        // SAFETY: this is one row of the matrix. A constant size makes each copy a load and a store.
        unsafe {
            match bytes {
                1 => gather_row(from, column_step, to, columns, 1),
                2 => gather_row(from, column_step, to, columns, 2),
                3 => gather_row(from, column_step, to, columns, 3),
                4 => gather_row(from, column_step, to, columns, 4),
                8 => gather_row(from, column_step, to, columns, 8),
                _ => gather_row(from, column_step, to, columns, bytes),
            }
        }
        (from, to) = (from.wrapping_offset(row_step), to.wrapping_add(to_row_step));
    }
}

/// # Safety
/// `items` of `bytes` each lie `step` apart from `from` on, and have room elsewhere at `to`.
#[inline(always)]
unsafe fn gather_row(mut from: *const u8, step: isize, mut to: *mut u8, items: usize, bytes: usize) {
    let end = to.wrapping_add(items * bytes);
    while to != end {
        // SAFETY: this is one of the items.
        unsafe { from.copy_to_nonoverlapping(to, bytes) };
        (from, to) = (from.wrapping_offset(step), to.wrapping_add(bytes));
    }
}

/// Makes float32 of the half floats that fill the second half of the room for them.
///
/// # Safety
/// `address` is aligned and has room for `cells` floats, which nothing else uses.
#[wasm_bindgen(js_name = widenHalves)]
pub unsafe fn widen_halves(address: usize, cells: usize) {
    let (halves, floats) = ((address + 2 * cells) as *const u8, address as *mut f32);
    let mut done = 0;
    // Each round takes as many cells as fit below the first half float that is still unread.
    while cells - done > LAST_CELLS {
        let count = (cells - done) / 2;
        // SAFETY: both are within the room, and the floats end where the halves begin, or before.
        let (from, to) =
            unsafe { (from_raw_parts(halves.add(2 * done), 2 * count), from_raw_parts_mut(floats.add(done), count)) };
        widen(from, Dtype::Float16, to);
        done += count;
    }
    let last = &mut [0; 2 * LAST_CELLS][..2 * (cells - done)];
    // SAFETY: both are within the room, and the halves are copied before the floats are borrowed.
    unsafe {
        last.copy_from_slice(from_raw_parts(halves.add(2 * done), last.len()));
        widen(last, Dtype::Float16, from_raw_parts_mut(floats.add(done), cells - done));
    }
}

/// So many half floats are moved out of the way instead.
const LAST_CELLS: usize = 256;
