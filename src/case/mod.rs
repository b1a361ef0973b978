//! The case language: operations on a map, in text and in bytes; the single steps that they stand for; and
//! the trace of what a subject answered. docs/glossary.md explains these words.

pub mod bytes;
mod interpret;
mod kind;
mod layout;
pub mod limits;
mod literal;
mod load;
mod operation;
mod parse;
mod print;
mod program;
mod release;
#[cfg(test)]
pub mod tests;
mod trace;

pub use interpret::{Panic, Primitives, Reply, grown, interpret};
pub use kind::{Dynamic, KeyKind, Strings, ValueKind};
pub use layout::{Fields, Group, Layout, Part};
pub use load::{Loaded, corpus, load, load_all};
pub use operation::{Action, Form, Need, OPERATIONS, Op, Operands};
pub use parse::{Source, parse};
pub use program::{Abilities, Expander, Program, Step};
pub use release::{Release, SERIES, Version};
pub use trace::{Answer, Buckets, Failure, Outcome, Trace, absorb, digest};

use crate::map::Bug;
use crate::map::random::expand;

/// Which of Go's hash functions a case runs under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Hash {
    /// The hash of amd64 processors with AES instructions
    Aes,
    /// The hash that gives the same results on every machine
    Portable,
}

/// An operation, and its entropy if that is spelled out with `@N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub op: Op,
    pub entropy: Option<u32>,
}

impl From<Op> for Line {
    fn from(op: Op) -> Self {
        Self { op, entropy: None }
    }
}

/// A map type, a seed, and the operations to run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    pub key: KeyKind,
    pub value: ValueKind,
    /// Decides the hash keys, and the entropy of lines that have none of their own.
    pub seed: u64,
    /// The release to replay on.
    pub go: Option<Release>,
    /// The release whose behaviour the twin takes.
    pub model: Option<Release>,
    pub hash: Option<Hash>,
    /// The hash bits that are zero in every numbered `chosen` key.
    pub collide: u64,
    /// The Go bug that the case shows.
    pub known: Option<Bug>,
    /// The map that the case leaves is also tested for a random start.
    pub stats: bool,
    pub strings: Strings,
    pub lines: Vec<Line>,
}

impl Case {
    pub fn new(key: KeyKind, value: ValueKind, seed: u64) -> Self {
        Self { key, value, seed, ..Self::default() }
    }

    /// The same header with other lines.
    #[must_use]
    pub fn with_lines(&self, lines: Vec<Line>) -> Self {
        Self { lines, strings: self.strings.clone(), ..*self }
    }

    /// How many single steps its lines stand for.
    pub fn steps(&self) -> usize {
        self.lines.iter().map(|line| line.op.steps()).sum()
    }

    /// The entropy that the seed gives the line at `index`. It is short, so that it reads well after `@`.
    pub fn default_entropy(&self, index: usize) -> u32 {
        (expand(!self.seed, index as u64) >> 48) as u32
    }

    pub fn entropy(&self, index: usize) -> u32 {
        self.lines[index].entropy.unwrap_or_else(|| self.default_entropy(index))
    }

    /// Spells out every line's entropy, so that lines can be moved or removed without changing the others.
    pub fn spell_out_entropy(&mut self) {
        for index in 0..self.lines.len() {
            self.lines[index].entropy = Some(self.entropy(index));
        }
    }

    /// Adds the `iter` line of each iterator that is used without one.
    pub fn declare_iterators(&mut self) {
        let mut declared = 0_u64;
        let mut index = 0;
        while let Some(line) = self.lines.get(index) {
            if let Some(iterator) = line.op.iterator() {
                if declared >> iterator & 1 == 0 && line.op != Op::Iter(iterator) {
                    self.lines.insert(index, Line { op: Op::Iter(iterator), entropy: Some(0) });
                }
                declared |= 1 << iterator;
            }
            index += 1;
        }
    }

    /// Whether the case's kinds have what `need` asks for.
    pub fn meets(&self, need: Need) -> bool {
        match need {
            Need::Numbers => self.value == ValueKind::U64,
            Need::Floats => self.key.nan().is_some(),
            _ => true,
        }
    }

    /// The code of key number `number`.
    #[inline]
    pub fn numbered_key(&self, number: u32) -> u64 {
        self.key.numbered(number, self.collide)
    }
}
