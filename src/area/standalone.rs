//! The root of a second, tiny crate: the wasm inside `wasm-pooling/shrink`. scripts/wasm/shrink.mjs compiles it.
//!
//! It has no standard library, no allocator and no bindings, and shares the files beside it with the main crate.

#![no_std]
#![allow(dead_code, reason = "the main crate uses more of the shared files")]

mod byte_rows;
mod columns;
mod covers;
mod means;
mod srgb;
mod stream;
mod sums;

use byte_rows::Pixels;
use core::arch::wasm32::{memory_grow, memory_size, unreachable};
use stream::{Images, Stream};

/// As much of the main crate's module as the shared files use.
mod simd {
    pub use core::arch::wasm32 as instructions;
    pub use instructions::{v128 as Vector, v128_and as and, v128_andnot as and_not, v128_any_true as any};

    /// # Safety
    /// 16 bytes are readable at `from`.
    #[inline(always)]
    pub unsafe fn load<T>(from: *const T) -> Vector {
        // SAFETY: the caller's promise.
        unsafe { instructions::v128_load(from.cast()) }
    }

    /// # Safety
    /// 16 bytes are writable at `to`.
    #[inline(always)]
    pub unsafe fn store<T>(to: *mut T, vector: Vector) {
        // SAFETY: the caller's promise.
        unsafe { instructions::v128_store(to.cast(), vector) }
    }

    #[inline(always)]
    pub const fn vector(bytes: u128) -> Vector {
        instructions::u64x2(bytes as u64, (bytes >> 64) as u64)
    }
}

#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    unreachable()
}

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    fn read(first_row: usize, to: *mut u8, bytes: usize);
    fn write(first_row: usize, from: *const u8, bytes: usize);
}

unsafe extern "C" {
    /// The linker puts this after the stack and the data.
    static mut __heap_base: u64;
}

struct Host;

impl Images for Host {
    fn read(&mut self, first_row: usize, bytes: &mut [u8]) {
        // SAFETY: src/js/shrink/kernel.ts writes just these bytes.
        unsafe { read(first_row, bytes.as_mut_ptr(), bytes.len()) }
    }

    fn write(&mut self, first_row: usize, bytes: &[u8]) {
        // SAFETY: it only reads them.
        unsafe { write(first_row, bytes.as_ptr(), bytes.len()) }
    }
}

/// Returns false, with nothing done, if there is not enough memory.
#[unsafe(no_mangle)]
#[allow(clippy::too_many_arguments)]
extern "C" fn shrink(
    height: usize,
    width: usize,
    channels: usize,
    out_height: usize,
    out_width: usize,
    has_alpha: bool,
    is_weighted: bool,
    is_linear: bool,
) -> bool {
    const PAGE: u64 = 1 << 16;
    let pixels = Pixels { channels, has_alpha, is_weighted, is_linear };
    let stream = Stream { size: [height, width], output_size: [out_height, out_width], pixels };
    let (start, words) = (&raw mut __heap_base, stream.words());
    let pages = (start as u64 + 8 * words).div_ceil(PAGE) as usize;
    if 8 * words > isize::MAX as u64 || memory_grow::<0>(pages.saturating_sub(memory_size::<0>())) == usize::MAX {
        return false;
    }
    // SAFETY: memory has just grown to hold these words, and nothing else uses it.
    stream.run(unsafe { core::slice::from_raw_parts_mut(start, words as usize) }, &mut Host);
    true
}
