//! An array of eight-slot groups in one allocation.
//!
//! ```text
//! | slots of group 0 | slots of group 1 | ... | ctrl 0 | ctrl 1 | ... | padding |
//!                                             ^ the stored pointer
//! ```
//!
//! Go puts each group's control bytes in front of its slots. Keeping them together makes misses and
//! scans touch far less memory, and changes nothing that a program can observe.

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ops::Range;
use std::ptr::NonNull;

use super::control::{CtrlPair, is_full};
use super::{BitMask, Control, Ctrl, Tag, WIDTH, each_despite_panic, slab};

/// Groups whose full slots fit in one [`BitMask`].
pub const BLOCK: usize = 8;

#[inline(always)]
fn prefetch(_address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of every x86-64 processor, and a prefetch may name any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
    }
}

/// Groups of slots. A slot's index is `group * WIDTH + offset`; an index out of range panics.
pub struct Groups<T, C: Control> {
    pub(super) ctrl: NonNull<u8>,
    pub(super) len: usize,
    owns: PhantomData<(T, C)>,
}

// SAFETY: the groups own their `T`s, as a `Vec<T>` does.
unsafe impl<T: Send, C: Control> Send for Groups<T, C> {}
// SAFETY: shared access hands out only `&T`.
unsafe impl<T: Sync, C: Control> Sync for Groups<T, C> {}

impl<T, C: Control> Groups<T, C> {
    /// No groups and no allocation.
    pub const fn none() -> Self {
        const { assert!(!is_full::<C>(C::EMPTY) && !is_full::<C>(C::PADDING)) };
        Self { ctrl: NonNull::<T>::dangling().cast(), len: 0, owns: PhantomData }
    }

    /// `len` empty groups.
    #[inline(always)]
    pub fn new(len: usize) -> Self {
        let mut groups = Self::none();
        groups.extend(len);
        groups
    }

    /// `len` empty groups in memory that belongs to someone else.
    ///
    /// # Safety
    /// `base` must fit `layout(len)`, outlive the result and serve nothing else. The result must be
    /// neither extended nor dropped.
    pub(super) unsafe fn within(base: NonNull<u8>, len: usize) -> Self {
        // SAFETY: the control bytes and the padding lie inside the layout.
        unsafe {
            let ctrl = base.add(len * WIDTH * size_of::<T>());
            ctrl.write_bytes(C::EMPTY, len * WIDTH);
            ctrl.add(len * WIDTH).write_bytes(C::PADDING, WIDTH);
            Self { ctrl, len, owns: PhantomData }
        }
    }

    #[inline]
    pub(super) fn layout(len: usize) -> Layout {
        let size = len.checked_mul(WIDTH * (size_of::<T>() + 1)).and_then(|size| size.checked_add(WIDTH));
        size.and_then(|size| Layout::from_size_align(size, align_of::<T>().max(WIDTH)).ok()).expect("capacity overflow")
    }

    /// Appends `more` empty groups. Slots keep their indices.
    #[inline(always)]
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
            slab::advise(base, layout.size());
            let ctrl = base.add(len * WIDTH * size_of::<T>());
            ctrl.copy_from(base.add(self.len * WIDTH * size_of::<T>()), self.len * WIDTH);
            ctrl.add(self.len * WIDTH).write_bytes(C::EMPTY, more * WIDTH);
            ctrl.add(len * WIDTH).write_bytes(C::PADDING, WIDTH);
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
    pub(super) fn slots(&self) -> *mut T {
        self.ctrl.as_ptr().cast::<T>().wrapping_sub(self.len * WIDTH)
    }

    #[inline(always)]
    fn first_slot(&self, group: usize) -> *mut T {
        self.ctrl.as_ptr().cast::<[T; WIDTH]>().wrapping_add(group.wrapping_sub(self.len)).cast()
    }

