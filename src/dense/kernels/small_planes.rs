//! 3×3 and 5×5 windows at stride 1 on small planes, with the channels first. Such a plane is largely edge, so this
//! treats edges like the rest, where blocks would gather them a cell at a time.
//!
//! It slides down four columns. A tap that reaches past a row reads the next one, and is masked. Each row's result
//! joins all windows that are under way, which stay in registers.
//!
//! ```text
//! row     z | a b c d e f …
//! tap 0   - a b c               z is masked
//! tap 1   a b c d
//! tap 2   b c d e
//!
//! for each plane, row and column:
//!     dst[row][column] = combine(src[row + i - pad][column + j - pad] for i, j in the window and in the plane)
//! ```

use crate::dense::parts::cursor::Cursor;
use crate::dense::parts::lanes::Packed;
use crate::dense::parts::nest::parts;
use crate::dense::parts::reducer::Reducer;
use crate::dense::parts::unrolled::{repeat, unroll};
use crate::geometry::{AxisView, Divisor, Pass};
use crate::simd::{self, Element, Float};
use std::mem::MaybeUninit;

const CELL: usize = 4;
const LANES: usize = 4;
/// On longer rows the edges matter little, and going down them leaves the first-level cache.
const LONGEST_SIDE: usize = 64;
/// The most cells that a tap lies outside its row.
const MARGIN: usize = 2;
/// The cells of the planes that take one column after another.
const GROUP_CELLS: usize = 2048;

pub struct Kernel {
    of_three: Slide,
    of_five: Slide,
}

/// Returns whether the reducer's alarm rang.
type Slide = unsafe fn(&Columns, Cursor, Cursor) -> bool;

/// Four columns of some planes.
struct Columns<'a> {
    planes: usize,
    /// The rows of a plane before its first result, those that each end a window, and the windows that are then left.
    rows: [usize; 3],
    /// The bytes of a source plane, of a row of it, and of a row of the destination.
    plane_bytes: usize,
    pitches: [usize; 2],
    /// From the first tap on, all ones for the columns that lie outside the plane.
    outside: &'a [i32],
    /// The weight of each row and of the four columns, if sums are divided.
    weights: Option<[&'a [f32]; 2]>,
}

impl Kernel {
    pub const fn new<R: Reducer>() -> Option<Self> {
        if !R::IS_TUNED {
            return None;
        }
        Some(Self { of_three: slide::<R, 2>, of_five: slide::<R, 4> })
    }

    pub fn fits(&self, pass: &Pass, _: Option<&Divisor>) -> bool {
        let [depth, height, width] = &pass.views;
        let kernel = width.axis.windows.kernel;
        let suits = |view: &AxisView| {
            // Each window's middle tap is a cell.
            let middle = view.first_tap().and_then(|first| (kernel / 2).checked_add_signed(first));
            view.axis.windows.kernel == kernel
                && middle.is_some_and(|middle| middle <= kernel / 2 && middle + view.dst_len <= view.src_len)
                && (kernel..=LONGEST_SIDE).contains(&view.src_len)
        };
        (kernel == 3 || kernel == 5)
            && pass.inner == 1
            && depth.is_identity()
            && width.dst_len >= LANES
            && suits(height)
            && suits(width)
    }

