//! Go's iterator over the classic map.
//!
//! It walks the chains of the array that it began on, from a random bucket, and each bucket from a
//! random offset. During growth it reads a chain that is not yet evacuated from the old array. A key
//! that has moved since is looked up afresh.

use super::array::{Array, EMPTY_ONE, EMPTY_REST, EVACUATED_EMPTY, OldArray};
use super::{Hmap, ITERATOR, OLD_ITERATOR};
use crate::map::behaviour::Clear;
use crate::map::policy::{Hashes, Hazard, Policy};
use crate::map::storage::WIDTH;
use crate::map::table::Table;
use crate::map::watch::{Anchor, Copier, Ghosts, Pin, Watch, is_nan};
use crate::map::{Bug, Bugs};

/// Go's `hiter`, with bucket numbers and pins in place of pointers.
pub struct Hiter {
    map: Pin,
    /// The array that the iteration began on.
    buckets: Pin,
    /// The old array that was entered last.
    old: Option<Pin>,
    /// The bucket being read: in `old` if `check_bucket` is set, else in `buckets`.
    bptr: Option<usize>,
    pub(super) start_bucket: usize,
    pub(super) offset: usize,
    pub(super) wrapped: bool,
    pub(super) b: u8,
    pub(super) i: usize,
    /// The next chain to read.
    pub(super) bucket: usize,
    /// The chain that the old chain being read stands in for.
    pub(super) check_bucket: Option<usize>,
    /// The old chain being read feeds two chains. Go asks the map instead, which may have moved on.
    entered_doubling: bool,
    /// The old chain being read is of an array that the map did not have when the iteration began.
    entered_newer_array: bool,
    clear_seq: u64,
    /// `clear_seq` when the overflow bucket being read was linked.
    linked_at: u64,
    /// `clear_seq` as of the last step.
    clears_seen: u64,
    emptied: u64,
}

impl Hiter {
    pub(super) fn start<K, V>(map: &mut Hmap<K, V>, copier: Copier<K, V>, policy: &impl Policy) -> Self {
        let random = policy.draw();
        let start_bucket = map.buckets.head(random);
        map.flags |= ITERATOR | OLD_ITERATOR;
        let watch = Watch::enter(&mut map.watch, copier);
        Self {
            map: watch.map.pin(),
            buckets: watch.current.pin(),
            old: None,
            bptr: None,
            start_bucket,
            offset: (random >> map.b) as usize % WIDTH,
            wrapped: false,
            b: map.b,
            i: 0,
            bucket: start_bucket,
            check_bucket: None,
            entered_doubling: false,
            clear_seq: map.clear_seq,
            entered_newer_array: false,
            linked_at: map.clear_seq,
            clears_seen: map.clear_seq,
            emptied: map.emptied,
        }
    }

