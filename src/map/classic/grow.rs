//! Growth and evacuation.

use std::mem;

use super::array::{Array, EMPTY_REST, EVACUATED_EMPTY, EVACUATED_X, EVACUATED_Y, OldArray, tophash};
use super::{Classic, Hmap, ITERATOR, OLD_ITERATOR, SAME_SIZE_GROW, count_overflow};
use crate::map::Bug;
use crate::map::policy::{Hashes, Policy};
use crate::map::storage::{Ctrl, Tag, WIDTH};
use crate::map::watch::{Ghost, Ghosts, Watch, is_nan};

/// How far one write may move `nevacuate` over chains that are already evacuated.
const MAX_SKIP: usize = 1024;

impl<K: PartialEq, V> Hmap<K, V> {
    #[inline(never)]
    pub(super) fn begin_growth(&mut self, double: bool, policy: &impl Policy) {
        let b = self.b + u8::from(double);
        let array = mem::replace(&mut self.buckets, Array::new(b, policy));
        let anchor = Watch::outgrow(&mut self.watch);
        self.old = Some(Box::new(OldArray { array, ghosts: Ghosts::new(), anchor, clear_seq: self.clear_seq }));
        self.b = b;
        self.flags =
            if self.flags & ITERATOR != 0 { OLD_ITERATOR } else { 0 } | if double { 0 } else { SAME_SIZE_GROW };
        self.nevacuate = 0;
        self.noverflow = 0;
    }

    /// Evacuates the chain that a write is about to use, and one more.
    #[inline(never)]
    pub(super) fn grow_work(&mut self, hash: u64, policy: &impl Hashes<K>) {
        self.evacuate(hash, policy);
        self.evacuate(self.nevacuate as u64, policy);
    }

    #[inline(always)]
    fn evacuate(&mut self, hash: u64, policy: &impl Hashes<K>) {
        let Some(old) = &self.old else { return };
        let head = old.head(hash);
        if !old.is_evacuated(head) {
            self.move_chain(head, policy);
        }
        if let Some(old) = &self.old
            && head == self.nevacuate
        {
            let stop = old.heads.min(head + 1 + MAX_SKIP);
            self.nevacuate = (head + 1..stop).find(|&next| !old.is_evacuated(next)).unwrap_or(stop);
            if self.nevacuate == old.heads {
                self.drop_old();
            }
        }
    }

    fn move_chain(&mut self, head: usize, policy: &impl Hashes<K>) {
        let doubling = !self.same_size();
        let old = self.old.as_deref_mut().expect("growing");
        let copier = self.watch.as_ref().filter(|_| old.anchor.is_pinned()).map(|watch| &watch.copier);
        let newbit = old.heads;
        let undo = Undo { old, new: &mut self.buckets, head };
        // For X and for Y: the bucket being filled, and how many of its slots are taken.
        let mut ends = [(head, 0), (head + newbit, 0)];
        let mut next = Some(head);
        while let Some(bucket) = next {
            let ctrl = undo.old.groups.ctrl(bucket);
            for offset in ctrl.full::<Classic>() {
                let slot = bucket * WIDTH + offset;
                let entry = undo.old.groups.get(slot).expect("a full slot");
                let mut top = Tag::new(ctrl.byte(offset));
                let mut side = 0;
                if doubling {
                    let hash = policy.hash(&entry.0, self.hash0.into());
                    side = usize::from(hash as usize & newbit != 0);
                    // A NaN's hash is not repeatable, and iterators must be able to predict its side.
                    if self.flags & ITERATOR != 0 && is_nan(&entry.0) {
                        side = usize::from(top.byte() & 1);
                        top = tophash(hash);
                    }
                }
                if let Some(copier) = copier {
                    let ghost = (copier.ghost)(entry);
                    undo.old.ghosts.set(slot, Some(ghost));
                }
                let (end, taken) = &mut ends[side];
                if *taken == WIDTH {
                    count_overflow(&mut self.noverflow, self.b, policy);
                    (*end, *taken) = (undo.new.link_overflow(*end), 0);
                }
                let entry = undo.old.groups.take(slot, EVACUATED_X + side as u8);
                undo.new.groups.put(*end * WIDTH + *taken, top, entry);
                *taken += 1;
            }
            next = undo.old.overflow(bucket);
        }
        mem::forget(undo);
        mark_empties_evacuated(old, head);
        if policy.has(Bug::SecondSameSizeGrowth) && self.flags & OLD_ITERATOR == 0 && policy.shape().has_pointers {
            // Go zeroes the first bucket but for its tophash. A zeroed pointer to a key is no key at all.
            old.set_overflow(head, None);
            if let Some(copier) = copier {
                let zero_key = copier.zero_key.filter(|_| !policy.shape().indirect_key);
                for slot in head * WIDTH..(head + 1) * WIDTH {
                    old.ghosts.set(slot, zero_key.map(|zero| Ghost { key: zero(), value: None }));
                }
            }
        }
    }
}

#[inline(always)]
fn mark_empties_evacuated<K, V>(old: &mut Array<K, V>, head: usize) {
    const ONES: u64 = u64::from_le_bytes([1; WIDTH]);
    let mut next = Some(head);
    while let Some(bucket) = next {
        // Every byte is 0 to 3 by now, and bit 1 tells a moved entry from an empty slot.
        let marks = old.groups.ctrl(bucket).0;
        let empty = !marks >> 1 & ONES;
        old.groups.set_marks(bucket, Ctrl((marks & !empty) + empty * u64::from(EVACUATED_EMPTY)));
        next = old.overflow(bucket);
    }
}

/// Moves a half-evacuated chain back when a key's `Hash`, `Eq` or `Clone` panics.
struct Undo<'a, K, V> {
    old: &'a mut OldArray<K, V>,
    new: &'a mut Array<K, V>,
    head: usize,
}

impl<K, V> Drop for Undo<'_, K, V> {
    #[cold]
    fn drop(&mut self) {
        let slots = |array: &Array<K, V>, head: usize| -> Vec<usize> {
            array.chain(head).flat_map(|bucket| bucket * WIDTH..(bucket + 1) * WIDTH).collect()
        };
        for (mark, head) in [(EVACUATED_X, self.head), (EVACUATED_Y, self.head + self.old.heads)] {
            let mut origins = slots(self.old, self.head);
            origins.retain(|&slot| self.old.groups.byte(slot) == mark);
            for (origin, moved) in origins.into_iter().zip(slots(self.new, head)) {
                let top = Tag::new(self.new.groups.byte(moved));
                self.old.groups.put(origin, top, self.new.groups.take(moved, EMPTY_REST));
            }
        }
    }
}
