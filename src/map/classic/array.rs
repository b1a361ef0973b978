//! One bucket array with its overflow buckets.

use std::hint::select_unpredictable;
use std::num::NonZeroU32;
use std::ops::{Deref, DerefMut, Range};

use super::Classic;
use crate::map::policy::Policy;
use crate::map::storage::{Control, Ctrl, Groups, Tag, WIDTH};
use crate::map::watch::{Anchor, Anchored, Ghosts};

/// Empty, and so is every later slot of the chain.
pub const EMPTY_REST: u8 = 0;
pub const EMPTY_ONE: u8 = 1;
pub const EVACUATED_X: u8 = 2;
pub const EVACUATED_Y: u8 = 3;
pub const EVACUATED_EMPTY: u8 = 4;
const MIN_TOPHASH: u8 = 5;

impl Control for Classic {
    type Meta = ();
    const EMPTY: u8 = EMPTY_REST;
    const PADDING: u8 = EMPTY_REST;
    const FIRST_FULL: u8 = MIN_TOPHASH;
    const LAST_FULL: u8 = u8::MAX;
}

#[inline(always)]
pub fn tophash(hash: u64) -> Tag<Classic> {
    let top = (hash >> 56) as u8;
    Tag::new(if top < MIN_TOPHASH { top + MIN_TOPHASH } else { top })
}

/// Buckets are numbered: first the heads of the chains, then the spare ones, then those allocated later.
pub struct Array<K, V> {
    pub groups: Groups<(K, V), Classic>,
    /// `1 << B`.
    pub heads: usize,
    /// The next bucket of each chain, plus one. Empty until the first overflow.
    links: Vec<Option<NonZeroU32>>,
    /// The spare buckets not yet in use. Its end is where the later buckets begin.
    pub spare: Range<usize>,
    next_later: usize,
}

/// An array that growth has replaced.
pub struct OldArray<K, V> {
    pub array: Array<K, V>,
    pub ghosts: Ghosts<K, V>,
    pub anchor: Anchor,
    /// The map's clears when it was replaced.
    pub clear_seq: u64,
}

impl<K, V> Deref for OldArray<K, V> {
    type Target = Array<K, V>;

    #[inline(always)]
    fn deref(&self) -> &Array<K, V> {
        &self.array
    }
}

impl<K, V> DerefMut for OldArray<K, V> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Array<K, V> {
        &mut self.array
    }
}

impl<K, V> Anchored for OldArray<K, V> {
    fn anchor(&self) -> &Anchor {
        &self.anchor
    }
}

impl<K, V> Array<K, V> {
    #[inline]
    pub fn none() -> Self {
        Self::of(Groups::none(), 0)
    }

    /// The array for B = 0 that consists of `bucket`.
    #[inline]
    pub fn lone(bucket: Groups<(K, V), Classic>) -> Self {
        Self::of(bucket, 1)
    }

    #[inline]
    pub fn new(b: u8, policy: &impl Policy) -> Self {
        Self::of(Groups::new((1 << b) + policy.spare_buckets(b)), 1 << b)
    }

    #[inline]
    fn of(groups: Groups<(K, V), Classic>, heads: usize) -> Self {
        let len = groups.len();
        Self { groups, heads, links: Vec::new(), spare: heads..len, next_later: len }
    }

    /// The overflow buckets in use that did not come with the array.
    pub fn later(&self) -> usize {
        self.next_later - self.spare.end
    }

    #[inline(always)]
    pub fn head(&self, hash: u64) -> usize {
        hash as usize & self.heads.wrapping_sub(1)
    }

    #[inline(always)]
    pub fn overflow(&self, bucket: usize) -> Option<usize> {
        Some((*self.links.get(bucket)?)?.get() as usize - 1)
    }

    pub fn set_overflow(&mut self, bucket: usize, next: Option<usize>) {
        if self.links.len() <= bucket {
            self.links.reserve_exact(self.groups.len() - self.links.len());
            self.links.resize(self.groups.len(), None);
        }
        self.links[bucket] = next.and_then(|next| NonZeroU32::new(u32::try_from(next + 1).expect("capacity overflow")));
    }

