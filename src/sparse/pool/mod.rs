//! Sparse pooling, and the gradient of an average, which is the same work in the other direction.
//!
//! ```text
//! for band in partition(result):                  partition.rs, on threads
//!     for entry in band.entries:
//!         for cell in destinations(entry):        route/
//!             total[cell] += entry.value          accumulate.rs; or max
//!     for cell that has a total:
//!         write(cell, total[cell] / taps(cell))   finish.rs
//! ```

mod accumulate;
mod band;
mod finish;
mod job;
mod partition;
mod route;

use super::csr::{Builder, Count, Csr, Deliver, Values};
use super::threads::SharedSlice;
use super::windows::Problem;
use crate::Error;
use crate::geometry::Direction;
use crate::runtime::memory::{Allocation, Scratch, with_room};
use crate::runtime::parallel::Stream;
use crate::runtime::staging::Runner;
use band::Band;
use job::Job;
use route::Bins;
use std::cell::RefCell;

/// What one item costs, as bytes of a dense kernel.
const BYTES_PER_ITEM: u64 = 64;

/// Small bands are queued this deep for each thread, so that none waits while the caller computes one itself.
const QUEUED_BANDS: usize = 4;
const MOST_QUEUED_ENTRIES: u64 = 1 << 16;

/// Fills a buffer with the values of the source, from an entry on.
pub type Fetch<'a> = dyn Fn(usize, &mut [u8]) + 'a;

/// What the calling thread exchanges with the host for each band, while workers compute other bands.
#[derive(Default)]
pub struct Transfer<'a> {
    /// If given, the values come from here and not from the source. They are then still in the cache when they are
    /// used, and never in wasm memory all at once.
    pub fetch: Option<&'a Fetch<'a>>,
    /// Takes a band's results, which may be zeros. The tensor that is returned then has no entries.
    pub deliver: Option<&'a Deliver<'a>>,
}

/// What a band holds from the fetching of its values to the delivery of its results.
struct Buffers {
    values: Allocation,
    results: Builder,
}

// SAFETY: it owns its memory.
unsafe impl Send for Buffers {}

impl Buffers {
    fn parts(&mut self) -> (&mut [u8], &mut Builder) {
        // SAFETY: an allocation's bytes are initialised, and only `self` leads to these.
        (unsafe { std::slice::from_raw_parts_mut(self.values.start(), self.values.bytes()) }, &mut self.results)
    }
}

/// Fetching starts at a multiple of 8 entries, since a copy is slow unless both addresses agree modulo 8.
fn first_fetched(band: &Band) -> usize {
    band.entries.start & !7
}

/// Pools `src`, or takes it as the dy of an average without missing cells.
///
/// A window with no cell gives 0, whatever the reduction, since no entry leads to it.
pub fn pool(
    runner: &mut Runner,
    problem: &Problem,
    direction: Direction,
    src: &Csr,
    transfer: Transfer,
) -> Result<Builder, Error> {
    let (forward, backward) = (&problem.mapping(Direction::Forward), &problem.mapping(Direction::Backward));
    let (mapping, inverse) = if direction == Direction::Forward { (forward, backward) } else { (backward, forward) };
    mapping.check_source(src);
    let (job, bins) = (&Job { problem, mapping, windows: backward }, Bins::new(mapping, src.entries())?);
    let bands = partition::into_bands(src, mapping, inverse, runner.tuning.band_entries)?;

    let (mut all, mut most) = (Count::<u64>::default(), Count::<u64>::default());
    let (mut items, mut most_fetched, mut scratch_bytes) = (0, 0, 0);
    for band in &bands {
        let Count { stretches, entries } = band.most_results(mapping.rows().dst_pitch);
        all = Count { stretches: all.stretches + stretches, entries: all.entries + entries };
        most = Count { stretches: most.stretches.max(stretches), entries: most.entries.max(entries) };
        items += band.most_items();
        most_fetched = most_fetched.max(transfer.fetch.map_or(0, |_| band.entries.end - first_fetched(band)) as u64);
        scratch_bytes = scratch_bytes.max(accumulate::scratch_bytes(band));
    }
    let result = Builder::new(if transfer.deliver.is_some() { Count::default() } else { all }, problem.result)?;

    let (dtype, result) = (src.values.dtype, RefCell::new(result));
    let seats = runner.seats(bands.len(), items.saturating_mul(BYTES_PER_ITEM), scratch_bytes);
    let is_queued = seats > 1 && most_fetched.max(most.entries) <= MOST_QUEUED_ENTRIES;
    let mut ring = allocate_ring(if is_queued { QUEUED_BANDS * seats } else { seats }, scratch_bytes, &|| {
        Ok(Buffers {
            values: Allocation::new(most_fetched * dtype.bytes() as u64)?,
            results: Builder::new(most, problem.result)?,
        })
    })?;
    let (slots, ring) = (ring.len(), SharedSlice::new(&mut ring));
    // SAFETY: a stream runs the three steps of a band one after another, and has at most `slots` bands under way.
    let buffers = |i: usize| unsafe { ring.item(i % slots) }.parts();

    let stage = &|i: usize| {
        let (first, end) = (first_fetched(&bands[i]), bands[i].entries.end);
        transfer.fetch.inspect(|fetch| fetch(first, &mut buffers(i).0[..(end - first) * dtype.bytes()]));
    };
    let is_fetched = transfer.fetch.is_some();
    let task = |i: usize, mut scratch: Scratch| {
        let (band, (values, results)) = (&bands[i], buffers(i));
        let values = if is_fetched { Values::new(values, first_fetched(band), dtype) } else { src.values };
        let src = &Csr { values, ..*src };
        finish::write(job, band, accumulate::totals(job, bins.as_ref(), src, band, scratch.lend()), results);
    };
    let drain = &|i: usize| match transfer.deliver {
        Some(deliver) => deliver(buffers(i).1),
        None => {
            result.borrow_mut().append_nonzero(buffers(i).1);
            Ok(())
        }
    };
    runner.run_tasks(bands.len(), seats.min(slots), scratch_bytes, &task, Some(Stream { slots, stage, drain }))?;
    Ok(result.into_inner())
}

/// At least one set of buffers, and up to `wanted` as long as memory is left for one thread's scratch space.
fn allocate_ring(
    wanted: usize,
    scratch_bytes: u64,
    allocate: &dyn Fn() -> Result<Buffers, Error>,
) -> Result<Vec<Buffers>, Error> {
    let _reserved = Allocation::new(Scratch::room_for(scratch_bytes))?;
    let mut ring = with_room(Stream::MAX_SLOTS as u64)?;
    while ring.len() < wanted.min(Stream::MAX_SLOTS) {
        match allocate() {
            Ok(buffers) => ring.push(buffers),
            Err(error) if ring.is_empty() => return Err(error),
            Err(_) => break,
        }
    }
    Ok(ring)
}
