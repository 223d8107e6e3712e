//! What kernels are made of.

pub mod blocks;
pub mod cursor;
pub mod elementwise;
pub mod gradient;
pub mod integers;
pub mod lanes;
pub mod nest;
pub mod reducer;
pub mod rounds;
pub mod runs;
pub mod split_float;
pub mod transpose;
pub mod unroll;
pub mod unrolled;
