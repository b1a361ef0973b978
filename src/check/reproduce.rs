//! Makes a problem show again: in its case alone if it can, which is then shrunk, or else after what led up to it.

use std::path::Path;
use std::time::{Duration, Instant};

use super::flaky::Odds;
use super::shrink::{pace_for, shrink};
use super::{Checker, Finding, Problem, Report};
use crate::case::{Case, Loaded, Op};
use crate::judge::Rule;
use crate::subject::Pace;
use crate::text::counted;
use crate::{Error, Result, interrupt};

/// How long the cases that led up to a problem may take to run again.
const LEAD_UP_TIME: Duration = Duration::from_secs(30);

fn noted(case: &Case, problem: &Problem, note: &str) -> (Case, Problem) {
    (case.clone(), Problem { notes: [&problem.notes[..], &[note.into()]].concat(), ..problem.clone() })
}

/// The smallest case found that has a problem like `problem`, and that problem. An interrupt ends the search early.
pub fn reduce(checker: &mut Checker, case: &Case, problem: &Problem) -> Result<(Case, Problem)> {
    if checker.is_pinned() && problem.known.is_some() {
        return shrink(checker, case, problem, None);
    }
    if problem.rule == Rule::Hang && !checker.subject.declaration().in_own_process {
        return Ok(noted(case, problem, "the case was not shrunk, since each try could hang"));
    }
    let mut again = || match if problem.once { None } else { alone(checker, case, problem)? } {
        Some(small) => Ok(small),
        None => together(checker, case, problem),
    };
    match again() {
        Err(Error::Interrupted) => Ok((case.clone(), problem.clone())),
        result => result,
    }
}

/// The shrunk case, unless the problem does not show in a new process.
fn alone(checker: &mut Checker, case: &Case, problem: &Problem) -> Result<Option<(Case, Problem)>> {
    checker.restart();
    let (run, pinned) = (checker.settings.recipe.run(case)?, checker.is_pinned());
    let odds = if pinned { None } else { Odds::measure(checker, &run, problem)? };
    let is_like = |other: &Problem| other.is_like(problem);
    if odds.is_none() && !(pinned && checker.try_once(&run, pace_for(problem))?.iter().any(is_like)) {
        return Ok(None);
    }
    let (mut small, shown) = shrink(checker, case, problem, odds)?;
    if !pinned {
        // Only pinned randomness takes any notice of entropy.
        small.lines.iter_mut().for_each(|line| line.entropy = None);
        // A map's other faults often show first in the audit of a clone, and then need no clone.
        let bare = small.with_lines(small.lines.iter().copied().filter(|line| line.op != Op::Clone).collect());
        if shown.rule == Rule::Clone
            && let Some(other) = shown_by_replay(checker, &bare, problem)?.into_iter().find(Problem::is_new)
        {
            return alone(checker, &bare, &other);
        }
    }
    let replayed = shown_by_replay(checker, &small, problem)?.into_iter();
    let replayed = replayed.filter(|other| is_like(other) || other.is_new()).min_by_key(|other| !is_like(other));
    Ok(Some(match replayed {
        Some(replayed) => (small, if is_like(&replayed) { replayed } else { shown }),
        None => noted(case, problem, "a shrunk case did not show it reliably, so this is the case as it was found"),
    }))
}

/// What a replay of `case` in a new process finds.
fn shown_by_replay(checker: &mut Checker, case: &Case, expected: &Problem) -> Result<Vec<Problem>> {
    checker.restart();
    let run = checker.settings.recipe.run(case)?;
    if expected.rule == Rule::Hang {
        return checker.try_once(&run, Pace::Stepwise);
    }
    let mut problems = checker.retry(&run, checker.tries(&run))?.into_problems();
    problems.iter_mut().for_each(|problem| (problem.once, problem.lead_up) = Default::default());
    Ok(problems)
}

/// Runs the cases that led up to `problem` again, and then its own, all in one new process.
fn together(checker: &mut Checker, case: &Case, problem: &Problem) -> Result<(Case, Problem)> {
    let once = |case: &Case, problem: &Problem, how: &str| {
        let earlier = counted(problem.lead_up.len() as u64, "case");
        let also =
            (problem.lead_up.len() > 0).then(|| format!(". Its file also holds the {earlier} that led up to it"));
        let note = format!("{how}, so it was not shrunk{}", also.unwrap_or_default());
        noted(case, &Problem { once: true, ..problem.clone() }, &note)
    };
    checker.restart();
    let began = Instant::now();
    for next in problem.lead_up.cases().chain([case.clone()]).take_while(|_| began.elapsed() < LEAD_UP_TIME) {
        interrupt::check()?;
        let problems = checker.check_one(&checker.settings.recipe.run(&next)?)?.into_problems();
        if let Some(again) = problems.iter().find(|again| again.is_new() && again.rule == problem.rule) {
            let small = if again.rule == Rule::Hang && again.once { None } else { alone(checker, &next, again)? };
            return Ok(
                small.unwrap_or_else(|| once(&next, again, "it happened again after the same cases, but not alone"))
            );
        }
    }
    Ok(once(case, problem, "it did not happen again, and a replay may pass"))
}

/// Shrinks and saves the problem that a case shows on one of `checkers`: a new one, or else any.
pub fn shrink_file(checkers: &mut [Checker], loaded: &Loaded, out: &Path) -> Result<Report> {
    let (began, mut report, mut found) = (Instant::now(), Report::default(), Vec::<(usize, Problem)>::new());
    for (index, checker) in
        checkers.iter_mut().enumerate().filter(|(_, checker)| checker.refusal(&loaded.case).is_none())
    {
        if found.iter().all(|(_, problem)| !problem.is_new()) {
            let (run, subject) = (checker.settings.recipe.run(&loaded.case)?, report.begin(checker));
            let verdict = checker.retry(&run, if checker.is_pinned() { 1 } else { 4 * checker.tries(&run) })?;
            report.count(subject, &run.program, &verdict);
            found.extend(verdict.into_problems().into_iter().map(|problem| (index, problem)));
        }
    }
    let Some((index, problem)) = found.into_iter().min_by_key(|(_, problem)| !problem.is_new()) else {
        let names: Vec<&str> = checkers.iter().map(Checker::name).collect();
        return Err(Error::Input(format!(
            "{} does not fail on {}, so there is nothing to shrink",
            loaded.name,
            names.join(", ")
        )));
    };
    let (small, problem) = reduce(&mut checkers[index], &loaded.case, &problem)?;
    report.seconds = began.elapsed().as_secs_f64();
    report.findings.push(Finding::save(&checkers[index], &small, problem, out, report.seconds));
    Ok(report)
}
