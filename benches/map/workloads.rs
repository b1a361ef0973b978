//! What is timed. `go/main.go` does the same, step for step.

use std::hint::black_box;
use std::time::Instant;

use crate::keys::{Key, Keys, STEPS};
use crate::peers::Peer;

#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    Insert,
    Presized,
    Hit,
    Miss,
    Delete,
    Churn,
    Iterate,
    Clone,
    Clear,
}

impl Workload {
    pub const ALL: [(Self, &str); 9] = [
        (Self::Insert, "insert"),
        (Self::Presized, "presized"),
        (Self::Hit, "hit"),
        (Self::Miss, "miss"),
        (Self::Delete, "delete"),
        (Self::Churn, "churn"),
        (Self::Iterate, "iterate"),
        (Self::Clone, "clone"),
        (Self::Clear, "clear"),
    ];

    pub fn is_lookup(self) -> bool {
        matches!(self, Self::Hit | Self::Miss)
    }
}

/// Small maps are timed in batches of about this many entries. Each map has its own seed, so that
/// neither one lucky layout nor a learnt one decides the result.
const BATCH: usize = 1 << 14;
/// Maps that share the lookups or the churn of one sample.
const SHARERS: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub nanos: u64,
    /// Operations, or entries for those that take a whole map.
    pub units: u64,
    /// Depends on every result, and must be the same for all peers.
    pub check: u64,
}

impl Sample {
    #[inline(never)]
    fn time(&mut self, units: usize, work: impl FnOnce() -> u64) {
        let start = Instant::now();
        let check = black_box(work());
        self.nanos += start.elapsed().as_nanos() as u64;
        self.units += units as u64;
        self.check = self.check.wrapping_add(check);
    }
}

/// One peer's maps for one set of keys.
pub struct Bench<'k, K, M> {
    keys: &'k Keys<K>,
    built: Vec<M>,
}

#[inline(always)]
pub fn filled<K: Key, M: Peer<K>>(mut map: M, keys: &Keys<K>) -> M {
    for (value, &key) in (0..).zip(&keys.pool[..keys.size]) {
        map.insert(key, value);
    }
    map
}

#[inline(always)]
fn sum(parts: impl Iterator<Item = u64>) -> u64 {
    parts.fold(0, u64::wrapping_add)
}

impl<'k, K: Key, M: Peer<K>> Bench<'k, K, M> {
    pub fn new(keys: &'k Keys<K>) -> Self {
        Self { keys, built: Vec::new() }
    }

    pub fn sample(&mut self, workload: Workload) -> Sample {
        let keys = self.keys;
        let (size, batch) = (keys.size, (BATCH / keys.size).max(1));
        if self.built.is_empty() {
            self.built = (0..batch).map(|_| filled(M::new(), keys)).collect();
        }
        let (maps, sharers) = (&self.built, &self.built[..batch.min(SHARERS)]);
        let (entries, share) = (batch * size, STEPS / sharers.len());
        let rounds = (STEPS / entries).max(1);
        let mut sample = Sample::default();
        match workload {
            Workload::Insert => sample
                .time(rounds * entries, || sum((0..rounds * batch).map(|_| black_box(&filled(M::new(), keys)).len()))),
            Workload::Presized => sample.time(rounds * entries, || {
                sum((0..rounds * batch).map(|_| black_box(&filled(M::presized(size), keys)).len()))
            }),
            Workload::Hit | Workload::Miss => {
                let asked = if workload == Workload::Hit { &keys.hits } else { &keys.misses };
                for (map, asked) in sharers.iter().zip(asked.chunks(share)) {
                    sample.time(share, || look_up(map, asked));
                }
            }
            Workload::Delete => (0..rounds).for_each(|_| {
                let mut copies = maps.clone();
                sample.time(batch * keys.victims.len(), || sum(copies.iter_mut().map(|map| delete(map, keys))));
            }),
            Workload::Churn => sharers.iter().cloned().for_each(|mut map| {
                sample.time(share, || churn(&mut map, &keys.oldest[..share], &keys.pool[size..]));
            }),
            Workload::Iterate => (0..rounds).for_each(|_| sample.time(entries, || sum(maps.iter().map(M::total)))),
            Workload::Clone => (0..rounds).for_each(|_| {
                sample.time(entries, || sum(maps.iter().map(|map| black_box(&map.clone()).len())));
            }),
            Workload::Clear => (0..rounds).for_each(|_| {
                let mut copies = maps.clone();
                sample.time(entries, || {
                    copies.iter_mut().for_each(M::clear);
                    sum(black_box(&copies).iter().map(M::len))
                });
            }),
        }
        sample
    }
}

#[inline(never)]
fn look_up<K, M: Peer<K>>(map: &M, asked: &[K]) -> u64 {
    let mut total = 0;
    for key in asked {
        if let Some(value) = map.get(key) {
            total += value + 1;
        }
    }
    total
}

#[inline(never)]
fn delete<K, M: Peer<K>>(map: &mut M, keys: &Keys<K>) -> u64 {
    for key in &keys.victims {
        map.remove(key);
    }
    map.len()
}

/// Each step removes the oldest key and inserts a new one.
#[inline(never)]
fn churn<K: Key, M: Peer<K>>(map: &mut M, oldest: &[K], newest: &[K]) -> u64 {
    for (old, &new) in oldest.iter().zip(newest) {
        map.remove(old);
        map.insert(new, 0);
    }
    map.len()
}
