//! An array of eight-slot groups in one allocation.
//!
//! ```text
//! | slots of group 0 | slots of group 1 | ... | ctrl 0 | ctrl 1 | ... |
//!                                             ^ the stored pointer
//! ```
//!
//! Go puts each group's control bytes in front of its slots. Keeping them together makes misses and
//! scans touch far less memory, and changes nothing that a program can observe.

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;

use super::control::is_full;
use super::{Control, Ctrl, Tag, WIDTH, each_despite_panic};

/// Groups of slots. A slot's index is `group * WIDTH + offset`; an index out of range panics.
pub struct Groups<T, C: Control> {
    ctrl: NonNull<u8>,
    len: usize,
    owns: PhantomData<(T, C)>,
}

// SAFETY: the groups own their `T`s, as a `Vec<T>` does.
unsafe impl<T: Send, C: Control> Send for Groups<T, C> {}
// SAFETY: shared access hands out only `&T`.
unsafe impl<T: Sync, C: Control> Sync for Groups<T, C> {}

impl<T, C: Control> Groups<T, C> {
    /// No groups and no allocation.
    pub const fn none() -> Self {
        const { assert!(!is_full::<C>(C::EMPTY)) };
        Self { ctrl: NonNull::<T>::dangling().cast(), len: 0, owns: PhantomData }
    }

    /// `len` empty groups.
    #[inline]
    pub fn new(len: usize) -> Self {
        let mut groups = Self::none();
        groups.extend(len);
        groups
    }

    #[inline]
    fn layout(len: usize) -> Layout {
        let size = len.checked_mul(WIDTH * (size_of::<T>() + 1));
        size.and_then(|size| Layout::from_size_align(size, align_of::<T>().max(WIDTH)).ok()).expect("capacity overflow")
    }

    /// Appends `more` empty groups. Slots keep their indices.
    #[inline]
    pub fn extend(&mut self, more: usize) {
        if more == 0 {
            return;
        }
        let len = self.len.checked_add(more).expect("capacity overflow");
        let layout = Self::layout(len);
        // SAFETY: the new size is not zero, and a nonempty `self` was allocated with `layout(self.len)`.
        // Both the old and the new place of the control bytes lie inside the new allocation.
        unsafe {
            let base = match self.len {
                0 => alloc::alloc(layout),
                old => alloc::realloc(self.slots().cast(), Self::layout(old), layout.size()),
            };
            let Some(base) = NonNull::new(base) else { alloc::handle_alloc_error(layout) };
            let ctrl = base.add(len * WIDTH * size_of::<T>());
            ctrl.copy_from(base.add(self.len * WIDTH * size_of::<T>()), self.len * WIDTH);
            ctrl.add(self.len * WIDTH).write_bytes(C::EMPTY, more * WIDTH);
            self.ctrl = ctrl;
        }
        self.len = len;
    }

