//! A map that reports B and its overflow buckets.

use std::hash::{BuildHasher, RandomState};

use gomap::conformance::Rule;
use gomap::conformance::{Buckets, Options, Testable};

use crate::rust_trait::{options, rules};

/// Chains of buckets of eight. It doubles above `LOAD` entries for two buckets, and uses the hash bits in `MASK`.
struct Chained<const LOAD: usize, const MASK: usize> {
    chains: Vec<Vec<(u64, u64)>>,
    hasher: RandomState,
    len: usize,
    overflows: u32,
}

impl<const LOAD: usize, const MASK: usize> Chained<LOAD, MASK> {
    fn is_overloaded(len: usize, buckets: usize) -> bool {
        len > 8 && len > LOAD * (buckets / 2)
    }

    fn chain(&mut self, key: u64) -> &mut Vec<(u64, u64)> {
        let index = self.hasher.hash_one(key) as usize & MASK & (self.chains.len() - 1);
        &mut self.chains[index]
    }
}

impl<const LOAD: usize, const MASK: usize> Testable for Chained<LOAD, MASK> {
    type Key = u64;
    type Value = u64;

    fn make(hint: usize) -> Self {
        let buckets = (0..).map(|b| 1 << b).find(|&buckets| !Self::is_overloaded(hint, buckets)).unwrap();
        Self { chains: vec![Vec::new(); buckets], hasher: RandomState::new(), len: 0, overflows: 0 }
    }

    fn set(&mut self, key: u64, value: u64) {
        if let Some(entry) = self.chain(key).iter_mut().find(|entry| entry.0 == key) {
            entry.1 = value;
            return;
        }
        if Self::is_overloaded(self.len + 1, self.chains.len()) {
            let old = std::mem::replace(self, Self::make(self.len + 1));
            old.chains.into_iter().flatten().for_each(|(key, value)| self.set(key, value));
        }
        let chain = self.chain(key);
        chain.push((key, value));
        let overflowed = chain.len() > 8 && chain.len() % 8 == 1;
        (self.len, self.overflows) = (self.len + 1, self.overflows + u32::from(overflowed));
    }

    fn get(&mut self, key: &u64) -> Option<u64> {
        self.chain(*key).iter().find(|entry| entry.0 == *key).map(|entry| entry.1)
    }

    fn delete(&mut self, key: &u64) {
        self.len -= self.chain(*key).extract_if(.., |entry| entry.0 == *key).count();
    }

    fn count(&mut self) -> usize {
        self.len
    }

    fn range(&mut self, mut visit: impl FnMut(&u64, &u64)) {
        self.chains.iter().flatten().for_each(|(key, value)| visit(key, value));
    }

    fn buckets(&self) -> Option<Buckets> {
        Some(Buckets { b: self.chains.len().ilog2() as u8, noverflow: Some(self.overflows) })
    }
}

const ALL_BITS: usize = usize::MAX;

#[test]
fn a_map_that_grows_and_overflows_as_go_does_passes() {
    let report = options().1.search::<Chained<13, ALL_BITS>>().unwrap();
    assert_eq!(rules(&report), []);
    assert_eq!(Vec::from_iter(report.stats.iter().map(|sampled| sampled.test.test)), ["overflow-share"]);
}

#[test]
fn the_load_factor_of_go_1_21_passes_only_as_go_1_21() {
    let (_folder, options) = options();
    let report = options.search::<Chained<12, ALL_BITS>>().unwrap();
    assert_eq!(rules(&report), [Rule::Lockstep]);
    assert_eq!(report.findings[0].problem.field.as_deref(), Some("B"));
    let options = Options { go: Some("1.21".parse().unwrap()), ..options };
    assert_eq!(rules(&options.search::<Chained<12, ALL_BITS>>().unwrap()), []);
    assert_eq!(rules(&options.search::<Chained<13, ALL_BITS>>().unwrap()), [Rule::Lockstep]);
}

#[test]
fn a_hash_that_loses_one_bit_overflows_too_often() {
    let report = options().1.search::<Chained<13, { !0b100 }>>().unwrap();
    assert_eq!(rules(&report), [Rule::RandomStart]);
    assert_eq!(report.findings[0].problem.field.as_deref(), Some("overflow-share"));
}
