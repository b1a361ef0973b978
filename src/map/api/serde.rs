//! A map is serde's map, as std's is.

use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Map;
use crate::map::Family;

/// The most memory to take on the word of the input alone.
const TRUSTED_BYTES: usize = 1 << 20;

impl<K: Serialize, V: Serialize, S, F: Family> Serialize for Map<K, V, S, F> {
    fn serialize<Out: Serializer>(&self, serializer: Out) -> Result<Out::Ok, Out::Error> {
        serializer.collect_map(self)
    }
}

impl<'de, K, V, S, F> Deserialize<'de> for Map<K, V, S, F>
where
    K: Deserialize<'de> + Hash + Eq,
    V: Deserialize<'de>,
    S: BuildHasher + Default,
    F: Family,
{
    fn deserialize<In: Deserializer<'de>>(deserializer: In) -> Result<Self, In::Error> {
        deserializer.deserialize_map(Collector(PhantomData))
    }
}

struct Collector<M>(PhantomData<M>);

impl<'de, K, V, S, F> Visitor<'de> for Collector<Map<K, V, S, F>>
where
    K: Deserialize<'de> + Hash + Eq,
    V: Deserialize<'de>,
    S: BuildHasher + Default,
    F: Family,
{
    type Value = Map<K, V, S, F>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
        let capacity = input.size_hint().unwrap_or(0).min(TRUSTED_BYTES / (size_of::<(K, V)>() + 1));
        let mut map = Map::with_capacity_and_hasher(capacity, S::default());
        while let Some((key, value)) = input.next_entry()? {
            map.insert(key, value);
        }
        Ok(map)
    }
}
