//! Quantiles and modes, by each method, against sorting every window.

use crate::cases::{self, adaptive, sliding, unpooled};
use crate::harness::{Bench, float_type, plan, property};
use crate::integers::INTEGERS;
use crate::reference::Problem;
use fastrand::Rng;
use wasm_pooling::dtype::Dtype;
use wasm_pooling::operations::{Input, MaskTensor};
use wasm_pooling::order::{Method, Order, Statistic};

const METHODS: [Method; 3] = [Method::Network, Method::Sliding, Method::Afresh];

#[derive(Debug)]
struct Case {
    problem: Problem,
    statistic: Statistic,
    input: Dtype,
    output: Dtype,
    ignore: Option<f64>,
    /// How many planes share one of the mask, if there is one.
    planes: Option<usize>,
}

fn stored_as(dtype: Dtype, value: f64) -> f64 {
    match dtype {
        Dtype::Float64 => value,
        Dtype::Float32 => (value as f32).into(),
        _ => value.round(),
    }
}

/// Few values or many, with the ends of the type's range among them. Some rise, and some take turns between extremes.
fn values(rng: &mut Rng, dtype: Dtype, len: usize) -> Vec<f64> {
    let distinct = [2, 5, 300, 1 << 20][rng.usize(..4)].min(len + 1);
    let mut palette = if dtype.is_float() {
        let greatest = if dtype == Dtype::Float64 { f64::MAX } else { f32::MAX.into() };
        let ends = [f64::INFINITY, f64::NEG_INFINITY, greatest, -greatest, 0.0, -0.0];
        // Values that are close together differ only in their low bytes.
        let spread = [99.0, 99.0, 1e-3, 1e-9][rng.usize(..4)];
        let mut value = |_| if rng.u8(..9) == 0 { ends[rng.usize(..6)] } else { 7.0 + (rng.f64() - 0.3) * spread };
        (0..distinct).map(|i| stored_as(dtype, value(i))).collect::<Vec<_>>()
    } else {
        let spread = [4.0, dtype.values(), 1.3 * dtype.values()][rng.usize(..3)];
        let mut value = |_| dtype.least().max(-spread / 2.0) + (rng.f64() - 0.1) * spread;
        (0..distinct)
            .map(|i| value(i).round().clamp(dtype.least(), dtype.least() + dtype.values() - 1.0) + 0.0)
            .collect()
    };
    palette.sort_by(f64::total_cmp);
    let (pattern, nan_in) = (rng.u8(..4), if dtype.is_float() && rng.u8(..4) == 0 { len } else { usize::MAX });
    let value = |i: usize| match pattern {
        _ if rng.usize(..nan_in) < 2 => [f64::NAN, -f64::NAN][i % 2],
        0 => palette[i * distinct / len],
        1 => palette[if i.is_multiple_of(2) { i * distinct / len / 2 } else { distinct - 1 - i * distinct / len / 2 }],
        _ => palette[rng.usize(..distinct)],
    };
    (0..len).map(value).collect()
}

fn any_type(rng: &mut Rng) -> Dtype {
    if rng.u8(..3) > 0 { rng.choice(INTEGERS).unwrap().0 } else { float_type(rng) }
}

impl Case {
    /// With its cells and its mask.
    fn random(rng: &mut Rng, problem: Problem, input: Dtype) -> (Self, Vec<f64>, Vec<f64>) {
        let q = [0.5, 0.5, 0.0, 1.0, 0.25, rng.f64()][rng.usize(..6)];
        let statistic = if rng.u8(..3) == 0 { Statistic::Mode } else { Statistic::Quantile(q) };
        let output = if statistic == Statistic::Mode || rng.bool() { input } else { input.as_float() };
        let (mut x, share) = (values(rng, input, problem.cells()), [0.0, 0.05, 0.5, 0.95][rng.usize(..4)]);
        let other = if input.is_float() { [f64::NAN, 0.0, -0.0][rng.usize(..3)] } else { 1.0 };
        let ignore = (rng.u8(..3) == 0).then(|| if rng.bool() { x[rng.usize(..x.len())] } else { other });
        for cell in &mut x {
            *cell = ignore.filter(|_| rng.f64() < share).unwrap_or(*cell);
        }
        let planes = (rng.u8(..4) == 0).then(|| if rng.bool() { problem.outer } else { 1 });
        let flags = problem.outer / planes.unwrap_or(1) * problem.positions();
        let mask = (0..flags).map(|_| f64::from(rng.f64() >= share)).collect();
        (Self { problem, statistic, input, output, ignore, planes }, x, mask)
    }

