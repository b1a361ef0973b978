//! Turns a program into requests, none of which depends on a reply. They can then all be sent at once.

use foldhash::HashMap;

use crate::case::{Action, Program, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ask {
    /// With a size hint.
    Make(u64),
    /// With the codes of a key and a value.
    Set(u64, u64),
    Get(u64),
    Delete(u64),
    Clear,
    /// With the slot of the source.
    Clone(u64),
    /// With an iterator's number.
    Begin(usize),
    Next(usize),
    Stop(usize),
    /// Ends every case. Its reply is unlike any other, which shows whether replies and requests still pair up.
    Reset,
}

/// One line of the protocol, and the case and step that it serves.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub case: usize,
    pub step: usize,
    pub map: u8,
    pub ask: Ask,
}

/// What a map should hold, as far as it decides the requests.
#[derive(Clone, Default)]
struct Contents {
    values: HashMap<u64, u64>,
    nans: u64,
    births: u64,
}

#[derive(Clone, Copy, Default)]
struct Iteration {
    len_at_start: u64,
    births_at_start: u64,
    asked: u64,
}

/// The requests for each of `programs` in turn.
pub fn script(programs: &[&Program]) -> Vec<Request> {
    let mut requests = Vec::with_capacity(programs.iter().map(|program| 2 * program.steps.len()).sum());
    // A program makes each map before it uses it, so these need no clearing in between.
    let mut maps = vec![Contents::default(); limits::MAPS];
    for (case, program) in programs.iter().enumerate() {
        append(case, program, &mut maps, &mut requests);
        requests.push(Request { case, step: program.steps.len().saturating_sub(1), map: 0, ask: Ask::Reset });
    }
    requests
}

fn append(case: usize, program: &Program, maps: &mut [Contents], requests: &mut Vec<Request>) {
    let mut iterations = [Iteration::default(); limits::ITERATORS + 1];
    for (index, step) in program.steps.iter().enumerate() {
        let mut ask = |ask| requests.push(Request { case, step: index, map: step.map, ask });
        let (key, identity, map) = (step.key, program.key.identity(step.key), &mut maps[usize::from(step.map)]);
        match step.action {
            Action::Make => {
                *map = Contents::default();
                ask(Ask::Make(step.value));
            }
            Action::Get | Action::Index => ask(Ask::Get(key)),
            Action::Delete => {
                identity.and_then(|identity| map.values.remove(&identity));
                ask(Ask::Delete(key));
            }
            Action::Clear => {
                *map = Contents { births: map.births, ..Contents::default() };
                ask(Ask::Clear);
            }
            Action::Clone => {
                maps[usize::from(step.map)] = maps[key as usize].clone();
                ask(Ask::Clone(key));
            }
            Action::Start | Action::Next | Action::Range | Action::Audit => {
                let whole = matches!(step.action, Action::Range | Action::Audit);
                let iterator = if whole { limits::ITERATORS } else { step.iterator.into() };
                let iteration = &mut iterations[iterator];
                if step.action != Action::Next {
                    let len_at_start = map.values.len() as u64 + map.nans;
                    *iteration = Iteration { len_at_start, births_at_start: map.births, asked: 0 };
                    ask(Ask::Begin(iterator));
                }
                // Past `honest` entries a rule is broken. A few more let one that repeats itself reach its end.
                let honest = iteration.len_at_start + map.births - iteration.births_at_start;
                let count = step.value.min((honest + honest / 8 + 3).saturating_sub(iteration.asked).max(1));
                iteration.asked += count;
                (0..count).for_each(|_| ask(Ask::Next(iterator)));
                if whole {
                    ask(Ask::Stop(iterator));
                }
                if step.action == Action::Audit {
                    let mut keys: Vec<u64> = map.values.keys().copied().collect();
                    keys.sort_unstable();
                    keys.into_iter().for_each(|key| ask(Ask::Get(key)));
                }
            }
            Action::Inspect | Action::Hash => {}
            // The protocol has only one assignment, so the others are sent as a `set` of their result.
            assignment => {
                let old = identity.and_then(|identity| map.values.get(&identity).copied());
                let value = assignment.assigned(old.unwrap_or(0), step.value);
                map.values.extend(identity.map(|identity| (identity, value)));
                map.nans += u64::from(identity.is_none());
                map.births += u64::from(old.is_none());
                ask(Ask::Set(key, value));
            }
        }
    }
}
