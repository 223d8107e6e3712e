//! Unrolling by hand.

/// Runs `$body` for each `$i` below `$len`, a constant of at most 4. The crate is optimised for size, so the compiler
/// unrolls nothing, and an array that a loop indexes would not stay in registers.
macro_rules! unroll {
    ($i:ident < $len:expr => $body:expr) => {
        $crate::dense::parts::unroll::unroll!(@each $i, $len, $body, 0 1 2 3)
    };
    (@each $i:ident, $len:expr, $body:expr, $($index:literal)*) => {{
        $(if const { $index < $len } {
            // The `min` keeps the index in bounds in the branches that are not taken.
            let $i = usize::min($index, $len - 1);
            $body;
        })*
    }};
}
pub(crate) use unroll;
