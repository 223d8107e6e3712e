//! The gradients, for a sparse dy. Only the windows at which it has an entry are looked at.

mod average;
mod between_edges;
mod entries_of_x;
mod join;
mod norm;
mod winner;

use super::csr::{Builder, Csr, Deliver};
use super::windows::Problem;
use crate::Error;
use crate::reduction::Reduction;
use crate::runtime::staging::{Host, Runner};
pub use winner::Forward;

/// `forward` must be a CSR x for a norm and for an average with `ignore`. Any other average does not look at it, and
/// may hand parts of its result to `deliver` in place of returning them.
pub fn gradient(
    runner: &mut Runner,
    host: &dyn Host,
    problem: &Problem,
    forward: Forward,
    dy: &Csr,
    deliver: Option<&Deliver>,
) -> Result<Builder, Error> {
    let sparse_x = || match forward {
        Forward::SparseX(x) => x,
        Forward::DenseX(_) | Forward::Indices(_) => unreachable!("only a winner is found in a dense tensor"),
    };
    match problem.reduction {
        Reduction::Max { .. } | Reduction::Min => winner::gradient(runner, host, problem, forward, dy),
        Reduction::Average(_) if problem.ignore.is_none() => average::gradient(runner, problem, dy, deliver),
        Reduction::Average(per) => average::with_missing_cells(runner, problem, per, sparse_x(), dy),
        Reduction::Norm { p } => norm::gradient(runner, problem, p, sparse_x(), dy),
    }
}
