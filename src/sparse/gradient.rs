//! The gradients that depend on x, for a sparse dy: only windows with an entry are looked at.

use super::axes::Axes;
use super::join::{Join, Side, State};
use super::relocate::{Destination, NOWHERE, Places, visit_entries};
use super::values::{Values, add_exactly, exact_sum};
use super::{Csr, Divided, OwnedCsr, Porter, Rule, norm};
use crate::Error;
use crate::dtype::Dtype;
use crate::geometry::Direction;
use crate::operations::Call;
use crate::reduction::Reduction;
use crate::runtime::memory::zeroed;
use crate::runtime::staging::{Host, Runner, Tensor};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// What tells the winner of a window.
#[derive(Clone, Copy)]
pub enum Winners<'a> {
    InDense(Tensor),
    InSparse(&'a Csr<'a>),
    Saved(Tensor),
}

/// Whether a later cell takes the lead. NaN is greatest.
fn beats(value: f64, best: f64) -> bool {
    !best.is_nan() && (value > best || value.is_nan())
}

/// Visits the cells of an output's window in their order, until `visit` returns false.
#[inline(never)]
fn for_each_tap(outputs: &Axes, output: u64, visit: &mut dyn FnMut(u64) -> bool) {
    let Some(spans) = outputs.destinations(output) else { return };
    let ways = outputs.ways();
    let mut cell: u64 = ways.iter().zip(&spans).map(|(way, span)| span.first as u64 * way.dst_pitch as u64).sum();
    let mut left = spans.map(|span| span.count);
    'taps: while visit(cell) {
        for (i, way) in ways.iter().enumerate().rev() {
            let step = way.step as u64 * way.dst_pitch as u64;
            left[i] -= 1;
            if left[i] > 0 {
                cell += step;
                continue 'taps;
            }
            left[i] = spans[i].count;
            cell -= step * (left[i] - 1) as u64;
        }
        return;
    }
}

fn destination(rule: &Rule, outputs: &Axes) -> Destination {
    Destination { rows: outputs.rows().dst_size, width: outputs.rows().dst_pitch, dtype: rule.result }
}

impl Call<'_> {
    /// The gradient of max or min.
    pub fn sparse_winner_backward(&mut self, rule: &Rule, winners: Winners, dy: &Csr) -> Result<OwnedCsr, Error> {
        let (cells, outputs) = (&rule.axes(Direction::Forward), &rule.axes(Direction::Backward));
        let (sign, relu, inner) = (rule.sign(), rule.reduction.has_relu(), rule.plan.inner as u64);
        let [x_plane, y_plane] = [rule.plan.product(|axis| axis.in_size), rule.plan.product(|axis| axis.out_size)];

        // For each window, its best entry's value times the sign, and that entry's number plus 1.
        let mut leads = Vec::new();
        if let Winners::InSparse(x) = winners {
            let join = Join([(x, cells), (dy, outputs)]);
            leads = join.states(Side::Dy)?;
            join.run(self.runner, Side::Dy, &mut leads, &|[best, number, _], entry, _| {
                let value = x.values.get(entry);
                if !rule.is_missing(value) && (*number == 0.0 || beats(sign * value, *best)) {
                    (*best, *number) = (sign * value, (entry + 1) as f64);
                }
            })?;
        }

        let (places, has_bad_index) = (Places::new(dy)?, AtomicBool::new(false));
        let place = |host: Option<&dyn Host>, entry: usize, output: u64| {
            let (mut winner, mut best) = (NOWHERE, 0.0);
            match winners {
                Winners::InSparse(x) => {
                    let [value, number, _] = leads[entry];
                    if number > 0.0 {
                        (winner, best) = (x.position(number as usize - 1), value);
                    }
                    if best <= 0.0 && !relu && !rule.absent_is_missing() {
                        // The first zero wins, and only entries come before it.
                        for_each_tap(outputs, output, &mut |cell| {
                            let at = x.seek(cell);
                            let is_zero = at == x.entries() || x.position(at) != cell || x.values.get(at) == 0.0;
                            winner = if is_zero { cell } else { winner };
                            !is_zero
                        });
                    }
                }
                Winners::InDense(x) => for_each_tap(outputs, output, &mut |cell| {
                    // SAFETY: x has the plan's input cells.
                    let value = unsafe { x.cell(host, cell) };
                    if !rule.is_missing(value) && (winner == NOWHERE || beats(sign * value, best)) {
                        (winner, best) = (cell, sign * value);
                    }
                    true
                }),
                Winners::Saved(indices) => {
                    // SAFETY: the indices have the plan's output cells.
                    let index = unsafe { indices.cell(host, output) };
                    if (0.0..x_plane).contains(&index) {
                        let plane = output / inner / y_plane as u64;
                        (winner, best) = ((plane * x_plane as u64 + index as u64) * inner + output % inner, 1.0);
                    } else if index != -1.0 {
                        has_bad_index.store(true, Relaxed);
                    }
                }
            }
            // SAFETY: each entry is visited once.
            unsafe { places.set(entry, if relu && best <= 0.0 { NOWHERE } else { winner }) };
        };
        match winners {
            Winners::InDense(tensor) | Winners::Saved(tensor) if tensor.is_hosted() => {
                visit_entries(dy, 0..dy.entries(), &|entry, output| place(Some(self.host), entry, output));
            }
            _ => self.runner.visit_all(dy, &|entry, output| place(None, entry, output))?,
        }
        if has_bad_index.into_inner() {
            return Err(Error::BadIndex);
        }
        places.gather(dy.values, destination(rule, outputs))
    }
}

