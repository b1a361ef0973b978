//! The switches by which the maps' algorithms follow one Go release or another.

use super::Bugs;

/// How the classic map's clear deals with iterators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clear {
    /// It zeroes the array and unlinks every other bucket.
    Unlink,
    /// It first marks every linked bucket empty.
    MarkEmpty,
    /// It unlinks, and counts in `clearSeq`, which iterators watch.
    Sequence,
}

/// Which of the runtime's insert functions a map type uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Path {
    Fast,
    FastPointer,
    Generic,
}

/// What a release's map does. `--model` swaps this part of a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behaviour {
    /// Classic: entries per two buckets before the map doubles.
    pub load: usize,
    /// Classic: an emptied map takes a new seed.
    pub reseeds: bool,
    /// Classic: a lookup in an empty map hashes an interface key, to see whether that panics.
    pub hashes_when_empty: bool,
    /// Classic: small arrays with pointers give 8 bytes to a malloc header.
    pub malloc_header: bool,
    /// Classic: what clear does.
    pub clear: Clear,
    /// Swiss: inserts on this path and the faster ones prune tombstones before they grow a table.
    pub prunes_up_to: Option<Path>,
    /// Swiss: the map remembers that it may have tombstones, and clear removes them from an empty map.
    pub tracks_tombstones: bool,
    /// Swiss: clone inserts each entry under a new seed, instead of copying the tables.
    pub clone_reinserts: bool,
    /// Swiss: overwriting a key in a full small map grows it.
    pub overwrite_grows: bool,
    pub bugs: Bugs,
}

impl Behaviour {
    /// The library's: the newest of everything, with every fix.
    pub const FIXED: Self = Self {
        load: 13,
        reseeds: true,
        hashes_when_empty: false,
        malloc_header: true,
        clear: Clear::Sequence,
        prunes_up_to: Some(Path::Generic),
        tracks_tombstones: true,
        clone_reinserts: false,
        overwrite_grows: false,
        bugs: Bugs::NONE,
    };
}
