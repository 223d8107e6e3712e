//! The table of kernels: the tests reach each one, and results stay right without it.

use crate::cases::{self, average_rule, max_rule};
use crate::dense::{check_backward, check_forward};
use crate::disjoint;
use crate::harness::{Bench, property};
use crate::integers::check_integers;
use crate::missing::check_integers_with_gaps;
use crate::reference::Problem;
use wasm_pooling::SWITCHES;

type Check = fn(&mut Bench, &Problem);

const CHECKS: &[Check] = &[
    |bench, problem| check_forward(bench, problem, max_rule),
    |bench, problem| check_forward(bench, problem, average_rule),
    |bench, problem| check_integers(bench, problem, average_rule),
    |bench, problem| check_integers_with_gaps(bench, problem, average_rule),
    disjoint::check_winners,
    disjoint::check_float_means,
    |bench, problem| check_backward(bench, problem, max_rule),
    |bench, problem| check_backward(bench, problem, average_rule),
];

/// How many calls that reach a kernel are made again with it switched off.
const REPEATS: usize = 25;

#[property]
fn each_kernel_is_reached_and_can_be_switched_off() {
    let mut bench = Bench::new(14);
    let mut problems = cases::all(&mut bench.rng);
    problems.extend((0..200).map(|_| disjoint::problem(&mut bench.rng)));
    bench.rng.shuffle(&mut problems);
    // The few problems that some kernels wait for meet every check.
    let mut large = cases::large(&mut bench.rng);
    large.extend((0..40).map(|_| cases::halving(&mut bench.rng)));
    let to_all = large.iter().flat_map(|problem| CHECKS.iter().map(move |check| (problem, check)));
    let mut reached = SWITCHES.each_ref().map(|_| 0);
    for (problem, check) in to_all.chain(problems.iter().zip(CHECKS.iter().cycle()).take(1000)) {
        let (before, rng) = (SWITCHES.each_ref().map(|switch| switch.runs()), bench.rng.clone());
        check(&mut bench, problem);
        let ran: Vec<_> = (0..SWITCHES.len()).filter(|&i| SWITCHES[i].runs() > before[i]).collect();
        for i in ran {
            let (switch, runs) = (&SWITCHES[i], SWITCHES[i].runs());
            reached[i] += 1;
            if reached[i] <= REPEATS && switch.set(false) {
                bench.rng = rng.clone();
                check(&mut bench, problem);
                switch.set(true);
                assert_eq!(switch.runs(), runs, "{} ran although it was off", switch.name);
            }
        }
    }
    let unreached: Vec<_> =
        SWITCHES.iter().zip(reached).filter(|(_, calls)| *calls == 0).map(|(switch, _)| switch.name).collect();
    assert!(unreached.is_empty(), "no test reaches {unreached:?}");
    assert_eq!(SWITCHES.iter().filter(|switch| !switch.set(true)).count(), 1, "only the general kernel stays on");
}
