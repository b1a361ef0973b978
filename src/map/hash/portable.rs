//! The hashes that Go uses without AES instructions. They agree on every 64-bit little-endian machine.

/// Which portable hash a release has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Portable {
    /// Multiply and rotate, after xxhash.
    Rotating,
    /// wyhash with its published constants.
    Wyhash,
    /// wyhash with the process's keys in place of the constants.
    KeyedWyhash,
}

const ROTATING: [u64; 4] = [16877499708836156737, 2820277070424839065, 9497967016996688599, 15839092249703872147];
const WYHASH: [u64; 4] = [0xa0761d6478bd642f, 0xe7037ed1a0b428db, 0x8ebc6af09c88c6e3, 0x589965cc75374cc3];
const WYHASH_LENGTH: u64 = 0x1d8e4e27c47d124f;

impl Portable {
    #[cfg_attr(target_arch = "x86_64", cold, inline(never))]
    #[cfg_attr(not(target_arch = "x86_64"), inline)]
    pub(super) fn bytes(self, keys: &[u64; 4], data: &[u8], seed: u64) -> u64 {
        match self {
            Self::Rotating => rotating(keys, data, seed),
            Self::Wyhash => wyhash(&WYHASH, data, seed ^ keys[0] ^ WYHASH[0]),
            Self::KeyedWyhash => wyhash(keys, data, seed ^ keys[0]),
        }
    }

    #[cfg_attr(target_arch = "x86_64", cold, inline(never))]
    #[cfg_attr(not(target_arch = "x86_64"), inline)]
    pub(super) fn word64(self, keys: &[u64; 4], word: u64, seed: u64) -> u64 {
        match self {
            Self::KeyedWyhash => wyhash(keys, &word.to_le_bytes(), seed ^ keys[0]),
            _ => self.bytes(keys, &word.to_le_bytes(), seed),
        }
    }
}

/// The two halves of a full product, combined.
#[inline(always)]
pub(crate) fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

#[inline(always)]
pub(super) fn read32(data: &[u8], at: usize) -> u64 {
    u32::from_le_bytes(data[at..at + 4].try_into().expect("four bytes")).into()
}

#[inline(always)]
pub(super) fn read64(data: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(data[at..at + 8].try_into().expect("eight bytes"))
}

/// The first, middle and last of one to three bytes.
#[inline(always)]
pub(super) fn read_few(data: &[u8]) -> u64 {
    u64::from(data[0]) | u64::from(data[data.len() / 2]) << 8 | u64::from(data[data.len() - 1]) << 16
}

fn rotating(keys: &[u64; 4], data: &[u8], seed: u64) -> u64 {
    let absorb = |state: u64, word: u64, lane: usize| {
        (state ^ word).wrapping_mul(ROTATING[lane]).rotate_left(31).wrapping_mul(ROTATING[(lane + 1) % 4])
    };
    let mut state = seed.wrapping_add((data.len() as u64).wrapping_mul(keys[0]));
    let mut tail = data;
    if data.len() > 32 {
        let mut lanes = keys.map(|key| seed.wrapping_mul(key));
        lanes[0] = state;
        let (blocks, rest) = data.as_chunks::<32>();
        for block in blocks {
            lanes = std::array::from_fn(|lane| absorb(lanes[lane], read64(block, 8 * lane), lane));
        }
        state = lanes.into_iter().fold(0, |all, lane| all ^ lane);
        tail = rest;
    }
    let len = tail.len();
    let absorb_at = |state: u64, at: usize| absorb(state, read64(tail, at), 0);
    state = match len {
        0 => state,
        1..=3 => absorb(state, read_few(tail), 0),
        4..=8 => absorb(state, read32(tail, 0) | read32(tail, len - 4) << 32, 0),
        9..=16 => [0, len - 8].into_iter().fold(state, absorb_at),
        _ => [0, 8, len - 16, len - 8].into_iter().fold(state, absorb_at),
    };
    state = (state ^ state >> 29).wrapping_mul(ROTATING[2]);
    state ^ state >> 32
}

#[inline(always)]
fn wyhash(secret: &[u64; 4], data: &[u8], mut seed: u64) -> u64 {
    let len = data.len();
    let absorb =
        |state: u64, at: usize, lane: usize| fold(read64(data, at) ^ secret[lane + 1], read64(data, at + 8) ^ state);
    let (first, last) = match len {
        0 => return seed,
        1..=3 => (read_few(data), 0),
        4..=7 => (read32(data, 0), read32(data, len - 4)),
        8..=16 => (read64(data, 0), read64(data, len - 8)),
        _ => {
            let mut at = 0;
            let mut lanes = [seed; 3];
            while len - at > 48 {
                lanes = std::array::from_fn(|lane| absorb(lanes[lane], at + 16 * lane, lane));
                at += 48;
            }
            seed = lanes[0] ^ lanes[1] ^ lanes[2];
            while len - at > 16 {
                seed = absorb(seed, at, 0);
                at += 16;
            }
            (read64(data, len - 16), read64(data, len - 8))
        }
    };
    fold(WYHASH_LENGTH ^ len as u64, fold(first ^ secret[1], last ^ seed))
}
