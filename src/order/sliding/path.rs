//! The way of one window through a block. It turns round at the end of each line, so it only ever moves one step.

use super::Bag;
use crate::order::cells::Cells;

/// One axis of a block.
#[derive(Clone, Copy)]
pub struct Track<'a> {
    /// Where each window starts and ends among the block's cells. Neighbours overlap or abut.
    pub windows: &'a [[u32; 2]],
    /// The share of a window that is new after a step.
    pub renewed: f64,
    /// From the result of one window to that of the next.
    pub dst_step: usize,
}

pub struct Path<'a> {
    /// In the order of the block's ids, whose last axis is the one along which most cells enter at once.
    tracks: [Track<'a>; 3],
    sizes: [usize; 3],
    /// For each of those, its axis in the tile.
    axes: [usize; 3],
    /// The tracks from the cheapest to step along to the dearest.
    turns: [usize; 3],
}

/// The numbers 0 to 2, by rising `key`.
fn ascending(key: [f64; 3]) -> [usize; 3] {
    let mut order = [0, 1, 2];
    for i in [0, 1, 0] {
        if key[order[i]] > key[order[i + 1]] {
            order.swap(i, i + 1);
        }
    }
    order
}

impl<'a> Path<'a> {
    /// `sizes` are the cells of the block.
    pub fn new(tracks: [Track<'a>; 3], sizes: [usize; 3]) -> Self {
        let renewed = |tracks: &[Track; 3]| tracks.each_ref().map(|track| track.renewed);
        let mut lengths = tracks.each_ref().map(|track| {
            let [start, end] = track.windows[track.windows.len() / 2];
            f64::from(end - start)
        });
        let cheapest = ascending(renewed(&tracks))[0];
        lengths[cheapest] *= tracks[cheapest].renewed;
        let axes = ascending(lengths);
        let tracks = axes.map(|axis| tracks[axis]);
        Self { tracks, sizes: axes.map(|axis| sizes[axis]), axes, turns: ascending(renewed(&tracks)) }
    }

    /// The cells of the block, in the order in which `follow` wants their ids.
    pub fn arrange(&self, cells: Cells) -> Cells {
        Cells { first: cells.first, counts: self.sizes, steps: self.axes.map(|axis| cells.steps[axis]) }
    }

    /// Writes the value of each window. `bag` is empty.
    #[inline(never)]
    pub fn follow(&self, ids: &[u32], bag: &mut dyn Bag, values: &mut [f64]) {
        let mut window = self.tracks.each_ref().map(|track| track.windows[0]);
        self.change(ids, bag, &window, true);
        let (mut places, mut directions, mut dst) = ([0_usize; 3], [1_isize; 3], 0_usize);
        'windows: loop {
            values[dst] = bag.value();
            for &axis in &self.turns {
                let (track, direction) = (&self.tracks[axis], directions[axis]);
                let place = places[axis].wrapping_add_signed(direction);
                let Some(&[start, end]) = track.windows.get(place) else {
                    directions[axis] = -direction;
                    continue;
                };
                let [old_start, old_end] = window[axis];
                window[axis] = if direction > 0 { [old_start, start] } else { [end, old_end] };
                self.change(ids, bag, &window, false);
                window[axis] = if direction > 0 { [old_end, end] } else { [start, old_start] };
                self.change(ids, bag, &window, true);
                (window[axis], places[axis]) = ([start, end], place);
                dst = dst.wrapping_add(track.dst_step.wrapping_mul(direction as usize));
                continue 'windows;
            }
            return;
        }
    }

    #[inline(always)]
    fn change(&self, ids: &[u32], bag: &mut dyn Bag, [slices, rows, columns]: &[[u32; 2]; 3], enter: bool) {
        for slice in slices[0]..slices[1] {
            for row in rows[0]..rows[1] {
                let line = (slice as usize * self.sizes[1] + row as usize) * self.sizes[2];
                bag.change(&ids[line + columns[0] as usize..line + columns[1] as usize], enter);
            }
        }
    }
}
