//! The local mean and variance of bytes, as for a threshold or a contrast. The bytes are read as they are stored.

use super::Asked;
use crate::dtype::Dtype;
use crate::geometry::{Extents, Plan, Tiling};
use crate::operations::Input;
use crate::operations::operation::{Needs, Operation, Stage};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tile};
use crate::statistics::Statistic::{Mean, Std, Variance};
use crate::statistics::{Statistics, bytes};
use std::rc::Rc;

pub struct OfBytes {
    x: Input,
    asked: Asked,
}

impl OfBytes {
    /// None unless the call suits it.
    pub fn describe(plan: &Plan, x: &Input, asked: &Asked) -> Option<Rc<dyn Operation>> {
        let is_offered = asked.wanted.is_within(const { Statistics::of(&[Mean, Variance, Std]) });
        (is_offered && !x.may_lack_cells() && bytes::fits(plan, x.tensor.dtype))
            .then(|| Rc::new(Self { x: *x, asked: *asked }) as _)
    }
}

impl Operation for OfBytes {
    fn operands(&self) -> Vec<Operand> {
        self.asked.operands(&self.x, Stage::Only, self.x.tensor.dtype, Dtype::Float32)
    }

    fn needs(&self) -> Needs {
        Needs { passes: 0, ..Needs::new(Tiling::Forward, Dtype::Float32, 0) }
    }

    fn extra_bytes(&self, plan: &Plan, extents: &Extents) -> u64 {
        bytes::scratch_bytes(plan, extents.y[3], extents.y[4])
    }

    fn run(&self, plan: &Plan, tile: &Tile, scratch: Scratch) {
        let result = |statistic| tile.write(Name::Statistic(statistic as u8));
        let results = [result(Mean), result(Variance), result(Std)];
        bytes::run(&tile.forward(plan), self.asked.ddof, tile.read(Name::X), results, scratch);
    }
}
