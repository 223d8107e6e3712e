//! The way of one window through a block. It turns round at the end of each line, so it only ever moves one step.

use super::Bag;
use super::blocks::Block;
use crate::order::picks::Picks;

pub struct Snake<'a> {
    block: &'a Block<'a>,
    /// Those of the block's cells.
    ids: &'a [u32],
    bag: &'a mut dyn Bag,
    /// Where the cells in the bag start and end on each axis.
    window: [[u32; 2]; 3],
}

impl<'a> Snake<'a> {
    /// Sets the pick of each window. `bag` is empty.
    #[inline(never)]
    pub fn slide(block: &'a Block, ids: &'a [u32], bag: &'a mut dyn Bag, picks: &mut Picks) {
        let (mut snake, [slices, rows, lines]) = (Self { block, ids, bag, window: [[0; 2]; 3] }, block.windows);
        let mut is_forward = true;
        for (slice, &bounds) in slices.iter().enumerate() {
            snake.move_to(0, bounds);
            for i in 0..lines.len() {
                let line = if slice.is_multiple_of(2) { i } else { lines.len() - 1 - i };
                snake.move_to(2, lines[line]);
                let dst = block.dst + slice * block.dst_steps[0] + line * block.dst_steps[2];
                let (row, direction) = if is_forward { (0, 1) } else { (rows.len() - 1, -1) };
                snake.follow_line(row, direction, dst, picks);
                is_forward = !is_forward;
            }
        }
    }

    /// Moves along axis 1, from the window `row` to the end.
    #[inline(never)]
    fn follow_line(&mut self, mut row: usize, direction: isize, dst: usize, picks: &mut Picks) {
        let ([_, height, width], [slices, _, [left, right]]) = (self.block.cells.counts, self.window);
        let (ids, is_flat) = (self.ids, slices[1] - slices[0] == 1);
        let ids_at =
            |row: u32| &ids[(slices[0] as usize * height + row as usize) * width..][left as usize..right as usize];
        while let Some(&[start, end]) = self.block.windows[1].get(row) {
            let [old_start, old_end] = self.window[1];
            // Mostly one run of cells leaves, and one enters.
            if is_flat
                && start == old_start.wrapping_add(direction as u32)
                && end == old_end.wrapping_add(direction as u32)
            {
                let [leaving, entering] = if direction > 0 { [old_start, old_end] } else { [end, start] };
                self.bag.exchange(ids_at(leaving), ids_at(entering));
                self.window[1] = [start, end];
            } else {
                self.move_to(1, [start, end]);
            }
            self.bag.pick(picks, dst + row * self.block.dst_steps[1]);
            row = row.wrapping_add_signed(direction);
        }
    }

    /// The new bounds overlap the old ones, or abut them.
    #[inline(never)]
    fn move_to(&mut self, axis: usize, [start, end]: [u32; 2]) {
        let [old_start, old_end] = self.window[axis];
        self.change(axis, old_start, start);
        self.change(axis, end, old_end);
        self.window[axis] = [start, end];
    }

    /// Removes the cells from `from` to `to` on this axis, or if `to` is the lesser adds those between the two.
    #[inline(never)]
    fn change(&mut self, axis: usize, from: u32, to: u32) {
        self.window[axis] = [from.min(to), from.max(to)];
        let ([_, height, width], [slices, rows, [left, right]]) = (self.block.cells.counts, self.window);
        for slice in slices[0]..slices[1] {
            for row in rows[0]..rows[1] {
                let ids = &self.ids[(slice as usize * height + row as usize) * width..][left as usize..right as usize];
                if from < to { self.bag.exchange(ids, &[]) } else { self.bag.exchange(&[], ids) }
            }
        }
    }
}
