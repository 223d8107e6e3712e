//! The gradient of max pooling over 3×3 windows at stride 2, whose kernel has edges of its own.

use crate::cases::{sliding, unpooled};
use crate::harness::{Bench, assert_close, plan, property, reduction};
use crate::reference::{self, Problem, Rule};
use fastrand::Rng;
use wasm_pooling::dtype::Dtype;

/// Every width around the sizes of vectors, with each way to pad it.
fn problems(rng: &mut Rng) -> Vec<Problem> {
    let widths =
        (7..=26).map(|width| (width, 1)).chain((1..=6).flat_map(|width| [4, 5, 11].map(|inner| (width, inner))));
    let mut problems = Vec::new();
    for (width, inner) in widths {
        for padding in [[0, 0], [0, 1], [1, 0], [1, 1], [1, 2]] {
            for tallest in [4, 12, 50] {
                let height = sliding(rng.usize(1..=tallest), [3, 2, 1], [rng.usize(..2), rng.usize(..2)], rng.bool());
                if let (Some(height), Some(width)) = (height, sliding(width, [3, 2, 1], padding, false)) {
                    problems.push(Problem {
                        outer: rng.usize(1..4),
                        sides: [unpooled(rng.usize(1..3)), height, width],
                        inner,
                    });
                }
            }
        }
    }
    problems
}

fn check(bench: &mut Bench, problem: &Problem, x: &[f64]) {
    let (windows, rule, dtype) = (problem.windows(), Rule::Max { relu: bench.rng.u8(..4) == 0 }, Dtype::Float32);
    let gradient = |_| if bench.rng.u8(..) == 0 { f64::INFINITY } else { f64::from(bench.rng.i32(1..1000)) };
    let dy: Vec<_> = (0..windows.len()).map(gradient).collect();
    let ((), dx) = bench.run(&[(x, dtype), (&dy, dtype)], &[(x.len(), dtype)], |call, t| {
        call.backward(&plan(problem), reduction(rule), t[0].into(), t[1], t[2]).unwrap();
    });
    assert_close(&dx[0], &reference::backward(&windows, rule, x, &dy), dtype, &(rule, problem));
}

#[property]
fn ties_go_to_the_first_cell_and_never_to_padding() {
    let mut bench = Bench::new(31);
    for problem in problems(&mut bench.rng) {
        for values in
            [&[f64::NEG_INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY, -1.0][..], &[-2.0, -1.0, -0.0, 0.0, 1.0, 2.0]]
        {
            let x: Vec<_> = (0..problem.cells()).map(|_| values[bench.rng.usize(..values.len())]).collect();
            check(&mut bench, &problem, &x);
        }
    }
}

/// Among many NaNs, one that the kernel overlooks would be mended with the rest.
#[property]
fn a_lone_nan_at_an_edge_takes_its_gradients() {
    let mut bench = Bench::new(32);
    for problem in problems(&mut bench.rng) {
        let rng = &mut bench.rng;
        let mut x: Vec<_> = (0..problem.cells()).map(|_| f64::from(rng.i32(-99..99))).collect();
        let [_, height, width] = problem.sides.map(|side| side.size);
        let [row, column] =
            [height, width].map(|size| [0, size - 1, size.saturating_sub(2), rng.usize(..size)][rng.usize(..4)]);
        x[(row * width + column + 1) * problem.inner - 1] = f64::NAN;
        check(&mut bench, &problem, &x);
    }
}
