//! The gradient of a norm. A cell that is 0 has none.

use super::entries_of_x;
use super::join::{Join, Side};
use crate::Error;
use crate::runtime::staging::Runner;
use crate::sparse::csr::{Builder, Csr};
use crate::sparse::norm::{slope, term};
use crate::sparse::sum::{add_exactly, exact_sum};
use crate::sparse::windows::Problem;

pub fn gradient(runner: &mut Runner, problem: &Problem, p: f64, x: &Csr, dy: &Csr) -> Result<Builder, Error> {
    let join = &Join::new(problem, x, dy);
    let present = |entry: usize| Some(x.values.get(entry)).filter(|&value| !problem.is_missing(value));
    let mut windows = join.states(Side::Dy)?;
    join.run(runner, Side::Dy, &mut windows, &|[scale, ..], entry, _| {
        // A NaN becomes the scale and stays it.
        *scale = present(entry).map(f64::abs).filter(|value| value.is_nan() || value > scale).unwrap_or(*scale);
    })?;
    join.run(runner, Side::Dy, &mut windows, &|[scale, sum, lost], entry, _| {
        add_exactly(sum, lost, present(entry).map_or(0.0, |value| term(p, *scale, value)));
    })?;
    entries_of_x::gradient(runner, problem, join, x, &|value, window| {
        let [scale, sum, lost] = windows[window];
        dy.values.get(window) * slope(p, scale, exact_sum(sum, lost), value)
    })
}