    /// The number of groups.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn slots(&self) -> *mut T {
        self.ctrl.as_ptr().cast::<T>().wrapping_sub(self.len * WIDTH)
    }

    #[inline(always)]
    pub fn ctrl(&self, group: usize) -> Ctrl {
        assert!(group < self.len);
        // SAFETY: in range, and every control byte is initialised.
        Ctrl(u64::from_le_bytes(unsafe { self.ctrl.cast::<[u8; WIDTH]>().add(group).read() }))
    }

    #[inline(always)]
    pub fn byte(&self, slot: usize) -> u8 {
        assert!(slot / WIDTH < self.len);
        // SAFETY: in range, and every control byte is initialised.
        unsafe { self.ctrl.add(slot).read() }
    }

    /// The first entry of `group` that has `tag` and passes `wanted`, with its slot.
    #[inline(always)]
    pub fn find(&self, group: usize, tag: Tag<C>, mut wanted: impl FnMut(&T) -> bool) -> Option<(usize, &T)> {
        for offset in self.ctrl(group).matching(tag.byte()) {
            let slot = group * WIDTH + offset;
            // SAFETY: `ctrl` checked the range, matching is exact, and a tag marks a full slot.
            let entry = unsafe { &*self.slots().add(slot) };
            if wanted(entry) {
                return Some((slot, entry));
            }
        }
        None
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Option<&T> {
        // SAFETY: `byte` checked the range, and the slot is full.
        is_full::<C>(self.byte(slot)).then(|| unsafe { &*self.slots().add(slot) })
    }

    #[inline(always)]
    pub fn get_mut(&mut self, slot: usize) -> Option<&mut T> {
        // SAFETY: `byte` checked the range, the slot is full, and `self` is borrowed uniquely.
        is_full::<C>(self.byte(slot)).then(|| unsafe { &mut *self.slots().add(slot) })
    }

    /// Fills a free slot. (A full one would leak its entry.)
    #[inline(always)]
    pub fn put(&mut self, slot: usize, tag: Tag<C>, entry: T) -> &mut T {
        assert!(slot / WIDTH < self.len);
        debug_assert!(self.get(slot).is_none());
        // SAFETY: in range; the byte and the slot become full together.
        unsafe {
            self.ctrl.add(slot).write(tag.byte());
            let place = self.slots().add(slot);
            place.write(entry);
            &mut *place
        }
    }

    /// Moves the entry out of a full slot and leaves `mark` behind.
    #[inline(always)]
    pub fn take(&mut self, slot: usize, mark: u8) -> T {
        assert!(is_full::<C>(self.byte(slot)) && !is_full::<C>(mark));
        // SAFETY: in range and full; the byte stops being full, so the entry is read only once.
        unsafe {
            self.ctrl.add(slot).write(mark);
            self.slots().add(slot).read()
        }
    }

    /// Rewrites the marks of a group's free slots. Panics if a free slot would become full.
    #[inline(always)]
    pub fn set_marks(&mut self, group: usize, ctrl: Ctrl) {
        assert!(self.ctrl(group).full::<C>() == ctrl.full::<C>());
        // SAFETY: in range, and the same slots are full as before.
        unsafe { self.ctrl.cast::<[u8; WIDTH]>().add(group).write(ctrl.0.to_le_bytes()) }
    }

    /// The entries of one group with their slots.
    #[inline(always)]
    pub fn group(&self, group: usize) -> impl Iterator<Item = (usize, &T)> {
        self.ctrl(group).full::<C>().map(move |offset| {
            let slot = group * WIDTH + offset;
            // SAFETY: `ctrl` checked the range, and the slot is full.
            (slot, unsafe { &*self.slots().add(slot) })
        })
    }

    /// Every entry with its slot, in slot order.
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (usize, &T)> {
        (0..self.len).flat_map(|group| self.group(group))
    }

    /// Drops the entries of `groups` and makes them as new, even if a drop panics.
    pub fn clear(&mut self, groups: std::ops::Range<usize>) {
        assert!(groups.start <= groups.end && groups.end <= self.len);
        if mem::needs_drop::<T>() {
            each_despite_panic(groups, |group| {
                let full = self.ctrl(group).full::<C>();
                // SAFETY: in range. The bytes are emptied first, so each entry is dropped once.
                unsafe {
                    self.ctrl.add(group * WIDTH).write_bytes(C::EMPTY, WIDTH);
                    each_despite_panic(full, |offset| self.slots().add(group * WIDTH + offset).drop_in_place());
                }
            });
        } else {
            // SAFETY: in range, and forgetting entries that need no drop is harmless.
            unsafe { self.ctrl.add(groups.start * WIDTH).write_bytes(C::EMPTY, groups.len() * WIDTH) }
        }
    }

    /// A copy with the same control bytes and `copy` of each entry.
    pub fn copied(&self, mut copy: impl FnMut(&T) -> T) -> Self {
        let mut twin = Self::new(self.len);
        for group in 0..self.len {
            for (slot, entry) in self.group(group) {
                twin.put(slot, Tag::new(self.byte(slot)), copy(entry));
            }
            twin.set_marks(group, self.ctrl(group));
        }
        twin
    }

    /// A second handle on the same memory.
    ///
    /// # Safety
    /// The handle must only be read, only while `self` could be, and not after `self` is extended or dropped.
    pub(super) unsafe fn alias(&self) -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self { ctrl: self.ctrl, len: self.len, owns: PhantomData })
    }
}

impl<T, C: Control> Default for Groups<T, C> {
    fn default() -> Self {
        Self::none()
    }
}

impl<T, C: Control> Drop for Groups<T, C> {
    #[inline]
    fn drop(&mut self) {
        struct Free(*mut u8, Layout);
        impl Drop for Free {
            fn drop(&mut self) {
                // SAFETY: the pointer and layout are those of the allocation, which is not used again.
                unsafe { alloc::dealloc(self.0, self.1) }
            }
        }
        if self.len != 0 {
            let _free = Free(self.slots().cast(), Self::layout(self.len));
            if mem::needs_drop::<T>() {
                self.clear(0..self.len);
            }
        }
    }
}
