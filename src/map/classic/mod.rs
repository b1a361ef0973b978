//! The bucket map of Go 1.14 to 1.23, in Go's own terms.
//!
//! - **bucket**: eight slots, each with a **tophash** byte: the top of its key's hash, or a mark.
//! - **B**: the array has `1 << B` buckets, and the low B bits of a hash choose one.
//! - **chain**: a bucket and the **overflow** buckets linked behind it. **Spare** ones come with the array.
//! - **growth**: a new array, twice as large or of the **same size** (to shed overflow buckets).
//! - **evacuation**: moving one old chain. Each write evacuates its own chain and the one at
//!   **nevacuate**. In a doubling, old chain `i` goes to **X** (`i`) and **Y** (`i + old length`).
//!
//! ```text
//! old      [0: evacuated] [1] -> [overflow]
//!             |X       \Y
//! buckets  [0]  [1]  [2]  [3]  [spare]
//! ```

mod array;
mod clone;
mod cursor;
mod grow;
pub(crate) mod inspect;

use std::borrow::Borrow;

use array::{Array, EMPTY_ONE, OldArray, tophash};

use super::behaviour::Clear;
use super::inspect::{Sink, State};
use super::policy::{Hashes, Policy};
use super::storage::{Groups, Parts, PartsMut, Tag, WIDTH};
use super::table::{Family, Position, Probe, Table};
use super::watch::{Copier, MaybeWatch};
use super::{Bug, Bugs};

/// The family of [`ClassicMap`](super::ClassicMap).
pub struct Classic;

impl Family for Classic {
    type Table<K, V> = Hmap<K, V>;
    type Cursor = cursor::Hiter;
}

/// An iterator may be using the buckets.
const ITERATOR: u8 = 1;
/// An iterator may be using the old buckets.
const OLD_ITERATOR: u8 = 2;
const SAME_SIZE_GROW: u8 = 8;

/// The parts that a [`Position`] can name.
const CURRENT: usize = 0;
const OLD: usize = 1;

/// Go's `hmap`.
pub struct Hmap<K, V> {
    count: usize,
    flags: u8,
    b: u8,
    noverflow: u16,
    hash0: u32,
    buckets: Array<K, V>,
    old: Option<Box<OldArray<K, V>>>,
    nevacuate: usize,
    clear_seq: u64,
    /// Times that the map became empty. Go has no such field; the fix for a bug needs it.
    emptied: u64,
    watch: MaybeWatch<K, V, OldArray<K, V>>,
}

/// The most entries that `1 << b` buckets take without doubling.
#[inline(always)]
fn load_limit(b: u8, policy: &impl Policy) -> usize {
    (policy.behaviour().load * ((1 << b) / 2)).max(WIDTH)
}

/// The B that Go chooses for a hint, among those whose load limit cannot overflow.
#[inline]
fn b_for(hint: usize, policy: &impl Policy) -> Option<u8> {
    (0..usize::BITS as u8 - 4).find(|&b| hint <= load_limit(b, policy))
}

impl<K, V> Hmap<K, V> {
    #[inline(always)]
    fn same_size(&self) -> bool {
        self.flags & SAME_SIZE_GROW != 0
    }

    #[inline(always)]
    fn array_mut(&mut self, part: usize) -> &mut Array<K, V> {
        match &mut self.old {
            Some(old) if part == OLD => old,
            _ => &mut self.buckets,
        }
    }

    /// Links a new overflow bucket behind `bucket`.
    fn new_overflow(&mut self, bucket: usize, policy: &impl Policy) -> usize {
        count_overflow(&mut self.noverflow, self.b, policy);
        self.buckets.link_overflow(bucket)
    }

    #[inline(always)]
    fn note_removal(&mut self, policy: &impl Policy) {
        self.count -= 1;
        if self.count == 0 {
            self.note_emptied(policy);
        }
    }

    #[inline]
    fn note_emptied(&mut self, policy: &impl Policy) {
        self.emptied += 1;
        if policy.behaviour().reseeds {
            self.hash0 = policy.seed() as u32;
        }
    }

