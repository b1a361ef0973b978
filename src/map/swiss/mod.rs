//! The Swiss map of Go 1.24 and later, in Go's own terms.
//!
//! - **group**: eight slots, each with a **control byte**: empty, deleted (a **tombstone**), or **H2**,
//!   the low 7 bits of its key's hash.
//! - **table**: up to 128 groups, probed quadratically from **H1**, the hash's other bits.
//! - **directory**: `1 << globalDepth` entries, chosen by the top bits of the hash. A table whose
//!   **localDepth** is less has several entries.
//! - **small map**: up to eight entries in a single group, with no table or directory.
//! - A full table **grows** to twice its capacity or, at the largest, **splits** in two.
//!
//! ```text
//! directory   00 ---> table, localDepth 1   [group] [group] ...
//!             01 -/
//!             10 ---> table, localDepth 2
//!             11 ---> table, localDepth 2
//! ```

mod cursor;
mod grow;
pub(crate) mod inspect;
mod probe;

use std::borrow::Borrow;
use std::hint::select_unpredictable;

use probe::{DELETED, EMPTY, h2};

use super::inspect::{Sink, State};
use super::policy::{Hashes, Policy};
use super::storage::{Directory, Groups, Parts, PartsMut, Tag, WIDTH, each_despite_panic};
use super::table::{Family, Position, Probe, Table};
use super::watch::{Anchor, Anchored, Copier, Ghosts, MaybeWatch};

/// The family of [`SwissMap`](super::SwissMap).
pub struct Swiss;

impl Family for Swiss {
    type Table<K, V> = SwissTable<K, V>;
    type Cursor = cursor::Iter;
}

/// The slots of a table that splits rather than grows.
const MAX_CAPACITY: usize = 1024;

type SwissGroups<K, V> = Groups<(K, V), Swiss>;

/// Go's `maps.Map`. A [`Position`]'s part is a table, or 0 in a small map.
pub struct SwissTable<K, V> {
    used: usize,
    seed: u64,
    small: SwissGroups<K, V>,
    directory: Directory<(K, V), Swiss>,
    global_depth: u8,
    tombstone_possible: bool,
    clear_seq: u64,
    /// Times that the map became empty. Go has no such field; the fix for a bug needs it.
    emptied: u64,
    watch: MaybeWatch<K, V, Retired<K, V>>,
}

/// Go's `table`, without its groups and without `used`, which is counted when it is needed.
pub struct Counts {
    /// Empty slots that may still be filled before the table must grow.
    growth_left: usize,
    local_depth: u8,
    anchor: Anchor,
}

impl Counts {
    fn new(capacity: usize, used: usize, local_depth: u8) -> Self {
        Self { growth_left: max_load(capacity) - used, local_depth, anchor: Anchor::new() }
    }
}

/// A replaced table or small group that a cursor is still reading.
pub struct Retired<K, V> {
    ghosts: Ghosts<K, V>,
    anchor: Anchor,
}

impl<K, V> Anchored for Retired<K, V> {
    fn anchor(&self) -> &Anchor {
        &self.anchor
    }
}

#[inline(always)]
fn max_load(capacity: usize) -> usize {
    capacity / 8 * 7
}

/// How many tables Go makes for a hint too large for a small map, and the capacity of each.
#[inline]
fn tables_for(hint: usize) -> Option<(usize, usize)> {
    let slots = hint.checked_mul(8)? / 7;
    let tables = slots.div_ceil(MAX_CAPACITY).next_power_of_two();
    Some((tables, (slots / tables).next_power_of_two()))
}

impl<K, V> SwissTable<K, V> {
    #[inline]
    fn small(seed: u64) -> Self {
        Self {
            used: 0,
            seed,
            small: Groups::none(),
            directory: Directory::none(),
            global_depth: 0,
            tombstone_possible: false,
            clear_seq: 0,
            emptied: 0,
            watch: None,
        }
    }

    #[inline(always)]
    fn is_small(&self) -> bool {
        self.directory.len() == 0
    }

    /// The table for `hash`, unless the map is small.
    #[inline(always)]
    fn table_for(&self, hash: u64) -> Option<(usize, &SwissGroups<K, V>)> {
        // The length is a power of two, so the high half of this product is the top bits of the hash.
        self.directory.lookup(((u128::from(hash) * self.directory.len() as u128) >> 64) as usize)
    }

