//! Runs one saved case again.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Instant;

use super::chance::retries;
use super::examiner::Examiner;
use super::session::{Run, Session};
use crate::case::{Hash, Loaded};
use crate::report::{Finding, Replayed, Report, Summary};
use crate::subject::{Fields, Trace};
use crate::{Error, Result};

/// Replays `loaded` on `examiner` and adds the outcome to `report`. Returns the run and the subject's
/// answers, unless it cannot run the case. With `detail`, both traces hold every field.
///
/// An examiner that is not `chosen` is a second opinion: it gets one try, and stays out of the totals.
pub fn replay(
    examiner: &mut dyn Examiner,
    loaded: &Loaded,
    detail: bool,
    chosen: bool,
    report: &mut Report,
) -> Result<Option<(Run, Trace)>> {
    let (began, name, mut case) = (Instant::now(), examiner.name(), Cow::Borrowed(&loaded.case));
    let in_file =
        |error| if let Error::Input(cause) = error { Error::Input(format!("{}: {cause}", loaded.name)) } else { error };
    if !report.subjects.iter().any(|summary| summary.go == name) {
        report.add(Summary {
            go: name.clone(),
            lockstep: examiner.is_pinned(),
            notes: examiner.notes(),
            ..Summary::default()
        });
    }
    let summary = report.subjects.iter_mut().find(|summary| summary.go == name).expect("just added");
    let recipe = examiner.recipe();
    // A fuzz input may ask for a hash that this machine lacks. The fuzz target then takes the portable one too.
    if loaded.source.is_none() && !examiner.accepts(&case) {
        case.to_mut().hash = Some(Hash::Portable);
    }
    let case = &*case;
    if !examiner.accepts(case) {
        summary.skipped_cases += 1;
        return Ok(None);
    }
    let run = Session::with_detail(case, &recipe.model, recipe.abilities, detail).run(case).map_err(in_file)?;
    if examiner.is_pinned() && run.never_ends() {
        summary.skipped_cases += 1;
        summary.notes.push(format!(
            "{} was skipped: its keys share so much of their hash that Go would split a table forever",
            loaded.name
        ));
        return Ok(None);
    }
    let mut verdict = examiner.examine(std::slice::from_ref(&run))?.remove(0);
    if chosen && !examiner.is_pinned() && verdict.problems.iter().all(|problem| examiner.waives(problem)) {
        let mut more = examiner.problems(&run, retries(&run))?;
        more.retain(|new| !verdict.problems.iter().any(|old| old.is_like(new)));
        verdict.problems.extend(more);
    }
    summary.cases += 1;
    let uncovered = if examiner.is_pinned() { run.operations_past_hazard() } else { 0 };
    let (ops, skipped_ops) = (run.reach.total() - uncovered, run.program.skipped as u64 + uncovered);
    summary.ops += ops;
    summary.skipped_ops += skipped_ops;
    if uncovered > 0 {
        summary.notes.push(format!("in {}, lockstep ended where Go would misuse memory", loaded.name));
    }
    if case.stats {
        let tests = examiner.statistics(Some(case).filter(|case| !case.lines.is_empty())).map_err(in_file)?;
        verdict.problems.extend(tests.iter().filter_map(|sampled| sampled.problem()));
        report.stats.extend(tests);
    }
    summary.seconds += began.elapsed().as_secs_f64();
    let seconds = report.seconds + began.elapsed().as_secs_f64();
    report
        .findings
        .extend(verdict.problems.into_iter().map(|problem| Finding::in_file(examiner, loaded, problem, seconds)));
    let trace = verdict.trace.unwrap_or_default();
    if chosen {
        report.cases += 1;
        report.ops += ops;
        let fields = Fields::of(examiner.recipe().model.profile.swiss);
        let last = trace.answers.len().saturating_sub(1);
        let rust_last = if uncovered > 0 { last } else { run.twin.answers.len() - 1 };
        let rust_state = if examiner.is_pinned() { state_at(&run.twin, rust_last, fields) } else { BTreeMap::new() };
        let (case, go_state) = (loaded.name.clone(), state_at(&trace, last, fields));
        report.results.push(Replayed { case, go: name, go_state, rust_state, skipped_ops });
    }
    Ok(Some((run, trace)))
}

fn state_at(trace: &Trace, answer: usize, fields: Fields) -> BTreeMap<&'static str, u64> {
    let header = trace
        .states
        .get(answer)
        .into_iter()
        .flat_map(|state| fields.header.iter().map(|field| (field.name, field.get(state))));
    header.chain(trace.answers.get(answer).map(|answer| ("count", answer.len.into()))).collect()
}
