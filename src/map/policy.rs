//! What the map's algorithms ask of their surroundings: behaviour, randomness and hashes.

use std::hash::{BuildHasher, Hash};

use super::behaviour::{Behaviour, Path};
use super::{Bug, random};

/// The facts about a Go map type that change what the runtime does.
#[derive(Clone, Copy)]
pub struct Shape {
    pub path: Path,
    /// A bucket holds pointers, so evacuation may wipe it for the collector's sake.
    pub has_pointers: bool,
    /// Keys are over 128 bytes, and a slot holds a pointer to one.
    pub indirect_key: bool,
    /// Values are over 128 bytes, and a slot holds a pointer to one.
    pub indirect_value: bool,
}

/// Why the twin cannot follow Go any further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// Go reads or writes memory that is not its to touch.
    Corrupts(Bug),
    /// Go's Swiss map would split a table until memory runs out.
    SplitsForever,
}

/// Constants for library users, so that every switch folds away; a release's profile for the twin.
pub trait Policy {
    fn behaviour(&self) -> &Behaviour;
    fn shape(&self) -> Shape;
    /// Overflow buckets allocated along with an array of `1 << b` buckets.
    fn spare_buckets(&self, b: u8) -> usize;
    fn draw(&self) -> u64;
    /// A seed for a new or emptied map.
    fn seed(&self) -> u64;
    /// Told when the map takes a safe way out that Go does not take.
    fn hazard(&self, hazard: Hazard);

    #[inline(always)]
    fn has(&self, bug: Bug) -> bool {
        self.behaviour().bugs.has(bug)
    }
}

/// A policy that can hash `Q`.
pub trait Hashes<Q: ?Sized>: Policy {
    fn hash(&self, key: &Q, seed: u64) -> u64;
}

/// The library's policy. It is no larger than its hasher, which holds the map's seed.
#[derive(Clone)]
pub struct Library<S>(pub S);

/// The library's policy for operations that hash nothing.
pub const UNHASHED: &Library<()> = &Library(());

impl<S> Policy for Library<S> {
    #[inline(always)]
    fn behaviour(&self) -> &Behaviour {
        &Behaviour::FIXED
    }

    #[inline(always)]
    fn shape(&self) -> Shape {
        Shape { path: Path::Generic, has_pointers: false, indirect_key: false, indirect_value: false }
    }

    #[inline(always)]
    fn spare_buckets(&self, b: u8) -> usize {
        (1 << b) / 16
    }

    #[inline(always)]
    fn draw(&self) -> u64 {
        random::draw()
    }

    #[inline(always)]
    fn seed(&self) -> u64 {
        0
    }

    #[inline(always)]
    fn hazard(&self, _: Hazard) {}
}

impl<Q: Hash + ?Sized, S: BuildHasher> Hashes<Q> for Library<S> {
    #[inline(always)]
    fn hash(&self, key: &Q, _: u64) -> u64 {
        self.0.hash_one(key)
    }
}
