use crate::cases::{self, average_rule, max_rule, norm_rule};
use crate::harness::{Bench, assert_close, float_type, plan, property, reduction};
use crate::reference::{self, Problem, Rule, winner};
use fastrand::Rng;
use wasm_pooling::dtype::Dtype;
use wasm_pooling::sparse::{Csr, OwnedCsr, Winners};

fn sparse_values(rng: &mut Rng, len: usize) -> Vec<f64> {
    let density = [0.0, 0.01, 0.1, 0.5, 1.0][rng.usize(..5)];
    cases::values(rng, len, true).into_iter().map(|value| if rng.f64() < density { value } else { 0.0 }).collect()
}

#[derive(Default)]
struct Arrays {
    indptr: Vec<u32>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

/// With some zeros stored.
fn compress(cells: &[f64], rows: usize) -> Arrays {
    let mut csr = Arrays { indptr: vec![0], ..Arrays::default() };
    for row in cells.chunks(cells.len() / rows) {
        for (column, &value) in row.iter().enumerate().filter(|&(column, &value)| value != 0.0 || column % 13 == 5) {
            csr.indices.push(column as u32);
            csr.values.push(value);
        }
        csr.indptr.push(csr.indices.len() as u32);
    }
    csr
}

fn view(csr: &Arrays, dtype: Dtype) -> Csr<'_> {
    Csr { indptr: &csr.indptr, indices: &csr.indices, values: &csr.values, is_float32: dtype == Dtype::Float32 }
}

fn read(result: OwnedCsr, dtype: Dtype) -> Arrays {
    let (entries, indices, values) = (0..*result.indptr.last().unwrap() as usize, &result.indices, &result.values);
    // SAFETY: a result has as many columns, and values of its type, as its last row start says.
    let (indices, values) = unsafe {
        let value = |i| match dtype {
            Dtype::Float32 => f64::from(*values.start().cast::<f32>().add(i)),
            _ => *values.start().cast::<f64>().add(i),
        };
        entries.map(|i| (*indices.start().cast::<u32>().add(i), value(i))).unzip()
    };
    Arrays { indptr: result.indptr, indices, values }
}

fn expand(result: OwnedCsr, dtype: Dtype, len: usize) -> Vec<f64> {
    let csr = read(result, dtype);
    let (mut cells, width) = (vec![0.0; len], len / (csr.indptr.len() - 1));
    assert!(!csr.values.contains(&0.0), "stores a zero");
    for (row, bounds) in csr.indptr.windows(2).enumerate() {
        let entries = bounds[0] as usize..bounds[1] as usize;
        assert!(csr.indices[entries.clone()].is_sorted_by(|a, b| a < b), "is not sorted");
        entries.for_each(|entry| cells[row * width..][..width][csr.indices[entry] as usize] = csr.values[entry]);
    }
    cells
}

fn some_divisor_of(rng: &mut Rng, number: usize) -> usize {
    rng.choice((1..=number).filter(|&divisor| number.is_multiple_of(divisor)).collect::<Vec<_>>()).unwrap()
}

/// A problem, the rows of its CSR tensors, and their type.
fn random_problem(rng: &mut Rng) -> (Problem, usize, Dtype) {
    let problem = cases::random(rng);
    (problem, some_divisor_of(rng, problem.outer), float_type(rng))
}

#[property]
fn forward_equals_dense() {
    let mut bench = Bench::new(21);
    for _ in 0..1500 {
        let rng = &mut bench.rng;
        let (problem, rows, dtype) = random_problem(rng);
        let (windows, x) = (problem.windows(), sparse_values(rng, problem.cells()));
        let rule = match [max_rule, average_rule, norm_rule][rng.usize(..3)](rng) {
            Rule::Max { .. } if windows.iter().any(|window| window.cells.is_empty()) => Rule::Max { relu: true },
            rule => rule,
        };
        let csr = compress(&x, rows);
        let (y, _) = bench.run(&[], &[], |call, _| {
            expand(
                call.runner.sparse_forward(&plan(&problem), reduction(rule), view(&csr, dtype)).unwrap(),
                dtype,
                windows.len(),
            )
        });
        assert_close(&y, &reference::forward(&windows, rule, &x), dtype, &(rule, problem));
    }
}

#[property]
fn backward_equals_dense() {
    let mut bench = Bench::new(22);
    for _ in 0..1500 {
        let rng = &mut bench.rng;
        let (problem, rows, dtype) = random_problem(rng);
        let (windows, source) = (problem.windows(), rng.usize(..4));
        let (x, dy) = (sparse_values(rng, problem.cells()), sparse_values(rng, windows.len()));
        let rule = if source == 3 { average_rule(rng) } else { max_rule(rng) };
        let relu = reduction(rule).has_relu();
        let index = |window| winner(window, &x, relu).map_or(-1.0, |cell| problem.index_of(cell));
        let indices: Vec<_> = windows.iter().map(index).collect();
        let (sparse_x, sparse_dy, plan) = (compress(&x, rows), compress(&dy, rows), plan(&problem));

        let (dx, _) = bench.run(&[(&x, dtype), (&indices, Dtype::Int32)], &[], |call, t| {
            let winners = [Winners::InDense(t[0]), Winners::Saved(t[1]), Winners::InSparse(view(&sparse_x, dtype))];
            let dx = match winners.get(source) {
                Some(&winners) => call.sparse_max_backward(&plan, relu, winners, view(&sparse_dy, dtype)),
                None => call.runner.sparse_average_backward(&plan, reduction(rule), view(&sparse_dy, dtype)),
            };
            expand(dx.unwrap(), dtype, x.len())
        });
        assert_close(&dx, &reference::backward(&windows, rule, &x, &dy), dtype, &(source, rule, problem));
    }
}

#[property]
fn swapping_axes_equals_dense() {
    let mut bench = Bench::new(23);
    for _ in 0..400 {
        let rng = &mut bench.rng;
        let shape = [4, 30, 30, 4].map(|most| rng.usize(1..most));
        let x = sparse_values(rng, shape.iter().product());
        let (csr, dst_rows) = (compress(&x, some_divisor_of(rng, x.len())), some_divisor_of(rng, x.len()));
        let (y, _) = bench.run(&[], &[], |call, _| {
            expand(
                call.runner.sparse_swap_axes(shape, view(&csr, Dtype::Float32), dst_rows).unwrap(),
                Dtype::Float32,
                x.len(),
            )
        });
        assert_close(&y, &reference::swap_axes(shape, &x), Dtype::Float32, &shape);
    }
}
