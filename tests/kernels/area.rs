//! Averages by area and by alpha. The reference weights each cell of each window by itself.

use crate::cases::{self, adaptive, unpooled, values};
use crate::harness::{Bench, assert_close, float_type, plan, property};
use crate::integers::{INTEGERS, integer_values};
use crate::reference::{Expected, Problem, exactly};
use fastrand::Rng;
use wasm_pooling::area::byte_rows::Pixels;
use wasm_pooling::area::stream::{Images, Stream};
use wasm_pooling::dtype::Dtype;
use wasm_pooling::operations::{Call, Input, MaskTensor};
use wasm_pooling::reduction::{Per, Reduction};
use wasm_pooling::runtime::staging::Tensor;

/// The cells of one output, each with its weight.
type Shares = Vec<(usize, f64)>;

fn shares(problem: &Problem) -> Vec<Shares> {
    let mut outputs: Vec<Shares> = (0..problem.outer).map(|plane| vec![(plane, 1.0)]).collect();
    for side in problem.sides.iter().chain([&unpooled(problem.inner)]) {
        let (n, m) = (side.size as u64, side.outputs as u64);
        let extend = |before: &Shares, o: u64| {
            let share = move |i: u64| (((i + 1) * m).min((o + 1) * n) - (i * m).max(o * n)) as f64;
            let along = move |&(cell, weight): &(usize, f64)| {
                (o * n / m..((o + 1) * n).div_ceil(m)).map(move |i| (cell * side.size + i as usize, weight * share(i)))
            };
            before.iter().flat_map(along).collect()
        };
        outputs = outputs.iter().flat_map(|before| (0..m).map(move |o| extend(before, o))).collect();
    }
    outputs
}

fn shrinking(rng: &mut Rng, inner: usize) -> Problem {
    let most = [[1, 1, 3000], [1, 40, 90], [1, 300, 20], [7, 9, 11], [1, 5, 5]][rng.usize(..5)];
    let sides = most.map(|most| {
        let size = rng.usize(1..=most);
        let outputs = [size, 1, rng.usize(1..=size), rng.usize(1..=size), rng.usize(1..=size.min(4))];
        adaptive(size, outputs[rng.usize(..5)])
    });
    Problem { outer: rng.usize(1..=3), sides, inner }
}

/// Which cells are missing, and how the call is told.
#[derive(Debug)]
struct Gaps {
    ignore: Option<f64>,
    /// One flag a pixel; empty without a mask.
    mask: Vec<f64>,
}

impl Gaps {
    fn new(rng: &mut Rng, problem: &Problem, x: &mut [f64], ignored: Option<f64>) -> Self {
        let (ignore, share) = (ignored.filter(|_| rng.u8(..3) == 0), [0.1, 0.9][rng.usize(..2)]);
        x.iter_mut().for_each(|cell| *cell = ignore.filter(|_| rng.f64() < share).unwrap_or(*cell));
        let pixels = if rng.u8(..4) == 0 { problem.cells() / problem.inner } else { 0 };
        Self { ignore, mask: (0..pixels).map(|_| f64::from(rng.f64() > share)).collect() }
    }

    fn has(&self, x: &[f64], inner: usize, cell: usize) -> bool {
        self.ignore.is_none_or(|ignore| x[cell] != ignore && !(ignore.is_nan() && x[cell].is_nan()))
            && self.mask.get(cell / inner) != Some(&0.0)
    }

    fn present(&self, problem: &Problem, x: &[f64]) -> Vec<Shares> {
        let mut outputs = shares(problem);
        outputs.iter_mut().for_each(|cells| cells.retain(|&(cell, _)| self.has(x, problem.inner, cell)));
        outputs
    }

    /// Runs an operation on `x`, which gives `outputs` cells of type `result`.
    fn run(
        &self,
        bench: &mut Bench,
        (x, dtype): (&[f64], Dtype),
        result: (usize, Dtype),
        operation: impl Fn(&mut Call, Input, Tensor),
    ) -> Vec<f64> {
        let ((), mut y) = bench.run(&[(x, dtype), (&self.mask, Dtype::Uint8)], &[result], |call, tensors| {
            let mask = (!self.mask.is_empty()).then_some(MaskTensor { tensor: tensors[1], planes: 1 });
            operation(call, Input { tensor: tensors[0], ignore: self.ignore, mask }, tensors[2])
        });
        y.remove(0)
    }

