//! Walks one side's answers, and keeps each map's header and each live iterator.

use serde::Serialize;

use crate::case::{Action, Answer, Case, Fields, Layout, Op, Outcome, Trace, limits};
use crate::generate::Run;
use crate::map::inspect::State;
use crate::map::storage::WIDTH;

/// What one side had said by some moment.
pub struct Follower<'a> {
    run: &'a Run,
    trace: &'a Trace,
    answers_seen: usize,
    lines_seen: usize,
    /// The latest answer about each map.
    latest: [usize; limits::MAPS],
    live: [Option<Live>; limits::ITERATORS],
}

/// An iteration that has begun and not ended, as of its latest yield.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Live {
    iterator: u8,
    map: u8,
    yields: usize,
    entry: (u64, u64),
    state: State,
}

impl<'a> Follower<'a> {
    pub fn new(run: &'a Run, trace: &'a Trace) -> Self {
        Self { run, trace, answers_seen: 0, lines_seen: 0, latest: [0; _], live: [None; _] }
    }

    /// Moves on through answer `last` and the start of `line`.
    pub fn advance(&mut self, last: usize, line: usize) {
        while self.answers_seen <= last {
            let (index, answer) = (self.answers_seen, self.trace.answers[self.answers_seen]);
            let step = self.run.program.steps[answer.step()];
            self.latest[usize::from(step.map)] = index;
            if matches!(step.action, Action::Start | Action::Next) {
                self.declare(self.run.program.line_of(answer.step()).unwrap_or(line));
                let live = &mut self.live[usize::from(step.iterator)];
                *live = (answer.outcome() == Outcome::Yielded).then(|| Live {
                    iterator: step.iterator,
                    map: step.map,
                    yields: live.map_or(1, |live| live.yields + 1),
                    entry: (answer.key, answer.value),
                    state: self.trace.states[index],
                });
            }
            self.answers_seen += 1;
        }
        self.declare(line);
    }

    /// An `iter` line has no step, but it abandons the iteration of that name.
    fn declare(&mut self, through: usize) {
        for line in self.run.case.lines.iter().take(through + 1).skip(self.lines_seen) {
            if let Op::Iter(iterator) = line.op {
                self.live[usize::from(iterator)] = None;
            }
        }
        self.lines_seen = self.lines_seen.max(through + 1);
    }

    /// The latest answer about `map`, and the fields behind it.
    pub fn latest(&self, map: u8) -> (Answer, State) {
        let index = self.latest[usize::from(map)];
        (self.trace.answers[index], self.trace.states[index])
    }

    pub fn iterators(&self, map: u8) -> Vec<Live> {
        self.live.iter().flatten().filter(|live| live.map == map).copied().collect()
    }
}

/// A place in an iteration's path.
#[derive(Clone, Debug, Serialize)]
pub struct Spot {
    pub text: String,
    /// The part, and the bucket or group in it. `None` if the map no longer has an array of that size.
    pub place: Option<(usize, usize)>,
}

/// A live iterator in words.
#[derive(Clone, Debug, Serialize)]
pub struct Cursor {
    pub name: String,
    pub yields: usize,
    pub start: Spot,
    pub position: Spot,
    pub fields: Vec<(&'static str, String)>,
}

impl Live {
    pub fn describe(&self, layout: &Layout, header: &State, fields: Fields) -> Cursor {
        let get = |name: &str| fields.get(name, &self.state) as usize;
        let [start, position] = if fields.swiss {
            swiss_spots(&get, layout, fields.get("globalDepth", header) as usize, self.entry)
        } else {
            classic_spots(&get, layout)
        };
        let fields = fields
            .cursor
            .iter()
            .map(|field| (field.name.trim_start_matches("it."), super::scene::field_text(field, &self.state)));
        Cursor {
            name: Case::iterator_name(self.iterator),
            yields: self.yields,
            start,
            position,
            fields: fields.collect(),
        }
    }
}

fn classic_spots(get: &dyn Fn(&str) -> usize, layout: &Layout) -> [Spot; 2] {
    let buckets = 1 << get("it.B");
    let own = layout.parts.iter().position(|part| part.chains.len() == buckets);
    let spot = |part: Option<usize>, bucket: usize, slot: usize| Spot {
        text: match part {
            Some(0) => format!("bucket {bucket}, slot {slot}"),
            Some(_) => format!("old bucket {bucket}, slot {slot}"),
            None => format!("bucket {bucket}, slot {slot} of an array that the map has outgrown"),
        },
        place: part.map(|part| (part, bucket)),
    };
    // Both fields have already moved past the entry that was yielded.
    let (bucket, slot) =
        ((get("it.bucket") + buckets - 1) % buckets, (get("it.offset") + get("it.i") + WIDTH - 1) % WIDTH);
    let position = match layout.parts.get(1) {
        _ if get("it.checkBucket") == u32::MAX as usize => spot(own, bucket, slot),
        Some(old) if own == Some(0) => spot(Some(1), bucket % old.chains.len(), slot),
        _ => Spot { text: format!("slot {slot} of the outgrown bucket that fed bucket {bucket}"), place: None },
    };
    [spot(own, get("it.startBucket"), get("it.offset") % WIDTH), position]
}

fn swiss_spots(get: &dyn Fn(&str) -> usize, layout: &Layout, global_depth: usize, yielded: (u64, u64)) -> [Spot; 2] {
    let (began_small, depth) = (get("it.dirIdx") == u32::MAX as usize, get("it.globalDepth"));
    let spot = |entries_passed: usize, slots_passed: usize| {
        let slot = get("it.entryOffset").wrapping_add(slots_passed);
        if began_small {
            let small = layout.parts.first().is_some_and(|part| part.field("entries") == 0);
            let whose = if small { "the only group" } else { "a group that the map has outgrown" };
            return Spot { text: format!("slot {} of {whose}", slot % WIDTH), place: small.then_some((0, 0)) };
        }
        // The iterator catches up with a doubled directory only at its next turn.
        let entry =
            (get("it.dirOffset").wrapping_add(entries_passed) % (1 << depth)) << global_depth.saturating_sub(depth);
        let table = layout.parts.partition_point(|part| part.field("index") <= entry as u64).saturating_sub(1);
        let group = slot / WIDTH % layout.parts.get(table).map_or(1, |part| part.chains.len());
        Spot { text: format!("table {table}, group {group}, slot {}", slot % WIDTH), place: Some((table, group)) }
    };
    let position = spot(get("it.dirIdx"), get("it.entryIdx").saturating_sub(1));
    // An iterator stays in its table when that grows or splits. It shows in that the last yield is now elsewhere.
    let group = position.place.and_then(|(table, group)| layout.parts.get(table)?.chains.get(group));
    if group.is_some_and(|group| !group[0].entries.contains(&Some(yielded)))
        && layout.entries().any(|entry| entry == yielded)
    {
        let text = format!("{} slots into a table that has since been replaced", get("it.entryIdx"));
        return [spot(0, 0), Spot { text, place: None }];
    }
    [spot(0, 0), position]
}
