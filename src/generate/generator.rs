//! Writes a random case. Each has its own mix of moves, and the moves watch the twin to stop at thresholds
//! and linger in the states around them. No move knows of any bug.

use fastrand::Rng;

use super::run::{Run, RunBuilder};
use crate::case::{Abilities, Action, Dynamic, Form, KeyKind, Need, OPERATIONS, Op, ValueKind, bytes, limits};
use crate::twin::Vitals;

#[derive(Clone, Copy, PartialEq)]
enum Move {
    // Small moves, which also serve for lingering.
    Set,
    Update,
    Delete,
    LookUp,
    FillSome,
    ChurnSome,
    Nans,
    Begin,
    Step,
    Clear,
    Clone,
    // Larger ones.
    Stride,
    Weave,
    Drain,
    Range,
    FillToThreshold,
    ChurnToChange,
    UnfillSome,
    Empty,
    Refill,
    LookUpMany,
    Swap,
    Make,
}

/// Each move with its usual weight.
const MOVES: [(Move, u32); 23] = [
    (Move::Set, 6),
    (Move::Update, 2),
    (Move::Delete, 6),
    (Move::LookUp, 4),
    (Move::FillSome, 5),
    (Move::ChurnSome, 4),
    (Move::Nans, 3),
    (Move::Begin, 6),
    (Move::Step, 8),
    (Move::Clear, 2),
    (Move::Clone, 2),
    (Move::Stride, 3),
    (Move::Weave, 3),
    (Move::Drain, 2),
    (Move::Range, 3),
    (Move::FillToThreshold, 5),
    (Move::ChurnToChange, 5),
    (Move::UnfillSome, 2),
    (Move::Empty, 2),
    (Move::Refill, 3),
    (Move::LookUpMany, 1),
    (Move::Swap, 1),
    (Move::Make, 1),
];
const SMALL_MOVES: usize = 11;

pub(super) struct Generator {
    builder: RunBuilder,
    rng: Rng,
    /// Running sums of this case's weights.
    weights: [u32; MOVES.len()],
    /// Bulk moves add no entries past this.
    ceiling: usize,
    /// No move begins after so many single operations.
    budget: usize,
    /// The iterators that have an `iter` line, as bits.
    declared: u8,
    iterators: u8,
    /// Key numbers below this may lie outside the window.
    kept: u32,
}

impl Generator {
    pub fn new(builder: RunBuilder, mut rng: Rng, operations: Option<usize>) -> Self {
        // A focused case has few kinds of move, so that long chains of them come up.
        let focused = rng.u8(..4) == 0;
        let mut sum = 0;
        let weights = MOVES.map(|(this, weight)| {
            sum += match this {
                Move::Begin | Move::Step if focused => 2,
                Move::FillToThreshold | Move::ChurnToChange if focused => 4 * u32::from(rng.bool()),
                Move::Empty | Move::Clear if focused => 2 * u32::from(rng.u8(..3) == 0),
                _ if focused => 3 * u32::from(rng.u8(..7) == 0),
                _ => weight * [0, 0, 1, 1, 3][rng.usize(..5)] + u32::from(this == Move::Step),
            };
            sum
        });
        let ceiling = match rng.u32(if focused { 100 } else { 0 }..400) {
            0..40 => 8,
            40..100 => 14,
            100..280 => 27,
            280..335 => 53,
            335..375 => 110,
            375..385 => 450,
            385..399 => 1800,
            _ => 4000,
        };
        let ceiling = operations.map_or(ceiling, |operations| ceiling.min(operations / 3));
        let budget = operations.unwrap_or(if focused { 6000 } else { 600 } + 6 * ceiling);
        let iterators = rng.u8(1..=bytes::ITERATORS);
        Self { builder, rng, weights, ceiling, budget, declared: 0, iterators, kept: 4 }
    }

    /// Goes on with a case that has lines already.
    pub fn resume(builder: RunBuilder, rng: Rng) -> Self {
        let iterators = builder.case.lines.iter().filter_map(|line| line.op.iterator());
        let declared = iterators.fold(0, |declared, iterator| declared | 1 << (iterator % bytes::ITERATORS));
        let (len, done) = (builder.vitals.len, builder.operations());
        let new = Self::new(builder, rng, None);
        Self { declared, ceiling: new.ceiling.max(len), budget: new.budget + done, ..new }
    }

