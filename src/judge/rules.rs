//! Does a trace obey the language spec? This shares no code with the maps, and takes linear time.

use foldhash::HashMap;

use super::Rule;
use crate::case::{Action, Answer, Failure, Form, KeyKind, Outcome, Program, Step, Trace, limits};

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
        if index % READ_AHEAD == 0 {
            judge.read_ahead(program, &trace.answers[index..]);
        }
        let checked = match program.steps.get(answer.step()) {
            Some(step) => judge.check(step, answer),
            None => broken(Rule::Crash, None, None),
        };
        Some(Violation { answer: index, ..checked.err()? })
    });
    answers.chain(trace.failure.iter().filter(|_| trace.is_lost()).map(|failure| {
        let rule = if matches!(failure, Failure::Crash(_)) { Rule::Crash } else { Rule::Hang };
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
struct Expected {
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

impl Expected {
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

    fn take(&mut self, map: &Expected, kind: KeyKind, answer: &Answer, now: Time) -> Checked {
        let key = Some(answer.key);
        let place = match kind.identity(answer.key) {
            Some(identity) => map.by_key.get(&identity),
            None => map.nans.get(&answer.value).and_then(|places| {
                let (count, time) = self.nans_yielded.entry(answer.value).or_default();
                let earlier = if *time < self.began.max(map.cleared) { 0 } else { *count };
                (*count, *time) = (earlier + 1, now);
                // One too many: blame the oldest, which has been yielded.
                places.get(earlier).or(places.first())
            }),
        };
        let Some(&place) = place else { return broken(Rule::Removed, key, None) };
        let (place, entry) = (place as usize, &map.entries[place as usize]);
        if self.has_yielded(place, entry) {
            return broken(if entry.born < self.began { Rule::Twice } else { Rule::TwiceNew }, key, None);
        }
        if self.yielded.len() <= place {
            self.yielded.resize(map.entries.len(), 0);
        }
        self.yielded[place] = now;
        if entry.value == answer.value { Ok(()) } else { map.blame(entry, Rule::Stale, answer.key) }
    }

    fn end(&mut self, map: &Expected) -> Checked {
        if std::mem::replace(&mut self.ended, true) {
            return Ok(());
        }
        let is_missed = |&(place, entry): &(usize, &Entry)| entry.born < self.began && !self.has_yielded(place, entry);
        match map.entries.iter().enumerate().find(is_missed) {
            Some((_, entry)) => broken(Rule::Missed, Some(entry.key), Some(entry.value)),
            None => Ok(()),
        }
    }
}

struct Judge {
    kind: KeyKind,
    maps: Vec<Expected>,
    /// Whole loops come first, then the numbered iterators.
    iterations: Vec<Iteration>,
    now: Time,
    /// The step of the previous answer.
    step: usize,
}

/// Answers whose entries are fetched together, in a map too large for the processor's cache.
const READ_AHEAD: usize = 32;
const LARGE: usize = 1 << 14;

impl Judge {
    /// Only brings entries into the cache. Here the reads overlap, where judging would wait for each in turn.
    fn read_ahead(&self, program: &Program, answers: &[Answer]) {
        let map = program.steps.get(answers[0].step()).and_then(|step| self.maps.get(usize::from(step.map)));
        let Some(map) = map.filter(|map| map.len() > LARGE) else { return };
        for answer in answers.iter().take(READ_AHEAD) {
            let step = program.steps.get(answer.step()).filter(|step| step.action.has_key());
            let place = map.by_key.get(&step.map_or(answer.key, |step| step.key));
            std::hint::black_box(place.map(|&place| map.entries[place as usize].born));
        }
    }

    #[inline]
    fn check(&mut self, step: &Step, answer: &Answer) -> Checked {
        let slot = usize::from(step.map).min(limits::MAPS);
        if self.maps.len() <= slot {
            self.maps.resize_with(slot + 1, Expected::default);
        }
        let first = std::mem::replace(&mut self.step, answer.step()) != answer.step();
        let must_panic =
            self.maps[slot].nil && step.action.assigns() || self.kind.is_unhashable(step.key) && step.action.has_key();
        if must_panic != (answer.outcome() == Outcome::Panicked) {
            return broken(Rule::Panic, step.action.has_key().then_some(step.key), None);
        }
        let mut checked = if must_panic { Ok(()) } else { self.apply(slot, step, answer, first) };
        let map = &self.maps[slot];
        if checked.is_ok() && answer.len as usize != map.len() {
            checked = broken(Rule::Len, None, Some(map.len() as u64));
        }
        let audits_clone = || matches!(step.action, Action::Clone | Action::Audit) && map.cloned != 0;
        checked
            .map_err(|violation| if audits_clone() { Violation { rule: Rule::Clone, ..violation } } else { violation })
    }

    /// The meaning of each step.
    #[inline]
    fn apply(&mut self, slot: usize, step: &Step, answer: &Answer, first: bool) -> Checked {
        let (kind, now) = (self.kind, self.now);
        let map = &mut self.maps[slot];
        match (step.action, answer.outcome()) {
            (Action::Make, _) => *map = Expected { nil: step.key == Form::Nil as u64, ..Expected::default() },
            (Action::Set, _) => map.set(kind, step.key, now, |_| step.value),
            (Action::Delete, _) => map.delete(kind, step.key),
            (Action::Clear, _) => *map = Expected { nil: map.nil, cleared: now, ..Expected::default() },
            (Action::Clone, _) => {
                self.maps[step.key as usize].cloned = now;
                self.maps[slot] = self.maps[step.key as usize].clone();
            }
            (Action::Get | Action::Index, _) => return look_up(map, kind, step.key, answer),
            (Action::Audit, Outcome::Found | Outcome::Missing) => return look_up(map, kind, answer.key, answer),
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
                    iteration.take(map, kind, answer, now)
                } else {
                    iteration.end(map)
                };
            }
            (Action::Inspect | Action::Hash, _) => {}
            (update, _) => map.set(kind, step.key, now, |old| update.assigned(old, step.value)),
        }
        Ok(())
    }
}

fn look_up(map: &Expected, kind: KeyKind, key: u64, answer: &Answer) -> Checked {
    let entry =
        kind.identity(key).and_then(|identity| map.by_key.get(&identity)).map(|&place| &map.entries[place as usize]);
    let expected = entry.map(|entry| entry.value);
    let right = match answer.outcome() {
        Outcome::Found => expected == Some(answer.value),
        Outcome::Missing => expected.is_none(),
        _ => expected.unwrap_or(0) == answer.value,
    };
    if right {
        Ok(())
    } else {
        entry.map_or(broken(Rule::Lookup, Some(key), None), |entry| map.blame(entry, Rule::Lookup, key))
    }
}
