//! Two of the standard library's maps under Go's rules: `cargo test --example rust_map`.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::ops::Bound;

use gomap::conformance::{self, Cursor, Key, Options, Testable};

/// `HashMap` has only a borrowing iterator, so it is never changed during an iteration.
struct Hashed<K>(HashMap<K, u64>);

impl<K: Key + Hash + Eq> Testable for Hashed<K> {
    type Key = K;
    type Value = u64;

    const CLEAR: Option<fn(&mut Self)> = Some(|map| map.0.clear());
    const CLONE: Option<fn(&Self) -> Self> = Some(|map| Self(map.0.clone()));

    fn make(hint: usize) -> Self {
        Self(HashMap::with_capacity(hint))
    }

    fn set(&mut self, key: K, value: u64) {
        self.0.insert(key, value);
    }

    fn get(&mut self, key: &K) -> Option<u64> {
        self.0.get(key).copied()
    }

    fn delete(&mut self, key: &K) {
        self.0.remove(key);
    }

    fn count(&mut self) -> usize {
        self.0.len()
    }

    fn range(&mut self, mut visit: impl FnMut(&K, &u64)) {
        self.0.iter().for_each(|(key, value)| visit(key, value));
    }
}

/// A sorted map can have a cursor: it remembers the last key, and goes on after it.
struct Sorted(BTreeMap<u64, String>);

impl Testable for Sorted {
    type Key = u64;
    type Value = String;

    const CURSOR: Option<fn(&mut Self) -> Cursor<Self>> = Some(|_| {
        let mut after = Bound::Unbounded;
        Box::new(move |map| {
            let (&key, value) = map.0.range((after, Bound::Unbounded)).next()?;
            after = Bound::Excluded(key);
            Some((key, value.clone()))
        })
    });

    fn make(_hint: usize) -> Self {
        Self(BTreeMap::new())
    }

    fn set(&mut self, key: u64, value: String) {
        self.0.insert(key, value);
    }

    fn get(&mut self, key: &u64) -> Option<String> {
        self.0.get(key).cloned()
    }

    fn delete(&mut self, key: &u64) {
        self.0.remove(key);
    }

    fn count(&mut self) -> usize {
        self.0.len()
    }

    fn range(&mut self, mut visit: impl FnMut(&u64, &String)) {
        self.0.iter().for_each(|(key, value)| visit(key, value));
    }
}

fn main() {
    conformance::check::<Hashed<String>>();
    Options { cases: 2000, ..Options::default() }.check::<Sorted>();
}

#[test]
fn hash_map_conforms() {
    Options { cases: 2000, ..Options::default() }.check::<Hashed<String>>();
}

#[test]
fn sorted_map_conforms() {
    Options { cases: 2000, ..Options::default() }.check::<Sorted>();
}
