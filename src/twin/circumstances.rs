//! What a trace shows of a map's past, whatever its hashes were.
//!
//! Under Go's own randomness no twin can say where the keys lie. Lengths and operations still tell how large the
//! map has grown, and whether it has had the insertions that a same-size growth takes. Each figure here errs on the
//! side of "it may have happened", so a bug that they rule out cannot be the cause of anything.

use super::Profile;
use super::go_type::in_slot;
use crate::case::{Action, Answer, Program, Step, Trace, ValueKind, limits};
use crate::map::storage::WIDTH;

/// Counts of what has happened to a map.
#[derive(Clone, Copy, Default)]
pub struct Events {
    pub writes: u32,
    pub insertions: u32,
    pub clears: u32,
    pub emptyings: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Past {
    len: usize,
    /// The greatest and the least that B can be. They differ because a same-size growth puts off a doubling.
    pub b: u8,
    least_b: u8,
    /// The entries that may have gone into the present array. Each overflow bucket takes eight more.
    placed: usize,
    /// The most that there can have been.
    pub same_size_growths: u32,
    pub events: Events,
    /// It is a clone, or the source of one.
    pub cloned: bool,
    /// It is a clone of a map that may have been past its load limit, or that has ever grown.
    pub from_overloaded: bool,
    pub from_grown: bool,
}

/// The least B for `len` entries, at `load` entries for two buckets.
fn b_for(len: usize, load: usize) -> u8 {
    (0..).find(|&b| len <= WIDTH || len <= load * ((1 << b) / 2)).expect("some size fits")
}

impl Past {
    fn sized_for(len: usize, load: usize) -> Self {
        let b = b_for(len, load);
        Self { b, least_b: b, ..Self::default() }
    }

    fn insert(&mut self, load: usize) {
        (self.events.insertions, self.placed) = (self.events.insertions + 1, self.placed + 1);
        if self.least_b > 0 && self.placed > WIDTH << self.least_b {
            (self.same_size_growths, self.placed) = (self.same_size_growths + 1, self.len);
        }
        if self.len > load << self.least_b >> 1 {
            // A growth ends within one write for each bucket.
            let delay = if self.same_size_growths > 0 { 1 << self.least_b } else { 0 };
            self.b = self.b.max(b_for(self.len, load));
            self.least_b = self.least_b.max(b_for(self.len - delay, load));
            self.placed = if delay == 0 { self.len } else { self.placed };
        }
    }
}

/// What is known at one answer.
pub struct Circumstances {
    pub map: Past,
    /// What has happened to the map since the iteration began; nothing, if the step is not part of one.
    pub during: Events,
    /// The key concerned is NaN.
    pub nan_key: bool,
    pub has_pointers: bool,
    pub big_values: bool,
    pub swiss: bool,
}

/// Reads a trace from its start.
pub struct Observer<'a> {
    profile: &'a Profile,
    program: &'a Program,
    trace: &'a Trace,
    read: usize,
    maps: [Past; limits::MAPS],
    /// The events of each iterator's map when it began.
    began: [Events; limits::ITERATORS],
}

impl<'a> Observer<'a> {
    pub fn new(profile: &'a Profile, program: &'a Program, trace: &'a Trace) -> Self {
        Self { profile, program, trace, read: 0, maps: [Past::default(); _], began: [Events::default(); _] }
    }

    /// The step of an answer. If the trace ends before it, this is the latest step that the subject can have been in.
    pub fn step_of(&self, answer: usize) -> usize {
        let next = || self.trace.answers.last().map_or(0, |last| last.step() + 1);
        self.trace.answers.get(answer).map_or_else(next, Answer::step)
    }

    /// The circumstances of an answer about `key`, if there is that answer. They must be asked for in order.
    pub fn at(&mut self, answer: usize, key: Option<u64>) -> Option<Circumstances> {
        let step = self.program.steps.get(self.trace.answers.get(answer)?.step())?;
        for answer in &self.trace.answers[self.read..answer] {
            self.read += 1;
            if let Some(step) = self.program.steps.get(answer.step()) {
                self.note(step, answer.len as usize);
            }
        }
        let map = if step.action == Action::Clone { self.clone_of(step) } else { self.maps[usize::from(step.map)] };
        let (now, then) =
            (map.events, if step.action == Action::Next { self.began[usize::from(step.iterator)] } else { map.events });
        Some(Circumstances {
            map,
            during: Events {
                writes: now.writes.wrapping_sub(then.writes),
                insertions: now.insertions.wrapping_sub(then.insertions),
                clears: now.clears.wrapping_sub(then.clears),
                emptyings: now.emptyings.wrapping_sub(then.emptyings),
            },
            nan_key: key.is_some_and(|key| self.program.key.identity(key).is_none()),
            has_pointers: in_slot(self.program).iter().any(|part| part.1),
            big_values: self.program.value == ValueKind::Big,
            swiss: self.profile.swiss,
        })
    }

    fn clone_of(&self, step: &Step) -> Past {
        let (source, load) = (self.maps[step.key as usize], self.profile.behaviour.load);
        // A Swiss clone may keep its source's tables. A classic one is sized for its entries, or as its source.
        let sized = if self.profile.swiss { source } else { Past::sized_for(source.len, load) };
        Past {
            len: source.len,
            least_b: sized.least_b.min(source.least_b),
            placed: source.len,
            cloned: true,
            from_overloaded: source.from_overloaded || b_for(source.len, load) > source.least_b,
            from_grown: source.from_grown || source.b > 0,
            ..sized
        }
    }

    fn note(&mut self, step: &Step, len: usize) {
        let (slot, load) = (usize::from(step.map), self.profile.behaviour.load);
        match step.action {
            Action::Make => self.maps[slot] = Past::sized_for(step.value as usize, load),
            Action::Clone => {
                self.maps[slot] = self.clone_of(step);
                self.maps[step.key as usize].cloned = true;
            }
            Action::Start => self.began[usize::from(step.iterator)] = self.maps[slot].events,
            action if action.assigns() || matches!(action, Action::Delete | Action::Clear) => {
                let map = &mut self.maps[slot];
                let before = std::mem::replace(&mut map.len, len);
                map.events.writes += 1;
                if action == Action::Clear && before > 0 {
                    (map.events.clears, map.placed) = (map.events.clears + 1, 0);
                }
                map.events.emptyings += u32::from(len == 0 && before > 0);
                if len > before {
                    map.insert(load);
                }
            }
            _ => {}
        }
    }
}
