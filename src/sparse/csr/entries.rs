//! The arrays of a CSR tensor, and the check that they are in order.
//!
//! In place of `indptr` they list only the rows that have entries, so empty rows cost nothing.

use super::values::Values;
use crate::dtype::Plain;
use crate::simd::instructions::{i32x4_lt, i32x4_sub};
use crate::simd::{self, in_fours, item_at};
use std::ops::Range;

/// Consecutive entries of one row: from the end of the stretch before, or from 0, up to `end`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stretch {
    pub row: u32,
    pub end: u32,
}

// SAFETY: it is two numbers, with no padding.
unsafe impl Plain for Stretch {}

/// Arrays that nothing has checked.
#[derive(Clone, Copy)]
pub struct Entries<'a> {
    pub stretches: &'a [Stretch],
    pub columns: &'a [u32],
    pub values: Values<'a>,
}

/// The first entry of a stretch.
pub(super) fn start_of(stretches: &[Stretch], stretch: usize) -> usize {
    stretches.get(stretch.wrapping_sub(1)).map_or(0, |before| before.end as usize)
}

#[inline(never)]
pub(super) fn stretch_of(stretches: &[Stretch], entry: usize) -> usize {
    stretches.partition_point(|stretch| stretch.end as usize <= entry)
}

impl Entries<'_> {
    /// Whether the columns of these entries are below `width`, and above the one before them in their row.
    ///
    /// It counts the columns that are above the one before, heedless of rows. The first of a row need not be, so
    /// each such that is not is added afterwards. The count must then be that of the entries.
    pub fn is_canonical(&self, width: usize, entries: Range<usize>) -> bool {
        let (columns, mut counts, mut next) = (&self.columns[..entries.end], simd::zeros(), entries.start.max(1));
        let vectors = columns.len().saturating_sub(next) / 4;
        let fours = columns.as_ptr().wrapping_add(next).cast::<[u32; 4]>();
        // SAFETY: `next` is at least 1, so these four columns and the one before them exist.
        in_fours!(i < vectors => unsafe {
            let (before, after) = (simd::load(item_at(fours.byte_sub(4), i)), simd::load(item_at(fours, i)));
            counts = i32x4_sub(counts, i32x4_lt(before, after));
        });
        next += 4 * vectors;
        let ascends = |at: usize| at > 0 && columns[at].cast_signed() > columns[at - 1].cast_signed();
        let mut in_order = simd::lanes_i32(counts).iter().sum::<i32>() as usize;
        in_order += (next..columns.len()).filter(|&at| ascends(at)).count();

        let first = stretch_of(self.stretches, entries.start);
        let mut start = start_of(self.stretches, first);
        for stretch in &self.stretches[first..] {
            if start >= columns.len() {
                break;
            }
            let end = columns.len().min(stretch.end as usize);
            if columns[start].max(columns[end - 1]) as usize >= width {
                return false;
            }
            in_order += usize::from(start >= entries.start && !ascends(start));
            start = end;
        }
        in_order == entries.len()
    }
}
