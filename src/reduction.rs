//! What can be pooled, and what each kind needs. The build copies `Kind` into the TypeScript.

use crate::geometry::{Divisor, Plan};

/// A reduction without its settings, as JavaScript names it.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Max,
    Min,
    Average,
    Norm,
}

/// What a window gives.
#[derive(Clone, Copy, Debug)]
pub enum Reduction {
    Max {
        relu: bool,
    },
    /// Runs as max, on cells whose order staging reverses on their way in and out.
    Min,
    Average {
        divisor: Option<f64>,
        count_padding: bool,
    },
    Norm {
        p: f64,
    },
}

impl Reduction {
    pub(crate) const SUM: Self = Self::Average { divisor: Some(1.0), count_padding: false };

    /// Each kind takes the settings that it has. A `divisor` of 0 is none.
    pub fn new(kind: Kind, relu: bool, count_padding: bool, divisor: f64, p: f64) -> Self {
        match kind {
            Kind::Max => Self::Max { relu },
            Kind::Min => Self::Min,
            Kind::Average => Self::Average { divisor: (divisor != 0.0).then_some(divisor), count_padding },
            Kind::Norm => Self::Norm { p },
        }
    }

    pub fn has_relu(self) -> bool {
        matches!(self, Self::Max { relu: true })
    }

    pub(crate) fn is_reversed(self) -> bool {
        matches!(self, Self::Min)
    }

    /// The cell that changes no result, as kernels see it. It stands in for a missing one.
    pub(crate) fn neutral(self) -> f64 {
        match self {
            Self::Max { .. } | Self::Min => f64::NEG_INFINITY,
            Self::Average { .. } | Self::Norm { .. } => 0.0,
        }
    }

    /// What kernels give for a window with no cell.
    pub(crate) fn of_nothing(self) -> f64 {
        if self.has_relu() { 0.0 } else { self.neutral() }
    }

    /// For anything but an average, the cells of each window.
    pub(crate) fn divisor(self, plan: &Plan) -> Divisor<'_> {
        match self {
            Self::Average { divisor: Some(divisor), .. } => Divisor::fixed(divisor),
            Self::Average { divisor: None, count_padding } => Divisor::taps(plan, count_padding),
            Self::Max { .. } | Self::Min | Self::Norm { .. } => Divisor::taps(plan, false),
        }
    }
}
