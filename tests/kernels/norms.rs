//! Lp pooling and its gradient where plain powers would overflow or underflow.

use crate::cases::{self, adaptive, unpooled};
use crate::harness::{Bench, assert_close, float_type, plan, property, reduction};
use crate::reference::{Expected, Problem, Rule, Window};
use fastrand::Rng;
use wasm_pooling::dtype::Dtype;

fn rounded(value: f64, dtype: Dtype) -> f64 {
    if dtype == Dtype::Float32 { f64::from(value as f32) } else { value }
}

/// `(part / whole)^exponent`, also where the quotient underflows.
fn ratio_power(part: f64, whole: f64, exponent: f64) -> f64 {
    match part / whole {
        ratio if ratio < 1e-300 && whole.is_finite() => (exponent * (part.ln() - whole.ln())).exp(),
        ratio => ratio.powf(exponent),
    }
}

/// y and dx, with each window scaled by its own greatest magnitude.
fn expected(windows: &[Window], p: f64, [x, dy]: [&[f64]; 2], dtype: Dtype) -> [Vec<Expected>; 2] {
    let (mut y, mut dx) = (Vec::new(), vec![Expected::default(); x.len()]);
    for (window, gradient) in windows.iter().zip(dy) {
        let cells = || window.cells.iter().copied().filter(|&cell| x[cell] != 0.0);
        let top = cells().map(|cell| x[cell].abs()).max_by(f64::total_cmp).unwrap_or(0.0);
        let is_regular = top > 0.0 && top.is_finite();
        let sum: f64 = if is_regular { cells().map(|cell| ratio_power(x[cell].abs(), top, p)).sum() } else { 1.0 };
        y.push(Expected { value: top * sum.powf(1.0 / p), magnitude: top * sum.powf(1.0 / p) });
        for cell in cells().filter(|_| *gradient != 0.0) {
            let share =
                gradient * x[cell].signum() * ratio_power(x[cell].abs(), top, p - 1.0) * sum.powf(1.0 / p - 1.0);
            dx[cell] = Expected { value: dx[cell].value + share, magnitude: dx[cell].magnitude + share.abs() };
        }
    }
    y.iter_mut().chain(&mut dx).for_each(|cell| cell.value = rounded(cell.value, dtype));
    [y, dx]
}

fn check(bench: &mut Bench, problem: &Problem, p: f64, [x, dy]: [&[f64]; 2], dtype: Dtype) {
    let ((), got) = bench.run(&[(x, dtype), (dy, dtype)], &[(dy.len(), dtype), (x.len(), dtype)], |call, t| {
        call.forward(&plan(problem), reduction(Rule::Norm { p }), t[0].into(), t[2]).unwrap();
        call.backward(&plan(problem), reduction(Rule::Norm { p }), t[0].into(), t[1], t[3]).unwrap();
    });
    let [y, dx] = expected(&problem.windows(), p, [x, dy], dtype);
    assert_close(&got[0], &y, dtype, &("y", p, problem));
    assert_close(&got[1], &dx, dtype, &("dx", p, problem));
}

/// Of either sign, some of them 0, with binary exponents in a range.
fn spread(rng: &mut Rng, len: usize, [least, greatest]: [f64; 2], dtype: Dtype) -> Vec<f64> {
    let value = |_| [1.0, -1.0, 1.0, -1.0, 0.0][rng.usize(..5)] * (least + rng.f64() * (greatest - least)).exp2();
    (0..len).map(value).map(|value| rounded(value, dtype)).collect()
}

fn exponents_of(dtype: Dtype) -> [f64; 2] {
    if dtype == Dtype::Float32 { [-149.0, 127.9] } else { [-1074.0, 1023.9] }
}

/// Random windows, or ones that small tiles take in pieces.
fn problem(rng: &mut Rng) -> Problem {
    if rng.u8(..4) > 0 {
        return std::iter::repeat_with(|| cases::random(rng)).find(|problem| problem.cells() < 3000).unwrap();
    }
    let sides = [unpooled(1), adaptive(rng.usize(1..20), 1), adaptive(rng.usize(40..90), rng.usize(1..4))];
    Problem { outer: rng.usize(1..3), sides, inner: rng.usize(1..4) }
}

fn outputs(problem: &Problem) -> usize {
    plan(problem).out_shape().iter().product()
}

#[property]
fn norms_take_every_scale_in_one_tile() {
    let mut bench = Bench::new(21);
    for _ in 0..900 {
        let rng = &mut bench.rng;
        let (problem, dtype) = (problem(rng), float_type(rng));
        let p = [1.0, 2.0, 2.0, 2.0, 3.0, 1.5, 1.1, 2.7, 12.0, 64.0, 100.5][rng.usize(..11)];
        let [least, greatest] = exponents_of(dtype);
        let range = [[least, greatest], [least, least + 70.0], [greatest - 3.0, greatest]][rng.usize(..3)];
        let mut x = spread(rng, problem.cells(), range, dtype);
        for _ in 0..rng.usize(..3) * rng.usize(..2) {
            x[rng.usize(..problem.cells())] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY][rng.usize(..3)];
        }
        let dy = spread(rng, outputs(&problem), [-3.0, 0.0], dtype);
        check(&mut bench, &problem, p, [&x, &dy], dtype);
    }
}

#[property]
fn norms_take_orders_below_one_and_gradients_of_any_scale() {
    let mut bench = Bench::new(22);
    for _ in 0..150 {
        let rng = &mut bench.rng;
        let (problem, dtype) = (problem(rng), float_type(rng));
        let p = [0.25, 0.5, 0.3, 0.9, 2.0, 2.0, 3.0][rng.usize(..7)];
        let [least, greatest] = exponents_of(dtype);
        let start = least + 30.0 + rng.f64() * (greatest - least - 90.0);
        let x = spread(rng, problem.cells(), [start, start + 4.0], dtype);
        let dy = spread(rng, outputs(&problem), [least + 70.0, greatest - 60.0], dtype);
        check(&mut bench, &problem, p, [&x, &dy], dtype);
    }
}

/// Equal greatest cells share the gradient, and the others get none.
#[property]
fn a_norm_of_vast_order_is_the_greatest_magnitude() {
    let mut bench = Bench::new(23);
    for _ in 0..60 {
        let rng = &mut bench.rng;
        let (problem, dtype) = (problem(rng), float_type(rng));
        let p = [1e6, 1e9 + 0.5, 1e12, 1e15, 1e18, f64::MAX][rng.usize(..6)];
        let x: Vec<_> = (0..problem.cells()).map(|_| f64::from(rng.i32(-20..=20)) * 1024.0).collect();
        let dy = spread(rng, outputs(&problem), [-3.0, 0.0], dtype);
        check(&mut bench, &problem, p, [&x, &dy], dtype);
    }
}
