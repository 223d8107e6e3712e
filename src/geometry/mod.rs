//! Where windows lie. Every tensor is `[outer, D, H, W, inner]`: `inner` is 1 for NCHW and the channels for NHWC,
//! and lower ranks have leading unit axes.

mod axis;
mod batches;
mod divisor;
mod pass;
mod plan;
mod region;
mod runs;
mod strips;
mod tiling;
mod uneven;

pub use axis::{Axis, Part, Sliding, Span};
pub use batches::{Batch, Batches};
pub use divisor::Divisor;
pub use pass::{AxisView, Direction, Pass, Window};
pub use plan::Plan;
pub use region::{Region, Shape};
pub use runs::Run;
pub use strips::Strip;
pub use tiling::{Budget, Dimension, Grid, Tiling, WindowTile, WindowTiling, even_part};
pub use uneven::UnevenSpans;
