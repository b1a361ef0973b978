//! What the model in `map_model` cannot judge: types, formats, misuse and weak hashers at scale.

use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hash, Hasher};
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind};
use std::rc::Rc;

use gomap::Map;
use gomap::map::{Drain, Entry, IntoIter, Iter, IterMut};

/// Hashes a number to itself, shifted left. A shift of 64 makes it constant.
#[derive(Default)]
struct Shifted<const BITS: u32>(u64);

impl<const BITS: u32> Hasher for Shifted<BITS> {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = u64::from_ne_bytes(bytes.try_into().unwrap());
    }

    fn finish(&self) -> u64 {
        self.0.unbounded_shl(BITS)
    }
}

fn panic_message(action: impl FnOnce()) -> String {
    let payload = catch_unwind(AssertUnwindSafe(action)).expect_err("a panic");
    payload.downcast_ref::<String>().cloned().unwrap_or_else(|| payload.downcast_ref::<&str>().unwrap().to_string())
}

macro_rules! family_tests {
    ($module:ident, $family:ident) => {
        mod $module {
            use super::*;

            type F = gomap::map::$family;
            type M<K, V> = Map<K, V, gomap::GoState, F>;

            const _: () = {
                const fn shared<T: Send + Sync + Unpin>() {}
                const fn sent<T: Send>() {}
                const fn unwinds<T: UnwindSafe + RefUnwindSafe>() {}
                shared::<(M<String, u8>, gomap::Cursor<F>, Iter<'_, u8, u8, F>, IterMut<'_, u8, u8, F>)>();
                shared::<(IntoIter<u8, u8, F>, Drain<'_, u8, u8, F>, Entry<'_, u8, u8, F>)>();
                sent::<(M<u8, Cell<u8>>, IterMut<'_, u8, Cell<u8>, F>, IntoIter<u8, Cell<u8>, F>)>();
                unwinds::<M<String, u8>>();
            };

            #[test]
            fn debug_output_is_that_of_std() {
                macro_rules! shown {
                    ($map:expr) => {{
                        let mut map = $map;
                        vec![
                            format!("{:?}", (&map, map.iter(), map.keys(), map.values())),
                            format!("{:?}", map.iter_mut()),
                            format!("{:?}", map.values_mut()),
                            format!("{:?}", map.entry(1)),
                            format!("{:?}", map.entry(2)),
                            format!("{:?}", map.extract_if(|_, _| false)),
                            format!("{:?}", ($map.into_iter(), $map.into_keys(), $map.into_values(), map.drain())),
                        ]
                    }};
                }
                assert_eq!(shown!(M::from([(1, "a")])), shown!(HashMap::from([(1, "a")])));
            }

            #[test]
            fn default_iterators_are_empty() {
                assert_eq!(Iter::<u8, u8, F>::default().next(), None);
                assert_eq!(IterMut::<u8, u8, F>::default().len(), 0);
                assert_eq!(IntoIter::<u8, u8, F>::default().next(), None);
            }

            #[test]
            fn misuse_panics_with_a_reason() {
                let (mut map, other) = (M::from([(1, 1), (2, 2)]), M::from([(1, 1)]));
                assert!(panic_message(|| _ = map[&3]).contains("not in the map"));
                assert!(panic_message(|| _ = map.get_disjoint_mut([&1, &2, &1])).contains("same entry"));
                assert!(panic_message(|| _ = map.cursor().next(&other)).contains("another map"));
                assert!(panic_message(|| _ = map.cursor().next(&map.clone())).contains("another map"));
                assert!(panic_message(|| map.reserve(usize::MAX / 2)).contains("capacity overflow"));
                assert!(panic_message(|| _ = M::<u8, u8>::with_capacity(usize::MAX)).contains("capacity overflow"));
                assert_eq!(map.get_disjoint_mut([&3, &3]), [None, None]);
                assert_eq!(map, M::from([(2, 2), (1, 1)]));
            }

            #[test]
            fn every_capacity_is_honoured() {
                for wanted in (0..4000).chain([7169, 7175, 114_689]) {
                    assert!(M::<u8, ()>::with_capacity(wanted).capacity() >= wanted, "{wanted}");
                }
            }

            #[test]
            fn shrinking_waits_for_cursors_and_reserving_does_not() {
                let mut map: M<u32, u32> = (0..100).zip(0..).collect();
                let mut cursor = map.cursor();
                let mut seen = vec![*cursor.next(&map).unwrap().0];
                map.reserve(50_000);
                map.shrink_to_fit();
                assert!(map.capacity() >= 50_100);
                seen.extend(std::iter::from_fn(|| cursor.next(&map).map(|(&key, _)| key)));
                seen.sort_unstable();
                assert!(seen.into_iter().eq(0..100));
                map.shrink_to_fit();
                assert!(map.capacity() < 200);
            }

            #[test]
            fn clear_drops_the_keys_that_were_cloned_for_a_cursor() {
                let key = Rc::new(0);
                let mut map = M::from([(Rc::clone(&key), ())]);
                let cursor = map.cursor();
                map.extend((1..100).map(|number| (Rc::new(number), ())));
                assert_eq!(Rc::strong_count(&key), 3);
                drop(cursor);
                map.clear();
                assert_eq!(Rc::strong_count(&key), 1);
            }

            fn stays_small<H: Hasher + Default>(len: u64) {
                let mut map = Map::<u64, u64, BuildHasherDefault<H>, F>::default();
                for key in 0..4 * len {
                    map.insert(key, !key);
                    if let Some(old) = key.checked_sub(len) {
                        assert_eq!(map.remove(&old), Some(!old));
                    }
                }
                assert!((3 * len..4 * len).all(|key| map[&key] == !key));
                assert!(map.capacity() < 8 * len as usize + 16_000, "{} for {len}", map.capacity());
            }

            #[test]
            fn weak_hashers_cost_time_but_not_memory() {
                stays_small::<Shifted<0>>(50_000);
                stays_small::<Shifted<44>>(3000);
                stays_small::<Shifted<64>>(2000);
            }

            fn round_trip<K: Hash + Eq + Clone, V: Clone + Eq>(entries: impl Iterator<Item = (K, V)> + Clone) {
                let mut map = M::new();
                entries.clone().for_each(|(key, value)| _ = map.insert(key, value));
                let expected: HashMap<_, _> = entries.collect();
                assert!(map.values().all(|value| std::ptr::from_ref(value).is_aligned()));
                assert!(map.clone().into_iter().collect::<HashMap<_, _>>() == expected);
            }

            #[test]
            fn entries_may_have_any_size_and_alignment() {
                #[derive(Clone, PartialEq, Eq)]
                #[repr(align(256))]
                struct Wide(u16);
                round_trip([((), ()); 3].into_iter());
                round_trip((0..=u8::MAX).map(|key| (key, ())));
                round_trip((0..2000).map(|key| (key, Wide(key))));
                round_trip((0..300).map(|len| ("k".repeat(len), [len as u8; 3])));
            }

            #[test]
            fn a_map_in_one_large_allocation_grows_clones_and_drops_every_value() {
                let token = Rc::new(());
                let mut map = M::with_capacity(20_000);
                for key in 0..60_000_u64 {
                    map.insert(key, (Rc::clone(&token), [key; 40]));
                }
                let clone = map.clone();
                map.retain(|key, _| key % 2 == 0);
                assert_eq!(Rc::strong_count(&token), 1 + 90_000);
                drop(map);
                assert!((0..60_000).all(|key| clone[&key].1 == [key; 40]));
                drop(clone);
                assert_eq!(Rc::strong_count(&token), 1);

                // Colliding keys make one of the tables outgrow its place.
                let mut map =
                    Map::<_, _, BuildHasherDefault<Shifted<0>>, F>::with_capacity_and_hasher(20_000, <_>::default());
                (0..3000_u64).for_each(|key| _ = map.insert(key, (Rc::clone(&token), [key; 40])));
                assert!(map.clone() == map);
                drop(map);
                assert_eq!(Rc::strong_count(&token), 1);
            }

            #[test]
            fn extends_from_references_and_defaults_values() {
                let mut map = M::from([(1, 1)]);
                map.extend(&M::from([(1, 10), (2, 20)]));
                *map.entry(3).or_default() += 30;
                assert_eq!(map, M::from([(1, 10), (2, 20), (3, 30)]));
            }

            #[test]
            #[cfg(feature = "serde")]
            fn serde_sees_a_map() {
                let map: M<String, u8> = serde_json::from_str(r#"{"a": 1, "a": 2}"#).unwrap();
                assert_eq!(serde_json::to_string(&map).unwrap(), r#"{"a":2}"#);
                let error = serde_json::from_str::<M<String, u8>>("[1]").unwrap_err();
                assert!(error.to_string().contains("expected a map"));
            }
        }
    };
}

family_tests!(classic, Classic);
family_tests!(swiss, Swiss);
