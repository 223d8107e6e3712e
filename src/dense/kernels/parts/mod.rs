//! What kernels are made of.

pub mod lanes;
pub mod nest;
pub mod reducer;
pub mod rounds;
pub mod unrolled;
