//! The map as library users see it.

mod cursor;

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};

pub use cursor::Cursor;

use super::policy::Library;
use super::table::Table;
use super::{Classic, Family, GoState, Swiss};

/// Go's bucket map, as in Go 1.14 to 1.23, with Go's bugs fixed. Its methods are those of [`Map`].
pub type ClassicMap<K, V, S = GoState> = Map<K, V, S, Classic>;

/// Go's Swiss map, as in Go 1.24 and later, with Go's bugs fixed. Its methods are those of [`Map`].
pub type SwissMap<K, V, S = GoState> = Map<K, V, S, Swiss>;

/// A hash map with the algorithms of one family of Go maps. Use it as [`ClassicMap`] or [`SwissMap`].
pub struct Map<K, V, S, F: Family> {
    pub(crate) table: F::Table<K, V>,
    pub(crate) policy: Library<S>,
}

impl<K, V, F: Family> Map<K, V, GoState, F> {
    /// An empty map with a random seed. It allocates nothing.
    pub fn new() -> Self {
        Self::with_capacity(0)
    }

    /// An empty map sized as Go's `make(map[K]V, capacity)`.
    pub fn with_capacity(capacity: usize) -> Self {
        Self::with_capacity_and_hasher(capacity, GoState::new())
    }
}

impl<K, V, S: Default, F: Family> Default for Map<K, V, S, F> {
    fn default() -> Self {
        Self::with_capacity_and_hasher(0, S::default())
    }
}

impl<K, V, S, F: Family> Map<K, V, S, F> {
    /// An empty map sized as Go's `make(map[K]V, capacity)`, with the given hasher.
    pub fn with_capacity_and_hasher(capacity: usize, hasher: S) -> Self {
        let policy = Library(hasher);
        Self { table: Table::make(capacity, &policy), policy }
    }

    /// The map's hasher.
    pub fn hasher(&self) -> &S {
        &self.policy.0
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether the map has no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes every entry and keeps the memory.
    pub fn clear(&mut self) {
        self.table.clear(&self.policy);
    }
}

impl<K: Hash + Eq, V, S: BuildHasher, F: Family> Map<K, V, S, F> {
    /// Sets the value of `key`, and returns the one it had.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.table.assign(key, value, &self.policy)
    }

    /// The value of `key`.
    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.table.find(key, &self.policy).map(|(_, entry)| &entry.1)
    }

    /// Removes `key`, and returns the value it had.
    #[inline]
    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.table.remove(key, &self.policy).map(|entry| entry.1)
    }
}

impl<K: Hash + Eq + Clone, V: Clone, S: BuildHasher + Clone, F: Family> Clone for Map<K, V, S, F> {
    fn clone(&self) -> Self {
        Self { table: self.table.cloned(&self.policy, |entry, _| entry.clone()), policy: self.policy.clone() }
    }
}
