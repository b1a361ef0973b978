//! The library's tables, run step by step under the policy of one Go release.

use super::Profile;
use super::go_type::{GoType, Key};
use crate::case::{
    Action, Answer, Form, KeyKind, Outcome, Panic, Primitives, Program, Reply, Step, Trace, ValueKind, absorb, digest,
    grown, interpret,
};
use crate::map::inspect::{DRAWS, Sink};
use crate::map::policy::{Hashes, Policy};
use crate::map::storage::WIDTH;
use crate::map::table::{Probe, Table};
use crate::map::watch::Copier;
use crate::map::{Bug, Classic, Family, Swiss};

impl Profile {
    /// Runs a whole program on a new twin.
    pub fn trace(&self, program: &Program) -> Trace {
        let mut twin = Twin::new(self, program);
        twin.catch_up(program);
        twin.trace
    }
}

/// What a search can see of a map, to steer by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vitals {
    pub len: usize,
    /// New entries that fit before the load forces growth.
    pub room: usize,
    /// The base-2 logarithm of the buckets or groups: B, in a classic map.
    pub size: u32,
    /// Swiss tables; 1 in a classic map.
    pub tables: usize,
    /// A classic map is growing.
    pub growing: bool,
    pub same_size: bool,
    /// A classic map has overflow buckets, or a Swiss map tombstones.
    pub worn: bool,
    /// Iterations on this map that have begun and not ended.
    pub iterators: usize,
}

/// A twin part of the way through a program.
pub struct Twin {
    family: Either,
    pub trace: Trace,
    steps_done: usize,
}

enum Either {
    Classic(Box<Tables<Classic>>),
    Swiss(Box<Tables<Swiss>>),
}

impl Twin {
    pub fn new(profile: &Profile, program: &Program) -> Self {
        let family = if profile.swiss {
            Either::Swiss(Box::new(Tables::new(profile, program)))
        } else {
            Either::Classic(Box::new(Tables::new(profile, program)))
        };
        let trace = Trace { answers: Vec::with_capacity(2 * program.steps.len().max(64)), ..Trace::default() };
        Self { family, trace, steps_done: 0 }
    }

    /// Runs the steps that `program` has gained since the last call.
    pub fn catch_up(&mut self, program: &Program) {
        match &mut self.family {
            Either::Classic(tables) => tables.run(program, self.steps_done, &mut self.trace),
            Either::Swiss(tables) => tables.run(program, self.steps_done, &mut self.trace),
        }
        self.steps_done = program.steps.len();
    }

    pub fn vitals(&self, map: u8) -> Vitals {
        match &self.family {
            Either::Classic(tables) => tables.vitals(map.into()),
            Either::Swiss(tables) => tables.vitals(map.into()),
        }
    }
}

struct Tables<F: Family> {
    go: GoType,
    /// `None` is a nil map.
    maps: Vec<Option<F::Table<Key, u64>>>,
    /// Each live cursor with the slot of its map.
    cursors: Vec<Option<(usize, F::Cursor)>>,
    /// The cursor of a whole loop.
    looping: Option<(usize, F::Cursor)>,
    /// Values over 128 bytes live here, as on Go's heap, and the table holds their places.
    boxes: Option<Vec<u64>>,
    swiss: bool,
    detail: bool,
}

#[inline(always)]
fn unboxed(boxes: &Option<Vec<u64>>, stored: u64) -> u64 {
    boxes.as_ref().map_or(stored, |boxes| boxes[stored as usize])
}

#[inline(always)]
fn boxed(boxes: &mut Option<Vec<u64>>, value: u64) -> u64 {
    boxes.as_mut().map_or(value, |boxes| {
        boxes.push(value);
        boxes.len() as u64 - 1
    })
}

impl<F: Family> Tables<F> {
    fn new(profile: &Profile, program: &Program) -> Self {
        Self {
            go: GoType::new(profile, program),
            maps: Vec::new(),
            cursors: Vec::new(),
            looping: None,
            boxes: (program.value == ValueKind::Big).then(Vec::new),
            swiss: profile.swiss,
            detail: program.detail,
        }
    }

