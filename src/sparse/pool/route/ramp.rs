//! Finds the destinations of a place on one axis: by a formula that suits vectors, or else exactly and one at a time.

use crate::geometry::{Placement, Sliding, Span};
use crate::sparse::windows::AxisMap;
use std::ops::Range;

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
}

/// Of the keys `base + destination` of a place, the first that lies `within` a range, and how many more do. If none
/// does, the end of the range and 0.
#[inline(never)]
pub fn keys_within(map: &AxisMap, place: usize, base: i64, within: &Range<u64>) -> (u64, usize) {
    let (Span { first, count }, step) = (map.destinations(place), map.step as i64);
    let (first, start, end) = (base + first as i64, within.start as i64, within.end as i64);
    let before = |key: i64| if step == 1 { key - first } else { (key - first + step - 1) / step };
    let (from, to) = (before(start).max(0), before(end).min(count as i64));
    if from < to { ((first + from * step) as u64, (to - from - 1) as usize) } else { (within.end, 0) }
}
