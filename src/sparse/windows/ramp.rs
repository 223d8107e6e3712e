//! Finds the destinations of a place with a multiplication, which suits vectors.

use super::axis_map::AxisMap;
use crate::geometry::{Placement, Sliding};

/// Float64 divides whole numbers below this exactly, by multiplying with the inverse.
pub const EXACT_BELOW: u64 = 1 << 49;

/// The destinations of a place are `floor(place · scale + to_first)..floor(place · scale + to_end)`, as far as they exist.
#[derive(Clone, Copy)]
pub struct Ramp {
    pub scale: f64,
    pub to_first: f64,
    pub to_end: f64,
}

impl Ramp {
    /// None if the destinations are not consecutive, follow no formula, or would not be found exactly.
    #[inline(never)]
    pub fn of(map: &AxisMap) -> Option<Self> {
        let Sliding { kernel, stride, dilation, pad_start, .. } = map.axis.windows;
        let [kernel, stride, pad, from, to] = [kernel, stride, pad_start, map.src_size, map.dst_size].map(|n| n as f64);
        // In whole numbers, each end is `floor((place · scale + addend) / divisor)`.
        let (scale, first, end, divisor) = match (map.axis.placement, map.is_forward) {
            (Placement::Sliding, true) => (1.0, pad + stride - kernel, pad + stride, stride),
            (Placement::Sliding, false) => (stride, -pad, kernel - pad, 1.0),
            (Placement::Adaptive, _) => (to, 0.0, to + from - 1.0, from),
            (Placement::Bins, true) => (to, to - 1.0, to + from - 1.0, from),
            (Placement::Bins, false) => (to, 0.0, to, from),
            (Placement::Edges(_), _) => return None,
        };
        // The half keeps every quotient clear of the whole numbers, so that rounding cannot change its floor.
        (dilation == 1 && scale * from < EXACT_BELOW as f64).then(|| Self {
            scale: scale / divisor,
            to_first: (first + 0.5) / divisor,
            to_end: (end + 0.5) / divisor,
        })
    }

    /// How many destinations a place has, if all of them exist.
    #[inline(always)]
    pub(super) fn count(self, place: usize) -> f64 {
        let scaled = place as f64 * self.scale;
        (scaled + self.to_end).floor() - (scaled + self.to_first).floor()
    }
}
