//! The words in which the twin and the oracle both describe a map.

use super::storage::{Control, Groups};

/// A header and one iterator, packed. Each family's `HEADER_FIELDS` and `CURSOR_FIELDS` name the bits.
pub type State = [u64; 6];

/// A named range of bits in a [`State`].
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub name: &'static str,
    word: usize,
    shift: u32,
    bits: u32,
}

impl Field {
    pub(crate) const fn new(name: &'static str, word: usize, shift: u32, bits: u32) -> Self {
        Self { name, word, shift, bits }
    }

    #[inline(always)]
    pub fn get(&self, state: &State) -> u64 {
        state[self.word] >> self.shift & u64::MAX >> (64 - self.bits)
    }

    /// Flips the bits of this field that are set in `value`. On a zero field, that stores it.
    #[inline(always)]
    pub fn flip(&self, state: &mut State, value: u64) {
        state[self.word] ^= (value & u64::MAX >> (64 - self.bits)) << self.shift;
    }
}

/// Stores `values` in the first of `fields`.
#[inline(always)]
pub fn pack<const N: usize>(state: &mut State, fields: &[Field; N], values: [u64; N]) {
    for index in 0..N {
        fields[index].flip(state, values[index]);
    }
}

/// Random draws taken by the operation. Both families keep it in the same place.
pub const DRAWS: Field = Field::new("draws", 2, 0, 32);

/// A dump record that starts a chain: a control word, then a key and a value for each full slot.
pub const GROUP: u64 = 1;
/// Like [`GROUP`], but it continues the chain.
pub const OVERFLOW: u64 = 2;
/// Ends an array or table: one word for each of the family's `PART_FIELDS`.
pub const PART: u64 = 3;

/// Receives a dump.
pub trait Sink<K, V> {
    fn word(&mut self, word: u64);
    fn entry(&mut self, entry: &(K, V));

    fn group<C: Control>(&mut self, record: u64, groups: &Groups<(K, V), C>, group: usize) {
        self.word(record);
        self.word(groups.ctrl(group).0);
        groups.group(group).for_each(|(_, entry)| self.entry(entry));
    }

    fn part(&mut self, fields: &[usize]) {
        self.word(PART);
        fields.iter().for_each(|&field| self.word(field as u64));
    }
}
