//! Randomness: a real source for library users, and Go's generators in a chosen state for the twin.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};

use super::hash::fold;

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The word at `index` of the SplitMix64 stream that starts from `seed`. The oracle has the same function.
#[inline]
pub fn expand(seed: u64, index: u64) -> u64 {
    let mut word = seed.wrapping_add(GOLDEN.wrapping_mul(index.wrapping_add(1)));
    word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// A word derived from the operating system's entropy.
pub fn from_system() -> u64 {
    RandomState::new().hash_one(())
}

/// A word from this thread's generator.
#[inline]
pub fn draw() -> u64 {
    thread_local!(static STATE: Cell<u64> = Cell::new(from_system()));
    STATE.with(|state| expand(state.replace(state.get().wrapping_add(GOLDEN)), 0))
}

/// The generator behind Go's `fastrand` or `rand`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generator {
    Xorshift,
    Wyrand,
    ChaCha8,
}

/// One of Go's generators, which the twin and the oracle put in the same state before each operation.
pub struct Pinned {
    generator: Generator,
    entropy: Cell<u64>,
    draws: Cell<u32>,
    state: Cell<u64>,
    stream: RefCell<Option<Box<ChaCha8>>>,
}

/// The oracle writes this many words into ChaCha8's buffer. Later draws come from real blocks.
const PREFILLED: u32 = 2;
/// Draws between two reseeds of ChaCha8. Its state shows the count of draws only modulo this.
const CHACHA_PERIOD: u32 = 124;

impl Pinned {
    pub fn new(generator: Generator) -> Self {
        Self { generator, entropy: Cell::new(0), draws: Cell::new(0), state: Cell::new(0), stream: RefCell::new(None) }
    }

    #[inline]
    pub fn pin(&self, entropy: u64) {
        self.entropy.set(entropy);
        self.draws.set(0);
    }

    /// Draws since the last `pin`, as far as Go's state reveals them.
    #[inline]
    pub fn draws(&self) -> u32 {
        match self.generator {
            Generator::ChaCha8 => self.draws.get() % CHACHA_PERIOD,
            _ => self.draws.get(),
        }
    }

    pub fn draw(&self) -> u64 {
        let earlier = self.draws.replace(self.draws.get() + 1);
        let first = expand(self.entropy.get(), 0);
        let state = if earlier == 0 { first | 1 } else { self.state.get() };
        match self.generator {
            Generator::Xorshift => {
                let (older, newer) = (state as u32, (state >> 32) as u32);
                let shifted = older ^ older << 17;
                let next = shifted ^ newer ^ shifted >> 7 ^ newer >> 16;
                self.state.set(u64::from(newer) | u64::from(next) << 32);
                newer.wrapping_add(next).into()
            }
            Generator::Wyrand => {
                let next = state.wrapping_add(0xa076_1d64_78bd_642f);
                self.state.set(next);
                (fold(next, next ^ 0xe703_7ed1_a0b4_28db) as u32).into()
            }
            Generator::ChaCha8 if earlier < PREFILLED => expand(self.entropy.get(), earlier.into()),
            Generator::ChaCha8 => {
                let mut stream = self.stream.borrow_mut();
                if earlier == PREFILLED {
                    *stream = None;
                }
                stream.get_or_insert_with(|| Box::new(ChaCha8::exhausted([first; 4]))).next()
            }
        }
    }
}

/// Go's ChaCha8Rand: four interleaved blocks at a time, reseeded from its own output every 16 blocks.
struct ChaCha8 {
    seed: [u64; 4],
    buffer: [u64; 32],
    counter: u32,
    next: usize,
}

impl ChaCha8 {
    fn exhausted(seed: [u64; 4]) -> Self {
        Self { seed, buffer: [0; 32], counter: 0, next: 32 }
    }

    fn next(&mut self) -> u64 {
        if self.next == if self.counter == 12 { 28 } else { 32 } {
            self.counter = (self.counter + 4) % 16;
            if self.counter == 0 {
                self.seed.copy_from_slice(&self.buffer[28..]);
            }
            let blocks = [0, 1, 2, 3].map(|lane| self.block(self.counter + lane));
            self.buffer = std::array::from_fn(|index| {
                let (row, lane) = (index / 2, index % 2 * 2);
                u64::from(blocks[lane][row]) | u64::from(blocks[lane + 1][row]) << 32
            });
            self.next = 0;
        }
        self.next += 1;
        self.buffer[self.next - 1]
    }

    fn block(&self, counter: u32) -> [u32; 16] {
        let key: [u32; 8] = std::array::from_fn(|index| (self.seed[index / 2] >> (index % 2 * 32)) as u32);
        let mut words = [0; 16];
        words[..4].copy_from_slice(&[0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574]);
        words[4..12].copy_from_slice(&key);
        words[12] = counter;
        for round in 0..8 {
            for column in 0..4 {
                // Even rounds mix columns and odd rounds diagonals.
                let [a, b, c, d] = [0, 1, 2, 3].map(|row| 4 * row + (column + row * (round % 2)) % 4);
                for (sum, addend, rotated, bits) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
                    words[sum] = words[sum].wrapping_add(words[addend]);
                    words[rotated] = (words[rotated] ^ words[sum]).rotate_left(bits);
                }
            }
        }
        for (word, key) in words[4..12].iter_mut().zip(key) {
            *word = word.wrapping_add(key);
        }
        words
    }
}
