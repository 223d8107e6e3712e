//! What the choice between following entries and expanding them needs to know of the windows.
//! The build copies `Figure` into the TypeScript, where src/js/csr/strategy.ts makes that choice.

use crate::geometry::{Axis, Plan, Sliding};

#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
#[derive(Clone, Copy, Debug)]
pub enum Figure {
    /// The most cells of a window.
    Taps,
    /// The most of them on the last axis.
    TapsInLine,
    /// The most windows that hold a cell.
    Cover,
    /// The outputs of a plane whose bounds meet the input.
    Reached,
    /// Above 0 if a window may have no cell.
    MayBeEmpty,
    /// The axes with a dilation.
    Dilated,
}

impl Figure {
    pub fn of(self, plan: &Plan) -> f64 {
        let of_axis = |axis: &Axis| {
            let Sliding { dilation, pad_start, .. } = axis.windows;
            match self {
                Self::Taps | Self::TapsInLine => axis.most_taps(),
                Self::Cover => axis.most_cover(),
                Self::Reached => axis.outputs_over(0..axis.in_size).len(),
                Self::MayBeEmpty => {
                    let may_skip_input = dilation > axis.in_size && pad_start > 0;
                    usize::from(may_skip_input || [0, axis.out_size - 1].iter().any(|&end| axis.window(end).count == 0))
                }
                Self::Dilated => usize::from(dilation > 1),
            }
        };
        plan.axes.iter().map(|axis| of_axis(axis) as f64).fold(f64::from(self.is_product()), |all, one| match self {
            Self::Taps | Self::Cover | Self::Reached => all * one,
            Self::MayBeEmpty | Self::Dilated => all + one,
            Self::TapsInLine => one,
        })
    }

    fn is_product(self) -> bool {
        matches!(self, Self::Taps | Self::Cover | Self::Reached)
    }
}
