//! The board that the caller shares with its workers, when a call does not end as planned.

#![cfg(not(target_arch = "wasm32"))]

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Barrier;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::thread::{park, sleep};
use std::time::Duration;
use wasm_pooling::Error;
use wasm_pooling::runtime::parallel::Team;

const THREADS: usize = 4;

fn finish_late(finished: &AtomicUsize) {
    sleep(Duration::from_millis(100));
    finished.fetch_add(1, SeqCst);
}

fn closing_after_an_unwound_call_waits_for_the_workers(team: &mut Team) {
    let (all_began, finished) = (Barrier::new(THREADS), AtomicUsize::new(0));
    let task = |_, seat| {
        all_began.wait();
        if seat == 0 { resume_unwind(Box::new(())) } else { finish_late(&finished) }
    };
    assert!(catch_unwind(AssertUnwindSafe(|| team.for_each(100, THREADS, &task))).is_err());
    team.close();
    assert_eq!(finished.swap(0, SeqCst), THREADS - 1);
    assert_eq!(team.for_each(100, THREADS, &|_, _| _ = finished.fetch_add(1, SeqCst)), Ok(()));
    assert_eq!(finished.into_inner(), 100);
}

fn a_call_that_loses_a_worker_waits_for_the_others(team: &mut Team) {
    let (all_began, finished) = (Barrier::new(THREADS), AtomicUsize::new(0));
    // SAFETY: the word lives as long as the team, and every access to it is atomic.
    let lost = unsafe { AtomicU32::from_ptr(team.lost_flag()) };
    let result = team.for_each(THREADS, THREADS, &|_, seat| {
        all_began.wait();
        match seat {
            0 => {}
            // A trap: the worker's script counts it, and the task never ends.
            1 => {
                lost.fetch_add(1, SeqCst);
                loop {
                    park();
                }
            }
            _ => finish_late(&finished),
        }
    });
    assert_eq!((result, finished.load(SeqCst)), (Err(Error::WorkerLost), THREADS - 2));
}

/// One test, since the second half uses up a worker of the process.
#[test]
fn no_worker_is_left_in_a_task() {
    rayon::ThreadPoolBuilder::new().num_threads(THREADS - 1).build_global().unwrap();
    let team = &mut Team::new(THREADS);
    closing_after_an_unwound_call_waits_for_the_workers(team);
    a_call_that_loses_a_worker_waits_for_the_others(team);
}
