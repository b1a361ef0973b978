//! Go's hash for any key that implements [`std::hash::Hash`].

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use super::{HashKeys, Portable};
use crate::map::random;

static PROCESS_KEYS: LazyLock<HashKeys> =
    LazyLock::new(|| HashKeys::new(true, Portable::KeyedWyhash, random::from_system));

/// The default hasher: Go's hash, with keys drawn once for the process and a seed for each map.
///
/// It uses AES instructions on x86-64 processors that have them, and Go's portable hash elsewhere.
#[derive(Clone)]
pub struct GoState {
    keys: &'static HashKeys,
    pub(crate) seed: u64,
}

impl GoState {
    /// A hasher with a fresh random seed.
    #[inline]
    pub fn new() -> Self {
        Self { keys: &PROCESS_KEYS, seed: random::draw() }
    }
}

impl Default for GoState {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for GoState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GoState").finish_non_exhaustive()
    }
}

impl BuildHasher for GoState {
    type Hasher = GoHasher;

    #[inline(always)]
    fn build_hasher(&self) -> GoHasher {
        GoHasher { keys: self.keys, state: self.seed, after_bytes: false }
    }

    // The provided method is the same, but the compiler will not inline it.
    #[inline(always)]
    #[allow(clippy::manual_hash_one)]
    fn hash_one<T: Hash>(&self, value: T) -> u64 {
        let mut hasher = self.build_hasher();
        value.hash(&mut hasher);
        hasher.finish()
    }
}

/// Hashes field after field, each with the last result as its seed, as Go hashes a struct.
#[derive(Clone)]
pub struct GoHasher {
    keys: &'static HashKeys,
    state: u64,
    after_bytes: bool,
}

impl Hasher for GoHasher {
    #[inline(always)]
    fn finish(&self) -> u64 {
        self.state
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.state = self.keys.bytes(bytes, self.state);
        self.after_bytes = true;
    }

    #[inline(always)]
    fn write_u8(&mut self, byte: u8) {
        // `str` ends its bytes with 0xff. The length is already in the hash, so that needs no rounds.
        if self.after_bytes && byte == 0xff {
            self.state = !self.state;
            self.after_bytes = false;
        } else {
            self.write_u32(byte.into());
        }
    }

    #[inline(always)]
    fn write_u16(&mut self, word: u16) {
        self.write_u32(word.into());
    }

    #[inline(always)]
    fn write_u32(&mut self, word: u32) {
        self.state = self.keys.word32(word, self.state);
        self.after_bytes = false;
    }

    #[inline(always)]
    fn write_u64(&mut self, word: u64) {
        self.state = self.keys.word64(word, self.state);
        self.after_bytes = false;
    }

    #[inline(always)]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }
}
