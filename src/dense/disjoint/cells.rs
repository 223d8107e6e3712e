//! The cells of a tile, with what tells those that are missing.

use super::lanes::{gathering, of_bytes, splat};
use super::mask::{Mask, hide};
use super::source::{Gaps, Source};
use crate::dtype::Dtype;
use crate::geometry::{Pass, Region, Shape};
use crate::runtime::memory::Scratch;
use crate::simd::VECTOR_BYTES;

pub struct Cells<'a> {
    pub(super) pass: &'a Pass<'a>,
    pub(super) region: &'a Region,
    /// The pixels from one slab of a window to the next, and from one row to the next: in the tile, and in the tensor.
    pub(super) pitches: [[usize; 2]; 2],
    pub(super) dtype: Dtype,
    pub(super) ignore: Option<f64>,
    pub(super) source: Source<'a>,
}

impl<'a> Cells<'a> {
    /// `x` is the bytes of the cells in `region`, and `pass` goes forward from there, by a plan that `fits`.
    pub fn new<'s: 'a>(
        pass: &'a Pass<'a>,
        region: &'a Region,
        dtype: Dtype,
        x: &'a [u8],
        ignore: Option<f64>,
        mask: Option<Mask>,
        scratch: &mut Scratch<'s>,
    ) -> Self {
        let pixel_bytes = pass.inner * dtype.bytes();
        assert!(region.size == pass.src_shape() && x.len() == region.cells() * dtype.bytes());
        assert!(pass.views[2].tap_step() == 1);
        let (mut cells, mut flags, ignored) = (x, &[][..], splat(dtype, ignore.unwrap_or(0.0)));
        if let Some(mask) = mask {
            flags = mask.flags(region, scratch);
        }
        if let (Some(_), Some(_)) = (mask, ignore) {
            cells = hide(x, flags, pixel_bytes, ignored, scratch);
        }
        let gaps = match (ignore, mask) {
            (Some(ignore), _) if ignore.is_nan() => Gaps::Nan,
            (Some(_), _) => Gaps::Value,
            (None, Some(_)) => Gaps::Mask,
            (None, None) => Gaps::None,
        };
        let last = &cells[cells.len().saturating_sub(VECTOR_BYTES - 1)..];
        let end = scratch.take(last.len() + VECTOR_BYTES);
        end[..last.len()].copy_from_slice(last);
        let (bytes, mut numbers) = (pixel_bytes.min(VECTOR_BYTES), [0; VECTOR_BYTES]);
        numbers.iter_mut().enumerate().for_each(|(byte, number)| *number = (byte / bytes) as u8);
        let (pixels_a_step, pixel_numbers) = (VECTOR_BYTES / bytes, of_bytes(numbers));
        let pixel_places = gathering(pixels_a_step, bytes, 0);
        let source = Source {
            cells,
            flags,
            end,
            gaps,
            ignore: ignored,
            pixel_bytes,
            pixels_a_step,
            pixel_numbers,
            pixel_places,
        };
        let [slabs, rows] = [pass.views[0].tap_step(), pass.views[1].tap_step()];
        let pitches = |[_, _, height, width, _]: Shape| {
            [slabs.wrapping_mul(height).wrapping_mul(width), rows.wrapping_mul(width)]
        };
        Self { pass, region, pitches: [pitches(region.size), pitches(region.shape)], dtype, ignore, source }
    }

    /// At least the cells of a channel in any window.
    pub(super) fn most_taps(&self) -> f64 {
        self.pass.views.iter().map(|view| view.most_taps() as f64).product()
    }
}
