//! The Swiss map's fields and slots, for comparison with Go's.

use super::SwissTable;
use super::cursor::Iter;
use crate::map::inspect::{Field, GROUP, Sink, State, pack};
use crate::map::storage::WIDTH;

pub const HEADER_FIELDS: [Field; 7] = [
    Field::new("dirLen", 1, 0, 32),
    Field::new("globalDepth", 1, 32, 8),
    Field::new("globalShift", 1, 40, 8),
    Field::new("seed", 0, 0, 64),
    Field::new("tombstonePossible", 1, 48, 1),
    Field::new("allocated", 1, 49, 1),
    Field::new("clearSeq", 2, 32, 32),
];

pub const CURSOR_FIELDS: [Field; 6] = [
    Field::new("it.entryOffset", 3, 0, 64),
    Field::new("it.dirOffset", 4, 0, 64),
    Field::new("it.dirIdx", 5, 0, 32),
    Field::new("it.entryIdx", 5, 32, 16),
    Field::new("it.globalDepth", 5, 48, 8),
    Field::new("it.clearSeq", 5, 56, 8),
];

pub const PART_FIELDS: [&str; 6] = ["used", "capacity", "growthLeft", "localDepth", "index", "entries"];

#[inline]
pub fn state<K, V>(map: &SwissTable<K, V>, cursor: Option<&Iter>) -> State {
    let mut state = State::default();
    let header = [
        map.directory.len() as u64,
        map.global_depth.into(),
        if map.is_small() { 0 } else { 64 - u64::from(map.global_depth) },
        map.seed,
        map.tombstone_possible.into(),
        (!map.is_small() || map.small.len() != 0).into(),
        map.clear_seq,
    ];
    pack(&mut state, &HEADER_FIELDS, header);
    if let Some(Iter { walk, clear_seq, .. }) = cursor {
        let dir_idx = walk.dir_idx.unwrap_or(usize::MAX) as u64;
        let fields =
            [walk.entry_offset, walk.dir_offset, dir_idx, walk.entry_idx as u64, walk.global_depth.into(), *clear_seq];
        pack(&mut state, &CURSOR_FIELDS, fields);
    }
    state
}

pub fn dump<K, V>(map: &SwissTable<K, V>, sink: &mut impl Sink<K, V>) {
    if map.small.len() != 0 {
        sink.group(GROUP, &map.small, 0);
        sink.part(&[map.used, WIDTH, 0, 0, 0, 0]);
    }
    let mut index = 0;
    while let Some((table, groups)) = map.directory.lookup(index) {
        (0..groups.len()).for_each(|group| sink.group(GROUP, groups, group));
        let (counts, span) = (map.directory.meta(table), map.directory.span(table));
        sink.part(&[
            groups.count(),
            groups.len() * WIDTH,
            counts.growth_left,
            counts.local_depth.into(),
            span.start,
            span.len(),
        ]);
        index = span.end;
    }
}
