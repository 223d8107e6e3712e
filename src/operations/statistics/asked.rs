//! Which statistics a call asks for, and the tensors that go with them.

use crate::dtype::Dtype;
use crate::operations::Input;
use crate::operations::operation::Stage;
use crate::runtime::staging::{Name, Operand, Tensor};
use crate::statistics::Statistic::{self, ArgMax, ArgMin, Count, Max, Mean, Min, Rms, Std, Sum, Variance};
use crate::statistics::Statistics;

#[derive(Clone, Copy)]
pub struct Asked {
    pub wanted: Statistics,
    /// The tensor of each statistic that is wanted, by its number.
    pub results: [Tensor; 10],
    pub ddof: u8,
}

impl Asked {
    /// A kernel sees x and its extremes as `cells`, and the statistics that are not positions as `moments`.
    #[inline(never)]
    pub(super) fn operands(&self, x: &Input, stage: Stage, cells: Dtype, moments: Dtype) -> Vec<Operand> {
        let mut operands = x.operands(stage, cells, &[]);
        for statistic in self.wanted.iter().filter(|_| stage != Stage::First) {
            let (name, tensor) = (Name::Statistic(statistic as u8), self.results[statistic as usize]);
            operands.push(Operand::new(name, tensor, seen_type(statistic, cells, moments)));
        }
        operands
    }

    /// What a first step writes. It leaves its moments unfinished, each under the statistic that it is for: Σx² under
    /// `Rms`, Σ(x − mean)² under `Std`, and under `Mean` the centres that those are merged by.
    pub(super) fn partials(&self) -> Statistics {
        let needed = |statistic| match statistic {
            Min => const { Statistics::of(&[Min]) },
            Max => const { Statistics::of(&[Max]) },
            ArgMin => const { Statistics::of(&[Min, ArgMin]) },
            ArgMax => const { Statistics::of(&[Max, ArgMax]) },
            Mean | Sum => const { Statistics::of(&[Sum]) },
            Rms => const { Statistics::of(&[Rms]) },
            Variance | Std => const { Statistics::of(&[Mean, Std]) },
            Count => const { Statistics::of(&[Count]) },
        };
        self.wanted.iter().fold(needed(Count), |all, statistic| Statistics(all.0 | needed(statistic).0))
    }
}

pub(super) fn seen_type(statistic: Statistic, cells: Dtype, moments: Dtype) -> Dtype {
    match statistic {
        Min | Max => cells,
        ArgMin | ArgMax => Dtype::Int32,
        Mean | Rms | Variance | Std | Sum | Count => moments,
    }
}
