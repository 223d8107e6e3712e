//! Scalar loops that do four items a round. An engine's loop costs as much as a few loads and stores.

/// Runs `$body` for each `$i` below `$len`, as an argument for `item`.
macro_rules! in_fours {
    ($i:ident < $len:expr => $body:expr) => {{
        let (len, mut next) = ($len, 0_usize);
        while next != len & !3 {
            crate::dense::parts::unrolled::unroll!(lane < 4 => {
                let $i = (next, lane);
                $body
            });
            next += 4;
        }
        while next != len {
            let $i = (next, 0);
            $body;
            next += 1;
        }
    }};
}
pub(super) use in_fours;

/// The item at `start + lane`, where the constant `lane` becomes part of the load or store.
///
/// # Safety
/// It exists.
#[inline(always)]
pub unsafe fn item<T>(items: *const T, (start, lane): (usize, usize)) -> *mut T {
    // SAFETY: the caller's promise.
    unsafe { items.add(start).add(lane).cast_mut() }
}
