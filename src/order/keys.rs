//! Cells as keys: unsigned integers of the same width, and in the same order.
//!
//! A signed integer has its sign bit flipped. So has a positive float, and a negative one has all its bits flipped.
//! Every NaN becomes 0, so a window has one if that is its least key. A missing cell becomes the greatest key: it sorts
//! after the cells that are present, or ties with one.

use super::{Order, Statistic};
use crate::dense::ops::missing::Mask;
use crate::dtype::{Dtype, Width};
use crate::geometry::Pass;
use crate::runtime::memory::Scratch;
use crate::simd::instructions::{i8x16_eq, i16x8_eq, i32x4_eq, i32x4_shr, i64x2_eq, i64x2_shr, u64x2_splat};
use crate::simd::{self, Float, VECTOR_BYTES, Vector};

/// The key of every NaN.
pub const NAN: u64 = 0;

/// The keys of a tile. Both buffers go on for a vector past the last cell, so that a load may start at any.
pub struct Keys<'a> {
    pub bytes: &'a [u8],
    /// Laid out as `bytes`: all ones for a missing cell, and else zeros. None if no cell is missing.
    pub gaps: Option<&'a [u8]>,
    pub width: Width,
    pub has_nan: bool,
}

impl<'a> Keys<'a> {
    pub fn scratch_bytes(order: &Order, cells: u64) -> u64 {
        (1 + u64::from(order.may_lack_cells()))
            * Scratch::room_for(cells * order.input.bytes() as u64 + VECTOR_BYTES as u64)
    }

    pub fn new(order: &Order, pass: &Pass, x: &[u8], mask: Option<Mask<f32>>, scratch: &mut Scratch<'a>) -> Self {
        let (dtype, width) = (order.input, order.input.width());
        let bytes = scratch.take(x.len() + VECTOR_BYTES);
        bytes[..x.len()].copy_from_slice(x);
        // With copies of the last cell there, whole vectors show a gap or a NaN only if the tile has one.
        for i in x.len()..bytes.len() {
            bytes[i] = bytes[i.saturating_sub(dtype.bytes())];
        }
        let gaps = scratch.take(if order.may_lack_cells() { bytes.len() } else { 0 });
        gaps.fill(0);
        if let Some(mask) = mask {
            mark_masked(mask, pass, dtype.bytes(), &mut gaps[..x.len()]);
        }
        let [has_gaps, has_nan] = match dtype {
            Dtype::Float32 => encode(order, bytes, gaps, f32_keys(order), |a, b| equal(Width::Four, a, b)),
            Dtype::Float64 => encode(order, bytes, gaps, f64_keys(order), |a, b| equal(Width::Eight, a, b)),
            _ if !dtype.is_signed() && gaps.is_empty() => [false; 2],
            _ => {
                let signs = splat(width, sign_bit(dtype));
                encode(order, bytes, gaps, |cells| [simd::xor(cells, signs); 2], |a, b| equal(width, a, b))
            }
        };
        Self { bytes, gaps: has_gaps.then_some(gaps), width, has_nan: has_nan && dtype.is_float() }
    }

    /// The key of a missing cell.
    pub fn greatest(&self) -> u64 {
        greatest(self.width)
    }
}

fn mark_masked(Mask { flags, planes, first_plane }: Mask<f32>, pass: &Pass, cell_bytes: usize, gaps: &mut [u8]) {
    let [outer, depth, height, width, inner] = pass.src_shape();
    let (pixels, pixel_bytes) = (depth * height * width, inner * cell_bytes);
    for plane in 0..outer {
        for (pixel, &flag) in flags[(first_plane % planes + plane) / planes * pixels..][..pixels].iter().enumerate() {
            if flag == 0.0 {
                gaps[(plane * pixels + pixel) * pixel_bytes..][..pixel_bytes].fill(u8::MAX);
            }
        }
    }
}

pub fn greatest(width: Width) -> u64 {
    u64::MAX >> (64 - 8 * width as u32)
}

/// 0 for an unsigned type.
fn sign_bit(dtype: Dtype) -> u64 {
    u64::from(dtype.is_signed()) << (8 * dtype.bytes() - 1)
}

fn splat(width: Width, key: u64) -> Vector {
    u64x2_splat(key * (u64::MAX / greatest(width)))
}

#[inline(always)]
pub fn equal(width: Width, a: Vector, b: Vector) -> Vector {
    match width {
        Width::One => i8x16_eq(a, b),
        Width::Two => i16x8_eq(a, b),
        Width::Four => i32x4_eq(a, b),
        Width::Eight => i64x2_eq(a, b),
    }
}

