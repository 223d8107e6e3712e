//! The gradient of max pooling for a sparse dy: only windows with an entry are searched.

use super::relocate::{NOWHERE, Place, gather_places, place_entries};
use super::{Csr, OwnedCsr};
use crate::Error;
use crate::geometry::{Direction, Pass, Plan, Region, Window};
use crate::operations::Call;
use crate::runtime::memory::zeroed;
use crate::runtime::staging::{Host, Tensor};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// What tells the winner of a window.
#[derive(Clone, Copy)]
pub enum Winners<'a> {
    InDense(Tensor),
    InSparse(Csr<'a>),
    Saved(Tensor),
}

/// The first greatest of the cells offered so far, NaN being greatest.
#[derive(Default)]
struct Best(Option<(usize, f64)>);

impl Best {
    fn offer(&mut self, column: usize, value: f64) {
        if self.0.is_none_or(|(_, best)| !best.is_nan() && (value > best || value.is_nan())) {
            self.0 = Some((column, value));
        }
    }
}

impl Call<'_> {
    pub fn sparse_max_backward(
        &mut self,
        plan: &Plan,
        relu: bool,
        winners: Winners,
        dy: Csr,
    ) -> Result<OwnedCsr, Error> {
        let of_row = &Plan { outer: plan.outer / dy.rows(), ..*plan };
        let (cells, outputs) = (Region::whole(of_row.in_shape()), Region::whole(of_row.out_shape()));
        let pass = Pass::new(of_row, Direction::Forward, &cells, &outputs);
        let (x_width, y_width) = (cells.cells() as u64, outputs.cells() as u64);
        let (x_plane, y_plane) = (cells.cells() / of_row.outer, outputs.cells() / of_row.outer);
        let has_bad_index = AtomicBool::new(false);

        let place = |host: Option<&dyn Host>, row: usize, column: usize| -> Place {
            let mut best = Best::default();
            match winners {
                Winners::InSparse(x) => search_entries(&x, row, &pass.window(column), &mut best),
                Winners::InDense(x) => pass.window(column).for_each(&mut |cell| {
                    // SAFETY: x has the plan's input cells.
                    best.offer(cell, unsafe { x.cell(host, row as u64 * x_width + cell as u64) });
                }),
                Winners::Saved(indices) => {
                    // SAFETY: the indices have the plan's output cells.
                    let index = unsafe { indices.cell(host, row as u64 * y_width + column as u64) };
                    if (0.0..(x_plane / plan.inner) as f64).contains(&index) {
                        best.offer(column / y_plane * x_plane + index as usize * plan.inner + column % plan.inner, 1.0);
                    } else if index != -1.0 {
                        has_bad_index.store(true, Relaxed);
                    }
                }
            }
            best.0.filter(|&(_, value)| !(relu && value <= 0.0)).map_or(NOWHERE, |(cell, _)| [row as u32, cell as u32])
        };

        let places = match winners {
            Winners::InDense(tensor) | Winners::Saved(tensor) if tensor.is_hosted() => {
                let mut places = zeroed(dy.indices.len() as u64)?;
                place_entries(&dy, 0..dy.indices.len(), &mut places, &|row, column| {
                    place(Some(self.host), row, column)
                });
                places
            }
            _ => self.runner.place_all(&dy, &|row, column| place(None, row, column))?,
        };
        if has_bad_index.into_inner() {
            return Err(Error::BadIndex);
        }
        gather_places(&dy, &places, dy.rows())
    }
}

/// Offers a window's entries, and the first cell of each gap between them as a 0. The taps and the entries each skip
/// ahead to the other, so the cost follows whichever are fewer.
fn search_entries(x: &Csr, row: usize, window: &Window, best: &mut Best) {
    let (taps, all) = (window.cells(), x.row(row));
    if taps == 0 {
        return;
    }
    let mut entry = x.seek(all.clone(), window.offset(0));
    let end = x.seek(entry..all.end, window.offset(taps - 1) + 1);
    let mut tap = 0;
    while tap < taps {
        let cell = window.offset(tap);
        entry = x.seek(entry..end, cell);
        let next_column = if entry < end { x.indices[entry] as usize } else { return best.offer(cell, 0.0) };
        best.offer(cell, if next_column == cell { x.values[entry] } else { 0.0 });

        let mut past = taps;
        tap += 1;
        while next_column != cell && tap < past {
            let middle = tap.midpoint(past);
            if window.offset(middle) < next_column { tap = middle + 1 } else { past = middle }
        }
    }
}
