//! `ClassicMap` and `SwissMap` as library users get them: the public API, under real randomness.

use std::hash::BuildHasher;

use super::{Access, Declaration, Mode, Pace, Subject};
use crate::Result;
use crate::case::{
    Abilities, Action, Answer, Form, KeyKind, Outcome, Panic, Primitives, Program, Reply, Step, Trace, grown, interpret,
};
use crate::map::inspect::Sink;
use crate::map::table::Table;
use crate::map::{Classic, Cursor, Entry, Family, GoState, Map, Swiss};
use crate::twin::Key;

/// The default map of one family.
#[derive(Clone)]
pub struct Library {
    swiss: bool,
    declaration: Declaration,
}

impl Library {
    pub fn new(swiss: bool) -> Self {
        let name = if swiss { "SwissMap" } else { "ClassicMap" };
        let abilities = Abilities { nil: false, slots: false, ..Abilities::ALL };
        Self {
            swiss,
            declaration: Declaration { access: Access::Structures, ..Declaration::new(name.into(), abilities) },
        }
    }
}

impl Subject for Library {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn sibling(&self, _: Mode) -> Box<dyn Subject> {
        Box::new(self.clone())
    }

    fn receive(&mut self, programs: &[&Program], _: Pace) -> Result<Vec<Trace>> {
        Ok(programs.iter().copied().map(if self.swiss { Maps::<Swiss>::run } else { Maps::<Classic>::run }).collect())
    }
}

struct Maps<F: Family> {
    kind: KeyKind,
    detail: bool,
    maps: Vec<Option<Map<Key, u64, GoState, F>>>,
    cursors: Vec<Option<Cursor<F>>>,
}

impl<F: Family> Maps<F> {
    fn run(program: &Program) -> Trace {
        let mut trace = Trace::default();
        let mut maps = Self { kind: program.key, detail: program.detail, maps: Vec::new(), cursors: Vec::new() };
        interpret(&mut maps, &program.steps, 0, &mut trace);
        trace
    }

    fn map(&mut self, map: usize) -> &mut Map<Key, u64, GoState, F> {
        self.maps[map].as_mut().expect("a program makes a map before it uses it")
    }

    /// Rust has no unhashable keys, so Go's panic comes from here.
    fn key(&self, code: u64) -> Reply<Key> {
        if self.kind.is_unhashable(code) { Err(Panic) } else { Ok(Key::new(self.kind, code)) }
    }
}

impl<F: Family> Primitives for Maps<F> {
    fn make(&mut self, map: usize, _: Form, hint: usize) {
        *grown(&mut self.maps, map) = Some(Map::with_capacity(hint));
    }

    fn set(&mut self, map: usize, key: u64, value: u64) -> Reply<()> {
        let key = self.key(key)?;
        self.map(map).insert(key, value);
        Ok(())
    }

    fn update(&mut self, map: usize, key: u64, change: impl Fn(u64) -> u64) -> Reply<()> {
        let key = self.key(key)?;
        // Each of the two ways to change a value in place gets half of the operands.
        if change(0) % 2 == 1 || self.map(map).get_mut(&key).map(|value| *value = change(*value)).is_none() {
            let entry = self.map(map).entry(key);
            let new = change(if let Entry::Occupied(old) = &entry { *old.get() } else { 0 });
            *entry.or_default() = new;
        }
        Ok(())
    }

    fn get(&mut self, map: usize, key: u64) -> Reply<Option<u64>> {
        let key = self.key(key)?;
        Ok(self.map(map).get(&key).copied())
    }

    fn delete(&mut self, map: usize, key: u64) -> Reply<()> {
        let key = self.key(key)?;
        self.map(map).remove(&key);
        Ok(())
    }

    fn clear(&mut self, map: usize) {
        self.map(map).clear();
    }

    fn clone_map(&mut self, map: usize, source: usize) {
        let clone = self.map(source).clone();
        *grown(&mut self.maps, map) = Some(clone);
    }

    fn start(&mut self, map: usize, iterator: usize) {
        let cursor = self.map(map).cursor();
        *grown(&mut self.cursors, iterator) = Some(cursor);
    }

    fn next(&mut self, map: usize, iterator: usize) -> Option<(u64, u64)> {
        let both = self.cursors[iterator].as_mut().zip(self.maps[map].as_ref());
        both.and_then(|(cursor, map)| cursor.next(map)).map(|(key, &value)| (key.code, value))
    }

    fn len(&mut self, map: usize) -> usize {
        self.map(map).len()
    }

    fn leave_loop(&mut self) {
        self.cursors.truncate(crate::case::limits::ITERATORS);
    }

    fn inspect(&mut self, step: &Step, trace: &mut Trace) -> u64 {
        let key = Key::new(self.kind, step.key);
        let map = self.map(step.map.into());
        if step.action == Action::Hash {
            return map.hasher().hash_one(key);
        }
        if step.key != 0 {
            let mut words = Vec::new();
            map.table.dump(&mut words);
            trace.dumps.push(words);
        }
        0
    }

    fn observe(&mut self, step: &Step, answer: &mut Answer, trace: &mut Trace) {
        if self.detail {
            let stepped = step.action == Action::Start && answer.outcome() == Outcome::Yielded;
            let cursor = self.cursors.get(usize::from(step.iterator)).filter(|_| stepped);
            let cursor = cursor.and_then(|cursor| cursor.as_ref()?.0.as_ref());
            trace
                .states
                .extend(self.maps[usize::from(step.map)].as_ref().map(|map| map.table.state(cursor, &map.policy)));
        }
    }
}

impl Sink<Key, u64> for Vec<u64> {
    fn word(&mut self, word: u64) {
        self.push(word);
    }

    fn entry(&mut self, (key, value): &(Key, u64)) {
        self.extend([key.code, *value]);
    }
}