    fn run(&mut self, program: &Program, from: usize, trace: &mut Trace) {
        if self.go.strings.literals().len() != program.strings.literals().len() {
            self.go.strings = program.strings.clone();
        }
        interpret(self, &program.steps, from, trace);
    }

    /// The key, unless hashing it panics.
    #[inline(always)]
    fn key(&self, code: u64) -> Reply<Key> {
        if self.go.kind.is_unhashable(code) { Err(Panic) } else { Ok(Key::new(self.go.kind, code)) }
    }

    /// The key for a lookup or delete. To see if it panics, an old Go hashes it even for an empty map.
    #[inline(always)]
    fn sought_key(&self, map: usize, code: u64) -> Reply<Key> {
        let key = self.key(code)?;
        if self.go.kind == KeyKind::Iface
            && self.go.behaviour().hashes_when_empty
            && self.maps[map].as_ref().is_none_or(|table| table.len() == 0)
        {
            self.go.hash(&key, 0);
        }
        Ok(key)
    }

    #[inline(always)]
    fn assign(&mut self, map: usize, code: u64, update: impl FnOnce(u64) -> u64) -> Reply<()> {
        let key = self.key(code)?;
        let table = self.maps[map].as_mut().ok_or(Panic)?;
        match table.probe(&key, &self.go) {
            Probe::Vacant(at, tag) => drop(table.fill(at, tag, (key, boxed(&mut self.boxes, update(0))))),
            Probe::Found(at) => {
                let (stored_key, stored) = table.entry_mut(at);
                // Go stores the new key too, which shows when -0 replaces +0.
                *stored_key = key;
                let place = self.boxes.as_mut().map(|boxes| &mut boxes[*stored as usize]).unwrap_or(stored);
                *place = update(*place);
            }
        }
        Ok(())
    }

    fn cursor(&mut self, iterator: usize) -> &mut Option<(usize, F::Cursor)> {
        if iterator == crate::case::limits::ITERATORS { &mut self.looping } else { grown(&mut self.cursors, iterator) }
    }

    fn replace(&mut self, map: usize, table: Option<F::Table<Key, u64>>) {
        self.cursors.iter_mut().for_each(|cursor| drop(cursor.take_if(|(of, _)| *of == map)));
        *grown(&mut self.maps, map) = table;
    }

    fn vitals(&self, map: usize) -> Vitals {
        let Some(Some(table)) = self.maps.get(map) else { return Vitals::default() };
        let capacity = table.capacity(&self.go);
        let common = Vitals {
            len: table.len(),
            room: capacity - table.len(),
            tables: 1,
            iterators: self.cursors.iter().flatten().filter(|(of, _)| *of == map).count(),
            ..Vitals::default()
        };
        if self.swiss {
            let parts = (0..).map_while(|index| table.part(index));
            let (tables, groups) = parts.fold((0, 0), |(tables, groups), part| (tables + 1, groups + part.len()));
            return Vitals { size: groups.max(1).ilog2(), tables, worn: capacity < groups * (WIDTH - 1), ..common };
        }
        let state = table.state(None, &self.go);
        let [b, noverflow, flags, _, _, growing, ..] = crate::map::classic::inspect::HEADER_FIELDS;
        let [b, noverflow, flags, growing] =
            [b.get(&state), noverflow.get(&state), flags.get(&state), growing.get(&state)];
        Vitals { size: b as u32, growing: growing != 0, same_size: flags & 8 != 0, worn: noverflow != 0, ..common }
    }
}

impl<F: Family> Primitives for Tables<F> {
    fn make(&mut self, map: usize, form: Form, hint: usize) {
        let mut table = (form != Form::Nil).then(|| F::Table::make(hint, &self.go));
        if let (Some(table), Form::Stack) = (&mut table, form) {
            table.allocate_first(&self.go);
        }
        self.replace(map, table);
    }

    #[inline]
    fn set(&mut self, map: usize, key: u64, value: u64) -> Reply<()> {
        self.assign(map, key, |_| value)
    }

    fn update(&mut self, map: usize, key: u64, change: impl Fn(u64) -> u64) -> Reply<()> {
        self.assign(map, key, change)
    }

