//! Does a trace obey the language spec? This shares no code with the maps, and takes linear time.

use foldhash::HashMap;

use super::Rule;
use crate::case::{Action, Form, KeyKind, Program, Step, limits};
use crate::subject::{Answer, Failure, Outcome, Trace};

/// Something wrong with a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: Rule,
    /// The same as `rule`, unless that is `clone`: then the rule that the answer would break in any other map.
    pub symptom: Rule,
    /// The index of the wrong answer; the number of answers if the subject failed to give one.
    pub answer: usize,
    /// The key concerned, if any.
    pub key: Option<u64>,
    /// The right value or length, if there is one.
    pub expected: Option<u64>,
}

/// The first thing wrong with a trace.
pub fn judge(program: &Program, trace: &Trace) -> Option<Violation> {
    violations(program, trace).next()
}

/// Everything wrong with a trace. Each answer is held against the right map, whatever came before, so a
/// later violation may only echo an earlier one.
pub fn violations(program: &Program, trace: &Trace) -> impl Iterator<Item = Violation> {
    let mut judge = Judge { kind: program.key, maps: Vec::new(), iterations: Vec::new(), now: 0, step: usize::MAX };
    let answers = trace.answers.iter().enumerate().filter_map(move |(index, answer)| {
        judge.now = index as u32 + 1;
        let checked = match program.steps.get(answer.step()) {
            Some(step) => judge.check(step, answer),
            None => broken(Rule::Crash, None, None),
        };
        Some(Violation { answer: index, ..checked.err()? })
    });
    answers.chain(trace.failure.iter().map(|failure| {
        let rule = if *failure == Failure::Hang { Rule::Hang } else { Rule::Crash };
        Violation { rule, symptom: rule, answer: trace.answers.len(), key: None, expected: None }
    }))
}

type Checked = Result<(), Violation>;

fn broken(rule: Rule, key: Option<u64>, expected: Option<u64>) -> Checked {
    Err(Violation { rule, symptom: rule, answer: 0, key, expected })
}

/// Times count answers, from 1.
type Time = u32;

#[derive(Clone, Copy)]
struct Entry {
    key: u64,
    value: u64,
    /// `DEAD` once it is deleted.
    born: Time,
    written: Time,
}

const DEAD: Time = Time::MAX;

/// What a map must hold.
#[derive(Clone, Default)]
struct Model {
    nil: bool,
    entries: Vec<Entry>,
    vacant: Vec<u32>,
    by_key: HashMap<u64, u32>,
    /// NaN entries by value, oldest first. Those with one value cannot be told apart.
    nans: HashMap<u64, Vec<u32>>,
    cleared: Time,
    /// When it last was a clone's source or result.
    cloned: Time,
}

impl Model {
    fn len(&self) -> usize {
        self.entries.len() - self.vacant.len()
    }

    fn set(&mut self, kind: KeyKind, key: u64, now: Time, update: impl FnOnce(u64) -> u64) {
        let free = self.vacant.last().copied().unwrap_or(self.entries.len() as u32);
        let place = kind.identity(key).map(|identity| *self.by_key.entry(identity).or_insert(free));
        if let Some(place) = place.filter(|&place| place != free) {
            let entry = &mut self.entries[place as usize];
            (entry.value, entry.written) = (update(entry.value), now);
            return;
        }
        let entry = Entry { key, value: update(0), born: now, written: now };
        match self.vacant.pop() {
            Some(free) => self.entries[free as usize] = entry,
            None => self.entries.push(entry),
        }
        if place.is_none() {
            self.nans.entry(entry.value).or_default().push(free);
        }
    }

    fn delete(&mut self, kind: KeyKind, key: u64) {
        if let Some(place) = kind.identity(key).and_then(|identity| self.by_key.remove(&identity)) {
            self.entries[place as usize].born = DEAD;
            self.vacant.push(place);
        }
    }

    /// A wrong value is the clone's fault if nothing has written the entry since.
    fn blame(&self, entry: &Entry, symptom: Rule, key: u64) -> Checked {
        let rule = if entry.written < self.cloned { Rule::Clone } else { symptom };
        Err(Violation { rule, symptom, answer: 0, key: Some(key), expected: Some(entry.value) })
    }
}

#[derive(Default)]
struct Iteration {
    began: Time,
    ended: bool,
    /// When each entry's place was last yielded. Times from before `began` or the entry's birth mean nothing.
    yielded: Vec<Time>,
    /// How many NaN entries of each value were yielded, and when the last was.
    nans_yielded: HashMap<u64, (usize, Time)>,
}

impl Iteration {
    fn has_yielded(&self, place: usize, entry: &Entry) -> bool {
        self.yielded.get(place).is_some_and(|&time| time >= self.began.max(entry.born))
    }