    /// Ends growth. The old array lives on if a cursor pins it.
    fn drop_old(&mut self) {
        self.flags &= !SAME_SIZE_GROW;
        if let (Some(old), Some(watch)) = (self.old.take(), &mut self.watch) {
            watch.retire(*old);
        }
    }
}

/// Counts exactly in small maps, and by chance where 16 bits would not suffice.
#[inline]
fn count_overflow(noverflow: &mut u16, b: u8, policy: &impl Policy) {
    if b < 16 || policy.draw() & ((1 << (b - 15)) - 1) == 0 {
        *noverflow = noverflow.wrapping_add(1);
    }
}

impl<K, V> Table<K, V, Classic> for Hmap<K, V> {
    #[inline]
    fn make(hint: usize, policy: &impl Policy) -> Self {
        let b = b_for(hint, policy).expect("capacity overflow");
        Self {
            count: 0,
            flags: 0,
            b,
            noverflow: 0,
            hash0: policy.seed() as u32,
            buckets: if b == 0 { Array::none() } else { Array::new(b, policy) },
            old: None,
            nevacuate: 0,
            clear_seq: 0,
            emptied: 0,
            watch: None,
        }
    }

    #[inline]
    fn allocate_first(&mut self, policy: &impl Policy) {
        if self.buckets.groups.len() == 0 {
            self.buckets = Array::new(0, policy);
        }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.count
    }

    fn capacity(&self, policy: &impl Policy) -> usize {
        load_limit(self.b, policy).max(self.count)
    }

    #[inline]
    fn capacity_for(hint: usize, policy: &impl Policy) -> Option<usize> {
        b_for(hint, policy).map(|b| load_limit(b, policy))
    }

    fn reserve(&mut self, additional: usize, policy: &impl Hashes<K>)
    where
        K: PartialEq,
    {
        while self.capacity(policy) - self.count < additional {
            self.allocate_first(policy);
            while self.old.is_some() {
                self.grow_work(self.nevacuate as u64, policy);
            }
            self.begin_growth(true, policy);
        }
    }

