//! The Rust maps behind one trait, each with its default hasher.

use crate::keys::Key;

pub trait Peer<K>: Clone {
    fn new() -> Self;
    fn presized(capacity: usize) -> Self;
    fn insert(&mut self, key: K, value: u64);
    fn get(&self, key: &K) -> Option<u64>;
    fn remove(&mut self, key: &K);
    fn clear(&mut self);
    fn len(&self) -> u64;
    /// Reads every key and value.
    fn total(&self) -> u64;
}

macro_rules! peer {
    ($($map:ty),+) => {$(
        impl<K: Key> Peer<K> for $map {
            #[inline(always)]
            fn new() -> Self {
                <$map>::new()
            }

            #[inline(always)]
            fn presized(capacity: usize) -> Self {
                <$map>::with_capacity(capacity)
            }

            #[inline(always)]
            fn insert(&mut self, key: K, value: u64) {
                <$map>::insert(self, key, value);
            }

            #[inline(always)]
            fn get(&self, key: &K) -> Option<u64> {
                <$map>::get(self, key).copied()
            }

            #[inline(always)]
            fn remove(&mut self, key: &K) {
                <$map>::remove(self, key);
            }

            #[inline(always)]
            fn clear(&mut self) {
                <$map>::clear(self);
            }

            #[inline(always)]
            fn len(&self) -> u64 {
                <$map>::len(self) as u64
            }

            #[inline(always)]
            fn total(&self) -> u64 {
                let mut total = 0_u64;
                for (key, value) in self {
                    total = total.wrapping_add(key.weight() ^ value);
                }
                total
            }
        }
    )+};
}

peer!(
    gomap::ClassicMap<K, u64>,
    gomap::SwissMap<K, u64>,
    std::collections::HashMap<K, u64>,
    hashbrown::HashMap<K, u64>
);
