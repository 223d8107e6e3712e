//! Where windows lie. Every tensor is `[outer, D, H, W, inner]`: `inner` is 1 for NCHW and the channels for NHWC,
//! and lower ranks have leading unit axes.

mod axis;
mod bands;
mod divisor;
mod edges;
mod grid;
mod pass;
mod plan;
mod region;
mod runs;
mod strips;
mod tiling;
mod uneven;

pub use axis::{Axis, Placement, Sliding, Span};
pub use divisor::Divisor;
pub use edges::Edges;
pub use grid::{Budget, Dimension, Grid, even_part};
pub use pass::{AxisView, Direction, Pass};
pub use plan::Plan;
pub use region::{Region, Shape};
pub use runs::Run;
pub use strips::Strip;
pub use tiling::{Extents, Limits, Tiling, WindowTile, WindowTiling};
pub use uneven::UnevenSpans;
