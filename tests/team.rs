//! The caller and its workers: on a machine with too few cores, and when a worker traps.

#![cfg(not(target_arch = "wasm32"))]

use std::sync::Barrier;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::thread::{park, sleep};
use std::time::Duration;
use wasm_pooling::Error;
use wasm_pooling::runtime::parallel::{Outcome, Team, Throttle};

#[test]
fn sleeping_workers_all_wake_and_a_call_that_loses_one_waits_for_the_others() {
    const THREADS: usize = 4;
    rayon::ThreadPoolBuilder::new().num_threads(THREADS - 1).build_global().unwrap();
    let (mut team, all_began, finished) = (Team::new(THREADS, || 0.0), Barrier::new(THREADS), AtomicUsize::new(0));
    for pause in 0..50 {
        // Some calls begin just as workers fall asleep.
        sleep(Duration::from_micros(20 * pause));
        assert_eq!(team.for_each(THREADS, THREADS, &|_, _| _ = all_began.wait()), Ok(()));
    }

    // SAFETY: the word lives as long as the team, and every access to it is atomic.
    let lost = unsafe { AtomicU32::from_ptr(team.lost_flag()) };
    let result = team.for_each(THREADS, THREADS, &|_, seat| {
        all_began.wait();
        if seat == 1 {
            // A trap: the worker's script counts it, and the task never ends.
            lost.fetch_add(1, SeqCst);
            loop {
                park();
            }
        } else if seat > 1 {
            sleep(Duration::from_millis(100));
            finished.fetch_add(1, SeqCst);
        }
    });
    assert_eq!((result, finished.load(SeqCst)), (Err(Error::WorkerLost), THREADS - 2));
}

/// The mean time of calls that take 1 ms alone. `stall` gives the wait of a call, by its number and its seats.
fn time_each(throttle: &mut Throttle, now: &mut f64, threads: usize, stall: impl Fn(usize, usize) -> f64) -> f64 {
    const CALLS: usize = 20_000;
    let start = *now;
    for call in 0..CALLS {
        let seats = throttle.allow(threads, *now);
        let waited = if seats > 1 { stall(call, seats) } else { 0.0 };
        let elapsed = 1.0 / seats as f64 + waited;
        *now += elapsed;
        if seats > 1 {
            let own_tasks = 32 / seats;
            let times = Outcome { elapsed, waited, longest_wait: waited, ..Outcome::default() };
            throttle.record(&Outcome { seats, tasks: 32, own_tasks, overlapped: own_tasks, ..times }, *now);
        }
    }
    (*now - start) / CALLS as f64
}

#[test]
fn the_throttle_follows_the_free_cores() {
    for threads in [2, 3, 8] {
        let (throttle, now) = (&mut Throttle::default(), &mut 0.0);
        for cores in [8, 1, 2, 8] {
            let time = time_each(throttle, now, threads, |_, seats| if seats > cores { 4.0 } else { 0.0 });
            assert!(time < 1.1 / threads.min(cores) as f64, "{threads} threads on {cores} cores take {time}");
        }
    }
}

#[test]
fn a_rare_stall_does_not_cost_the_second_thread() {
    let time = time_each(&mut Throttle::default(), &mut 0.0, 2, |call, _| if call % 100 == 0 { 3.0 } else { 0.0 });
    assert!(time < 0.54, "{time}");
}

#[test]
fn a_worker_that_only_takes_turns_with_the_caller_is_left_asleep() {
    let (mut throttle, mut now, calls) = (Throttle::default(), 0.0, 20_000);
    let turns = Outcome { seats: 2, tasks: 4, own_tasks: 1, woke_a_worker: true, elapsed: 0.07, ..Outcome::default() };
    for _ in 0..calls {
        let is_shared = throttle.allow(2, now) > 1;
        now += if is_shared { turns.elapsed } else { 0.05 };
        if is_shared {
            throttle.record(&turns, now);
        }
    }
    assert!(now < 1.06 * 0.05 * f64::from(calls), "{now}");
}
