//! One lookup for a read and the write that depends on it.

use std::fmt::{self, Debug};
use std::hash::{BuildHasher, Hash};
use std::mem;

use super::Map;
use crate::map::Family;
use crate::map::policy::UNHASHED;
use crate::map::storage::Tag;
use crate::map::table::{Position, Probe, Table};

/// The place of one key in a map. From [`Map::entry`].
pub enum Entry<'a, K, V, F: Family> {
    /// The key is in the map.
    Occupied(OccupiedEntry<'a, K, V, F>),
    /// The key is not in the map.
    Vacant(VacantEntry<'a, K, V, F>),
}

/// The place of a key that is in the map.
pub struct OccupiedEntry<'a, K, V, F: Family> {
    table: &'a mut F::Table<K, V>,
    at: Position,
}

/// The place that a key would take.
pub struct VacantEntry<'a, K, V, F: Family> {
    table: &'a mut F::Table<K, V>,
    at: Position,
    tag: Tag<F>,
    key: K,
}

impl<K: Hash + Eq, V, S: BuildHasher, F: Family> Map<K, V, S, F> {
    /// The place of `key`. The map grows as for an insert, whether or not one follows.
    ///
    /// ```
    /// let mut counts = gomap::SwissMap::new();
    /// for word in "to be or not to be".split(' ') {
    ///     *counts.entry(word).or_insert(0) += 1;
    /// }
    /// assert_eq!((counts["be"], counts["or"]), (2, 1));
    /// ```
    #[inline]
    pub fn entry(&mut self, key: K) -> Entry<'_, K, V, F> {
        let table = &mut self.table;
        match table.probe(&key, &self.policy) {
            Probe::Found(at) => Entry::Occupied(OccupiedEntry { table, at }),
            Probe::Vacant(at, tag) => Entry::Vacant(VacantEntry { table, at, tag, key }),
        }
    }
}

impl<'a, K: 'a, V: 'a, F: Family> Entry<'a, K, V, F> {
    /// The stored key, or else the one that was asked for.
    pub fn key(&self) -> &K {
        match self {
            Self::Occupied(entry) => entry.key(),
            Self::Vacant(entry) => entry.key(),
        }
    }

    /// The value, after inserting `default` if there was none.
    #[inline]
    pub fn or_insert(self, default: V) -> &'a mut V {
        self.or_insert_with_key(|_| default)
    }

    /// The value, after inserting the result of `default` if there was none.
    #[inline]
    pub fn or_insert_with(self, default: impl FnOnce() -> V) -> &'a mut V {
        self.or_insert_with_key(|_| default())
    }

    /// The value, after inserting what `default` makes of the key if there was none.
    #[inline]
    pub fn or_insert_with_key(self, default: impl FnOnce(&K) -> V) -> &'a mut V {
        match self {
            Self::Occupied(entry) => entry.into_mut(),
            Self::Vacant(entry) => {
                let value = default(entry.key());
                entry.insert(value)
            }
        }
    }

    /// The value, after inserting the default if there was none.
    #[inline]
    pub fn or_default(self) -> &'a mut V
    where
        V: Default,
    {
        self.or_insert_with(V::default)
    }

    /// Calls `change` on the value if there is one.
    ///
    /// ```
    /// let mut best = gomap::ClassicMap::from([("Ada", 7)]);
    /// best.entry("Ada").and_modify(|score| *score = 9.max(*score)).or_insert(9);
    /// assert_eq!(best["Ada"], 9);
    /// ```
    #[inline]
    pub fn and_modify(mut self, change: impl FnOnce(&mut V)) -> Self {
        if let Self::Occupied(entry) = &mut self {
            change(entry.get_mut());
        }
        self
    }

    /// Sets the value, and keeps hold of the place.
    #[inline]
    pub fn insert_entry(self, value: V) -> OccupiedEntry<'a, K, V, F> {
        match self {
            Self::Occupied(mut entry) => {
                entry.insert(value);
                entry
            }
            Self::Vacant(entry) => entry.insert_entry(value),
        }
    }
}

impl<'a, K: 'a, V: 'a, F: Family> OccupiedEntry<'a, K, V, F> {
    /// The stored key.
    #[inline]
    pub fn key(&self) -> &K {
        &self.table.entry(self.at).0
    }

    /// The value.
    #[inline]
    pub fn get(&self) -> &V {
        &self.table.entry(self.at).1
    }

    /// The value, to change in place.
    #[inline]
    pub fn get_mut(&mut self) -> &mut V {
        &mut self.table.entry_mut(self.at).1
    }

    /// The value, borrowed for as long as the map is.
    #[inline]
    pub fn into_mut(self) -> &'a mut V {
        &mut self.table.entry_mut(self.at).1
    }

    /// Sets the value, and returns the old one.
    #[inline]
    pub fn insert(&mut self, value: V) -> V {
        mem::replace(self.get_mut(), value)
    }

    /// Removes the entry, and returns its value.
    #[inline]
    pub fn remove(self) -> V {
        let (key, value) = self.remove_entry();
        drop(key);
        value
    }

    /// Removes the entry, and returns it.
    #[inline]
    pub fn remove_entry(self) -> (K, V) {
        self.table.erase(self.at, UNHASHED)
    }
}

impl<'a, K: 'a, V: 'a, F: Family> VacantEntry<'a, K, V, F> {
    /// The key that was asked for.
    pub fn key(&self) -> &K {
        &self.key
    }

    /// Gives the key back, and inserts nothing.
    pub fn into_key(self) -> K {
        self.key
    }

    /// Inserts the key with `value`.
    #[inline]
    pub fn insert(self, value: V) -> &'a mut V {
        &mut self.table.fill(self.at, self.tag, (self.key, value)).1
    }

    /// Inserts the key with `value`, and keeps hold of the place.
    #[inline]
    pub fn insert_entry(self, value: V) -> OccupiedEntry<'a, K, V, F> {
        self.table.fill(self.at, self.tag, (self.key, value));
        OccupiedEntry { table: self.table, at: self.at }
    }
}

impl<K: Debug, V: Debug, F: Family> Debug for Entry<'_, K, V, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inner: &dyn Debug = match self {
            Self::Occupied(entry) => entry,
            Self::Vacant(entry) => entry,
        };
        f.debug_tuple("Entry").field(inner).finish()
    }
}

impl<K: Debug, V: Debug, F: Family> Debug for OccupiedEntry<'_, K, V, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OccupiedEntry").field("key", self.key()).field("value", self.get()).finish_non_exhaustive()
    }
}

impl<K: Debug, V, F: Family> Debug for VacantEntry<'_, K, V, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VacantEntry").field(self.key()).finish()
    }
}
