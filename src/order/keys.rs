//! Cells as keys: unsigned integers of the same width, and in the same order.
//!
//! A signed integer has its sign bit flipped. So has a positive float, and a negative one has all its bits flipped.
//! Every NaN becomes 0, so a window has one if that is its least key. A missing cell becomes the greatest key: it sorts
//! after the cells that are present, or ties with one.

use super::{Order, Statistic};
use crate::dense::ops::missing::Mask;
use crate::dense::parts::elementwise::clear;
use crate::dtype::{Dtype, Width};
use crate::geometry::Pass;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Meaning, convert};
use crate::simd::instructions::*;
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
    pub fn new(order: &Order, pass: &Pass, x: &[u8], mask: Option<Mask<f32>>, scratch: &mut Scratch<'a>) -> Self {
        let (dtype, width) = (order.input, order.input.width());
        let bytes = scratch.take(x.len() + VECTOR_BYTES);
        convert_cells((x, dtype), (&mut bytes[..x.len()], unsigned(dtype)));
        // With copies of the last cell there, whole vectors show a gap or a NaN only if the tile has one.
        for i in x.len()..bytes.len() {
            bytes[i] = bytes[i.saturating_sub(dtype.bytes())];
        }
        let gaps = scratch.take(if order.may_lack_cells() { bytes.len() } else { 0 });
        clear(gaps);
        if let Some(mask) = mask {
            mark_masked(mask, pass, dtype.bytes(), gaps);
        }
        let is_done = dtype.is_integer() && gaps.is_empty();
        let [has_gaps, has_nan] = if is_done { [false; 2] } else { encode(order, bytes, gaps) };
        Self { bytes, gaps: has_gaps.then_some(gaps), width, has_nan }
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

#[inline(never)]
pub fn greatest(width: Width) -> u64 {
    u64::MAX >> (64 - 8 * width as u32)
}

/// The type whose cells are an integer's keys. A float stays as it is.
fn unsigned(dtype: Dtype) -> Dtype {
    match dtype {
        Dtype::Int8 => Dtype::Uint8,
        Dtype::Int16 => Dtype::Uint16,
        Dtype::Int32 => Dtype::Uint32,
        Dtype::Uint8 | Dtype::Uint16 | Dtype::Uint32 | Dtype::Float32 | Dtype::Float64 => dtype,
        Dtype::Int64 | Dtype::Float16 => unreachable!("no such tensor is pooled"),
    }
}

/// Between the bytes of as many cells of two types.
#[inline(never)]
pub fn convert_cells((from, from_type): (&[u8], Dtype), (to, to_type): (&mut [u8], Dtype)) {
    let cells = from.len() / from_type.bytes();
    assert!(to.len() >= cells * to_type.bytes());
    // SAFETY: the lengths were just checked.
    unsafe { convert((from.as_ptr(), from_type), (to.as_mut_ptr(), to_type), Meaning::Values, cells) }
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

/// The lesser and the greater key of each lane, for keys of up to four bytes.
#[inline(always)]
pub fn ordered(width: Width, a: Vector, b: Vector) -> [Vector; 2] {
    match width {
        Width::One => [u8x16_min(a, b), u8x16_max(a, b)],
        Width::Two => [u16x8_min(a, b), u16x8_max(a, b)],
        Width::Four => [u32x4_min(a, b), u32x4_max(a, b)],
        Width::Eight => unreachable!("no instruction orders these"),
    }
}

/// All ones in each lane of a float type whose top bit is set.
#[inline(always)]
fn is_negative(width: Width, cells: Vector) -> Vector {
    if width == Width::Four { i32x4_shr(cells, 31) } else { i64x2_shr(cells, 63) }
}

/// Turns floats into keys, and adds the cells that are ignored to `gaps`, unless that is empty. Integers are keys
/// already. Tells whether any cell is missing, and whether one that is present is NaN.
#[inline(never)]
fn encode(order: &Order, bytes: &mut [u8], gaps: &mut [u8]) -> [bool; 2] {
    let (dtype, width, ignore) = (order.input, order.input.width(), order.ignore.unwrap_or(0.0));
    let ignored = match (dtype.is_float(), width) {
        (true, Width::Four) => f32::constant(ignore),
        (true, _) => f64::constant(ignore),
        (false, _) => splat(width, (ignore - dtype.least()) as u64),
    };
    let all_if = |condition: bool| simd::splat_i32(-i32::from(condition));
    let (is_ignoring, is_ignoring_nan, signs) = (all_if(order.ignore.is_some()), all_if(ignore.is_nan()), signs(width));
    // Adding +0 turns −0 into +0, and adding −0 changes nothing.
    let zero = simd::and(signs, all_if(order.statistic != Statistic::Mode));
    let (mut any_gap, mut any_nan, is_float) = (simd::zeros(), simd::zeros(), dtype.is_float());
    let mut gaps = gaps.as_chunks_mut().0.iter_mut();
    for place in bytes.as_chunks_mut().0 {
        let cells = read(place);
        let [mut keys, is_ignored, mut is_nan] = match (is_float, width) {
            (true, Width::Four) => [f32::add(cells, zero), f32::equal(cells, ignored), <f32 as Float>::is_nan(cells)],
            (true, _) => [f64::add(cells, zero), f64::equal(cells, ignored), <f64 as Float>::is_nan(cells)],
            (false, _) => [cells, equal(width, cells, ignored), simd::zeros()],
        };
        if is_float {
            keys = simd::and_not(simd::xor(keys, simd::or(is_negative(width, keys), signs)), is_nan);
        }
        if let Some(gaps) = gaps.next() {
            let is_ignored = simd::or(simd::and(is_ignored, is_ignoring), simd::and(is_nan, is_ignoring_nan));
            let missing = simd::or(read(gaps), is_ignored);
            (keys, is_nan) = (simd::or(keys, missing), simd::and_not(is_nan, missing));
            any_gap = simd::or(any_gap, missing);
            write(gaps, missing);
        }
        any_nan = simd::or(any_nan, is_nan);
        write(place, keys);
    }
    [simd::any(any_gap), simd::any(any_nan)]
}

/// The top bit of each lane.
#[inline(never)]
pub fn signs(width: Width) -> Vector {
    splat(width, greatest(width) / 2 + 1)
}

/// Turns the first `len` bytes of keys back into cells, and up to a vector more.
#[inline(never)]
pub fn decode(dtype: Dtype, keys: &mut [u8], len: usize) -> &[u8] {
    let (width, is_float) = (dtype.width(), dtype.is_float());
    let (signs, vectors) = (signs(width), if dtype.is_signed() { len.div_ceil(VECTOR_BYTES) } else { 0 });
    for place in &mut keys.as_chunks_mut().0[..vectors] {
        let cells = simd::xor(read(place), signs);
        write(place, if is_float { simd::xor(cells, simd::and_not(is_negative(width, cells), signs)) } else { cells });
    }
    &keys[..len]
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
