//! The gradient of Lp pooling. It is always in float64, where long sums keep their accuracy.
//!
//! Where windows are too wide for tiles, there are three ways to keep memory and time in bounds. A float64 input
//! takes the first alone, since the others store float32.
//!
//! | Windows | Way |
//! | --- | --- |
//! | Overlapping little | Their sums of powers are found first, in pieces |
//! | Wide on several axes | The chain rule, a few axes at a time |
//! | Any other | Each window's weight is stored at one scale, and those are summed as an average's gradient is |

use super::{Call, Input, Intermediate, Needs, Role, WindowJob};
use crate::Error;
use crate::dense::ops::norm;
use crate::dense::ops::split_tile::SplitTile;
use crate::dtype::Dtype;
use crate::geometry::{Direction, Pass, Plan, Tiling};
use crate::reduction::Reduction;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Tensor, Tile};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

/// For the ways that store norms, since a power magnifies their rounding.
const GREATEST_P: f64 = 1e6;

impl Call<'_> {
    pub(super) fn norm_backward(&mut self, plan: &Plan, p: f64, x: &Input, [dy, dx]: [Tensor; 2]) -> Result<(), Error> {
        let (needs, tiling) = (Needs::new(x.tensor, Dtype::Float64, norm::BACKWARD_BUFFERS), Tiling::BackwardWithInput);
        let in_pieces = self.in_pieces(plan, needs);
        let may_store_norms = in_pieces.is_none() && x.tensor.dtype == Dtype::Float32 && p <= GREATEST_P;
        if may_store_norms && !self.suits_tiles(plan, tiling, needs) {
            // For a smaller p, the gradients of rows would overflow.
            if let (Some(plans), true) = &self.by_axes(plan, tiling, needs, Role::Result)
                && p >= 0.1
                && self.by_chain_rule(plans, p, x, [dy, dx])?
            {
                return Ok(());
            }
            if self.by_weights(plan, p, x, [dy, dx])? {
                return Ok(());
            }
        }
        let mut found = None;
        for step in in_pieces.iter().flatten() {
            found = Some(self.sum_powers(step, p, x, found.as_ref())?);
        }
        let sums = found.as_ref().map(|parts| parts.each_ref().map(Intermediate::tensor));
        self.gather_slopes(plan, p, x, sums, [dy, dx])
    }

    /// A norm is the norm of the norms of its rows. Returns false, with `dx` untouched, for an infinite cell and a p near 1.
    fn by_chain_rule(
        &mut self,
        [first, second]: &[Plan; 2],
        p: f64,
        x: &Input,
        [dy, dx]: [Tensor; 2],
    ) -> Result<bool, Error> {
        let gradients = Intermediate::new(self.runner, first.out_shape(), dy.dtype)?;
        let norms = self.norms(first, p, x)?;
        // An infinite norm has a gradient of NaN, which would spread to the finite cells of its row. To a float32
        // result the greatest float64 is as good as infinite, unless the power is slight.
        let (cells, stands_in) = (first.out_shape().iter().product(), p == 1.0 || (p - 1.0).abs() >= 0.35);
        // SAFETY: the step before has written these cells, and no other is running.
        for norm in unsafe { std::slice::from_raw_parts_mut(norms.memory.start().cast::<f64>(), cells) } {
            if *norm == f64::INFINITY {
                if !stands_in {
                    return Ok(false);
                }
                *norm = f64::MAX;
            }
        }
        self.gather_slopes(second, p, &norms.tensor().into(), None, [dy, gradients.tensor()])?;
        self.gather_slopes(first, p, x, None, [gradients.tensor(), dx]).map(|()| true)
    }

    /// Returns false, with `dx` untouched, if float32 cannot hold all weights at one scale.
    fn by_weights(&mut self, plan: &Plan, p: f64, x: &Input, [dy, dx]: [Tensor; 2]) -> Result<bool, Error> {
        /// The exponents of weights, with room for sums of 2^31 and for mantissas up to 4.
        const EXPONENTS: [i32; 2] = [-120, 90];
        let (weights, mut shift) = (Intermediate::new(self.runner, plan.out_shape(), dy.dtype)?, 0.0);
        // With a p of 1, the weights are dy.
        if p != 1.0 {
            let (norms, outputs) = (self.norms(plan, p, x)?, &Plan::unpooled(plan.out_shape()));
            // The first round only finds the range of the exponents.
            for _ in 0..2 {
                let (least, greatest) = (AtomicI32::new(i32::MAX), AtomicI32::new(i32::MIN));
                let tensors = [Some(dy), Some(weights.tensor()), None];
                self.with_norms(outputs, Tiling::Forward, &norms.tensor().into(), tensors, &|tile, scratch| {
                    let (_, norms, dy, weights, _) = tile.parts::<f64, f64, f64, u8>();
                    let range = norm::scaled_weights(p, shift, [norms, dy], weights, scratch);
                    least.fetch_min(range[0] as i32, Relaxed);
                    greatest.fetch_max(range[1] as i32, Relaxed);
                })?;
                let (least, greatest) = (least.into_inner(), greatest.into_inner());
                // An infinite norm gives an exponent at an end of the type's range.
                if least == i32::MIN
                    || greatest == i32::MAX
                    || greatest.saturating_sub(least) > EXPONENTS[1] - EXPONENTS[0]
                {
                    return Ok(false);
                }
                shift = f64::from(EXPONENTS[0]) - f64::from(least);
            }
        }
        let sums = Intermediate::new(self.runner, plan.in_shape(), dy.dtype)?;
        let weights = if p == 1.0 { dy } else { weights.tensor() };
        self.average_backward(plan, Reduction::SUM, [weights, sums.tensor()], Role::Intermediate)?;
        let (cells, tensors) = (&Plan::unpooled(plan.in_shape()), [Some(sums.tensor()), Some(dx), None]);
        if p == 1.0 {
            return self.gather_slopes(cells, p, x, None, [sums.tensor(), dx]).map(|()| true);
        }
        self.with_norms(cells, Tiling::Forward, x, tensors, &|tile, mut scratch| {
            let missing = x.missing_in::<f64>(tile);
            let (_, x, sums, dx, _) = tile.parts::<f64, f64, f64, u8>();
            norm::backward_from_scaled(p, shift, [missing.filled(x, 0.0, &mut scratch), sums], dx, scratch);
        })
        .map(|()| true)
    }

    fn norms(&mut self, plan: &Plan, p: f64, x: &Input) -> Result<Intermediate, Error> {
        let norms = Intermediate::new(self.runner, plan.out_shape(), Dtype::Float64)?;
        self.reduce(plan, Reduction::Norm { p }, x, norms.tensor(), Role::Intermediate).map(|()| norms)
    }

    /// `sums` are what `sum_powers` gives, if that has run.
    fn gather_slopes(
        &mut self,
        plan: &Plan,
        p: f64,
        x: &Input,
        sums: Option<[Tensor; 2]>,
        [dy, dx]: [Tensor; 2],
    ) -> Result<(), Error> {
        let tiling = if sums.is_some() { Tiling::Backward } else { Tiling::BackwardWithInput };
        self.with_norms(plan, tiling, x, [Some(dy), Some(dx), None], &|tile, mut scratch| {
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
        let tensors = [exponents, Some(sums[0].tensor()), Some(sums[1].tensor())];
        self.with_norms(plan, Tiling::Forward, &x, tensors, &|tile, mut scratch| {
            let missing = x.missing_in::<f64>(tile);
            let (regions, cells, given, mantissas, exponents) = tile.parts::<f64, f64, f64, f64>();
            let pass = Pass::new(plan, Direction::Forward, &regions[0], &regions[2]);
            let cells = missing.filled(cells, 0.0, &mut scratch);
            norm::sums_for_gradient(&pass, p, [cells, given], [mantissas, exponents], scratch);
        })?;
        Ok(sums)
    }

    /// Runs a kernel on `x` and the other tensors, with the scratch space of a norm's gradient.
    #[inline(never)]
    fn with_norms(
        &mut self,
        plan: &Plan,
        tiling: Tiling,
        x: &Input,
        [second, result, other]: [Option<Tensor>; 3],
        kernel: &(dyn Fn(&mut Tile, Scratch) + Sync),
    ) -> Result<(), Error> {
        self.run_windows(WindowJob {
            plan,
            tiling,
            computed: Dtype::Float64,
            tensors: [Some(x.tensor), second, result, other],
            mask: x.mask,
            buffers: norm::BACKWARD_BUFFERS + usize::from(x.may_lack_cells()),
            is_simple: false,
            kernel,
        })
    }
}
