//! Reading and writing by key.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};

use super::Map;
use crate::map::Family;
use crate::map::table::Table;

impl<K: Hash + Eq, V, S: BuildHasher, F: Family> Map<K, V, S, F> {
    /// Sets the value of `key`, and returns the one it had. A key already in the map stays.
    ///
    /// ```
    /// let mut map = gomap::ClassicMap::new();
    /// assert_eq!(map.insert("tide", "low"), None);
    /// assert_eq!(map.insert("tide", "high"), Some("low"));
    /// ```
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.table.assign(key, value, &self.policy)
    }

    /// The value of `key`, which may be any borrowed form of the key type.
    ///
    /// ```
    /// let ports = gomap::SwissMap::from([(String::from("ssh"), 22)]);
    /// assert_eq!((ports.get("ssh"), ports.get("ftp")), (Some(&22), None));
    /// ```
    #[inline(always)]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.table.find(key, &self.policy).map(|(_, entry)| &entry.1)
    }

    /// The stored key that equals `key`, and its value.
    #[inline]
    pub fn get_key_value<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<(&K, &V)>
    where
        K: Borrow<Q>,
    {
        self.table.find(key, &self.policy).map(|(_, (key, value))| (key, value))
    }

    /// Whether `key` has an entry.
    #[inline]
    pub fn contains_key<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.get(key).is_some()
    }

    /// The value of `key`, to change in place.
    #[inline]
    pub fn get_mut<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        let (at, _) = self.table.find(key, &self.policy)?;
        Some(&mut self.table.entry_mut(at).1)
    }

    /// The values of several keys at once, to change in place.
    ///
    /// ```
    /// let mut seats = gomap::SwissMap::from([("Ada", 1), ("Bo", 2)]);
    /// if let [Some(ada), Some(bo), None] = seats.get_disjoint_mut(["Ada", "Bo", "Cy"]) {
    ///     std::mem::swap(ada, bo);
    /// }
    /// assert_eq!(seats["Ada"], 2);
    /// ```
    ///
    /// # Panics
    /// If two of the keys name the same entry.
    pub fn get_disjoint_mut<Q: Hash + Eq + ?Sized, const N: usize>(&mut self, keys: [&Q; N]) -> [Option<&mut V>; N]
    where
        K: Borrow<Q>,
    {
        let places = keys.map(|key| self.table.find(key, &self.policy).map(|(at, _)| (at.part, at.slot)));
        self.table.parts_mut().disjoint(places).map(|entry| entry.map(|(_, value)| value))
    }

    /// Removes `key`, and returns the value it had.
    #[inline(always)]
    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        // The key goes first: were its drop to panic after the value is returned, the value would leak.
        let (key, value) = self.remove_entry(key)?;
        drop(key);
        Some(value)
    }

    /// Removes `key`, and returns the stored key with its value.
    #[inline(always)]
    pub fn remove_entry<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<(K, V)>
    where
        K: Borrow<Q>,
    {
        self.table.remove(key, &self.policy)
    }
}
