//! How each Go release behaves. Wherever the twin depends on a version, it is decided here.

use super::known_bugs;
use crate::case::{Abilities, Release};
use crate::map::Bug;
use crate::map::behaviour::{Behaviour, Clear, Path};
use crate::map::hash::Portable;
use crate::map::random::Generator;

/// What the twin imitates.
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
}

impl Profile {
    pub fn of(release: Release) -> Self {
        let version = release.version();
        let since = |series: u32| version.0 >= series;
        let swiss = since(24) && !release.noswiss;
        Self {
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
                bugs: known_bugs::of(version, swiss),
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
        }
    }

    /// The same profile with the fix for `bug` switched on.
    #[must_use]
    pub fn fixing(mut self, bug: Bug) -> Self {
        self.behaviour.bugs = self.behaviour.bugs.without(bug);
        self
    }

    /// The operations that this Go has.
    pub fn abilities(&self) -> Abilities {
        Abilities { clear_nan: self.has_clear_and_clone, clone: self.has_clear_and_clone, ..Abilities::ALL }
    }
}