    #[inline(always)]
    fn locate(&self, hash: u64, wanted: impl FnMut(&(K, V)) -> bool) -> Option<(Position, &(K, V))> {
        let (part, (slot, entry)) = match self.table_for(hash) {
            Some((table, groups)) => (table, probe::find(groups, hash, wanted)?),
            None => (0, self.small.find(0, h2(hash), wanted)?),
        };
        Some((Position { part, slot }, entry))
    }

    #[inline]
    fn note_emptied(&mut self, policy: &impl Policy) {
        self.emptied += 1;
        self.seed = policy.seed();
    }

    fn clear_tables(&mut self) {
        each_despite_panic(0..self.directory.table_count(), |table| {
            let mut table = self.directory.table_mut(table);
            table.meta.growth_left = max_load(table.groups().len() * WIDTH);
            table.clear();
        });
    }

    /// A copy of every table, tombstones included.
    #[inline]
    fn copied(&self, copy: impl FnMut(&(K, V)) -> (K, V)) -> Self {
        if self.is_small() {
            return Self { small: self.small.copied(copy), directory: Directory::none(), watch: None, ..*self };
        }
        let directory = self.directory.copied(copy, |counts| Counts { anchor: Anchor::new(), ..*counts });
        Self { small: Groups::none(), directory, watch: None, ..*self }
    }
}

impl<K, V> Table<K, V, Swiss> for SwissTable<K, V> {
    #[inline]
    fn make(hint: usize, policy: &impl Policy) -> Self {
        let mut map = Self::small(policy.seed());
        if hint > WIDTH {
            let (tables, capacity) = tables_for(hint).expect("capacity overflow");
            let depth = tables.ilog2() as u8;
            map.global_depth = depth;
            map.directory = Directory::new(tables, capacity / WIDTH, || Counts::new(capacity, 0, depth));
        }
        map
    }

    #[inline]
    fn allocate_first(&mut self, _: &impl Policy) {
        if self.is_small() && self.small.len() == 0 {
            self.small = Groups::new(1);
        }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.used
    }

    fn capacity(&self, _: &impl Policy) -> usize {
        let room = (0..self.directory.table_count()).map(|table| self.directory.meta(table).growth_left);
        if self.is_small() { WIDTH } else { self.used + room.sum::<usize>() }
    }

    #[inline]
    fn capacity_for(hint: usize, _: &impl Policy) -> Option<usize> {
        if hint <= WIDTH { Some(WIDTH) } else { tables_for(hint).map(|(tables, capacity)| tables * max_load(capacity)) }
    }

    fn reserve(&mut self, additional: usize, policy: &impl Hashes<K>)
    where
        K: PartialEq,
    {
        self.make_room_for(additional, policy);
    }

