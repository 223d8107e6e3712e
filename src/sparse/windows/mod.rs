//! The windows of a call, on the axes of a CSR tensor.

mod mapping;
mod measure;
mod problem;

pub use mapping::{AxisMap, Mapping};
pub use measure::Measure;
pub use problem::Problem;
