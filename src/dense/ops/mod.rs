//! One operation on a tile a file. Its `BUFFERS` are the scratch buffers that it takes beside those of its passes.

pub mod argmax;
pub mod average;
pub mod integer_average;
pub mod max;
pub mod missing;
pub mod norm;
pub mod scatter;
mod split_sum;
pub mod split_tile;
pub mod transpose;
