//! Asking for room and giving it back.

use std::collections::TryReserveError;
use std::hash::{BuildHasher, Hash};
use std::hint::black_box;
use std::mem;

use super::{IntoIter, Map};
use crate::map::Family;
use crate::map::policy::UNHASHED;
use crate::map::table::Table;

impl<K, V, S, F: Family> Map<K, V, S, F> {
    /// How many entries fit before the load forces growth.
    ///
    /// A [`SwissMap`](super::SwissMap) of several tables adds up their room, and one table can fill
    /// before the rest. A [`ClassicMap`](super::ClassicMap) allocates overflow buckets at any load.
    pub fn capacity(&self) -> usize {
        self.table.capacity(&self.policy)
    }

    /// The least capacity that `make` gives with room for `entries`. It is also the hint that gives it.
    #[inline]
    fn rounded(entries: usize) -> Option<usize> {
        let capacity = F::Table::<K, V>::capacity_for(entries, UNHASHED)?;
        // Go rounds a few hints down: 897 makes a Swiss map for 896 entries.
        if capacity < entries { capacity.checked_mul(2) } else { Some(capacity) }
    }

    #[inline]
    pub(super) fn table_for(entries: usize) -> F::Table<K, V> {
        Table::make(Self::rounded(entries).expect("capacity overflow"), UNHASHED)
    }
}

impl<K: Hash + Eq, V, S: BuildHasher, F: Family> Map<K, V, S, F> {
    /// Grows until the [capacity](Self::capacity) allows `additional` more entries. Cursors carry on.
    ///
    /// ```
    /// let mut map = gomap::SwissMap::from([(1, 1)]);
    /// map.reserve(5000);
    /// assert!(map.capacity() > 5000);
    /// ```
    ///
    /// # Panics
    /// If the size overflows.
    pub fn reserve(&mut self, additional: usize) {
        assert!(self.bytes_for(additional).is_some(), "capacity overflow");
        if !self.is_empty() || self.table.has_cursors() {
            self.table.reserve(additional, &self.policy);
        } else if self.capacity() < additional {
            self.table = Self::table_for(additional);
        }
    }

    /// Like [`reserve`](Self::reserve), but first asks the allocator whether it has that much memory.
    ///
    /// ```
    /// assert!(gomap::SwissMap::<u64, u64>::new().try_reserve(usize::MAX / 64).is_err());
    /// ```
    ///
    /// # Errors
    /// If the size overflows or the allocator refuses it. The map is then unchanged.
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        if self.capacity() - self.len() < additional {
            // Growth allocates piece by piece, which would use up memory before any piece was refused.
            let mut trial = Vec::<u8>::new();
            trial.try_reserve_exact(self.bytes_for(additional).unwrap_or(usize::MAX))?;
            drop(black_box(trial));
            self.reserve(additional);
        }
        Ok(())
    }

    /// Roughly the memory of the map with room for `additional` more entries, unless that overflows.
    fn bytes_for(&self, additional: usize) -> Option<usize> {
        let capacity = Self::rounded(self.len().checked_add(additional)?)?;
        let slots = capacity.checked_add(capacity / 3)?;
        slots.checked_mul(size_of::<(K, V)>() + 1).filter(|&bytes| isize::try_from(bytes).is_ok())
    }

    /// Gives back as much memory as it can. See [`shrink_to`](Self::shrink_to).
    pub fn shrink_to_fit(&mut self) {
        self.shrink_to(0);
    }

    /// Moves to a smaller map if one holds both the entries and `min_capacity`.
    ///
    /// It does nothing while a [`Cursor`](super::Cursor) is under way. If a key's `Hash` or `Eq`
    /// panics, the entries that have not moved yet are dropped.
    ///
    /// ```
    /// let mut map: gomap::ClassicMap<_, _> = (0..1000).zip(0..).collect();
    /// map.retain(|&key, _| key < 10);
    /// map.shrink_to(20);
    /// assert_eq!(map.capacity(), 26);
    /// ```
    pub fn shrink_to(&mut self, min_capacity: usize) {
        let wanted = self.len().max(min_capacity);
        let smaller = wanted == 0 || Self::rounded(wanted).is_some_and(|capacity| capacity < self.capacity());
        if smaller && !self.table.has_cursors() {
            for (key, value) in IntoIter::<K, V, F>::new(mem::replace(&mut self.table, Self::table_for(wanted))) {
                self.insert(key, value);
            }
        }
    }
}
