//! Go's iterator over the Swiss map.
//!
//! It walks the directory from a random entry, and each table from a random slot. It finishes a
//! table that has been replaced meanwhile, and looks each of its keys up afresh.

use super::SwissTable;
use crate::map::Bug;
use crate::map::policy::{Hashes, Policy};
use crate::map::storage::WIDTH;
use crate::map::table::Table;
use crate::map::watch::{Copier, Pin, Watch};

/// The order of the slots: all of Go's `Iter` that does not depend on what they hold.
pub struct Walk {
    pub(super) entry_offset: u64,
    pub(super) dir_offset: u64,
    pub(super) global_depth: u8,
    /// Directory entries behind us; `None` if the walk began on a small map.
    pub(super) dir_idx: Option<usize>,
    /// Slots of the present table behind us.
    pub(super) entry_idx: usize,
    table: Option<Entered>,
}

/// A table as it was when the walk entered it.
#[derive(Clone, Copy)]
struct Entered {
    part: usize,
    capacity: usize,
    local_depth: u8,
}

impl Walk {
    pub fn new<K, V>(map: &SwissTable<K, V>, policy: &impl Policy) -> Self {
        Self {
            entry_offset: policy.draw(),
            dir_offset: policy.draw(),
            global_depth: map.global_depth,
            dir_idx: (!map.is_small()).then_some(0),
            entry_idx: 0,
            table: map.is_small().then_some(Entered { part: 0, capacity: WIDTH, local_depth: 0 }),
        }
    }

    /// Rescales the position if the directory has doubled.
    #[inline]
    fn follow_directory<K, V>(&mut self, map: &SwissTable<K, V>) {
        if let Some(dir_idx) = &mut self.dir_idx {
            let doublings = map.global_depth - self.global_depth;
            *dir_idx <<= doublings;
            self.dir_offset <<= doublings;
            self.global_depth = map.global_depth;
        }
    }

    fn enter_next_table<K, V>(&mut self, map: &SwissTable<K, V>) -> Option<Entered> {
        let dir_idx = self.dir_idx.as_mut()?;
        if let Some(finished) = self.table.take() {
            *dir_idx += 1 << (map.global_depth - finished.local_depth);
            self.entry_idx = 0;
        }
        if *dir_idx >= map.directory.len() {
            return None;
        }
        let index = (self.dir_offset as usize).wrapping_add(*dir_idx) % map.directory.len();
        let (part, groups) = map.directory.lookup(index)?;
        // A start in the middle of a table's entries moves back to the first of them.
        self.dir_offset = self.dir_offset.wrapping_sub((index - map.directory.span(part).start) as u64);
        self.table =
            Some(Entered { part, capacity: groups.len() * WIDTH, local_depth: map.directory.meta(part).local_depth });
        self.table
    }

    #[inline(always)]
    fn slot(&self, table: Entered) -> usize {
        (self.entry_offset as usize).wrapping_add(self.entry_idx) & (table.capacity - 1)
    }

    /// The first slot of `table` from here on that `read` accepts.
    #[inline(always)]
    fn scan<T>(
        &mut self,
        table: Entered,
        is_full: impl Fn(usize) -> bool,
        read: impl Fn(usize) -> Option<T>,
    ) -> Option<T> {
        let first = self.entry_idx;
        while self.entry_idx < table.capacity {
            let slot = self.slot(table);
            self.entry_idx += 1;
            if let Some(found) = read(slot) {
                // After a gap, Go skips ahead within the group, past slots that may be filled later.
                if self.entry_idx > first + 1 && self.dir_idx.is_some() {
                    self.entry_idx +=
                        (slot + 1..(slot + 1).next_multiple_of(WIDTH)).take_while(|&later| !is_full(later)).count();
                }
                return Some(found);
            }
        }
        None
    }

    /// The next entry of a map that has not changed since the walk began.
    pub fn next_unchanged<'m, K, V>(&mut self, map: &'m SwissTable<K, V>) -> Option<&'m (K, V)> {
        let mut table = self.table.or_else(|| self.enter_next_table(map))?;
        loop {
            let groups = map.part(table.part)?;
            if let Some(entry) = self.scan(table, |slot| groups.get(slot).is_some(), |slot| groups.get(slot)) {
                return Some(entry);
            }
            table = self.enter_next_table(map)?;
        }
    }
}

/// Go's `Iter`, with a pin in place of its pointer to a table.
pub struct Iter {
    map: Pin,
    pub(super) walk: Walk,
    table: Option<Pin>,
    pub(super) clear_seq: u64,
    emptied: u64,
}

impl Iter {
    pub(super) fn start<K, V>(map: &mut SwissTable<K, V>, copier: Copier<K, V>, policy: &impl Policy) -> Self {
        let (walk, small) = (Walk::new(map, policy), map.is_small());
        let watch = Watch::enter(&mut map.watch, copier);
        Self {
            map: watch.map.pin(),
            walk,
            table: small.then(|| watch.current.pin()),
            clear_seq: map.clear_seq,
            emptied: map.emptied,
        }
    }

    pub(super) fn next<'m, K: PartialEq, V>(
        &mut self,
        map: &'m SwissTable<K, V>,
        policy: &impl Hashes<K>,
    ) -> Option<(&'m K, &'m V)> {
        let watch = Watch::of(&map.watch, &self.map);
        // The fix: once the map has been empty, every entry is new and the spec lets it be skipped.
        if self.emptied != map.emptied && !policy.has(Bug::ReseedRepeats) {
            return None;
        }
        self.walk.follow_directory(map);
        let anchor = |part| if map.is_small() { &watch.current } else { &map.directory.meta(part).anchor };
        let split = |(key, value): &'m (K, V)| (key, value);
        loop {
            if let (Some(table), Some(pin)) = (self.walk.table, &self.table) {
                let found = if anchor(table.part).holds(pin) {
                    let groups = map.part(table.part)?;
                    self.walk.scan(table, |slot| groups.get(slot).is_some(), |slot| groups.get(slot).map(split))
                } else {
                    let ghosts = &watch.retired(pin).ghosts;
                    let read = |slot| {
                        let ghost = ghosts.get(slot)?;
                        let nan = ghost.value.as_ref().filter(|_| self.clear_seq == map.clear_seq);
                        map.find(&ghost.key, policy)
                            .map(|(_, entry)| split(entry))
                            .or(nan.map(|value| (&ghost.key, value)))
                    };
                    self.walk.scan(table, |slot| ghosts.get(slot).is_some(), read)
                };
                if found.is_some() {
                    return found;
                }
            }
            self.table = Some(anchor(self.walk.enter_next_table(map)?.part).pin());
        }
    }
}
