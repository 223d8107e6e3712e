//! Cuts an axis with a wide dilation into strips, each an ordinary problem with a small one.
//!
//! Lay the padded axis out in rows as long as the dilation. A window is then part of one column, so a few columns can
//! be pooled alone, with their rows joined end to end. A strip has a window at every position, whatever the stride.
//!
//! ```text
//! axis    a b | c d | e        a dilation of 5, in strips of 2
//!         f g | h i | j        the window c h m is in the second, c d h i m n, where its dilation is 2
//!         k l | m n | o
//! ```

use super::{Axis, Sliding};

/// Positions count from the start of the padding.
pub struct Strip {
    pub column: u64,
    width: u64,
    row: u64,
}

impl Strip {
    /// The first strip from `column` on that has a cell or a window, with at most `width` columns.
    pub fn next(axis: &Axis, mut column: u64, width: usize) -> Option<Self> {
        let (row, pad) = (axis.windows.dilation as u64, axis.windows.pad_start as u64);
        if column >= Self::starts(axis) && column + row >= pad % row + axis.in_size as u64 {
            column = column.max(pad % row);
            if column >= pad % row + axis.in_size as u64 {
                return None;
            }
        }
        (column < row).then(|| Self { column, width: (width as u64).min(row - column), row })
    }

    /// The positions from the start of the first window to that of the last.
    pub fn starts(axis: &Axis) -> u64 {
        (axis.out_size as u64 - 1) * axis.windows.stride as u64 + 1
    }

    /// How many of the strip's positions lie before one of the axis.
    #[inline(never)]
    pub fn before(&self, position: u64) -> u64 {
        position / self.row * self.width + (position % self.row).saturating_sub(self.column).min(self.width)
    }

    /// Where a position of the strip lies on the axis, and how many lie side by side from there.
    pub fn locate(&self, position: u64) -> (u64, u64) {
        let across = position % self.width;
        (position / self.width * self.row + self.column + across, self.width - across)
    }

    /// It has at least one cell and one window. Those that it would lack lie outside the axis.
    pub fn axis(&self, axis @ Axis { in_size, windows, .. }: &Axis) -> Axis {
        let (pad, end) = (windows.pad_start as u64, windows.pad_start as u64 + *in_size as u64);
        let (first, past, outputs) = (self.before(pad), self.before(end), self.before(Self::starts(axis)).max(1));
        let pad_end = (self.before(end + windows.pad_end as u64) - past) as usize;
        let mut own =
            Sliding { stride: 1, dilation: self.width as usize, pad_start: first as usize, pad_end, ..*windows };
        if first == past {
            own.pad_start = (outputs as usize).saturating_add(own.extent());
        }
        Axis::sliding(((past - first) as usize).max(1), outputs as usize, own)
    }
}