    #[inline(always)]
    pub fn ctrl(&self, group: usize) -> Ctrl {
        assert!(group < self.len);
        // SAFETY: in range, and every control byte is initialised.
        Ctrl(u64::from_le_bytes(unsafe { self.ctrl.cast::<[u8; WIDTH]>().add(group).read() }))
    }

    /// The control bytes of `group` and of the next, which after the last group is padding.
    #[inline(always)]
    pub fn pair(&self, group: usize) -> CtrlPair {
        assert!(group < self.len);
        // SAFETY: in range, and every control byte and the padding are initialised.
        CtrlPair::new(unsafe { self.ctrl.add(group * WIDTH).cast::<[u8; 2 * WIDTH]>().read() })
    }

    /// The full slots of `BLOCK` groups from `first` on, or of as many as there are.
    #[inline(always)]
    pub fn block(&self, first: usize) -> BitMask {
        assert!(first < self.len);
        let add_pair = |mask: u64, pair: usize| {
            // SAFETY: the pair's first group is in range, and its second is too or is the padding.
            let bytes = unsafe { self.ctrl.add((first + 2 * pair) * WIDTH).cast::<[u8; 2 * WIDTH]>().read() };
            mask | CtrlPair::new(bytes).full::<C>().0 << (2 * WIDTH * pair)
        };
        BitMask(match self.len - first {
            BLOCK.. => (0..BLOCK / 2).fold(0, add_pair),
            ..=2 => add_pair(0, 0),
            left => (0..left.div_ceil(2)).fold(0, add_pair),
        })
    }

    #[inline(always)]
    pub fn byte(&self, slot: usize) -> u8 {
        assert!(slot / WIDTH < self.len);
        // SAFETY: in range, and every control byte is initialised.
        unsafe { self.ctrl.add(slot).read() }
    }

