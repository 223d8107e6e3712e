//! Runs the crate's operations on test data, with tiles, threads and storage chosen at random.

use crate::reference::{Bounds, Expected, Problem, Rule};
use fastrand::Rng;
use std::cell::RefCell;
use wasm_pooling::Error;
use wasm_pooling::dtype::Dtype;
use wasm_pooling::geometry::{Axis, Edges, Plan, Sliding};
use wasm_pooling::operations::Call;
use wasm_pooling::reduction::{Kind, Reduction};
use wasm_pooling::runtime::staging::{Host, Runner, Tensor, Tuning};

#[cfg(not(target_arch = "wasm32"))]
pub use std::prelude::v1::test as property;
#[cfg(target_arch = "wasm32")]
pub use wasm_bindgen_test::wasm_bindgen_test as property;

pub fn plan(problem: &Problem) -> Plan {
    let axes = problem.sides.map(|side| {
        let (kernel, stride, dilation, [pad_start, pad_end]) = (side.kernel, side.stride, side.dilation, side.padding);
        match (kernel, side.bounds) {
            (0, Bounds::Adaptive) => Axis::adaptive(side.size, side.outputs),
            (0, Bounds::Bins) => Axis::bins(side.size, side.outputs),
            (0, Bounds::Edges(edges)) => Axis::between_edges(side.size, Edges::new(edges)),
            _ => Axis::sliding(side.size, side.outputs, Sliding { kernel, stride, dilation, pad_start, pad_end }),
        }
    });
    Plan { outer: problem.outer, axes, inner: problem.inner }
}

pub fn reduction(rule: Rule) -> Reduction {
    match rule {
        Rule::Max { relu } => Reduction::Max { relu },
        Rule::Min => Reduction::Min,
        Rule::Average { divisor, count_padding } => {
            Reduction::new(Kind::Average, false, count_padding, divisor.unwrap_or(0.0), 0.0)
        }
        Rule::Norm { p } => Reduction::Norm { p },
    }
}

pub fn float_type(rng: &mut Rng) -> Dtype {
    if rng.u8(..3) == 0 { Dtype::Float64 } else { Dtype::Float32 }
}

/// A tensor's bytes between guards. As floats the guards are NaN, so reading one spoils a sum.
struct Buffer {
    words: Vec<u64>,
    dtype: Dtype,
    len: usize,
}

const GUARD_BYTES: usize = 64;

impl Buffer {
    fn new(values: &[f64], dtype: Dtype) -> Self {
        let words = vec![u64::MAX; (values.len() * dtype.bytes() + 2 * GUARD_BYTES).div_ceil(8)];
        let mut buffer = Self { words, dtype, len: values.len() };
        for (cell, &value) in buffer.cells().chunks_exact_mut(dtype.bytes()).zip(values) {
            match dtype {
                Dtype::Float32 => cell.copy_from_slice(&(value as f32).to_ne_bytes()),
                Dtype::Float64 => cell.copy_from_slice(&value.to_ne_bytes()),
                _ => cell.copy_from_slice(&(value as i64).to_le_bytes()[..dtype.bytes()]),
            }
        }
        buffer
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the words are these bytes.
        unsafe { std::slice::from_raw_parts_mut(self.words.as_mut_ptr().cast(), 8 * self.words.len()) }
    }

    fn cells(&mut self) -> &mut [u8] {
        let bytes = self.len * self.dtype.bytes();
        &mut self.bytes()[GUARD_BYTES..][..bytes]
    }

    fn value(&mut self, i: usize) -> f64 {
        let dtype = self.dtype;
        let cell = &self.cells()[i * dtype.bytes()..][..dtype.bytes()];
        match dtype {
            Dtype::Float32 => f32::from_ne_bytes(cell.try_into().unwrap()).into(),
            Dtype::Float64 => f64::from_ne_bytes(cell.try_into().unwrap()),
            Dtype::Int32 => i32::from_ne_bytes(cell.try_into().unwrap()).into(),
            Dtype::Int64 => i64::from_ne_bytes(cell.try_into().unwrap()) as f64,
            Dtype::Uint32 => u32::from_ne_bytes(cell.try_into().unwrap()).into(),
            Dtype::Int16 => i16::from_ne_bytes(cell.try_into().unwrap()).into(),
            Dtype::Uint16 => u16::from_ne_bytes(cell.try_into().unwrap()).into(),
            Dtype::Float16 => unreachable!("no operation is given half floats"),
            Dtype::Uint8 => cell[0].into(),
            Dtype::Int8 => cell[0].cast_signed().into(),
        }
    }

    fn values(&mut self) -> Vec<f64> {
        let end = GUARD_BYTES + self.cells().len();
        let bytes = self.bytes();
        assert!(bytes[..GUARD_BYTES].iter().chain(&bytes[end..]).all(|&byte| byte == 0xff), "wrote outside a tensor");
        (0..self.len).map(|i| self.value(i)).collect()
    }
}

struct Buffers(RefCell<Vec<Buffer>>);