    fn expected(&self, x: &[f64], mask: &[f64]) -> Vec<f64> {
        let positions = self.problem.positions();
        let is_present = |&&cell: &&usize| {
            let pixel = cell / self.problem.inner;
            !self.ignore.is_some_and(|ignore| x[cell] == ignore || (ignore.is_nan() && x[cell].is_nan()))
                && self
                    .planes
                    .is_none_or(|planes| mask[pixel / positions / planes * positions + pixel % positions] > 0.0)
        };
        let windows = self.problem.windows();
        windows.iter().map(|window| self.of(window.cells.iter().filter(is_present).map(|&i| x[i]).collect())).collect()
    }

    fn of(&self, mut cells: Vec<f64>) -> f64 {
        if cells.is_empty() {
            return self.ignore.unwrap_or(0.0);
        }
        if cells.iter().any(|cell| cell.is_nan()) {
            return f64::NAN;
        }
        cells.sort_unstable_by(f64::total_cmp);
        let Statistic::Quantile(q) = self.statistic else {
            return cells.chunk_by(|a, b| a == b).rev().max_by_key(|run| run.len()).unwrap()[0];
        };
        let position = q * (cells.len() - 1) as f64;
        let (low, high, t) = (cells[position.floor() as usize], cells[position.ceil() as usize], position.fract());
        let value = match high - low {
            _ if low == high => low,
            f64::INFINITY => low * (1.0 - t) + high * t,
            distance => [low + distance * t, high - distance * (1.0 - t)][usize::from(t >= 0.5)],
        };
        match (stored_as(self.output, value), self.output) {
            (value, _) if Some(value) != self.ignore => value,
            (value, Dtype::Float64) => value.next_up(),
            (value, Dtype::Float32) => (value as f32).next_up().into(),
            (value, _) => value + 1.0,
        }
    }
}

fn check(bench: &mut Bench, problem: Problem, input: Dtype) {
    let case = Case::random(&mut bench.rng, problem, input);
    check_case(bench, case);
}

/// Every method that can pool a problem must give just what the reference does.
fn check_case(bench: &mut Bench, (case, x, mask): (Case, Vec<f64>, Vec<f64>)) {
    let (expected, plan) = (case.expected(&x, &mask), plan(&case.problem));
    for method in METHODS {
        let inputs = [(&x[..], case.input), (&mask[..], Dtype::Uint8)];
        let (result, y) = bench.run(&inputs, &[(expected.len(), case.output)], |call, tensors| {
            let mask = case.planes.map(|planes| MaskTensor { tensor: tensors[1], planes });
            let x = Input { tensor: tensors[0], ignore: case.ignore, mask };
            call.order_statistic(&plan, case.statistic, Some(method), x, tensors[2])
        });
        assert_eq!(result, Ok(()), "{method:?} {case:?}");
        for (i, (got, wanted)) in y[0].iter().zip(&expected).enumerate() {
            let is_same = got == wanted || (got.is_nan() && wanted.is_nan());
            assert!(is_same, "cell {i} is {got}, not {wanted}: {method:?} {case:?}");
        }
    }
}

#[property]
fn any_windows_match_sorting() {
    let bench = &mut Bench::new(221);
    for round in 0..400 {
        let kind = [cases::extreme, cases::binned, cases::random, cases::random, cases::random][round % 5];
        let (problem, input) = (kind(&mut bench.rng), any_type(&mut bench.rng));
        check(bench, problem, input);
    }
}

