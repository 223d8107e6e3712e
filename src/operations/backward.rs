//! The gradients of pooling.

use super::{Call, Intermediate, OnCollision, Planes, WindowJob, with_float};
use crate::Error;
use crate::dense::ops::{argmax, average, norm};
use crate::dtype::Dtype;
use crate::geometry::{Axis, Direction, Pass, Plan, Tiling, WindowTile};
use crate::reduction::Reduction;
use crate::runtime::staging::Tensor;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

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

    /// Always in float64, where few windows need care and long sums keep their accuracy.
    fn norm_backward(&mut self, plan: &Plan, p: f64, [x, dy, dx]: [Tensor; 3]) -> Result<(), Error> {
        // No tile should hold a vast window, so such are weighed first.
        let weights =
            if self.in_pieces(plan, Dtype::Float64).is_some() { self.weigh_windows(plan, p, x, dy)? } else { None };
        let is_weighed = weights.is_some();
        self.run_windows(WindowJob {
            plan,
            tiling: if is_weighed { Tiling::Backward } else { Tiling::BackwardWithInput },
            computed: Dtype::Float64,
            tensors: [Some(x), Some(weights.as_ref().map_or(dy, Intermediate::tensor)), Some(dx), None],
            buffers: norm::BUFFERS,
            is_simple: false,
            kernel: &|tile, scratch| {
                let ([around, outputs, cells, _], x, dy, dx, _) = tile.parts::<f64, f64, f64, u8>();
                let backward = Pass::new(plan, Direction::Backward, outputs, cells);
                if is_weighed {
                    return norm::backward_from_weights(&backward, p, [x, dy], dx, scratch);
                }
                let forward = Pass::new(plan, Direction::Forward, around, outputs);
                norm::backward([&forward, &backward], p, &cells.within(around), [x, dy], dx, scratch);
            },
        })
    }

    /// None if a window needs more care than a weight gives.
    fn weigh_windows(&mut self, plan: &Plan, p: f64, x: Tensor, dy: Tensor) -> Result<Option<Intermediate>, Error> {
        let (norms, weights) = (Intermediate::new(plan, Dtype::Float64)?, Intermediate::new(plan, Dtype::Float64)?);
        self.forward(plan, Reduction::Norm { p }, x, norms.tensor())?;
        let needs_care = AtomicBool::new(false);
        self.run_windows(WindowJob {
            plan: &Plan { axes: plan.axes.each_ref().map(|axis| Axis::identity(axis.out_size)), ..*plan },
            tiling: Tiling::Forward,
            computed: Dtype::Float64,
            tensors: [Some(norms.tensor()), Some(dy), Some(weights.tensor()), None],
            buffers: 0,
            is_simple: false,
            kernel: &|tile, _| {
                let (_, norms, dy, weights, _) = tile.parts::<f64, f64, f64, u8>();
                for i in 0..weights.len() {
                    norm::weight(p, norms[i], dy[i])
                        .map_or_else(|| needs_care.store(true, Relaxed), |weight| weights[i] = weight);
                }
            },
        })?;
        Ok((!needs_care.into_inner()).then_some(weights))
    }
}
