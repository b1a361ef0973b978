//! Keys and values that own memory, count their drops and panic on demand; and hashers good and bad.

use std::borrow::Borrow;
use std::cell::Cell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::panic::resume_unwind;

use gomap::GoState;

/// What the map calls in its user's code.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Hash,
    Eq,
    Clone,
    Drop,
}

impl Call {
    pub const ALL: [Self; 4] = [Self::Hash, Self::Eq, Self::Clone, Self::Drop];
}

thread_local! {
    /// The kind of call that will panic, and how many of them pass first.
    pub static FUSE: Cell<Option<(Call, u32)>> = const { Cell::new(None) };
    pub static LIVE_KEYS: Cell<usize> = const { Cell::new(0) };
    pub static LIVE_VALUES: Cell<usize> = const { Cell::new(0) };
}

fn note(call: Call) {
    match FUSE.get() {
        Some((armed, 0)) if armed == call => {
            FUSE.set(None);
            // This skips the panic hook, which under libFuzzer aborts.
            resume_unwind(Box::new(call));
        }
        Some((armed, left)) if armed == call => FUSE.set(Some((armed, left - 1))),
        _ => {}
    }
}

/// The borrowed form of a [`Key`].
#[derive(Clone, Debug)]
pub struct Name(pub u32);

impl Hash for Name {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        note(Call::Hash);
        hasher.write_u32(self.0);
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        note(Call::Eq);
        self.0 == other.0
    }
}

impl Eq for Name {}

/// A number on the heap, so that a sanitizer sees a read after its drop.
#[derive(Debug, PartialEq, Eq)]
pub struct Owned<const IS_KEY: bool>(pub Box<u32>);

pub type Value = Owned<false>;

impl<const IS_KEY: bool> Owned<IS_KEY> {
    pub fn new(number: u32) -> Self {
        Self::count(1);
        Self(Box::new(number))
    }

    pub fn get(&self) -> u32 {
        *self.0
    }

    fn count(change: isize) {
        let live = if IS_KEY { &LIVE_KEYS } else { &LIVE_VALUES };
        live.set(live.get().checked_add_signed(change).expect("something was dropped twice"));
    }
}

impl<const IS_KEY: bool> Clone for Owned<IS_KEY> {
    fn clone(&self) -> Self {
        note(Call::Clone);
        Self::new(self.get())
    }
}

impl<const IS_KEY: bool> Drop for Owned<IS_KEY> {
    fn drop(&mut self) {
        Self::count(-1);
        note(Call::Drop);
    }
}

/// The stamp tells equal keys apart: it is when the key was made.
#[derive(Clone, Debug)]
pub struct Key {
    pub name: Name,
    pub stamp: Owned<true>,
}

impl Borrow<Name> for Key {
    fn borrow(&self) -> &Name {
        &self.name
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Key {}

pub fn scramble(word: u64) -> u64 {
    let word = (word ^ word >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let word = (word ^ word >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    word ^ word >> 32
}

/// One of several ways to hash a [`Name`], and the name once it is written.
#[derive(Clone, Default)]
pub struct Spread {
    style: u8,
    go: GoState,
    name: u32,
}

impl Spread {
    pub fn new(style: u8) -> Self {
        Self { style, ..Self::default() }
    }

    /// Whether a lookup may compare with most of the map.
    pub fn is_slow(&self) -> bool {
        self.style % 16 < 2
    }
}

impl BuildHasher for Spread {
    type Hasher = Self;

    fn build_hasher(&self) -> Self {
        self.clone()
    }
}

impl Hasher for Spread {
    fn write(&mut self, bytes: &[u8]) {
        self.name = u32::from_ne_bytes(bytes.try_into().expect("a name"));
    }

    fn finish(&self) -> u64 {
        let name = u64::from(self.name);
        let good = scramble(name << 8 | u64::from(self.style));
        match self.style % 16 {
            0 => u64::MAX,
            1 => scramble(name % 3),
            2 => name,
            3 => name.reverse_bits(),
            4 => good >> 32,
            // Runs of names share a bucket or group, which makes overflow chains and tombstones.
            5 | 6 => scramble(name / 12),
            // Bytes of every length on the heap, where a sanitizer sees a read past their end.
            7 => self.go.hash_one(vec![self.name as u8; self.name as usize % 271].into_boxed_slice()),
            _ => good,
        }
    }
}
