//! One operation on a tile a file.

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