    fn take(&mut self, model: &Model, kind: KeyKind, answer: &Answer, now: Time) -> Checked {
        let key = Some(answer.key);
        let place = match kind.identity(answer.key) {
            Some(identity) => model.by_key.get(&identity),
            None => model.nans.get(&answer.value).and_then(|places| {
                let (count, time) = self.nans_yielded.entry(answer.value).or_default();
                let earlier = if *time < self.began.max(model.cleared) { 0 } else { *count };
                (*count, *time) = (earlier + 1, now);
                // One too many: blame the oldest, which has been yielded.
                places.get(earlier).or(places.first())
            }),
        };
        let Some(&place) = place else { return broken(Rule::Removed, key, None) };
        let (place, entry) = (place as usize, &model.entries[place as usize]);
        if self.has_yielded(place, entry) {
            return broken(if entry.born < self.began { Rule::Twice } else { Rule::TwiceNew }, key, None);
        }
        if self.yielded.len() <= place {
            self.yielded.resize(model.entries.len(), 0);
        }
        self.yielded[place] = now;
        if entry.value == answer.value { Ok(()) } else { model.blame(entry, Rule::Stale, answer.key) }
    }

    fn end(&mut self, model: &Model) -> Checked {
        if std::mem::replace(&mut self.ended, true) {
            return Ok(());
        }
        let is_missed = |&(place, entry): &(usize, &Entry)| entry.born < self.began && !self.has_yielded(place, entry);
        match model.entries.iter().enumerate().find(is_missed) {
            Some((_, entry)) => broken(Rule::Missed, Some(entry.key), Some(entry.value)),
            None => Ok(()),
        }
    }
}

struct Judge {
    kind: KeyKind,
    maps: Vec<Model>,
    /// Whole loops come first, then the numbered iterators.
    iterations: Vec<Iteration>,
    now: Time,
    /// The step of the previous answer.
    step: usize,
}

impl Judge {
    #[inline]
    fn check(&mut self, step: &Step, answer: &Answer) -> Checked {
        let map = usize::from(step.map).min(limits::MAPS);
        if self.maps.len() <= map {
            self.maps.resize_with(map + 1, Model::default);
        }
        let first = std::mem::replace(&mut self.step, answer.step()) != answer.step();
        let writes = matches!(step.action, Action::Set | Action::Add);
        let has_key = writes || matches!(step.action, Action::Get | Action::Index | Action::Delete);
        let must_panic = writes && self.maps[map].nil || has_key && self.kind.is_unhashable(step.key);
        if must_panic != (answer.outcome() == Outcome::Panicked) {
            return broken(Rule::Panic, has_key.then_some(step.key), None);
        }
        let mut checked = if must_panic { Ok(()) } else { self.apply(map, step, answer, first) };
        let len = self.maps[map].len();
        if checked.is_ok() && answer.len as usize != len {
            checked = broken(Rule::Len, None, Some(len as u64));
        }
        let audits_clone = matches!(step.action, Action::Clone | Action::Audit);
        checked.map_err(|violation| if audits_clone { Violation { rule: Rule::Clone, ..violation } } else { violation })
    }

    #[inline]
    fn apply(&mut self, map: usize, step: &Step, answer: &Answer, first: bool) -> Checked {
        let (kind, now) = (self.kind, self.now);
        let model = &mut self.maps[map];
        match (step.action, answer.outcome()) {
            (Action::Make, _) => *model = Model { nil: step.key == Form::Nil as u64, ..Model::default() },
            (Action::Set, _) => model.set(kind, step.key, now, |_| step.value),
            (Action::Add, _) => model.set(kind, step.key, now, |old| old.wrapping_add(step.value)),
            (Action::Delete, _) => model.delete(kind, step.key),
            (Action::Clear, _) => *model = Model { nil: model.nil, cleared: now, ..Model::default() },
            (Action::Clone, _) => {
                self.maps[step.key as usize].cloned = now;
                self.maps[map] = self.maps[step.key as usize].clone();
            }
            (Action::Get | Action::Index, _) => return look_up(model, kind, step.key, answer),
            (Action::Audit, Outcome::Found | Outcome::Missing) => return look_up(model, kind, answer.key, answer),
            (Action::Start | Action::Next | Action::Range | Action::Audit, outcome) => {
                let stepped = matches!(step.action, Action::Start | Action::Next);
                let index = if stepped { usize::from(step.iterator) + 1 } else { 0 };
                if self.iterations.len() <= index {
                    self.iterations.resize_with(index + 1, Iteration::default);
                }
                let iteration = &mut self.iterations[index];
                if first && step.action != Action::Next {
                    (iteration.began, iteration.ended) = (now, false);
                }
                return if outcome == Outcome::Yielded {
                    iteration.take(model, kind, answer, now)
                } else {
                    iteration.end(model)
                };
            }
            (Action::Inspect | Action::Hash, _) => {}
        }
        Ok(())
    }
}

fn look_up(model: &Model, kind: KeyKind, key: u64, answer: &Answer) -> Checked {
    let entry = kind
        .identity(key)
        .and_then(|identity| model.by_key.get(&identity))
        .map(|&place| &model.entries[place as usize]);
    let expected = entry.map(|entry| entry.value);
    let right = match answer.outcome() {
        Outcome::Found => expected == Some(answer.value),
        Outcome::Missing => expected.is_none(),
        _ => expected.unwrap_or(0) == answer.value,
    };
    if right {
        Ok(())
    } else {
        entry.map_or(broken(Rule::Lookup, Some(key), None), |entry| model.blame(entry, Rule::Lookup, key))
    }
}
