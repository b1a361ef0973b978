//! The limits on a case. Past one of them, a case is refused.

pub const FILE_BYTES: u64 = 64 << 20;
/// Single map operations, yields included.
pub const OPERATIONS: usize = 1 << 24;
/// Buckets or groups that `make`, `range`, `clear` and the like may walk in all.
pub const SLOT_WORK: usize = 1 << 28;
pub const STRING_BYTES: usize = 1 << 20;
pub const SIZE_HINT: u32 = 1 << 23;
/// One more than the greatest key number.
pub const KEY_NUMBERS: u32 = 1 << 24;
/// Entries in a map of `chosen` keys, which may all collide.
pub const CHOSEN_ENTRIES: usize = 1 << 14;
pub const ITERATORS: usize = 64;
/// The current map, the other one, a new one, and one for each iterator.
pub const MAPS: usize = ITERATORS + 3;
/// Each `make stack` holds a frame of the oracle's stack until the case ends.
pub const STACK_MAPS: usize = 64;
