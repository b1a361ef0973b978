//! The rules catch a wrong map of each kind, and accept every way of iterating that the spec allows.

use std::collections::{BTreeSet, HashMap};

use crate::case::tests::{case, recipe};
use crate::case::{Abilities, Failure, Form, KeyKind, Panic, Primitives, Program, Reply, Trace, interpret};
use crate::generate::{Recipe, generate};
use crate::judge::{Rule, rules};

/// Which of the entries that it has not yet yielded an iterator takes next.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Order {
    /// As JavaScript does, with every new entry.
    OldestFirst,
    NewestFirst,
    /// No entry that is younger than the iteration.
    Snapshot,
    /// Any, and it may stop once only new ones are left.
    Random,
}

#[derive(Clone, Copy)]
struct Entry {
    key: u64,
    value: u64,
    born: u64,
}

#[derive(Default)]
struct Iteration {
    began: u64,
    at_start: Vec<Entry>,
    yielded: BTreeSet<u64>,
    ended: bool,
}

/// Maps as plain lists, which break the rule `flaw` if there is one.
struct Lists {
    kind: KeyKind,
    order: Order,
    flaw: Option<Rule>,
    maps: HashMap<usize, Option<Vec<Entry>>>,
    iterations: HashMap<usize, Iteration>,
    clock: u64,
    rng: fastrand::Rng,
}

impl Lists {
    fn judge(program: &Program, order: Order, flaw: Option<Rule>) -> Option<Rule> {
        let (maps, iterations, rng) = (HashMap::new(), HashMap::new(), fastrand::Rng::with_seed(1));
        let mut lists = Self { kind: program.key, order, flaw, maps, iterations, clock: 0, rng };
        let mut trace = Trace::default();
        interpret(&mut lists, &program.steps, 0, &mut trace);
        trace.failure = match flaw {
            Some(Rule::Crash) => Some(Failure::Crash("no such key".into())),
            Some(Rule::Hang) => Some(Failure::Hang),
            _ => None,
        };
        rules::judge(program, &trace).map(|violation| violation.rule)
    }

    fn entries(&self, map: usize) -> &[Entry] {
        self.maps[&map].as_deref().unwrap_or_default()
    }

    fn place(&self, map: usize, key: u64) -> Reply<Option<usize>> {
        if self.kind.is_unhashable(key) {
            return Err(Panic);
        }
        let identity = self.kind.identity(key);
        Ok(self.entries(map).iter().position(|entry| identity.is_some() && self.kind.identity(entry.key) == identity))
    }
}

impl Primitives for Lists {
    fn make(&mut self, map: usize, form: Form, _: usize) {
        self.maps.insert(map, (form != Form::Nil).then(Vec::new));
    }

    fn set(&mut self, map: usize, key: u64, value: u64) -> Reply<()> {
        let place = self.place(map, key)?;
        self.clock += 1;
        match (self.maps.get_mut(&map).unwrap(), place) {
            (None, _) if self.flaw == Some(Rule::Panic) => {}
            (None, _) => return Err(Panic),
            (Some(_), Some(_)) if self.flaw == Some(Rule::Lookup) => {}
            (Some(entries), Some(place)) => entries[place].value = value,
            (Some(entries), None) => entries.push(Entry { key, value, born: self.clock }),
        }
        Ok(())
    }

    fn get(&mut self, map: usize, key: u64) -> Reply<Option<u64>> {
        Ok(self.place(map, key)?.map(|place| self.entries(map)[place].value))
    }

    fn delete(&mut self, map: usize, key: u64) -> Reply<()> {
        if let Some(place) = self.place(map, key)? {
            self.maps.get_mut(&map).unwrap().as_mut().unwrap().remove(place);
        }
        Ok(())
    }

    fn clear(&mut self, map: usize) {
        self.maps.get_mut(&map).unwrap().iter_mut().for_each(Vec::clear);
    }

