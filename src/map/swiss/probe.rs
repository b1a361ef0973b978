//! Control bytes and probing within one table.

use super::Swiss;
use crate::map::storage::{Control, Groups, Tag, WIDTH};

pub const EMPTY: u8 = 0x80;
pub const DELETED: u8 = 0xfe;

impl Control for Swiss {
    const EMPTY: u8 = EMPTY;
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
#[inline(always)]
pub fn find<T>(groups: &Groups<T, Swiss>, hash: u64, mut wanted: impl FnMut(&T) -> bool) -> Option<(usize, &T)> {
    let mut sequence = Sequence::new(hash, groups.len());
    loop {
        if let Some(found) = groups.find(sequence.group, h2(hash), &mut wanted) {
            return Some(found);
        }
        if groups.ctrl(sequence.group).matching(EMPTY).any() {
            return None;
        }
        sequence.advance();
    }
}

/// The first empty or deleted slot that `hash` meets.
#[inline(always)]
pub fn first_free<T>(groups: &Groups<T, Swiss>, hash: u64) -> usize {
    let mut sequence = Sequence::new(hash, groups.len());
    loop {
        if let Some(offset) = groups.ctrl(sequence.group).not_full::<Swiss>().lowest() {
            return sequence.group * WIDTH + offset;
        }
        sequence.advance();
    }
}
