//! Making room: from a small map to a table, pruning tombstones, growing and splitting.
//!
//! Each step first runs everything that can panic (hashing, and cloning for cursors) and only then
//! moves entries, so a panic leaves the map as it was.

use std::mem;

use super::probe::{self, DELETED, EMPTY, Sequence, h2};
use super::{Counts, MAX_CAPACITY, Retired, Swiss, SwissTable, max_load};
use crate::map::policy::{Hashes, Hazard};
use crate::map::storage::{Ctrl, Directory, Groups, WIDTH};
use crate::map::watch::{Anchor, Ghosts, is_nan};

/// A table's entries, ready to move.
struct Plan<K, V> {
    /// Each full slot and its key's hash.
    moves: Vec<(usize, u64)>,
    ghosts: Option<Ghosts<K, V>>,
}

#[inline(always)]
fn place<T>(groups: &mut Groups<T, Swiss>, hash: u64, entry: T) {
    groups.put(probe::first_free(groups, hash), h2(hash), entry);
}

impl<K: PartialEq, V> SwissTable<K, V> {
    fn plan(&self, groups: &Groups<(K, V), Swiss>, anchor: &Anchor, policy: &impl Hashes<K>) -> Plan<K, V> {
        let mut moves = Vec::with_capacity(groups.len() * WIDTH);
        groups.entries().for_each(|(slot, entry)| moves.push((slot, policy.hash(&entry.0, self.seed))));
        let ghosts = self.watch.as_ref().filter(|_| anchor.is_pinned()).map(|watch| {
            let mut ghosts = Ghosts::new();
            groups.entries().for_each(|(slot, entry)| ghosts.set(slot, Some((watch.copier.ghost)(entry))));
            ghosts
        });
        Plan { moves, ghosts }
    }

    fn retire(&mut self, ghosts: Option<Ghosts<K, V>>, anchor: Anchor) {
        if let (Some(ghosts), Some(watch)) = (ghosts, &mut self.watch) {
            watch.retire(Retired { ghosts, anchor });
        }
    }

    #[inline(never)]
    pub(super) fn grow_to_table(&mut self, policy: &impl Hashes<K>) {
        let plan = self.plan(&self.small, &self.small_anchor, policy);
        let mut groups = Groups::new(2);
        let mut small = mem::take(&mut self.small);
        for (slot, hash) in plan.moves {
            place(&mut groups, hash, small.take(slot, EMPTY));
        }
        self.directory = Directory::new(std::iter::once((groups, Counts::new(2 * WIDTH, self.used, 0))));
        let anchor = mem::take(&mut self.small_anchor);
        self.retire(plan.ghosts, anchor);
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
        let capacity = self.directory.groups(table).len() * WIDTH;
        // Keys that share the top of their hash would double the directory without end. A table
        // outgrows the usual limit instead, once the directory would have more entries than the map.
        let runaway = self.directory.span(table).len() == 1 && self.directory.len() > self.used.max(MAX_CAPACITY);
        if capacity == MAX_CAPACITY && runaway {
            policy.hazard(Hazard::SplitsForever);
        }
        if capacity == MAX_CAPACITY && !runaway {
            self.split(table, policy);
        } else {
            self.grow(table, 2 * capacity, policy);
        }
        false
    }

    fn grow(&mut self, table: usize, capacity: usize, policy: &impl Hashes<K>) {
        let counts = self.directory.meta(table);
        let plan = self.plan(self.directory.groups(table), &counts.anchor, policy);
        let counts = Counts::new(capacity, counts.used, counts.local_depth);
        let mut groups = Groups::new(capacity / WIDTH);
        let mut old = self.directory.table_mut(table);
        for (slot, hash) in plan.moves {
            place(&mut groups, hash, old.take(slot, EMPTY));
        }
        let (_, old) = self.directory.replace(table, groups, counts);
        self.retire(plan.ghosts, old.anchor);
    }

    fn split(&mut self, table: usize, policy: &impl Hashes<K>) {
        let counts = self.directory.meta(table);
        let plan = self.plan(self.directory.groups(table), &counts.anchor, policy);
        let depth = counts.local_depth + 1;
        let mut halves = [(); 2].map(|()| (Groups::new(MAX_CAPACITY / WIDTH), 0));
        let mut old = self.directory.table_mut(table);
        for (slot, hash) in plan.moves {
            let (groups, used) = &mut halves[(hash >> (64 - depth) & 1) as usize];
            place(groups, hash, old.take(slot, EMPTY));
            *used += 1;
        }
        let [left, right] = halves.map(|(groups, used)| (groups, Counts::new(MAX_CAPACITY, used, depth)));
        self.directory.split(table, right.0, right.1);
        self.global_depth = self.global_depth.max(depth);
        let (_, old) = self.directory.replace(table, left.0, left.1);
        self.retire(plan.ghosts, old.anchor);
    }

    /// Empties the tombstones that no probe passes, if that frees a tenth of the table.
    fn prune(&mut self, table: usize, policy: &impl Hashes<K>) {
        let (groups, counts) = (self.directory.groups(table), self.directory.meta(table));
        let capacity = groups.len() * WIDTH;
        if (max_load(capacity) - counts.used) * 10 < capacity {
            return;
        }
        let mut passed = vec![false; groups.len()];
        for (slot, (key, _)) in groups.entries().filter(|(_, entry)| !is_nan(&entry.0)) {
            let mut sequence = Sequence::new(policy.hash(key, self.seed), groups.len());
            while sequence.group != slot / WIDTH {
                passed[sequence.group] = true;
                sequence.advance();
            }
        }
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
