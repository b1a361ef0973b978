//! Each operation, on the map and on the model.

use std::collections::{HashMap, HashSet};
use std::mem;

use gomap::Map;
use gomap::map::{Entry, Family};

use super::tracked::{Key, Name, Value};
use super::{AtRisk, Driver, Input, Record, Tour, assert_holds, record};

/// Runs an iterator to its end, and checks its length at every step.
fn exactly<I: ExactSizeIterator>(mut iterator: I, len: usize, mut visit: impl FnMut(I::Item)) {
    for left in (1..=len).rev() {
        assert_eq!(iterator.len(), left);
        visit(iterator.next().expect("as many items as entries"));
    }
    assert!(iterator.len() == 0 && iterator.next().is_none() && iterator.next().is_none());
}

impl<F: Family> Driver<F> {
    pub(super) fn operate(&mut self, opcode: u8, input: &mut Input<'_>) {
        let (number, choice) = (input.number(), input.byte());
        let cursor = usize::from(choice) % self.cursors.len();
        match opcode {
            0..10 => self.insert(number),
            10..16 => self.remove(number, choice),
            16..19 => self.look_up(number),
            19..25 => self.entry(number, choice),
            25..27 => self.disjoint([number, choice.into(), input.number()]),
            27..32 => (number..number + input.number()).for_each(|name| self.insert(name)),
            32..34 => (number..number + input.number()).for_each(|name| self.remove(name, choice)),
            34..37 => self.churn(number),
            37..40 => {
                self.cursors[cursor] =
                    Some(Tour { cursor: self.map.cursor(), began: self.clock, yielded: HashSet::new() });
            }
            40..48 => self.advance(cursor, number as usize),
            48 if choice < 64 => self.abandoned.extend(self.cursors[cursor].take().map(|tour| tour.cursor)),
            48 => self.cursors[cursor] = None,
            49 => self.extend(number, input.number()),
            50..53 => self.resize(number as usize, choice),
            _ => {
                self.budget -= self.model.len() as isize;
                self.operate_on_all(opcode, number, choice);
            }
        }
    }

    fn operate_on_all(&mut self, opcode: u8, number: u32, choice: u8) {
        match opcode {
            53 => self.read_all(),
            54 => self.write_all(choice),
            55 | 56 => self.retain(number + 2),
            57 => self.extract(u32::from(choice % 4) + 1, number as usize),
            58 => self.drain(number as usize, choice),
            59 | 60 => self.clone_map(choice),
            61 => self.take_apart(number as usize, choice),
            62 => self.clone_plain(number + 2),
            _ => {
                self.model.clear();
                self.map.clear();
            }
        }
    }

    fn insert(&mut self, name: u32) {
        self.budget -= 1;
        let (key, value, new) = self.fresh(name);
        let old = self.map.insert(key, value);
        assert_eq!(old.as_ref().map(Value::get), self.model.get(&name).map(|entry| entry.value));
        self.model.entry(name).or_insert(new).value = new.value;
    }

    fn remove(&mut self, name: u32, choice: u8) {
        self.budget -= 1;
        self.at_risk = AtRisk::Name(name);
        if choice < 128 {
            let value = self.map.remove(&Name(name));
            assert_eq!(value.as_ref().map(Value::get), self.model.remove(&name).map(|entry| entry.value));
        } else {
            let entry = self.map.remove_entry(&Name(name));
            assert_eq!(entry.as_ref().map(|(key, value)| record((key, value))), self.model.remove_entry(&name));
        }
    }

    /// Replaces old keys by new ones at a steady size, which wears a map into same-size growth or pruning.
    fn churn(&mut self, steps: u32) {
        let mut names: Vec<_> = self.model.iter().map(|(&name, entry)| (entry.stamp, name)).collect();
        self.budget -= names.len() as isize / 8;
        names.sort_unstable();
        for step in 0..8 * steps.min(200) as usize {
            let Some(&(_, oldest)) = names.get(step) else { return };
            self.remove(oldest, 0);
            names.push((self.clock, 4096 + self.clock));
            self.insert(4096 + self.clock);
        }
    }

