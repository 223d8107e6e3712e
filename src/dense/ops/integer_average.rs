//! The average of bytes and 16-bit cells, which kernels read as they are stored.

use super::average::{self, Divisors};
use crate::dense::kernels::{integer_halve, integer_rows};
use crate::dense::plan::reducers::Pooled;
use crate::dtype::Dtype;
use crate::geometry::{Divisor, Pass};
use crate::runtime::memory::Scratch;
use crate::runtime::staging::widen;

pub const BUFFERS: usize = average::BUFFERS + 1;

/// `x` and `y` are the bytes of cells of type `stored`.
pub fn halve(pass: &Pass, stored: Dtype, x: &[u8], y: &mut [u8]) {
    let run = if stored.bytes() == 1 { integer_halve::run::<u8> } else { integer_halve::run::<i16> };
    run(pass, stored, x, y);
}

/// `x` is the bytes of cells of type `stored`.
pub fn rows_first<T: Pooled>(
    pass: &Pass,
    divisor: &Divisor,
    stored: Dtype,
    x: &[u8],
    y: &mut [T],
    mut scratch: Scratch,
) {
    let (mut rest, mut divisor) = (*pass, *divisor);
    let sums = if integer_rows::fits_tile(pass) {
        let rows = rest.split_off(1);
        let run = if stored.bytes() == 1 { integer_rows::run::<u8, T> } else { integer_rows::run::<i16, T> };
        let sums = scratch.take(rows.dst_cells());
        run(&rows, stored, x, sums);
        divisor.follows_windows &= divisor.is_fixed();
        sums
    } else {
        let cells = scratch.take(pass.src_cells());
        widen(x, stored, cells);
        cells
    };
    average::forward(&rest, Divisors::OfWindows(&divisor), sums, y, scratch);
}
