//! Scalar loops that do four items a round. An engine's loop costs as much as a few loads and stores, and the compiler,
//! which optimises this crate for size, unrolls nothing.

/// Runs `$body` for each `$i` below `$len`, in order. `$i` is an index for `item_at`.
macro_rules! in_fours {
    ($i:ident < $len:expr => $body:expr) => {
        $crate::simd::in_fours!(@lanes $i, $len, $body, 0 1 2 3)
    };
    (@lanes $i:ident, $len:expr, $body:expr, $($lane:literal)*) => {{
        let (len, mut next) = ($len, 0_usize);
        while next != len & !3 {
            $({
                let $i = (next, $lane);
                $body;
            })*
            next += 4;
        }
        while next != len {
            let $i = (next, 0);
            $body;
            next += 1;
        }
    }};
}
pub(crate) use in_fours;

/// The item at `start + lane`. The two are added apart, so that the constant `lane` becomes part of the load or store.
///
/// # Safety
/// `items` has that item.
#[inline(always)]
pub unsafe fn item_at<T>(items: *const T, (start, lane): (usize, usize)) -> *mut T {
    // SAFETY: the item lies in the allocation of `items`, and so does the one at `start`.
    unsafe { items.add(start).add(lane).cast_mut() }
}
