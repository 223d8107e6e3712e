//! Windows that do not overlap, in every type, with rows long enough for each of their loops.

use crate::cases::{adaptive, average_rule, max_or_min_rule, sliding, unpooled};
use crate::harness::{Bench, assert_close, float_type, plan, property, reduction};
use crate::integers::{INTEGERS, check_integers, expect_of_integers, integer_values};
use crate::missing::{Gaps, IGNORED, check_integers_with_gaps, floats};
use crate::reference::{self, Bounds, Expected, Problem, Rule, Side, exactly, least, winner};
use fastrand::Rng;
use wasm_pooling::dtype::Dtype;
use wasm_pooling::operations::Input;

fn side(rng: &mut Rng, kernels: &[usize], most_outputs: usize, may_dilate: bool) -> Side {
    let (kernel, outputs) = (kernels[rng.usize(..kernels.len())], rng.usize(1..=most_outputs));
    let size = kernel * outputs + if rng.bool() { 0 } else { rng.usize(..kernel) };
    let (windows, padding) = match rng.u8(..10) {
        0 => return Side { bounds: Bounds::Bins, ..adaptive(size + rng.usize(..outputs), outputs) },
        1 => {
            let mut edges: Vec<_> = (0..=outputs).map(|_| rng.u32(..=size as u32)).collect();
            edges.sort();
            return Side { bounds: Bounds::Edges(edges.leak()), ..adaptive(size, outputs) };
        }
        2 => ([kernel, kernel + rng.usize(1..=kernel + 1), 1], [0; 2]),
        3 => ([kernel, kernel, 1], [rng.usize(..=kernel), rng.usize(..=kernel)]),
        4 if may_dilate => ([kernel, 2 * kernel, 2], [kernel; 2]),
        _ => ([kernel, kernel, 1], [0; 2]),
    };
    sliding(size, windows, padding, windows[1] == kernel && rng.bool()).unwrap()
}

pub fn problem(rng: &mut Rng) -> Problem {
    loop {
        let (d, h) = match rng.u8(..8) {
            0 => (side(rng, &[1, 2, 3], 2, true), side(rng, &[1, 2, 3], 3, true)),
            1..4 => (unpooled(1), side(rng, &[1, 2, 2, 3, 4, 7, 40, 300], 3, true)),
            _ => (unpooled(1), unpooled(rng.usize(1..3))),
        };
        let most_outputs = [2, 20, 70, 70, 3000][rng.usize(..5)];
        let w = side(rng, &[1, 2, 2, 3, 4, 5, 7, 8, 10, 16, 17, 48, 100, 1030, 9000], most_outputs, false);
        let inner = if rng.u8(..3) == 0 { 1 } else { [2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 40, 384, 4100][rng.usize(..13)] };
        let problem = Problem { outer: rng.usize(1..=3), sides: [d, h, w], inner };
        if problem.sides.iter().map(|side| side.size as u64).product::<u64>() * ((problem.outer * inner) as u64)
            < 40_000
        {
            return problem;
        }
    }
}

pub fn check_winners(bench: &mut Bench, problem: &Problem) {
    let rng = &mut bench.rng;
    let (rule, integer) = (max_or_min_rule(rng), INTEGERS.get(rng.usize(..9)).copied());
    let (dtype, mut x, ignored) = match integer {
        Some((dtype, least, greatest)) => {
            (dtype, integer_values(rng, problem.cells(), least, greatest), vec![0.0, least as f64, greatest as f64])
        }
        None => (float_type(rng), floats(rng, problem, rule), IGNORED.to_vec()),
    };
    let (gaps, mask, windows) = match rng.u8(..4) {
        0 => (Gaps::NONE, Vec::new(), problem.windows()),
        _ => Gaps::punch(rng, problem, &mut x, &ignored),
    };
    let values = match integer {
        Some(integer) => expect_of_integers(rng, &windows, rule, &x, integer).1,
        None => reference::forward(&windows, rule, &x),
    };
    let outputs = [dtype, dtype, Dtype::Int32].map(|dtype| (windows.len(), dtype));
    let ((), got) = bench.run(&[(&x, dtype), (&mask, gaps.mask_type)], &outputs, |call, t| {
        call.forward(&plan(problem), reduction(rule), gaps.input(t[0], t[1]), t[2]).unwrap();
        call.max_with_indices(&plan(problem), reduction(rule), gaps.input(t[0], t[1]), [t[3], t[4]]).unwrap();
    });
    let index = |window| {
        let cell = if let Rule::Max { relu } = rule { winner(window, &x, relu) } else { least(window, &x) };
        exactly(cell.map_or(-1.0, |cell| problem.index_of(cell)))
    };
    let (context, values) = ((dtype, rule, &gaps, problem), gaps.marked(&windows, values));
    assert_close(&got[0], &values, dtype, &context);
    assert_close(&got[1], &values, dtype, &context);
    assert_close(&got[2], &windows.iter().map(index).collect::<Vec<_>>(), Dtype::Float64, &context);
}

#[property]
fn disjoint_extremes_and_their_winners() {
    let mut bench = Bench::new(210);
    for _ in 0..700 {
        let problem = problem(&mut bench.rng);
        check_winners(&mut bench, &problem);
    }
}

#[property]
fn disjoint_means_of_integers() {
    let mut bench = Bench::new(211);
    for i in 0..700 {
        let problem = problem(&mut bench.rng);
        [check_integers, check_integers_with_gaps, check_integers_with_gaps][i % 3](&mut bench, &problem, average_rule);
    }
}

pub fn check_float_means(bench: &mut Bench, problem: &Problem) {
    let rng = &mut bench.rng;
    let (rule, dtype) = (average_rule(rng), float_type(rng));
    let mut x = floats(rng, problem, rule);
    let (gaps, mask, windows) = Gaps::punch(rng, problem, &mut x, &IGNORED);
    let ((), got) = bench.run(&[(&x, dtype), (&mask, gaps.mask_type)], &[(windows.len(), dtype)], |call, t| {
        call.forward(&plan(problem), reduction(rule), gaps.input(t[0], t[1]), t[2]).unwrap();
    });
    let expected = gaps.marked(&windows, reference::forward(&windows, rule, &x));
    assert_close(&got[0], &expected, dtype, &(rule, &gaps, problem));
}

#[property]
fn disjoint_means_of_floats() {
    let mut bench = Bench::new(212);
    for _ in 0..400 {
        let problem = problem(&mut bench.rng);
        check_float_means(&mut bench, &problem);
    }
}

#[property]
fn a_mean_of_float64_survives_the_overflow_of_its_sum() {
    let mut bench = Bench::new(213);
    for (size, outputs) in [(400, 100), (60_000, 1)].repeat(8) {
        let problem = Problem { outer: 2, sides: [unpooled(1), unpooled(1), adaptive(size, outputs)], inner: 1 };
        let x: Vec<f64> = (0..problem.cells()).map(|i| if i % 7 == 0 { -9999.0 } else { 1.7e308 }).collect();
        let ((), y) = bench.run(&[(&x, Dtype::Float64)], &[(2 * outputs, Dtype::Float64)], |call, t| {
            let mean = reduction(Rule::Average { divisor: None, count_padding: false });
            call.forward(&plan(&problem), mean, Input { ignore: Some(-9999.0), ..t[0].into() }, t[1]).unwrap();
        });
        let expected = vec![Expected { value: 1.7e308, magnitude: 1.7e308 }; 2 * outputs];
        assert_close(&y[0], &expected, Dtype::Float64, &problem);
    }
}
