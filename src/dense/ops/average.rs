//! Average pooling and its gradient.

use crate::dense::parts::elementwise::{map, update_with};
use crate::dense::plan::divide::divide;
use crate::dense::plan::passes::{self, reduce};
use crate::dense::plan::reducers::Pooled;
use crate::geometry::{Divisor, Pass, Region};
use crate::runtime::memory::Scratch;
use crate::simd;

pub const BUFFERS: usize = passes::BUFFERS + 2;

pub fn forward<T: Pooled>(pass: &Pass, divisor: &Divisor, x: &[T], y: &mut [T], mut scratch: Scratch) {
    if !reduce(T::SUM, pass, Some(divisor), x, y, scratch.lend()) {
        return;
    }
    // A sum may have overflowed where the mean fits. Scaling by a power of two is exact for the values that matter there.
    const SCALE: f64 = (1u64 << 32) as f64;
    let (scaled, means) = (scratch.take::<T>(x.len()), scratch.take::<T>(y.len()));
    map(x, scaled, |cells| T::mul(cells, T::constant(1.0 / SCALE)));
    reduce(T::SUM, pass, Some(divisor), scaled, means, scratch);
    update_with(y, means, |mean, scaled| simd::select(T::is_finite(mean), mean, T::mul(scaled, T::constant(SCALE))));
}

/// Each cell gathers a share from every window that covers it.
pub fn backward<T: Pooled>(
    pass: &Pass,
    divisor: &Divisor,
    outputs: &Region,
    dy: &[T],
    dx: &mut [T],
    mut scratch: Scratch,
) {
    let shares = scratch.take::<T>(dy.len());
    divide(Some(dy), shares, divisor, outputs, scratch.lend());
    reduce(T::SUM, pass, None, shares, dx, scratch);
}
