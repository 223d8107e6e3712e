//! The gradients of pooling.

use super::{Call, Input, Intermediate, Needs, OnCollision, Planes, WindowJob, indices, precision, with_float};
use crate::Error;
use crate::dense::ops::split_tile::SplitTile;
use crate::dense::ops::{argmax, average, missing, norm};
use crate::dtype::Dtype;
use crate::geometry::{Direction, Divisor, Pass, Plan, Tiling, WindowTile};
use crate::reduction::Reduction;
use crate::runtime::staging::Tensor;

const GAP_BUFFERS: usize = average::BUFFERS + missing::FORWARD_BUFFERS;

/// A step of the gradient of an average whose windows lack cells.
#[derive(Clone, Copy)]
struct WithGaps<'a> {
    whole: &'a Plan,
    divisor: Option<f64>,
    count_padding: bool,
    /// The cells of each window, if they have been counted before.
    counts: Option<Tensor>,
    /// False if an earlier step has turned dy into shares.
    divides: bool,
}

impl Call<'_> {
    /// An average reads the cells of `x` only to find those that are ignored.
    pub fn backward(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Input,
        dy: Tensor,
        dx: Tensor,
    ) -> Result<(), Error> {
        let plan = &plan.merged();
        match reduction {
            Reduction::Max { .. } | Reduction::Min => self.max_backward(plan, reduction, x, [dy, dx]),
            Reduction::Average { divisor, count_padding } if x.may_lack_cells() => {
                self.average_backward_with_gaps(plan, divisor, count_padding, &x, [dy, dx])
            }
            Reduction::Average { .. } => self.average_backward(plan, reduction, dy, dx),
            Reduction::Norm { p } => self.norm_backward(plan, p, &x, [dy, dx]),
        }
    }

    fn average_backward(&mut self, plan: &Plan, average: Reduction, dy: Tensor, dx: Tensor) -> Result<(), Error> {
        let (computed, divisor) = (precision::computed_type(plan, average, &dy.into()), average.divisor(plan));
        if !self.fits_tiles(plan, Tiling::Backward, Needs::new(dx, computed, average::BUFFERS))
            && let Some(done) = self.average_backward_as_sum(plan, &divisor, computed, [dy, dx])
        {
            return done;
        }
        self.gather_shares(plan, &divisor, computed, [dy, dx])
    }

    pub(super) fn gather_shares(
        &mut self,
        plan: &Plan,
        divisor: &Divisor,
        computed: Dtype,
        [dy, dx]: [Tensor; 2],
    ) -> Result<(), Error> {
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::Backward,
            computed,
            tensors: [None, Some(dy), Some(dx), None],
            has_indices: false,
            mask: None,
            buffers: average::BUFFERS,
            is_simple: true,
            kernel: &|tile, scratch| {
                let [_, outputs, cells, ..] = &tile.regions;
                let (pass, outputs) = (Pass::new(plan, Direction::Backward, outputs, cells), *outputs);
                with_float!(computed, T => {
                    let (_, _, dy, dx, _) = tile.parts::<T, T, T, u8>();
                    average::backward(&pass, divisor, &outputs, dy, dx, scratch);
                })
            },
        })
    }

    /// Always in float64, which spares the download a second copy.
    fn average_backward_with_gaps(
        &mut self,
        plan: &Plan,
        divisor: Option<f64>,
        count_padding: bool,
        x: &Input,
        [dy, dx]: [Tensor; 2],
    ) -> Result<(), Error> {
        let needs = Needs::new(x.tensor, Dtype::Float64, GAP_BUFFERS);
        let mut job = WithGaps { whole: plan, divisor, count_padding, counts: None, divides: true };
        // No tile should hold a vast window, so the cells of such are counted first.
        let in_pieces = self.in_pieces(plan, needs);
        let by_axes = if in_pieces.is_some() { None } else { self.gradient_by_axes(plan, needs) };
        let between = if in_pieces.is_some() { Dtype::Float64 } else { dy.dtype };
        let counts = in_pieces.or(by_axes).map(|plans| self.count_cells(&plans, x, between)).transpose()?;
        job.counts = counts.as_ref().map(Intermediate::tensor);
        let Some([first, second]) = &by_axes else { return self.gather_with_gaps(plan, job, x, [dy, dx]) };

        let shares = Intermediate::new(self.runner, first.out_shape(), between)?;
        self.gather_with_gaps(second, job, &x.tensor.into(), [dy, shares.tensor()])?;
        self.gather_with_gaps(first, WithGaps { divides: false, ..job }, x, [shares.tensor(), dx])
    }

    fn gather_with_gaps(&mut self, plan: &Plan, job: WithGaps, x: &Input, [dy, dx]: [Tensor; 2]) -> Result<(), Error> {
        self.run_windows(WindowJob {
            plan,
            tiling: if job.counts.is_some() { Tiling::Backward } else { Tiling::BackwardWithInput },
            computed: Dtype::Float64,
            tensors: [x.ignore.map(|_| x.tensor), Some(dy), Some(dx), None],
            has_indices: false,
            mask: x.mask,
            buffers: GAP_BUFFERS,
            is_simple: false,
            kernel: &|tile, mut scratch| {
                let missing = x.missing_in::<f64>(tile);
                let ([around, outputs, cells, ..], x, dy, dx, _) = tile.parts::<f64, f64, f64, u8>();
                let (counts, shares) = (scratch.take(dy.len()), scratch.take(dy.len()));
                match job.counts {
                    Some(_) if !job.divides => {}
                    // SAFETY: the counts have the output cells of the whole plan, as does a step that divides.
                    Some(counted) => unsafe { counted.copy_region(outputs, counts) },
                    None => {
                        missing.count(&Pass::new(plan, Direction::Forward, around, outputs), x, counts, scratch.lend())
                    }
                }
                let divisor = if job.divides { job.divisor } else { Some(1.0) };
                missing::list_divisors(job.whole, divisor, job.count_padding, 1.0, outputs, counts, shares);
                average::backward_by_list(
                    &Pass::new(plan, Direction::Backward, outputs, cells),
                    shares,
                    dy,
                    dx,
                    scratch.lend(),
                );
                missing.clear(x, &cells.within(around), dx, scratch);
            },
        })
    }

    /// The cells that each window has, from the plans that pool it in two steps, with this type between them.
    fn count_cells(&mut self, [pieces, wholes]: &[Plan; 2], x: &Input, between: Dtype) -> Result<Intermediate, Error> {
        let counts = Intermediate::new(self.runner, wholes.out_shape(), Dtype::Float64)?;
        let partial = Intermediate::new(self.runner, pieces.out_shape(), between)?;
        self.run_windows(WindowJob {
            plan: pieces,
            tiling: Tiling::Forward,
            computed: Dtype::Float64,
            tensors: [x.ignore.map(|_| x.tensor), None, Some(partial.tensor()), None],
            has_indices: false,
            mask: x.mask,
            buffers: GAP_BUFFERS,
            is_simple: false,
            kernel: &|tile, scratch| {
                let missing = x.missing_in::<f64>(tile);
                let (regions, x, _, counts, _) = tile.parts::<f64, u8, f64, u8>();
                missing.count(&Pass::new(pieces, Direction::Forward, &regions[0], &regions[2]), x, counts, scratch);
            },
        })?;
        self.forward(wholes, Reduction::SUM, partial.tensor().into(), counts.tensor()).map(|()| counts)
    }

    fn max_backward(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Input,
        [dy, dx]: [Tensor; 2],
    ) -> Result<(), Error> {
        let computed = dy.dtype;
        let needs = Needs::new(x.tensor, computed, indices::buffers(x.may_lack_cells()));
        if self.in_pieces(plan, needs).is_some() || !self.fits_tiles(plan, Tiling::BackwardWithInput, needs) {
            // No tile should hold a vast window, so the winners are found first.
            let indices = Intermediate::new(self.runner, plan.out_shape(), Dtype::Int32)?;
            self.winners(plan, reduction, x, None, indices.tensor())?;
            let mode = OnCollision::for_gradient(plan.axes.each_ref(), computed.width());
            return self.scatter(Planes::of(plan), mode, dy, indices.tensor(), dx);
        }
        let (input, relu) = (x.reversed_if(reduction.is_reversed()), reduction.has_relu());
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::BackwardWithInput,
            computed,
            tensors: [Some(input.tensor), Some(dy), Some(dx), None],
            has_indices: false,
            mask: input.mask,
            buffers: needs.buffers,
            is_simple: false,
            kernel: &|tile, scratch| {
                let regions = WindowTile { x: tile.regions[0], y: tile.regions[1], dx: tile.regions[2] };
                let pass = Pass::new(plan, Direction::Forward, &regions.x, &regions.y);
                with_float!(computed, T => {
                    let missing = input.missing_in::<T>(tile);
                    let (_, x, dy, dx, _) = tile.parts::<T, T, T, u8>();
                    match input.may_lack_cells() {
                        true => missing.max_backward(&pass, relu, &regions, [x, dy], dx, scratch),
                        false => argmax::backward(&pass, relu, &regions, [x, dy], dx, scratch),
                    }
                })
            },
        })
    }

    /// Always in float64, where long sums keep their accuracy.
    fn norm_backward(&mut self, plan: &Plan, p: f64, x: &Input, [dy, dx]: [Tensor; 2]) -> Result<(), Error> {
        let needs = Needs::new(x.tensor, Dtype::Float64, norm::BACKWARD_BUFFERS);
        let in_pieces = self.in_pieces(plan, needs);
        // The norms of rows must fit a float64.
        if in_pieces.is_none()
            && x.tensor.dtype == Dtype::Float32
            && p >= 0.1
            && let Some(plans) = self.gradient_by_axes(plan, needs)
            && self.norm_backward_by_axes(&plans, p, x, [dy, dx])?
        {
            return Ok(());
        }
        // No tile should hold a vast window, so the sums of such are found first.
        let mut found = None;
        for step in in_pieces.iter().flatten() {
            found = Some(self.sum_powers(step, p, x, found.as_ref())?);
        }
        let sums = found.as_ref().map(|parts| parts.each_ref().map(Intermediate::tensor));
        self.gather_slopes(plan, p, x, sums, [dy, dx])
    }

    /// `sums` are what `sum_powers` gives, if that has run.
    pub(super) fn gather_slopes(
        &mut self,
        plan: &Plan,
        p: f64,
        x: &Input,
        sums: Option<[Tensor; 2]>,
        [dy, dx]: [Tensor; 2],
    ) -> Result<(), Error> {
        self.run_windows(WindowJob {
            plan,
            tiling: if sums.is_some() { Tiling::Backward } else { Tiling::BackwardWithInput },
            computed: Dtype::Float64,
            tensors: [Some(x.tensor), Some(dy), Some(dx), None],
            has_indices: false,
            mask: x.mask,
            buffers: norm::BACKWARD_BUFFERS + usize::from(x.may_lack_cells()),
            is_simple: false,
            kernel: &|tile, mut scratch| {
                let missing = x.missing_in::<f64>(tile);
                let ([around, outputs, cells, ..], x, dy, dx, _) = tile.parts::<f64, f64, f64, u8>();
                // A cell of 0 gets no gradient.
                let x = missing.filled(x, 0.0, &mut scratch);
                let backward = Pass::new(plan, Direction::Backward, outputs, cells);
                let Some([mantissas, exponents]) = sums else {
                    let forward = Pass::new(plan, Direction::Forward, around, outputs);
                    return norm::backward([&forward, &backward], p, &cells.within(around), [x, dy], dx, scratch);
                };
                let sums = SplitTile::take(dy.len(), &mut scratch);
                // SAFETY: the sums have the plan's output cells.
                unsafe {
                    mantissas.copy_region(outputs, sums.mantissas);
                    exponents.copy_region(outputs, sums.exponents);
                }
                norm::backward_from_sums(&backward, p, sums, [x, dy], dx, scratch);
            },
        })
    }

    /// The mantissas and exponents of each window's sum: of the powers of `x`, or else of the sums of its `pieces`.
    fn sum_powers(
        &mut self,
        plan: &Plan,
        p: f64,
        x: &Input,
        pieces: Option<&[Intermediate; 2]>,
    ) -> Result<[Intermediate; 2], Error> {
        let mut part = || Intermediate::new(self.runner, plan.out_shape(), Dtype::Float64);
        let sums = [part()?, part()?];
        let (x, exponents) =
            pieces.map_or((*x, None), |[cells, exponents]| (cells.tensor().into(), Some(exponents.tensor())));
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::Forward,
            computed: Dtype::Float64,
            tensors: [Some(x.tensor), exponents, Some(sums[0].tensor()), Some(sums[1].tensor())],
            has_indices: false,
            mask: x.mask,
            buffers: norm::BACKWARD_BUFFERS + usize::from(x.may_lack_cells()),
            is_simple: false,
            kernel: &|tile, mut scratch| {
                let missing = x.missing_in::<f64>(tile);
                let (regions, cells, given, mantissas, exponents) = tile.parts::<f64, f64, f64, f64>();
                let pass = Pass::new(plan, Direction::Forward, &regions[0], &regions[2]);
                let cells = missing.filled(cells, 0.0, &mut scratch);
                norm::sums_for_gradient(&pass, p, [cells, given], [mantissas, exponents], scratch);
            },
        })?;
        Ok(sums)
    }
}
