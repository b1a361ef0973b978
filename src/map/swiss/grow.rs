//! Making room: from a small map to a table, pruning tombstones, growing and splitting.
//!
//! A table keeps its entries until all are hashed and cloned for cursors, so a panic leaves the map as it was.

use super::probe::{DELETED, EMPTY, Sequence, h2};
use super::{Counts, MAX_CAPACITY, Retired, Swiss, SwissTable, max_load};
use crate::map::policy::{Hashes, Hazard};
use crate::map::storage::{Ctrl, Directory, Groups, WIDTH};
use crate::map::watch::{Anchor, Ghosts, Watch, is_nan};

const MAX_GROUPS: usize = MAX_CAPACITY / WIDTH;

/// Takes the slot for `hash` in a new table, given how many slots of each group are taken.
///
/// A new table's groups fill from the front, and a count is quicker to read back than control bytes.
#[inline(always)]
fn claim(taken: &mut [u8], hash: u64) -> usize {
    let mut sequence = Sequence::new(hash, taken.len());
    loop {
        let count = &mut taken[sequence.group];
        let offset = usize::from(*count);
        if offset < WIDTH {
            *count += 1;
            return sequence.group * WIDTH + offset;
        }
        sequence.advance();
    }
}

/// Lends one zero for each of `groups`, from the stack for tables of the usual sizes.
#[inline(always)]
fn with_zeros<R>(groups: usize, action: impl FnOnce(&mut [u8]) -> R) -> R {
    let (mut usual, mut large) = ([0; MAX_GROUPS], Vec::new());
    action(usual.get_mut(..groups).unwrap_or_else(|| {
        large.resize(groups, 0);
        &mut large
    }))
}

impl<K: PartialEq, V> SwissTable<K, V> {
    /// What must stay behind if `groups` move while a cursor reads them.
    #[inline]
    fn ghosts(&self, groups: &Groups<(K, V), Swiss>, anchor: &Anchor) -> Option<Ghosts<K, V>> {
        let watch = self.watch.as_ref().filter(|_| anchor.is_pinned())?;
        let mut ghosts = Ghosts::new();
        groups.for_each(|slot, entry| ghosts.set(slot, Some((watch.copier.ghost)(entry))));
        Some(ghosts)
    }

    #[inline]
    fn retire(&mut self, ghosts: Option<Ghosts<K, V>>, anchor: Anchor) {
        if let (Some(ghosts), Some(watch)) = (ghosts, &mut self.watch) {
            watch.retire(Retired { ghosts, anchor });
        }
    }

    #[inline(never)]
    pub(super) fn grow_to_table(&mut self, policy: &impl Hashes<K>) {
        let ghosts = self.watch.as_ref().and_then(|watch| self.ghosts(&self.small, &watch.current));
        let (seed, mut taken) = (self.seed, [0; 2]);
        let [groups] = self.small.scatter(taken.len(), |(key, _)| {
            let hash = policy.hash(key, seed);
            (0, claim(&mut taken, hash), h2(hash))
        });
        self.small = Groups::none();
        self.directory = Directory::single(groups, Counts::new(2 * WIDTH, self.used, 0));
        let anchor = Watch::outgrow(&mut self.watch);
        self.retire(ghosts, anchor);
    }

    /// Returns true if pruning sufficed, so that no entry has moved.
    #[inline(never)]
    pub(super) fn make_room(&mut self, table: usize, policy: &impl Hashes<K>) -> bool {
        if policy.behaviour().prunes_up_to >= Some(policy.shape().path) {
            self.prune(table, policy);
            if self.directory.meta(table).growth_left > 0 {
                return true;
            }
        }
        self.enlarge(table, self.used, policy);
        false
    }

    /// Enlarges every table, round after round, until `additional` more slots may be filled.
    pub(super) fn make_room_for(&mut self, additional: usize, policy: &impl Hashes<K>) {
        if self.is_small() {
            if additional <= WIDTH - self.used {
                return;
            }
            self.grow_to_table(policy);
        }
        loop {
            let mut tables = 0..self.directory.table_count();
            let missing = tables.try_fold(additional, |missing, table| {
                missing.checked_sub(self.directory.meta(table).growth_left).filter(|&missing| missing != 0)
            });
            if missing.is_none() {
                return;
            }
            (0..self.directory.table_count()).for_each(|table| self.enlarge(table, self.used + additional, policy));
        }
    }

