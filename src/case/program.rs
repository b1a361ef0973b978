//! A case expanded into single steps, which is all that a subject has to understand.

use std::ops::Range;

use bytemuck::NoUninit;

use super::{Action, Case, Form, Hash, KeyKind, Need, Op, Strings, ValueKind, limits};

/// One step, laid out as on the oracle's wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Step {
    pub action: Action,
    /// The slot of the map, below [`limits::MAPS`].
    pub map: u8,
    pub iterator: u8,
    /// The oracle collects garbage first.
    pub collects: bool,
    pub entropy: u32,
    pub key: u64,
    pub value: u64,
}

impl Step {
    pub fn new(action: Action, map: u8, key: u64, value: u64) -> Self {
        Self { action, map, iterator: 0, collects: false, entropy: 0, key, value }
    }
}

/// The operations that a subject has. The others are left out of its program, and counted as skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    pub clear: bool,
    /// Clear also works where keys can be NaN.
    pub clear_nan: bool,
    pub clone: bool,
    pub nil: bool,
    /// Iterators can be stepped, with other operations in between.
    pub iterators: bool,
    /// Numbers may have more than [`Abilities::NARROW_BITS`] bits.
    pub wide: bool,
    /// Strings need not be UTF-8.
    pub bytes: bool,
    /// Its slots are compared with the twin's, which shows what a map holds without an audit.
    pub slots: bool,
}

impl Abilities {
    pub const ALL: Self = Self {
        clear: true,
        clear_nan: true,
        clone: true,
        nil: true,
        iterators: true,
        wide: true,
        bytes: true,
        slots: true,
    };
    /// What a JavaScript number holds exactly.
    pub const NARROW_BITS: u32 = 53;

    fn represent(self, mut op: Op, case: &Case) -> bool {
        let fits = |code: Option<&mut u64>, number: bool, string: bool| match code {
            Some(code) if number => self.wide || *code >> Self::NARROW_BITS == 0,
            Some(code) if string => self.bytes || case.strings.with_text(*code, |text| str::from_utf8(text).is_ok()),
            _ => true,
        };
        let (key, value) = op.codes_mut();
        fits(key, case.key == KeyKind::U64, case.key == KeyKind::String)
            && fits(value, case.value == ValueKind::U64, case.value == ValueKind::String)
    }

    fn allow(self, op: Op, case: &Case) -> bool {
        match op.row().need {
            // A sum can be wider than its terms.
            Need::Numbers if !self.wide => false,
            Need::Clear => self.clear && (self.clear_nan || case.key.nan().is_none()),
            Need::Clone => self.clone,
            Need::Cursor => self.iterators,
            _ if op == Op::Make(Form::Nil, 0) => self.nil,
            _ => self.wide && self.bytes || self.represent(op, case),
        }
    }
}

/// The steps of a case, with what a subject needs to run them.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub key: KeyKind,
    pub value: ValueKind,
    pub seed: u64,
    pub hash: Hash,
    pub strings: Strings,
    pub steps: Vec<Step>,
    /// For each line of the case, the number of steps up to its end.
    pub line_ends: Vec<u32>,
    /// Lines that the subject has no operation for.
    pub skipped: usize,
    /// Subjects record every field of every answer, and not only a digest.
    pub detail: bool,
}

impl Program {
    pub fn new(case: &Case, abilities: Abilities) -> Self {
        let mut expander = Expander::new(case, abilities);
        for (index, line) in case.lines.iter().enumerate() {
            expander.push(case, line.op, case.entropy(index));
        }
        expander.finish(case);
        expander.program
    }

    /// The line that `step` comes from. The checks at the end belong to none.
    pub fn line_of(&self, step: usize) -> Option<usize> {
        Some(self.line_ends.partition_point(|&end| end as usize <= step)).filter(|&line| line < self.line_ends.len())
    }

    /// The same program with other steps.
    #[must_use]
    pub fn with_steps(&self, steps: Vec<Step>) -> Self {
        Self { steps, strings: self.strings.clone(), line_ends: Vec::new(), ..*self }
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    map: u8,
    /// The map has been cloned or is a clone. It may then share values with the other, which no slot shows.
    cloned: bool,
    /// The keys that `churn` slides over: those of the latest run of fills.
    window: (u32, u32),
}

/// Expands a case line by line, so that a generator can watch the twin in between.
pub struct Expander {
    pub program: Program,
    pub abilities: Abilities,
    current: Option<Slot>,
    other: Option<Slot>,
    /// The map of each iterator that has begun.
    iterators: [Option<u8>; limits::ITERATORS],
    /// Sets so far. No honest iteration yields more entries than this.
    sets: u64,
    next_checkpoint: usize,
}

/// Fresh values count up from here, above those that people write by hand.
const FIRST_FRESH_VALUE: u64 = 1000;

impl Expander {
    pub fn new(case: &Case, abilities: Abilities) -> Self {
        let program = Program {
            key: case.key,
            value: case.value,
            seed: case.seed,
            hash: case.hash.unwrap_or(Hash::Portable),
            strings: case.strings.clone(),
            steps: Vec::with_capacity(64),
            line_ends: Vec::with_capacity(32),
            skipped: 0,
            detail: false,
        };
        Self { program, abilities, current: None, other: None, iterators: [None; _], sets: 0, next_checkpoint: 128 }
    }

    /// The slot of the current map.
    pub fn current_map(&self) -> u8 {
        self.current.unwrap_or_default().map
    }

    /// The key numbers that `churn` slides over.
    pub fn window(&self) -> Range<u32> {
        let (from, to) = self.current.unwrap_or_default().window;
        from..to
    }

    /// Appends the steps of a new line.
    pub fn push(&mut self, case: &Case, op: Op, entropy: u32) {
        self.program.line_ends.push(0);
        self.extend(case, op, entropy);
    }