    fn shrink(&self, bench: &mut Bench, problem: &Problem, x: &[f64], dtype: Dtype, pixels: Pixels) -> Vec<f64> {
        let plan = plan(problem);
        let result = (plan.out_shape().iter().product(), dtype);
        self.run(bench, (x, dtype), result, |call, x, y| call.shrink(&plan, pixels, x, y).unwrap())
    }
}

/// The exact mean of whole numbers with whole weights, rounded away from zero at a half; 0 without any weight.
fn rounded_mean(terms: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (sum, weight) =
        terms.fold((0, 0), |(sum, all), (value, weight)| (sum + value as i128 * weight as i128, all + weight as i128));
    (sum.signum() * ((2 * sum.abs() + weight) / (2 * weight).max(1))) as f64
}

/// Pixels that are opaque but for a stretch, or all of one alpha, or of any.
fn picture(rng: &mut Rng, problem: &Problem, greatest: i64) -> Vec<f64> {
    let mut x = integer_values(rng, problem.cells(), 0, greatest);
    let (style, some_alpha) = (rng.u8(..4), rng.i64(1..=greatest) as f64);
    let (start, len) = (rng.usize(..x.len()), rng.usize(..=x.len() / 8));
    for cell in (problem.inner - 1..x.len()).step_by(problem.inner) {
        x[cell] = match style {
            0 if (start..start + len).contains(&cell) => x[cell],
            0 => greatest as f64,
            1 => some_alpha,
            2 if rng.u8(..8) > 0 => 0.0,
            _ => x[cell],
        };
    }
    x
}

/// The weight that a cell has from its pixel's alpha.
fn by_alpha(x: &[f64], channels: usize, cell: usize) -> f64 {
    if cell % channels == channels - 1 { 1.0 } else { x[cell - cell % channels + channels - 1] }
}

#[property]
fn floats_are_weighted_by_their_share() {
    let mut bench = Bench::new(231);
    for _ in 0..400 {
        let rng = &mut bench.rng;
        let (inner, dtype, allow_special) = ([1, 1, 2, 3, 4, 5, 9][rng.usize(..7)], float_type(rng), rng.bool());
        let problem = shrinking(rng, inner);
        let mut x = values(rng, problem.cells(), allow_special);
        let ignored = [f64::NAN, -9999.0][rng.usize(..2)];
        let gaps = Gaps::new(rng, &problem, &mut x, Some(ignored));
        let mean = |cells: &Shares| {
            let weight: f64 = cells.iter().map(|(_, weight)| weight).sum();
            let mean_of =
                |f: fn(f64) -> f64| cells.iter().map(|&(cell, share)| f(x[cell]) * share).sum::<f64>() / weight;
            match cells.is_empty() {
                true => exactly(gaps.ignore.unwrap_or(0.0)),
                false => Expected { value: mean_of(|value| value), magnitude: mean_of(f64::abs) },
            }
        };
        let expected: Vec<_> = gaps.present(&problem, &x).iter().map(mean).collect();
        let y = gaps.shrink(&mut bench, &problem, &x, dtype, Pixels::plain(inner));
        assert_close(&y, &expected, dtype, &(problem, gaps.ignore));
    }
}

