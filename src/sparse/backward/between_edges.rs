//! The gradient of an average whose windows lie between edges.
//!
//! Bands reckon with the longest window for every entry, and one of these windows may dwarf all others. So the cells of
//! each window are simply listed, and then sorted.

use crate::Error;
use crate::geometry::Direction;
use crate::reduction::Reduction;
use crate::runtime::memory::zeroed;
use crate::sparse::csr::{Builder, Csr, Values};
use crate::sparse::permute::{Outline, gather};
use crate::sparse::windows::Problem;

pub fn gradient(problem: &Problem, dy: &Csr) -> Result<Builder, Error> {
    let divisor = match problem.reduction {
        Reduction::Average(per) => per.fixed(),
        Reduction::Max { .. } | Reduction::Min | Reduction::Norm { .. } => unreachable!("only an average has shares"),
    };
    let (windows, mut cells) = (&problem.mapping(Direction::Backward), 0);
    dy.for_each_nonzero(0..dy.entries(), &mut |_, output| cells += windows.count_destinations(output));
    let (mut positions, mut shares, mut next) = (zeroed(cells)?, zeroed(cells)?, 0);
    dy.for_each_nonzero(0..dy.entries(), &mut |entry, output| {
        let share = dy.values.get(entry) / divisor.unwrap_or(windows.count_destinations(output) as f64);
        windows.for_each_destination(output, &mut |cell| {
            (positions[next], shares[next]) = (cell, share);
            next += 1;
            true
        });
    });
    gather(positions, Values::of_float64(&shares), Outline::of_destination(windows, problem.result))
}