impl Runner {
    /// The gradient of a norm, or of an average with `ignore`.
    pub fn sparse_shared_backward(&mut self, rule: &Rule, x: &Csr, dy: &Csr) -> Result<OwnedCsr, Error> {
        let (cells, outputs) = (&rule.axes(Direction::Forward), &rule.axes(Direction::Backward));
        let join = Join([(x, cells), (dy, outputs)]);
        let live_value = |entry: usize| Some(x.values.get(entry)).filter(|&value| !rule.is_missing(value));

        // For each window, the scale and the sum of its norm, or else the divisor of its average.
        let mut windows = join.states(Side::Dy)?;
        let mut of_norm = None;
        match rule.reduction {
            Reduction::Norm { p } => {
                of_norm = Some(p);
                join.run(self, Side::Dy, &mut windows, &|[scale, ..], entry, _| {
                    *scale = live_value(entry).map(f64::abs).filter(|&value| beats(value, *scale)).unwrap_or(*scale);
                })?;
                join.run(self, Side::Dy, &mut windows, &|[scale, sum, lost], entry, _| {
                    add_exactly(sum, lost, live_value(entry).map_or(0.0, |value| norm::term(p, *scale, value)));
                })?;
            }
            Reduction::Average { divisor: Some(divisor), .. } => windows.fill([divisor; 3]),
            Reduction::Average { divisor: None, count_padding } => {
                dy.for_each_row(0..dy.entries(), &mut |row, entries| {
                    for entry in entries {
                        let [divisor, taps, _]: &mut State = &mut windows[entry];
                        for (count, is_padded) in [(&mut *divisor, count_padding), (&mut *taps, false)] {
                            outputs.count_taps(row, &dy.columns[entry..=entry], is_padded, std::slice::from_mut(count));
                        }
                        *divisor -= if rule.absent_is_missing() { *taps } else { 0.0 };
                    }
                });
                join.run(self, Side::Dy, &mut windows, &|[divisor, ..], entry, _| {
                    *divisor += f64::from(i8::from(rule.absent_is_missing()) - i8::from(live_value(entry).is_none()));
                })?;
            }
            Reduction::Max { .. } | Reduction::Min => unreachable!("a winner takes all"),
        }

        if of_norm.is_none() && !rule.absent_is_missing() {
            return self.share_among_all(rule, x, dy, &windows);
        }

        // Only the entries of x have a gradient.
        let mut sums = join.states(Side::X)?;
        join.run(self, Side::X, &mut sums, &|[total, lost, _], entry, window| {
            let ([scale, sum, sum_lost], gradient) = (windows[window], dy.values.get(window));
            if let Some(value) = live_value(entry) {
                let slope = |p| norm::slope(p, scale, exact_sum(sum, sum_lost), value);
                add_exactly(total, lost, of_norm.map_or(gradient / scale, |p| gradient * slope(p)));
            }
        })?;
        let (places, mut totals) = (Places::new(x)?, zeroed::<u8>(8 * x.entries() as u64)?);
        let divided = Divided(&raw mut *totals);
        // SAFETY: each entry is visited once.
        self.visit_all(x, &|entry, cell| unsafe {
            places.set(entry, cell);
            let total = exact_sum(sums[entry][0], sums[entry][1]);
            divided.part(8 * entry..8 * entry + 8).copy_from_slice(&total.to_ne_bytes());
        })?;
        places.gather(Values::new(&totals, Dtype::Float64), destination(rule, outputs))
    }

    /// Gives every cell of each window its share, given their divisors, and takes it from the missing ones again.
    fn share_among_all(&mut self, rule: &Rule, x: &Csr, dy: &Csr, windows: &[State]) -> Result<OwnedCsr, Error> {
        let mut shares = zeroed::<u8>(8 * dy.entries() as u64)?;
        for (entry, (share, [divisor, ..])) in shares.as_chunks_mut().0.iter_mut().zip(windows).enumerate() {
            *share = if *divisor == 0.0 { 0.0 } else { dy.values.get(entry) / divisor }.to_ne_bytes();
        }
        let (sum, shares) =
            (&Rule { reduction: Reduction::SUM, ignore: None, ..*rule }, Values::new(&shares, Dtype::Float64));
        let mut dx = self.sparse_pool(sum, Direction::Backward, &Csr { values: shares, ..*dy }, Porter::default())?;
        // SAFETY: the kernels have just written these arrays.
        unsafe {
            dx.arrays.retain(rule.result, &|row, column| {
                let cell = row as u64 * x.width as u64 + column as u64;
                let entry = x.seek(cell);
                entry == x.entries() || x.position(entry) != cell || !rule.is_missing(x.values.get(entry))
            })
        };
        Ok(dx)
    }
}