impl Host for Buffers {
    fn read(&self, slot: usize, offset: u64, to: &mut [u8]) {
        let buffer = &mut self.0.borrow_mut()[slot];
        let start = offset as usize * buffer.dtype.bytes();
        to.copy_from_slice(&buffer.cells()[start..][..to.len()]);
    }

    fn write(&self, slot: usize, offset: u64, from: &[u8]) -> Result<(), Error> {
        let buffer = &mut self.0.borrow_mut()[slot];
        let start = offset as usize * buffer.dtype.bytes();
        buffer.cells()[start..][..from.len()].copy_from_slice(from);
        Ok(())
    }

    fn cell(&self, slot: usize, offset: u64) -> f64 {
        self.0.borrow_mut()[slot].value(offset as usize)
    }
}

/// It moves at random, so that sharing a job seems to win as often as to lose, and too slowly for a worker to stall.
fn clock() -> f64 {
    thread_local!(static TIME: RefCell<(f64, Rng)> = const { RefCell::new((0.0, Rng::with_seed(1))) });
    TIME.with_borrow_mut(|(now, rng)| {
        *now += 1e-9 * rng.f64().powi(8);
        *now
    })
}

/// One runner with a single thread, and one with several.
pub struct Bench {
    pub runners: [Runner; 2],
    pub rng: Rng,
}

impl Bench {
    pub fn new(seed: u64) -> Self {
        Self { runners: [1, 3].map(|threads| Runner::new(threads, clock)), rng: Rng::with_seed(seed) }
    }

    /// Runs `operation` on the inputs followed by outputs of these lengths. Returns what it does, and the outputs.
    /// Both runners must give the same bits.
    pub fn run<R: std::fmt::Debug>(
        &mut self,
        inputs: &[(&[f64], Dtype)],
        outputs: &[(usize, Dtype)],
        operation: impl Fn(&mut Call, &[Tensor]) -> R,
    ) -> (R, Vec<Vec<f64>>) {
        let tile_bytes = [64, 600, 5000, 1 << 20, 1 << 20][self.rng.usize(..5)];
        let tuning = Tuning { tile_bytes, parallel_bytes: 0, band_entries: [1, 9, 300][self.rng.usize(..3)] };
        let hosted = if self.rng.bool() { 0 } else { self.rng.u8(..) };
        let [(result, serial), (threaded_result, threaded)] = self.runners.each_mut().map(|runner| {
            runner.tuning = tuning;
            let dirty = outputs.iter().map(|&(len, dtype)| Buffer::new(&vec![77.0; len], dtype));
            let mut buffers: Vec<_> =
                inputs.iter().map(|&(values, dtype)| Buffer::new(values, dtype)).chain(dirty).collect();
            let tensor = |(slot, buffer): (usize, &mut Buffer)| match hosted >> (slot % 8) & 1 {
                // SAFETY: the buffer is aligned, has the tensor's cells, and outlives the operation.
                0 => unsafe { Tensor::resident(buffer.cells().as_mut_ptr(), buffer.dtype) },
                _ => Tensor::hosted(slot, usize::from(hosted >> 5), buffer.dtype),
            };
            let tensors: Vec<_> = buffers.iter_mut().enumerate().map(tensor).collect();
            let host = Buffers(RefCell::new(buffers));
            let result = operation(&mut Call { runner, host: &host }, &tensors);
            let mut values: Vec<_> = host.0.into_inner().iter_mut().map(Buffer::values).collect();
            assert!(inputs.iter().zip(&values).all(|((given, _), now)| same_bits(given, now)), "changed an input");
            (result, values.split_off(inputs.len()))
        });
        assert_eq!(format!("{result:?}"), format!("{threaded_result:?}"), "threads changed the result");
        assert!(serial.iter().zip(&threaded).all(|(a, b)| same_bits(a, b)), "threads changed the bits");
        (result, serial)
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        let has_workers = cfg!(not(target_arch = "wasm32"))
            && std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        assert!(
            std::thread::panicking() || !has_workers || self.runners[1].tiles_done_by_workers() > 0,
            "no worker took part"
        );
    }
}

fn same_bits(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()))
}

/// Within the promised accuracy of each value's magnitude.
#[track_caller]
pub fn assert_close(got: &[f64], expected: &[Expected], dtype: Dtype, context: &dyn std::fmt::Debug) {
    // Below its least normal number a type has no relative accuracy to give.
    let (tolerance, least) =
        if dtype == Dtype::Float64 { (1e-12, f64::MIN_POSITIVE) } else { (1e-5, f32::MIN_POSITIVE.into()) };
    assert_eq!(got.len(), expected.len(), "{context:?}");
    for (i, (&got, &Expected { value, magnitude })) in got.iter().zip(expected).enumerate() {
        let is_close = value.is_finite() && (got - value).abs() <= tolerance * magnitude.max(least);
        assert!(
            got == value || is_close || (got.is_nan() && value.is_nan()),
            "cell {i} is {got}, not {value}: {dtype:?} {context:?}"
        );
    }
}