    /// Appends steps to the last line. `fill 0 2` extended by `fill 2 3` has the steps of `fill 0 3`.
    pub fn extend(&mut self, case: &Case, op: Op, entropy: u32) {
        if self.current.is_none() && !(matches!(op, Op::Make(..)) && self.abilities.allow(op, case)) {
            self.expand(case, Op::Make(Form::Plain, 0), case.default_entropy(usize::MAX));
        }
        if self.abilities.allow(op, case) {
            self.expand(case, op, entropy);
        } else {
            self.program.skipped += 1;
        }
        *self.program.line_ends.last_mut().expect("a line to extend") = self.program.steps.len() as u32;
    }

    /// Appends the last checks.
    pub fn finish(&mut self, case: &Case) {
        if self.current.is_none() {
            self.expand(case, Op::Make(Form::Plain, 0), case.default_entropy(usize::MAX));
        }
        self.leave(self.other);
        self.leave(self.current);
    }

    fn emit(&mut self, step: Step, entropy: u32) {
        self.program.steps.push(Step { entropy, ..step });
        // Checkpoints grow ever rarer, so that their cost stays in proportion to the case.
        if self.program.steps.len() >= self.next_checkpoint {
            self.next_checkpoint *= 4;
            self.program.steps.push(Step::new(Action::Inspect, step.map, 0, 0));
        }
    }

    /// More entries than an honest iteration can yield, so that a broken one ends too.
    fn endless(&self) -> u64 {
        2 * self.sets + 16
    }

    /// Checks all that a map holds, before the case goes on without it.
    fn leave(&mut self, slot: Option<Slot>) {
        let Some(Slot { map, cloned, .. }) = slot else { return };
        if cloned || !self.abilities.slots {
            self.emit(Step::new(Action::Audit, map, 0, self.endless()), 0);
        }
        self.program.steps.push(Step::new(Action::Inspect, map, 0, 0));
    }

    fn free_map(&self) -> u8 {
        let slots = [self.current, self.other].map(|slot| slot.map(|slot| slot.map));
        let taken = self.iterators.iter().chain(&slots).flatten().fold(0_u128, |taken, map| taken | 1 << map);
        taken.trailing_ones() as u8
    }

    fn set_fresh(&mut self, key: u64, entropy: u32) {
        let value = self.program.value.numbered(FIRST_FRESH_VALUE + self.sets);
        self.sets += 1;
        self.emit(Step::new(Action::Set, self.current_map(), key, value), entropy);
    }

    fn expand(&mut self, case: &Case, op: Op, entropy: u32) {
        let map = self.current_map();
        let mut window = self.window();
        // Within a bulk operation, entropy goes by key number, so that trimming one end leaves the rest as it was.
        let by_number = |number: u32| entropy ^ number.wrapping_mul(0x9e37_79b9);
        let delete = |number: u32| Step::new(Action::Delete, map, case.numbered_key(number), 0);
        match op {
            Op::Make(form, hint) => {
                self.leave(self.current);
                self.current = None;
                self.current = Some(Slot { map: self.free_map(), ..Slot::default() });
                return self.emit(Step::new(Action::Make, self.current_map(), form as u64, hint.into()), entropy);
            }
            Op::Keyed(action, key, value) => {
                self.sets += u64::from(action.assigns());
                self.emit(Step::new(action, map, key, value), entropy);
            }
            Op::Fill(from, to) => {
                (from..to).for_each(|number| self.set_fresh(case.numbered_key(number), by_number(number)));
                window = if from == window.end { window.start } else { from }..to;
            }
            Op::Unfill(from, to) => (from..to).for_each(|number| self.emit(delete(number), by_number(number))),
            Op::Churn(rounds) => {
                for _ in 0..rounds {
                    self.emit(delete(window.start), !by_number(window.start));
                    self.set_fresh(case.numbered_key(window.end), by_number(window.end));
                    window = window.start + 1..window.end + 1;
                }
            }
            Op::Nans(count) => {
                let nan = case.key.nan().expect("only keys with a NaN have this operation");
                (0..count).for_each(|number| self.set_fresh(nan, by_number(number)));
            }
            Op::Iter(iterator) => self.iterators[usize::from(iterator)] = None,
            Op::Next(iterator, count) => self.take(iterator, count.into(), entropy),
            Op::Drain(iterator) => self.take(iterator, u64::MAX, entropy),
            Op::Range(count) => {
                self.emit(
                    Step::new(Action::Range, map, 0, self.endless().min(count.map_or(u64::MAX, u64::from))),
                    entropy,
                );
            }
            Op::Clear => self.emit(Step::new(Action::Clear, map, 0, 0), entropy),
            Op::Clone => {
                self.leave(self.other);
                self.other = self.current.map(|source| Slot { cloned: true, ..source });
                self.current = self.other.map(|source| Slot { map: self.free_map(), ..source });
                self.emit(Step::new(Action::Clone, self.current_map(), map.into(), 0), entropy);
                self.program.steps.push(Step::new(Action::Inspect, self.current_map(), 0, 0));
            }
            Op::Swap if self.other.is_some() => return std::mem::swap(&mut self.current, &mut self.other),
            Op::Swap => {}
        }
        if let Some(current) = &mut self.current {
            current.window = (window.start, window.end);
        }
    }

    fn take(&mut self, iterator: u8, count: u64, entropy: u32) {
        let current = self.current_map();
        let began = &mut self.iterators[usize::from(iterator)];
        let action = if began.is_some() { Action::Next } else { Action::Start };
        let map = *began.get_or_insert(current);
        self.emit(Step { iterator, ..Step::new(action, map, 0, count.min(self.endless())) }, entropy);
    }
}
