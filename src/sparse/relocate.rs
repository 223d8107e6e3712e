//! Operations that move each entry to one place.

use super::sort::{counts_to_starts, item, key, number, sort};
use super::{Csr, Divided, OwnedCsr};
use crate::Error;
use crate::runtime::memory::zeroed;
use crate::runtime::staging::Runner;
use std::ops::Range;

/// A row and a column of the result.
pub type Place = [u32; 2];

/// For an entry that has no part in the result.
pub const NOWHERE: Place = [u32::MAX; 2];

/// What placing one entry costs, as bytes of a dense kernel.
const BYTES_PER_ENTRY: u64 = 256;

/// Writes where `entries` go, from the row and column of each.
pub fn place_entries(src: &Csr, entries: Range<usize>, places: &mut [Place], place: &dyn Fn(usize, usize) -> Place) {
    let mut row = src.indptr.partition_point(|&start| start as usize <= entries.start) - 1;
    for (entry, to) in entries.zip(places) {
        while src.indptr[row + 1] as usize <= entry {
            row += 1;
        }
        *to = if src.values[entry] == 0.0 { NOWHERE } else { place(row, src.indices[entry] as usize) };
    }
}

impl Runner {
    /// `place_entries` for all entries, on threads.
    pub(super) fn place_all(
        &mut self,
        src: &Csr,
        place: &(dyn Fn(usize, usize) -> Place + Sync),
    ) -> Result<Vec<Place>, Error> {
        let (entries, each) = (src.indices.len(), self.tuning.band_entries);
        let mut places = zeroed(entries as u64)?;
        let divided = Divided(&raw mut *places);
        let seats = self.seats(entries.div_ceil(each), entries as u64 * BYTES_PER_ENTRY, 0);
        self.run_tasks(entries.div_ceil(each), seats, 0, &|band, _| {
            let band = band * each..entries.min((band + 1) * each);
            // SAFETY: bands do not overlap.
            place_entries(src, band.clone(), unsafe { divided.part(band) }, place);
        })?;
        Ok(places)
    }

    /// Turns `[batch, rows, columns, inner]` into `[batch, columns, rows, inner]`, as a CSR tensor of `dst_rows`.
    pub fn sparse_swap_axes(&mut self, shape: [usize; 4], x: Csr, dst_rows: usize) -> Result<OwnedCsr, Error> {
        let [batch, rows, columns, inner] = shape.map(|size| size as u64);
        let cells = batch * rows * columns * inner;
        let (src_width, dst_width) = (cells / x.rows() as u64, cells / dst_rows as u64);
        let places = self.place_all(&x, &|csr_row, csr_column| {
            let cell = csr_row as u64 * src_width + csr_column as u64;
            let (run, line) = (cell / inner, cell / inner / columns);
            let moved = ((line / rows * columns + run % columns) * rows + line % rows) * inner + cell % inner;
            [(moved / dst_width) as u32, (moved % dst_width) as u32]
        })?;
        gather_places(&x, &places, dst_rows)
    }
}

/// A counting sort by row, then a sort of each row that needs one. Entries that meet add up, in their order.
pub fn gather_places(src: &Csr, places: &[Place], rows: usize) -> Result<OwnedCsr, Error> {
    let placed = || places.iter().enumerate().filter(|(_, place)| **place != NOWHERE);
    let total = placed().count() as u64;
    let mut result = OwnedCsr::with_room(rows, total + 1, src.is_float32)?;
    let (first, indptr) = (result.results(), &mut result.indptr);
    placed().for_each(|(_, place)| indptr[place[0] as usize] += 1);
    counts_to_starts(indptr);
    let (mut items, mut spare) = (zeroed(total)?, zeroed(total)?);
    for (entry, &[row, column]) in placed() {
        items[indptr[row as usize] as usize] = item(column as usize, entry);
        indptr[row as usize] += 1;
    }

    let (mut start, mut next) = (0, first);
    for bound in indptr {
        // Placing has moved each row's start to its end.
        let end = std::mem::replace(bound, next.since(first) as u32) as usize;
        for group in sort(&mut items[start..end], &mut spare).chunk_by(|&a, &b| key(a) == key(b)) {
            let sum = group.iter().fold(0.0, |sum, &item| src.round(sum + src.values[number(item)]));
            // SAFETY: there is room for one more result than there are items.
            unsafe { next.push(key(group[0]), src.stored(sum)) };
        }
        start = end;
    }
    Ok(result)
}