    /// Writes a whole case. A `giant` has half a million entries. With `to_budget`, it has no limit on its moves.
    pub fn write(mut self, giant: bool, to_budget: bool) -> Run {
        let mut moves = 4 << self.rng.u32(0..4);
        moves += self.rng.usize(..moves);
        if giant {
            (self.ceiling, self.budget) = (430_000, 1_000_000);
            self.push(Op::Fill(0, 390_000));
            [Move::FillToThreshold, Move::Begin, Move::FillSome, Move::FillSome]
                .into_iter()
                .for_each(|next| self.play(next));
            // Enough writes for the new array to get overflow buckets, which it counts by chance.
            self.push(Op::Churn(10_000));
        } else {
            self.open();
        }
        self.play_some(if to_budget { usize::MAX } else { moves });
        self.close().finish()
    }

    fn push(&mut self, op: Op) {
        self.builder.push(op);
    }

    /// Makes the map, and often gives it a few lasting keys and a load near a threshold.
    fn open(&mut self) {
        if self.rng.u8(..3) == 0 {
            self.play(Move::Make);
        }
        if self.ceiling > 8 && self.rng.u8(..3) != 0 {
            let lasting = self.rng.u32(1..=self.kept);
            self.push(Op::Fill(0, lasting));
            let value = self.value();
            self.push(Op::set(0, value));
            self.play(Move::Nans);
        }
        if self.ceiling >= 8 && self.rng.u8(..4) != 0 {
            let count = self.rng.usize(self.ceiling / 2..=self.ceiling * 3 / 4) as u32;
            self.push(Op::Fill(10, 10 + count));
            self.play(Move::FillToThreshold);
        }
        if self.rng.bool() {
            self.play(Move::Begin);
        }
    }

    pub fn play_some(&mut self, moves: usize) {
        for _ in 0..moves {
            if self.left() == 0 {
                break;
            }
            let before = self.builder.vitals;
            self.play_one_of(MOVES.len());
            if phase(&before) != phase(&self.builder.vitals) {
                self.linger();
            }
        }
    }

    /// Stays a while in a state that has just been reached.
    fn linger(&mut self) {
        if self.builder.vitals.len == 0 && self.rng.u8(..4) != 0 {
            return self.play(Move::Refill);
        }
        if self.builder.vitals.iterators > 0 && self.rng.u8(..3) == 0 {
            return self.play(Move::Weave);
        }
        for _ in 0..self.rng.u8(..4) {
            match self.rng.u8(..4) {
                0 => self.play(Move::Begin),
                1 => self.play(Move::Stride),
                _ => self.play_one_of(SMALL_MOVES),
            }
        }
    }

    /// Runs every iterator to its end, since only then can it have missed something.
    pub fn close(mut self) -> RunBuilder {
        for iterator in (0..self.iterators).filter(|iterator| self.declared >> iterator & 1 != 0) {
            self.builder.push(Op::Drain(iterator));
        }
        self.builder
    }

    pub fn into_builder(self) -> RunBuilder {
        self.builder
    }

    /// Single operations left. A map of chosen keys has none once a refill could bring it near its limit.
    fn left(&self) -> usize {
        let RunBuilder { case, vitals, .. } = &self.builder;
        let is_full =
            case.key == KeyKind::Chosen && vitals.len + self.builder.window().len() > limits::CHOSEN_ENTRIES / 2;
        if is_full { 0 } else { self.budget.saturating_sub(self.builder.operations()) }
    }

    fn stack_maps(&self) -> usize {
        self.builder
            .case
            .lines
            .iter()
            .filter(|line| line.op == Op::Make(Form::Stack, 0))
            .take(limits::STACK_MAPS)
            .count()
    }

    fn play_one_of(&mut self, count: usize) {
        let ticket = self.rng.u32(..self.weights[count - 1]);
        self.play(MOVES[self.weights.partition_point(|&sum| sum <= ticket)].0);
    }

