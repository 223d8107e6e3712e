//! The general kernel, which fits every block: it walks the list of a window's taps, with a window in each lane.
//!
//! ```text
//! packed: a span fills a vector         gathered: it does not, so lanes are loaded one by one
//! tap 0   a0 b0 c0 d0                   a0 a1 a2 b0 b1 b2 c0 c1 c2 d0 d1 d2
//! tap 1   a1 b1 c1 d1                   |        |        |        |          tap 0, then 1, then 2
//! result  a  b  c  d                    a        b        c        d
//!
//! for each position:
//!     dst[position] = combine(src[position + offset] for offset in taps)
//! ```

use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::{Lanes, Packed, Spaced};
use crate::dense::parts::nest::Nest;
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Run, Window, rounds};
use crate::dense::parts::unrolled::{combine_all, load_all};
use crate::simd::{Element, Unit, VECTOR_BYTES};

pub struct Kernel {
    listed: Loops,
    /// For more taps than a list holds. Only a build that can switch off the kernels for those needs it.
    #[cfg(any(debug_assertions, feature = "switches"))]
    unlisted: Loops,
    pub vectors: usize,
    cell_bytes: usize,
    pixel_bytes: usize,
}

struct Loops {
    packed: Run,
    packed_rest: Run,
    gathered_cells: Run,
    gathered_pixels: Run,
}

macro_rules! loops {
    ($window:ident) => {
        Loops {
            packed: match R::VECTORS {
                2 => rounds::<R, $window<Packed>, Packed, 2>,
                _ => rounds::<R, $window<Packed>, Packed, 4>,
            },
            packed_rest: rounds::<R, $window<Packed>, Packed, 1>,
            gathered_cells: rounds::<R, $window<Spaced<R::Cell>>, Spaced<R::Cell>, 1>,
            gathered_pixels: match has_pixels::<R>() {
                true => rounds::<R, $window<Spaced<Pixel<R>>>, Spaced<Pixel<R>>, 1>,
                false => rounds::<R, $window<Spaced<R::Cell>>, Spaced<R::Cell>, 1>,
            },
        }
    };
}

pub type Pixel<R> = <<R as Reducer>::Cell as Element>::Pixel;

/// Whether whole pixels are worth loops of their own, as those of RGBA bytes are. Two channels of floats are rare.
pub const fn has_pixels<R: Reducer>() -> bool {
    R::Cell::BYTES == 1
}

/// One packed vector a round, which other kernels use for the end of a line.
pub const fn one_vector<R: Reducer>() -> Run {
    rounds::<R, Listed<Packed>, Packed, 1>
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Self {
        Self {
            listed: loops!(Listed),
            #[cfg(any(debug_assertions, feature = "switches"))]
            unlisted: loops!(Unlisted),
            vectors: R::VECTORS,
            cell_bytes: R::Cell::BYTES,
            pixel_bytes: if has_pixels::<R>() { Pixel::<R>::BYTES } else { R::Cell::BYTES },
        }
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        assert!(!block.starts_open);
        let loops = &self.listed;
        #[cfg(any(debug_assertions, feature = "switches"))]
        let loops = if block.taps.count > block.taps.offsets.len() { &self.unlisted } else { loops };
        if block.is_packed() {
            return Arranged::packed(block, loops.packed, self.vectors, loops.packed_rest, Order::Any);
        }
        let (run, unit) = match block.span >= self.pixel_bytes {
            true => (loops.gathered_pixels, self.pixel_bytes),
            false => (loops.gathered_cells, self.cell_bytes),
        };
        block.choose_line(VECTOR_BYTES / unit);
        Arranged::even(run, unit, VECTOR_BYTES / unit, Order::Any)
    }
}

/// From one tap to `Taps::LISTED`.
#[derive(Clone, Copy)]
pub struct Listed<L> {
    lanes: L,
    others: [*const usize; 2],
}

impl<L: Lanes, const N: usize> Window<N> for Listed<L> {
    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        let others = nest.taps.listed()[1..].as_ptr_range();
        Self { lanes: L::new(nest.line.src_step), others: [others.start, others.end] }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; N] {
        // SAFETY: the caller's promise.
        unsafe {
            let (mut partials, [mut offset, end]) = (load_all::<R, N>(self.lanes, src, L::DISTANCE), self.others);
            if offset == end {
                return partials;
            }
            // With its test at the end, a short loop costs less.
            loop {
                partials = combine_all::<R, N>(partials, load_all::<R, N>(self.lanes, src.skip(*offset), L::DISTANCE));
                offset = offset.add(1);
                if offset == end {
                    return partials;
                }
            }
        }
    }
}

/// One row of any number of taps.
#[cfg(any(debug_assertions, feature = "switches"))]
#[derive(Clone, Copy)]
struct Unlisted<L> {
    lanes: L,
    count: usize,
    step: usize,
}

#[cfg(any(debug_assertions, feature = "switches"))]
impl<L: Lanes, const N: usize> Window<N> for Unlisted<L> {
    fn new(nest: &Nest) -> Self {
        Self { lanes: L::new(nest.line.src_step), count: nest.taps.count, step: nest.taps.row_step }
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; N] {
        // SAFETY: the caller's promise.
        let load = |tap| unsafe { load_all::<R, N>(self.lanes, src.skip(tap * self.step), L::DISTANCE) };
        (1..self.count).fold(load(0), |partials, tap| combine_all::<R, N>(partials, load(tap)))
    }
}
