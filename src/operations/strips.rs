//! Turns a request whose dilation is too wide for a tile into one for each strip: see geometry/strips.rs.

use super::{Input, MaskTensor, Request, Schedule, Wanted};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::{Plan, Sliding, Strip};
use crate::runtime::staging::{Host, Name, Tensor, Tuning};
use std::ops::Range;

/// Shows the cells of a strip as tensors of their own.
struct StripHost<'a> {
    host: &'a dyn Host,
    /// What each slot shows.
    tensors: &'a [(Name, Tensor)],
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
        let (name, tensor) = self.tensors[slot];
        let (shape, own_size, shift, stride) = match name.is_pooled() {
            true => (self.whole.out_shape(), own.out_size, 0, axis.windows.stride as u64),
            false => (self.whole.in_shape(), own.in_size, axis.windows.pad_start as u64, 1),
        };
        let (size, first) = (shape[self.axis + 1] as u64, self.strip.before(shift));
        let after = shape[self.axis + 2..if name == Name::Mask { 4 } else { 5 }].iter().product::<usize>() as u64;
        let (cell_bytes, mut done) = (tensor.dtype.bytes(), 0);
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
    /// A strip has a window at every position. Those that the real stride skips read a dy of 0.
    fn read(&self, slot: usize, offset: u64, to: &mut [u8]) {
        to.fill(0);
        // SAFETY: the runs lie in the tensor.
        self.for_each_run(slot, offset, to.len(), &mut |offset, bytes| unsafe {
            self.tensors[slot].1.read(self.host, offset, &mut to[bytes])
        });
    }

    fn write(&self, slot: usize, mut offset: u64, from: &[u8]) -> Result<(), Error> {
        let ((name, tensor), mut indices, mut result) = (self.tensors[slot], [0; 256], Ok(()));
        for mut cells in from.chunks(if name == Name::Indices { size_of_val(&indices) } else { usize::MAX }) {
            if name == Name::Indices {
                for (to, index) in indices.iter_mut().zip(cells.as_chunks().0) {
                    *to = self.whole_index(i32::from_ne_bytes(*index));
                }
                // SAFETY: any integer is bytes.
                cells = unsafe { &indices.align_to().1[..cells.len()] };
            }
            self.for_each_run(slot, offset, cells.len(), &mut |offset, bytes| {
                // SAFETY: the runs lie in the tensor, which only the caller's thread reaches.
                result = result.and_then(|()| unsafe { tensor.write(self.host, offset, &cells[bytes]) });
            });
            offset += indices.len() as u64;
        }
        result
    }

    fn cell(&self, _: usize, _: u64) -> f64 {
        unreachable!("only sparse kernels read single cells")
    }
}

impl Request {
    #[inline(never)]
    pub(super) fn schedule(&self, tuning: Tuning) -> Schedule {
        Schedule::of(tuning, &|schedule| self.describe(schedule))
    }

    /// The axis that is to be cut into strips, if any, and the most columns of each.
    pub(super) fn axis_for_strips(&self, tuning: Tuning) -> Option<[usize; 2]> {
        /// Up to this dilation, strips would hardly be smaller than the axis.
        const SLIGHT: u64 = 28;
        let source = match self.wanted {
            Wanted::Values { .. } | Wanted::Winners { .. } => self.x.tensor,
            Wanted::Gradient { dy, .. } => dy,
        };
        let (plan, budget) = (&self.plan, tuning.budget(source.is_hosted(), Dtype::Float32));
        let fits_tiles = || self.schedule(tuning).steps.iter().all(|step| step.tiles.fits);
        // `run` is the adjacent cells in a strip. Dividing by 65, not 64, keeps its taps out of one set of the cache.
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
                if is_quicker || (dilation > SLIGHT.min(run) && !fits_tiles()) {
                    found = Some([i, width as usize]);
                }
            }
            column_cells *= size;
        }
        found
    }

    /// Visits each strip as a request of its own, with the host of its tensors; or this request, if it needs none.
    pub(super) fn for_each_strip(
        &self,
        tuning: Tuning,
        host: &dyn Host,
        visit: &mut dyn FnMut(&dyn Host, &Request) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some([axis, width]) = self.axis_for_strips(tuning) else { return visit(host, self) };
        let mut tensors = Vec::new();
        let mut show = |name, tensor: Tensor| {
            tensors.push((name, tensor));
            Tensor::hosted(tensors.len() - 1, 0, tensor.dtype)
        };
        let mask = self.x.mask.map(|mask| MaskTensor { tensor: show(Name::Mask, mask.tensor), ..mask });
        let x = Input { tensor: show(Name::X, self.x.tensor), mask, ..self.x };
        let wanted = match self.wanted {
            Wanted::Values { y } => Wanted::Values { y: show(Name::Y, y) },
            Wanted::Winners { y, indices } => {
                Wanted::Winners { y: show(Name::Y, y), indices: show(Name::Indices, indices) }
            }
            Wanted::Gradient { dy, dx } => Wanted::Gradient { dy: show(Name::Dy, dy), dx: show(Name::Dx, dx) },
        };
        let (along, mut own, mut column) = (&self.plan.axes[axis], Self { x, wanted, ..*self }, 0);
        while let Some(strip) = &Strip::next(along, column, width) {
            own.plan.axes[axis] = strip.axis(along);
            let host = &StripHost { host, tensors: &tensors, strip, axis, whole: &self.plan, own: &own.plan };
            own.for_each_strip(tuning, host, visit)?;
            column = strip.column + width as u64;
        }
        Ok(())
    }
}