    fn look_up(&mut self, name: u32) {
        let expected = self.model.get(&name).map(|entry| entry.value);
        assert_eq!(self.map.get(&Name(name)).map(Value::get), expected);
        assert_eq!(self.map.contains_key(&Name(name)), expected.is_some());
        assert_eq!(expected.map(|_| self.map[&Name(name)].get()), expected);
        assert_eq!(self.map.get_mut(&Name(name)).map(|value| *value.0 += 1).is_some(), expected.is_some());
        self.model.entry(name).and_modify(|entry| entry.value += 1);
    }

    fn entry(&mut self, name: u32, choice: u8) {
        let (key, value, new) = self.fresh(name);
        let old = self.model.get(&name).copied();
        let entry = self.map.entry(key);
        assert_eq!(entry.key().stamp.get(), old.unwrap_or(new).stamp);
        assert_eq!(matches!(entry, Entry::Occupied(_)), old.is_some());
        let kept = old.unwrap_or(new);
        let overwritten = Record { value: new.value, ..kept };
        let (now, expected) = match (choice % 8, entry) {
            (0, entry) => (entry.or_insert(value).get(), kept),
            (1, entry) => (entry.or_insert_with(|| value.clone()).get(), kept),
            (2, entry) => (entry.or_insert_with_key(|key| Value::new(key.stamp.get())).get(), kept),
            (3, entry) => (entry.and_modify(|old| *old.0 = new.value).or_insert(value).get(), overwritten),
            (4, entry) => (entry.insert_entry(value).get().get(), overwritten),
            (5, entry) => {
                let (key, value) = entry.insert_entry(value).remove_entry();
                self.model.remove(&name);
                return assert_eq!(record((&key, &value)), (name, overwritten));
            }
            (6, Entry::Occupied(entry)) => {
                self.model.remove(&name);
                return assert_eq!(entry.remove().get(), kept.value);
            }
            (6, Entry::Vacant(entry)) => return assert_eq!(entry.into_key().stamp.get(), new.stamp),
            (_, Entry::Occupied(mut entry)) => {
                assert_eq!(entry.insert(value).get(), kept.value);
                (entry.into_mut().get(), overwritten)
            }
            (_, Entry::Vacant(entry)) => (entry.insert(value).get(), new),
        };
        assert_eq!(now, expected.value);
        self.model.insert(name, expected);
    }

    fn disjoint(&mut self, mut names: [u32; 3]) {
        names.sort_unstable();
        let names = [names[0], names[1] + 1, names[2] + 2];
        let values = self.map.get_disjoint_mut(names.map(Name).each_ref());
        for (value, entry) in values.into_iter().zip(self.model.get_disjoint_mut(names.each_ref())) {
            assert_eq!(value.as_ref().map(|value| value.get()), entry.as_ref().map(|entry| entry.value));
            if let (Some(value), Some(entry)) = (value, entry) {
                *value.0 += 1;
                entry.value += 1;
            }
        }
    }

    fn extend(&mut self, first: u32, count: u32) {
        self.budget -= count as isize;
        let entries: Vec<_> = (first..first + count).map(|name| self.fresh(name)).collect();
        // Each entry reaches the model when the map asks for the next, by when it must be in the map.
        let mut pending: Option<(u32, Record)> = None;
        let commit = |model: &mut HashMap<u32, Record>, pending: Option<(u32, Record)>| {
            pending.into_iter().for_each(|(name, new)| model.entry(name).or_insert(new).value = new.value);
        };
        self.map.extend(entries.into_iter().map(|(key, value, new)| {
            commit(&mut self.model, pending.replace((key.name.0, new)));
            self.at_risk = AtRisk::Name(key.name.0);
            (key, value)
        }));
        commit(&mut self.model, pending);
    }

    fn resize(&mut self, amount: usize, choice: u8) {
        self.budget -= (self.model.len() + amount / 8) as isize;
        let (len, before) = (self.map.len(), self.map.capacity());
        let least = match choice % 4 {
            0 => {
                self.map.reserve(amount);
                len + amount
            }
            1 => {
                assert!(self.map.try_reserve(usize::MAX - amount).is_err() && self.map.try_reserve(amount).is_ok());
                len + amount
            }
            2 => {
                self.at_risk = AtRisk::Losses;
                self.map.shrink_to(amount);
                amount.min(before)
            }
            _ => {
                self.at_risk = AtRisk::Losses;
                self.map.shrink_to_fit();
                len
            }
        };
        assert!(self.map.capacity() >= least);
    }

