//! Swaps two axes of a tile.

use crate::dense::parts::transpose::transpose;
use crate::dtype::Width;
use crate::geometry::Region;

/// Turns `[…, rows, columns, inner]` into `[…, columns, rows, inner]`.
pub fn swap_axes(width: Width, region: &Region, from: &[u8], to: &mut [u8]) {
    let [_, _, rows, columns, inner] = region.size;
    if rows == 1 || columns == 1 {
        return to.copy_from_slice(from);
    }
    let run_bytes = inner * width as usize;
    let matrix = rows * columns * run_bytes;
    for (from, to) in from.chunks_exact(matrix).zip(to.chunks_exact_mut(matrix)) {
        if inner == 1 {
            // SAFETY: each chunk is one matrix.
            unsafe { transpose(width, from.as_ptr(), to.as_mut_ptr(), rows, columns) };
            continue;
        }
        for (i, run) in to.chunks_exact_mut(run_bytes).enumerate() {
            run.copy_from_slice(&from[(i % rows * columns + i / rows) * run_bytes..][..run_bytes]);
        }
    }
}