    fn play(&mut self, chosen: Move) {
        let Vitals { len, room, tables, .. } = self.builder.vitals;
        let window = self.builder.window();
        let few = [1, 1, 1, 2, 2, 3, 4, 8][self.rng.usize(..8)];
        let some = self.rng.u32(1..=len.clamp(1, self.left().max(1)) as u32);
        let op = match chosen {
            Move::Update if self.builder.case.meets(Need::Numbers) && self.builder.abilities().wide => {
                // The operand picks the operator, so that a new one leaves the rest of a seed's cases as they were.
                let (key, operand) = (self.key(), self.value());
                let updates: Vec<_> = OPERATIONS.iter().filter(|row| row.update.is_some()).collect();
                (updates[(operand / 2) as usize % updates.len()].build)(key, operand)
            }
            Move::Set | Move::Update => Op::set(self.key(), self.value()),
            Move::Delete => Op::delete(self.key()),
            Move::LookUp => Op::Keyed(if self.rng.bool() { Action::Get } else { Action::Index }, self.key(), 0),
            Move::LookUpMany => return (0..some.min(24)).for_each(|_| self.play(Move::LookUp)),
            Move::FillSome => Op::Fill(window.end, window.end + few),
            Move::ChurnSome => Op::Churn(few),
            Move::Nans if self.builder.case.key.nan().is_none() => return,
            Move::Nans => Op::Nans(if self.rng.u8(..16) == 0 { some } else { few }),
            // Steps that the subject skips spend no budget, so a case of nothing else would never end.
            Move::Begin | Move::Step | Move::Stride | Move::Weave | Move::Drain
                if !self.builder.abilities().iterators =>
            {
                Op::Range((self.rng.u8(..4) != 0).then_some(few))
            }
            Move::Begin => Op::Next(self.iterator(true), few),
            Move::Step => Op::Next(self.iterator(false), few),
            Move::Stride => Op::Next(self.iterator(false), some),
            Move::Weave => {
                let iterator = self.iterator(false);
                for _ in 0..self.rng.u8(1..6) {
                    let count = self.rng.u32(1..=len.clamp(4, 400) as u32 / 4);
                    self.push(Op::Next(iterator, count));
                    self.play([Move::ChurnSome, Move::Set, Move::Delete][few as usize % 3]);
                }
                return;
            }
            Move::Drain => Op::Drain(self.iterator(false)),
            Move::Range => Op::Range((self.rng.u8(..4) == 0).then_some(some)),
            Move::Clear => Op::Clear,
            Move::Clone => Op::Clone,
            Move::Swap => Op::Swap,
            Move::FillToThreshold if len > self.ceiling => return,
            Move::FillToThreshold if tables > 1 => {
                let most = room.min(self.left()) as u32;
                return self
                    .builder
                    .push_until(Op::Fill(window.end, window.end + 1), most, |before, after| after.room >= before.room);
            }
            Move::FillToThreshold => {
                let count = (room + [0, 1, 1, 1, 2, 2][self.rng.usize(..6)]).saturating_sub(1).min(self.left());
                Op::Fill(window.end, window.end + count.max(1) as u32)
            }
            Move::ChurnToChange => return (0..[1, 1, 2, 3][self.rng.usize(..4)]).for_each(|_| self.churn_to_change()),
            Move::UnfillSome => {
                let from = self.rng.u32(window.start..=window.end);
                Op::Unfill(from, window.end.min(from + some))
            }
            Move::Empty => {
                if window.start > 0 {
                    self.push(Op::Unfill(0, self.kept));
                }
                Op::Unfill(window.start, window.end)
            }
            Move::Refill => Op::Fill(window.start, window.end),
            Move::Make => match Form::ALL[[0, 1, 1, 1, 1, 1, 2, 3, 3, 4][self.rng.usize(..10)]] {
                Form::Hint => Op::Make(Form::Hint, self.rng.u32(..=2 * self.ceiling.min(2000) as u32)),
                Form::Stack if self.stack_maps() == limits::STACK_MAPS => return,
                form => Op::Make(form, 0),
            },
        };
        self.push(op);
    }

