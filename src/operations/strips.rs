//! Runs an operation whose dilation is too wide for a tile on one strip after another: see geometry/strips.rs.

use super::{Call, Input, MaskTensor, Needs, Operation};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::{Plan, Sliding, Strip, Tiling};
use crate::reduction::Reduction;
use crate::runtime::staging::{Host, Tensor};
use std::ops::Range;

/// The slots that a strip's tensors have, after x, dy and the result.
const INDICES: usize = 3;
const MASK: usize = 4;

/// Shows the cells of a strip as tensors of their own.
struct StripHost<'a> {
    host: &'a dyn Host,
    tensors: [Tensor; 5],
    is_backward: bool,
    strip: &'a Strip,
    axis: usize,
    whole: &'a Plan,
    own: &'a Plan,
}

impl StripHost<'_> {
    /// Visits the runs among some of a strip's cells that its tensor has: the offset there, and the bytes here.
    #[inline(never)]
    fn for_each_run(&self, slot: usize, offset: u64, bytes: usize, visit: &mut dyn FnMut(u64, Range<usize>)) {
        let (axis, own) = (&self.whole.axes[self.axis], &self.own.axes[self.axis]);
        let has_outputs = slot == 1 || slot == INDICES || (slot == 2 && !self.is_backward);
        let (shape, own_size, shift, stride) = match has_outputs {
            true => (self.whole.out_shape(), own.out_size, 0, axis.windows.stride as u64),
            false => (self.whole.in_shape(), own.in_size, axis.windows.pad_start as u64, 1),
        };
        let (size, first) = (shape[self.axis + 1] as u64, self.strip.before(shift));
        let after = shape[self.axis + 2..if slot == MASK { 4 } else { 5 }].iter().product::<usize>() as u64;
        let (cell_bytes, mut done) = (self.tensors[slot].dtype.bytes(), 0);
        while done < bytes {
            let cell = offset + (done / cell_bytes) as u64;
            let (line, place) = (cell / after / own_size as u64, cell / after % own_size as u64);
            let (position, adjacent) = self.strip.locate(first + place);
            let adjacent = if stride == 1 { adjacent.min(own_size as u64 - place) } else { 1 };
            let run = ((adjacent * after - cell % after) * cell_bytes as u64).min((bytes - done) as u64) as usize;
            if position.is_multiple_of(stride) && (position - shift) / stride < size {
                visit((line * size + (position - shift) / stride) * after + cell % after, done..done + run);
            }
            done += run;
        }
    }

    /// The index in the whole plane of one in the strip's.
    fn whole_index(&self, index: i32) -> i32 {
        let (axis, own_size) = (&self.whole.axes[self.axis], self.own.axes[self.axis].in_size);
        let (after, pad) = (self.whole.in_shape()[self.axis + 2..4].iter().product::<usize>(), axis.windows.pad_start);
        let Ok(index) = usize::try_from(index) else { return index };
        let position = self.strip.locate(self.strip.before(pad as u64) + (index / after % own_size) as u64).0;
        ((index / after / own_size * axis.in_size + (position - pad as u64) as usize) * after + index % after) as i32
    }
}

impl Host for StripHost<'_> {
    /// Windows between the strides have a dy of 0.
    fn read(&self, slot: usize, offset: u64, to: &mut [u8]) {
        to.fill(0);
        // SAFETY: the runs lie in the tensor.
        self.for_each_run(slot, offset, to.len(), &mut |offset, bytes| unsafe {
            self.tensors[slot].read(self.host, offset, &mut to[bytes])
        });
    }

    fn write(&self, slot: usize, mut offset: u64, from: &[u8]) -> Result<(), Error> {
        let (mut indices, mut result) = ([0; 256], Ok(()));
        for mut cells in from.chunks(if slot == INDICES { size_of_val(&indices) } else { usize::MAX }) {
            if slot == INDICES {
                for (to, index) in indices.iter_mut().zip(cells.as_chunks().0) {
                    *to = self.whole_index(i32::from_ne_bytes(*index));
                }
                // SAFETY: any integer is bytes.
                cells = unsafe { &indices.align_to().1[..cells.len()] };
            }
            self.for_each_run(slot, offset, cells.len(), &mut |offset, bytes| {
                // SAFETY: the runs lie in the tensor, which only the caller's thread reaches.
                result = result.and_then(|()| unsafe { self.tensors[slot].write(self.host, offset, &cells[bytes]) });
            });
            offset += indices.len() as u64;
        }
        result
    }

    fn cell(&self, _: usize, _: u64) -> f64 {
        unreachable!("only sparse kernels read single cells")
    }
}

