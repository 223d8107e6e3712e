//! Which cells of an axis an output covers, and with what weights.
//!
//! An axis of n cells and m outputs is measured in units of which a cell has m and an output n, so every weight is a
//! whole number. Sums of narrow integers are then exact in float64, and do not depend on how the work is cut.

use core::ops::Range;

/// The cells under one output. Those between the first and the last have the weight of a whole cell.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cover {
    pub first: u32,
    pub count: u32,
    /// The weights of the first and the last cell. A single cell is both, with half of its weight in each.
    pub edges: [f64; 2],
}

impl Cover {
    #[inline(always)]
    pub fn new(first: u32, count: u32, [head, tail]: [f64; 2]) -> Self {
        Self { first, count, edges: if count == 1 { [head / 2.0; 2] } else { [head, tail] } }
    }

    /// The weight of its cell `i`, where a whole cell has `whole`.
    pub fn weight(&self, i: u32, whole: f64) -> f64 {
        match (i == 0, i + 1 == self.count) {
            (true, true) => self.edges[0] + self.edges[1],
            (true, false) => self.edges[0],
            (false, true) => self.edges[1],
            (false, false) => whole,
        }
    }

    /// Some of its cells, counted from its first.
    #[inline(never)]
    pub fn part(&self, cells: Range<u32>, whole: f64) -> Self {
        let edges = [self.weight(cells.start, whole), self.weight(cells.end.wrapping_sub(1), whole)];
        Self::new(self.first + cells.start, cells.end - cells.start, edges)
    }
}

/// The units of one axis.
#[derive(Clone, Copy)]
pub struct Units {
    pub per_cell: u32,
    pub per_output: u32,
}

impl Units {
    /// There are from 1 to `cells` outputs.
    pub fn new(cells: usize, outputs: usize) -> Self {
        let (mut common, mut rest) = (cells, outputs);
        while rest != 0 {
            (common, rest) = (rest, common % rest);
        }
        Self { per_cell: (outputs / common) as u32, per_output: (cells / common) as u32 }
    }

    /// Lists the covers of the outputs from `output` on, with cells counted from `origin`.
    #[inline(never)]
    pub fn list(self, output: usize, origin: usize, covers: &mut [Cover]) {
        let (unit, start) = (self.per_cell, output as u64 * u64::from(self.per_output));
        let (cells, units) = (self.per_output / unit, self.per_output % unit);
        // An output starts `into` units into `cell`.
        let (mut cell, mut into) = ((start / u64::from(unit)) as u32 - origin as u32, (start % u64::from(unit)) as u32);
        for cover in covers {
            let (first, head) = (cell, unit - into);
            let carry = u32::from(units >= head);
            (cell, into) = (cell + cells + carry, into + units - carry * unit);
            let tail = if into == 0 { unit } else { into };
            *cover = Cover::new(first, cell - first + u32::from(into != 0), [head.into(), tail.into()]);
        }
    }
}

/// The outputs of a tile on one axis.
#[derive(Clone, Copy)]
pub struct Covers<'a> {
    pub list: &'a [Cover],
    /// The cells of the tile.
    pub cells: usize,
    /// The weight of a whole cell.
    pub whole: f64,
}
