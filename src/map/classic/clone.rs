//! Go's `maps.Clone` for the classic map: same seed, B from the count, chains packed.

use super::array::Array;
use super::{Classic, Hmap, load_limit};
use crate::map::Bug;
use crate::map::policy::{Hashes, Hazard, Policy};
use crate::map::storage::{Tag, WIDTH};
use crate::map::table::Table;

#[inline]
pub fn clone<K: PartialEq, V>(
    source: &Hmap<K, V>,
    policy: &impl Hashes<K>,
    mut copy: impl FnMut(&(K, V), bool) -> (K, V),
) -> Hmap<K, V> {
    // No doubling starts during a same-size growth, so the count can pass the limit.
    let limit = load_limit(source.b, policy);
    if source.count > limit && policy.has(Bug::CloneOverruns) {
        policy.hazard(Hazard::Corrupts(Bug::CloneOverruns));
    }
    let mut clone = Hmap::make(source.count.min(limit), policy);
    clone.hash0 = source.hash0;
    if source.count == 0 {
        return clone;
    }
    if source.b == 0 && (!policy.shape().indirect_value || policy.has(Bug::CloneShares)) {
        clone.buckets = Array::lone(source.buckets.groups.copied(|entry| copy(entry, false)));
        clone.count = source.count;
    } else {
        pack(&mut clone, source, policy, copy);
    }
    clone
}

#[inline(never)]
fn pack<K: PartialEq, V>(
    clone: &mut Hmap<K, V>,
    source: &Hmap<K, V>,
    policy: &impl Hashes<K>,
    mut copy: impl FnMut(&(K, V), bool) -> (K, V),
) {
    clone.allocate_first(policy);
    let heads = clone.buckets.heads;
    if source.b == clone.b {
        // Packed chains need at most the source's overflow buckets, and one extension is cheaper than several.
        clone.buckets.groups.extend(source.buckets.later());
    }
    for head in 0..heads {
        let mut end = (head, 0);
        for from in (head..source.buckets.heads).step_by(heads) {
            end = append(clone, end, &source.buckets, from, policy, &mut copy);
        }
    }
    let Some(old) = &source.old else { return };
    for from in (0..old.heads).filter(|&from| !old.is_evacuated(from)) {
        if old.heads >= heads {
            if from % heads != 0 && policy.has(Bug::CloneMisaddresses) {
                policy.hazard(Hazard::Corrupts(Bug::CloneMisaddresses));
            }
            let last = clone.buckets.chain(from % heads).last().expect("a chain has a head");
            let end = (last, clone.buckets.groups.group(last).count());
            append(clone, end, old, from, policy, &mut copy);
        } else {
            for (_, entry) in old.chain(from).flat_map(|bucket| old.groups.group(bucket)) {
                let (key, value) = copy(entry, true);
                clone.assign(key, value, policy);
            }
        }
    }
}

/// Copies the chain at `from` to `end`, a bucket of `clone` and its count of taken slots. Returns the new end.
#[inline(always)]
fn append<K, V>(
    clone: &mut Hmap<K, V>,
    (mut end, mut taken): (usize, usize),
    source: &Array<K, V>,
    from: usize,
    policy: &impl Policy,
    copy: &mut impl FnMut(&(K, V), bool) -> (K, V),
) -> (usize, usize) {
    for bucket in source.chain(from) {
        // Most buckets have no gaps and come to the front of a new one, and so are copied whole.
        let full = source.groups.ctrl(bucket).full::<Classic>();
        if taken % WIDTH == 0 && full.any() && full.is_prefix() {
            if taken == WIDTH {
                end = clone.new_overflow(end, policy);
            }
            taken = full.end();
            clone.buckets.groups.copy_group(end, &source.groups, bucket, |entry| copy(entry, false));
            clone.count += taken;
            continue;
        }
        for (slot, entry) in source.groups.group(bucket) {
            if taken == WIDTH {
                (end, taken) = (clone.new_overflow(end, policy), 0);
            }
            clone.buckets.groups.put(end * WIDTH + taken, Tag::new(source.groups.byte(slot)), copy(entry, false));
            clone.count += 1;
            taken += 1;
        }
    }
    (end, taken)
}
