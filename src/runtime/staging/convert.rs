//! Changes the cells of a tile between the form in which they are stored and that in which a kernel sees them.

use super::tensor::Meaning;
use crate::dtype::{Dtype, Width};
use crate::simd::instructions::{i32x4_extend_high_i16x8, i32x4_extend_low_i16x8, i32x4_shl};
use crate::simd::{self, Element, Float, Unit, VECTOR_BYTES, Vector, repeat};

/// One of the two types is `as_float` or `as_ordered` of the other, or is float64. Half floats only become float32.
///
/// Between integers it keeps the order, not the value. A float becomes the nearest integer, halves away from zero,
/// and stops at the ends of the range, so -Infinity gives the least.
///
/// # Safety
/// Both have `cells` cells of their type. They do not overlap, unless they have one start and one width.
pub unsafe fn convert(from: (*const u8, Dtype), to: (*mut u8, Dtype), meaning: Meaning, cells: usize) {
    let (from_bytes, to_bytes) = (from.1.bytes(), to.1.bytes());
    debug_assert!(
        (from.0 == to.0 && from_bytes == to_bytes)
            || from.0.addr() + cells * from_bytes <= to.0.addr()
            || to.0.addr() + cells * to_bytes <= from.0.addr()
    );
    if from.1 == to.1 && meaning == Meaning::Values {
        // SAFETY: the caller's promise.
        return unsafe { from.0.copy_to(to.0, cells * from_bytes) };
    }
    let (whole, mut short) = (cells - cells % GROUP, [[simd::zeros(); GROUP * 8 / VECTOR_BYTES]; 2]);
    let [short_from, short_to] = short.each_mut().map(|vectors| vectors.as_mut_ptr().cast::<u8>());
    // SAFETY: the caller's promise. The last few cells go through a whole group on the stack.
    unsafe {
        convert_groups(from, to, meaning, whole);
        if whole < cells {
            short_from.copy_from(from.0.add(whole * from_bytes), (cells - whole) * from_bytes);
            convert_groups((short_from, from.1), (short_to, to.1), meaning, GROUP);
            short_to.copy_to(to.0.add(whole * to_bytes), (cells - whole) * to_bytes);
        }
    }
}

/// Turns the bytes of cells into floats that hold them.
pub fn widen<T: Float>(from: &[u8], stored: Dtype, to: &mut [T]) {
    assert!(from.len() == to.len() * stored.bytes());
    let to_type = if T::BYTES == 8 { Dtype::Float64 } else { Dtype::Float32 };
    // SAFETY: the lengths were just checked.
    unsafe { convert((from.as_ptr(), stored), (to.as_mut_ptr().cast(), to_type), Meaning::Values, to.len()) }
}

/// Cells that are whole rounds of every loop here.
const GROUP: usize = 32;

/// # Safety
/// As for `convert`, and `cells` are whole groups.
#[inline(never)]
unsafe fn convert_groups(
    (from, from_type): (*const u8, Dtype),
    (to, to_type): (*mut u8, Dtype),
    meaning: Meaning,
    cells: usize,
) {
    let run = Run { from, to, cells, is_reversed: meaning == Meaning::Reversed };
    // SAFETY: the caller's promise.
    unsafe {
        if meaning == Meaning::Flags && from_type.bytes() >= 4 {
            return run.flags(from_type, to_type);
        }
        match (from_type.is_float(), to_type.is_float()) {
            _ if from_type == Dtype::Float16 => run.widen_halves(to_type),
            (true, true) | (false, false) if from_type.width() == to_type.width() => run.flip(from_type, to_type),
            (true, true) if to_type == Dtype::Float64 => run.between_floats::<f32, f64>(),
            (true, true) => run.between_floats::<f64, f32>(),
            (false, true) => match (from_type.width(), to_type == Dtype::Float64) {
                (Width::One, false) => run.widen::<u8, f32>(from_type),
                (Width::One, true) => run.widen::<u8, f64>(from_type),
                (Width::Two, false) => run.widen::<i16, f32>(from_type),
                (Width::Two, true) => run.widen::<i16, f64>(from_type),
                (Width::Four, true) => run.widen::<u32, f64>(from_type),
                (Width::Four, false) | (Width::Eight, _) => unreachable!("the float is too narrow"),
            },
            (true, false) => match (from_type == Dtype::Float64, to_type.width()) {
                (false, Width::One) => run.round::<f32, u8>(to_type),
                (true, Width::One) => run.round::<f64, u8>(to_type),
                (false, Width::Two) => run.round::<f32, i16>(to_type),
                (true, Width::Two) => run.round::<f64, i16>(to_type),
                (true, Width::Four) => run.round::<f64, u32>(to_type),
                (false, Width::Four) | (_, Width::Eight) => unreachable!("the float is too narrow"),
            },
            (false, false) => unreachable!("integers keep their width"),
        }
    }
}

