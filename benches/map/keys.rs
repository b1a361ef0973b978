//! The keys and the orders in which they are used. `go/main.go` makes the same ones.

use std::hash::Hash;

/// Lookups, deletes or churn steps in one sample: too many for a branch predictor to learn their order.
pub const STEPS: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    U64,
    Short,
    Long,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::U64, Self::Short, Self::Long];

    pub fn name(self) -> &'static str {
        match self {
            Self::U64 => "u64",
            Self::Short => "short",
            Self::Long => "long",
        }
    }
}

pub trait Key: Copy + Hash + Eq {
    /// Something that iteration reads from the key without following a pointer.
    fn weight(self) -> u64;
}

impl Key for u64 {
    fn weight(self) -> u64 {
        self
    }
}

impl Key for &str {
    fn weight(self) -> u64 {
        self.len() as u64
    }
}

/// A bijection that looks random.
pub fn mix(number: usize) -> u64 {
    let word = (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    word ^ word >> 32
}

/// Strings of 6 to 16 bytes, or of 40 to 100, in one buffer.
#[derive(Clone)]
pub struct Text {
    bytes: String,
    starts: Vec<usize>,
}

impl Text {
    pub fn new(kind: Kind, count: usize) -> Self {
        let (least, lengths) = if kind == Kind::Short { (6, 11) } else { (40, 61) };
        let mut text = Self { bytes: String::new(), starts: vec![0] };
        for number in 0..count {
            // The last five characters spell the number, so that all keys differ.
            let random = mix(number);
            let filler = (0..least + random % lengths - 5).map(|at| random >> (at % 59));
            let digits = (0..5).map(|digit| number as u64 >> (6 * digit));
            text.bytes.extend(filler.chain(digits).map(|bits| char::from(b'0' + bits as u8 % 64)));
            text.starts.push(text.bytes.len());
        }
        text
    }

    pub fn key(&self, number: usize) -> &str {
        &self.bytes[self.starts[number]..self.starts[number + 1]]
    }
}

/// Keys, by their use.
pub struct Keys<K> {
    pub size: usize,
    /// The first `size` are in the map. Churn inserts the rest in turn.
    pub pool: Vec<K>,
    /// The first `STEPS` of `pool` again, for churn to remove.
    pub oldest: Vec<K>,
    pub hits: Vec<K>,
    pub misses: Vec<K>,
    /// Distinct keys of the map, shuffled.
    pub victims: Vec<K>,
}

impl<K> Keys<K> {
    /// `stored` makes the keys that go into a map and `asked` those that are looked for. For strings
    /// they are separate copies, so that no comparison ends at equal pointers.
    pub fn new(size: usize, stored: impl Fn(usize) -> K, asked: impl Fn(usize) -> K) -> Self {
        let pick = |step: usize, range: usize| (mix(step) % range as u64) as usize;
        let mut shuffled: Vec<usize> = (0..size).collect();
        (1..size).for_each(|last| shuffled.swap(last, pick(last, last + 1)));
        Self {
            size,
            pool: (0..size + STEPS).map(stored).collect(),
            oldest: (0..STEPS).map(&asked).collect(),
            hits: (0..STEPS).map(|step| asked(pick(step, size))).collect(),
            misses: (0..STEPS).map(|step| asked(size + pick(step, size.min(STEPS)))).collect(),
            victims: shuffled.into_iter().take(STEPS).map(&asked).collect(),
        }
    }
}
