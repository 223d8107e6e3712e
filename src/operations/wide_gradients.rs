//! Gradients of windows that overlap and are too wide for a tile, from operations that have no such limit.

use super::{Call, Input, Intermediate};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::{Axis, Divisor, Plan, Sliding};
use crate::reduction::Reduction;
use crate::runtime::staging::Tensor;

impl Call<'_> {
    /// The windows that cover a cell are a window themselves, once each share lies where its own window starts, with
    /// zeros between. So the gradient is a forward sum. None, with nothing done, if no axis can be turned round so.
    pub(super) fn average_backward_as_sum(
        &mut self,
        plan: &Plan,
        divisor: &Divisor,
        computed: Dtype,
        [dy, dx]: [Tensor; 2],
    ) -> Option<Result<(), Error>> {
        let (mut spreading, mut summing, mut is_turned) = (*plan, *plan, false);
        for (i, axis) in plan.axes.iter().enumerate() {
            let (Axis { in_size, out_size, windows, .. }, mirrored) = (*axis, axis.windows.extent() - 1);
            let starts = (out_size - 1).saturating_mul(windows.stride).saturating_add(1);
            summing.axes[i] = Axis::identity(in_size);
            if axis.is_regular() && axis.most_cover() > 2 && windows.pad_start <= mirrored && starts / 4 <= in_size {
                let points = Sliding { stride: windows.stride, ..Sliding::blocks(1) };
                let turned = Sliding { stride: 1, pad_start: mirrored - windows.pad_start, ..windows };
                (spreading.axes[i], summing.axes[i]) =
                    (Axis::sliding(starts, out_size, points), Axis::sliding(starts, in_size, turned));
                is_turned = true;
            }
        }
        is_turned.then(|| {
            let shares = Intermediate::new(self.runner, spreading.in_shape(), computed)?;
            self.gather_shares(&spreading, divisor, computed, [dy, shares.tensor()])?;
            self.forward(&summing, Reduction::SUM, shares.tensor().into(), dx)
        })
    }

    /// A norm is the norm of the norms of its rows, so the chain rule gives its gradient a few axes at a time.
    /// Returns false, with `dx` untouched, for an infinite cell and a p near 1.
    pub(super) fn norm_backward_by_axes(
        &mut self,
        [first, second]: &[Plan; 2],
        p: f64,
        x: &Input,
        [dy, dx]: [Tensor; 2],
    ) -> Result<bool, Error> {
        let gradients = Intermediate::new(self.runner, first.out_shape(), dy.dtype)?;
        let norms = Intermediate::new(self.runner, first.out_shape(), Dtype::Float64)?;
        self.precise_norms(first, p, x, norms.tensor())?;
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
}
