//! Averages of bytes and 16-bit cells that stay in integer lanes.

use super::{Call, WindowJob, with_float};
use crate::Error;
use crate::dense::ops::integer_average::{BUFFERS, halve, rows_first};
use crate::dense::parts::integers::IntegerAverage;
use crate::dense::{IntegerKernel, integer_average};
use crate::dtype::Dtype;
use crate::geometry::{Direction, Divisor, Pass, Plan, Tiling};
use crate::runtime::staging::Tensor;

impl Call<'_> {
    /// None, with nothing done, if no kernel for integers fits. `float` holds every sum.
    pub(super) fn average_integers(
        &mut self,
        plan: &Plan,
        divisor: &Divisor,
        float: Dtype,
        x: Tensor,
        y: Tensor,
    ) -> Option<Result<(), Error>> {
        let stored = Some(x.dtype).filter(|stored| stored.bytes() <= 2)?;
        let kernel = integer_average(&IntegerAverage { plan, divisor, stored, keeps_type: y.dtype == stored })?;
        let (computed, buffers) = match kernel {
            IntegerKernel::integer_halve => (stored, 0),
            IntegerKernel::integer_rows => (float, BUFFERS),
        };
        Some(self.run_windows(WindowJob {
            plan,
            tiling: Tiling::Forward,
            computed,
            tensors: [Some(x.as_stored()), None, Some(y), None],
            mask: None,
            buffers,
            is_simple: true,
            kernel: &|tile, scratch| {
                let pass = &Pass::new(plan, Direction::Forward, &tile.regions[0], &tile.regions[2]);
                match kernel {
                    IntegerKernel::integer_halve => {
                        let (_, x, _, y, _) = tile.parts::<u8, u8, u8, u8>();
                        halve(pass, stored, x, y)
                    }
                    IntegerKernel::integer_rows => with_float!(float, T => {
                        let (_, x, _, y, _) = tile.parts::<u8, u8, T, u8>();
                        rows_first(pass, divisor, stored, x, y, scratch)
                    }),
                }
            },
        }))
    }
}
