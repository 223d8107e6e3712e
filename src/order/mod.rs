//! Order statistics of the windows of one tile: quantiles and the mode.
//!
//! Cells of every type become unsigned keys in the same order, so each loop is compiled once, or once for each width.
//! All three methods are exact, and so give the same bits.
//!
//! | Method | For | Cost of a result |
//! | --- | --- | --- |
//! | `network` | Small windows | A fixed list of comparisons, shared by a vector of windows |
//! | `sliding` | Wide windows that overlap | The cells that enter and leave |
//! | `afresh` | Wide windows that hardly overlap | The cells of the window |

mod afresh;
mod cells;
mod keys;
mod network;
mod picks;
mod sliding;
mod sort;

use crate::dense::ops::missing::Mask;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Pass, Plan};
use crate::runtime::memory::Scratch;
use keys::Keys;
use picks::Picks;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// Of the c sorted cells, position q·(c − 1), interpolated.
    Quantile(f64),
    /// The most frequent value, and the least of several.
    Mode,
}

/// What a call asks of each window.
#[derive(Clone, Copy)]
pub struct Order {
    pub statistic: Statistic,
    /// The type of the cells.
    pub input: Dtype,
    /// That type, or its `as_float`.
    pub output: Dtype,
    pub ignore: Option<f64>,
    pub has_mask: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Network,
    Sliding,
    Afresh,
}

impl Order {
    /// The quickest for these windows, unless one is `preferred` and can pool them.
    pub fn method(&self, plan: &Plan, preferred: Option<Method>) -> Method {
        // About the nanoseconds for each result.
        let costs = [
            (Method::Network, network::cost(self, plan)),
            (Method::Sliding, sliding::cost(self, plan)),
            (Method::Afresh, afresh::cost(self, plan.product(Axis::most_taps))),
        ];
        let mut best = (Method::Afresh, f64::INFINITY);
        for (method, cost) in costs {
            if preferred == Some(method) && cost.is_finite() {
                return method;
            }
            best = if cost < best.1 { (method, cost) } else { best };
        }
        best.0
    }

    /// What `pool` takes for a tile of at most this many cells and results.
    pub(crate) fn scratch_bytes(&self, method: Method, plan: &Plan, cells: u64, results: u64) -> u64 {
        /// For the buffers of a fixed size, and for the space between all of them.
        const FIXED: u64 = 16 << 10;
        let size = self.input.bytes() as u64;
        let (keys, picks) = (cells * size * (1 + u64::from(self.may_lack_cells())), results * (2 * size + 8));
        let own = match method {
            Method::Network => network::scratch_bytes(plan, results),
            Method::Sliding => picks + sliding::scratch_bytes(self, plan, cells, results),
            Method::Afresh => picks + afresh::scratch_bytes(self, plan, cells),
        };
        FIXED + keys + own
    }

    /// `x` and `y` are the bytes of the tile's cells.
    pub(crate) fn pool(
        &self,
        method: Method,
        (plan, pass): (&Plan, &Pass),
        (x, mask): (&[u8], Option<Mask<f32>>),
        y: &mut [u8],
        mut scratch: Scratch,
    ) {
        let keys = &Keys::new(self, pass, x, mask, &mut scratch);
        if method == Method::Network {
            return network::pool(self, pass, keys, y, scratch);
        }
        let results = y.len() / self.output.bytes();
        let picks = &mut Picks::new(self, results, &mut scratch);
        if method == Method::Sliding {
            sliding::pool(self, plan, pass, keys, picks, scratch);
        } else {
            afresh::pool(self, pass, keys, picks, scratch);
        }
        picks.store(results, y);
    }

    fn may_lack_cells(&self) -> bool {
        self.ignore.is_some() || self.has_mask
    }
}
