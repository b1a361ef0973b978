//! Control bytes and probing within one table.

use std::hint::cold_path;

use super::{Counts, Swiss};
use crate::map::storage::{Control, Groups, Tag, WIDTH};

pub const EMPTY: u8 = 0x80;
pub const DELETED: u8 = 0xfe;

impl Control for Swiss {
    type Meta = Counts;
    const EMPTY: u8 = EMPTY;
    const PADDING: u8 = DELETED;
    const FIRST_FULL: u8 = 0;
    const LAST_FULL: u8 = 0x7f;
}

#[inline(always)]
pub fn h2(hash: u64) -> Tag<Swiss> {
    Tag::new(hash as u8 & 0x7f)
}

/// The groups that a hash visits: steps of 1, 2, 3 and so on, which reach each of a power of two.
pub struct Sequence {
    pub group: usize,
    step: usize,
    mask: usize,
}

impl Sequence {
    #[inline(always)]
    pub fn new(hash: u64, groups: usize) -> Self {
        let mask = groups.wrapping_sub(1);
        Self { group: (hash >> 7) as usize & mask, step: 0, mask }
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.step += 1;
        self.group = (self.group + self.step) & self.mask;
    }
}

/// Ends because a table always has an empty slot.
///
/// The first two groups of a sequence are neighbours unless it wraps, so one comparison covers both.
#[inline(always)]
pub fn find<T>(groups: &Groups<T, Swiss>, hash: u64, mut wanted: impl FnMut(&T) -> bool) -> Option<(usize, &T)> {
    let sequence = Sequence::new(hash, groups.len());
    let pair = groups.pair(sequence.group);
    if let Some(found) = groups.find_in_pair(sequence.group, h2(hash), &mut wanted) {
        return Some(found);
    }
    if pair.matching(EMPTY).any() {
        return None;
    }
    find_beyond_pair(groups, hash, wanted)
}

#[cold]
#[inline(never)]
fn find_beyond_pair<T>(
    groups: &Groups<T, Swiss>,
    hash: u64,
    mut wanted: impl FnMut(&T) -> bool,
) -> Option<(usize, &T)> {
    let mut sequence = Sequence::new(hash, groups.len());
    if sequence.group != sequence.mask {
        sequence.advance();
    }
    loop {
        sequence.advance();
        if let Some(found) = groups.find(sequence.group, h2(hash), &mut wanted) {
            return Some(found);
        }
        if groups.ctrl(sequence.group).matching(EMPTY).any() {
            return None;
        }
    }
}

/// The first empty or deleted slot that `hash` meets.
#[inline(always)]
pub fn first_free<T>(groups: &Groups<T, Swiss>, hash: u64) -> usize {
    let mut sequence = Sequence::new(hash, groups.len());
    if let Some(offset) = groups.pair(sequence.group).not_full::<Swiss>().lowest() {
        let slot = sequence.group * WIDTH + offset;
        if slot / WIDTH < groups.len() {
            return slot;
        }
    }
    cold_path();
    loop {
        sequence.advance();
        if let Some(offset) = groups.ctrl(sequence.group).not_full::<Swiss>().lowest() {
            return sequence.group * WIDTH + offset;
        }
    }
}
