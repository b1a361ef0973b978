//! Gathers samples under real randomness, for the statistics judge.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use super::examiner::Problem;
use super::session::Session;
use crate::case::{Action, Case, Expander, Form, KeyKind, Op, Program, Step, ValueKind, limits};
use crate::judge::statistics::{self, SAMPLES, Start, Test};
use crate::judge::{Rule, first_key};
use crate::map::inspect::State;
use crate::map::profile::Profile;
use crate::subject::{Fields, Layout, Model, Outcome, Subject, Trace};
use crate::{Error, Result};

/// A test, and what it was run on.
#[derive(Clone, Debug, Serialize)]
pub struct Sampled {
    pub go: String,
    /// The map in a few words.
    pub map: String,
    #[serde(flatten)]
    pub test: Test,
    /// A case whose replay runs the test again.
    #[serde(skip)]
    pub case: Case,
}

impl Sampled {
    /// The problem, if the test rejects.
    pub fn problem(&self) -> Option<Problem> {
        let Test { test, hypothesis, samples, p, rejected, .. } = self.test;
        rejected.then(|| Problem {
            field: Some(test.into()),
            notes: vec![format!("{test} on {}: p = {p:.1e} from {samples} samples", self.map)],
            ..Problem::new(
                self.go.clone(),
                Rule::RandomStart,
                format!("on {}, it is not true that {hypothesis}", self.go),
            )
        })
    }
}

/// A case that fills a map and asks for statistics. With no keys, it asks for all the usual ones.
fn filled(keys: u32) -> Case {
    let case = Case { stats: true, ..Case::new(KeyKind::U64, ValueKind::U64, 0) };
    case.with_lines((keys > 0).then(|| Op::Fill(0, keys).into()).into_iter().collect())
}

/// Maps of several sizes. The last is in mid-growth: evacuating, or with one of its two tables split.
fn usual_maps(profile: &Profile) -> Vec<Case> {
    let model = Model::new(*profile);
    let mut session = Session::new(&filled(0), &model, model.abilities());
    session.push_until(Op::Fill(0, 100), 100, |_, after| after.growing);
    let mid_growth = if profile.swiss { 2 * 896 + 1 } else { session.vitals.len as u32 };
    [3, 11, 40, 700, mid_growth].map(filled).into()
}

/// Runs the tests on the map that `case` leaves, or else on the usual maps. `subject` must record fields.
pub fn sample(subject: &mut impl Subject, profile: &Profile, case: Option<&Case>) -> Result<Vec<Sampled>> {
    case.map_or(Ok(()), |case| refuse_if_sparse(case, profile))?;
    let name = subject.name();
    let sampled =
        |map: &str, case: &Case, test| Sampled { go: name.clone(), map: map.into(), test, case: case.clone() };
    let (mut tests, mut all_starts) = (Vec::new(), Vec::new());
    for case in case.map_or_else(|| usual_maps(profile), |case| vec![case.clone()]) {
        let (map, starts, results) = sample_map(subject, &case, Fields::of(profile.swiss))?;
        tests.extend(results.into_iter().map(|test| sampled(&map, &case, test)));
        all_starts.extend(starts);
    }
    if case.is_none() {
        tests.push(sampled("all of these", &filled(0), statistics::offset_test("pooled-offset", &all_starts)));
        let fresh = [Step::new(Action::Make, 0, Form::Plain as u64, 0), Step::new(Action::Hash, 0, 1, 0)].repeat(2000);
        let trace = run(subject, &Program::new(&filled(0), subject.abilities()).with_steps(fresh))?;
        let hashes: Vec<u64> = trace.answers.iter().skip(1).step_by(2).map(|answer| answer.value).collect();
        tests.push(sampled(
            "new maps",
            &filled(0),
            statistics::distinct("map-seeds", "hash seeds differ between maps", &hashes),
        ));
    }
    Ok(tests)
}

/// Each sample walks the empty buckets up to the first key.
fn refuse_if_sparse(case: &Case, profile: &Profile) -> Result<()> {
    const MOST: usize = limits::SLOT_WORK / (4 * SAMPLES);
    let model = Model::new(*profile);
    let mut session = Session::new(case, &model, model.abilities());
    case.lines.iter().for_each(|&line| session.push(line));
    if (1 << session.vitals.size) > MOST * session.vitals.len.max(1) {
        return Err(Error::Input(format!("`stats` needs a map with at most {MOST} buckets for each entry")));
    }
    Ok(())
}

pub(super) fn run(subject: &mut impl Subject, program: &Program) -> Result<Trace> {
    let trace = subject.run(program)?;
    match &trace.failure {
        Some(failure) => {
            Err(Error::Environment(format!("{} failed while it was sampled: {failure:?}", subject.name())))
        }
        None => Ok(trace),
    }
}

