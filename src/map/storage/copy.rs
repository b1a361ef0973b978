//! Moving and cloning entries from one array of groups to another.

use std::mem::{self, MaybeUninit};
use std::ops::Range;
use std::ptr;

use super::control::is_full;
use super::{Control, Groups, Tag, WIDTH};

impl<T, C: Control> Groups<T, C> {
    /// Moves every entry to one of `N` new arrays of `len` groups: to the array and slot that `place`
    /// names, with that tag. If `place` panics, nothing has moved. (A slot named twice leaks an entry.)
    #[inline(always)]
    pub fn scatter<const N: usize>(
        &mut self,
        len: usize,
        mut place: impl FnMut(&T) -> (usize, usize, Tag<C>),
    ) -> [Self; N] {
        /// Arrays of bitwise copies, which they do not own yet.
        struct Copies<'a, T, C: Control>(&'a mut [Groups<T, C>]);
        impl<T, C: Control> Drop for Copies<'_, T, C> {
            fn drop(&mut self) {
                self.0.iter_mut().for_each(Groups::forget_entries);
            }
        }
        let mut arrays = std::array::from_fn(|_| Self::new(len));
        let copies = Copies(&mut arrays);
        self.for_each(|_, entry| {
            let (array, slot, tag) = place(entry);
            assert!(slot / WIDTH < len);
            let array = &copies.0[array];
            // SAFETY: in range. Either `copies` or `self` forgets the entry, so it keeps one owner.
            unsafe {
                array.ctrl.add(slot).write(tag.byte());
                array.ctrl.cast::<T>().sub(len * WIDTH).add(slot).as_ptr().copy_from_nonoverlapping(entry, 1);
            }
        });
        mem::forget(copies);
        self.forget_entries();
        arrays
    }

    /// Takes over the entries and marks of `source`, which is as long. (Entries here would leak.)
    pub(super) fn absorb(&mut self, mut source: Self) {
        assert!(self.len == source.len);
        let size = self.len * WIDTH * (size_of::<T>() + 1);
        // SAFETY: slots and control bytes are one run of this size in both, and `source` forgets the entries.
        unsafe { self.slots().cast::<u8>().copy_from_nonoverlapping(source.slots().cast(), size) };
        source.forget_entries();
    }

    #[inline]
    pub(super) fn forget_entries(&mut self) {
        // SAFETY: these are the control bytes, and an empty slot may hold anything.
        unsafe { self.ctrl.write_bytes(C::EMPTY, self.len * WIDTH) }
    }

    /// A copy with the same control bytes and `copy` of each entry.
    #[inline(always)]
    pub fn copied(&self, copy: impl FnMut(&T) -> T) -> Self {
        // For a small map's one group, a constant length spares the calls of `memset` and `memcpy`.
        if self.len == 1 {
            let mut twin = Self::new(1);
            twin.copy_from(self, copy);
            twin
        } else {
            let mut twin = Self::new(self.len);
            twin.copy_from(self, copy);
            twin
        }
    }

    /// Makes this unused array a copy of `source`, which is as long.
    #[inline(always)]
    pub(super) fn copy_from(&mut self, source: &Self, mut copy: impl FnMut(&T) -> T) {
        let len = self.len;
        assert!(len == source.len);
        // SAFETY: the arrays are equally long, and each slot that is full in `source` is filled here.
        unsafe {
            if Self::COPIES_BLINDLY {
                self.copy_slots(0, source, 0..len * WIDTH, copy);
            } else {
                source.for_each(|slot, entry| _ = self.put(slot, Tag::new(source.byte(slot)), copy(entry)));
            }
            self.ctrl.copy_from_nonoverlapping(source.ctrl, len * WIDTH);
        }
    }

    /// Fills the unused `group` with `copy` of each entry of group `from` in `source`, slot for slot.
    /// The full slots of that group must come first.
    #[inline(always)]
    pub fn copy_group(&mut self, group: usize, source: &Self, from: usize, mut copy: impl FnMut(&T) -> T) {
        let ctrl = source.ctrl(from);
        assert!(group < self.len);
        if Self::COPIES_BLINDLY {
            // SAFETY: both groups are in range, and only slots that were filled are marked full.
            unsafe {
                self.copy_slots(group * WIDTH, source, from * WIDTH..(from + 1) * WIDTH, copy);
                self.set_ctrl(group, ctrl.trimmed::<C>(ctrl.full::<C>().end()));
            }
        } else {
            for (slot, entry) in source.group(from) {
                self.put(group * WIDTH + slot % WIDTH, Tag::new(ctrl.byte(slot % WIDTH)), copy(entry));
            }
        }
    }

    /// Whether entries are small, and lose nothing if a panic comes before they are marked full.
    const COPIES_BLINDLY: bool = !mem::needs_drop::<T>() && size_of::<T>() <= 64;

    /// Writes `copy` of each entry in `slots` of `source` to the slots from `first` on, and marks none.
    ///
    /// # Safety
    /// Both ranges must be in their arrays, and the caller must then set the control bytes to match.
    #[inline(always)]
    unsafe fn copy_slots(&mut self, first: usize, source: &Self, slots: Range<usize>, mut copy: impl FnMut(&T) -> T) {
        let (from, to) = (source.slots().cast::<MaybeUninit<T>>(), self.slots().cast::<MaybeUninit<T>>());
        for (index, slot) in (first..).zip(slots) {
            // Free slots are copied too: if `copy` is bitwise, the arms merge and the loop has no branch.
            // SAFETY: the caller vouches for the ranges, and only a full slot is read as a `T`.
            unsafe {
                let entry = &*from.add(slot);
                let full = is_full::<C>(source.ctrl.add(slot).read());
                to.add(index).write(if full {
                    MaybeUninit::new(copy(entry.assume_init_ref()))
                } else {
                    ptr::read(entry)
                });
            }
        }
    }
}
