//! The tensor that is pooled, with what tells its missing cells.

use super::operation::Stage;
use crate::dense::Pooled;
use crate::dense::ops::average;
use crate::dense::ops::missing::{Mask, Missing};
use crate::dtype::Dtype;
use crate::geometry::Pass;
use crate::runtime::memory::Scratch;
use crate::runtime::staging::{Name, Operand, Tensor, Tile};
use crate::simd::Float;

/// Between two steps: the result of each part of a window, and how many cells are present in that part.
pub(super) const VALUES: u8 = 0;
pub(super) const COUNTS: u8 = 1;
/// In place of the counts: the position of the winner of each part, or -1.
pub(super) const POSITIONS: u8 = 1;

#[derive(Clone, Copy)]
pub struct Input {
    pub tensor: Tensor,
    /// Cells with this value are missing.
    pub ignore: Option<f64>,
    pub mask: Option<MaskTensor>,
}

/// Cells are missing where it is 0. It has one cell for all of `inner`.
#[derive(Clone, Copy)]
pub struct MaskTensor {
    pub tensor: Tensor,
    /// How many planes of `outer` share one of the mask.
    pub planes: usize,
}

impl From<Tensor> for Input {
    fn from(tensor: Tensor) -> Self {
        Self { tensor, ignore: None, mask: None }
    }
}

impl Input {
    pub(super) fn may_lack_cells(&self) -> bool {
        self.ignore.is_some() || self.mask.is_some()
    }

    /// Kernels then see the cells negated, so that their maximum is the minimum.
    #[inline(never)]
    pub(super) fn reversed_if(self, is_reversed: bool) -> Self {
        let ignore = self.ignore.map(|value| if is_reversed { -value } else { value });
        Self { tensor: self.tensor.reversed_if(is_reversed), ignore, ..self }
    }

    /// The cells and the mask, seen in one type, and then `others`. A second step has only the others.
    #[inline(never)]
    pub(super) fn operands(&self, stage: Stage, seen: Dtype, others: &[Operand]) -> Vec<Operand> {
        let mut operands = Vec::with_capacity(others.len() + 2);
        if stage != Stage::Second {
            operands.push(Operand::new(Name::X, self.tensor, seen));
            operands.extend(self.mask.map(|mask| Operand::mask(mask.tensor, mask.planes, seen)));
        }
        operands.extend_from_slice(others);
        operands
    }

    /// Which cells of a tile's x are missing.
    #[inline(never)]
    pub(super) fn missing_in<'a, T: Float>(&self, tile: &'a Tile) -> Missing<'a, T> {
        let (first_plane, flags) = (tile.regions.x.start[0], tile.read(Name::Mask));
        let mask = self.mask.map(|MaskTensor { planes, .. }| Mask { flags, planes, first_plane });
        Missing { shape: tile.regions.x.size, ignore: self.ignore.map(T::nearest), mask }
    }

    pub(super) fn source<'a, T: Pooled>(&self, stage: Stage, tile: &'a Tile) -> Source<'a, T> {
        match stage {
            Stage::Only | Stage::First => Source::Cells(tile.read(Name::X), self.missing_in(tile)),
            Stage::Second => Source::Parts(tile.read(Name::Earlier(VALUES)), tile.read(Name::Earlier(COUNTS))),
        }
    }
}

/// What a step reduces in one tile.
pub(super) enum Source<'a, T> {
    Cells(&'a [T], Missing<'a, T>),
    /// The values and the counts that a first step wrote.
    Parts(&'a [T], &'a [T]),
}

impl<'a, T: Pooled> Source<'a, T> {
    /// With `neutral` in place of each missing cell.
    pub fn filled<'x, 's: 'x>(&'x self, neutral: f64, scratch: &mut Scratch<'s>) -> &'x [T] {
        match self {
            Self::Cells(cells, missing) => missing.filled(cells, neutral, scratch),
            Self::Parts(values, _) => values,
        }
    }

    /// Writes how many cells are present in each window.
    pub fn count(&self, pass: &Pass, counts: &mut [T], mut scratch: Scratch) {
        let each = match self {
            Self::Cells(cells, missing) => missing.presence(cells, &mut scratch),
            Self::Parts(_, of_parts) => of_parts,
        };
        average::sum(pass, each, counts, scratch);
    }
}

impl Stage {
    /// Where a step writes what its windows give.
    pub(super) fn result(self) -> Name {
        if self == Self::First { Name::Partial(VALUES) } else { Name::Y }
    }

    /// Where it writes the positions of their winners.
    pub(super) fn indices(self) -> Name {
        if self == Self::First { Name::Partial(POSITIONS) } else { Name::Indices }
    }

    /// A first step writes only its partial results.
    pub(super) fn results(self, of_last_step: &[Operand]) -> &[Operand] {
        if self == Self::First { &[] } else { of_last_step }
    }
}
