//! The operations of a case, each described once, in [`OPERATIONS`].
//!
//! The parser, the printer, the byte form and the totals all read that table. docs/adding-an-operation.md
//! lists the other places that a new operation needs.

use bytemuck::NoUninit;

/// One line of a case. Keys and values are codes; see [`super::KeyKind`]. docs/cases.md describes each operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// The number is the size hint of [`Form::Hint`], and otherwise 0.
    Make(Form, u32),
    /// One step on one key, such as `set` or `get`: the key, and the value or else 0.
    Keyed(Action, u64, u64),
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
    pub const NAMES: [&str; 5] = ["", "", "literal", "stack", "nil"];
}

/// What one step does. Its number is that of its operation's row, and `go-oracle/machine.go` has the same list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u8)]
pub enum Action {
    /// Puts a new map in the slot. `key` is the [`Form`] and `value` the size hint.
    Make = 0,
    Set = 1,
    Add = 2,
    /// `v, ok := m[key]`.
    Get = 3,
    /// `v := m[key]`.
    Index = 4,
    Delete = 5,
    /// Begins an iteration, and takes up to `value` entries.
    Start = 10,
    /// Takes up to `value` more.
    Next = 11,
    /// A whole loop over up to `value` entries.
    Range = 13,
    Clear = 14,
    /// Puts a clone of the map in slot `key` in the slot.
    Clone = 15,
    Sub = 17,
    // The rest have no row: the harness adds them to a case.
    /// A `Range` that also looks up each key.
    Audit = 128,
    /// Digests every slot, and dumps them too unless `key` is 0.
    Inspect = 129,
    /// The hash of `key` under the map's seed.
    Hash = 130,
}

/// What follows an operation's name. Each of these fits in two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    Nothing,
    /// A [`Form`] and a size hint.
    Form,
    Key,
    KeyValue,
    /// The first key number, and the end of the key numbers.
    KeyRange,
    Count,
    NewIterator,
    Iterator,
    /// An iterator and the entries to take.
    IteratorEntries,
    /// The entries to take, or 0 for all.
    Entries,
}

impl Operands {
    #[inline]
    pub fn has_key(self) -> bool {
        matches!(self, Self::Key | Self::KeyValue)
    }
}

/// What an operation needs of the case or of the subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Nothing,
    /// Values that are 64-bit numbers.
    Numbers,
    /// Keys that can be NaN.
    Floats,
    Clear,
    Clone,
    /// Iterations that can be paused.
    Cursor,
}

/// An assignment such as `m[k] += v`.
#[derive(Clone, Copy)]
pub struct Update {
    /// As Go spells it.
    pub operator: &'static str,
    /// The new value, from the old one and the operand.
    pub apply: fn(u64, u64) -> u64,
}

/// All that is known of one operation.
#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    pub operands: Operands,
    pub need: Need,
    pub update: Option<Update>,
    /// The operation with these operands. It is the inverse of [`Op::parts`].
    pub build: fn(u64, u64) -> Op,
}

const fn row(name: &'static str, operands: Operands, need: Need, build: fn(u64, u64) -> Op) -> Row {
    Row { name, operands, need, update: None, build }
}

const fn update(
    name: &'static str,
    operator: &'static str,
    apply: fn(u64, u64) -> u64,
    build: fn(u64, u64) -> Op,
) -> Row {
    Row { update: Some(Update { operator, apply }), ..row(name, Operands::KeyValue, Need::Numbers, build) }
}