#[property]
fn integers_are_rounded_exactly_and_never_to_the_ignored_value() {
    let mut bench = Bench::new(232);
    for round in 0..500 {
        let rng = &mut bench.rng;
        let (dtype, least, greatest) =
            if round % 2 == 0 { (Dtype::Uint8, 0, 255) } else { rng.choice(INTEGERS).unwrap() };
        let (inner, ignored) = (rng.usize(1..=6), [(least + greatest) / 2, greatest][rng.usize(..2)] as f64);
        let problem = shrinking(rng, inner);
        let mut x = integer_values(rng, problem.cells(), least, greatest);
        let gaps = Gaps::new(rng, &problem, &mut x, Some(ignored));
        let y = gaps.shrink(&mut bench, &problem, &x, dtype, Pixels::plain(inner));
        for (i, cells) in gaps.present(&problem, &x).iter().enumerate() {
            let mean = rounded_mean(cells.iter().map(|&(cell, weight)| (x[cell], weight)));
            let expected = match gaps.ignore {
                Some(ignore) if cells.is_empty() => ignore,
                Some(ignore) if mean == ignore => ignore + 1.0,
                _ => mean,
            };
            assert_eq!(y[i], expected, "cell {i} of {dtype:?} {problem:?} {:?}", gaps.ignore);
        }
    }
}

#[property]
fn alpha_weights_what_is_shrunk() {
    let mut bench = Bench::new(233);
    for _ in 0..300 {
        let rng = &mut bench.rng;
        let (dtype, greatest) = if rng.u8(..4) == 0 { (Dtype::Uint16, 65535) } else { (Dtype::Uint8, 255) };
        let channels = [2, 4][rng.usize(..2)];
        let problem = shrinking(rng, channels);
        let mut x = picture(rng, &problem, greatest);
        let gaps = Gaps::new(rng, &problem, &mut x, None);
        let pixels = Pixels { channels, has_alpha: true, is_weighted: true, is_linear: false };
        let y = gaps.shrink(&mut bench, &problem, &x, dtype, pixels);
        for (i, cells) in gaps.present(&problem, &x).iter().enumerate() {
            let terms = cells.iter().map(|&(cell, weight)| (x[cell], weight * by_alpha(&x, channels, cell)));
            assert_eq!(y[i], rounded_mean(terms), "cell {i} of {dtype:?} {problem:?}");
        }
    }
}

fn any_pixels(rng: &mut Rng, is_linear: bool) -> Pixels {
    let channels = rng.usize(1..=4);
    let has_alpha = channels.is_multiple_of(2) && rng.u8(..4) > 0;
    Pixels { channels, has_alpha, is_weighted: has_alpha && rng.u8(..4) > 0, is_linear }
}

#[property]
fn linear_light_is_within_one_level() {
    let decode =
        |byte: f64| if byte <= 10.0 { byte / 255.0 / 12.92 } else { ((byte / 255.0 + 0.055) / 1.055).powf(2.4) };
    let encode =
        |light: f64| 255.0 * if light <= 0.0031308 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    let mut bench = Bench::new(234);
    for round in 0..200 {
        let rng = &mut bench.rng;
        let pixels = any_pixels(rng, true);
        let (problem, channels) = (shrinking(rng, pixels.channels), pixels.channels);
        // The steps of the darkest bytes are the finest.
        let mut x = picture(rng, &problem, if round % 3 == 0 { 30 } else { 255 });
        let gaps = Gaps::new(rng, &problem, &mut x, None);
        let y = gaps.shrink(&mut bench, &problem, &x, Dtype::Uint8, pixels);
        for (i, cells) in gaps.present(&problem, &x).iter().enumerate() {
            if pixels.has_alpha && i % channels == channels - 1 {
                assert_eq!(y[i], rounded_mean(cells.iter().map(|&(cell, weight)| (x[cell], weight))));
                continue;
            }
            let (light, weight) = cells.iter().fold((0.0, 0.0), |(light, all), &(cell, share)| {
                let weight = share * if pixels.is_weighted { by_alpha(&x, channels, cell) } else { 1.0 };
                (light + weight * decode(x[cell]), all + weight)
            });
            let level = encode(light / f64::max(weight, 1.0));
            assert!((y[i] - level).abs() < 0.9, "cell {i} is {}, not {level}: {problem:?}", y[i]);
        }
    }
}

struct InMemory {
    rows: [Vec<u8>; 2],
    row_bytes: [usize; 2],
}

