//! Kernels for one dense tile. They take a pass and slices, and know nothing of threads or JavaScript.
//!
//! From the top: `max`, `argmax`, `average` and `norm` are the operations. Each calls `reduce`, whose `strategy` picks
//! passes, of three kinds:
//! - A `scan` costs the same for any window, and runs the kernel in `strip`.
//! - A `direct` pass reads every tap. It is cut into `block`s, and those into `nest`s of loops. Each runs `slide`, `comb`,
//!   or `sweep` with a `window` and `lanes` that suit it, which `narrow` chooses where a span fills no vector.
//! - `stack` is for global pooling of many channels.
//!
//! A `reducer` says how two cells combine, and `kernel_set` lists the kernels that are compiled for it.

mod along;
pub mod argmax;
pub mod average;
mod block;
mod comb;
mod direct;
mod divide;
pub mod elementwise;
mod kernel_set;
mod lanes;
pub mod max;
mod narrow;
mod nest;
pub mod norm;
mod reduce;
mod reducer;
mod route;
mod scan;
pub mod scatter;
mod slide;
mod stack;
mod strategy;
mod strip;
mod sweep;
pub mod transpose;
mod unrolled;
mod window;

pub use kernel_set::Pooled;
pub use scan::table_bytes;
pub use strategy::sums_need_float64;
