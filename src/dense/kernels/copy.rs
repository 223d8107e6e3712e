//! Windows of one cell each, as when adaptive pooling is asked for the size that it is given.
//!
//! ```text
//! src     a b c d
//! dst     a b c d
//!
//! for each cell:
//!     dst[cell] = src[cell]
//! ```

use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::reducer::Reducer;
use crate::geometry::{AxisView, Divisor, Pass};

pub struct Kernel {
    cell_bytes: usize,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if R::LABELLED { None } else { Some(Self { cell_bytes: size_of::<R::Cell>() }) }
    }

    pub fn fits(&self, pass: &Pass, divisor: Option<&Divisor>) -> bool {
        pass.views.iter().all(AxisView::is_identity)
            && divisor.is_none_or(|divisor| divisor.is_fixed() && divisor.factor == 1.0)
    }

    /// # Safety
    /// The pass fits. The cursors are at the start of buffers with its cells, which do not overlap.
    pub unsafe fn run(&self, pass: &Pass, _: Option<&Divisor>, src: Cursor, dst: Cursor) -> bool {
        let bytes = pass.dst_cells() * self.cell_bytes;
        // SAFETY: the caller's promise.
        unsafe { dst.checked(bytes).copy_from_nonoverlapping(src.checked(bytes), bytes) };
        false
    }
}