    pub(super) fn next<'m, K: PartialEq, V>(
        &mut self,
        map: &'m Hmap<K, V>,
        policy: &impl Hashes<K>,
    ) -> Option<(&'m K, &'m V)> {
        let watch = Watch::of(&map.watch, &self.map);
        if self.may_end_early(map, policy) {
            return None;
        }
        loop {
            let bucket = match self.bptr {
                Some(bucket) => bucket,
                None => self.enter_chain(map, &watch.current, policy)?,
            };
            let pin = self.old.as_ref().filter(|_| self.check_bucket.is_some()).unwrap_or(&self.buckets);
            let outgrown = match &map.old {
                _ if watch.current.holds(pin) => None,
                Some(old) if old.anchor.holds(pin) => Some(&**old),
                _ => Some(watch.retired(pin)),
            };
            let (array, ghosts) = outgrown.map_or((&map.buckets, None), |old| (&old.array, Some(&old.ghosts)));
            while self.i < WIDTH {
                let slot = bucket * WIDTH + (self.i + self.offset) % WIDTH;
                self.i += 1;
                if let Some(entry) = self.read(map, array, ghosts, slot, policy) {
                    self.bptr = Some(bucket);
                    return Some(entry);
                }
            }
            self.bptr = array.overflow(bucket);
            self.i = 0;
            if policy.has(Bug::FreedOverflow)
                && !policy.shape().has_pointers
                && self.may_be_freed(map, outgrown, bucket)
            {
                policy.hazard(Hazard::Corrupts(Bug::FreedOverflow));
            }
        }
    }

    /// Whether nothing keeps the bucket just reached from `last` from Go's collector.
    ///
    /// The collector does not follow the links of buckets without pointers. Those allocated one by one
    /// live only through a list, which the map drops at a clear and after growth. An iterator holds
    /// the lists that the map had when it began.
    fn may_be_freed<K, V>(&mut self, map: &Hmap<K, V>, outgrown: Option<&OldArray<K, V>>, last: usize) -> bool {
        let allocated_together = outgrown.map_or(&map.buckets, |old| &old.array).spare.end;
        if self.bptr.is_none_or(|bucket| bucket < allocated_together) {
            return false;
        }
        if last < allocated_together {
            self.linked_at = outgrown.map_or(map.clear_seq, |old| old.clear_seq);
        }
        let in_use = outgrown.is_none_or(|read| map.old.as_deref().is_some_and(|old| std::ptr::eq(old, read)));
        let held_by_map = in_use && self.linked_at == map.clear_seq;
        let held_here = !self.entered_newer_array && self.linked_at == self.clear_seq;
        !held_by_map && !held_here
    }

    /// Two fixes. Once the map has been empty, every entry is new and the spec lets it be skipped.
    fn may_end_early<K, V>(&mut self, map: &Hmap<K, V>, policy: &impl Policy) -> bool {
        let just_cleared = std::mem::replace(&mut self.clears_seen, map.clear_seq) != map.clear_seq;
        let in_overflow = self.check_bucket.is_none() && self.bptr.is_some_and(|bucket| bucket >> self.b != 0);
        let fixed = policy.behaviour().bugs == Bugs::NONE || in_overflow && !policy.has(Bug::ClearInOverflow);
        let reseeded = self.emptied != map.emptied && policy.behaviour().reseeds;
        fixed && just_cleared || reseeded && !policy.has(Bug::ReseedRepeats)
    }

    /// Moves to the head of the next chain.
    fn enter_chain<K, V>(&mut self, map: &Hmap<K, V>, current: &Anchor, policy: &impl Policy) -> Option<usize> {
        if self.wrapped && self.bucket == self.start_bucket {
            return None;
        }
        let chain = self.bucket;
        self.bucket = (chain + 1) % (1 << self.b);
        self.wrapped |= self.bucket == 0;
        self.check_bucket = None;
        self.entered_newer_array = false;
        // Go takes an equal B to mean that the iteration began during the present growth.
        let began_in_growth = || {
            if policy.has(Bug::SecondSameSizeGrowth) { self.b == map.b } else { current.holds(&self.buckets) }
        };
        if let Some(old) = map.old.as_ref().filter(|_| began_in_growth()) {
            let head = old.head(chain as u64);
            if !old.is_evacuated(head) {
                self.check_bucket = Some(chain);
                self.entered_doubling = !map.same_size();
                self.entered_newer_array = !current.holds(&self.buckets) && !old.anchor.holds(&self.buckets);
                self.old = self.old.take().filter(|pin| old.anchor.holds(pin)).or_else(|| Some(old.anchor.pin()));
                return Some(head);
            }
        }
        Some(chain)
    }

    /// The chain whose entries alone may be yielded from the old chain being read.
    fn filter<K: PartialEq, V>(&self, map: &Hmap<K, V>, key: &K, policy: &impl Policy) -> Option<usize> {
        self.check_bucket.filter(|_| match (self.entered_doubling, map.same_size()) {
            (true, true) => !policy.has(Bug::SameSizeSkipsFilter),
            (false, false) => policy.has(Bug::SameSizeDropsNan) || !is_nan(key),
            (doubling, _) => doubling,
        })
    }

    /// What `slot` yields, if anything.
    #[inline(always)]
    fn read<'m, K: PartialEq, V>(
        &self,
        map: &'m Hmap<K, V>,
        array: &'m Array<K, V>,
        ghosts: Option<&'m Ghosts<K, V>>,
        slot: usize,
        policy: &impl Hashes<K>,
    ) -> Option<(&'m K, &'m V)> {
        let top = array.groups.byte(slot);
        if matches!(top, EMPTY_REST | EMPTY_ONE | EVACUATED_EMPTY) {
            return None;
        }
        let (key, value) = match (array.groups.get(slot), ghosts.and_then(|ghosts| ghosts.get(slot))) {
            (Some((key, value)), _) => (key, Some(value)),
            (None, Some(ghost)) => (&ghost.key, ghost.value.as_ref()),
            (None, None) => {
                policy.hazard(Hazard::Corrupts(Bug::SecondSameSizeGrowth));
                return None;
            }
        };
        if let Some(chain) = self.filter(map, key, policy) {
            let belongs = if is_nan(key) {
                chain >> (self.b - 1) == usize::from(top & 1)
            } else {
                policy.hash(key, map.hash0.into()) as usize % (1 << self.b) == chain
            };
            if !belongs {
                return None;
            }
        }
        let watches_clears = match policy.behaviour().clear {
            Clear::Unlink => false,
            Clear::MarkEmpty => !policy.has(Bug::ClearLeavesNan),
            Clear::Sequence => true,
        };
        match value {
            Some(value) if !watches_clears || self.clear_seq == map.clear_seq => Some((key, value)),
            _ => map.find(key, policy).map(|(_, (key, value))| (key, value)),
        }
    }
}
