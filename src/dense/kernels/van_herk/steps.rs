//! Lists the windows of an axis ahead, so that every strip only follows the list.

use crate::dtype::Plain;
use crate::geometry::{AxisView, Span};

/// Consecutive windows that differ evenly.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Step {
    /// The offset of the new pivot, or `Step::STAYS`.
    pub pivot: usize,
    /// The offset of the first window's suffix among the stored ones. The empty suffix is at 0, and each further one
    /// has one more tap. When the pivot moves, all up to this one are computed.
    pub suffix: usize,
    /// The offset one tap past the first window's last. The prefix grows up to it.
    pub end: usize,
    /// The offsets of the first window's result and of the last's.
    pub dst: [usize; 2],
    /// What each later window takes off `suffix`.
    pub shrinkage: usize,
    /// What each later window adds to `end`: a tap, or nothing.
    pub growth: usize,
}

impl Step {
    pub const STAYS: usize = usize::MAX;
}

// SAFETY: it is seven numbers.
unsafe impl Plain for Step {}

/// With dilation, windows a period apart draw on the same cells, so each such class is scanned in turn.
pub fn list_steps<'a>(view: &AxisView, pitch: usize, suffix_bytes: usize, steps: &'a mut [Step]) -> &'a [Step] {
    let (period, tap_step) = (view.period(), view.tap_step());
    let shares = view.axis.slides_and_overlaps();
    let (mut dst, mut pivot, mut listed, mut before) = (0, 0, 0_usize, Step::default());
    // Here each window is the one before it, a tap further on.
    let even = if shares && (period, view.axis.windows.stride) == (1, 1) { view.interior() } else { 0..0 };
    let mut left = view.dst_len;
    while left > 0 {
        let Span { first, count } = view.taps(dst);
        let (end, moves) = (first + count * tap_step, first >= pivot || count == 0 || !shares);
        if moves {
            // Windows that share little need no suffixes.
            pivot = if shares || count == 0 { end } else { first + tap_step };
        }
        let own = Step {
            pivot: if moves { pivot * pitch } else { Step::STAYS },
            suffix: if tap_step == 1 { pivot - first } else { (pivot - first) / tap_step } * suffix_bytes,
            end: end * pitch,
            dst: [dst * pitch; 2],
            ..Step::default()
        };
        let (shrinkage, growth) = (before.suffix.wrapping_sub(own.suffix), own.end.wrapping_sub(before.end));
        let follows = |step: &&mut Step| {
            let is_even = step.dst[0] == step.dst[1] || (step.shrinkage, step.growth) == (shrinkage, growth);
            !moves && is_even && growth <= tap_step * pitch
        };
        if let Some(step) = steps[..listed].last_mut().filter(follows) {
            (step.dst[1], step.shrinkage, step.growth) = (own.dst[1], shrinkage, growth);
        } else {
            (steps[listed], listed) = (own, listed + 1);
        }
        (before, left) = (own, left - 1);
        if moves && even.contains(&dst) {
            let (followers, step) = ((count - 1).min(even.end - dst - 1), &mut steps[listed - 1]);
            (dst, left) = (dst + followers, left - followers);
            (step.dst[1], step.shrinkage, step.growth) = (dst * pitch, suffix_bytes, pitch);
            (before.suffix, before.end) = (own.suffix - followers * suffix_bytes, own.end + followers * pitch);
            // Strips read through raw pointers on the strength of this.
            assert!(before.end <= view.src_len * pitch);
        }
        dst += period;
        if dst >= view.dst_len {
            (dst, pivot) = (dst % period + 1, 0);
        }
    }
    &steps[..listed]
}