    #[inline]
    fn parts(&self) -> Parts<'_, (K, V), Classic> {
        Parts::of_arrays(&self.buckets.groups, self.old.as_ref().map(|old| &old.groups))
    }

    #[inline]
    fn parts_mut(&mut self) -> PartsMut<'_, (K, V), Classic> {
        PartsMut::of_arrays(&mut self.buckets.groups, self.old.as_mut().map(|old| &mut old.groups))
    }

    #[inline]
    fn part(&self, index: usize) -> Option<&Groups<(K, V), Classic>> {
        match index {
            CURRENT => Some(&self.buckets.groups),
            OLD => self.old.as_ref().map(|old| &old.groups),
            _ => None,
        }
    }

    #[inline(always)]
    fn find<Q: PartialEq + ?Sized>(&self, key: &Q, policy: &impl Hashes<Q>) -> Option<(Position, &(K, V))>
    where
        K: Borrow<Q>,
    {
        if self.count == 0 {
            return None;
        }
        let hash = policy.hash(key, self.hash0.into());
        let (part, array) = match &self.old {
            Some(old) if !old.is_evacuated(old.head(hash)) => (OLD, &old.array),
            _ => (CURRENT, &self.buckets),
        };
        let (slot, entry) = array.find(hash, |entry| key == entry.0.borrow())?;
        Some((Position { part, slot }, entry))
    }

    #[inline(always)]
    fn probe(&mut self, key: &K, policy: &impl Hashes<K>) -> Probe<Classic>
    where
        K: PartialEq,
    {
        let hash = policy.hash(key, self.hash0.into());
        let at = |slot| Position { part: CURRENT, slot };
        self.allocate_first(policy);
        loop {
            self.buckets.groups.prefetch(self.buckets.head(hash));
            if self.old.is_some() {
                self.grow_work(hash, policy);
            }
            if let Some((slot, _)) = self.buckets.find(hash, |entry| *key == entry.0) {
                return Probe::Found(at(slot));
            }
            let overloaded = self.count >= load_limit(self.b, policy);
            if self.old.is_none() && (overloaded || self.noverflow >= 1 << self.b.min(15)) {
                self.begin_growth(overloaded, policy);
                continue;
            }
            let free = self.buckets.first_free(self.buckets.head(hash));
            let slot = free.unwrap_or_else(|last| self.new_overflow(last, policy) * WIDTH);
            return Probe::Vacant(at(slot), tophash(hash));
        }
    }

    #[inline(always)]
    fn fill(&mut self, at: Position, tag: Tag<Classic>, entry: (K, V)) -> &mut (K, V) {
        self.count += 1;
        self.buckets.groups.put_wide(at.slot, tag, entry)
    }

    #[inline(always)]
    fn entry_mut(&mut self, at: Position) -> &mut (K, V) {
        let array = self.array_mut(at.part);
        array.groups.get_mut(at.slot).expect("a full slot")
    }

    #[inline(always)]
    fn remove<Q: PartialEq + ?Sized>(&mut self, key: &Q, policy: &(impl Hashes<Q> + Hashes<K>)) -> Option<(K, V)>
    where
        K: Borrow<Q> + PartialEq,
    {
        if self.count == 0 {
            return None;
        }
        let hash = policy.hash(key, self.hash0.into());
        if self.old.is_some() {
            self.grow_work(hash, policy);
        }
        let (slot, _) = self.buckets.find(hash, |entry| key == entry.0.borrow())?;
        let entry = self.buckets.remove(self.buckets.head(hash), slot);
        self.note_removal(policy);
        Some(entry)
    }

    #[inline]
    fn erase(&mut self, at: Position, policy: &impl Policy) -> (K, V) {
        // Without the chain's head the mark stays `EMPTY_ONE`, which is always correct.
        let array = self.array_mut(at.part);
        let entry = array.groups.take(at.slot, EMPTY_ONE);
        // Such marks lengthen searches, and Go's clear of an empty map would leave them.
        if self.count == 1 {
            self.clear(policy);
        } else {
            self.count -= 1;
        }
        entry
    }

    #[inline]
    fn clear(&mut self, policy: &impl Policy) {
        if self.count == 0 {
            return;
        }
        self.count = 0;
        self.nevacuate = 0;
        self.noverflow = 0;
        self.clear_seq += 1;
        self.note_emptied(policy);
        let behaviour = policy.behaviour();
        // With every fix on, a cursor ends at a clear and never sees what is left behind.
        if behaviour.bugs == Bugs::NONE || !self.has_cursors() {
            self.flags &= !SAME_SIZE_GROW;
            let _old = self.old.take();
            self.buckets.clear();
            self.watch.iter_mut().for_each(|watch| watch.release());
            return;
        }
        if behaviour.clear == Clear::MarkEmpty
            || behaviour.clear == Clear::Unlink && !policy.has(Bug::ClearLeavesEntries)
        {
            self.old.iter_mut().map(|old| &mut old.array).chain([&mut self.buckets]).for_each(Array::mark_chains_empty);
        }
        self.drop_old();
        self.buckets.clear_in_place();
    }

    #[inline]
    fn cloned(&self, policy: &impl Hashes<K>, copy: impl FnMut(&(K, V), bool) -> (K, V)) -> Self
    where
        K: PartialEq,
    {
        clone::clone(self, policy, copy)
    }

    fn start(&mut self, copier: Copier<K, V>, policy: &impl Policy) -> Option<cursor::Hiter> {
        (self.count != 0).then(|| cursor::Hiter::start(self, copier, policy))
    }

    #[inline]
    fn advance(&self, cursor: &mut cursor::Hiter, policy: &impl Hashes<K>) -> Option<(&K, &V)>
    where
        K: PartialEq,
    {
        cursor.next(self, policy)
    }

    fn has_cursors(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.map.is_pinned())
    }

    #[inline]
    fn state(&self, cursor: Option<&cursor::Hiter>, policy: &impl Policy) -> State {
        inspect::state(self, cursor, policy)
    }

    fn dump(&self, sink: &mut impl Sink<K, V>) {
        inspect::dump(self, sink);
    }
}
