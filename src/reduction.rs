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

/// What an average divides the sum of a window by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Per {
    /// The cells that are present.
    Cell,
    /// Those, and the taps that lie in the padding.
    CellOrPadding,
    Fixed(f64),
}

impl Per {
    pub fn fixed(self) -> Option<f64> {
        match self {
            Self::Fixed(divisor) => Some(divisor),
            Self::Cell | Self::CellOrPadding => None,
        }
    }
}

/// What a window gives.
#[derive(Clone, Copy, Debug)]
pub enum Reduction {
    Max {
        relu: bool,
    },
    /// Runs as max, on cells whose order staging reverses on their way in and out.
    Min,
    Average(Per),
    Norm {
        p: f64,
    },
}

impl Reduction {
    pub(crate) const SUM: Self = Self::Average(Per::Fixed(1.0));

    /// Each kind takes the settings that it has. A `divisor` of 0 is none.
    pub fn new(kind: Kind, relu: bool, count_padding: bool, divisor: f64, p: f64) -> Self {
        match kind {
            Kind::Max => Self::Max { relu },
            Kind::Min => Self::Min,
            Kind::Average if divisor != 0.0 => Self::Average(Per::Fixed(divisor)),
            Kind::Average => Self::Average(if count_padding { Per::CellOrPadding } else { Per::Cell }),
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
