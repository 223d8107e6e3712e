//! Quantiles and modes. They cannot be put together from parts of a window, so a tile holds whole ones, however vast.

use super::operation::{Needs, Operation};
use super::tiles::cells_in;
use super::{Call, Input};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::{Extents, Plan, Tiling};
use crate::order::{Method, Order, Statistic};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use std::rc::Rc;

impl Call<'_> {
    /// `y` has the type of `x`, or its `as_float`. Without a `method`, the quickest is used.
    pub fn order_statistic(
        &mut self,
        plan: &Plan,
        statistic: Statistic,
        method: Option<Method>,
        x: Input,
        y: Tensor,
    ) -> Result<(), Error> {
        let plan = &plan.merged();
        let order =
            Order { statistic, input: x.tensor.dtype, output: y.dtype, ignore: x.ignore, has_mask: x.mask.is_some() };
        let method = order.method(plan, method);
        self.execute(&|schedule| schedule.add(plan, Rc::new(OrderStatistic { order, method, x, y })))
    }
}

struct OrderStatistic {
    order: Order,
    method: Method,
    x: Input,
    y: Tensor,
}

impl Operation for OrderStatistic {
    fn operands(&self) -> Vec<Operand> {
        let mut operands = vec![Operand::stored(Name::X, self.x.tensor), Operand::stored(Name::Y, self.y)];
        operands.extend(self.x.mask.map(|mask| Operand::mask(mask.tensor, mask.planes, Dtype::Float32)));
        operands
    }

    fn needs(&self) -> Needs {
        Needs { passes: 0, ..Needs::new(Tiling::Forward, self.order.input, 0) }
    }

    fn extra_bytes(&self, plan: &Plan, extents: &Extents) -> u64 {
        self.order.scratch_bytes(self.method, plan, cells_in(extents.x), cells_in(extents.y))
    }

    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        let (x, mask) = (tile.read(Name::X), self.x.missing_in::<f32>(tile).mask);
        self.order.pool(self.method, (plan, &tile.forward(plan)), (x, mask), tile.write(Name::Y), scratch);
    }
}