    fn clone_map(&mut self, map: usize, source: usize) {
        let mut clone = self.maps[&source].clone();
        if self.flaw == Some(Rule::Clone) {
            clone.iter_mut().flatten().for_each(|entry| entry.value = 0);
        }
        self.maps.insert(map, clone);
    }

    fn start(&mut self, map: usize, iterator: usize) {
        let at_start = self.entries(map).to_vec();
        self.iterations.insert(iterator, Iteration { began: self.clock, at_start, ..Iteration::default() });
    }

    fn next(&mut self, map: usize, iterator: usize) -> Option<(u64, u64)> {
        let mut entries = self.entries(map).to_vec();
        let iteration = self.iterations.get_mut(&iterator).unwrap();
        let began = iteration.began;
        let is_old = |entry: &Entry| entry.born <= began;
        let live = |entry: &Entry| entries.iter().find(|other| other.born == entry.born).copied();
        match self.flaw {
            Some(Rule::Missed) => drop(entries.pop()),
            Some(Rule::Removed) => entries = iteration.at_start.iter().map(|old| live(old).unwrap_or(*old)).collect(),
            Some(Rule::Stale) => {
                entries = iteration.at_start.iter().filter(|old| live(old).is_some()).copied().collect()
            }
            _ => {}
        }
        entries.retain(|entry| !iteration.yielded.contains(&entry.born));
        iteration.ended |= self.order == Order::Random && !entries.iter().any(is_old) && self.rng.bool();
        let next = match self.order {
            _ if iteration.ended => None,
            Order::OldestFirst => entries.first().copied(),
            Order::NewestFirst => entries.last().copied(),
            Order::Snapshot => entries.into_iter().find(is_old),
            Order::Random => self.rng.choice(entries),
        };
        iteration.ended = next.is_none();
        let forgets = |entry: &Entry| self.flaw == Some(if is_old(entry) { Rule::Twice } else { Rule::TwiceNew });
        iteration.yielded.extend(next.filter(|entry| !forgets(entry)).map(|entry| entry.born));
        next.map(|entry| (entry.key, entry.value))
    }

    fn len(&mut self, map: usize) -> usize {
        self.entries(map).len().min(if self.flaw == Some(Rule::Len) { 8 } else { usize::MAX })
    }
}

fn programs() -> impl Iterator<Item = Program> {
    let recipe = Recipe { operations: Some(100), ..recipe("1.26") };
    (0..3000).map(move |index| generate(&recipe, index).program)
}

#[test]
fn each_rule_catches_its_wrong_map() {
    // These two belong to the other judges.
    for rule in <Rule as clap::ValueEnum>::value_variants()
        .iter()
        .copied()
        .filter(|rule| ![Rule::Lockstep, Rule::RandomStart].contains(rule))
    {
        assert!(
            programs().any(|program| Lists::judge(&program, Order::OldestFirst, Some(rule)) == Some(rule)),
            "{rule}"
        );
    }
}

#[test]
fn valid_maps_pass_however_they_iterate() {
    for program in programs() {
        for order in [Order::OldestFirst, Order::NewestFirst, Order::Snapshot, Order::Random] {
            assert_eq!(Lists::judge(&program, order, None), None, "{order:?} on {program:?}");
        }
    }
}

#[test]
fn nan_entries_with_one_value_are_counted() {
    let program = Program::new(&case("f64 u64", "set nan 1; set nan 1; set nan 1; range"), Abilities::ALL);
    for flaw in [None, Some(Rule::Missed), Some(Rule::Twice)] {
        assert_eq!(Lists::judge(&program, Order::OldestFirst, flaw), flaw);
    }
}

#[test]
fn a_map_whose_slots_cannot_be_read_is_audited_whenever_it_is_left() {
    for lines in ["set 1 1; set 1 2", "set 1 1; set 1 2; make"] {
        let program = Program::new(&case("u64 u64", lines), Abilities { slots: false, ..Abilities::ALL });
        // This flaw drops an overwrite, and no line looks at the key again.
        assert_eq!(Lists::judge(&program, Order::OldestFirst, Some(Rule::Lookup)), Some(Rule::Stale));
    }
}