    /// Churns until growth begins or ends, or tombstones go. That takes a load near the limit.
    fn churn_to_change(&mut self) {
        let (Vitals { len, room, .. }, window) = (self.builder.vitals, self.builder.window());
        let affordable = len > 12 && len < 500 && window.len() * 2 > len && self.left() > 8 * len;
        if affordable && room > 0 && room <= len && (!self.builder.vitals.growing || self.rng.bool()) {
            self.push(Op::Fill(window.end, window.end + room as u32));
        }
        let Vitals { len, room, growing, .. } = self.builder.vitals;
        let promising = growing || affordable && room * 8 < len;
        let most = if promising { 40 * len } else { len / 4 }.min(self.left() / 2).min(bytes::COUNT as usize - 2);
        let changed = |before: &Vitals, after: &Vitals| phase(before) != phase(after) || after.room > before.room + 1;
        self.builder.push_until(Op::Churn(1), most as u32, changed);
    }

    /// An iterator that has been declared, just now if `afresh`.
    fn iterator(&mut self, afresh: bool) -> u8 {
        let iterator = self.rng.u8(..self.iterators);
        if afresh || self.declared >> iterator & 1 == 0 {
            self.declared |= 1 << iterator;
            self.push(Op::Iter(iterator));
        }
        iterator
    }

    fn key(&mut self) -> u64 {
        let window = self.builder.window();
        let number = match self.rng.u8(..10) {
            0 => return self.odd_key(),
            1 | 2 if let Some(key) = self.builder.last_yield() => return key,
            1..=3 => self.rng.u32(..self.kept),
            4 => window.end + self.rng.u32(..4),
            _ => self.rng.u32(window.start..=window.end),
        };
        self.builder.case.numbered_key(number)
    }

    /// A key that has a code path of its own somewhere.
    fn odd_key(&mut self) -> u64 {
        let kind = self.builder.case.key;
        let float = [0.0, -0.0, f64::NAN, f64::INFINITY, 1.5][self.rng.usize(..5)];
        match (kind, self.rng.u8(..6)) {
            (_, 0) => 0,
            (KeyKind::Iface, 1) => Dynamic::Slice.code(),
            (KeyKind::Iface, 2) => Dynamic::String(self.string()).code(),
            (KeyKind::String, _) => self.string(),
            (KeyKind::U32 | KeyKind::Ptr | KeyKind::Struct, _) => self.rng.u32(..).into(),
            _ => kind.float(float).unwrap_or_else(|| self.number()),
        }
    }

    /// Any number that the subject can hold.
    fn number(&mut self) -> u64 {
        self.rng.u64(..) >> if self.builder.abilities().wide { 0 } else { u64::BITS - Abilities::NARROW_BITS }
    }

    /// An earlier string, or a new one with a length near a boundary of the hashes.
    fn string(&mut self) -> u64 {
        let any_bytes = self.builder.abilities().bytes;
        let strings = &mut self.builder.case.strings;
        if let Some(text) = self.rng.choice(strings.literals()).filter(|_| self.rng.bool()).cloned() {
            return strings.intern(&text);
        }
        let boundary = [2, 4, 8, 12, 16, 32, 48, 64, 96, 128, 256, self.rng.usize(1..400)][self.rng.usize(..12)];
        let mut text = vec![0; boundary - 1 + self.rng.usize(..3)];
        self.rng.fill(&mut text);
        if !any_bytes {
            text.iter_mut().for_each(|byte| *byte &= 0x7f);
            text.extend(["", "", "", "é", "世", "🦀"][self.rng.usize(..6)].bytes());
        }
        strings.intern(&text)
    }

    fn value(&mut self) -> u64 {
        match (self.builder.case.value, self.rng.u8(..16)) {
            (_, 0) => 0,
            (ValueKind::String, 1) => self.string(),
            (ValueKind::U64, 1) => self.number(),
            (kind, _) => kind.numbered(self.rng.u64(1..1000)),
        }
    }
}

/// The vitals whose change is worth lingering at.
fn phase(vitals: &Vitals) -> (bool, u32, usize, bool) {
    (vitals.growing, vitals.size, vitals.tables, vitals.len == 0)
}
