//! What src/js/csr/strategy.ts needs to know of the windows, to choose between following entries and expanding them.
//! The build copies `Measure` into the TypeScript.

use crate::geometry::{Axis, Placement, Plan};

#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
#[derive(Clone, Copy, Debug)]
pub enum Measure {
    /// The most cells of a window.
    MostTaps,
    /// The most of them on the last axis.
    MostTapsInLine,
    /// The most windows that hold a cell.
    MostCover,
    /// The windows of a plane, less those that lie wholly in the padding or between equal edges.
    WindowsOnInput,
    /// The axes on which a window may have no cell.
    AxesWithEmptyWindows,
    DilatedAxes,
}

impl Measure {
    pub fn of(self, plan: &Plan) -> f64 {
        let mut total = 0.0;
        for (i, axis) in plan.axes.iter().enumerate() {
            let product = if i == 0 { 1.0 } else { total };
            total = match self {
                Self::MostTaps => product * axis.most_taps() as f64,
                Self::MostTapsInLine => axis.most_taps() as f64,
                Self::MostCover => product * axis.most_cover() as f64,
                Self::WindowsOnInput => product * windows_on_input(axis) as f64,
                Self::AxesWithEmptyWindows => total + f64::from(may_have_empty_windows(axis)),
                Self::DilatedAxes => total + f64::from(axis.windows.dilation > 1),
            };
        }
        total
    }
}

#[inline(never)]
fn windows_on_input(axis: &Axis) -> usize {
    match axis.placement {
        Placement::Edges(edges) => (0..axis.out_size).filter(|&o| edges.at(o) < edges.at(o + 1)).count(),
        Placement::Sliding | Placement::Adaptive | Placement::Bins => axis.outputs_over(0..axis.in_size).len(),
    }
}

fn may_have_empty_windows(axis: &Axis) -> bool {
    let may_step_over_input = axis.windows.dilation > axis.in_size && axis.windows.pad_start > 0;
    may_step_over_input || windows_on_input(axis) < axis.out_size
}