    pub fn chain(&self, head: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(head), |&bucket| self.overflow(bucket))
    }

    #[inline(always)]
    pub fn is_evacuated(&self, head: usize) -> bool {
        (EVACUATED_X..=EVACUATED_EMPTY).contains(&self.groups.byte(head * WIDTH))
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, mut wanted: impl FnMut(&(K, V)) -> bool) -> Option<(usize, &(K, V))> {
        // A lone bucket can be on its way from memory while the hash is still being computed.
        if self.groups.len() == 1 {
            return self.groups.find(0, tophash(hash), wanted);
        }
        let mut bucket = self.head(hash);
        loop {
            if let Some(found) = self.groups.find(bucket, tophash(hash), &mut wanted) {
                return Some(found);
            }
            if self.groups.ctrl(bucket).byte(WIDTH - 1) == EMPTY_REST {
                return None;
            }
            bucket = self.overflow(bucket)?;
        }
    }

    /// The first free slot from `bucket` on, or else the last bucket of the chain.
    #[inline(always)]
    pub fn first_free(&self, mut bucket: usize) -> Result<usize, usize> {
        loop {
            if let Some(offset) = self.groups.ctrl(bucket).not_full::<Classic>().lowest() {
                return Ok(bucket * WIDTH + offset);
            }
            bucket = self.overflow(bucket).ok_or(bucket)?;
        }
    }

    /// Links an empty bucket behind `bucket`: a spare one while they last.
    pub fn link_overflow(&mut self, bucket: usize) -> usize {
        let next = self.spare.next().unwrap_or_else(|| {
            if self.next_later == self.groups.len() {
                // Small steps keep memory at or under Go's; chains of colliding keys get growing ones.
                self.groups.extend((self.groups.len() / 32).max(1));
            }
            self.next_later += 1;
            self.next_later - 1
        });
        self.set_overflow(next, None);
        self.set_overflow(bucket, Some(next));
        next
    }

    /// Takes an entry out of the chain at `head`, and marks a tail that is now empty as such.
    #[inline(always)]
    pub fn remove(&mut self, head: usize, slot: usize) -> (K, V) {
        let (bucket, offset) = (slot / WIDTH, slot % WIDTH);
        let ctrl = self.groups.ctrl(bucket);
        let mut following = Ctrl(ctrl.0 >> 8).byte(offset);
        if !self.links.is_empty() && offset == WIDTH - 1 {
            following = self.overflow(bucket).map_or(EMPTY_REST, |next| self.groups.byte(next * WIDTH));
        }
        let kept = select_unpredictable(following == EMPTY_REST, ctrl.full::<Classic>().without(offset).end(), WIDTH);
        let entry = self.groups.take_and_trim(slot, EMPTY_ONE, kept);
        if bucket != head && kept == 0 {
            self.trim_before(head, bucket);
        }
        entry
    }

    /// Marks the empty tail of the chain at `head`, given that it is empty from `bucket` on.
    fn trim_before(&mut self, head: usize, mut bucket: usize) {
        while bucket != head {
            bucket = self.chain(head).find(|&earlier| self.overflow(earlier) == Some(bucket)).expect("in the chain");
            let ctrl = self.groups.ctrl(bucket);
            let kept = ctrl.full::<Classic>().end();
            self.groups.set_marks(bucket, ctrl.trimmed::<Classic>(kept));
            if kept != 0 {
                break;
            }
        }
    }

    /// Makes the array as new, and keeps its memory.
    #[inline]
    pub fn clear(&mut self) {
        self.links.clear();
        self.spare.start = self.heads;
        self.next_later = self.spare.end;
        self.groups.clear(0..self.groups.len());
    }

    /// Clears only what Go allocated as one array. Later buckets stay as they are, for cursors inside them.
    pub fn clear_in_place(&mut self) {
        self.spare.start = self.heads;
        self.links.iter_mut().take(self.spare.end).for_each(|link| *link = None);
        self.groups.clear(0..self.spare.end);
        // Go marks the last spare bucket by linking it to bucket 0, and an iterator follows that link.
        if let Some(last) = self.spare.clone().next_back() {
            self.set_overflow(last, Some(0));
        }
    }

    /// Empties every linked bucket, and keeps the links.
    pub fn mark_chains_empty(&mut self) {
        for head in 0..self.heads {
            let mut next = Some(head);
            while let Some(bucket) = next {
                self.groups.clear(bucket..bucket + 1);
                next = self.overflow(bucket);
            }
        }
    }
}
