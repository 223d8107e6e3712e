//! What can be pooled, and what each kind needs. The build copies `Kind` into the TypeScript.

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
}