    /// # Safety
    /// The pass fits. The cursors are at the start of buffers with its source and destination cells, which do not overlap.
    pub unsafe fn run(&self, pass: &Pass, divisor: Option<&Divisor>, src: Cursor, dst: Cursor) -> bool {
        let [depth, height, width] = &pass.views;
        let mut weights = [[0.0; LONGEST_SIDE]; 2];
        if let Some(divisor) = divisor {
            for (axis, (weights, factor)) in (1..).zip(weights.iter_mut().zip([divisor.factor, 1.0])) {
                for (i, weight) in weights[..pass.views[axis].dst_len].iter_mut().enumerate() {
                    *weight = (factor * divisor.weight(axis, pass.views[axis].dst_start + i)) as f32;
                }
            }
        }
        let (kernel, planes) = (width.axis.windows.kernel, pass.outer * depth.dst_len);
        let slide = if kernel == 3 { self.of_three } else { self.of_five };
        let (above, before) =
            (height.first_tap().expect("it fits").unsigned_abs(), width.first_tap().expect("it fits").unsigned_abs());
        let (cells, lead) = (height.src_len * width.src_len, kernel - 1 - above);
        let ending = height.dst_len.min(height.src_len - lead);
        let mut outside = [-1; LONGEST_SIDE + 2 * MARGIN];
        outside[before..][..width.src_len].fill(0);

        // Taps would leave the buffer in the first plane and in the last, so those are read from a copy.
        let mut copy = MaybeUninit::<[f32; LONGEST_SIDE * LONGEST_SIDE + 2 * MARGIN]>::uninit();
        let copy = std::ptr::slice_from_raw_parts_mut(copy.as_mut_ptr().cast::<f32>(), cells + 2 * MARGIN);
        let (mut plane, mut rang) = (0, false);
        while plane < planes {
            let (mut from, mut group) =
                (src.skip(plane * cells * CELL), (GROUP_CELLS / cells + 1).min(planes - 1 - plane));
            if plane == 0 || group == 0 {
                let (own, copy) = (from.checked(cells * CELL), Cursor::new(copy, copy));
                (from, group) = (copy.skip(MARGIN * CELL), 1);
                // SAFETY: the copy has room for a plane between its margins.
                unsafe {
                    simd::store(copy.values, simd::zeros());
                    simd::store(copy.values.add(cells * CELL), simd::zeros());
                    from.values.copy_from_nonoverlapping(own, cells * CELL);
                }
            }
            for column in parts(width.dst_len, LANES) {
                let columns = Columns {
                    planes: group,
                    rows: [lead, ending, height.dst_len - ending],
                    plane_bytes: cells * CELL,
                    pitches: [width.src_len * CELL, width.dst_len * CELL],
                    outside: &outside[column..],
                    weights: divisor.map(|_| [&weights[0][..], &weights[1][column..]]),
                };
                let to = dst.skip((plane * height.dst_len * width.dst_len + column) * CELL);
                // SAFETY: the planes and the columns are the pass's, and have a margin on both sides.
                rang |= unsafe { slide(&columns, from.skip(column.wrapping_sub(before).wrapping_mul(CELL)), to) };
            }
            plane += group;
        }
        rang
    }
}

/// A window has `OTHERS` taps a side beside its middle one.
///
/// # Safety
/// `src` is at the first tap of the first row, and `dst` at the first result. All taps of the rows are readable.
unsafe fn slide<R: Reducer, const OTHERS: usize>(columns: &Columns, mut src: Cursor, mut dst: Cursor) -> bool {
    let Columns { planes, plane_bytes, pitches, outside, weights, .. } = *columns;
    let empty = repeat::<_, 2>(R::empty().value);
    let tap_of = |other: usize| other + usize::from(other >= OTHERS / 2);
    // SAFETY: the caller's promise. Each column and each row has its mask and its weight.
    unsafe {
        let mut masks = repeat::<_, OTHERS>(simd::zeros());
        unroll!(i < OTHERS => masks[i] = simd::load(outside.as_ptr().add(tap_of(i))));
        let (divides, row_weights, column_weights) = match weights {
            Some([rows, columns]) if R::ROUNDS => (true, rows.as_ptr(), simd::load(columns.as_ptr())),
            _ => (false, std::ptr::null(), simd::zeros()),
        };
        let mut alarm = simd::zeros();
        for _ in 0..planes {
            let (mut begun, mut from, mut weight) = (repeat::<_, OTHERS>(R::empty()), src, row_weights);
            // One loop does all rows. What the first ones store is overwritten, and the last ones read an empty row.
            for (stage, &count) in columns.rows.iter().enumerate() {
                let (src_step, dst_step) =
                    (if stage < 2 { pitches[0] } else { 0 }, if stage > 0 { pitches[1] } else { 0 });
                let (weight_step, mut left) = (usize::from(stage > 0), count);
                from = if stage < 2 { from } else { Cursor::new(&empty, &empty) };
                while left > 0 {
                    let mut own = R::load(Packed, from.add(OTHERS / 2 * CELL));
                    let mut ends = own.side;
                    unroll!(i < OTHERS => {
                        let mut tap = R::load(Packed, from.add(tap_of(i) * CELL));
                        ends = if i == 0 { tap.side } else if i + 1 == OTHERS { R::watch(ends, tap.side) } else { ends };
                        // All ones are a NaN, which a maximum passes over.
                        tap.value = if R::ROUNDS { simd::and_not(tap.value, masks[i]) } else { simd::or(tap.value, masks[i]) };
                        own = R::combine(own, tap);
                    });
                    let mut result = R::combine(begun[0], own);
                    unroll!(i < (OTHERS - 1) => begun[i] = R::combine(begun[i + 1], own));
                    begun[OTHERS - 1] = own;
                    // Between them, the first and the last tap see every cell.
                    alarm = R::watch(alarm, if R::ROUNDS { result.side } else { ends });
                    if divides {
                        result = R::finish(result, f32::mul((*weight).splat(), column_weights));
                    }
                    R::store(Packed, dst, result);
                    (from, dst, weight, left) =
                        (from.skip(src_step), dst.skip(dst_step), weight.wrapping_add(weight_step), left - 1);
                }
            }
            src = src.skip(plane_bytes);
        }
        R::rings(alarm)
    }
}
