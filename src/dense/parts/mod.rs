//! What kernels are made of.

pub mod blocks;
pub mod elementwise;
pub mod lanes;
pub mod nest;
pub mod reducer;
pub mod rounds;
pub mod transpose;
pub mod unrolled;
