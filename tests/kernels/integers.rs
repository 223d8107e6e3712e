//! Integer cells: every result is exact.

use crate::cases::{self, adaptive, average_rule, max_or_min_rule, norm_rule, sliding, unpooled};
use crate::dense::pool;
use crate::harness::{Bench, assert_close, property};
use crate::reference::{self, Expected, Problem, Rule, Window, exactly};
use fastrand::Rng;
use wasm_pooling::dtype::Dtype;

/// Each type with its least and greatest value.
pub const INTEGERS: [(Dtype, i64, i64); 6] = [
    (Dtype::Uint8, 0, 255),
    (Dtype::Int8, -128, 127),
    (Dtype::Uint16, 0, 65535),
    (Dtype::Int16, -32768, 32767),
    (Dtype::Uint32, 0, 4_294_967_295),
    (Dtype::Int32, -2_147_483_648, 2_147_483_647),
];

/// Over the whole range, at one end of it, or around 0.
pub fn integer_values(rng: &mut Rng, len: usize, least: i64, greatest: i64) -> Vec<f64> {
    let ranges = [least..=greatest, least..=least + 1, greatest - 1..=greatest, least.max(-3)..=3];
    let range = &ranges[rng.usize(..4)];
    (0..len).map(|_| rng.i64(range.clone()) as f64).collect()
}

/// The type of the result, and its values.
pub fn expect_of_integers(
    rng: &mut Rng,
    windows: &[Window],
    rule: Rule,
    x: &[f64],
    (dtype, least, greatest): (Dtype, i64, i64),
) -> (Dtype, Vec<Expected>) {
    let real = if dtype.bytes() == 4 { Dtype::Float64 } else { Dtype::Float32 };
    let clamped = |value: f64| exactly(value.clamp(least as f64, greatest as f64));
    match rule {
        Rule::Max { .. } | Rule::Min => {
            (dtype, reference::forward(windows, rule, x).iter().map(|cell| clamped(cell.value)).collect())
        }
        Rule::Norm { .. } => (real, reference::forward(windows, rule, x)),
        Rule::Average { divisor, count_padding } => {
            let y_type = if rng.u8(..3) == 0 { real } else { dtype };
            let mean = |window: &Window| {
                let sum: f64 = window.cells.iter().map(|&cell| x[cell]).sum();
                match sum / reference::divisor_of(window, divisor, count_padding) {
                    mean if y_type == dtype => clamped(mean.round()),
                    mean if y_type == Dtype::Float32 => exactly(f64::from(mean as f32)),
                    mean => exactly(mean),
                }
            };
            (y_type, windows.iter().map(mean).collect())
        }
    }
}

pub fn check_integers(bench: &mut Bench, problem: &Problem, random_rule: fn(&mut Rng) -> Rule) {
    let rng = &mut bench.rng;
    let integer @ (dtype, least, greatest) = INTEGERS[[0, 0, 1, 2, 3, 4 + rng.usize(..2)][rng.usize(..6)]];
    let (rule, x) = (random_rule(rng), integer_values(rng, problem.cells(), least, greatest));
    let (y_type, expected) = expect_of_integers(rng, &problem.windows(), rule, &x, integer);
    assert_close(&pool(bench, problem, rule, &x, [dtype, y_type]), &expected, y_type, &(dtype, rule, problem));
}

#[property]
fn integers_forward() {
    let mut bench = Bench::new(7);
    for problem in cases::all(&mut bench.rng) {
        let rule = [max_or_min_rule, max_or_min_rule, average_rule, average_rule, norm_rule][bench.rng.usize(..5)];
        check_integers(&mut bench, &problem, rule);
    }
}

#[property]
fn images_are_halved_exactly() {
    let mut bench = Bench::new(19);
    for _ in 0..1500 {
        let problem = cases::halving(&mut bench.rng);
        check_integers(&mut bench, &problem, |_| Rule::Average { divisor: None, count_padding: false });
    }
}

/// The sums outgrow first float32, and then float64.
#[property]
fn a_constant_stays_constant_under_vast_windows() {
    let mut bench = Bench::new(15);
    let overlapping = sliding(2_200_009, [2_200_001, 1, 1], [0; 2], false).unwrap();
    let windows =
        [(adaptive(667, 1), adaptive(1001, 1)), (unpooled(1), adaptive(2_300_001, 1)), (unpooled(1), overlapping)];
    for (i, (dtype, least, greatest)) in INTEGERS.into_iter().enumerate() {
        let ((h, w), value) = (windows[[0, 0, 0, 1, 1, 2][i]], if least < 0 { least + 1 } else { greatest } as f64);
        let problem = Problem { outer: 1, sides: [unpooled(1), h, w], inner: 1 };
        for y_type in [dtype, dtype.as_float()] {
            let rule = Rule::Average { divisor: None, count_padding: false };
            let y = pool(&mut bench, &problem, rule, &vec![value; problem.cells()], [dtype, y_type]);
            assert_eq!(y, vec![value; w.outputs], "{dtype:?}");
        }
    }
}
