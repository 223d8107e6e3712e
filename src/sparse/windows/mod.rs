//! The windows of a call, on the axes of a CSR tensor.

mod axis_map;
mod mapping;
mod measure;
mod problem;
mod ramp;

pub use axis_map::AxisMap;
pub use mapping::Mapping;
pub use measure::Measure;
pub use problem::Problem;
pub use ramp::{EXACT_BELOW, Ramp};
