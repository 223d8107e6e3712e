//! The types of cell. The build copies `Dtype` into the TypeScript, so this is its one definition.

#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    Float32,
    Float64,
    Uint8,
    Int8,
    Uint16,
    Int16,
    Uint32,
    Int32,
    /// Only for masks.
    Int64,
    /// Only stored: its cells are widened to float32 as they are read from the host, so no operation is given one.
    Float16,
}

/// The bytes of a cell, for code that moves cells without reading them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    One = 1,
    Two = 2,
    Four = 4,
    Eight = 8,
}

impl Dtype {
    pub const fn width(self) -> Width {
        match self {
            Self::Uint8 | Self::Int8 => Width::One,
            Self::Uint16 | Self::Int16 | Self::Float16 => Width::Two,
            Self::Float32 | Self::Uint32 | Self::Int32 => Width::Four,
            Self::Float64 | Self::Int64 => Width::Eight,
        }
    }

    pub const fn bytes(self) -> usize {
        self.width() as usize
    }

    /// The float type that holds every value of this one.
    pub fn as_float(self) -> Self {
        match self {
            Self::Float16 | Self::Float32 | Self::Uint8 | Self::Int8 | Self::Uint16 | Self::Int16 => Self::Float32,
            Self::Float64 | Self::Uint32 | Self::Int32 | Self::Int64 => Self::Float64,
        }
    }

    /// The type whose lanes compare cells of this one. An integer is mapped to it so that order is kept.
    pub fn as_ordered(self) -> Self {
        match self {
            Self::Uint8 | Self::Int8 => Self::Uint8,
            Self::Uint16 | Self::Int16 => Self::Int16,
            Self::Uint32 | Self::Int32 | Self::Int64 | Self::Float16 | Self::Float32 | Self::Float64 => self.as_float(),
        }
    }

    pub fn is_float(self) -> bool {
        match self {
            Self::Float16 | Self::Float32 | Self::Float64 => true,
            Self::Uint8 | Self::Int8 | Self::Uint16 | Self::Int16 | Self::Uint32 | Self::Int32 | Self::Int64 => false,
        }
    }

    pub fn is_integer(self) -> bool {
        !self.is_float()
    }

    pub fn is_signed(self) -> bool {
        match self {
            Self::Uint8 | Self::Uint16 | Self::Uint32 => false,
            Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64 => true,
            Self::Float16 | Self::Float32 | Self::Float64 => true,
        }
    }

    /// How many values an integer of this width has.
    #[inline(never)]
    pub fn values(self) -> f64 {
        (1_u64 << (8 * self.bytes() - 1)) as f64 * 2.0
    }

    /// The least value of an integer type.
    #[inline(never)]
    pub fn least(self) -> f64 {
        if self.is_signed() { self.values() / -2.0 } else { 0.0 }
    }
}

/// A type for which every bit pattern is a value.
///
/// # Safety
/// Implementers have no invalid bit pattern, and an alignment of at most a cache line.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => {
        // SAFETY: these are numbers.
        $(unsafe impl Plain for $type {})*
    };
}
plain!(u8, i8, u16, i16, u32, i32, u64, i64, usize, f32, f64);

// SAFETY: an array has no bits but those of its items.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}
