//! The gradient of max or min: each entry of dy moves to the winner of its window.

use super::join::{Join, Side};
use crate::Error;
use crate::geometry::Direction;
use crate::runtime::staging::{Host, Runner, Tensor};
use crate::sparse::csr::{Builder, Csr};
use crate::sparse::permute::{NOWHERE, Outline, gather, new_positions, nowhere};
use crate::sparse::windows::Problem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// What a gradient knows of the forward pass.
#[derive(Clone, Copy)]
pub enum Forward<'a> {
    DenseX(Tensor),
    SparseX(&'a Csr<'a>),
    Indices(Tensor),
}

/// Whether a later cell takes the lead. NaN is greatest.
fn beats(value: f64, best: f64) -> bool {
    !best.is_nan() && (value > best || value.is_nan())
}

pub fn gradient(
    runner: &mut Runner,
    host: &dyn Host,
    problem: &Problem,
    forward: Forward,
    dy: &Csr,
) -> Result<Builder, Error> {
    let (windows, plan) = (&problem.mapping(Direction::Backward), problem.plan);
    windows.check_source(dy);
    let (sign, relu, inner) = (problem.sign(), problem.reduction.has_relu(), plan.inner as u64);
    let [x_plane, y_plane] = [plan.product(|axis| axis.in_size), plan.product(|axis| axis.out_size)];

    // For each window, its best entry's value times the sign, and that entry's number plus 1. Stored zeros do not count.
    let mut best_entries = Vec::new();
    if let Forward::SparseX(x) = forward {
        let join = Join::new(problem, x, dy);
        best_entries = join.states(Side::Dy)?;
        join.run(runner, Side::Dy, &mut best_entries, &|[best, number, _], entry, _| {
            let value = x.values.get(entry);
            if !problem.is_missing(value) && (*number == 0.0 || beats(sign * value, *best)) {
                (*best, *number) = (sign * value, (entry + 1) as f64);
            }
        })?;
    }

    let has_bad_index = AtomicBool::new(false);
    let winner_of = |host: Option<&dyn Host>, entry: usize, output: u64| {
        let (mut winner, mut best) = (NOWHERE, 0.0);
        match forward {
            Forward::SparseX(x) => {
                let [value, number, _] = best_entries[entry];
                if number > 0.0 {
                    (winner, best) = (x.position(number as usize - 1), value);
                }
                if best <= 0.0 && !relu && !problem.absent_is_missing() {
                    // The first zero wins. Only entries can come before it, so this costs no more than they do.
                    windows.for_each_destination(output, &mut |cell| {
                        let is_zero = x.value_at(cell).is_none_or(|value| value == 0.0);
                        winner = if is_zero { cell } else { winner };
                        !is_zero
                    });
                }
            }
            Forward::DenseX(x) => windows.for_each_destination(output, &mut |cell| {
                // SAFETY: a tensor has the cells that its operation expects, and a window's cells are among those.
                let value = unsafe { x.cell(host, cell) };
                if !problem.is_missing(value) && (winner == NOWHERE || beats(sign * value, best)) {
                    (winner, best) = (cell, sign * value);
                }
                true
            }),
            Forward::Indices(indices) => {
                // SAFETY: the indices have the shape of dy, which was checked.
                let index = unsafe { indices.cell(host, output) };
                if (0.0..x_plane).contains(&index) {
                    let plane = output / inner / y_plane as u64;
                    // Saved indices have already been through ReLU, so any positive `best` will do.
                    (winner, best) = ((plane * x_plane as u64 + index as u64) * inner + output % inner, 1.0);
                } else if index != -1.0 {
                    has_bad_index.store(true, Relaxed);
                }
            }
        }
        if relu && best <= 0.0 { NOWHERE } else { winner }
    };
    let winners = match forward {
        // Only the calling thread can use the host.
        Forward::DenseX(tensor) | Forward::Indices(tensor) if tensor.is_hosted() => {
            let mut winners = nowhere(dy)?;
            dy.for_each_nonzero(0..dy.entries(), &mut |entry, at| winners[entry] = winner_of(Some(host), entry, at));
            winners
        }
        Forward::DenseX(_) | Forward::Indices(_) | Forward::SparseX(_) => {
            new_positions(runner, dy, &|entry, output| winner_of(None, entry, output))?
        }
    };
    if has_bad_index.into_inner() {
        return Err(Error::BadIndex);
    }
    gather(winners, dy.values, Outline::of_destination(windows, problem.result))
}