/// A row's number is its code in the byte form, so new rows go at the end.
pub const OPERATIONS: &[Row] = &[
    row("make", Operands::Form, Need::Nothing, |form, hint| Op::Make(Form::ALL[form as usize], hint as u32)),
    row("set", Operands::KeyValue, Need::Nothing, Op::set),
    update("add", "+=", u64::wrapping_add, |key, value| Op::Keyed(Action::Add, key, value)),
    row("get", Operands::Key, Need::Nothing, |key, _| Op::Keyed(Action::Get, key, 0)),
    row("index", Operands::Key, Need::Nothing, |key, _| Op::Keyed(Action::Index, key, 0)),
    row("del", Operands::Key, Need::Nothing, |key, _| Op::delete(key)),
    row("fill", Operands::KeyRange, Need::Nothing, |from, to| Op::Fill(from as u32, to as u32)),
    row("unfill", Operands::KeyRange, Need::Nothing, |from, to| Op::Unfill(from as u32, to as u32)),
    row("churn", Operands::Count, Need::Nothing, |rounds, _| Op::Churn(rounds as u32)),
    row("nans", Operands::Count, Need::Floats, |count, _| Op::Nans(count as u32)),
    row("iter", Operands::NewIterator, Need::Nothing, |iterator, _| Op::Iter(iterator as u8)),
    row("next", Operands::IteratorEntries, Need::Cursor, |iterator, count| Op::Next(iterator as u8, count as u32)),
    row("drain", Operands::Iterator, Need::Cursor, |iterator, _| Op::Drain(iterator as u8)),
    row("range", Operands::Entries, Need::Nothing, |count, _| Op::Range((count > 0).then_some(count as u32))),
    row("clear", Operands::Nothing, Need::Clear, |_, _| Op::Clear),
    row("clone", Operands::Nothing, Need::Clone, |_, _| Op::Clone),
    row("swap", Operands::Nothing, Need::Nothing, |_, _| Op::Swap),
    update("sub", "-=", u64::wrapping_sub, |key, value| Op::Keyed(Action::Sub, key, value)),
];

impl Action {
    #[inline]
    pub fn row(self) -> Option<&'static Row> {
        OPERATIONS.get(self as usize)
    }

    #[inline]
    pub fn has_key(self) -> bool {
        self.row().is_some_and(|row| row.operands.has_key())
    }

    /// Whether it stores a value under its key.
    #[inline]
    pub fn assigns(self) -> bool {
        self.row().is_some_and(|row| row.operands == Operands::KeyValue)
    }

    /// The value that an assignment leaves, where the map held `old`.
    #[inline]
    pub fn assigned(self, old: u64, operand: u64) -> u64 {
        self.row().and_then(|row| row.update).map_or(operand, |update| (update.apply)(old, operand))
    }
}

impl Op {
    pub fn set(key: u64, value: u64) -> Self {
        Self::Keyed(Action::Set, key, value)
    }

    pub fn delete(key: u64) -> Self {
        Self::Keyed(Action::Delete, key, 0)
    }

    /// The number of its row, and its operands.
    #[inline]
    pub fn parts(self) -> (u8, u64, u64) {
        match self {
            Self::Make(form, hint) => (0, form as u64, hint.into()),
            Self::Keyed(action, key, value) => (action as u8, key, value),
            Self::Fill(from, to) => (6, from.into(), to.into()),
            Self::Unfill(from, to) => (7, from.into(), to.into()),
            Self::Churn(rounds) => (8, rounds.into(), 0),
            Self::Nans(count) => (9, count.into(), 0),
            Self::Iter(iterator) => (10, iterator.into(), 0),
            Self::Next(iterator, count) => (11, iterator.into(), count.into()),
            Self::Drain(iterator) => (12, iterator.into(), 0),
            Self::Range(count) => (13, count.unwrap_or(0).into(), 0),
            Self::Clear => (14, 0, 0),
            Self::Clone => (15, 0, 0),
            Self::Swap => (16, 0, 0),
        }
    }

    #[inline]
    pub fn row(self) -> &'static Row {
        &OPERATIONS[usize::from(self.parts().0)]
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
            Self::Keyed(action, ..) => action.assigns().into(),
            Self::Fill(..) | Self::Nans(_) => self.steps(),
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
            Self::Keyed(action, key, value) => (Some(key), action.assigns().then_some(value)),
            _ => (None, None),
        }
    }
}
