//! Turns the table in select.rs into code. A kernel's loops are compiled for each reducer, and the choice only once.

macro_rules! kernel_table {
    (
        choices: [$($choice:ident,)*]
        max_gradient: [$($gradient:ident,)*]
        integer_average: [$($integer:ident,)*]
        tile: [$($tile:ident,)*]
        axis: [$($axis:ident,)*]
        block: [$($block:ident,)*]
        general: $general:ident
    ) => {
        use crate::dense::kernels::{$($gradient,)* $($integer,)* $($tile,)* $($axis,)* $($block,)* $general};
        use crate::dense::parts::blocks::Block;
        use crate::dense::parts::cursor::Cursor;
        use crate::dense::parts::gradient::MaxGradient;
        use crate::dense::parts::integers::IntegerAverage;
        use crate::dense::parts::reducer::Reducer;
        use crate::dense::parts::rounds::Arranged;
        use crate::geometry::{Divisor, Pass};
        use crate::runtime::memory::Scratch;
        use crate::simd::Float;

        super::table::ids!($($choice)* $($gradient)* $($integer)* $($tile)* $($axis)* $($block)* ; $general);

        /// The kernels that are compiled for one reducer.
        pub struct Kernels {
            $($tile: Option<$tile::Kernel>,)*
            $($axis: Option<$axis::Kernel>,)*
            $($block: Option<$block::Kernel>,)*
            pub $general: $general::Kernel,
        }

        impl Kernels {
            pub const fn new<R: Reducer>() -> Self {
                Self {
                    $($tile: $tile::Kernel::new::<R>(),)*
                    $($axis: $axis::Kernel::new::<R>(),)*
                    $($block: $block::Kernel::new::<R>(),)*
                    $general: $general::Kernel::new::<R>(),
                }
            }

            super::table::getters!($($tile)* $($axis)* $($block)*);

            /// Reduces a whole tile if a kernel fits it, and returns whether the reducer's alarm rang. The divisor
            /// is fixed, or follows the windows.
            ///
            /// # Safety
            /// The cursors are at the start of buffers with the pass's source and destination cells, which do not
            /// overlap.
            pub unsafe fn reduce_tile(&self, pass: &Pass, divisor: Option<&Divisor>, src: Cursor, dst: Cursor) -> Option<bool> {
                $(if let Some(kernel) = self.$tile().filter(|kernel| kernel.fits(pass, divisor)) {
                    Id::$tile.count();
                    // SAFETY: the pass fits, and the rest is the caller's promise.
                    return Some(unsafe { kernel.run(pass, divisor, src, dst) });
                })*
                None
            }

            /// Whether a kernel does this axis for less than reading its taps costs.
            pub fn takes_axis(&self, pass: &Pass, axis: usize, by_taps: Option<f32>) -> bool {
                $(self.$axis().is_some_and(|kernel| kernel.fits(pass, axis, by_taps)))||*
            }

            /// # Safety
            /// As for `reduce_tile`. No axis but `axis` is pooled, and `takes_axis` holds.
            pub unsafe fn reduce_axis(
                &self,
                pass: &Pass,
                axis: usize,
                by_taps: Option<f32>,
                [src, dst]: [Cursor; 2],
                scratch: Scratch,
            ) {
                $(if let Some(kernel) = self.$axis().filter(|kernel| kernel.fits(pass, axis, by_taps)) {
                    Id::$axis.count();
                    // SAFETY: the caller's promise.
                    return unsafe { kernel.run(pass, axis, src, dst, scratch) };
                })*
                unreachable!("no kernel takes this axis")
            }

            /// Lets the first kernel that fits arrange the block's loops.
            pub fn arrange(&self, block: &mut Block) -> Arranged {
                $(if let Some(kernel) = self.$block().filter(|kernel| kernel.fits(block)) {
                    Id::$block.count();
                    return kernel.arrange(block);
                })*
                #[cfg(debug_assertions)]
                assert!(
                    block.taps.count <= block.taps.offsets.len() || SWITCHES.iter().any(|switch| !switch.is_on()),
                    "a release build has no loop for so many taps"
                );
                Id::$general.count();
                self.$general.arrange(block)
            }
        }

        #[allow(non_camel_case_types, reason = "a kernel's id is the name of its file")]
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum IntegerKernel {
            $($integer,)*
        }

        /// The choice comes before the tiles are cut, as it decides the types in which they are staged.
        pub fn integer_average(call: &IntegerAverage) -> Option<IntegerKernel> {
            $(if Id::$integer.is_on() && $integer::fits(call) {
                Id::$integer.count();
                return Some(IntegerKernel::$integer);
            })*
            None
        }

        #[allow(non_camel_case_types, reason = "it is the name of its switch")]
        #[derive(Clone, Copy)]
        pub enum Choice {
            $($choice,)*
        }

        impl Choice {
            /// To be asked last, once it suits the work. False only if it has been switched off.
            #[inline(always)]
            pub fn is_taken(self) -> bool {
                let id = match self {
                    $(Self::$choice => Id::$choice,)*
                };
                id.is_on().then(|| id.count()).is_some()
            }
        }

        /// Returns whether a kernel has written `dx`.
        pub fn max_gradient<T: Float>(work: &MaxGradient<T>, dx: &mut [T], mut scratch: Scratch) -> bool {
            $(if Id::$gradient.is_on() && $gradient::fits(work) {
                Id::$gradient.count();
                return $gradient::run(work, dx, scratch.lend());
            })*
            false
        }
    };
}

macro_rules! getters {
    ($($kernel:ident)*) => {$(
        /// The kernel, if this reducer has it and it is switched on.
        #[inline(always)]
        pub fn $kernel(&self) -> Option<&$kernel::Kernel> {
            self.$kernel.as_ref().filter(|_| Id::$kernel.is_on())
        }
    )*};
}

macro_rules! ids {
    ($($kernel:ident)* ; $general:ident) => {
        #[allow(non_camel_case_types, reason = "a kernel's id is the name of its file")]
        #[derive(Clone, Copy)]
        enum Id {
            $($kernel,)*
            $general,
        }

        /// One for each kernel, in the order of the table.
        #[cfg(any(debug_assertions, feature = "switches"))]
        pub static SWITCHES: [super::switches::Switch; Id::$general as usize + 1] = [
            $(super::switches::Switch::new(stringify!($kernel), false),)*
            super::switches::Switch::new(stringify!($general), true),
        ];

        #[cfg(any(debug_assertions, feature = "switches"))]
        impl Id {
            fn is_on(self) -> bool {
                SWITCHES[self as usize].is_on()
            }

            fn count(self) {
                SWITCHES[self as usize].count();
            }
        }

        #[cfg(not(any(debug_assertions, feature = "switches")))]
        impl Id {
            #[inline(always)]
            fn is_on(self) -> bool {
                true
            }

            #[inline(always)]
            fn count(self) {}
        }
    };
}

pub(super) use {getters, ids, kernel_table};
