//! The kernels that are compiled for each reducer. The code that chooses among them is compiled once.

use crate::dense::kernels::contiguous::{Along, FarAlong, Quads, inspect};
use crate::dense::kernels::global_nhwc::{Stack, stack};
use crate::dense::kernels::stride1_row::comb;
use crate::dense::kernels::stride2::{Doubled, Few, Listed, Pairs};
use crate::dense::kernels::van_herk::strip::{Strip, strip};
use crate::dense::kernels::window3x3::slide;
use crate::dense::parts::lanes::{Every, Packed, Single, Spaced};
use crate::dense::parts::reducer::{ArgMax, ByteMax, Cursor, FloatMax, Partial, Reducer, Sum};
use crate::dense::parts::rounds::{Kernel, sweep};
use crate::dense::plan::divide::{Divide, divide_result};
use crate::dtype::Width;
use crate::simd::{Element, Float};

/// Kernels for spans shorter than a vector, whose lanes are units from several positions.
pub struct Narrow {
    pub unit: usize,
    pub spaced: Kernel,
    /// Stride 2, with one row of two or of three taps.
    pub pairs: [Kernel; 2],
    /// Stride 2, with 2×2, 3×3, 2×2×2 or 2×3 taps.
    pub squares: [Option<Kernel>; 4],
}

pub struct KernelSet {
    pub width: Width,
    pub cell_bytes: usize,
    pub is_labelled: bool,
    pub empty: fn() -> Partial,
    /// For a packed line: `wide_vectors` at a time, and one.
    pub listed: [Kernel; 2],
    pub wide_vectors: usize,
    /// For a packed line with two, three, four, or four wide taps: two vectors at a time.
    pub few: Option<[Kernel; 4]>,
    /// For a packed line with a row of five taps or more, at a stride of one tap.
    pub comb: Option<Kernel>,
    /// For a packed line with 3×3 taps, at stride 1 and 2: `wide_vectors` at a time, and one.
    pub slides: Option<[[Kernel; 2]; 2]>,
    /// For units of one cell, and for the widest unit.
    pub narrow: [Narrow; 2],
    pub doubled: Option<Kernel>,
    /// For a line of cells that all have the same taps.
    pub repeated: Option<Kernel>,
    /// For cells of 4 bytes at stride 2 and 3: two vectors at a time, and one.
    pub strided: Option<[[Kernel; 2]; 2]>,
    pub quads: Option<Kernel>,
    pub along: Option<Kernel>,
    pub far_along: Option<Kernel>,
    pub stack: Option<Stack>,
    /// For a scan: `wide_vectors` at a time, one, and one cell.
    pub strips: [Strip; 3],
    /// Like the first of those, for windows that one chain sums accurately.
    pub short_strip: Strip,
    /// Stands in for the alarm that a scan does not keep.
    pub inspect: Option<unsafe fn(Cursor, usize) -> bool>,
    /// For a sum.
    pub divide: Option<Divide>,
}

impl Narrow {
    const fn new<R: Reducer, const UNIT: usize>() -> Self {
        Self {
            unit: UNIT,
            spaced: sweep::<R, Listed<Spaced<UNIT>>, Spaced<UNIT>, 1>,
            pairs: [sweep::<R, Pairs<UNIT, 1, 2>, Packed, 1>, sweep::<R, Pairs<UNIT, 1, 3>, Packed, 1>],
            squares: [None; 4],
        }
    }
}

impl KernelSet {
    /// What any reducer needs.
    const fn general<R: Reducer, const CELL: usize, const WIDEST: usize, const VECTORS: usize>() -> Self {
        Self {
            width: R::Cell::DTYPE.width(),
            cell_bytes: CELL,
            is_labelled: R::LABELLED,
            empty: R::empty,
            listed: [sweep::<R, Listed<Packed>, Packed, VECTORS>, sweep::<R, Listed<Packed>, Packed, 1>],
            wide_vectors: VECTORS,
            few: None,
            comb: None,
            slides: None,
            narrow: [Narrow::new::<R, CELL>(), Narrow::new::<R, WIDEST>()],
            doubled: None,
            repeated: None,
            strided: None,
            quads: None,
            along: None,
            far_along: None,
            stack: None,
            strips: [strip::<R, Packed, VECTORS, true>, strip::<R, Packed, 1, true>, strip::<R, Single<CELL>, 1, true>],
            short_strip: if R::ROUNDS { strip::<R, Packed, VECTORS, false> } else { strip::<R, Packed, VECTORS, true> },
            inspect: None,
            divide: None,
        }
    }

