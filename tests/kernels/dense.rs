use crate::cases::{self, adaptive, average_rule, max_or_min_rule, norm_rule, sliding, unpooled, values};
use crate::harness::{Bench, assert_close, float_type, plan, property, reduction};
use crate::reference::{self, Expected, Problem, Rule, exactly, winner};
use fastrand::Rng;
use wasm_pooling::Error;
use wasm_pooling::dtype::Dtype;
use wasm_pooling::operations::{OnCollision, Planes};

pub fn pool(bench: &mut Bench, problem: &Problem, rule: Rule, x: &[f64], [x_type, y_type]: [Dtype; 2]) -> Vec<f64> {
    let outputs = plan(problem).out_shape().iter().product();
    bench
        .run(&[(x, x_type)], &[(outputs, y_type)], |call, t| {
            call.forward(&plan(problem), reduction(rule), t[0].into(), t[1]).unwrap()
        })
        .1
        .remove(0)
}

pub fn check_forward(bench: &mut Bench, problem: &Problem, random_rule: fn(&mut Rng) -> Rule) {
    let rng = &mut bench.rng;
    let (rule, dtype, x) = (random_rule(rng), float_type(rng), values(rng, problem.cells(), true));
    let y = pool(bench, problem, rule, &x, [dtype; 2]);
    assert_close(&y, &reference::forward(&problem.windows(), rule, &x), dtype, &(rule, problem));
}

pub fn check_backward(bench: &mut Bench, problem: &Problem, random_rule: fn(&mut Rng) -> Rule) {
    let (rng, windows) = (&mut bench.rng, problem.windows());
    let (rule, dtype) = (random_rule(rng), float_type(rng));
    let special = !matches!(rule, Rule::Norm { .. });
    let (x, dy) = (values(rng, problem.cells(), special), values(rng, windows.len(), special));
    let ((), dx) = bench.run(&[(&x, dtype), (&dy, dtype)], &[(x.len(), dtype)], |call, t| {
        call.backward(&plan(problem), reduction(rule), t[0].into(), t[1], t[2]).unwrap();
    });
    assert_close(&dx[0], &reference::backward(&windows, rule, &x, &dy), dtype, &(rule, problem));
}

fn on_all_problems(seed: u64, check: impl Fn(&mut Bench, &Problem)) {
    let mut bench = Bench::new(seed);
    cases::all(&mut bench.rng).iter().for_each(|problem| check(&mut bench, problem));
}

#[property]
fn max_forward() {
    on_all_problems(1, |bench, problem| check_forward(bench, problem, max_or_min_rule));
}

/// Kernels watch each cell for NaN only once. Among many NaNs, one that they overlook would be mended with the rest.
#[property]
fn a_lone_nan_reaches_its_windows() {
    let mut bench = Bench::new(13);
    for problem in cases::sweep(&mut bench.rng).into_iter().chain(cases::large(&mut bench.rng)) {
        let (windows, rule) = (problem.windows(), Rule::Max { relu: false });
        let (first, last) = (&windows[0].cells, &windows[windows.len() - 1].cells);
        let near_start = &windows[bench.rng.usize(..windows.len().div_ceil(8 * problem.outer))].cells;
        for cells in [first, near_start, last].into_iter().filter(|cells| !cells.is_empty()) {
            let (mut x, dtype) = (vec![1.0; problem.cells()], float_type(&mut bench.rng));
            x[cells[bench.rng.usize(..cells.len())]] = f64::NAN;
            let y = pool(&mut bench, &problem, rule, &x, [dtype; 2]);
            assert_close(&y, &reference::forward(&windows, rule, &x), dtype, &problem);
        }
    }
}

#[property]
fn average_forward() {
    on_all_problems(2, |bench, problem| check_forward(bench, problem, average_rule));
}

#[property]
fn norm_forward() {
    on_all_problems(3, |bench, problem| check_forward(bench, problem, norm_rule));
}

#[property]
fn max_backward() {
    on_all_problems(4, |bench, problem| check_backward(bench, problem, max_or_min_rule));
}

#[property]
fn average_backward() {
    on_all_problems(5, |bench, problem| check_backward(bench, problem, average_rule));
}

#[property]
fn norm_backward() {
    on_all_problems(6, |bench, problem| check_backward(bench, problem, norm_rule));
}

#[property]
fn indices_name_the_first_greatest_cell() {
    let mut bench = Bench::new(8);
    for problem in cases::all(&mut bench.rng) {
        let (rng, windows) = (&mut bench.rng, problem.windows());
        let (relu, dtype, x) = (rng.u8(..3) == 0, float_type(rng), values(rng, problem.cells(), true));
        let ((), results) =
            bench.run(&[(&x, dtype)], &[(windows.len(), dtype), (windows.len(), Dtype::Int32)], |call, t| {
                call.max_with_indices(&plan(&problem), reduction(Rule::Max { relu }), t[0].into(), [t[1], t[2]])
                    .unwrap();
            });
        let index = |window| exactly(winner(window, &x, relu).map_or(-1.0, |cell| problem.index_of(cell)));
        assert_close(&results[0], &reference::forward(&windows, Rule::Max { relu }, &x), dtype, &problem);
        assert_close(&results[1], &windows.iter().map(index).collect::<Vec<_>>(), dtype, &problem);
    }
}