/// The safety of each of its methods is that of `convert_groups`.
#[derive(Clone, Copy)]
struct Run {
    from: *const u8,
    to: *mut u8,
    cells: usize,
    is_reversed: bool,
}

/// Four floats: in the first vector, or two in each.
type Floats = [Vector; 2];

#[inline(always)]
fn each([low, high]: Floats, f: impl Fn(Vector) -> Vector) -> Floats {
    [f(low), f(high)]
}

/// Each lane has the bits of a half float, sign-extended. No step has a subnormal operand, which would be slow.
#[inline(always)]
fn half_to_f32(halves: Vector) -> Vector {
    let exponent = |value: i32| simd::splat_i32(value << 23);
    let magnitude = simd::and(i32x4_shl(halves, 13), simd::splat_i32(0x7fff << 13));
    // The exponent's bias goes from 15 to 127.
    let normal = simd::add_i32(magnitude, exponent(112));
    // A subnormal is read with a leading 1, which is then taken off. For a normal half this is no less than `normal`.
    let subnormal = f32::sub(simd::add_i32(magnitude, exponent(113)), exponent(113));
    let not_finite = simd::and_not(exponent(255), simd::less_i32(magnitude, exponent(31)));
    simd::or(simd::or(simd::min_i32(normal, subnormal), not_finite), simd::and(halves, (-0.0_f32).splat()))
}

/// The highest bit of each cell.
fn sign_bits(width: Width) -> Vector {
    match width {
        Width::One => 0x80_u8.splat(),
        Width::Two => i16::MIN.splat(),
        Width::Four => (-0.0_f32).splat(),
        Width::Eight => (-0.0_f64).splat(),
    }
}

impl Run {
    #[inline(always)]
    fn for_each(self, from_step: usize, to_step: usize, rounds: usize, round: impl Fn(*const u8, *mut u8)) {
        let (mut from, mut to, end) = (self.from, self.to, self.to.wrapping_add(rounds * to_step));
        while to != end {
            round(from, to);
            (from, to) = (from.wrapping_add(from_step), to.wrapping_add(to_step));
        }
    }

    #[inline(always)]
    fn in_fours<From: Unit, To: Unit>(self, round: impl Fn(*const u8, *mut u8)) {
        self.for_each(4 * From::BYTES, 4 * To::BYTES, self.cells / 4, round);
    }

    fn negation<F: Float>(self) -> Vector {
        F::constant(if self.is_reversed { -0.0 } else { 0.0 })
    }

    /// Between types of one width, each change is a matter of some bits.
    ///
    /// # Safety
    /// See `Run`.
    unsafe fn flip(self, from_type: Dtype, to_type: Dtype) {
        let signs = sign_bits(to_type.width());
        let mut bits = if from_type.is_signed() == to_type.is_signed() { simd::zeros() } else { signs };
        if self.is_reversed {
            bits = simd::xor(bits, if to_type.is_float() { signs } else { simd::splat_i32(-1) });
        }
        const ROUND: usize = 2 * VECTOR_BYTES;
        // SAFETY: the caller's promise.
        self.for_each(ROUND, ROUND, self.cells * to_type.bytes() / ROUND, |from, to| unsafe {
            store_floats::<f64>(to, each(load_floats::<f64>(from), |cells| simd::xor(cells, bits)));
        });
    }

    /// # Safety
    /// See `Run`.
    unsafe fn between_floats<From: Float, To: Float>(self) {
        debug_assert!(!self.is_reversed);
        // SAFETY: the caller's promise.
        self.in_fours::<From, To>(|from, to| unsafe {
            let floats = load_floats::<From>(from);
            let changed = if To::BYTES == 8 { simd::f32_to_f64(floats[0]) } else { repeat(simd::f64_to_f32(floats)) };
            store_floats::<To>(to, changed);
        });
    }

