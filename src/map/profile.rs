//! How each Go release behaves. Version numbers are compared here and nowhere else.

use std::fmt;

use super::hash::Portable;
use super::random::Generator;
use super::{Bug, Bugs};

/// A Go version: `Version(21, 5)` is go1.21.5.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32, pub u32);

impl Version {
    /// The spelling in Go's archive names, where the first release of an old series has no `.0`.
    pub fn official_name(self) -> String {
        if self.1 == 0 && self < Self(21, 0) { format!("go1.{}", self.0) } else { format!("go{self}") }
    }

    /// Whether `GOTOOLCHAIN` can fetch this release, and whether this release can fetch others.
    pub fn switches_toolchains(self) -> bool {
        self >= Self(21, 0)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}.{}", self.0, self.1)
    }
}

/// The patch release that stands for each series, oldest first.
pub const SERIES: [Version; 14] = [
    Version(14, 14),
    Version(15, 11),
    Version(16, 10),
    Version(17, 8),
    Version(18, 5),
    Version(19, 9),
    Version(20, 14),
    Version(21, 13),
    Version(22, 12),
    Version(23, 12),
    Version(24, 13),
    Version(25, 10),
    Version(26, 3),
    Version(27, 3),
];

/// The oldest series that exists for this platform.
pub const OLDEST_HERE: Version = SERIES[if cfg!(not(target_arch = "aarch64")) || cfg!(target_os = "linux") {
    0
} else if cfg!(target_os = "macos") {
    2
} else {
    3
}];

/// The Swiss release to fetch when none is at hand: the newest that every install route serves.
pub const DEFAULT_SWISS: Version = SERIES[12];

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

/// Everything that the harness knows about one release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub swiss: bool,
    pub behaviour: Behaviour,
    pub(crate) generator: Generator,
    pub(crate) portable: Portable,
    /// A struct inside an interface is hashed field by field, not in runs of plain memory.
    pub hashes_fields: bool,
    /// The compiler hashes a struct's run of 8 plain bytes as a word, not as bytes.
    pub hashes_runs_as_words: bool,
    /// The `clear` builtin and `maps.Clone` exist.
    pub has_clear_and_clone: bool,
    /// A build asks version control about its folder, unless told otherwise.
    pub stamps_builds: bool,
    /// The linker refuses `go:linkname` unless told otherwise.
    pub checks_linknames: bool,
    /// The hash keys live in `internal/runtime/maps`.
    pub keys_in_maps_package: bool,
    /// The release is newer than this table, so the profile is a guess.
    pub guessed: bool,
}

const NEVER: Version = Version(u32::MAX, 0);

/// Each bug of the classic map, from the first release with it to the first without.
const CLASSIC_BUGS: [(Bug, Version, Version); 12] = [
    (Bug::CloneMisaddresses, Version(21, 0), Version(21, 1)),
    (Bug::CloneOverruns, Version(21, 0), Version(22, 8)),
    (Bug::CloneOverruns, Version(23, 0), Version(23, 2)),
    (Bug::CloneShares, Version(21, 0), Version(21, 6)),
    (Bug::ClearLeavesEntries, Version(14, 0), Version(21, 0)),
    (Bug::ClearLeavesNan, Version(21, 0), Version(24, 0)),
    (Bug::SameSizeSkipsFilter, Version(14, 0), NEVER),
    (Bug::SameSizeDropsNan, Version(14, 0), NEVER),
    (Bug::SecondSameSizeGrowth, Version(14, 0), NEVER),
    (Bug::FreedOverflow, Version(14, 0), NEVER),
    (Bug::ClearInOverflow, Version(14, 0), NEVER),
    (Bug::ReseedRepeats, Version(16, 0), NEVER),
];

const SWISS_BUGS: [(Bug, Version, Version); 1] = [(Bug::ReseedRepeats, Version(24, 0), NEVER)];

impl Profile {
    /// The profile of `version`, or of its `noswissmap` build. `None` if there is no such map.
    pub fn of(version: Version, noswiss: bool) -> Option<Self> {
        let since = |series: u32| version.0 >= series;
        if !since(14) || noswiss && !(24..=25).contains(&version.0) {
            return None;
        }
        let swiss = since(24) && !noswiss;
        let listed = if swiss { &SWISS_BUGS[..] } else { &CLASSIC_BUGS[..] };
        let present = listed.iter().filter(|(_, first, fixed)| (first..fixed).contains(&&version));
        Some(Self {
            swiss,
            behaviour: Behaviour {
                load: if version.0 == 21 { 12 } else { 13 },
                reseeds: since(16),
                hashes_when_empty: !since(22),
                malloc_header: since(22),
                clear: match version.0 {
                    ..21 => Clear::Unlink,
                    21..24 => Clear::MarkEmpty,
                    24.. => Clear::Sequence,
                },
                prunes_up_to: match version.0 {
                    ..25 => None,
                    25..27 => Some(Path::Fast),
                    27.. => Some(Path::FastPointer),
                },
                tracks_tombstones: since(25),
                clone_reinserts: !since(25),
                overwrite_grows: !since(27),
                bugs: present.fold(Bugs::NONE, |bugs, &(bug, ..)| bugs.with(bug)),
            },
            generator: match version.0 {
                ..18 => Generator::Xorshift,
                18..22 => Generator::Wyrand,
                22.. => Generator::ChaCha8,
            },
            portable: match version.0 {
                ..17 => Portable::Rotating,
                17..23 => Portable::Wyhash,
                23.. => Portable::KeyedWyhash,
            },
            hashes_fields: since(17),
            hashes_runs_as_words: since(27),
            has_clear_and_clone: since(21),
            stamps_builds: since(18),
            checks_linknames: since(23),
            keys_in_maps_package: since(27),
            guessed: version.0 > SERIES[SERIES.len() - 1].0,
        })
    }
}

/// The first release after `version` whose default build lacks `bug`, if there is one.
pub fn fixed_in(bug: Bug, version: Version) -> Option<Version> {
    let boundaries = CLASSIC_BUGS.iter().map(|row| row.2).chain(SERIES.map(|series| Version(series.0, 0)));
    let lacks = |later: &Version| Profile::of(*later, false).is_some_and(|profile| !profile.behaviour.bugs.has(bug));
    boundaries.filter(|later| *later > version && *later != NEVER).filter(lacks).min()
}
