//! Works on one dense tile: takes a pass and slices, and knows nothing of threads or JavaScript.

pub mod disjoint;
mod kernels;
pub mod ops;
pub mod parts;
mod plan;

pub use plan::cost::sums_need_float64;
pub use plan::passes::{MOST_PASS_BUFFERS, pass_bytes};
pub use plan::reducers::Pooled;
#[cfg(any(debug_assertions, feature = "switches"))]
pub use plan::select::SWITCHES;
pub use plan::select::{Choice, IntegerKernel, integer_average};