#[property]
fn long_lines_and_wide_windows_match_sorting() {
    let bench = &mut Bench::new(222);
    let same = |size, [kernel, stride, dilation]: [usize; 3]| {
        sliding(size, [kernel, stride, dilation], [kernel / 2 * dilation; 2], false).unwrap()
    };
    for round in 0..4 {
        let (one, rng) = (unpooled(1), &mut bench.rng);
        let problems = [
            // Lines that fill several tables.
            ([one, same(4, [3, 1, 1]), same(700, [3, rng.usize(1..4), 1])], rng.usize(1..=4)),
            ([one, same(3, [2, 2, 1]), same(4, [2, 2, 1])], 1100),
            // The largest network.
            ([one, same(17, [15, 3, 1]), same(40, [17, 2, 1])], 1),
            // Several blocks on each axis.
            ([one, one, same(5000, [rng.usize(20..40), 1, rng.usize(1..3)])], 1),
            ([one, same(70, [5, 1, 1]), same(120, [4, 1, 2])], 1),
            ([same(18, [3, 1, 1]), same(16, [2, 1, 1]), same(30, [3, 2, 1])], 1),
            ([one, same(140, [3, 1, 1]), same(150, [4, 1, 1])], 1),
            // Ranks that need three levels of words.
            ([one, one, sliding(9000, [4300, 90, 1], [0; 2], false).unwrap()], 1),
            // More cells than there are keys of 16 bits.
            ([one, adaptive(260, 1), adaptive(260, 1)], 1),
        ];
        for (sides, inner) in problems {
            let input = if round == 0 { Dtype::Uint8 } else { any_type(&mut bench.rng) };
            check(bench, Problem { outer: 1, sides, inner }, input);
        }
    }
}

#[property]
fn bytes_under_windows_that_overlap_on_two_axes_match_sorting() {
    let bench = &mut Bench::new(223);
    for round in 0..60 {
        let rng = &mut bench.rng;
        let mut sides = [0, 1, 2].map(|i| {
            let (kernel, dilation, longest) = (rng.usize(3..7), rng.usize(1..3), if i == round % 2 { 150 } else { 14 });
            let padding = [rng.usize(..15), kernel * dilation];
            sliding(rng.usize(5..longest), [kernel, rng.usize(1..3), dilation], padding, false).unwrap()
        });
        sides[round % 3] = adaptive(rng.usize(1..4), 1);
        let (inner, input) = (rng.usize(1..3), [Dtype::Uint8, Dtype::Int8][rng.usize(..2)]);
        check(bench, Problem { outer: 1, sides, inner }, input);
    }
}

/// Both have a way of their own: 2×2 integers, and larger windows that hold a few values.
#[property]
fn modes_of_labels_match_sorting() {
    let bench = &mut Bench::new(224);
    for round in 0..150 {
        let rng = &mut bench.rng;
        let (kernel, is_ceiled) = (if round % 2 == 0 { 2 } else { rng.usize(4..8) }, rng.bool());
        let side = |size| sliding(size, [kernel, kernel, 1], [0; 2], is_ceiled).unwrap();
        let problem =
            Problem { outer: 1, sides: [unpooled(1), side(rng.usize(7..12)), side(rng.usize(70..150))], inner: 1 };
        let input = any_type(rng);
        let (case, x, mask) = Case::random(rng, problem, input);
        check_case(bench, (Case { statistic: Statistic::Mode, output: input, ..case }, x, mask));
    }
}

#[property]
fn each_method_has_its_windows() {
    let (input, statistic) = (Dtype::Float32, Statistic::Quantile(0.5));
    let order = Order { statistic, input, output: input, ignore: None, has_mask: false };
    let method = |kernel, stride| {
        let side = sliding(999, [kernel, stride, 1], [0; 2], false).unwrap();
        order.method(&plan(&Problem { outer: 1, sides: [unpooled(1), side, side], inner: 1 }), None)
    };
    assert_eq!([method(3, 1), method(31, 1), method(31, 31)], METHODS);
}
