//! Several statistics at once, against plain loops over each window's cells.

use crate::cases::{self, adaptive, sliding, unpooled, values};
use crate::harness::{Bench, assert_close, plan, property};
use crate::integers::{INTEGERS, integer_values};
use crate::reference::{Expected, Problem, Side, Window, exactly, least, winner};
use fastrand::Rng;
use wasm_pooling::dtype::Dtype;
use wasm_pooling::operations::{Input, MaskTensor};
use wasm_pooling::statistics::{Statistic, Statistics};

#[derive(Debug)]
struct Case {
    problem: Problem,
    dtype: Dtype,
    wanted: Statistics,
    ddof: u8,
    ignore: Option<f64>,
    has_mask: bool,
}

/// Floats are plain, or far from 0 and often equal, which is where a variance cancels.
fn cells(rng: &mut Rng, len: usize, dtype: Dtype) -> Vec<f64> {
    if let Some(&(_, least, greatest)) = INTEGERS.iter().find(|integer| integer.0 == dtype) {
        return integer_values(rng, len, least, greatest);
    }
    if rng.bool() {
        return values(rng, len, true);
    }
    let (level, changes) = (101_325.1 * (rng.f64() - 0.5), [0.01, 0.2, 1.0][rng.usize(..3)]);
    let noise = if dtype == Dtype::Float32 { 0.1 } else { 1e-7 };
    let cell = |_| if rng.f64() < changes { level + noise * rng.f64() } else { level };
    (0..len).map(cell).map(|cell| if dtype == Dtype::Float32 { f64::from(cell as f32) } else { cell }).collect()
}

fn result_type(statistic: Statistic, dtype: Dtype) -> Dtype {
    match statistic {
        Statistic::Min | Statistic::Max => dtype,
        Statistic::ArgMin | Statistic::ArgMax | Statistic::Count => Dtype::Int32,
        Statistic::Sum if dtype.is_integer() => Dtype::Float64,
        Statistic::Sum | Statistic::Mean | Statistic::Rms | Statistic::Variance | Statistic::Std => dtype.as_float(),
    }
}

/// For `Variance`, this is its root.
fn expect(case: &Case, statistic: Statistic, window: &Window, x: &[f64]) -> Expected {
    let (cells, count) = (|| window.cells.iter().map(|&cell| x[cell]), window.cells.len() as f64);
    let (magnitudes, rms) = (cells().map(f64::abs).sum::<f64>(), (cells().map(|x| x * x).sum::<f64>() / count).sqrt());
    let extreme = |cell: Option<usize>, of_nothing: f64| {
        let (bottom, top) = (case.dtype.least(), case.dtype.least() + case.dtype.values() - 1.0);
        let of_nothing = if case.dtype.is_integer() { of_nothing.clamp(bottom, top) } else { of_nothing };
        exactly(cell.map_or(case.ignore.unwrap_or(of_nothing), |cell| x[cell]))
    };
    let index = |cell: Option<usize>| exactly(cell.map_or(-1.0, |cell| case.problem.index_of(cell)));
    match statistic {
        Statistic::Min => extreme(least(window, x), f64::INFINITY),
        Statistic::Max => extreme(winner(window, x, false), f64::NEG_INFINITY),
        Statistic::ArgMin => index(least(window, x)),
        Statistic::ArgMax => index(winner(window, x, false)),
        Statistic::Count => exactly(count),
        Statistic::Sum if case.dtype.is_integer() => exactly(cells().sum()),
        Statistic::Sum => Expected { value: cells().sum(), magnitude: magnitudes },
        _ if count == 0.0 => exactly(case.ignore.unwrap_or(0.0)),
        Statistic::Mean => Expected { value: cells().sum::<f64>() / count, magnitude: magnitudes / count },
        Statistic::Rms => Expected { value: rms, magnitude: rms },
        Statistic::Variance | Statistic::Std => {
            // Differences from a cell are exact where the cells are close.
            let differences = || cells().map(|cell| cell - x[window.cells[0]]);
            let mean = differences().sum::<f64>() / count;
            let std = (differences().map(|d| (d - mean).powi(2)).sum::<f64>() / (count - f64::from(case.ddof))).sqrt();
            let is_float32 = case.dtype.as_float() == Dtype::Float32;
            if std == 0.0 {
                exactly(0.0)
            } else {
                Expected { value: std, magnitude: if is_float32 { std + rms / 100.0 } else { rms } }
            }
        }
    }
}

fn check(bench: &mut Bench, case: &Case, x: &[f64], mask: &[f64]) {
    let Case { problem, dtype, wanted, ddof, ignore, has_mask } = *case;
    let mut windows = problem.windows();
    let is_present = |&cell: &usize| {
        !ignore.is_some_and(|ignore| x[cell] == ignore || (ignore.is_nan() && x[cell].is_nan()))
            && (!has_mask || mask[cell / problem.inner % problem.positions()] != 0.0)
    };
    windows.iter_mut().for_each(|window| window.cells.retain(is_present));
    let outputs: Vec<_> = wanted.iter().map(|statistic| (windows.len(), result_type(statistic, dtype))).collect();
    let ((), results) = bench.run(&[(x, dtype), (mask, Dtype::Int16)], &outputs, |call, t| {
        let mask = has_mask.then_some(MaskTensor { tensor: t[1], planes: problem.outer });
        call.statistics(&plan(&problem), Input { tensor: t[0], ignore, mask }, wanted, ddof, &t[2..]).unwrap();
    });
    for (statistic, mut got) in wanted.iter().zip(results) {
        for (got, _) in got.iter_mut().zip(&windows).filter(|(_, window)| !window.cells.is_empty()) {
            assert!(statistic != Statistic::Mean || Some(*got) != ignore, "a mean equals ignore: {case:?}");
            *got = if statistic == Statistic::Variance { got.sqrt() } else { *got };
        }
        let expected: Vec<_> = windows.iter().map(|window| expect(case, statistic, window, x)).collect();
        assert_close(&got, &expected, result_type(statistic, dtype), &(statistic, case));
    }
}