    #[inline]
    fn parts(&self) -> Parts<'_, (K, V), Swiss> {
        Parts::of_directory(&self.small, &self.directory)
    }

    #[inline]
    fn parts_mut(&mut self) -> PartsMut<'_, (K, V), Swiss> {
        PartsMut::of_directory(&mut self.small, &mut self.directory)
    }

    #[inline]
    fn part(&self, index: usize) -> Option<&Groups<(K, V), Swiss>> {
        if index < self.directory.table_count() {
            Some(self.directory.groups(index))
        } else {
            (index == 0).then_some(&self.small)
        }
    }

    #[inline(always)]
    fn find<Q: PartialEq + ?Sized>(&self, key: &Q, policy: &impl Hashes<Q>) -> Option<(Position, &(K, V))>
    where
        K: Borrow<Q>,
    {
        if self.used == 0 {
            return None;
        }
        self.locate(policy.hash(key, self.seed), |entry| key == entry.0.borrow())
    }

    #[inline(always)]
    fn probe(&mut self, key: &K, policy: &impl Hashes<K>) -> Probe<Swiss>
    where
        K: PartialEq,
    {
        let hash = policy.hash(key, self.seed);
        if self.is_small() {
            self.allocate_first(policy);
            if self.used < WIDTH || !policy.behaviour().overwrite_grows {
                if let Some((slot, _)) = self.small.find(0, h2(hash), |entry| *key == entry.0) {
                    return Probe::Found(Position { part: 0, slot });
                }
                if let Some(slot) = self.small.ctrl(0).not_full::<Swiss>().lowest() {
                    return Probe::Vacant(Position { part: 0, slot }, h2(hash));
                }
            }
            self.grow_to_table(policy);
        }
        loop {
            let (part, groups) = self.table_for(hash).expect("not small");
            groups.prefetch(probe::Sequence::new(hash, groups.len()).group);
            if let Some((slot, _)) = probe::find(groups, hash, |entry| *key == entry.0) {
                return Probe::Found(Position { part, slot });
            }
            let slot = probe::first_free(groups, hash);
            if self.directory.meta(part).growth_left > 0 || groups.byte(slot) == DELETED || self.make_room(part, policy)
            {
                return Probe::Vacant(Position { part, slot }, h2(hash));
            }
        }
    }

    #[inline(always)]
    fn fill(&mut self, at: Position, tag: Tag<Swiss>, entry: (K, V)) -> &mut (K, V) {
        self.used += 1;
        if self.is_small() {
            return self.small.put_wide(at.slot, tag, entry);
        }
        let table = self.directory.table_mut(at.part);
        table.meta.growth_left -= usize::from(table.groups().byte(at.slot) == EMPTY);
        table.put(at.slot, tag, entry)
    }

    #[inline(always)]
    fn entry_mut(&mut self, at: Position) -> &mut (K, V) {
        let entry = if self.is_small() {
            self.small.get_mut(at.slot)
        } else {
            self.directory.table_mut(at.part).into_entry(at.slot)
        };
        entry.expect("a full slot")
    }

    #[inline(always)]
    fn remove<Q: PartialEq + ?Sized>(&mut self, key: &Q, policy: &(impl Hashes<Q> + Hashes<K>)) -> Option<(K, V)>
    where
        K: Borrow<Q> + PartialEq,
    {
        let (at, _) = self.find(key, policy)?;
        Some(self.erase(at, policy))
    }

    #[inline(always)]
    fn erase(&mut self, at: Position, policy: &impl Policy) -> (K, V) {
        let entry = if self.is_small() {
            self.small.take_and_trim(at.slot, EMPTY, WIDTH)
        } else {
            let mut table = self.directory.table_mut(at.part);
            // Probes pass through a group with no empty slot, and must go on doing so.
            let ends_probes = table.groups().ctrl(at.slot / WIDTH).matching(EMPTY).any();
            table.meta.growth_left += usize::from(ends_probes);
            self.tombstone_possible |= !ends_probes & policy.behaviour().tracks_tombstones;
            table.take(at.slot, select_unpredictable(ends_probes, EMPTY, DELETED))
        };
        self.used -= 1;
        if self.used == 0 {
            self.note_emptied(policy);
        }
        entry
    }

    #[inline]
    fn clear(&mut self, policy: &impl Policy) {
        if self.used == 0 && !self.tombstone_possible {
            return;
        }
        self.used = 0;
        self.tombstone_possible = false;
        self.clear_seq += 1;
        self.note_emptied(policy);
        if self.is_small() {
            self.small.clear(0..self.small.len());
        } else {
            self.clear_tables();
        }
        self.watch.iter_mut().for_each(|watch| watch.release());
    }

    #[inline]
    fn cloned(&self, policy: &impl Hashes<K>, mut copy: impl FnMut(&(K, V), bool) -> (K, V)) -> Self
    where
        K: PartialEq,
    {
        if !policy.behaviour().clone_reinserts {
            return self.copied(|entry| copy(entry, false));
        }
        let mut clone = Self::make(self.used, policy);
        if self.used != 0 {
            let mut walk = cursor::Walk::new(self, policy);
            while let Some(entry) = walk.next_unchanged(self) {
                let (key, value) = copy(entry, true);
                clone.assign(key, value, policy);
            }
        }
        clone
    }

    fn start(&mut self, copier: Copier<K, V>, policy: &impl Policy) -> Option<cursor::Iter> {
        (self.used != 0).then(|| cursor::Iter::start(self, copier, policy))
    }

    #[inline]
    fn advance(&self, cursor: &mut cursor::Iter, policy: &impl Hashes<K>) -> Option<(&K, &V)>
    where
        K: PartialEq,
    {
        cursor.next(self, policy)
    }

    fn has_cursors(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.map.is_pinned())
    }

    #[inline]
    fn state(&self, cursor: Option<&cursor::Iter>, _: &impl Policy) -> State {
        inspect::state(self, cursor)
    }

    fn dump(&self, sink: &mut impl Sink<K, V>) {
        inspect::dump(self, sink);
    }
}
