//! Cells that are ignored or masked. The reference takes them out of their windows.

use crate::cases::{self, adaptive, average_rule, max_or_min_rule, norm_rule, unpooled, values};
use crate::harness::{Bench, assert_close, float_type, plan, property, reduction};
use crate::integers::{INTEGERS, expect_of_integers, integer_values};
use crate::reference::{self, Expected, Problem, Rule, Window, exactly, least, winner};
use fastrand::Rng;
use wasm_pooling::dtype::Dtype;
use wasm_pooling::operations::{Input, MaskTensor};
use wasm_pooling::runtime::staging::Tensor;

#[derive(Debug)]
pub struct Gaps {
    ignore: Option<f64>,
    /// How many planes share one of the mask, if that is used.
    planes: Option<usize>,
    pub mask_type: Dtype,
}

impl Gaps {
    pub const NONE: Self = Self { ignore: None, planes: None, mask_type: Dtype::Uint8 };

    /// Writes the ignored value into some of `x`. Returns the mask too, and the windows with what is left.
    pub fn punch(rng: &mut Rng, problem: &Problem, x: &mut [f64], ignored: &[f64]) -> (Self, Vec<f64>, Vec<Window>) {
        let (way, share) = (rng.u8(1..=3), [0.02, 0.5, 0.95][rng.usize(..3)]);
        let ignore = (way & 1 > 0).then(|| ignored[rng.usize(..ignored.len())]);
        let planes = [1, 2, 3, problem.outer].into_iter().filter(|&planes| problem.outer.is_multiple_of(planes));
        let planes = rng.choice(planes.collect::<Vec<_>>()).unwrap();
        let (mask_type, flag) = [
            (Dtype::Uint8, 255.0),
            (Dtype::Int16, -256.0),
            (Dtype::Int32, f64::from(i32::MIN)),
            (Dtype::Int64, (1_u64 << 40) as f64),
            (Dtype::Float32, f64::NAN),
            (Dtype::Float64, 1e-300),
        ][rng.usize(..6)];
        let (positions, zero) = (problem.positions(), if mask_type.is_float() { -0.0 } else { 0.0 });
        let mask: Vec<_> =
            (0..problem.outer / planes * positions).map(|_| if rng.f64() < share { zero } else { flag }).collect();
        for cell in x.iter_mut() {
            *cell = ignore.filter(|_| rng.f64() < share).unwrap_or(*cell);
        }
        let is_missing = |cell: usize| {
            let pixel = cell / problem.inner;
            ignore.is_some_and(|ignore| x[cell] == ignore || (ignore.is_nan() && x[cell].is_nan()))
                || (way & 2 > 0 && mask[pixel / positions / planes * positions + pixel % positions] == 0.0)
        };
        let mut windows = problem.windows();
        for window in &mut windows {
            window.padded_taps -= window.cells.extract_if(.., |cell| is_missing(*cell)).count();
        }
        (Self { ignore, planes: (way & 2 > 0).then_some(planes), mask_type }, mask, windows)
    }

    pub fn input(&self, tensor: Tensor, mask: Tensor) -> Input {
        Input { tensor, ignore: self.ignore, mask: self.planes.map(|planes| MaskTensor { tensor: mask, planes }) }
    }

    pub fn marked(&self, windows: &[Window], expected: Vec<Expected>) -> Vec<Expected> {
        let mark = |(window, cell): (&Window, _)| self.ignore.filter(|_| window.cells.is_empty()).map_or(cell, exactly);
        windows.iter().zip(expected).map(mark).collect()
    }
}

pub const IGNORED: [f64; 5] = [f64::NAN, 0.0, -9999.0, f64::NEG_INFINITY, f64::INFINITY];

fn any_rule(rng: &mut Rng) -> Rule {
    [max_or_min_rule, max_or_min_rule, average_rule, average_rule, norm_rule][rng.usize(..5)](rng)
}

/// In some, most cells are an infinity that ties with what stands in for a missing one.
pub fn floats(rng: &mut Rng, problem: &Problem, rule: Rule) -> Vec<f64> {
    let mut x = values(rng, problem.cells(), !matches!(rule, Rule::Norm { .. }));
    if matches!(rule, Rule::Max { .. } | Rule::Min) && rng.u8(..3) == 0 {
        let infinity = if matches!(rule, Rule::Min) { f64::INFINITY } else { f64::NEG_INFINITY };
        x.iter_mut().for_each(|cell| *cell = if rng.u8(..8) > 0 { infinity } else { *cell });
    }
    x
}