/// With any type, statistics and missing cells.
fn check_at_random(bench: &mut Bench, problem: Problem) {
    let rng = &mut bench.rng;
    let dtype = [Dtype::Float32, Dtype::Float64, INTEGERS[rng.usize(..6)].0][rng.usize(..3)];
    let wanted = Statistics([1023, rng.u16(1..1024), 1 << rng.u8(..10)][rng.usize(..3)]);
    let ignored = if dtype.is_integer() { [0.0, 1.0, dtype.least()] } else { [0.0, f64::NAN, f64::NEG_INFINITY] };
    let (ignore, share) = (rng.choice(ignored).filter(|_| rng.u8(..3) == 0), [0.02, 0.5, 0.95][rng.usize(..3)]);
    let mut x = cells(rng, problem.cells(), dtype);
    x.iter_mut().for_each(|cell| *cell = ignore.filter(|_| rng.f64() < share).unwrap_or(*cell));
    let mask: Vec<_> = (0..problem.positions()).map(|_| if rng.f64() < share { 0.0 } else { -256.0 }).collect();
    let case = Case { problem, dtype, wanted, ddof: rng.u8(..2), ignore, has_mask: rng.u8(..4) == 0 };
    check(bench, &case, &x, &mask);
}

fn line(side: Side) -> Problem {
    Problem { outer: 1, sides: [unpooled(1), unpooled(1), side], inner: 1 }
}

#[property]
fn statistics_of_any_windows() {
    let mut bench = Bench::new(41);
    for i in 0..1000 {
        let rng = &mut bench.rng;
        let problem = if i % 20 == 0 { cases::extreme(rng) } else { cases::random_or_binned(rng) };
        check_at_random(&mut bench, problem);
    }
}

#[property]
fn statistics_of_long_and_wide_windows() {
    let mut bench = Bench::new(42);
    let padded = |size, kernel, stride| sliding(size, [kernel, stride, 1], [kernel / 2; 2], false).unwrap();
    let problems = [
        line(padded(7000, 2500, 97)),
        line(padded(900, 41, 1)),
        line(sliding(3000, [1100, 51, 2], [300, 0], true).unwrap()),
        line(adaptive(20_000, 3)),
        line(adaptive(20_000, 1)),
        Problem { outer: 1, sides: [unpooled(1), padded(50, 21, 2), padded(45, 19, 1)], inner: 1 },
        Problem { outer: 2, sides: [unpooled(1), adaptive(60, 1), adaptive(50, 2)], inner: 3 },
        Problem { outer: 1, sides: [unpooled(1), adaptive(40, 20), adaptive(120, 60)], inner: 1 },
    ];
    for problem in problems.into_iter().cycle().take(12 * problems.len()) {
        check_at_random(&mut bench, problem);
    }
}

#[property]
fn local_mean_and_variance_of_bytes() {
    let mut bench = Bench::new(44);
    for _ in 0..300 {
        let rng = &mut bench.rng;
        let mut side = |longest: usize, most_stride: usize| {
            let (kernel, stride) = (rng.usize(1..10), rng.usize(1..=most_stride));
            let padding = [rng.usize(..kernel), rng.usize(..kernel)];
            let least = kernel.saturating_sub(padding[0] + padding[1]).max(1);
            sliding(rng.usize(least..longest), [kernel, stride, 1], padding, false).unwrap()
        };
        let sides = [unpooled(1), side(16, 4), side(30, 1)];
        let problem = Problem { outer: rng.usize(1..3), sides, inner: rng.usize(1..6) };
        let dtype = if rng.u8(..8) > 0 { Dtype::Uint8 } else { Dtype::Int8 };
        let wanted = Statistics::of(&[Statistic::Mean, Statistic::Std, Statistic::Variance][rng.usize(..2)..]);
        let x = cells(rng, problem.cells(), dtype);
        let case = Case { problem, dtype, wanted, ddof: rng.u8(..2), ignore: None, has_mask: false };
        check(&mut bench, &case, &x, &[0.0]);
    }
}

#[property]
fn huge_cells_keep_their_mean_and_leave_no_trace() {
    let mut bench = Bench::new(43);
    let wanted = Statistics::of(&[Statistic::Mean, Statistic::Std]);
    let mut x = [1.7e308; 2400];
    x[800..1600].fill(-1.1e308);
    x[1600..].fill(0.1);
    let sides = [sliding(2400, [300, 7, 1], [0; 2], false).unwrap(), adaptive(2400, 8), adaptive(2400, 3)];
    for problem in sides.map(line).into_iter().cycle().take(30) {
        let windows = problem.windows();
        let ((), got) = bench.run(&[(&x, Dtype::Float64)], &[(windows.len(), Dtype::Float64); 2], |call, t| {
            call.statistics(&plan(&problem), t[0].into(), wanted, 0, &t[1..]).unwrap();
        });
        for (i, Window { cells, .. }) in windows.iter().enumerate() {
            let shares = || cells.iter().map(|&cell| x[cell] / cells.len() as f64);
            let mean = Expected { value: shares().sum(), magnitude: shares().map(f64::abs).sum() };
            assert_close(&got[0][i..=i], &[mean], Dtype::Float64, &problem);
            let is_constant = cells.iter().all(|&cell| x[cell] == x[cells[0]]);
            assert!(if is_constant { got[1][i] == 0.0 } else { got[1][i] > 1e300 }, "{} in {problem:?}", got[1][i]);
        }
    }
}
