//! Cuts the windows of a tile into batches.

use super::batch::{Batch, ENTRIES};
use super::cells::Cells;
use super::work::{Window, Windows};
use crate::geometry::{Placement, Region, Span, UnevenSpans, even_part};
use crate::runtime::memory::Scratch;
use std::ops::Range;

/// The most windows in a list.
const LISTED: usize = 192;
/// Fewer like windows in a row are listed, so that several rows of them can share a batch.
pub const LEAST_IN_A_ROW: usize = 24;
/// A batch of this size stays in the cache.
const BATCH_BYTES: usize = 64 << 10;

impl Cells<'_> {
    /// Visits each window once.
    pub fn for_each_batch(&self, mut scratch: Scratch, visit: &mut dyn FnMut(&Batch, Scratch)) {
        let (view, source) = (&self.pass.views[2], &self.source);
        let (interior, stride) = (view.interior(), view.axis.windows.stride);
        let partials = source.pixels_a_step.min(view.most_taps()).max(1);
        let fitting = (BATCH_BYTES as f64 / (self.most_taps() * source.pixel_bytes as f64)) as usize;
        // Tall windows may outgrow the cache, rather than leave lanes idle.
        let side_by_side = 4 * source.pixels_a_step / stride.max(view.most_taps());
        let most = |pixels: usize| (ENTRIES / (pixels * self.pass.inner)).min(fitting.max(side_by_side)).max(1);
        // A batch whose last vector would leave the tile goes the slow way, so keep that one short if it is tall.
        let spared = if self.pass.views[1].most_taps() > 8 { source.pixels_a_step.div_ceil(stride) } else { 0 };
        let interior = if interior.len() < LEAST_IN_A_ROW { 0..0 } else { interior.start..interior.end - spared };
        for (outputs, is_regular) in
            [(0..interior.start, false), (interior.clone(), true), (interior.end..view.dst_len, false)]
        {
            let most = match is_regular {
                true => most(if stride < source.pixels_a_step { stride } else { partials }),
                false => most(partials).min(LISTED),
            };
            let mut start = outputs.start;
            while start < outputs.end {
                // A last batch of a few windows would cost as much as a full one.
                let end = start + even_part(outputs.end - start, most);
                let room = if is_regular { 0 } else { most };
                self.for_each_line(start..end, room, scratch.lend(), visit);
                start = end;
            }
        }
    }

    /// Visits these windows of each line of outputs: in lists of up to `room`, or without any as they lie in the line.
    fn for_each_line(
        &self,
        outputs: Range<usize>,
        room: usize,
        mut scratch: Scratch,
        visit: &mut dyn FnMut(&Batch, Scratch),
    ) {
        let ([depth, height, width], Region { shape, start, .. }) = (&self.pass.views, self.region);
        let (spans, listed) = (scratch.take::<[usize; 2]>(outputs.len().min(room.max(1))), scratch.take(room));
        let (mut narrowest, mut widest) = (usize::MAX, 0);
        let axis = width.axis;
        // Bins start where adaptive windows do, and those are walked without a division for each.
        let mut starts = (matches!(axis.placement, Placement::Bins) && !axis.is_in_pieces())
            .then(|| UnevenSpans::new(axis.in_size, axis.out_size, width.dst_start + outputs.start, start[3]));
        let mut next = starts.as_mut().map_or(0, |starts| starts.next_span().first);
        for (span, output) in spans.iter_mut().zip(outputs.clone()) {
            let Span { first, count } = match &mut starts {
                Some(starts) => {
                    let first = std::mem::replace(&mut next, starts.next_span().first);
                    Span { first, count: next - first }
                }
                None => width.taps(output),
            };
            (*span, narrowest, widest) = ([first, count], narrowest.min(count), widest.max(count));
        }
        // Checking that the first and the last window lie in the tile checks them all.
        width.taps(outputs.start);
        width.taps(outputs.end - 1);
        let lines = self.pass.outer * depth.dst_len * height.dst_len;
        let (mut count, mut first_output, mut taps) = (0, 0, [0; 2]);
        let (mut plane, mut slab, mut row) = (0, 0, 0);
        let mut slabs = depth.taps(0);
        let mut rows = height.taps(0);
        for line in 0..lines {
            let first = ((plane * depth.src_len + slabs.first) * height.src_len + rows.first) * width.src_len;
            let position = ((start[1] + slabs.first) * shape[2] + start[2] + rows.first) * shape[3] + start[3];
            let window =
                |[column, width]: [usize; 2]| Window { first: first + column, position: position + column, width };
            if count == 0 {
                (first_output, taps) = (line * width.dst_len + outputs.start, [slabs.count, rows.count]);
            }
            if room > 0 {
                listed[count..].iter_mut().zip(&*spans).for_each(|(to, &span)| *to = window(span));
            }
            count += outputs.len();
            row += 1;
            if row == height.dst_len {
                (row, slab) = (0, (slab + 1) % depth.dst_len);
                (plane, slabs) = (plane + usize::from(slab == 0), depth.taps(slab));
            }
            if height.dst_len > 1 {
                rows = height.taps(row);
            }
            // Whole lines are consecutive outputs, so they share a batch if their windows are equally tall.
            let has_room = outputs.len() == width.dst_len && count + outputs.len() <= room;
            if !has_room || line + 1 == lines || taps != [slabs.count, rows.count] {
                let (listed, stride) = (&listed[..count.min(room)], width.axis.windows.stride);
                let windows = Windows { count, listed, first: window(spans[0]), stride };
                let [slabs, rows] = if taps.contains(&0) { [1, 0] } else { taps };
                visit(&Batch { cells: self, windows, first_output, slabs, rows, narrowest, widest }, scratch.lend());
                count = 0;
            }
        }
    }
}
