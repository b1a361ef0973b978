//! Bytes per entry, counted at the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::keys::{Key, Keys};
use crate::peers::Peer;
use crate::workloads::filled;

thread_local!(static LIVE: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Go's figure includes the rounding of its allocator, so this is a block's cost in glibc's.
#[inline]
fn cost(size: usize) -> usize {
    (size + 8).next_multiple_of(16).max(32)
}

#[inline]
fn note(freed: usize, taken: usize) {
    LIVE.set(LIVE.get().wrapping_sub(freed).wrapping_add(taken));
}

#[allow(unsafe_code)]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(0, cost(layout.size()));
        // SAFETY: the contract is the caller's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        note(cost(layout.size()), 0);
        // SAFETY: the contract is the caller's.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note(cost(layout.size()), cost(size));
        // SAFETY: the contract is the caller's.
        unsafe { System.realloc(block, layout, size) }
    }
}

/// For maps grown from empty, headers included. The text of string keys is borrowed, and not counted.
pub fn bytes_per_entry<K: Key, M: Peer<K>>(keys: &Keys<K>) -> f64 {
    let count = (crate::keys::STEPS / keys.size).max(1);
    let before = LIVE.get();
    let maps: Vec<M> = (0..count).map(|_| filled(M::new(), keys)).collect();
    LIVE.get().wrapping_sub(before) as f64 / (maps.len() * keys.size) as f64
}
