//! Several statistics of each window of one tile.
//!
//! Extremes are found as for max pooling. All others follow from a few sums in float64, the *moments*.
//!
//! | File | Its job |
//! | --- | --- |
//! | `moments.rs` | The moments, and the statistics that they give |
//! | `disjoint.rs` | Windows that do not overlap, on cells as they are stored |
//! | `general.rs` | Any windows, and the second of two steps, by the passes of `dense` |
//! | `spread.rs` | The variance of any windows, where a sum of squares would cancel |
//! | `bytes.rs` | The mean and variance of sliding windows over bytes, in integer lanes and with no moments |

pub(crate) mod bytes;
pub(crate) mod disjoint;
pub(crate) mod general;
pub(crate) mod moments;
pub(crate) mod spread;

/// The build copies this into the TypeScript.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Min,
    Max,
    ArgMin,
    ArgMax,
    Mean,
    Rms,
    Variance,
    Std,
    Sum,
    Count,
}

impl Statistic {
    pub const ALL: [Self; 10] = [
        Self::Min,
        Self::Max,
        Self::ArgMin,
        Self::ArgMax,
        Self::Mean,
        Self::Rms,
        Self::Variance,
        Self::Std,
        Self::Sum,
        Self::Count,
    ];
}

/// A set of them, with a bit for each.
#[derive(Clone, Copy, Debug)]
pub struct Statistics(pub u16);

impl Statistics {
    pub const fn of(statistics: &[Statistic]) -> Self {
        match statistics {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u16 | Self::of(rest).0),
        }
    }

    pub(crate) fn has(self, statistic: Statistic) -> bool {
        self.0 >> statistic as u16 & 1 == 1
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    /// How many of them come before this one, if it is among them.
    pub(crate) fn place(self, statistic: Statistic) -> Option<u8> {
        self.has(statistic).then_some((self.0 & ((1 << statistic as u16) - 1)).count_ones() as u8)
    }

    /// In the order of `Statistic`.
    pub fn iter(self) -> impl Iterator<Item = Statistic> {
        Statistic::ALL.iter().copied().filter(move |&statistic| self.has(statistic))
    }
}