    /// # Safety
    /// See `Run`.
    unsafe fn widen<I: Unit, F: Float>(self, integer: Dtype) {
        // Lanes are converted as signed 32 bits. A type that is not part of those is shifted into them, and back.
        let shift = integer.least() - if I::BYTES == 4 { i32::MIN.into() } else { 0.0 };
        let (flipped, shift) = (simd::splat_i32(shift.abs() as u32 as i32), F::constant(shift));
        let negation = self.negation::<F>();
        // SAFETY: the caller's promise.
        self.in_fours::<I, F>(|from, to| unsafe {
            let words = simd::xor(simd::load_widened::<I>(from), flipped);
            let floats = if F::BYTES == 8 { simd::i32_to_f64(words) } else { repeat(simd::i32_to_f32(words)) };
            store_floats::<F>(to, each(floats, |floats| simd::xor(F::add(floats, shift), negation)));
        });
    }

    /// # Safety
    /// See `Run`.
    unsafe fn widen_halves(self, to_type: Dtype) {
        assert!(to_type == Dtype::Float32 && !self.is_reversed);
        // SAFETY: the caller's promise.
        self.for_each(VECTOR_BYTES, 2 * VECTOR_BYTES, self.cells / 8, |from, to| unsafe {
            let halves = simd::load(from);
            simd::store(to, half_to_f32(i32x4_extend_low_i16x8(halves)));
            simd::store(to.add(VECTOR_BYTES), half_to_f32(i32x4_extend_high_i16x8(halves)));
        });
    }

    /// # Safety
    /// See `Run`.
    unsafe fn round<F: Float, I: Unit>(self, integer: Dtype) {
        let (least, greatest) = (F::constant(integer.least()), F::constant(integer.least() + integer.values() - 1.0));
        // With a whole half, the greatest float below a half would be rounded up.
        let half = F::constant(if F::BYTES == 8 { 0.5_f64.next_down() } else { 0.5_f32.next_down().into() });
        let (negation, signs) = (self.negation::<F>(), F::constant(-0.0));
        // SAFETY: the caller's promise.
        self.in_fours::<F, I>(|from, to| unsafe {
            let floats = each(load_floats::<F>(from), |floats| {
                let inside = F::min(F::max(simd::xor(floats, negation), least), greatest);
                F::add(inside, simd::or(half, simd::and(inside, signs)))
            });
            let words = if F::BYTES == 8 { simd::f64_to_i32(floats) } else { simd::f32_to_low_bits(floats[0]) };
            simd::store_narrowed::<I>(to, words);
        });
    }

    /// 0 or 1, for cells that a float might not tell from 0.
    ///
    /// # Safety
    /// See `Run`.
    unsafe fn flags(self, from_type: Dtype, to_type: Dtype) {
        let (from_words, to_words) = (from_type.bytes() / 4, to_type.bytes() / 4);
        // A float's sign and the leading bits of 1 are in its last word.
        let counted = if from_type.is_float() { u32::MAX >> 1 } else { u32::MAX };
        let one = if to_words == 2 { (1_f64.to_bits() >> 32) as u32 } else { 1_f32.to_bits() };
        // SAFETY: the caller's promise.
        self.for_each(4 * from_words, 4 * to_words, self.cells, |from, to| unsafe {
            let (from, to) = (from.cast::<u32>(), to.cast::<u32>());
            let bits = (*from.add(from_words - 1) & counted) | if from_words == 2 { *from } else { 0 };
            *to = 0;
            *to.add(to_words - 1) = one * u32::from(bits != 0);
        });
    }
}

/// # Safety
/// Four floats are readable.
#[inline(always)]
unsafe fn load_floats<F: Float>(from: *const u8) -> Floats {
    // SAFETY: the caller's promise.
    unsafe { [simd::load(from), simd::load(from.add(4 * F::BYTES - VECTOR_BYTES))] }
}

/// # Safety
/// Four floats are writable.
#[inline(always)]
unsafe fn store_floats<F: Float>(to: *mut u8, [low, high]: Floats) {
    // SAFETY: the caller's promise.
    unsafe {
        simd::store(to, low);
        if F::BYTES == 8 {
            simd::store(to.add(VECTOR_BYTES), high);
        }
    }
}
