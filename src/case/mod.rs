//! Cases: sequences of map operations, in text, in bytes, and expanded into single steps.

pub mod bytes;
mod file;
mod kind;
pub mod limits;
mod literal;
mod parse;
mod print;
mod program;

pub use file::{Loaded, corpus, load, load_all};
pub use kind::{Dynamic, KeyKind, Strings, ValueKind};
pub use parse::{ParseError, Source, parse};
pub use program::{Abilities, Action, Expander, Program, Step};

use crate::map::Bug;
use crate::map::random::expand;
use crate::toolchain::Release;

/// Which of Go's hash functions a case runs under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Hash {
    /// The hash of amd64 processors with AES instructions
    Aes,
    /// The hash that gives the same results on every machine
    Portable,
}

/// How a map is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    Hint,
    Literal,
    /// A map that does not escape, whose first bucket or group is on the stack.
    Stack,
    Nil,
}

impl Form {
    pub const ALL: [Self; 5] = [Self::Plain, Self::Hint, Self::Literal, Self::Stack, Self::Nil];
}

/// One line of a case. Keys and values are codes; see [`KeyKind`]. docs/cases.md describes each operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// The number is the size hint of [`Form::Hint`], and otherwise 0.
    Make(Form, u32),
    Set(u64, u64),
    Add(u64, u64),
    Get(u64),
    Index(u64),
    Del(u64),
    /// From a key number up to another.
    Fill(u32, u32),
    Unfill(u32, u32),
    Churn(u32),
    Nans(u32),
    Iter(u8),
    Next(u8, u32),
    Drain(u8),
    /// A real `for range`, left after so many entries.
    Range(Option<u32>),
    Clear,
    Clone,
    Swap,
}

impl Op {
    /// The names of the text form, in the order of the variants.
    pub const NAMES: [&str; 17] = [
        "make", "set", "add", "get", "index", "del", "fill", "unfill", "churn", "nans", "iter", "next", "drain",
        "range", "clear", "clone", "swap",
    ];

    /// The place of this operation in [`Op::NAMES`], which is also its opcode.
    pub fn number(self) -> usize {
        match self {
            Self::Make(..) => 0,
            Self::Set(..) => 1,
            Self::Add(..) => 2,
            Self::Get(_) => 3,
            Self::Index(_) => 4,
            Self::Del(_) => 5,
            Self::Fill(..) => 6,
            Self::Unfill(..) => 7,
            Self::Churn(_) => 8,
            Self::Nans(_) => 9,
            Self::Iter(_) => 10,
            Self::Next(..) => 11,
            Self::Drain(_) => 12,
            Self::Range(_) => 13,
            Self::Clear => 14,
            Self::Clone => 15,
            Self::Swap => 16,
        }
    }

    /// How many single steps the operation stands for.
    pub fn steps(self) -> usize {
        match self {
            Self::Fill(from, to) | Self::Unfill(from, to) => to.saturating_sub(from) as usize,
            Self::Churn(count) => 2 * count as usize,
            Self::Nans(count) => count as usize,
            _ => 1,
        }
    }

    /// How many entries the operation can add at most.
    pub fn growth(self) -> usize {
        match self {
            Self::Set(..) | Self::Add(..) | Self::Fill(..) | Self::Nans(_) => self.steps(),
            _ => 0,
        }
    }

    pub fn iterator(mut self) -> Option<u8> {
        self.iterator_mut().copied()
    }

    pub fn iterator_mut(&mut self) -> Option<&mut u8> {
        match self {
            Self::Iter(iterator) | Self::Next(iterator, _) | Self::Drain(iterator) => Some(iterator),
            _ => None,
        }
    }

    /// The operation's key and value, where it has them.
    pub fn codes_mut(&mut self) -> (Option<&mut u64>, Option<&mut u64>) {
        match self {
            Self::Set(key, value) | Self::Add(key, value) => (Some(key), Some(value)),
            Self::Get(key) | Self::Index(key) | Self::Del(key) => (Some(key), None),
            _ => (None, None),
        }
    }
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
#[derive(Clone, Debug, PartialEq)]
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
        let (strings, lines) = Default::default();
        Self {
            key,
            value,
            seed,
            go: None,
            model: None,
            hash: None,
            collide: 0,
            known: None,
            stats: false,
            strings,
            lines,
        }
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

    /// The code of key number `number`.
    #[inline]
    pub fn numbered_key(&self, number: u32) -> u64 {
        self.key.numbered(number, self.collide)
    }
}
