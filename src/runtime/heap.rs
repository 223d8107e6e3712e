//! The allocator of a wasm instance: talc, on a heap that ends where wasm memory does.
//!
//! The standard allocator is several times the code, and grows memory by the whole of a request even when most of it
//! is free at the end of the heap, so that a freed tensor could not serve a larger one.

use std::alloc::{GlobalAlloc, Layout};
use std::arch::wasm32::memory_grow;
use std::cell::UnsafeCell;
use std::ops::Range;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use talc::base::Talc;
use talc::source::Manual;
use talc::wasm::WasmBinning;

/// Every block starts on one.
const CACHE_LINE: usize = 64;
const PAGE_BYTES: usize = 64 << 10;
/// talc keeps this much after each block.
const TAG_BYTES: usize = size_of::<usize>();
/// What rayon and the standard library keep for a thread, with room to spare.
const BYTES_PER_THREAD: usize = 8 << 10;

struct Blocks {
    talc: Talc<Manual, WasmBinning>,
    /// None until the first page is claimed.
    end: Option<NonNull<u8>>,
    /// A small heap within a block of the other, and its addresses.
    aside: Talc<Manual, WasmBinning>,
    aside_at: Range<usize>,
}

impl Blocks {
    /// Adds the pages that the free end of the heap lacks for `bytes`, or at least one.
    fn grow(&mut self, bytes: usize) -> Option<()> {
        // SAFETY: `end` is what talc last gave for the heap. New pages are ours alone.
        unsafe {
            let free = self.end.map_or(0, |end| end.addr().get() - self.talc.reserved(end).up_to.addr().get());
            let pages = bytes.saturating_sub(free) / PAGE_BYTES + 1;
            let start = memory_grow::<0>(pages).checked_mul(PAGE_BYTES)? as *mut u8;
            // The end of a full memory has no address.
            let bytes = (pages * PAGE_BYTES).min(usize::MAX - start.addr());
            self.end = match self.end.filter(|end| end.as_ptr() == start) {
                Some(end) => Some(self.talc.extend(end, start.wrapping_add(bytes))),
                None => self.talc.claim(start, bytes),
            };
        }
        Some(())
    }
}

struct Locked {
    /// Only workers that are starting contend for it. It spins, since a page's main thread may not block.
    is_locked: AtomicBool,
    blocks: UnsafeCell<Blocks>,
}

// SAFETY: `blocks` is used only under the lock.
unsafe impl Sync for Locked {}

static BLOCKS: Locked = Locked {
    is_locked: AtomicBool::new(false),
    blocks: UnsafeCell::new(Blocks { talc: Talc::new(Manual), end: None, aside: Talc::new(Manual), aside_at: 0..0 }),
};

fn with_blocks<R>(run: impl FnOnce(&mut Blocks) -> R) -> R {
    while BLOCKS.is_locked.swap(true, Acquire) {}
    // SAFETY: the lock is ours.
    let result = run(unsafe { &mut *BLOCKS.blocks.get() });
    BLOCKS.is_locked.store(false, Release);
    result
}

pub struct Heap {
    /// Blocks up to this size go to the memory that was set aside, while that has room.
    most_bytes_aside: usize,
}

/// For tensors and working memory.
pub static HEAP: Heap = Heap { most_bytes_aside: 0 };

#[global_allocator]
static GLOBAL: Heap = Heap { most_bytes_aside: 2 * BYTES_PER_THREAD };

/// Sets memory aside for the small blocks that threads take when they first run, and keep. Beyond a tensor, one of
/// those would part its memory from the rest for good. Only the first call does anything.
pub fn set_aside_for(threads: usize) {
    // The standard library takes a few bytes for each thread from an allocator of its own. That gets its page now:
    // later it would grow memory under workers that are starting, and split this heap.
    #[cfg(target_feature = "atomics")]
    // SAFETY: the layout is not empty, and the block is freed as it was allocated.
    unsafe {
        let layout = Layout::new::<[u8; PAGE_BYTES / 2]>();
        if let Some(block) = NonNull::new(std::hint::black_box(std::alloc::System.alloc(layout))) {
            std::alloc::System.dealloc(block.as_ptr(), layout);
        }
    }
    let bytes = (threads + 1) * BYTES_PER_THREAD;
    // SAFETY: the size is small and not zero. The block is new, and is never freed.
    unsafe {
        if with_blocks(|blocks| blocks.aside_at.is_empty())
            && let Some(start) = NonNull::new(HEAP.alloc(Layout::from_size_align_unchecked(bytes, CACHE_LINE)))
        {
            with_blocks(|blocks| {
                blocks.aside.claim(start.as_ptr(), bytes);
                blocks.aside_at = start.addr().get()..start.addr().get() + bytes;
            });
        }
    }
}

/// With its tag a block is whole cache lines, so aligning the next leaves no gap in which a small one could settle.
fn block_for(layout: Layout) -> Option<Layout> {
    let bytes = (layout.size() + TAG_BYTES).next_multiple_of(CACHE_LINE) - TAG_BYTES;
    Layout::from_size_align(bytes, CACHE_LINE).ok().filter(|_| layout.align() <= CACHE_LINE)
}

// SAFETY: talc gives blocks that do not overlap, and `block_for` covers the size and the alignment.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(block) = block_for(layout) else { return null_mut() };
        with_blocks(|blocks| {
            if block.size() <= self.most_bytes_aside
                // SAFETY: a block is never empty.
                && let Some(start) = unsafe { blocks.aside.try_allocate(block) }
            {
                return start.as_ptr();
            }
            loop {
                // SAFETY: a block is never empty.
                if let Some(start) = unsafe { blocks.talc.try_allocate(block) } {
                    return start.as_ptr();
                }
                if blocks.grow(block.size()).is_none() {
                    return null_mut();
                }
            }
        })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        debug_assert!(start.addr().is_multiple_of(CACHE_LINE) && block_for(layout).is_some());
        with_blocks(|blocks| {
            let talc = if blocks.aside_at.contains(&start.addr()) { &mut blocks.aside } else { &mut blocks.talc };
            // SAFETY: the caller's promise that `alloc` gave `start` for this layout, and so for this block.
            unsafe { talc.deallocate(start, block_for(layout).unwrap_unchecked()) }
        });
    }
}
