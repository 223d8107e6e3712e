//! The gradient of an average whose windows lie between edges.
//!
//! Bands reckon with the longest window for every entry, and one of these windows may dwarf all others. But no two share
//! a cell, so nothing is summed, and the result can simply be written in order.

use crate::Error;
use crate::geometry::{Direction, Span};
use crate::reduction::Reduction;
use crate::runtime::memory::zeroed;
use crate::sparse::csr::{Builder, Csr, SortedWriter};
use crate::sparse::windows::{AxisMap, Problem};

/// The position of a window that has a cell, and the bits of the float64 that each of its cells gets.
type Share = [u64; 2];

pub fn gradient(problem: &Problem, dy: &Csr) -> Result<Builder, Error> {
    let divisor = match problem.reduction {
        Reduction::Average { divisor, .. } => divisor,
        Reduction::Max { .. } | Reduction::Min | Reduction::Norm { .. } => unreachable!("only an average has shares"),
    };
    let windows = &problem.mapping(Direction::Backward);
    let (mut shares, mut count, mut cells) = (zeroed::<Share>(dy.entries() as u64)?, 0, 0);
    dy.for_each_nonzero(0..dy.entries(), &mut |entry, position| {
        let Some(spans) = windows.destinations(position) else { return };
        let taps: u64 = spans.iter().map(|span| span.count as u64).product();
        shares[count] = [position, (dy.values.get(entry) / divisor.unwrap_or(taps as f64)).to_bits()];
        (count, cells) = (count + 1, cells + taps);
    });
    let mut dx = SortedWriter::new(cells, windows.rows().dst_size, windows.rows().dst_pitch, problem.result)?;
    write_cells(windows.axes(), &shares[..count], 0, &mut dx);
    Ok(dx.finish())
}

/// Writes the cells of windows that have the same places on all axes before `axes`. `origin` is the position of one
/// cell that they have on those.
fn write_cells(axes: &[AxisMap], mut shares: &[Share], origin: u64, dx: &mut SortedWriter) {
    let Some((map, inner)) = axes.split_first() else { return };
    while let Some(&[position, share]) = shares.first() {
        let line = position / map.src_pitch as u64;
        let end = (line + 1) * map.src_pitch as u64;
        let (in_line, later) = shares.split_at(shares.iter().take_while(|share| share[0] < end).count());
        let Span { first, count } = map.destinations((line % map.src_size as u64) as usize);
        for place in first..first + count {
            let cell = origin + place as u64 * map.dst_pitch as u64;
            if inner.is_empty() { dx.push(cell, f64::from_bits(share)) } else { write_cells(inner, in_line, cell, dx) }
        }
        shares = later;
    }
}
