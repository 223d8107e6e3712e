//! Windows of two, three or four taps on a packed line, such as 2×2 with the channels last. The offsets of the taps
//! stay in registers, so there is no loop over them.
//!
//! ```text
//! tap 0   a0 b0 c0 d0 | e0 f0 g0 h0     two vectors a round
//! tap 1   a1 b1 c1 d1 | e1 f1 g1 h1
//! result  a  b  c  d  | e  f  g  h
//!
//! for each position:
//!     dst[position] = combine(src[position], src[position + second], …)
//! ```

use super::any_taps::one_vector;
use crate::dense::parts::blocks::{Block, Order};
use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::Nest;
use crate::dense::parts::reducer::{Partial, Reducer};
use crate::dense::parts::rounds::{Arranged, Offsets, Run, Window, rounds};

const VECTORS: usize = 2;

pub struct Kernel {
    two: Run,
    three: Run,
    four: Run,
    rest: Run,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if !R::IS_TUNED {
            return None;
        }
        Some(Self {
            two: rounds::<R, Fixed<2>, Packed, VECTORS>,
            three: rounds::<R, Fixed<3>, Packed, VECTORS>,
            four: rounds::<R, Fixed<4>, Packed, VECTORS>,
            rest: one_vector::<R>(),
        })
    }

    pub fn fits(&self, block: &Block) -> bool {
        block.is_packed() && (2..=4).contains(&block.taps.count)
    }

    pub fn arrange(&self, block: &mut Block) -> Arranged {
        let main = match block.taps.count {
            2 => self.two,
            3 => self.three,
            _ => self.four,
        };
        Arranged::packed(block, main, VECTORS, self.rest, Order::Any)
    }
}

#[derive(Clone, Copy)]
struct Fixed<const COUNT: usize>(Offsets<COUNT>);

impl<const COUNT: usize> Window<VECTORS> for Fixed<COUNT> {
    #[inline(always)]
    fn new(nest: &Nest) -> Self {
        Self(Offsets::every(nest.taps, 1))
    }

    #[inline(always)]
    unsafe fn reduce<R: Reducer>(self, src: Cursor, _: &mut Partial) -> [Partial; VECTORS] {
        // SAFETY: the caller's promise.
        unsafe { self.0.reduce::<R, VECTORS>(Packed, src) }
    }
}