    /// With the special cases that pay for the maximum and the sum of floats.
    const fn tuned<R: Reducer, const CELL: usize, const LANES: usize>() -> Self {
        let mut set = Self::general::<R, CELL, 8, 4>();
        set.few = Some([
            sweep::<R, Few<2>, Packed, 2>,
            sweep::<R, Few<3>, Packed, 2>,
            sweep::<R, Few<4>, Packed, 2>,
            sweep::<R, Few<4, true>, Packed, 2>,
        ]);
        set.comb = Some(comb::<R>);
        set.slides = Some([[slide::<R, 1, 4>, slide::<R, 1, 1>], [slide::<R, 2, 4>, slide::<R, 2, 1>]]);
        set.narrow[0].squares = [
            Some(sweep::<R, Pairs<CELL, 2, 2>, Packed, 1>),
            Some(sweep::<R, Pairs<CELL, 3, 3>, Packed, 1>),
            Some(sweep::<R, Pairs<CELL, 4, 2>, Packed, 1>),
            Some(sweep::<R, Pairs<CELL, 2, 3>, Packed, 1>),
        ];
        // Only sums go backward.
        if R::ROUNDS {
            set.doubled = Some(sweep::<R, Doubled<CELL>, Packed, 2>);
            set.repeated = Some(sweep::<R, Listed<Single<CELL>>, Packed, 1>);
        }
        if CELL == 4 {
            set.strided = Some([Self::strided::<R, 2>(), Self::strided::<R, 3>()]);
            set.quads = Some(sweep::<R, Quads, Packed, 1>);
        }
        set.along = Some(sweep::<R, Along<CELL, LANES>, Spaced<CELL>, 1>);
        set.far_along = Some(sweep::<R, FarAlong<CELL>, Single<CELL>, 1>);
        set.stack = Some(stack::<R>);
        set.inspect = Some(inspect::<R>);
        set
    }

    const fn strided<R: Reducer, const STRIDE: usize>() -> [Kernel; 2] {
        [sweep::<R, Listed<Every<STRIDE>>, Packed, 2>, sweep::<R, Listed<Every<STRIDE>>, Packed, 1>]
    }

    pub const BYTE_MAX: Self =
        Self { far_along: Some(sweep::<ByteMax, FarAlong<1>, Single<1>, 1>), ..Self::general::<ByteMax, 1, 4, 4>() };

    /// The kernels for the widest unit that fits a span.
    pub fn narrow_for(&self, span: usize) -> &Narrow {
        &self.narrow[usize::from(span >= self.narrow[1].unit && self.narrow[1].unit > self.cell_bytes)]
    }
}

/// A float type with its kernels.
pub trait Pooled: Float {
    const MAX: &KernelSet;
    const SUM: &KernelSet;
    const ARG_MAX: &KernelSet;
}

macro_rules! pooled {
    ($type:ty, $cell:literal, $lanes:literal) => {
        impl Pooled for $type {
            const MAX: &KernelSet = &KernelSet::tuned::<FloatMax<Self>, $cell, $lanes>();
            const SUM: &KernelSet =
                &KernelSet { divide: Some(divide_result::<Self>), ..KernelSet::tuned::<Sum<Self>, $cell, $lanes>() };
            // A labelled vector takes two registers, and x86 has sixteen.
            const ARG_MAX: &KernelSet = &KernelSet::general::<ArgMax<Self>, $cell, 8, 2>();
        }
    };
}
pooled!(f32, 4, 4);
pooled!(f64, 8, 2);