#[property]
fn floats_with_gaps_forward_and_backward() {
    let mut bench = Bench::new(16);
    for _ in 0..1500 {
        let rng = &mut bench.rng;
        let (problem, rule, dtype) = (cases::random_or_binned(rng), any_rule(rng), float_type(rng));
        let mut x = floats(rng, &problem, rule);
        let (gaps, mask, windows) = Gaps::punch(rng, &problem, &mut x, &IGNORED);
        let dy = values(rng, windows.len(), !matches!(rule, Rule::Norm { .. }));
        let inputs = [(&x[..], dtype), (&mask, gaps.mask_type), (&dy, dtype)];
        let ((), got) = bench.run(&inputs, &[(dy.len(), dtype), (x.len(), dtype)], |call, t| {
            call.forward(&plan(&problem), reduction(rule), gaps.input(t[0], t[1]), t[3]).unwrap();
            call.backward(&plan(&problem), reduction(rule), gaps.input(t[0], t[1]), t[2], t[4]).unwrap();
        });
        let context = (rule, &gaps, problem);
        assert_close(&got[0], &gaps.marked(&windows, reference::forward(&windows, rule, &x)), dtype, &context);
        assert_close(&got[1], &reference::backward(&windows, rule, &x, &dy), dtype, &context);
    }
}

#[property]
fn a_missing_cell_never_wins() {
    let mut bench = Bench::new(17);
    for _ in 0..800 {
        let rng = &mut bench.rng;
        let (problem, rule, dtype) = (cases::random_or_binned(rng), max_or_min_rule(rng), float_type(rng));
        let mut x = floats(rng, &problem, rule);
        let (gaps, mask, windows) = Gaps::punch(rng, &problem, &mut x, &IGNORED);
        let outputs = [(windows.len(), dtype), (windows.len(), Dtype::Int32)];
        let ((), got) = bench.run(&[(&x, dtype), (&mask, gaps.mask_type)], &outputs, |call, t| {
            call.max_with_indices(&plan(&problem), reduction(rule), gaps.input(t[0], t[1]), [t[2], t[3]]).unwrap();
        });
        let index = |window| {
            let cell = if let Rule::Max { relu } = rule { winner(window, &x, relu) } else { least(window, &x) };
            exactly(cell.map_or(-1.0, |cell| problem.index_of(cell)))
        };
        let context = (rule, &gaps, problem);
        assert_close(&got[0], &gaps.marked(&windows, reference::forward(&windows, rule, &x)), dtype, &context);
        assert_close(&got[1], &windows.iter().map(index).collect::<Vec<_>>(), dtype, &context);
    }
}

pub fn check_integers_with_gaps(bench: &mut Bench, problem: &Problem, random_rule: fn(&mut Rng) -> Rule) {
    let rng = &mut bench.rng;
    let (rule, integer @ (dtype, least, greatest)) = (random_rule(rng), INTEGERS[rng.usize(..6)]);
    let mut x = integer_values(rng, problem.cells(), least, greatest);
    let (gaps, mask, windows) = Gaps::punch(rng, problem, &mut x, &[0.0, 1.0, least as f64, greatest as f64]);
    let (y_type, mut expected) = expect_of_integers(rng, &windows, rule, &x, integer);
    if let (Rule::Average { divisor: None, .. }, Some(ignore)) = (rule, gaps.ignore) {
        let next = match y_type {
            Dtype::Float32 => (ignore as f32).next_up().into(),
            Dtype::Float64 => ignore.next_up(),
            _ => ignore + if ignore == greatest as f64 { -1.0 } else { 1.0 },
        };
        expected.iter_mut().filter(|mean| mean.value == ignore).for_each(|mean| *mean = exactly(next));
    }
    let ((), y) = bench.run(&[(&x, dtype), (&mask, gaps.mask_type)], &[(windows.len(), y_type)], |call, t| {
        call.forward(&plan(problem), reduction(rule), gaps.input(t[0], t[1]), t[2]).unwrap();
    });
    assert_close(&y[0], &gaps.marked(&windows, expected), y_type, &(dtype, rule, &gaps, problem));
}

#[property]
fn integers_with_gaps() {
    let mut bench = Bench::new(18);
    for _ in 0..800 {
        let problem = cases::random(&mut bench.rng);
        check_integers_with_gaps(&mut bench, &problem, any_rule);
    }
}

#[property]
fn a_mean_of_huge_cells_survives_ignoring_others() {
    let mut bench = Bench::new(20);
    let (problem, huge) =
        (Problem { outer: 200, sides: [unpooled(1), adaptive(8, 2), adaptive(40, 10)], inner: 1 }, 3e38_f32);
    let x: Vec<f64> = (0..problem.cells()).map(|i| if i % 7 == 0 { f64::NAN } else { huge.into() }).collect();
    for _ in 0..30 {
        let ((), y) = bench.run(&[(&x, Dtype::Float32)], &[(4000, Dtype::Float32)], |call, t| {
            let mean = reduction(Rule::Average { divisor: None, count_padding: false });
            call.forward(&plan(&problem), mean, Input { ignore: Some(f64::NAN), ..t[0].into() }, t[1]).unwrap();
        });
        assert_close(
            &y[0],
            &vec![Expected { value: huge.into(), magnitude: huge.into() }; 4000],
            Dtype::Float32,
            &problem,
        );
    }
}