#[property]
fn scatter_follows_any_indices_and_refuses_bad_ones() {
    let mut bench = Bench::new(9);
    for _ in 0..800 {
        let rng = &mut bench.rng;
        let planes = Planes {
            outer: rng.usize(1..5),
            pooled: rng.usize(1..200),
            positions: rng.usize(1..500),
            inner: rng.usize(1..6),
        };
        let (mode, dtype) =
            ([OnCollision::Add, OnCollision::AddFew, OnCollision::KeepLater][rng.usize(..3)], float_type(rng));
        let (plane, spread) = (planes.pooled * planes.inner, [3, 40, planes.positions][rng.usize(..3)]);
        let cells = values(rng, planes.outer * plane, true);
        let mut expected = vec![Expected::default(); planes.outer * planes.positions * planes.inner];
        let mut indices = vec![-1.0; cells.len()];
        for (i, &value) in cells.iter().enumerate().filter(|(i, _)| i % 11 != 3) {
            let index = (i % plane * planes.positions / plane + rng.usize(..spread)) % planes.positions;
            let cell = &mut expected[(i / plane * planes.positions + index) * planes.inner + i % planes.inner];
            let sum = Expected { value: cell.value + value, magnitude: cell.magnitude + value.abs() };
            (*cell, indices[i]) = (if mode != OnCollision::KeepLater { sum } else { exactly(value) }, index as f64);
        }
        let is_bad = rng.u8(..5) == 0;
        if is_bad {
            indices[rng.usize(..cells.len())] =
                [-2.0, planes.positions as f64, i32::MIN.into(), i32::MAX.into()][rng.usize(..4)];
            expected.fill(exactly(77.0));
        }
        let (result, got) =
            bench.run(&[(&cells, dtype), (&indices, Dtype::Int32)], &[(expected.len(), dtype)], |call, t| {
                call.scatter(planes, mode, t[0], t[1], t[2])
            });
        assert_eq!(result, if is_bad { Err(Error::BadIndex) } else { Ok(()) });
        assert_close(&got[0], &expected, dtype, &planes);
    }
}

#[property]
fn swapping_axes_and_counting() {
    let mut bench = Bench::new(10);
    let sides = || (1..=9).chain([15, 16, 17, 33, 70]);
    for (rows, columns) in sides().flat_map(|rows| sides().map(move |columns| (rows, columns))) {
        for dtype in [Dtype::Uint8, Dtype::Int16, Dtype::Float32, Dtype::Float64] {
            let shape = [bench.rng.usize(1..4), rows, columns, [1, 1, 1, 5][bench.rng.usize(..4)]];
            let x: Vec<_> =
                (0..shape.iter().product()).map(|_| f64::from(bench.rng.u8(..).saturating_sub(40))).collect();
            let (count, y) = bench.run(&[(&x, dtype)], &[(x.len(), dtype)], |call, t| {
                call.swap_axes(shape, t[0], t[1]).unwrap();
                call.count_non_zeros(x.len(), t[0]).unwrap()
            });
            assert_close(&y[0], &reference::swap_axes(shape, &x), dtype, &shape);
            assert_eq!(count, x.iter().filter(|&&value| value != 0.0).count());
        }
    }
}

const PLAIN_AVERAGE: Rule = Rule::Average { divisor: None, count_padding: false };

/// A constant makes every rounding of a running sum err the same way.
#[property]
fn averages_of_vast_windows_do_not_drift() {
    let mut bench = Bench::new(11);
    let overlapping = |size, kernel| sliding(size, [kernel, 1, 1], [0; 2], false).unwrap();
    let windows = [
        (unpooled(1), adaptive(600_000, 1), 1),
        (adaptive(500, 1), adaptive(400, 1), 3),
        (unpooled(1), adaptive(40_000, 3), 8),
        (unpooled(1), overlapping(9000, 4500), 4),
        (unpooled(1), overlapping(150_000, 100_000), 1),
        (overlapping(400, 300), overlapping(400, 300), 1),
    ];
    for (h, w, inner) in windows {
        let problem = Problem { outer: 1, sides: [unpooled(1), h, w], inner };
        for (dtype, value) in [
            (Dtype::Float32, 0.1_f32.into()),
            (Dtype::Float32, 3e38_f32.into()),
            (Dtype::Float64, 0.1),
            (Dtype::Float64, 1e308),
        ] {
            let y = pool(&mut bench, &problem, PLAIN_AVERAGE, &vec![value; problem.cells()], [dtype; 2]);
            assert_close(&y, &vec![Expected { value, magnitude: value }; y.len()], dtype, &problem);
        }
    }
}

/// A norm is homogeneous, so scaling by a power of two must scale it, and leave its gradient alone.
#[property]
fn norms_survive_extreme_scales() {
    let mut bench = Bench::new(12);
    for _ in 0..300 {
        let (problem, dtype) = (cases::random(&mut bench.rng), float_type(&mut bench.rng));
        let (rng, windows) = (&mut bench.rng, problem.windows());
        let rule = Rule::Norm { p: [1.0, 2.0, 3.0, 12.0][rng.usize(..4)] };
        let scale = 2f64.powi(if dtype == Dtype::Float64 { 950 } else { 90 } * [1, -1][rng.usize(..2)]);
        let (x, dy) = (values(rng, problem.cells(), false), values(rng, windows.len(), false));
        let scaled: Vec<_> = x.iter().map(|value| value * scale).collect();
        let ((), got) =
            bench.run(&[(&scaled, dtype), (&dy, dtype)], &[(dy.len(), dtype), (x.len(), dtype)], |call, t| {
                call.forward(&plan(&problem), reduction(rule), t[0].into(), t[2]).unwrap();
                call.backward(&plan(&problem), reduction(rule), t[0].into(), t[1], t[3]).unwrap();
            });
        let y: Vec<_> = got[0].iter().map(|value| value / scale).collect();
        assert_close(&y, &reference::forward(&windows, rule, &x), dtype, &(rule, problem));
        assert_close(&got[1], &reference::backward(&windows, rule, &x, &dy), dtype, &(rule, problem));
    }
}
