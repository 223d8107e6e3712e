//! Sums float32 pixels of many channels under a mask, such as the tokens of a sentence. The mask is tested once for a
//! whole pixel, and one that it hides is never read.
//!
//! ```text
//! for each window, for each eight pixels that are present:
//!     sums[channel] += a[channel] + b[channel] + … + h[channel]
//! ```

use super::batch::Batch;
use super::source::Gaps;
use crate::dense::Choice;
use crate::dense::parts::elementwise::{clear, fill};
use crate::runtime::memory::Scratch;
use crate::simd::instructions::f32x4_add;
use crate::simd::{self, VECTOR_BYTES};

const GROUP: usize = 8;
/// No cell is then rounded more than 131 times.
const MOST_TAPS: f64 = 1024.0;

/// Whether pixels of float32 with this many channels are whole vectors, and enough of them to be worth a branch.
pub fn suits_pixels(inner: usize) -> bool {
    inner >= 16 && inner.is_multiple_of(4)
}

impl Batch<'_> {
    /// The sums and the counts of float32 cells, if this kernel suits them.
    pub(super) fn sum_present_pixels<'s>(&self, scratch: &mut Scratch<'s>) -> Option<[&'s mut [f32]; 2]> {
        let (source, inner) = (&self.cells.source, self.cells.pass.inner);
        let suits = source.gaps == Gaps::Mask && suits_pixels(inner) && self.cells.most_taps() <= MOST_TAPS;
        if !(suits && Choice::disjoint_pixels.is_taken()) {
            return None;
        }
        let (sums, counts) = (scratch.take::<f32>(self.outputs().len()), scratch.take::<f32>(self.outputs().len()));
        let nothing = scratch.take::<u8>(source.pixel_bytes);
        clear(nothing);
        clear(sums);
        for i in 0..self.windows.count {
            let (window, sums) = (self.windows.get(i), &mut sums[i * inner..][..inner]);
            let (mut group, mut count) = ([&*nothing; GROUP], 0);
            self.for_each_row(|offset, _| {
                for pixel in (window.first + offset..).take(window.width).filter(|&pixel| source.flags[pixel] != 0) {
                    group[count % GROUP] = &source.cells[pixel * source.pixel_bytes..][..source.pixel_bytes];
                    count += 1;
                    if count % GROUP == 0 {
                        add(&group, sums);
                    }
                }
                true
            });
            if count % GROUP > 0 {
                group[count % GROUP..].fill(nothing);
                add(&group, sums);
            }
            fill(&mut counts[i * inner..][..inner], count as f32);
        }
        Some([sums, counts])
    }
}

#[inline(never)]
fn add(group: &[&[u8]; GROUP], sums: &mut [f32]) {
    let (bytes, sums) = (size_of_val(sums), sums.as_mut_ptr().cast::<u8>());
    assert!(bytes.is_multiple_of(VECTOR_BYTES) && group.iter().all(|pixel| pixel.len() == bytes));
    let ([a, b, c, d, e, f, g, h], mut at) = (*group, 0);
    while at < bytes {
        // SAFETY: all have these bytes.
        unsafe {
            let two = |a: &[u8], b: &[u8]| f32x4_add(simd::load(a.as_ptr().add(at)), simd::load(b.as_ptr().add(at)));
            let eight = f32x4_add(f32x4_add(two(a, b), two(c, d)), f32x4_add(two(e, f), two(g, h)));
            simd::store(sums.add(at), f32x4_add(simd::load(sums.add(at)), eight));
        }
        at += VECTOR_BYTES;
    }
}
