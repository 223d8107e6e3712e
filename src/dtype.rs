//! The types of cell. The build copies `Dtype` into the TypeScript, so this is its one definition.

#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    Float32,
    Float64,
    Uint8,
    Int8,
    Int32,
}

/// The bytes of a cell, for code that moves cells without reading them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    One = 1,
    Four = 4,
    Eight = 8,
}

impl Dtype {
    pub const fn width(self) -> Width {
        match self {
            Self::Uint8 | Self::Int8 => Width::One,
            Self::Float32 | Self::Int32 => Width::Four,
            Self::Float64 => Width::Eight,
        }
    }

    pub const fn bytes(self) -> usize {
        self.width() as usize
    }

    /// The float type that holds every value of this one.
    pub fn as_float(self) -> Self {
        match self {
            Self::Float32 | Self::Uint8 | Self::Int8 => Self::Float32,
            Self::Float64 | Self::Int32 => Self::Float64,
        }
    }
}
