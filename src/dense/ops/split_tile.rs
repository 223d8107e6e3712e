//! Arithmetic on a tile of split floats, whose powers and sums neither overflow nor underflow.

use super::split_sum::{self, sum_windows};
use crate::dense::parts::elementwise::{clear, fill};
use crate::dense::parts::split_float::{
    SPECIAL_EXPONENT, Split, power_of_two, product_or_zero, small_whole, whole_power,
};
use crate::dense::plan::passes::reduce;
use crate::dense::plan::reducers::Pooled;
use crate::geometry::Pass;
use crate::runtime::memory::Scratch;
use crate::simd::{self, Element, Float, Unit};

type F = f64;

/// The scratch buffers that `sum_into` takes at most. A tile itself takes two.
pub const BUFFERS: usize = split_sum::BUFFERS;

/// Both parts are filled up to whole vectors. Between operations, mantissas lie between 2^-64 and 2^64.
pub struct SplitTile<'a> {
    pub mantissas: &'a mut [f64],
    pub exponents: &'a mut [f64],
    len: usize,
}

impl<'a> SplitTile<'a> {
    /// Of unspecified content.
    #[inline(never)]
    pub fn take(len: usize, scratch: &mut Scratch<'a>) -> Self {
        let (mantissas, exponents) = (scratch.take(len + len % 2), scratch.take(len + len % 2));
        // The spare lane is a 0.
        mantissas[len..].fill(0.0);
        exponents[len..].fill(SPECIAL_EXPONENT);
        Self { mantissas, exponents, len }
    }

    /// Normalised. Without `exponents`, the `cells` are plain floats.
    #[inline(never)]
    pub fn of(cells: &[f64], exponents: &[f64], scratch: &mut Scratch<'a>) -> Self {
        let mut tile = Self::take(cells.len(), scratch);
        tile.mantissas[..cells.len()].copy_from_slice(cells);
        tile.exponents[..exponents.len()].copy_from_slice(exponents);
        clear(&mut tile.exponents[exponents.len()..]);
        tile.normalise();
        tile
    }

    pub fn copy_to(mut self, to: [&mut [f64]; 2]) {
        to.into_iter().zip(self.parts()).for_each(|(to, from)| to.copy_from_slice(from));
    }

    fn parts(&mut self) -> [&mut [f64]; 2] {
        [&mut self.mantissas[..self.len], &mut self.exponents[..self.len]]
    }

    /// Replaces each vector with `f` of it and of the same vector of `other`, or else of itself twice.
    #[inline(always)]
    fn update_with(&mut self, other: Option<&SplitTile>, mut f: impl FnMut(Split, Split) -> Split) {
        let (len, own) = (self.mantissas.len(), [self.mantissas.as_mut_ptr(), self.exponents.as_mut_ptr()]);
        assert!(other.is_none_or(|other| other.mantissas.len() == len));
        let other =
            other.map_or([own[0].cast_const(), own[1]], |other| [other.mantissas.as_ptr(), other.exponents.as_ptr()]);
        let mut i = 0;
        while i < len {
            // SAFETY: all parts have `len` cells, which are whole vectors.
            unsafe {
                let load = |[mantissas, exponents]: [*const f64; 2]| Split {
                    mantissa: simd::load(mantissas.add(i)),
                    exponent: simd::load(exponents.add(i)),
                };
                let result = f(load([own[0], own[1]]), load(other));
                simd::store(own[0].add(i), result.mantissa);
                simd::store(own[1].add(i), result.exponent);
            }
            i += F::LANES;
        }
    }

    #[inline(always)]
    fn update(&mut self, mut f: impl FnMut(Split) -> Split) {
        self.update_with(None, |cells, _| f(cells));
    }

    #[inline(never)]
    pub fn normalise(&mut self) {
        self.update(Split::normalised);
    }

    /// Raises the magnitudes of a normalised tile to a power.
    #[inline(never)]
    pub fn raise(&mut self, power: f64) {
        let magnitude = |cells: Split| Split { mantissa: <F as Float>::abs(cells.mantissa), ..cells };
        if let Some(whole) = small_whole(power) {
            self.update(|cells| Split {
                mantissa: whole_power(<F as Float>::abs(cells.mantissa), whole),
                exponent: F::mul(cells.exponent, power.splat()),
            });
        } else if power == 0.5 {
            self.update(|cells| {
                let exponent = simd::round_f64(F::mul(cells.exponent, 0.5.splat()));
                let odd = power_of_two(F::sub(cells.exponent, F::add(exponent, exponent)), -1.0);
                Split { mantissa: <F as Float>::sqrt(F::mul(<F as Float>::abs(cells.mantissa), odd)), exponent }
            });
        } else {
            // In one loop, these would be too long a chain for the processor to overlap with the next.
            self.update(|cells| magnitude(cells).unless_special(magnitude(cells).log2_times(power)));
            self.update(|cells| cells.unless_special(cells.exp2()));
        }
    }

