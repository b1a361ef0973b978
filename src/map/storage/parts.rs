//! All the arrays of one map, borrowed together, and scans of their entries.

use std::marker::PhantomData;
use std::ptr;

use super::control::is_full;
use super::directory::Table;
use super::{BLOCK, BitMask, Control, Directory, Groups, WIDTH};

/// One or two arrays, or the tables of a directory. Either way they are numbered from 0.
pub struct Parts<'a, T, C: Control> {
    first: Option<&'a Groups<T, C>>,
    second: Option<&'a Groups<T, C>>,
    tables: &'a [Table<T, C>],
}

impl<'a, T, C: Control> Parts<'a, T, C> {
    #[inline]
    pub fn of_arrays(first: &'a Groups<T, C>, second: Option<&'a Groups<T, C>>) -> Self {
        Self { first: Some(first), second, tables: &[] }
    }

    /// `small` must have no entries if the directory has tables.
    #[inline]
    pub fn of_directory(small: &'a Groups<T, C>, directory: &'a Directory<T, C>) -> Self {
        Self { first: Some(small), second: None, tables: &directory.tables }
    }

    /// Scans the entries, of which there are `len`.
    #[inline]
    pub fn entries(self, len: usize) -> Entries<'a, T, C> {
        Entries { full: BitMask::default(), block: ptr::null(), next_group: 0, left: len, parts: self }
    }

    /// Makes the next part the first.
    #[inline(always)]
    fn advance(&mut self) {
        self.first = self.second.take().or_else(|| self.tables.split_off_first().map(|table| &table.groups));
    }
}

/// [`Parts`] that are borrowed uniquely, and so are distinct.
pub struct PartsMut<'a, T, C: Control>(Parts<'a, T, C>, PhantomData<&'a mut T>);

impl<'a, T, C: Control> PartsMut<'a, T, C> {
    #[inline]
    pub fn of_arrays(first: &'a mut Groups<T, C>, second: Option<&'a mut Groups<T, C>>) -> Self {
        Self(Parts::of_arrays(first, second.map(|second| &*second)), PhantomData)
    }

    #[inline]
    pub fn of_directory(small: &'a mut Groups<T, C>, directory: &'a mut Directory<T, C>) -> Self {
        Self(Parts::of_directory(small, directory), PhantomData)
    }

    #[inline]
    pub fn entries(self, len: usize) -> EntriesMut<'a, T, C> {
        EntriesMut(self.0.entries(len), PhantomData)
    }

    /// The entries at each part and slot. Panics if one is named twice.
    pub fn disjoint<const N: usize>(self, places: [Option<(usize, usize)>; N]) -> [Option<&'a mut T>; N] {
        for (index, place) in places.iter().enumerate() {
            assert!(place.is_none() || !places[..index].contains(place), "two keys name the same entry");
        }
        let Parts { first, second, tables } = self.0;
        places.map(|place| {
            let (part, slot) = place?;
            let groups = if tables.is_empty() { [first, second][part]? } else { &tables[part].groups };
            // SAFETY: the slot is in range and full, no other place names it, and the parts are borrowed uniquely.
            is_full::<C>(groups.byte(slot)).then(|| unsafe { &mut *groups.slots().add(slot) })
        })
    }
}

/// The entries in storage order, found a block of groups at a time.
pub struct Entries<'a, T, C: Control> {
    /// The full slots of `block` that are still to come.
    full: BitMask,
    block: *const T,
    /// The group of the first part at which the next block begins.
    next_group: usize,
    left: usize,
    parts: Parts<'a, T, C>,
}

// SAFETY: it hands out only `&T`, and never touches a table's metadata.
unsafe impl<T: Sync, C: Control> Send for Entries<'_, T, C> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, C: Control> Sync for Entries<'_, T, C> {}

impl<T, C: Control> Entries<'_, T, C> {
    /// The address of a full slot that was not returned before.
    #[inline(always)]
    fn next_slot(&mut self) -> Option<*const T> {
        loop {
            if let Some(offset) = self.full.next() {
                self.left -= 1;
                // SAFETY: a full slot lies inside its array.
                return Some(unsafe { self.block.add(offset) });
            }
            if self.left == 0 {
                return None;
            }
            let groups = self.parts.first?;
            if self.next_group < groups.len() {
                self.full = groups.block(self.next_group);
                self.block = groups.slots().wrapping_add(self.next_group * WIDTH);
                // The processor foresees the next slots, but not where the next table is.
                self.parts.tables.iter().take(1).for_each(|next| next.groups.prefetch_ctrl(self.next_group));
                self.next_group += BLOCK;
            } else {
                self.parts.advance();
                self.next_group = 0;
            }
        }
    }
}

impl<T, C: Control> Default for Entries<'_, T, C> {
    fn default() -> Self {
        Parts { first: None, second: None, tables: &[] }.entries(0)
    }
}

impl<T, C: Control> Clone for Entries<'_, T, C> {
    fn clone(&self) -> Self {
        Self { parts: Parts { ..self.parts }, ..*self }
    }
}

impl<'a, T, C: Control> Iterator for Entries<'a, T, C> {
    type Item = &'a T;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a T> {
        // SAFETY: the slot is full, and its array is borrowed for `'a`.
        self.next_slot().map(|slot| unsafe { &*slot })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

/// [`Entries`] with write access.
pub struct EntriesMut<'a, T, C: Control>(Entries<'a, T, C>, PhantomData<&'a mut T>);

// SAFETY: it stands for a `&mut T` to each entry that is still to come.
unsafe impl<T: Send, C: Control> Send for EntriesMut<'_, T, C> {}

impl<T, C: Control> EntriesMut<'_, T, C> {
    /// The entries that are still to come.
    pub fn rest(&self) -> Entries<'_, T, C> {
        self.0.clone()
    }
}

impl<T, C: Control> Default for EntriesMut<'_, T, C> {
    fn default() -> Self {
        Self(Entries::default(), PhantomData)
    }
}

impl<'a, T, C: Control> Iterator for EntriesMut<'a, T, C> {
    type Item = &'a mut T;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a mut T> {
        // SAFETY: the slot is full, comes only once, and its array is borrowed uniquely for `'a`.
        self.0.next_slot().map(|slot| unsafe { &mut *slot.cast_mut() })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}
