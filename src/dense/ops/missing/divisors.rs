//! The divisors of an average whose windows lack cells.

use crate::dense::parts::elementwise::{fill, update};
use crate::geometry::{Plan, Region};
use crate::reduction::Per;
use crate::simd::Float;

/// Writes the divisor of each window in `outputs`, which has `counts` cells, for sums that were divided by `scale`.
pub fn list_divisors<T: Float>(plan: &Plan, per: Per, scale: f64, outputs: &Region, counts: &[T], to: &mut [T]) {
    if let Per::Fixed(divisor) = per {
        return fill(to, T::nearest(divisor / scale));
    }
    to.copy_from_slice(counts);
    if per == Per::CellOrPadding {
        for_each_padded(plan, outputs, &mut |pixel, padding| {
            to[pixel].iter_mut().for_each(|count| *count += T::nearest(padding));
        });
    }
    update(to, |taps| T::mul(T::max(taps, T::constant(1.0)), T::constant(1.0 / scale)));
}

/// Visits the cells of each pixel of `outputs` whose window is at an edge, with its taps in padding.
#[inline(never)]
fn for_each_padded(plan: &Plan, outputs: &Region, visit: &mut dyn FnMut(std::ops::Range<usize>, f64)) {
    let [outer, depth, height, width, inner] = outputs.size;
    let taps = |axis: usize, i: usize| {
        let (windows, output) = (&plan.axes[axis], outputs.start[axis + 1] + i);
        [windows.padded_taps(output) as f64, windows.window(output).count as f64]
    };
    for row in 0..outer * depth * height {
        let (slab, line) = (taps(0, row / height % depth), taps(1, row % height));
        let (padded, inside) = (slab[0] * line[0], slab[1] * line[1]);
        for column in 0..width {
            if padded != inside || !plan.axes[2].inner_outputs().contains(&(outputs.start[3] + column)) {
                let (first, along) = ((row * width + column) * inner, taps(2, column));
                visit(first..first + inner, padded * along[0] - inside * along[1]);
            }
        }
    }
}