/// A description of the map that `case` leaves, the starts of many iterations over it, and their tests.
fn sample_map(subject: &mut impl Subject, case: &Case, fields: Fields) -> Result<(String, Vec<Start>, Vec<Test>)> {
    let mut expander = Expander::new(case, subject.abilities());
    case.lines.iter().for_each(|line| expander.push(case, line.op, 0));
    expander.finish(case);
    let map = expander.current_map();
    let mut program = Program { detail: true, ..expander.program };
    let writes = program.steps.iter().filter(|step| matches!(step.action, Action::Set | Action::Add));
    let keys: Vec<u64> = writes.map(|step| step.key).filter(|&key| !case.key.is_unhashable(key)).collect();
    if case.key == KeyKind::Chosen || keys.iter().any(|&key| case.key.identity(key) != Some(key)) {
        return Err(Error::Input("`stats` needs ordinary keys: not chosen ones, NaN or -0".into()));
    }
    program.steps.push(Step::new(Action::Inspect, map, 1, 0));
    program.steps.extend(keys.iter().map(|&key| Step::new(Action::Hash, map, key, 0)));
    program.steps.extend(
        [Action::Start, Action::Range].iter().flat_map(|&action| [Step::new(action, map, 0, 1)].repeat(SAMPLES)),
    );
    let trace = run(subject, &program)?;
    let layout = Layout::parse(&trace.dumps[0], fields);
    if layout.entries().next().is_none() {
        return Err(Error::Input("`stats` needs a case that leaves entries in its map".into()));
    }
    let [ranges_at, starts_at, hashes_at] =
        [SAMPLES, 2 * SAMPLES, 2 * SAMPLES + keys.len()].map(|back| trace.answers.len() - back);
    let (starts, weights) = read_starts(&trace.states[starts_at..ranges_at], &layout, fields);
    let hashes: HashMap<u64, u64> =
        keys.into_iter().zip(trace.answers[hashes_at..].iter().map(|answer| answer.value)).collect();
    let mut chances: BTreeMap<u64, f64> = BTreeMap::new();
    for (key, chance) in
        if fields.swiss { first_key::swiss(&layout) } else { first_key::classic(&layout, |key| hashes[&key]) }
    {
        *chances.entry(key).or_default() += chance;
    }
    let (keys, chances): (Vec<u64>, Vec<f64>) = chances.into_iter().unzip();
    let firsts = trace.answers[ranges_at..].iter().map(|answer| keys.binary_search(&answer.key).unwrap_or(usize::MAX));
    let mut tests = statistics::start_tests(&starts, &weights);
    tests.push(statistics::fits(
        "first-key",
        "the first key of a range has the chances that the layout gives it",
        firsts,
        &chances,
    ));
    let growing = if fields.swiss { !layout.parts.len().is_power_of_two() } else { layout.parts.len() > 1 };
    Ok((format!("{} keys{}", layout.entries().count(), if growing { ", mid-growth" } else { "" }), starts, tests))
}

/// The starts, and the weight of each bucket. A Swiss group's is its table's share of the directory, spread evenly.
fn read_starts(states: &[State], layout: &Layout, fields: Fields) -> (Vec<Start>, Vec<f64>) {
    let field = |name: &str| *fields.cursor.iter().find(|field| field.name == name).expect("a field of this family");
    if !fields.swiss {
        let (bucket, offset) = (field("it.startBucket"), field("it.offset"));
        let start = |state| Start { bucket: bucket.get(state) as usize, offset: offset.get(state) as usize % 8 };
        return (states.iter().map(start).collect(), vec![1.0; layout.parts[0].chains.len()]);
    }
    // For each directory entry, its table's first group among all groups, and its number of groups.
    let (mut directory, mut weights) = (Vec::new(), Vec::new());
    for table in &layout.parts {
        let (entries, groups) = (table.field("entries").max(1) as usize, table.chains.len());
        directory.extend([(weights.len(), groups)].repeat(entries));
        weights.extend([entries as f64 / groups as f64].repeat(groups));
    }
    let (entry_offset, dir_offset) = (field("it.entryOffset"), field("it.dirOffset"));
    let start = |state| {
        let (slot, (first, groups)) =
            (entry_offset.get(state) as usize, directory[dir_offset.get(state) as usize % directory.len()]);
        Start { bucket: first + slot / 8 % groups, offset: slot % 8 }
    };
    (states.iter().map(start).collect(), weights)
}

/// A digest of the order in which `subject` yields 64 keys.
pub fn order(subject: &mut impl Subject) -> Result<u64> {
    let case = filled(0).with_lines(vec![Op::Fill(0, 64).into(), Op::Range(None).into()]);
    let trace = run(subject, &Program::new(&case, subject.abilities()))?;
    let yields = trace.answers.iter().filter(|answer| answer.outcome() == Outcome::Yielded);
    Ok(yields.fold(0, |digest, answer| crate::map::random::expand(digest, answer.key)))
}

/// Tests that `order`, which starts a new process each time, gives different orders.
pub fn across_processes(go: String, mut order: impl FnMut() -> Result<u64>) -> Result<Sampled> {
    let orders = (0..6).map(|_| order()).collect::<Result<Vec<u64>>>()?;
    let test = statistics::distinct("process-orders", "orders differ between processes", &orders);
    Ok(Sampled { go, map: "64 keys".into(), test, case: filled(0) })
}