    /// Multiplies by `|base|^power / base`, for a normalised base. 0 times anything is 0.
    #[inline(never)]
    pub fn multiply_by_slope(&mut self, base: &SplitTile, power: f64, mut scratch: Scratch) {
        let mut slopes = SplitTile::take(self.len, &mut scratch);
        slopes.mantissas.copy_from_slice(base.mantissas);
        slopes.exponents.copy_from_slice(base.exponents);
        slopes.raise(power);
        slopes.update_with(Some(base), |raised, base| Split {
            mantissa: simd::and(F::div(raised.mantissa, base.mantissa), F::unequal(base.mantissa, simd::zeros())),
            exponent: simd::select(base.is_special(), base.exponent, F::sub(raised.exponent, base.exponent)),
        });
        self.update_with(Some(&slopes), |a, b| Split {
            mantissa: product_or_zero(a.mantissa, b.mantissa),
            exponent: F::add(a.exponent, b.exponent),
        });
    }

    /// Makes each infinity a number beyond the reach of all others, whose powers have the right limits.
    pub fn tame_infinities(&mut self) {
        for (mantissa, exponent) in self.mantissas.iter_mut().zip(&mut *self.exponents) {
            if *mantissa == f64::INFINITY {
                (*mantissa, *exponent) = (1.0, 1e30);
            }
        }
    }

    /// The least and the greatest exponent of the cells that are not special.
    #[inline(never)]
    fn exponent_range(&mut self) -> [f64; 2] {
        // Even if every cell is special, `greatest` lies above them.
        let (mut least, mut greatest) = (f64::INFINITY.splat(), (-1e40).splat());
        self.update(|cells| {
            // A mask of all ones is a NaN, which both pass over.
            let exponent = simd::or(cells.exponent, cells.is_special());
            (least, greatest) = (<F as Float>::min(least, exponent), <F as Element>::max(greatest, exponent));
            cells
        });
        let turned = |vector| simd::shift_in::<F>(vector, vector);
        let least = simd::first_f64(<F as Float>::min(least, turned(least)));
        let greatest = simd::first_f64(<F as Element>::max(greatest, turned(greatest)));
        [least, greatest]
    }

    /// The normalised sum of each of the pass's windows.
    pub fn sums<'s>(self, pass: &Pass, scratch: &mut Scratch<'s>) -> SplitTile<'s> {
        let mut sums = SplitTile::take(pass.dst_cells(), scratch);
        self.sum_into(pass, &mut sums, scratch.lend());
        sums
    }

    #[inline(never)]
    pub fn sum_into(mut self, pass: &Pass, sums: &mut SplitTile, scratch: Scratch) {
        let [least, greatest] = self.exponent_range();
        if greatest - least <= 1800.0 {
            // One scale brings every cell into the range of float64, whose sums are several times faster.
            self.update(|cells| {
                let scale = power_of_two(F::add(F::sub(cells.exponent, greatest.splat()), 900.0.splat()), -900.0);
                Split { mantissa: F::mul(cells.mantissa, scale), ..cells }
            });
            return sums.sum_plain(pass, self.parts()[0], greatest - 900.0, scratch);
        }
        sum_windows(pass, self.parts(), sums.parts(), scratch);
        sums.normalise();
    }

    /// Becomes the normalised sum of each of the pass's windows over `cells · 2^exponent`.
    #[inline(never)]
    pub fn sum_plain(&mut self, pass: &Pass, cells: &[f64], exponent: f64, scratch: Scratch) {
        reduce(F::SUM, pass, None, cells, self.parts()[0], scratch);
        fill(self.exponents, exponent);
        self.normalise();
    }

    /// Writes the `p`th roots of a normalised tile.
    pub fn root_into(mut self, p: f64, to: &mut [f64]) {
        self.raise(1.0 / p);
        self.join_into(to);
    }

    /// Writes the nearest plain floats.
    #[inline(never)]
    pub fn join_into(mut self, to: &mut [f64]) {
        self.update(|cells| Split { mantissa: cells.joined(), ..cells });
        to.copy_from_slice(self.parts()[0]);
    }
}