fn f32_keys(order: &Order) -> impl Fn(Vector) -> [Vector; 2] {
    float_keys::<f32>(order, |cells| i32x4_shr(cells, 31))
}

fn f64_keys(order: &Order) -> impl Fn(Vector) -> [Vector; 2] {
    float_keys::<f64>(order, |cells| i64x2_shr(cells, 63))
}

/// Gives the keys to sort by, and those to compare with `ignore`. In the second, and for the mode, −0 is +0.
fn float_keys<F: Float>(order: &Order, is_negative: impl Fn(Vector) -> Vector) -> impl Fn(Vector) -> [Vector; 2] {
    let (signs, zero) = (F::constant(-0.0), F::constant(if order.statistic == Statistic::Mode { 0.0 } else { -0.0 }));
    let keys = move |cells| simd::and_not(simd::xor(cells, simd::or(is_negative(cells), signs)), F::is_nan(cells));
    move |cells| [keys(F::add(cells, zero)), keys(F::add(cells, simd::zeros()))]
}

/// Turns cells into keys, and adds those that are ignored to `gaps`, unless that is empty. Tells whether any cell is
/// missing, and whether one that is present has the key `NAN`.
#[inline(always)]
fn encode(
    order: &Order,
    bytes: &mut [u8],
    gaps: &mut [u8],
    keys_of: impl Fn(Vector) -> [Vector; 2],
    equal: impl Fn(Vector, Vector) -> Vector,
) -> [bool; 2] {
    let ignored = keys_of(splat(order.input.width(), bits_of(order.input, order.ignore.unwrap_or(0.0))))[1];
    let is_ignoring = simd::splat_i32(-i32::from(order.ignore.is_some()));
    let (mut any_gap, mut any_nan) = (simd::zeros(), simd::zeros());
    let mut gaps = gaps.as_chunks_mut().0.iter_mut();
    for cells in bytes.as_chunks_mut().0 {
        let [mut keys, compared] = keys_of(read(cells));
        if let Some(gaps) = gaps.next() {
            let missing = simd::or(read(gaps), simd::and(equal(compared, ignored), is_ignoring));
            (keys, any_gap) = (simd::or(keys, missing), simd::or(any_gap, missing));
            write(gaps, missing);
        }
        any_nan = simd::or(any_nan, equal(keys, simd::zeros()));
        write(cells, keys);
    }
    [simd::any(any_gap), simd::any(any_nan)]
}

/// The bits of the cell that holds `value`.
fn bits_of(dtype: Dtype, value: f64) -> u64 {
    match dtype {
        Dtype::Float32 => (value as f32).to_bits().into(),
        Dtype::Float64 => value.to_bits(),
        _ => value as i64 as u64 & greatest(dtype.width()),
    }
}

/// Turns whole vectors of keys back into cells.
pub fn decode(dtype: Dtype, keys: &mut [u8]) {
    let signs = splat(dtype.width(), sign_bit(dtype));
    for keys in keys.as_chunks_mut().0.iter_mut().take(if dtype.is_signed() { usize::MAX } else { 0 }) {
        let cells = simd::xor(read(keys), signs);
        let is_negative = match dtype {
            Dtype::Float32 => i32x4_shr(cells, 31),
            Dtype::Float64 => i64x2_shr(cells, 63),
            _ => simd::zeros(),
        };
        write(keys, simd::xor(cells, simd::and_not(is_negative, signs)));
    }
}

#[inline(always)]
pub fn value_of(dtype: Dtype, key: u64) -> f64 {
    match dtype {
        Dtype::Float32 => f32::from_bits(key as u32 ^ (!(key as i32 >> 31) | i32::MIN) as u32).into(),
        Dtype::Float64 => f64::from_bits(key ^ (!(key as i64 >> 63) | i64::MIN) as u64),
        _ => (key as i64 - sign_bit(dtype) as i64) as f64,
    }
}

#[inline(always)]
pub fn read(bytes: &[u8; VECTOR_BYTES]) -> Vector {
    // SAFETY: these are the bytes of a vector.
    unsafe { simd::load(bytes) }
}

#[inline(always)]
pub fn write(bytes: &mut [u8; VECTOR_BYTES], vector: Vector) {
    // SAFETY: these are the bytes of a vector.
    unsafe { simd::store(bytes, vector) }
}
