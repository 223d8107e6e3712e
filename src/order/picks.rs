//! From the keys that a method picks to the cells of the result. This part is on vectors, whatever the method.

use super::Order;
use super::keys::{convert_cells, decode, read, write};
use crate::dense::ops::missing::step_off;
use crate::dense::parts::elementwise::fill;
use crate::dtype::{Dtype, Plain, Width};
use crate::runtime::memory::Scratch;
use crate::simd::{self, Float, VECTOR_BYTES, Vector};

/// A place among the sorted cells of a window: `fraction` of the way from cell `rank` to the next.
#[derive(Clone, Copy)]
pub struct Position {
    pub rank: usize,
    pub fraction: f64,
}

// SAFETY: its fields are numbers.
unsafe impl Plain for Position {}

impl Position {
    /// In a window with no cell.
    pub const NOWHERE: Self = Self { rank: 0, fraction: -1.0 };

    /// `q` is from 0 to 1, and `count` at least 1.
    #[inline(always)]
    pub fn new(q: f64, count: usize) -> Self {
        // Signed numbers convert more quickly, and no window in memory has 2^31 cells.
        let position = q * f64::from(count as i32 - 1);
        let rank = position as i32;
        Self { rank: rank as usize, fraction: position - f64::from(rank) }
    }

    /// The rank of the cell on its other side, or its own if it is on a cell.
    #[inline(always)]
    pub fn next_rank(self) -> usize {
        self.rank + usize::from(self.fraction > 0.0)
    }

    /// `keys` are those of `rank` and `next_rank`. Bits above their width are passed over.
    #[inline(always)]
    pub fn between(self, keys: [u64; 2]) -> Pick {
        Pick { keys, fraction: self.fraction }
    }
}

/// The position of a quantile in one window after another, which mostly have as many cells.
pub struct Quantile {
    q: f64,
    count: usize,
    position: Position,
}

impl Quantile {
    pub fn new(q: f64) -> Self {
        Self { q, count: 0, position: Position::NOWHERE }
    }

    /// `count` is at least 1.
    #[inline(always)]
    pub fn among(&mut self, count: usize) -> Position {
        if count != self.count {
            (self.count, self.position) = (count, Position::new(self.q, count));
        }
        self.position
    }
}

/// What a window gives: the value that lies `fraction` of the way from one key to another.
#[derive(Clone, Copy)]
pub struct Pick {
    keys: [u64; 2],
    /// Negative for a window with no cell.
    fraction: f64,
}

impl Pick {
    pub const NOTHING: Self = Self { keys: [0; 2], fraction: Position::NOWHERE.fraction };

    pub fn of(key: u64) -> Self {
        Self { keys: [key; 2], fraction: 0.0 }
    }
}

/// Results are worked out this many at a time.
const CHUNK: usize = 256;

/// The picks of many windows.
pub struct Picks<'a> {
    order: &'a Order,
    keys: [&'a mut [u8]; 2],
    fractions: &'a mut [f64],
    values: &'a mut [[f64; CHUNK]],
}

impl<'a> Picks<'a> {
    #[inline(never)]
    pub fn new<'s: 'a>(order: &'a Order, len: usize, scratch: &mut Scratch<'s>) -> Self {
        let bytes = len * order.input.bytes() + VECTOR_BYTES;
        let keys = [scratch.take(bytes), scratch.take(bytes)];
        Self { order, keys, fractions: scratch.take(len + 1), values: scratch.take(2) }
    }

    #[inline(never)]
    pub fn set(&mut self, i: usize, pick: Pick) {
        self.fractions[i] = pick.fraction;
        /// # Safety
        /// Both have more than `i` keys of the type `K`, and are aligned for it.
        #[inline(always)]
        unsafe fn put<K>([lows, highs]: &mut [&mut [u8]; 2], i: usize, [low, high]: [K; 2]) {
            // SAFETY: the caller's promise.
            unsafe { (*lows.as_mut_ptr().cast::<K>().add(i), *highs.as_mut_ptr().cast::<K>().add(i)) = (low, high) }
        }
        let [low, high] = pick.keys;
        // SAFETY: `new` took aligned room for at least as many keys as fractions.
        unsafe {
            match self.order.input.width() {
                Width::One => put(&mut self.keys, i, [low as u8, high as u8]),
                Width::Two => put(&mut self.keys, i, [low as u16, high as u16]),
                Width::Four => put(&mut self.keys, i, [low as u32, high as u32]),
                Width::Eight => put(&mut self.keys, i, [low, high]),
            }
        }
    }

    /// Sets the first picks from the bytes of their keys.
    pub fn set_all(&mut self, keys: [&[u8]; 2], fraction: f64) {
        for (own, given) in self.keys.iter_mut().zip(keys) {
            own[..given.len()].copy_from_slice(given);
        }
        fill(&mut self.fractions[..keys[0].len() / self.order.input.bytes()], fraction);
    }

    /// Writes the results of the first `len` picks to the start of `y`.
    #[inline(never)]
    pub fn store(&mut self, len: usize, y: &mut [u8]) {
        let Order { input, output, ignore, .. } = *self.order;
        for start in (0..len).step_by(CHUNK) {
            let len = CHUNK.min(len - start);
            for (keys, values) in self.keys.iter_mut().zip(&mut *self.values) {
                let cells = decode(input, &mut keys[start * input.bytes()..], len * input.bytes());
                convert_cells((cells, input), (bytes_of(values), Dtype::Float64));
            }
            let ([values, highs], fractions) = (self.values.as_mut_array().expect("two"), &mut self.fractions[start..]);
            let pairs = bytes_of(fractions).as_chunks().0.iter().take(len.div_ceil(2));
            for ((low, high), fraction) in vectors_of(values).iter_mut().zip(vectors_of(highs)).zip(pairs) {
                write(low, interpolate(read(low), read(high), read(fraction)));
            }
            if let Some(ignore) = ignore {
                step_off(ignore, output, &mut values[..len]);
                for (value, _) in values[..len].iter_mut().zip(fractions).filter(|(_, fraction)| **fraction < 0.0) {
                    *value = ignore;
                }
            }
            let y = &mut y[start * output.bytes()..];
            convert_cells((bytes_of(&mut values[..len]), Dtype::Float64), (y, output));
        }
    }
}

/// Gives 0 where `fraction` is negative.
#[inline(always)]
fn interpolate(low: Vector, high: Vector, fraction: Vector) -> Vector {
    let (distance, rest) = (f64::sub(high, low), f64::sub(f64::constant(1.0), fraction));
    // From the nearer end, as NumPy does.
    let from_low = f64::add(low, f64::mul(distance, fraction));
    let mut value = simd::select(f64::less(fraction, rest), from_low, f64::sub(high, f64::mul(distance, rest)));
    // The distance is not finite beside an infinity, or if it overflows.
    let is_far = <f64 as Float>::is_nan(f64::sub(distance, distance));
    if simd::any(is_far) {
        value = simd::select(is_far, f64::add(f64::mul(low, rest), f64::mul(high, fraction)), value);
    }
    simd::and_not(simd::select(f64::equal(low, high), low, value), f64::less(fraction, simd::zeros()))
}

fn bytes_of(values: &mut [f64]) -> &mut [u8] {
    // SAFETY: any bytes make a float.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}

fn vectors_of(values: &mut [f64]) -> &mut [[u8; VECTOR_BYTES]] {
    bytes_of(values).as_chunks_mut().0
}
