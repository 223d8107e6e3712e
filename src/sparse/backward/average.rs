//! The gradient of an average: each cell of a window gets its *share*, which is dy over the divisor.

use super::join::{Join, Side};
use super::{between_edges, entries_of_x};
use crate::Error;
use crate::geometry::Direction;
use crate::reduction::{Per, Reduction};
use crate::runtime::memory::zeroed;
use crate::runtime::staging::Runner;
use crate::sparse::csr::{Builder, Csr, Deliver, Values};
use crate::sparse::pool::{Transfer, pool};
use crate::sparse::windows::Problem;

/// Without missing cells.
#[inline(never)]
pub fn gradient(runner: &mut Runner, problem: &Problem, dy: &Csr, deliver: Option<&Deliver>) -> Result<Builder, Error> {
    if problem.plan.axes.iter().any(|axis| axis.whole_edges().is_some()) {
        return between_edges::gradient(problem, dy);
    }
    pool(runner, problem, Direction::Backward, dy, Transfer { fetch: None, deliver })
}

pub fn with_missing_cells(
    runner: &mut Runner,
    problem: &Problem,
    per: Per,
    x: &Csr,
    dy: &Csr,
) -> Result<Builder, Error> {
    let (join, absent_is_missing) = (&Join::new(problem, x, dy), problem.absent_is_missing());
    // For each window, what its entries add to the divisor: 1 each where only they count, and else -1 if missing.
    let mut corrections = join.states(Side::Dy)?;
    if per.fixed().is_none() {
        join.run(runner, Side::Dy, &mut corrections, &|[correction, ..], entry, _| {
            *correction += if absent_is_missing { 1.0 } else { -f64::from(problem.is_missing(x.values.get(entry))) };
        })?;
    }
    let mut shares = zeroed(dy.entries() as u64)?;
    dy.for_each_row(0..dy.entries(), &mut |row, entries| {
        for entry in entries {
            let taps = |count_padding: bool| {
                let mut taps = [0.0];
                join.windows().count_taps(row, &dy.columns[entry..=entry], count_padding, &mut taps);
                taps[0]
            };
            let counted = || taps(per == Per::CellOrPadding) - if absent_is_missing { taps(false) } else { 0.0 };
            let divisor = per.fixed().unwrap_or_else(|| counted() + corrections[entry][0]);
            shares[entry] = if divisor == 0.0 { 0.0 } else { dy.values.get(entry) / divisor };
        }
    });
    if absent_is_missing {
        return entries_of_x::gradient(runner, problem, join, x, &|_, window| shares[window]);
    }

    // Every cell gets its shares, and the missing ones are then dropped.
    let sum = Problem { reduction: Reduction::SUM, ignore: None, ..*problem };
    let mut dx = gradient(runner, &sum, &Csr { values: Values::of_float64(&shares), ..*dy }, None)?;
    dx.retain(&|row, column| {
        !x.value_at(u64::from(row) * x.width as u64 + u64::from(column)).is_some_and(|value| problem.is_missing(value))
    });
    Ok(dx)
}