    #[inline]
    fn get(&mut self, map: usize, key: u64) -> Reply<Option<u64>> {
        let key = self.sought_key(map, key)?;
        let found = self.maps[map].as_ref().and_then(|table| table.find(&key, &self.go));
        Ok(found.map(|(_, entry)| unboxed(&self.boxes, entry.1)))
    }

    #[inline]
    fn delete(&mut self, map: usize, key: u64) -> Reply<()> {
        let key = self.sought_key(map, key)?;
        if let Some(table) = &mut self.maps[map] {
            table.remove(&key, &self.go);
        }
        Ok(())
    }

    fn clear(&mut self, map: usize) {
        if let Some(table) = &mut self.maps[map] {
            table.clear(&self.go);
        }
    }

    fn clone_map(&mut self, map: usize, source: usize) {
        let boxes = &mut self.boxes;
        let copy = |&(key, stored): &(Key, u64), reinserted: bool| {
            if !reinserted && self.go.has(Bug::CloneShares) {
                return (key, stored);
            }
            let value = unboxed(boxes, stored);
            (key, boxed(boxes, value))
        };
        let clone = self.maps[source].as_ref().map(|table| table.cloned(&self.go, copy));
        self.replace(map, clone);
    }

    fn start(&mut self, map: usize, iterator: usize) {
        let copier = Copier { zero_key: Some(Key::zero), ..Copier::cloning() };
        let cursor = self.maps[map].as_mut().and_then(|table| table.start(copier, &self.go));
        *self.cursor(iterator) = cursor.map(|cursor| (map, cursor));
    }

    #[inline]
    fn next(&mut self, map: usize, iterator: usize) -> Option<(u64, u64)> {
        let place = self.cursors.get_mut(iterator).unwrap_or(&mut self.looping);
        let (Some(table), Some((_, cursor))) = (&self.maps[map], &mut *place) else { return None };
        let entry = table.advance(cursor, &self.go).map(|(key, &stored)| (key.code, unboxed(&self.boxes, stored)));
        if entry.is_none() {
            *place = None;
        }
        entry
    }

    #[inline(always)]
    fn len(&mut self, map: usize) -> usize {
        self.maps[map].as_ref().map_or(0, Table::len)
    }

    #[inline(always)]
    fn begin_step(&mut self, entropy: u32) {
        self.go.generator.pin(entropy.into());
    }

    fn leave_loop(&mut self) {
        self.looping = None;
    }

    fn inspect(&mut self, step: &Step, trace: &mut Trace) -> u64 {
        let table = self.maps[usize::from(step.map)].as_ref();
        let mut dump = Dump { digest: 0, words: (step.key != 0).then(Vec::new), boxes: &self.boxes };
        if let Some(table) = table {
            table.dump(&mut dump);
        }
        trace.dumps.extend(dump.words);
        dump.digest
    }

    #[inline(always)]
    fn observe(&mut self, step: &Step, answer: &mut Answer, trace: &mut Trace) {
        let stepped = matches!(step.action, Action::Start | Action::Next) && answer.outcome() == Outcome::Yielded;
        let cursor = if stepped { self.cursors[usize::from(step.iterator)].as_ref() } else { None };
        let table = self.maps[usize::from(step.map)].as_ref();
        let mut state = table.map_or([0; _], |table| table.state(cursor.map(|(_, cursor)| cursor), &self.go));
        DRAWS.flip(&mut state, self.go.generator.draws().into());
        answer.state = digest(&state);
        if self.detail {
            trace.states.push(state);
        }
        if let Some(hazard) = self.go.hazard.get() {
            trace.hazard.get_or_insert((trace.answers.len(), hazard));
        }
    }
}

struct Dump<'a> {
    digest: u64,
    words: Option<Vec<u64>>,
    boxes: &'a Option<Vec<u64>>,
}

impl Sink<Key, u64> for Dump<'_> {
    #[inline(always)]
    fn word(&mut self, word: u64) {
        self.digest = absorb(self.digest, word);
        if let Some(words) = &mut self.words {
            words.push(word);
        }
    }

    #[inline(always)]
    fn entry(&mut self, (key, stored): &(Key, u64)) {
        self.word(key.code);
        self.word(unboxed(self.boxes, *stored));
    }
}