impl Images for InMemory {
    fn read(&mut self, first_row: usize, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.rows[0][first_row * self.row_bytes[0]..][..bytes.len()]);
    }

    fn write(&mut self, first_row: usize, bytes: &[u8]) {
        self.rows[1][first_row * self.row_bytes[1]..][..bytes.len()].copy_from_slice(bytes);
    }
}

#[property]
fn a_stream_gives_the_same_bytes_as_tiles() {
    let mut bench = Bench::new(235);
    // The last are so tall that their weights outgrow the integer lanes.
    let tall = [[33_001, 32_999], [33_001, 700], [33_001, 2]];
    for round in 0..200 {
        let rng = &mut bench.rng;
        let pixels = any_pixels(rng, round % 4 == 3);
        let [_, mut height, mut width] = shrinking(rng, 1).sides;
        if let Some(&[size, outputs]) = tall.get(round / 2) {
            (height, width) = (adaptive(size, outputs), adaptive(9, 2));
        }
        let problem = Problem { outer: 1, sides: [unpooled(1), height, width], inner: pixels.channels };
        let x = picture(rng, &problem, 255);
        let tiled = Gaps { ignore: None, mask: Vec::new() }.shrink(&mut bench, &problem, &x, Dtype::Uint8, pixels);

        let stream = Stream { size: [height.size, width.size], output_size: [height.outputs, width.outputs], pixels };
        let rows = [x.iter().map(|&cell| cell as u8).collect(), vec![77; tiled.len()]];
        let mut images = InMemory { rows, row_bytes: [width.size, width.outputs].map(|size| size * pixels.channels) };
        stream.run(&mut vec![u64::MAX; stream.words() as usize], &mut images);
        assert!(images.rows[1].iter().map(|&byte| f64::from(byte)).eq(tiled), "{problem:?}");
    }
}

#[property]
fn alpha_weights_the_averages_of_any_windows() {
    let mut bench = Bench::new(236);
    for round in 0..500 {
        let rng = &mut bench.rng;
        let (dtype, greatest) = if rng.u8(..4) == 0 { (Dtype::Uint16, 65535) } else { (Dtype::Uint8, 255) };
        let (channels, count_padding) = ([2, 4, 4][rng.usize(..3)], rng.bool());
        let windows = [cases::random_or_binned, cases::random, cases::halving, |rng: &mut Rng| shrinking(rng, 1)];
        let problem = Problem { inner: channels, ..windows[round % 4](rng) };
        let (result, mut x) = (if rng.bool() { dtype } else { Dtype::Float32 }, picture(rng, &problem, greatest));
        let (gaps, windows, plan) = (Gaps::new(rng, &problem, &mut x, None), problem.windows(), plan(&problem));
        let reduction = Reduction::Average(if count_padding { Per::CellOrPadding } else { Per::Cell });
        let y = gaps.run(&mut bench, (&x, dtype), (windows.len(), result), |call, x, y| {
            call.average_by_alpha(&plan, reduction, x, y).unwrap()
        });
        for (i, window) in windows.iter().enumerate() {
            let cells = window.cells.iter().filter(|&&cell| gaps.has(&x, channels, cell));
            let mut terms: Vec<_> = cells.map(|&cell| (x[cell], by_alpha(&x, channels, cell))).collect();
            if count_padding && i % channels == channels - 1 {
                terms.push((0.0, (window.padded_taps - window.cells.len()) as f64));
            }
            let [sum, weight] = terms.iter().fold([0.0; 2], |[sum, all], (x, weight)| [sum + x * weight, all + weight]);
            let mean = sum / weight.max(1.0);
            // A colour may pass through float32 on its way to a byte, which can move one that is nearly a half.
            let is_nearly_half = (1e-12..6e-8 * mean).contains(&(mean.fract() - 0.5).abs());
            let expected = if result == dtype { rounded_mean(terms.into_iter()) } else { (mean as f32).into() };
            let is_right = y[i] == expected || (result == dtype && is_nearly_half && (y[i] - mean).abs() < 0.51);
            assert!(is_right, "cell {i} is {}, not {expected}: {dtype:?} {result:?} {count_padding} {problem:?}", y[i]);
        }
    }
}