    fn read_all(&mut self) {
        let (mut keys, mut values) = (self.map.keys(), self.map.values());
        exactly(self.map.iter(), self.model.len(), |(key, value)| {
            assert!(std::ptr::eq(key, keys.clone().next().expect("a key")) && keys.next().is_some());
            assert!(std::ptr::eq(value, values.next().expect("a value")));
        });
        self.compare_all();
    }

    fn write_all(&mut self, choice: u8) {
        if choice < 128 {
            exactly(self.map.values_mut(), self.model.len(), |value| *value.0 += 1);
        } else {
            // Holding every reference at once shows that they are distinct.
            self.map.iter_mut().collect::<Vec<_>>().into_iter().for_each(|(_, value)| *value.0 += 1);
        }
        self.model.values_mut().for_each(|entry| entry.value += 1);
    }

    fn retain(&mut self, period: u32) {
        let mut unseen = self.model.len();
        self.map.retain(|key, value| {
            unseen -= 1;
            *value.0 += 1;
            self.model.entry(key.name.0).and_modify(|entry| entry.value += 1);
            !key.name.0.is_multiple_of(period) || self.model.remove(&key.name.0).is_none()
        });
        assert_eq!(unseen, 0);
    }

    fn extract(&mut self, period: u32, limit: usize) {
        let picked = self.model.keys().filter(|name| name.is_multiple_of(period)).count();
        let mut taken = 0;
        for (key, value) in self.map.extract_if(|key, _| key.name.0.is_multiple_of(period)).take(limit) {
            assert_eq!(Some(record((&key, &value))), self.model.remove_entry(&key.name.0));
            taken += 1;
        }
        assert_eq!(taken, picked.min(limit));
    }

    fn drain(&mut self, limit: usize, choice: u8) {
        self.at_risk = AtRisk::Losses;
        let mut drain = self.map.drain();
        for (key, value) in drain.by_ref().take(limit) {
            assert_eq!(Some(record((&key, &value))), self.model.remove_entry(&key.name.0));
        }
        assert_eq!(drain.len(), self.model.len());
        if choice < 128 {
            mem::forget(drain);
        } else {
            self.model.clear();
        }
    }

    fn clone_map(&mut self, choice: u8) {
        let mut clone = self.map.clone();
        assert_holds(&clone, &self.model);
        assert!(clone == self.map);
        if choice < 64 {
            self.cursors = [None, None, None];
            mem::swap(&mut clone, &mut self.map);
        }
        clone.values_mut().take(1).for_each(|value| *value.0 += 1);
        assert_eq!(clone == self.map, self.model.is_empty());
    }

    /// Entries that need no drop take another path through clone.
    fn clone_plain(&mut self, period: u32) {
        let mut plain = Map::<Name, u32, _, F>::with_hasher(self.map.hasher().clone());
        plain.extend(self.map.iter().map(|(key, value)| (key.name.clone(), value.get())));
        plain.retain(|name, _| !name.0.is_multiple_of(period));
        let clone = plain.clone();
        assert_eq!(clone.iter().fold(0, |count, _| count + 1), plain.len());
        for (&name, entry) in &self.model {
            assert_eq!(clone.get(&Name(name)), (!name.is_multiple_of(period)).then_some(&entry.value));
        }
    }

    fn take_apart(&mut self, limit: usize, choice: u8) {
        let next = Map::with_capacity_and_hasher(limit, self.map.hasher().clone());
        assert!(next.capacity() >= limit);
        self.cursors = [None, None, None];
        let (map, mut model) = (mem::replace(&mut self.map, next), mem::take(&mut self.model));
        let len = model.len();
        match choice % 4 {
            0 => exactly(map.into_keys(), len, |key: Key| assert!(model.remove(&key.name.0).is_some())),
            1 => {
                let mut total: u64 = model.values().map(|entry| u64::from(entry.value)).sum();
                exactly(map.into_values(), len, |value| total -= u64::from(value.get()));
                assert_eq!(total, 0);
            }
            2 => map.into_iter().take(limit).for_each(|(key, value)| {
                assert_eq!(Some(record((&key, &value))), model.remove_entry(&key.name.0));
            }),
            _ => {
                let mut rebuilt = Map::<_, _, _, F>::with_hasher(map.hasher().clone());
                rebuilt.extend(map);
                assert_holds(&rebuilt, &model);
            }
        }
    }
}