impl Call<'_> {
    /// The axis that is to be cut into strips, if any, and the most columns of each.
    pub(super) fn axis_for_strips(&self, plan: &Plan, operation: Operation, x: &Input) -> Option<[usize; 2]> {
        /// About as many as forward kernels take. Gradients take twice that, at twice the width.
        const BUFFERS: usize = 12;
        /// Up to this dilation, two steps keep the memory in bounds whatever a column holds.
        const SLIGHT: u64 = 28;
        let (tiling, buffers) = match operation {
            Operation::Forward | Operation::Winners => (Tiling::Forward, BUFFERS),
            Operation::Backward => (Tiling::BackwardWithInput, 4 * BUFFERS),
        };
        let needs = Needs { computed: Dtype::Float32, buffers, is_staged: x.tensor.is_hosted() };
        let budget = self.runner.budget(needs.is_staged, needs.computed);
        // The cells of a strip that lie side by side. At a power of two, taps would share cache sets.
        let (run, mut column_cells, mut found) = (budget.cells as u64 / 65, plan.inner as u64, None);
        for (i, axis) in plan.axes.iter().enumerate().rev() {
            let Sliding { dilation, stride, .. } = axis.windows;
            let (dilation, size, width) = (dilation as u64, axis.in_size as u64, (run / column_cells).max(1));
            // With vast padding, nearly all of a strip's windows would be for nothing.
            if dilation > width && Strip::starts(axis) / 4 <= (size + axis.out_size as u64).min(1 << 29) {
                // A tile holds twice what neighbouring windows share. If that is not one run, it is slow to copy.
                let tile_cells = |span: usize| (2 * (span as u64 - 1)).min(size) * column_cells;
                let is_quicker = stride == 1
                    && tile_cells(axis.reach()) > budget.contiguous_cells as u64
                    && tile_cells(axis.most_taps()) * width <= 4 * budget.cells as u64;
                if is_quicker || (dilation > SLIGHT.min(run) && !self.fits_tiles(plan, tiling, needs)) {
                    found = Some([i, width as usize]);
                }
            }
            column_cells *= size;
        }
        found
    }

    pub(super) fn in_strips(
        &mut self,
        [axis, width]: [usize; 2],
        operation: Operation,
        whole: &Plan,
        reduction: Reduction,
        x: &Input,
        [dy, result, indices]: [Tensor; 3],
    ) -> Result<(), Error> {
        let tensors = [x.tensor, dy, result, indices, x.mask.map_or(x.tensor, |mask| mask.tensor)];
        let shown = |slot: usize| Tensor::hosted(slot, 0, tensors[slot].dtype);
        let x = Input { tensor: shown(0), mask: x.mask.map(|mask| MaskTensor { tensor: shown(MASK), ..mask }), ..*x };
        let (along, is_backward) = (&whole.axes[axis], operation == Operation::Backward);
        let (mut own, mut column) = (*whole, 0);
        while let Some(strip) = &Strip::next(along, column, width) {
            own.axes[axis] = strip.axis(along);
            let host = &StripHost { host: self.host, tensors, is_backward, strip, axis, whole, own: &own };
            Call { runner: self.runner, host }.pool(operation, &own, reduction, &x, [1, 2, INDICES].map(shown))?;
            column = strip.column + width as u64;
        }
        Ok(())
    }
}
