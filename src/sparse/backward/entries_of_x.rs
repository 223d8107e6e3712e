//! A gradient that is 0 wherever x has no entry.

use super::join::{Join, Side};
use crate::Error;
use crate::runtime::memory::zeroed;
use crate::runtime::staging::Runner;
use crate::sparse::csr::{Builder, Csr, Values};
use crate::sparse::permute::{Outline, gather, new_positions};
use crate::sparse::sum::{add_exactly, exact_sum};
use crate::sparse::windows::Problem;

/// Each entry of x that is not missing gets a `term` from each entry of dy whose window holds it. `term` takes the
/// value of the first and the number of the second.
#[inline(never)]
pub fn gradient(
    runner: &mut Runner,
    problem: &Problem,
    join: &Join,
    x: &Csr,
    term: &(dyn Fn(f64, usize) -> f64 + Sync),
) -> Result<Builder, Error> {
    let mut sums = join.states(Side::X)?;
    join.run(runner, Side::X, &mut sums, &|[total, lost, _], entry, window| {
        let value = x.values.get(entry);
        if !problem.is_missing(value) {
            add_exactly(total, lost, term(value, window));
        }
    })?;
    let mut totals = zeroed(x.entries() as u64)?;
    totals.iter_mut().zip(&sums).for_each(|(to, &[total, lost, _])| *to = exact_sum(total, lost));
    let outline = Outline::of_destination(join.windows(), problem.result);
    gather(new_positions(runner, x, &|_, position| position)?, Values::of_float64(&totals), outline)
}
