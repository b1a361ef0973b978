//! Runs one saved case again.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Instant;

use super::totals::Replayed;
use super::{Checker, Finding, Judged, Report, Summary, Verdict};
use crate::case::{Fields, Hash, Loaded, Trace};
use crate::generate::{Run, RunBuilder};
use crate::{Error, Result};

/// Replays `loaded` on `checker` and adds the outcome to `report`. Returns the run and the subject's
/// answers, unless it cannot run the case. With `detail`, both traces hold every field.
pub fn replay(
    checker: &mut Checker,
    loaded: &Loaded,
    detail: bool,
    report: &mut Report,
) -> Result<Option<(Run, Trace)>> {
    let (began, mut case) = (Instant::now(), Cow::Borrowed(&loaded.case));
    let in_file =
        |error| if let Error::Input(cause) = error { Error::Input(format!("{}: {cause}", loaded.name)) } else { error };
    let listed = report.subjects.iter().position(|summary| summary.go == checker.name());
    let subject = listed.unwrap_or_else(|| report.begin(checker));
    // A fuzz input may ask for a hash that this machine lacks. The fuzz target then takes the portable one too.
    if loaded.source.is_none() && checker.refusal(&case).is_some() {
        case.to_mut().hash = Some(Hash::Portable);
    }
    if let Some(reason) = checker.refusal(&case) {
        report.skip(subject, reason);
        return Ok(None);
    }
    let (recipe, chosen) = (&checker.settings.recipe, !checker.settings.second_opinion);
    let fields = Fields::of(recipe.profile.swiss);
    let run = RunBuilder::new(&case, &recipe.profile, recipe.abilities, detail).run(&case).map_err(in_file)?;
    let mut verdict = checker.retry(&run, if chosen && !loaded.leads_up { checker.tries(&run) } else { 1 })?;
    let sampled = Some(&*case).filter(|case| !case.lines.is_empty());
    let (tests, rejected) = if case.stats { checker.statistics(sampled).map_err(in_file)? } else { Default::default() };
    if case.stats && tests.is_empty() && rejected.is_empty() && matches!(verdict, Verdict::Passed(_)) {
        verdict = Verdict::Skipped("none of the statistics applies to it");
    }
    report.count(subject, &run.program, &verdict);
    let Judged { answered, mut problems, skip } = verdict.into();
    if skip.is_some() && rejected.is_empty() {
        return Ok(None);
    }
    report.stats.extend(tests);
    problems.extend(rejected.into_iter().map(|(_, problem)| problem));
    let cut_short = checker.is_pinned() && run.twin.hazard.is_some();
    let note = || format!("in {}, lockstep ended where Go would misuse memory", loaded.name);
    report.subjects[subject].notes.extend(cut_short.then(note));
    report.subjects[subject].seconds += began.elapsed().as_secs_f64();
    report.seconds += began.elapsed().as_secs_f64();
    let seconds = report.seconds;
    report.findings.extend(problems.into_iter().map(|problem| Finding::in_file(checker, loaded, problem, seconds)));
    if chosen {
        let last = answered.trace.answers.len().saturating_sub(1);
        let twin_last = if cut_short { last } else { run.twin.answers.len() - 1 };
        report.results.push(Replayed {
            case: loaded.name.clone(),
            go: checker.name().into(),
            go_state: state_at(&answered.trace, last, fields),
            rust_state: if checker.is_pinned() { state_at(&run.twin, twin_last, fields) } else { BTreeMap::new() },
            skipped_ops: answered.skipped,
        });
    }
    Ok(Some((run, answered.trace)))
}

fn state_at(trace: &Trace, answer: usize, fields: Fields) -> BTreeMap<&'static str, u64> {
    let state = trace.states.get(answer).into_iter();
    let header = state.flat_map(|state| fields.header.iter().map(|field| (field.name, field.get(state))));
    header.chain(trace.answers.get(answer).map(|answer| ("count", answer.len.into()))).collect()
}

impl Report {
    /// Fails a replay in which no case got further than making its map, unless something else already fails it.
    pub fn require_answers(&self) -> Result<()> {
        let got_further = |summary: &Summary| summary.passed_cases > 0 || summary.ops > summary.mix.by_name()["make"];
        if self.subjects.iter().filter(|summary| !summary.second_opinion).any(got_further)
            || self.fails(false)
            || !self.errors.is_empty()
        {
            return Ok(());
        }
        Err(self
            .subjects
            .first()
            .map_or(Error::Input("these folders hold no case".into()), |first| first.nothing_passed()))
    }
}