    /// Asks for the first slots of `group` to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(&self, group: usize) {
        const LINE: usize = 64;
        let first = self.first_slot(group).cast::<i8>();
        (0..(WIDTH * size_of::<T>()).div_ceil(LINE).min(3)).for_each(|line| prefetch(first.wrapping_add(line * LINE)));
    }

    /// Asks for the control bytes of `group` to be brought into the cache.
    #[inline(always)]
    pub(super) fn prefetch_ctrl(&self, group: usize) {
        prefetch(self.ctrl.as_ptr().wrapping_add(group * WIDTH).cast());
    }

    /// The first entry of `group` that has `tag` and passes `wanted`, with its slot.
    #[inline(always)]
    pub fn find(&self, group: usize, tag: Tag<C>, wanted: impl FnMut(&T) -> bool) -> Option<(usize, &T)> {
        // SAFETY: `ctrl` checks the range, matching is exact, and a tag marks a full slot.
        unsafe { self.find_among(group, self.ctrl(group).matching(tag.byte()), wanted) }
    }

    /// Like `find`, over `group` and the next if there is one.
    #[inline(always)]
    pub fn find_in_pair(&self, group: usize, tag: Tag<C>, wanted: impl FnMut(&T) -> bool) -> Option<(usize, &T)> {
        // SAFETY: as in `find`; no tag matches the padding.
        unsafe { self.find_among(group, self.pair(group).matching(tag.byte()), wanted) }
    }

    /// # Safety
    /// `candidates`, counted from the start of `group`, must be full slots.
    #[inline(always)]
    unsafe fn find_among(
        &self,
        group: usize,
        mut candidates: BitMask,
        mut wanted: impl FnMut(&T) -> bool,
    ) -> Option<(usize, &T)> {
        let mut offset = candidates.next()?;
        // Behind that branch, this costs a run of misses nothing. In a run of hits the branch is
        // predicted, and the slots are on their way while the control bytes still are.
        self.prefetch(group);
        loop {
            let slot = group * WIDTH + offset;
            // SAFETY: the caller vouches that the slot is full, and so in range.
            let entry = unsafe {
                std::hint::assert_unchecked(slot / WIDTH < self.len);
                &*self.first_slot(group).add(offset)
            };
            if wanted(entry) {
                return Some((slot, entry));
            }
            offset = candidates.next()?;
        }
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

    /// # Safety
    /// `group` must be in range, and the caller must keep the invariant.
    #[inline(always)]
    pub(super) unsafe fn set_ctrl(&mut self, group: usize, ctrl: Ctrl) {
        // SAFETY: the caller vouches for the range.
        unsafe { self.ctrl.cast::<[u8; WIDTH]>().add(group).write(ctrl.0.to_le_bytes()) }
    }

    /// Fills a free slot. (A full one would leak its entry.)
    #[inline(always)]
    pub fn put(&mut self, slot: usize, tag: Tag<C>, entry: T) -> &mut T {
        assert!(slot / WIDTH < self.len);
        debug_assert!(self.get(slot).is_none());
        // SAFETY: in range; the byte and the slot become full together.
        unsafe {
            let place = self.slots().add(slot);
            self.ctrl.add(slot).write(tag.byte());
            place.write(entry);
            &mut *place
        }
    }

    /// Like `put`, for a group that is likely to be read again at once. Such a read would stall on a
    /// store of one byte, so this stores all eight.
    #[inline(always)]
    pub fn put_wide(&mut self, slot: usize, tag: Tag<C>, entry: T) -> &mut T {
        let ctrl = self.ctrl(slot / WIDTH);
        debug_assert!(self.get(slot).is_none());
        // SAFETY: `ctrl` checked the range; the byte and the slot become full together.
        unsafe {
            let place = self.slots().add(slot);
            self.set_ctrl(slot / WIDTH, ctrl.with(slot % WIDTH, tag.byte()));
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
            let entry = self.slots().add(slot).read();
            self.ctrl.add(slot).write(mark);
            entry
        }
    }

    /// Like `take` with a wide store, which also makes the group's slots from `kept` on as new.
    /// (A full one would leak its entry.)
    #[inline(always)]
    pub fn take_and_trim(&mut self, slot: usize, mark: u8, kept: usize) -> T {
        let ctrl = self.ctrl(slot / WIDTH);
        assert!(is_full::<C>(ctrl.byte(slot % WIDTH)) && !is_full::<C>(mark) && kept <= WIDTH);
        // SAFETY: as in `take`, and no slot becomes full.
        unsafe {
            let entry = self.slots().add(slot).read();
            self.set_ctrl(slot / WIDTH, ctrl.with(slot % WIDTH, mark).trimmed::<C>(kept));
            entry
        }
    }

    /// Rewrites the marks of a group's free slots. Panics if a free slot would become full.
    #[inline(always)]
    pub fn set_marks(&mut self, group: usize, ctrl: Ctrl) {
        assert!(self.ctrl(group).full::<C>() == ctrl.full::<C>());
        // SAFETY: in range, and the same slots are full as before.
        unsafe { self.set_ctrl(group, ctrl) }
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

    /// The number of full slots.
    pub fn count(&self) -> usize {
        (0..self.len).step_by(BLOCK).map(|first| self.block(first).0.count_ones() as usize).sum()
    }

    /// Visits every entry with its slot, in slot order.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, &T)) {
        let mut first = 0;
        while first < self.len {
            for offset in self.block(first) {
                let slot = first * WIDTH + offset;
                // SAFETY: `block` gives only full slots.
                visit(slot, unsafe { &*self.slots().add(slot) });
            }
            first += BLOCK;
        }
    }

    /// Drops the entries of `groups` and makes them as new, even if a drop panics.
    #[inline]
    pub fn clear(&mut self, groups: Range<usize>) {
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
        } else if groups.len() == 1 {
            // SAFETY: as below. A known length needs no call of `memset`.
            unsafe { self.ctrl.add(groups.start * WIDTH).write_bytes(C::EMPTY, WIDTH) }
        } else {
            // SAFETY: in range, and forgetting entries that need no drop is harmless.
            unsafe { self.ctrl.add(groups.start * WIDTH).write_bytes(C::EMPTY, groups.len() * WIDTH) }
        }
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
            #[inline]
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
