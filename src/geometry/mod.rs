//! Where windows lie. Every tensor is `[outer, D, H, W, inner]`: `inner` is 1 for NCHW and the channels for NHWC,
//! and lower ranks have leading unit axes.

mod axis;
mod divisor;
mod pass;
mod plan;
mod region;
mod tiling;

pub use axis::{Axis, Sliding, Span};
pub use divisor::Divisor;
pub use pass::{AxisView, Direction, Pass, Run, Window};
pub use plan::Plan;
pub use region::{Region, Shape};
pub use tiling::{Budget, Dimension, Grid, Tiling, WindowTile, WindowTiling, even_part};
