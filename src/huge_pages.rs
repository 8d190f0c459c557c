//! The system's allocator, asked for huge pages where a block is large. Faulting in an array or a
//! hash table 4 KiB at a time costs more than rating its rows.

use std::alloc::{GlobalAlloc, Layout, System};

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

// SAFETY: every call goes to `System` as it came.
unsafe impl GlobalAlloc for HugePages {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    const PAGE: usize = 4096;
    if size >= 4 << 20 && !block.is_null() {
        let into_page = block.addr() % PAGE;
        let page = block.wrapping_sub(into_page).cast();
        // SAFETY: the range is the pages of a live block, and advice changes no contents.
        unsafe { libc::madvise(page, size + into_page, libc::MADV_HUGEPAGE) };
    }
    block
}
