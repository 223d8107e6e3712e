//! Shares the entries of a tensor among threads.

use super::csr::Csr;
use crate::Error;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::Runner;
use std::marker::PhantomData;

/// What visiting one entry costs, as bytes of a dense kernel.
const BYTES_PER_ENTRY: u64 = 256;

/// A slice whose items are changed by several threads, each item by one at a time.
pub struct SharedSlice<'a, T>(*mut [T], PhantomData<&'a mut T>);

// SAFETY: the callers of `item` hand an item from one thread to another, but never share it.
unsafe impl<T: Send> Sync for SharedSlice<'_, T> {}

impl<'a, T> SharedSlice<'a, T> {
    pub fn new(items: &'a mut [T]) -> Self {
        Self(items, PhantomData)
    }

    /// # Safety
    /// Nothing else uses this item while the reference lives.
    pub unsafe fn item(&self, index: usize) -> &'a mut T {
        assert!(index < self.0.len());
        // SAFETY: the slice is borrowed for `'a` and has this item, which the caller has to itself.
        unsafe { &mut *self.0.cast::<T>().add(index) }
    }
}

/// For each entry that is not zero, calls `update` with its item of `states`, its number and its position.
pub fn update_each<T: Send>(
    runner: &mut Runner,
    src: &Csr,
    states: &mut [T],
    update: &(impl Fn(&mut T, usize, u64) + Sync),
) -> Result<(), Error> {
    let states = SharedSlice::new(states);
    // SAFETY: `visit_each` visits an entry once.
    visit_each(runner, src, &|entry, position| update(unsafe { states.item(entry) }, entry, position))
}

#[inline(never)]
fn visit_each(runner: &mut Runner, src: &Csr, visit: &(dyn Fn(usize, u64) + Sync)) -> Result<(), Error> {
    let (entries, each) = (src.entries(), runner.tuning.band_entries);
    let tasks = entries.div_ceil(each);
    let seats = runner.seats(tasks, entries as u64 * BYTES_PER_ENTRY, 0);
    let task =
        |task: usize, _: Scratch| src.for_each_nonzero(task * each..entries.min((task + 1) * each), &mut { visit });
    runner.run_tasks(tasks, seats, 0, &task, None)
}
