//! Changes the type of a tile, for operations that compute in a wider one than they are given.

use super::Dtype;
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// A float becomes a byte by saturating, so -Infinity gives the least value.
///
/// # Safety
/// Both have `cells` aligned cells of their type, and do not overlap.
pub unsafe fn convert((from, from_type): (*const u8, Dtype), (to, to_type): (*mut u8, Dtype), cells: usize) {
    // The compiler turns these loops into vector code.
    macro_rules! conversions {
        ($($source:ident: $from:ty => $target:ident: $to:ty),*) => {
            match (from_type, to_type) {
                $((Dtype::$source, Dtype::$target) => {
                    // SAFETY: the caller's promise.
                    let (from, to) = unsafe { (from_raw_parts(from.cast::<$from>(), cells), from_raw_parts_mut(to.cast::<$to>(), cells)) };
                    to.iter_mut().zip(from).for_each(|(to, &from)| *to = from as $to);
                })*
                _ => unreachable!(),
            }
        };
    }
    conversions! {
        Uint8: u8 => Float32: f32, Int8: i8 => Float32: f32, Uint8: u8 => Float64: f64, Int8: i8 => Float64: f64,
        Float32: f32 => Uint8: u8, Float32: f32 => Int8: i8, Float32: f32 => Float64: f64, Float64: f64 => Float32: f32
    }
}
