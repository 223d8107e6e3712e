//! Averages by area: each cell counts by the share of it that an output covers.
//!
//! The average is separable. For each row of outputs, a first pass sums the rows under it into one line of float64,
//! and a second sums stretches of that line. Weights are whole numbers, so the sums of bytes are exact.
//!
//! | File | Its job |
//! | --- | --- |
//! | covers.rs | The cells and weights of each output |
//! | sums.rs | Runs the two passes |
//! | byte_rows.rs, float_rows.rs | The first pass |
//! | columns.rs | The second |
//! | means.rs, srgb.rs | From sums to bytes |
//! | alpha.rs | Weighting by alpha in floats, which ordinary averages use too |
//! | stream.rs | A whole image of bytes, a few rows at a time |
//!
//! standalone.rs makes a crate of its own of all but float_rows.rs and alpha.rs, so those files use only `core`, each
//! other, and the little of `simd` that it stands in for.

pub mod alpha;
pub mod byte_rows;
pub mod columns;
pub mod covers;
pub mod float_rows;
pub mod means;
pub mod srgb;
pub mod stream;
pub mod sums;

// SAFETY: a cover is two `u32` and two `f64`, with no padding.
unsafe impl crate::dtype::Plain for covers::Cover {}
