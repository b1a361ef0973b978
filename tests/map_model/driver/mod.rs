//! Reads bytes as calls on a map, makes each on std's map too, and panics if the two differ.

mod operations;
pub mod tracked;

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use gomap::map::{Classic, Family, Swiss};
use gomap::{Cursor, Map};
use tracked::{Call, FUSE, Key, LIVE_KEYS, LIVE_VALUES, Name, Owned, Spread, Value};

/// Runs `input` on both families. Returns how many panics in `Hash`, `Eq`, `Clone` and `Drop` they survived.
pub fn run(input: &[u8]) -> [usize; 4] {
    let (classic, swiss) = (run_family::<Classic>(input), run_family::<Swiss>(input));
    std::array::from_fn(|call| classic[call] + swiss[call])
}

fn run_family<F: Family>(input: &[u8]) -> [usize; 4] {
    let mut input = Input(input.iter());
    let mut driver = Driver::<F>::new(Spread::new(input.byte()));
    while input.0.len() != 0 && driver.budget > 0 {
        driver.step(&mut input);
    }
    (0..driver.cursors.len()).for_each(|index| driver.advance(index, usize::MAX));
    driver.compare_all();
    let survived = driver.survived;
    drop(driver);
    assert_eq!((LIVE_KEYS.get(), LIVE_VALUES.get()), (0, 0), "keys or values leaked");
    survived
}

struct Input<'a>(std::slice::Iter<'a, u8>);

impl Input<'_> {
    fn byte(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    /// Mostly small, and up to 2,047: enough to split a Swiss table.
    fn number(&mut self) -> u32 {
        match u32::from(self.byte()) {
            small @ ..224 => small % 28,
            large => (large % 8) << 8 | u32::from(self.byte()),
        }
    }
}

/// What the model knows of an entry.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Record {
    stamp: u32,
    value: u32,
}

fn record((key, value): (&Key, &Value)) -> (u32, Record) {
    (key.name.0, Record { stamp: key.stamp.get(), value: value.get() })
}

/// What a panic in the present operation may leave different from the model.
#[derive(Clone, Copy, PartialEq)]
enum AtRisk {
    Nothing,
    Name(u32),
    /// Any entry may be gone, but none may be new or changed.
    Losses,
}

struct Tour<F: Family> {
    cursor: Cursor<F>,
    /// Entries with earlier stamps must be yielded unless they are removed.
    began: u32,
    yielded: HashSet<u32>,
}

struct Driver<F: Family> {
    map: Map<Key, Value, Spread, F>,
    model: HashMap<u32, Record>,
    cursors: [Option<Tour<F>>; 3],
    /// Cursors that are never advanced and outlive the map, as leaked ones do.
    abandoned: Vec<Cursor<F>>,
    clock: u32,
    at_risk: AtRisk,
    survived: [usize; 4],
    /// Entries that operations may still touch, which bounds the time for one input.
    budget: isize,
}

impl<F: Family> Driver<F> {
    fn new(hasher: Spread) -> Self {
        Self {
            budget: if hasher.is_slow() { 1500 } else { 15_000 },
            map: Map::with_hasher(hasher),
            model: HashMap::new(),
            cursors: [None, None, None],
            abandoned: Vec::new(),
            clock: 0,
            at_risk: AtRisk::Nothing,
            survived: [0; 4],
        }
    }

    /// A key and a value, both stamped with a new time, and how the model would record them.
    fn fresh(&mut self, name: u32) -> (Key, Value, Record) {
        self.clock += 1;
        self.at_risk = AtRisk::Name(name);
        let key = Key { name: Name(name), stamp: Owned::new(self.clock) };
        (key, Value::new(self.clock), Record { stamp: self.clock, value: self.clock })
    }

    fn step(&mut self, input: &mut Input<'_>) {
        let opcode = input.byte();
        if opcode >= 192 {
            FUSE.set(Some((Call::ALL[usize::from(input.byte() % 4)], input.number() / 3)));
        }
        self.at_risk = AtRisk::Nothing;
        self.budget -= 1;
        let outcome = catch_unwind(AssertUnwindSafe(|| self.operate(opcode % 64, input)));
        FUSE.set(None);
        if let Err(payload) = outcome {
            let call = payload.downcast::<Call>().unwrap_or_else(|failure| resume_unwind(failure));
            self.survived[*call as usize] += 1;
            self.recover(*call);
        }
        assert_eq!((self.map.len(), self.map.is_empty()), (self.model.len(), self.model.is_empty()));
        assert_eq!(LIVE_VALUES.get(), self.model.len(), "a value leaked or was dropped early");
    }

    /// Checks that a panic did no more harm than it may, and brings the model up to date.
    fn recover(&mut self, call: Call) {
        let mut actual: HashMap<u32, Record> = self.map.iter().map(record).collect();
        std::mem::swap(&mut self.model, &mut actual);
        let expected = actual;
        for name in expected.keys().chain(self.model.keys()) {
            let excused = match self.at_risk {
                AtRisk::Nothing => false,
                AtRisk::Name(risked) => risked == *name && call == Call::Drop,
                AtRisk::Losses => !self.model.contains_key(name),
            };
            assert!(excused || expected.get(name) == self.model.get(name), "a panic changed entry {name}");
        }
        self.compare_all();
    }

    fn compare_all(&mut self) {
        self.budget -= self.model.len() as isize;
        assert_holds(&self.map, &self.model);
    }

    fn advance(&mut self, index: usize, steps: usize) {
        // A panic may cost a cursor the entry that it was about to yield, so that ends its tour.
        let Some(mut tour) = self.cursors[index].take() else { return };
        for _ in 0..steps {
            self.budget -= 1;
            let Some((name, found)) = tour.cursor.next(&self.map).map(record) else {
                let mut due = self.model.values().filter(|entry| entry.stamp <= tour.began);
                assert!(due.all(|entry| tour.yielded.contains(&entry.stamp)), "a cursor missed an entry");
                assert!(tour.cursor.next(&self.map).is_none());
                return;
            };
            assert_eq!(self.model.get(&name), Some(&found), "a cursor yielded a dead or stale entry");
            assert!(tour.yielded.insert(found.stamp), "a cursor yielded an entry twice");
        }
        self.cursors[index] = Some(tour);
    }
}

fn assert_holds<F: Family>(map: &Map<Key, Value, Spread, F>, model: &HashMap<u32, Record>) {
    assert_eq!(map.len(), model.len());
    assert!(map.capacity() >= map.len());
    assert_eq!(map.iter().map(record).collect::<HashMap<_, _>>(), *model);
    for (&name, &expected) in model {
        assert_eq!(map.get_key_value(&Name(name)).map(record), Some((name, expected)));
    }
}
