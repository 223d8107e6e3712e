//! One axis of a mapping. A *place* is a position on one axis.

use crate::geometry::{Axis, Direction, Span};
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct AxisMap {
    pub axis: Axis,
    pub is_forward: bool,
    pub is_identity: bool,
    pub src_size: usize,
    pub dst_size: usize,
    /// The positions in the tensor from one place on this axis to the next.
    pub src_pitch: usize,
    pub dst_pitch: usize,
    /// The destinations of a place lie this far apart.
    pub step: usize,
    /// The most destinations of a place.
    pub fan: usize,
}

impl AxisMap {
    #[inline(never)]
    pub(super) fn new(axis: &Axis, direction: Direction) -> Self {
        let (is_forward, is_identity) = (direction == Direction::Forward, axis.is_identity());
        let (src_size, dst_size, step, fan) = match direction {
            Direction::Forward => (axis.in_size, axis.out_size, axis.cover_step(), axis.most_cover()),
            Direction::Backward => (axis.out_size, axis.in_size, axis.windows.dilation, axis.most_taps()),
        };
        Self { axis: *axis, is_forward, is_identity, src_size, dst_size, src_pitch: 1, dst_pitch: 1, step, fan }
    }

    #[inline(never)]
    pub fn destinations(&self, place: usize) -> Span {
        if self.is_forward { self.axis.cover(place) } else { self.axis.window(place) }
    }

    /// From the first destination of a place to past its last. Both ends never fall as the place rises.
    #[inline(never)]
    pub fn bounds(&self, place: usize) -> Range<usize> {
        let one = place..place + 1;
        if self.is_forward { self.axis.outputs_over(one) } else { self.axis.cells_under(one) }
    }

    /// The most destinations that a place has among these.
    #[inline(never)]
    pub fn fan_within(&self, destinations: &Range<u64>) -> usize {
        (destinations.end - destinations.start).div_ceil(self.step as u64).min(self.fan as u64) as usize
    }

    /// Of the keys `base + destination` of a place, the first that lies `within` a range, and how many more do. If none
    /// does, the end of the range and 0.
    #[inline(never)]
    pub fn keys_within(&self, place: usize, base: i64, within: &Range<u64>) -> (u64, usize) {
        let (Span { first, count }, step) = (self.destinations(place), self.step as i64);
        let (first, start, end) = (base + first as i64, within.start as i64, within.end as i64);
        let before = |key: i64| if step == 1 { key - first } else { (key - first + step - 1) / step };
        let (from, to) = (before(start).max(0), before(end).min(count as i64));
        if from < to { ((first + from * step) as u64, (to - from - 1) as usize) } else { (within.end, 0) }
    }
}
