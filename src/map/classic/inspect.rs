//! The classic map's fields and slots, for comparison with Go's.

use super::Hmap;
use super::array::Array;
use super::cursor::Hiter;
use crate::map::behaviour::Clear;
use crate::map::inspect::{Field, GROUP, OVERFLOW, Sink, State, pack};
use crate::map::policy::Policy;

pub const HEADER_FIELDS: [Field; 8] = [
    Field::new("B", 0, 8, 8),
    Field::new("noverflow", 0, 16, 16),
    Field::new("flags", 0, 0, 8),
    Field::new("hash0", 0, 32, 32),
    Field::new("nevacuate", 1, 0, 32),
    Field::new("growing", 1, 32, 1),
    Field::new("allocated", 1, 33, 1),
    Field::new("clearSeq", 2, 32, 32),
];

pub const CURSOR_FIELDS: [Field; 7] = [
    Field::new("it.startBucket", 3, 0, 32),
    Field::new("it.offset", 4, 0, 8),
    Field::new("it.bucket", 3, 32, 32),
    Field::new("it.wrapped", 4, 8, 8),
    Field::new("it.B", 4, 16, 8),
    Field::new("it.i", 4, 24, 8),
    Field::new("it.checkBucket", 4, 32, 32),
];

pub const PART_FIELDS: [&str; 3] = ["old", "overflow buckets", "spare buckets"];

#[inline]
pub fn state<K, V>(map: &Hmap<K, V>, cursor: Option<&Hiter>, policy: &impl Policy) -> State {
    let mut state = State::default();
    let header = [
        map.b.into(),
        map.noverflow.into(),
        map.flags.into(),
        map.hash0.into(),
        map.nevacuate as u64,
        map.old.is_some().into(),
        (map.buckets.heads != 0).into(),
        if policy.behaviour().clear == Clear::Sequence { map.clear_seq } else { 0 },
    ];
    pack(&mut state, &HEADER_FIELDS, header);
    if let Some(it) = cursor {
        let check_bucket = it.check_bucket.unwrap_or(usize::MAX);
        let fields = [it.start_bucket, it.offset, it.bucket, it.wrapped.into(), it.b.into(), it.i, check_bucket];
        pack(&mut state, &CURSOR_FIELDS, fields.map(|field| field as u64));
    }
    state
}

pub fn dump<K, V>(map: &Hmap<K, V>, sink: &mut impl Sink<K, V>) {
    let overflow = dump_array(&map.buckets, sink);
    sink.part(&[0, overflow, map.buckets.spare.len()]);
    if let Some(old) = &map.old {
        let overflow = dump_array(old, sink);
        sink.part(&[1, overflow, 0]);
    }
}

/// Returns the number of overflow buckets. An evacuated chain shows only its head, as Go may have cut the link.
fn dump_array<K, V>(array: &Array<K, V>, sink: &mut impl Sink<K, V>) -> usize {
    let mut overflow = 0;
    for head in 0..array.heads {
        sink.group(GROUP, &array.groups, head);
        if !array.is_evacuated(head) {
            for bucket in array.chain(head).skip(1) {
                sink.group(OVERFLOW, &array.groups, bucket);
                overflow += 1;
            }
        }
    }
    overflow
}
