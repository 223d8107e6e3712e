use crate::cases::{self, average_rule, max_rule, norm_rule};
use crate::harness::{Bench, assert_close, float_type, plan, property, reduction};
use crate::reference::{self, Problem, Rule, winner};
use fastrand::Rng;
use std::cell::RefCell;
use wasm_pooling::dtype::Dtype;
use wasm_pooling::geometry::{Direction, Plan};
use wasm_pooling::sparse::{self, Builder, Compressor, Csr, Entries, Forward, Stretch, Transfer, Values};

fn sparse_values(rng: &mut Rng, len: usize) -> Vec<f64> {
    let density = [0.0, 0.01, 0.1, 0.5, 1.0][rng.usize(..5)];
    cases::values(rng, len, true).into_iter().map(|value| if rng.f64() < density { value } else { 0.0 }).collect()
}

fn bytes_of(value: f64, dtype: Dtype) -> Vec<u8> {
    match dtype {
        Dtype::Float32 => (value as f32).to_le_bytes().into(),
        Dtype::Float64 => value.to_le_bytes().into(),
        integer => (value as i64).to_le_bytes()[..integer.bytes()].into(),
    }
}

struct Stored {
    stretches: Vec<Stretch>,
    columns: Vec<u32>,
    bytes: Vec<u8>,
    dtype: Dtype,
    width: usize,
}

impl Stored {
    /// With some zeros stored.
    fn new(cells: &[f64], rows: usize, dtype: Dtype) -> Self {
        let mut csr = Self { stretches: vec![], columns: vec![], bytes: vec![], dtype, width: cells.len() / rows };
        for (row, cells) in cells.chunks(csr.width).enumerate() {
            let before = csr.columns.len();
            for (column, &value) in cells.iter().enumerate().filter(|&(i, &value)| value != 0.0 || (row + i) % 13 == 5)
            {
                csr.columns.push(column as u32);
                csr.bytes.extend(bytes_of(value, dtype));
            }
            if csr.columns.len() > before {
                csr.stretches.push(Stretch { row: row as u32, end: csr.columns.len() as u32 });
            }
        }
        csr
    }

    /// Checks this many entries at a time.
    fn is_canonical(&self, each: usize) -> bool {
        let entries = self.columns.len();
        (0..entries)
            .step_by(each)
            .all(|first| self.entries().is_canonical(self.width, first..entries.min(first + each)))
    }

    fn entries(&self) -> Entries<'_> {
        Entries { stretches: &self.stretches, columns: &self.columns, values: Values::new(&self.bytes, 0, self.dtype) }
    }

    fn view(&self) -> Csr<'_> {
        assert!(self.is_canonical(7));
        // SAFETY: `new` made the stretches, and the columns were just checked.
        unsafe { Csr::new(self.entries(), self.width) }
    }
}

/// The position and the value of each entry.
fn entries_of(result: &Builder, width: usize) -> Vec<(usize, f64)> {
    let csr = result.entries();
    let mut entries = vec![];
    for &Stretch { row, end } in csr.stretches {
        for entry in entries.len()..end as usize {
            assert!((csr.columns[entry] as usize) < width && csr.values.get(entry) != 0.0);
            entries.push((row as usize * width + csr.columns[entry] as usize, csr.values.get(entry)));
        }
    }
    assert_eq!(entries.len(), csr.columns.len());
    entries
}

fn expand(result: Builder, rows: usize, len: usize) -> Vec<f64> {
    let (entries, mut cells) = (entries_of(&result, len / rows), vec![0.0; len]);
    assert!(entries.is_sorted_by(|a, b| a.0 < b.0), "is not sorted");
    entries.into_iter().for_each(|(position, value)| cells[position] = value);
    cells
}

fn some_divisor_of(rng: &mut Rng, number: usize) -> usize {
    rng.choice((1..=number).filter(|&divisor| number.is_multiple_of(divisor)).collect::<Vec<_>>()).unwrap()
}

/// A problem, the CSR rows of its input and of its output, and its type. Half the time the rows are a spatial axis.
fn random_problem(rng: &mut Rng) -> (Problem, [usize; 2], Dtype) {
    let mut problem = if rng.u8(..3) == 0 { cases::binned(rng) } else { cases::random(rng) };
    let mut rows = [some_divisor_of(rng, problem.outer); 2];
    if rng.bool() {
        problem.outer = 1;
        rows = plan(&problem)
            .axes
            .iter()
            .find(|axis| !axis.is_identity() || axis.in_size > 1)
            .map_or([1; 2], |axis| [axis.in_size, axis.out_size]);
    }
    (problem, rows, float_type(rng))
}

fn sparse_problem(plan: &Plan, rows: [usize; 2], rule: Rule, result: Dtype) -> sparse::Problem<'_> {
    sparse::Problem { plan, rows: rows[0].max(rows[1]), reduction: reduction(rule), ignore: None, result }
}

