//! Large allocations, whose first use costs more in page faults than in work.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

/// From this many bytes on, memory is likely to come fresh from the kernel.
pub const LARGE: usize = 8 << 20;

/// Asks Linux to back a large block with huge pages, so that it takes 512 times fewer faults.
#[inline(always)]
pub fn advise(block: NonNull<u8>, size: usize) {
    if size >= LARGE {
        advise_huge_pages(block, size);
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: NonNull<u8>, _: usize) {}

#[cfg(target_os = "linux")]
#[cold]
fn advise_huge_pages(block: NonNull<u8>, size: usize) {
    use std::ffi::{c_int, c_void};
    const PAGE: usize = 4096;
    const MADV_HUGEPAGE: c_int = 14;
    unsafe extern "C" {
        fn madvise(address: *mut c_void, length: usize, advice: c_int) -> c_int;
    }
    // Rounding outwards keeps the block one mapping, which `realloc` can move without a copy.
    let lead = block.addr().get() % PAGE;
    // SAFETY: this advice changes neither the contents of a page nor access to it. A refusal does no harm.
    unsafe { madvise(block.as_ptr().wrapping_sub(lead).cast(), lead + size, MADV_HUGEPAGE) };
}

/// One allocation that holds many tables of one size.
pub struct Slab {
    base: NonNull<u8>,
    layout: Layout,
    stride: usize,
}

// SAFETY: a slab only frees its memory, and the tables in it have their own bounds.
unsafe impl Send for Slab {}
// SAFETY: as for `Send`.
unsafe impl Sync for Slab {}

impl Slab {
    /// Room for `count` pieces, if that is large.
    #[inline]
    pub fn for_pieces(piece: Layout, count: usize) -> Option<Self> {
        // Pieces begin on cache lines, so that groups straddle as few as they can.
        let piece = piece.align_to(64).expect("capacity overflow").pad_to_align();
        let size = piece.size().checked_mul(count).expect("capacity overflow");
        (size >= LARGE).then(|| {
            let layout = Layout::from_size_align(size, piece.align()).expect("capacity overflow");
            // SAFETY: the size is not zero.
            let Some(base) = NonNull::new(unsafe { alloc::alloc(layout) }) else { alloc::handle_alloc_error(layout) };
            advise(base, size);
            Self { base, layout, stride: piece.size() }
        })
    }

    pub fn piece(&self, index: usize) -> NonNull<u8> {
        assert!(index < self.layout.size() / self.stride);
        // SAFETY: in range.
        unsafe { self.base.add(index * self.stride) }
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        // SAFETY: the pointer and layout are those of the allocation.
        unsafe { alloc::dealloc(self.base.as_ptr(), self.layout) }
    }
}
