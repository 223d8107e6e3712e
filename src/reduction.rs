//! What can be pooled, and what each kind needs. The build copies `Kind` into the TypeScript.

use crate::geometry::{Divisor, Plan};

/// A reduction without its settings, as JavaScript names it.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Max,
    Average,
    Norm,
}

/// What a window gives.
#[derive(Clone, Copy, Debug)]
pub enum Reduction {
    Max { relu: bool },
    Average { divisor: Option<f64>, count_padding: bool },
    Norm { p: f64 },
}

impl Reduction {
    /// Each kind takes the settings that it has. A `divisor` of 0 is none.
    pub fn new(kind: Kind, relu: bool, count_padding: bool, divisor: f64, p: f64) -> Self {
        match kind {
            Kind::Max => Self::Max { relu },
            Kind::Average => Self::Average { divisor: (divisor != 0.0).then_some(divisor), count_padding },
            Kind::Norm => Self::Norm { p },
        }
    }

    pub fn has_relu(self) -> bool {
        matches!(self, Self::Max { relu: true })
    }

    /// For anything but an average, the cells of each window.
    pub(crate) fn divisor(self, plan: &Plan) -> Divisor<'_> {
        match self {
            Self::Average { divisor: Some(divisor), .. } => Divisor::fixed(divisor),
            Self::Average { divisor: None, count_padding } => Divisor::taps(plan, count_padding),
            Self::Max { .. } | Self::Norm { .. } => Divisor::taps(plan, false),
        }
    }
}
