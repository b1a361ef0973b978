//! What Go's compiler and runtime make of a map type: sizes, paths and hashes. It is the twin's policy.

use std::cell::Cell;

use super::Profile;
use crate::case::{Dynamic, Hash, KeyKind, Program, Strings, ValueKind};
use crate::map::behaviour::{Behaviour, Path};
use crate::map::hash::HashKeys;
use crate::map::policy::{Hashes, Hazard, Policy, Shape};
use crate::map::random::{Pinned, expand};

/// A key of any kind, with Go's `==`.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub code: u64,
    identity: Option<u64>,
}

impl Key {
    #[inline(always)]
    pub fn new(kind: KeyKind, code: u64) -> Self {
        Self { code, identity: kind.identity(code) }
    }

    pub fn zero() -> Self {
        Self { code: 0, identity: Some(0) }
    }
}

impl PartialEq for Key {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.identity.is_some() && self.identity == other.identity
    }
}

// Not true of NaN, on purpose: the library's maps have to cope with such keys as Go's do.
impl Eq for Key {}

impl std::hash::Hash for Key {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.identity.unwrap_or_else(crate::map::random::draw));
    }
}

/// The allocator's size classes that an array of 17 or more buckets can fall in.
const SIZE_CLASSES: [usize; 37] = [
    896, 1024, 1152, 1280, 1408, 1536, 1792, 2048, 2304, 2688, 3072, 3200, 3456, 4096, 4864, 5376, 6144, 6528, 6784,
    6912, 8192, 9472, 9728, 10240, 10880, 12288, 13568, 14336, 16384, 18432, 19072, 20480, 21760, 24576, 27264, 28672,
    32768,
];
const PAGE: usize = 8192;
/// Go's hashes of floats and interfaces mix these in.
const C0: u64 = 33054211828000289;
const C1: u64 = 23344194077549503;
/// Where `go-oracle/kinds.go` puts the cells that pointer keys point to.
const POINTER_BASE: u64 = 1 << 62;

/// The bytes that a key and a value take in a slot, and whether they hold pointers. Large ones are behind one.
pub fn in_slot(program: &Program) -> [(usize, bool); 2] {
    [program.key.go_layout(), program.value.go_layout()].map(|layout| if layout.0 > 128 { (8, true) } else { layout })
}

pub struct GoType {
    pub kind: KeyKind,
    pub strings: Strings,
    pub generator: Pinned,
    pub hazard: Cell<Option<Hazard>>,
    behaviour: Behaviour,
    shape: Shape,
    bucket_size: usize,
    keys: HashKeys,
    hashes_fields: bool,
    hashes_runs_as_words: bool,
}

impl GoType {
    pub fn new(profile: &Profile, program: &Program) -> Self {
        let [(key_size, key_pointers), (value_size, value_pointers)] = in_slot(program);
        let path = match program.key {
            KeyKind::String | KeyKind::U32 | KeyKind::U64 => Path::Fast,
            KeyKind::Ptr => Path::FastPointer,
            _ => Path::Generic,
        };
        let indirect_value = program.value == ValueKind::Big;
        let mut words = (0..).map(|index| expand(program.seed, index));
        Self {
            kind: program.key,
            strings: program.strings.clone(),
            generator: Pinned::new(profile.generator),
            hazard: Cell::new(None),
            behaviour: profile.behaviour,
            shape: Shape {
                path: if indirect_value { Path::Generic } else { path },
                has_pointers: key_pointers || value_pointers,
                indirect_key: program.key == KeyKind::Big,
                indirect_value,
            },
            bucket_size: 16 + 8 * (key_size + value_size),
            keys: HashKeys::new(program.hash == Hash::Aes, profile.portable, || words.next().expect("endless")),
            hashes_fields: profile.hashes_fields,
            hashes_runs_as_words: profile.hashes_runs_as_words,
        }
    }

    #[inline]
    fn hash_string(&self, code: u64, seed: u64) -> u64 {
        self.strings.with_text(code, |text| self.keys.bytes(text, seed))
    }

    fn hash_float(&self, number: f64, bytes: &[u8], seed: u64) -> u64 {
        if number == 0.0 {
            C1.wrapping_mul(C0 ^ seed)
        } else if number.is_nan() {
            C1.wrapping_mul(C0 ^ seed ^ self.draw())
        } else {
            self.keys.bytes(bytes, seed)
        }
    }

    fn hash_struct(&self, low: u32, by_field: bool, seed: u64) -> u64 {
        let high = low.wrapping_mul(3);
        let run = u64::from(high) << 32 | u64::from(low);
        let numbers = if by_field {
            self.keys.word32(high, self.keys.word32(low, seed))
        } else if self.hashes_runs_as_words {
            self.keys.word64(run, seed)
        } else {
            self.keys.bytes(&run.to_le_bytes(), seed)
        };
        self.hash_string(low.into(), numbers)
    }

    fn hash_interface(&self, dynamic: Dynamic, seed: u64) -> u64 {
        C1.wrapping_mul(match dynamic {
            Dynamic::Nil | Dynamic::Slice => return seed,
            Dynamic::Number(number) => self.keys.word64(number, seed ^ C0),
            Dynamic::Float(number) => self.hash_float(number.into(), &number.to_le_bytes(), seed ^ C0),
            Dynamic::String(code) | Dynamic::Float64(code) => self.hash_string(code, seed ^ C0),
            Dynamic::Struct(low) => self.hash_struct(low, self.hashes_fields, seed ^ C0),
        })
    }
}

impl Hashes<Key> for GoType {
    fn hash(&self, &Key { code, .. }: &Key, seed: u64) -> u64 {
        match self.kind {
            KeyKind::String => self.hash_string(code, seed),
            KeyKind::U32 => self.keys.word32(code as u32, seed),
            KeyKind::U64 => self.keys.word64(code, seed),
            KeyKind::F64 => self.hash_float(f64::from_bits(code), &code.to_le_bytes(), seed),
            KeyKind::Ptr => self.keys.word64(if code == 0 { 0 } else { POINTER_BASE + 8 * code }, seed),
            KeyKind::Struct => self.hash_struct(code as u32, false, seed),
            KeyKind::Big => {
                let words: [u64; 17] = std::array::from_fn(|index| code.wrapping_mul(index as u64 + 1));
                self.keys.bytes(bytemuck::bytes_of(&words), seed)
            }
            KeyKind::Iface => self.hash_interface(Dynamic::of(code), seed),
            KeyKind::Chosen => code & !KeyKind::CHOSEN_IDENTITY,
        }
    }
}

impl Policy for GoType {
    #[inline(always)]
    fn behaviour(&self) -> &Behaviour {
        &self.behaviour
    }

    #[inline(always)]
    fn shape(&self) -> Shape {
        self.shape
    }

    /// A sixteenth more, and whatever else fits in the allocation once it is rounded up.
    fn spare_buckets(&self, b: u8) -> usize {
        let heads = 1 << b;
        if heads < 16 {
            return 0;
        }
        let size = (heads + heads / 16) * self.bucket_size;
        let header = if self.behaviour.malloc_header && self.shape.has_pointers { 8 } else { 0 };
        let rounded = match SIZE_CLASSES.iter().find(|&&class| class >= size + header) {
            Some(class) => class - header,
            None => size.next_multiple_of(PAGE),
        };
        rounded / self.bucket_size - heads
    }

    #[inline]
    fn draw(&self) -> u64 {
        self.generator.draw()
    }

    fn seed(&self) -> u64 {
        self.draw()
    }

    fn hazard(&self, hazard: Hazard) {
        self.hazard.set(self.hazard.get().or(Some(hazard)));
    }
}