#[property]
fn forward_equals_dense() {
    let mut bench = Bench::new(21);
    for _ in 0..2000 {
        let rng = &mut bench.rng;
        let (problem, rows, dtype) = random_problem(rng);
        let (windows, x, plan) = (problem.windows(), sparse_values(rng, problem.cells()), plan(&problem));
        let rule = match [max_rule, average_rule, norm_rule][rng.usize(..3)](rng) {
            Rule::Max { .. } if windows.iter().any(|window| window.cells.is_empty()) => Rule::Max { relu: true },
            rule => rule,
        };
        let csr = Stored::new(&x, rows[0], dtype);
        let fetch: &sparse::Fetch = &|first, to| to.copy_from_slice(&csr.bytes[first * dtype.bytes()..][..to.len()]);
        let (fetch, sparse_problem) = (rng.bool().then_some(fetch), &sparse_problem(&plan, rows, rule, dtype));
        let (y, _) = bench.run(&[], &[], |call, _| {
            let y = sparse::pool(
                call.runner,
                sparse_problem,
                Direction::Forward,
                &csr.view(),
                Transfer { fetch, deliver: None },
            );
            expand(y.unwrap(), rows[1], windows.len())
        });
        assert_close(&y, &reference::forward(&windows, rule, &x), dtype, &(rule, problem));
    }
}

#[property]
fn backward_equals_dense() {
    let mut bench = Bench::new(22);
    for _ in 0..2000 {
        let rng = &mut bench.rng;
        let (problem, rows, dtype) = random_problem(rng);
        let (windows, source, plan) = (problem.windows(), rng.usize(..5), plan(&problem));
        let (x, dy) = (sparse_values(rng, problem.cells()), sparse_values(rng, windows.len()));
        let rule = [max_rule, max_rule, max_rule, average_rule, norm_rule][source](rng);
        let finite =
            |values: Vec<f64>| values.into_iter().map(|value| if value.is_finite() { value } else { 1.0 }).collect();
        let [x, dy] = if source == 4 { [x, dy].map(finite) } else { [x, dy] };
        let relu = reduction(rule).has_relu();
        let index = |window| winner(window, &x, relu).map_or(-1.0, |cell| problem.index_of(cell));
        let indices: Vec<_> = windows.iter().map(index).collect();
        let stored = [Stored::new(&x, rows[0], dtype), Stored::new(&dy, rows[1], dtype)];
        let ([sparse_x, sparse_dy], sparse_problem) =
            (&stored.each_ref().map(Stored::view), &sparse_problem(&plan, rows, rule, dtype));

        let (dx, _) = bench.run(&[(&x, dtype), (&indices, Dtype::Int32)], &[], |call, t| {
            let forward = [Forward::DenseX(t[0]), Forward::Indices(t[1]), Forward::SparseX(sparse_x)][source.min(2)];
            let dx = sparse::gradient(call.runner, call.host, sparse_problem, forward, sparse_dy, None);
            expand(dx.unwrap(), rows[0], x.len())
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
        let (csr, rows) =
            (Stored::new(&x, some_divisor_of(rng, x.len()), Dtype::Float32), some_divisor_of(rng, x.len()));
        let (y, _) = bench.run(&[], &[], |call, _| {
            expand(sparse::swap_axes(call.runner, shape, &csr.view(), rows).unwrap(), rows, x.len())
        });
        assert_close(&y, &reference::swap_axes(shape, &x), Dtype::Float32, &shape);
    }
}

#[property]
fn runs_in_any_order_are_expanded_and_compressed_again() {
    let mut rng = Rng::with_seed(24);
    for dtype in [Dtype::Float32, Dtype::Float64, Dtype::Int8, Dtype::Int16, Dtype::Int32].repeat(60) {
        let (len, density) = (rng.usize(1..3000), rng.f64());
        // The least integer has the bits of a float's -0.
        let choices = [-0.0, 1.0, -3.0, -(2.0_f64.powi(8 * dtype.bytes() as i32 - 1))];
        let cells: Vec<_> = (0..len).map(|_| if rng.f64() < density { choices[rng.usize(..4)] } else { 0.0 }).collect();
        let csr = Stored::new(&cells, some_divisor_of(&mut rng, len), dtype);
        let run = rng.usize(1..=len);
        let mut starts: Vec<_> = (0..len).step_by(run).collect();
        if rng.bool() {
            rng.shuffle(&mut starts);
        }

        let (mut compressor, entries) =
            (Compressor::new(dtype, csr.width, rng.usize(..len)).unwrap(), RefCell::new(vec![]));
        let collect = |held: &Builder| {
            entries.borrow_mut().extend(entries_of(held, csr.width));
            Ok(())
        };
        let view = csr.view();
        for start in starts {
            let mut bytes = vec![77; run.min(len - start) * dtype.bytes()];
            view.expand(start as u64, &mut bytes);
            compressor.append(start as u64, &bytes, &collect).unwrap();
        }
        collect(compressor.held()).unwrap();
        let mut entries = entries.into_inner();
        entries.sort_by_key(|entry| entry.0);
        assert_eq!(entries, cells.into_iter().enumerate().filter(|cell| cell.1 != 0.0).collect::<Vec<_>>());
    }
}

#[property]
fn any_one_fault_in_the_arrays_is_found() {
    let mut rng = Rng::with_seed(25);
    for _ in 0..2000 {
        let mut csr = Stored::new(&[1.0; 60], some_divisor_of(&mut rng, 30), Dtype::Float32);
        let (entry, width) = (rng.usize(..60), csr.width as u32);
        // Every column is taken, so any other makes a duplicate or lies outside.
        let other = (csr.columns[entry] + rng.u32(1..=width)) % (width + 1);
        csr.columns[entry] = [other, other, u32::MAX, 1 << 31, (1 << 31) - 1][rng.usize(..5)];
        assert!(!csr.is_canonical(rng.usize(1..70)));
    }
}