    /// Grows or splits a table of a map that is to hold `entries`.
    fn enlarge(&mut self, table: usize, entries: usize, policy: &impl Hashes<K>) {
        let capacity = self.directory.groups(table).len() * WIDTH;
        // Keys that share the top of their hash would double the directory without end. A table
        // outgrows the usual limit instead, once the directory would have more entries than the map.
        let runaway = self.directory.span(table).len() == 1 && self.directory.len() > entries.max(MAX_CAPACITY);
        if capacity == MAX_CAPACITY && runaway {
            policy.hazard(Hazard::SplitsForever);
        }
        if capacity == MAX_CAPACITY && !runaway {
            self.split(table, policy);
        } else {
            self.grow(table, 2 * capacity, policy);
        }
    }

    fn grow(&mut self, table: usize, capacity: usize, policy: &impl Hashes<K>) {
        let (counts, seed) = (self.directory.meta(table), self.seed);
        let ghosts = self.ghosts(self.directory.groups(table), &counts.anchor);
        let counts = Counts::new(capacity, self.directory.groups(table).count(), counts.local_depth);
        let [groups] = with_zeros(capacity / WIDTH, |taken| {
            self.directory.table_mut(table).scatter(taken.len(), |(key, _)| {
                let hash = policy.hash(key, seed);
                (0, claim(taken, hash), h2(hash))
            })
        });
        let old = self.directory.replace(table, groups, counts);
        self.retire(ghosts, old.anchor);
    }

    fn split(&mut self, table: usize, policy: &impl Hashes<K>) {
        let (counts, seed) = (self.directory.meta(table), self.seed);
        let ghosts = self.ghosts(self.directory.groups(table), &counts.anchor);
        let depth = counts.local_depth + 1;
        let mut taken = [[0; MAX_GROUPS]; 2];
        let [left, right] = self.directory.table_mut(table).scatter(MAX_GROUPS, |(key, _)| {
            let hash = policy.hash(key, seed);
            let half = (hash >> (64 - depth) & 1) as usize;
            (half, claim(&mut taken[half], hash), h2(hash))
        });
        let counts = |half: usize| Counts::new(MAX_CAPACITY, taken[half].into_iter().map(usize::from).sum(), depth);
        self.directory.split(table, right, counts(1));
        self.global_depth = self.global_depth.max(depth);
        let old = self.directory.replace(table, left, counts(0));
        self.retire(ghosts, old.anchor);
    }

    /// Empties the tombstones that no probe passes, if that frees a tenth of the table.
    fn prune(&mut self, table: usize, policy: &impl Hashes<K>) {
        let groups = self.directory.groups(table);
        let capacity = groups.len() * WIDTH;
        if (max_load(capacity) - groups.count()) * 10 < capacity {
            return;
        }
        let mut passed = vec![false; groups.len()];
        groups.for_each(|slot, (key, _)| {
            if is_nan(key) {
                return;
            }
            let mut sequence = Sequence::new(policy.hash(key, self.seed), groups.len());
            while sequence.group != slot / WIDTH {
                passed[sequence.group] = true;
                sequence.advance();
            }
        });
        let unpassed = || (0..passed.len()).filter(|&group| !passed[group]);
        let freed: usize = unpassed().map(|group| groups.ctrl(group).matching(DELETED).count()).sum();
        if freed * 10 < capacity {
            return;
        }
        let mut table = self.directory.table_mut(table);
        table.meta.growth_left += freed;
        for group in unpassed() {
            let marks =
                table.groups().ctrl(group).0.to_le_bytes().map(|byte| if byte == DELETED { EMPTY } else { byte });
            table.set_marks(group, Ctrl(u64::from_le_bytes(marks)));
        }
    }
}
