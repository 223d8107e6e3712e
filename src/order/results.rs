//! From the keys that a method picks to the cells of the result.

use super::keys::value_of;
use super::{Order, Statistic};
use crate::dense::ops::missing::step_off;
use crate::dtype::Dtype;
use crate::runtime::staging::{Meaning, convert};

/// A place among the sorted cells of a window: `fraction` of the way from cell `rank` to the next.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub rank: usize,
    pub fraction: f64,
}

impl Position {
    /// `count` is at least 1.
    #[inline(always)]
    pub fn new(q: f64, count: usize) -> Self {
        let position = q * (count - 1) as f64;
        // The `min` holds whatever `q` is, and methods read at this rank.
        let rank = (position as usize).min(count - 1);
        Self { rank, fraction: if rank + 1 < count { position - rank as f64 } else { 0.0 } }
    }

    /// The rank of the cell on its other side, or its own if it is on a cell.
    pub fn next_rank(self) -> usize {
        self.rank + usize::from(self.fraction > 0.0)
    }
}

impl Order {
    /// What a window with no cell gives.
    pub(super) fn of_nothing(&self) -> f64 {
        self.ignore.unwrap_or(0.0)
    }

    /// For the mode, the start: a method that sorts puts the mode there.
    #[inline(always)]
    pub(super) fn position(&self, count: usize) -> Position {
        match self.statistic {
            Statistic::Quantile(q) => Position::new(q, count),
            Statistic::Mode => Position::default(),
        }
    }

    /// The value of the key `low`, moved `fraction` of the way to that of `high`.
    #[inline(never)]
    pub(super) fn between(&self, low: u64, high: u64, fraction: f64) -> f64 {
        let (low, high) = (value_of(self.input, low), value_of(self.input, high));
        if low == high || fraction == 0.0 {
            return low;
        }
        // From the nearer end, as NumPy does. The distance is infinite beside an infinity, or if it overflows.
        let value = match high - low {
            f64::INFINITY => low * (1.0 - fraction) + high * fraction,
            distance if fraction < 0.5 => low + distance * fraction,
            distance => high - distance * (1.0 - fraction),
        };
        self.ignore.map_or(value, |ignore| self.avoiding(ignore, value))
    }

    pub(super) fn value(&self, key: u64) -> f64 {
        self.between(key, key, 0.0)
    }

    /// Moves a value that would be stored as `ignore` to the next of the result's type.
    fn avoiding(&self, ignore: f64, value: f64) -> f64 {
        let mut values = [value];
        // No type rounds a value further than this.
        if (value - ignore).abs() <= 0.5 + ignore.abs() * f64::from(f32::EPSILON) {
            step_off(ignore, self.output, &mut values);
        }
        values[0]
    }

    /// Rounds values to the type of the result.
    pub(super) fn store_values(&self, values: &[f64], y: &mut [u8]) {
        assert!(y.len() == values.len() * self.output.bytes());
        let (from, to) = ((values.as_ptr().cast(), Dtype::Float64), (y.as_mut_ptr(), self.output));
        // SAFETY: the lengths were just checked.
        unsafe { convert(from, to, Meaning::Values, values.len()) }
    }

    /// Gives the bytes of some cells of the input the type of the result.
    pub(super) fn store_cells(&self, cells: &[u8], y: &mut [u8]) {
        let count = cells.len() / self.input.bytes();
        assert!(y.len() == count * self.output.bytes());
        // SAFETY: the lengths were just checked.
        unsafe { convert((cells.as_ptr(), self.input), (y.as_mut_ptr(), self.output), Meaning::Values, count) }
    }
}
