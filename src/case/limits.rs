//! The limits on a case. Past one of them, a case is refused.

use super::{Abilities, Case, Expander, Op};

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
/// Bytes in all the maps that a case holds at one time.
pub const MEMORY: usize = 2 << 30;

/// How large one map can have become.
#[derive(Clone, Copy, Default)]
struct Bound {
    hint: usize,
    /// Entries from fills, which repeat their key numbers, and from all other operations.
    filled: usize,
    others: usize,
}

/// The line at which the maps of `case` could come to take more than [`MEMORY`]. It runs no map.
pub fn line_past_memory(case: &Case) -> Option<usize> {
    /// What a slot takes in the twin, whatever the kinds.
    const TWIN_SLOT: usize = 33;
    // Go puts what is over 128 bytes behind a pointer.
    let sizes = [case.key.go_layout().0, case.value.go_layout().0];
    let boxed: usize = sizes.iter().filter(|&&size| size > 128).sum();
    let slot = TWIN_SLOT.max(2 + sizes.map(|size| if size > 128 { 8 } else { size }).iter().sum::<usize>());
    let size = |Bound { hint, filled, others }| {
        8 * slot * (2 * hint.max(filled + others) / 13).next_power_of_two() + boxed * (filled + others)
    };
    let (mut maps, mut total) = ([Bound::default(); MAPS], MAPS * size(Bound::default()));
    let (mut expander, mut key_numbers) = (Expander::new(case, Abilities::ALL), 0);
    case.lines.iter().position(|line| {
        let before = maps[usize::from(expander.current_map())];
        // Only these decide which map is which. For any other, an operation without steps stands in.
        let moves = line.op.iterator().is_some() || matches!(line.op, Op::Make(..) | Op::Clone | Op::Swap);
        expander.push(case, if moves { line.op } else { Op::Churn(0) }, 0);
        let map = &mut maps[usize::from(expander.current_map())];
        total -= size(*map);
        match line.op {
            Op::Make(_, hint) => *map = Bound { hint: hint as usize, ..Bound::default() },
            Op::Clone => *map = before,
            Op::Churn(rounds) => key_numbers += rounds as usize,
            Op::Fill(_, to) => {
                key_numbers = key_numbers.max(to as usize);
                map.filled = key_numbers.min(map.filled + line.op.growth());
            }
            op => map.others += op.growth(),
        }
        total += size(*map);
        total > MEMORY
    })
}
