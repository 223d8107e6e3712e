//! Routes entries whose column alone names their one window in a row of the result, as when a matrix is binned.
//!
//! ```text
//! for each entry of the rows of one window:
//!     sums[window_of(column)] += value
//! ```

use crate::Error;
use crate::geometry::{Placement, Sliding};
use crate::runtime::memory::zeroed;
use crate::simd::{in_fours, item_at};
use crate::sparse::windows::Mapping;

/// A table of windows may have this many columns for each entry, so that its cost follows the entries too.
const COLUMNS_PER_ENTRY: usize = 4;

/// `(place · factor + addend) >> shift`: a division by a fixed number, after Granlund and Montgomery.
#[derive(Clone, Copy)]
pub struct Formula {
    factor: u64,
    addend: u64,
    shift: u32,
}

/// Gives the window of a place on the last axis. A place that is in none gets a number past the last window.
pub enum Bins {
    Formula(Formula),
    Table(Vec<u32>),
}

/// The windows on the last axis that lie in a band, for one place on the other axes.
pub struct Line {
    /// The column of the entries' place 0.
    pub origin: usize,
    pub first_window: usize,
    /// The key of that window.
    pub first_key: u64,
    pub windows: usize,
}

impl Formula {
    #[inline(always)]
    fn window(self, column: u32) -> usize {
        (u64::from(column).wrapping_mul(self.factor).wrapping_add(self.addend) >> self.shift) as usize
    }

    /// The same windows for columns in place of places.
    fn for_columns(self, origin: usize) -> Self {
        Self { addend: self.addend.wrapping_sub((origin as u64).wrapping_mul(self.factor)), ..self }
    }

    /// Adds each value to the sum of its window. `sums` are those of the band's cells. A table has no such step, since
    /// its lookups overlap better in a loop of their own.
    #[inline(never)]
    pub fn add_to_sums(self, line: &Line, columns: &[u32], values: &[f64], sums: &mut [f64]) {
        let (formula, first_window) = (self.for_columns(line.origin), line.first_window);
        let sums = &mut sums[line.first_key as usize..][..line.windows];
        // SAFETY: both slices have these entries.
        in_fours!(i < columns.len().min(values.len()) => unsafe {
            if let Some(sum) = sums.get_mut(formula.window(*item_at(columns.as_ptr(), i)).wrapping_sub(first_window)) {
                *sum += *item_at(values.as_ptr(), i);
            }
        });
    }
}

impl Bins {
    /// None unless the mapping goes forward and the windows of its last axis abut, or if they are slow to find.
    pub fn new(mapping: &Mapping, entries: usize) -> Result<Option<Self>, Error> {
        let [_, .., map] = mapping.axes() else { return Ok(None) };
        if !map.is_forward || map.is_identity {
            return Ok(None);
        }
        let (n, m) = (map.src_size as u64, map.dst_size as u64);
        let bits = |number: u64| u64::BITS - (number - 1).leading_zeros();
        Ok(match map.axis.placement {
            // The window is `(place + pad) / stride`. This shift makes it exact for any sum below 2^31.
            Placement::Sliding => {
                let Sliding { kernel, stride, dilation, pad_start, .. } = map.axis.windows;
                let (shift, pad) = (31 + bits(stride as u64), pad_start as u64);
                let factor = (1_u64 << shift).div_ceil(stride as u64);
                let formula = Formula { factor, addend: pad * factor, shift };
                (kernel == stride && dilation == 1 && n + pad < 1 << 31).then_some(Self::Formula(formula))
            }
            // The window is `(place · m + m - 1) / n`. Rounding up adds less than `n / 2^shift`, which must be at most `1 / n`.
            Placement::Bins => {
                let shift = bits(n * n);
                let over_n = |number: u64| (number << shift).div_ceil(n);
                (shift + bits(m) < 64)
                    .then(|| Self::Formula(Formula { factor: over_n(m), addend: over_n(m - 1), shift }))
            }
            Placement::Edges(edges) if map.src_size / COLUMNS_PER_ENTRY <= entries => {
                let mut table = zeroed(n)?;
                table.fill(u32::MAX);
                (0..map.dst_size).for_each(|window| table[edges.at(window)..edges.at(window + 1)].fill(window as u32));
                Some(Self::Table(table))
            }
            Placement::Edges(_) | Placement::Adaptive => None,
        })
    }

    /// Writes the key of each column's window, or `outside` if it has none in the band.
    #[inline(never)]
    pub fn write_keys(&self, line: &Line, columns: &[u32], outside: u64, keys: &mut [u64]) {
        let Line { origin, first_window, first_key, windows } = *line;
        let key = |window: usize| {
            let window = window.wrapping_sub(first_window);
            if window < windows { first_key + window as u64 } else { outside }
        };
        let pairs = keys.iter_mut().zip(columns);
        match self {
            Self::Formula(formula) => {
                let formula = formula.for_columns(origin);
                pairs.for_each(|(to, &column)| *to = key(formula.window(column)));
            }
            Self::Table(table) => pairs.for_each(|(to, &column)| *to = key(table[column as usize - origin] as usize)),
        }
    }
}
