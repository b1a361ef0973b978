//! The standard traits of a collection.

use std::borrow::Borrow;
use std::fmt::{self, Debug};
use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use super::Map;
use crate::map::table::Table;
use crate::map::{Family, GoState};

impl<K, V, S: Default, F: Family> Default for Map<K, V, S, F> {
    #[inline]
    fn default() -> Self {
        Self::with_hasher(S::default())
    }
}

/// Go's `maps.Clone`, which hashes some keys of a classic map that is growing. Cursors stay with the source.
impl<K: Hash + Eq + Clone, V: Clone, S: BuildHasher + Clone, F: Family> Clone for Map<K, V, S, F> {
    #[inline]
    fn clone(&self) -> Self {
        Self { table: self.table.cloned(&self.policy, |entry, _| entry.clone()), policy: self.policy.clone() }
    }
}

impl<K: Debug, V: Debug, S, F: Family> Debug for Map<K, V, S, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

impl<K: Hash + Eq, V: PartialEq, S: BuildHasher, F: Family> PartialEq for Map<K, V, S, F> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|(key, value)| other.get(key) == Some(value))
    }
}

impl<K: Hash + Eq, V: Eq, S: BuildHasher, F: Family> Eq for Map<K, V, S, F> {}

impl<K: Hash + Eq + Borrow<Q>, Q: Hash + Eq + ?Sized, V, S: BuildHasher, F: Family> Index<&Q> for Map<K, V, S, F> {
    type Output = V;

    /// # Panics
    /// If `key` has no entry. Go would give a zero value.
    #[inline]
    #[track_caller]
    fn index(&self, key: &Q) -> &V {
        self.get(key).expect("the key is not in the map")
    }
}

impl<K: Hash + Eq, V, S: BuildHasher, F: Family> Extend<(K, V)> for Map<K, V, S, F> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        let entries = entries.into_iter();
        // In a map with entries the new keys may be repeats, and growing in steps is the point of it.
        if self.is_empty() {
            self.reserve(entries.size_hint().0);
        }
        entries.for_each(|(key, value)| _ = self.insert(key, value));
    }
}

impl<'a, K: Hash + Eq + Copy, V: Copy, S: BuildHasher, F: Family> Extend<(&'a K, &'a V)> for Map<K, V, S, F> {
    fn extend<I: IntoIterator<Item = (&'a K, &'a V)>>(&mut self, entries: I) {
        self.extend(entries.into_iter().map(|(&key, &value)| (key, value)));
    }
}

impl<K: Hash + Eq, V, S: BuildHasher + Default, F: Family> FromIterator<(K, V)> for Map<K, V, S, F> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        map.extend(entries);
        map
    }
}

impl<K: Hash + Eq, V, F: Family, const N: usize> From<[(K, V); N]> for Map<K, V, GoState, F> {
    fn from(entries: [(K, V); N]) -> Self {
        Self::from_iter(entries)
    }
}
