//! Gathers samples under real randomness, for the statistics judge.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use super::{Checker, Problem, explain, promises};
use crate::case::{
    Action, Case, Expander, Failure, Fields, Form, KeyKind, Layout, Op, Outcome, Program, Step, Trace, ValueKind,
    limits,
};
use crate::error::Context;
use crate::generate::Recipe;
use crate::judge::statistics::{self, SAMPLES, Start, Test};
use crate::judge::{Rule, first_key};
use crate::map::inspect::State;
use crate::subject::{Access, Mode, Subject};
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

/// Why sampling ended early.
pub enum Stop {
    Error(Error),
    /// The subject failed, on a map with these keys.
    Failed(Failure, KeyKind),
    /// Its answers to this case break a rule, so they are no sample of anything.
    Wrong(Box<(Case, Trace)>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub type Sampling<T> = std::result::Result<T, Stop>;
/// Tests, and a problem with its case for each that failed.
type Tested = (Vec<Sampled>, Vec<(Case, Problem)>);

impl Checker {
    /// The statistical tests that apply, on the map that `case` leaves or else on the usual ones.
    pub fn statistics(&mut self, case: Option<&Case>) -> Result<Tested> {
        let (tests, mut problems) = match self.sample(case) {
            Ok(tests) => (tests, Vec::new()),
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Wrong(wrong)) => {
                let run = self.settings.recipe.run(&wrong.0)?;
                let problems = self.broken_rules(&run, &run.program, wrong.1, None).problems;
                return Ok((Vec::new(), problems.into_iter().map(|problem| (run.case.clone(), problem)).collect()));
            }
            Err(Stop::Failed(failure, key)) => {
                let mut problem = explain::failure(self.subject.declaration(), Some(&failure));
                problem.field = self.settings.waivers.scope(problem.rule, key).map(Into::into);
                problem.notes.push("this happened while it was sampled, so the statistics were left out".into());
                (Vec::new(), vec![(Case { key, value: self.settings.recipe.values[0], ..filled(0) }, problem)])
            }
        };
        for Sampled { go, map, test, case } in tests.iter().filter(|sampled| sampled.test.rejected) {
            let Test { test, hypothesis, samples, p, .. } = *test;
            let notes = vec![format!("{test} on {map}: p = {p:.1e} from {samples} samples")];
            let problem = Problem::new(go, Rule::RandomStart, format!("on {go}, it is not true that {hypothesis}"));
            problems.push((case.clone(), Problem { field: Some(test.into()), notes, ..problem }));
        }
        for (_, problem) in &mut problems {
            problem.waived = self.settings.waivers.cover(problem.rule, problem.field.as_deref());
        }
        Ok((tests, problems))
    }

    fn sample(&mut self, case: Option<&Case>) -> Sampling<Vec<Sampled>> {
        let (settings, observed) = (&self.settings, || self.subject.sibling(Mode::Observed));
        let mut tests = match self.subject.declaration().access {
            Access::Answers if settings.go.is_none() => return promises::sample(&mut *observed()),
            Access::Answers if settings.unpinnable => Vec::new(),
            Access::Answers => return Ok(Vec::new()),
            Access::Structures | Access::Pinned => sample_starts(&mut *observed(), &settings.recipe, case)?,
        };
        let order_in_new_process = || match &settings.executable {
            Some(gomap) => {
                let printed =
                    duct::cmd!(gomap, "print-order", self.name()).read().context("cannot start gomap again")?;
                Ok(printed.parse().context("cannot read an order")?)
            }
            None => order(&mut *observed()),
        };
        if case.is_none() && (settings.go.is_some() || settings.executable.is_some()) {
            let orders = (0..6).map(|_| order_in_new_process()).collect::<Sampling<Vec<u64>>>()?;
            let test = statistics::distinct("process-orders", "orders differ between processes", &orders);
            tests.push(Sampled { go: self.name().into(), map: "64 keys".into(), test, case: filled(0) });
        }
        Ok(tests)
    }
}

/// A case that fills a map and asks for statistics. With no keys, it asks for all the usual ones.
fn filled(keys: u32) -> Case {
    let case = Case { stats: true, ..Case::new(KeyKind::U64, ValueKind::U64, 0) };
    case.with_lines((keys > 0).then(|| Op::Fill(0, keys).into()).into_iter().collect())
}

/// Maps of several sizes. The last is in mid-growth: evacuating, or with one of its two tables split.
fn usual_maps(recipe: &Recipe) -> Vec<Case> {
    let mut builder = recipe.builder(&filled(0));
    builder.push_until(Op::Fill(0, 100), 100, |_, after| after.growing);
    let mid_growth = if recipe.profile.swiss { 2 * 896 + 1 } else { builder.vitals.len as u32 };
    [3, 11, 40, 700, mid_growth].map(filled).into()
}

/// Runs the tests on the map that `case` leaves, or else on the usual maps. `subject` must record fields.
fn sample_starts(subject: &mut dyn Subject, recipe: &Recipe, case: Option<&Case>) -> Sampling<Vec<Sampled>> {
    case.map_or(Ok(()), |case| refuse_if_sparse(case, recipe))?;
    let name = subject.declaration().name.clone();
    let sampled =
        |map: &str, case: &Case, test| Sampled { go: name.clone(), map: map.into(), test, case: case.clone() };
    let (mut tests, mut all_starts) = (Vec::new(), Vec::new());
    for case in case.map_or_else(|| usual_maps(recipe), |case| vec![case.clone()]) {
        let (map, starts, results) = sample_map(subject, &case, Fields::of(recipe.profile.swiss))?;
        tests.extend(results.into_iter().map(|test| sampled(&map, &case, test)));
        all_starts.extend(starts);
    }
    if case.is_none() {
        tests.push(sampled("all of these", &filled(0), statistics::offset_test("pooled-offset", &all_starts)));
        let fresh = [Step::new(Action::Make, 0, Form::Plain as u64, 0), Step::new(Action::Hash, 0, 1, 0)].repeat(2000);
        let trace = run(subject, &Program::new(&filled(0), recipe.abilities).with_steps(fresh))?;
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
fn refuse_if_sparse(case: &Case, recipe: &Recipe) -> Result<()> {
    const MOST: usize = limits::SLOT_WORK / (4 * SAMPLES);
    let mut builder = recipe.builder(case);
    case.lines.iter().for_each(|&line| builder.push(line));
    if (1 << builder.vitals.size) > MOST * builder.vitals.len.max(1) {
        return Err(Error::Input(format!("`stats` needs a map with at most {MOST} buckets for each entry")));
    }
    Ok(())
}

pub(super) fn run(subject: &mut dyn Subject, program: &Program) -> Sampling<Trace> {
    let mut trace = subject.run_patiently(program)?;
    trace.failure.take().map_or(Ok(trace), |failure| Err(Stop::Failed(failure, program.key)))
}

/// A description of the map that `case` leaves, the starts of many iterations over it, and their tests.
fn sample_map(subject: &mut dyn Subject, case: &Case, fields: Fields) -> Sampling<(String, Vec<Start>, Vec<Test>)> {
    let mut expander = Expander::new(case, subject.declaration().abilities);
    case.lines.iter().for_each(|line| expander.push(case, line.op, 0));
    expander.finish(case);
    let map = expander.current_map();
    let mut program = Program { detail: true, ..expander.program };
    let writes = program.steps.iter().filter(|step| step.action.assigns());
    let keys: Vec<u64> = writes.map(|step| step.key).filter(|&key| !case.key.is_unhashable(key)).collect();
    if case.key == KeyKind::Chosen || keys.iter().any(|&key| case.key.identity(key) != Some(key)) {
        return Err(Error::Input("`stats` needs ordinary keys: not chosen ones, NaN or -0".into()).into());
    }
    program.steps.push(Step::new(Action::Inspect, map, 1, 0));
    program.steps.extend(keys.iter().map(|&key| Step::new(Action::Hash, map, key, 0)));
    program.steps.extend(
        [Action::Start, Action::Range].iter().flat_map(|&action| [Step::new(action, map, 0, 1)].repeat(SAMPLES)),
    );
    let trace = run(subject, &program)?;
    let layout = Layout::parse(&trace.dumps[0], fields);
    if layout.entries().next().is_none() {
        return Err(Error::Input("`stats` needs a case that leaves entries in its map".into()).into());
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
pub fn order(subject: &mut dyn Subject) -> Sampling<u64> {
    let case = filled(0).with_lines(vec![Op::Fill(0, 64).into(), Op::Range(None).into()]);
    let program = Program::new(&case, subject.declaration().abilities);
    let trace = run(subject, &program)?;
    let yields = trace.answers.iter().filter(|answer| answer.outcome() == Outcome::Yielded);
    Ok(yields.fold(0, |digest, answer| crate::map::random::expand(digest, answer.key)))
}
