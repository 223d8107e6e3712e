//! The gradients of pooling.

use super::{Call, Intermediate, OnCollision, Planes, WindowJob, with_float};
use crate::Error;
use crate::dense::ops::split_tile::SplitTile;
use crate::dense::ops::{argmax, average, norm};
use crate::dtype::Dtype;
use crate::geometry::{Direction, Pass, Plan, Tiling, WindowTile};
use crate::reduction::Reduction;
use crate::runtime::staging::Tensor;

impl Call<'_> {
    /// An average never reads `x`.
    pub fn backward(
        &mut self,
        plan: &Plan,
        reduction: Reduction,
        x: Tensor,
        dy: Tensor,
        dx: Tensor,
    ) -> Result<(), Error> {
        let plan = &plan.merged();
        match reduction {
            Reduction::Max { relu } => self.max_backward(plan, relu, [x, dy, dx]),
            Reduction::Average { .. } => self.average_backward(plan, reduction, dy, dx),
            Reduction::Norm { p } => self.norm_backward(plan, p, [x, dy, dx]),
        }
    }

    fn average_backward(&mut self, plan: &Plan, average: Reduction, dy: Tensor, dx: Tensor) -> Result<(), Error> {
        let (computed, divisor) = (average.computed_type(dy.dtype), average.divisor(plan));
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::Backward,
            computed,
            tensors: [None, Some(dy), Some(dx), None],
            buffers: average::BUFFERS,
            is_simple: true,
            kernel: &|tile, scratch| {
                let [_, outputs, cells, _] = &tile.regions;
                let (pass, outputs) = (Pass::new(plan, Direction::Backward, outputs, cells), *outputs);
                with_float!(computed, T => {
                    let (_, _, dy, dx, _) = tile.parts::<T, T, T, u8>();
                    average::backward(&pass, &divisor, &outputs, dy, dx, scratch);
                })
            },
        })
    }

    fn max_backward(&mut self, plan: &Plan, relu: bool, [x, dy, dx]: [Tensor; 3]) -> Result<(), Error> {
        let computed = dy.dtype;
        if self.in_pieces(plan, computed).is_some() {
            // No tile should hold a vast window, so the winners are found first.
            let (values, indices) = (Intermediate::new(plan, computed)?, Intermediate::new(plan, Dtype::Int32)?);
            self.max_with_indices(plan, relu, x, [values.tensor(), indices.tensor()])?;
            return self.scatter(Planes::of(plan), OnCollision::Add, dy, indices.tensor(), dx);
        }
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::BackwardWithInput,
            computed,
            tensors: [Some(x), Some(dy), Some(dx), None],
            buffers: argmax::BUFFERS,
            is_simple: false,
            kernel: &|tile, scratch| {
                let regions = WindowTile { x: tile.regions[0], y: tile.regions[1], dx: tile.regions[2] };
                let pass = Pass::new(plan, Direction::Forward, &regions.x, &regions.y);
                with_float!(computed, T => {
                    let (_, x, dy, dx, _) = tile.parts::<T, T, T, u8>();
                    argmax::backward(&pass, relu, &regions, [x, dy], dx, scratch);
                })
            },
        })
    }

    /// Always in float64, where long sums keep their accuracy.
    fn norm_backward(&mut self, plan: &Plan, p: f64, [x, dy, dx]: [Tensor; 3]) -> Result<(), Error> {
        // No tile should hold a vast window, so the sums of such are found first.
        let mut found = None;
        for step in self.in_pieces(plan, Dtype::Float64).iter().flatten() {
            found = Some(self.sum_powers(step, p, x, found.as_ref())?);
        }
        let sums = found.as_ref().map(|parts| parts.each_ref().map(Intermediate::tensor));
        self.run_windows(WindowJob {
            plan,
            tiling: if sums.is_some() { Tiling::Backward } else { Tiling::BackwardWithInput },
            computed: Dtype::Float64,
            tensors: [Some(x), Some(dy), Some(dx), None],
            buffers: norm::BACKWARD_BUFFERS,
            is_simple: false,
            kernel: &|tile, mut scratch| {
                let ([around, outputs, cells, _], x, dy, dx, _) = tile.parts::<f64, f64, f64, u8>();
                let backward = Pass::new(plan, Direction::Backward, outputs, cells);
                let Some([mantissas, exponents]) = sums else {
                    let forward = Pass::new(plan, Direction::Forward, around, outputs);
                    return norm::backward([&forward, &backward], p, &cells.within(around), [x, dy], dx, scratch);
                };
                let sums = SplitTile::take(dy.len(), &mut scratch);
                outputs.for_each_run(&mut |first, places| {
                    for (cell, place) in (first..).zip(places) {
                        // SAFETY: the sums are resident, and have the plan's output cells.
                        (sums.mantissas[place], sums.exponents[place]) =
                            unsafe { (mantissas.cell(None, cell), exponents.cell(None, cell)) };
                    }
                });
                norm::backward_from_sums(&backward, p, sums, [x, dy], dx, scratch);
            },
        })
    }

    /// The mantissas and exponents of each window's sum: of the powers of `x`, or else of the sums of its `pieces`.
    fn sum_powers(
        &mut self,
        plan: &Plan,
        p: f64,
        x: Tensor,
        pieces: Option<&[Intermediate; 2]>,
    ) -> Result<[Intermediate; 2], Error> {
        let sums = [Intermediate::new(plan, Dtype::Float64)?, Intermediate::new(plan, Dtype::Float64)?];
        let (cells, exponents) =
            pieces.map_or((x, None), |[cells, exponents]| (cells.tensor(), Some(exponents.tensor())));
        self.run_windows(WindowJob {
            plan,
            tiling: Tiling::Forward,
            computed: Dtype::Float64,
            tensors: [Some(cells), exponents, Some(sums[0].tensor()), Some(sums[1].tensor())],
            buffers: norm::BACKWARD_BUFFERS,
            is_simple: false,
            kernel: &|tile, scratch| {
                let (regions, cells, given, mantissas, exponents) = tile.parts::<f64, f64, f64, f64>();
                let pass = Pass::new(plan, Direction::Forward, &regions[0], &regions[2]);
                norm::sums_for_gradient(&pass, p, [cells, given], [mantissas, exponents], scratch);
            },
        })?;
        Ok(sums)
    }
}
