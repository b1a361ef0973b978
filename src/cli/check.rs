//! `gomap check`.

use std::time::Duration;

use super::arguments::{Check, Target};
use super::output::record;
use super::target::libraries;
use crate::check::{Checker, GoOptions, Plan, Report, Status, SuitePart, run_suite};
use crate::generate::FULL_ENUMERATION;
use crate::report::terminal::{self, Style};
use crate::toolchain::Choice;
use crate::{Error, Result};

/// Subjects differ too much in speed for a number of cases to suit them all.
const SUBJECT_TIME: Duration = Duration::from_secs(10);
/// The library's maps get this share of the cases and the time that a Go gets.
const LIBRARY_SHARE: u32 = 8;

pub fn run(arguments: &Check) -> Status {
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u32(..).into());
    arguments.output.say(&format!("seed {seed}\n"));
    arguments.output.report(Some(seed), |report| check_all(arguments, seed, report))
}

/// A Go that cannot be had is an error in `report`, and does not stop the others.
fn available_checkers(target: &Target, report: &mut Report) -> Result<Vec<Checker>> {
    let waivers = target.waivers()?;
    if target.go.is_empty() || target.subject.is_some() {
        return target.checkers(None, &waivers);
    }
    let mut checkers = Vec::new();
    for choice in Choice::spelled_out(&target.go) {
        match (Target { go: vec![choice], ..target.clone() }).checkers(None, &waivers) {
            Err(error @ Error::Environment(_)) => record(report, Err(error)),
            more => checkers.extend(more?),
        }
    }
    Ok(checkers)
}

fn check_all(arguments: &Check, seed: u64, report: &mut Report) -> Result<()> {
    let checkers = available_checkers(&arguments.target, report)?;
    let libraries = libraries(&checkers);
    let by_clock = arguments.target.subject.is_some() && arguments.cases.is_none();
    let time = arguments.time.or(by_clock.then_some(SUBJECT_TIME));
    let usual = Plan::new(seed, arguments.cases.unwrap_or(if time.is_some() { u64::MAX } else { FULL_ENUMERATION }));
    let shares = LIBRARY_SHARE * checkers.len().max(1) as u32 + libraries.len() as u32;
    let plan = Plan {
        time: time.map(|time| time / shares * LIBRARY_SHARE),
        jobs: arguments.jobs.map_or(usual.jobs, |jobs| jobs.get().into()),
        shard: arguments.shard.unwrap_or(usual.shard),
        parts: if arguments.only.is_empty() { usual.parts.clone() } else { arguments.only.clone() },
        operations: arguments.ops.map(|operations| operations as usize),
        out: arguments.out.clone(),
        ..usual
    };
    for checker in checkers {
        let pinned_go = checker.settings.go.clone().filter(|_| checker.is_pinned());
        check(arguments, checker, &plan, report)?;
        // The plain oracle shows that pinning hides nothing. The corpus is enough for that.
        if let Some(go) = pinned_go.filter(|_| plan.parts.contains(&SuitePart::Corpus)) {
            let options = GoOptions { plain: true, patience: arguments.target.patience, ..GoOptions::default() };
            let corpus = Plan { parts: vec![SuitePart::Corpus], ..plan.clone() };
            match Checker::go(&go, options) {
                Err(error @ Error::Environment(_)) => record(report, Err(error)),
                plain => check(arguments, plain?.into_second_opinion(), &corpus, report)?,
            }
        }
    }
    let (cases, time) = (plan.cases.div_ceil(LIBRARY_SHARE.into()), plan.time.map(|time| time / LIBRARY_SHARE));
    let lesser = Plan { cases, time, ..plan };
    libraries.into_iter().try_for_each(|library| check(arguments, library, &lesser, report))
}

/// Runs `plan` on one checker and prints what came of it. Only an interrupt keeps the next from running.
fn check(arguments: &Check, mut checker: Checker, plan: &Plan, report: &mut Report) -> Result<()> {
    let (output, findings, tests) = (&arguments.output, report.findings.len(), report.stats.len());
    let result = run_suite(&mut checker, plan, report);
    if output.deny_known {
        report.findings[findings..].iter_mut().for_each(|finding| finding.flags += " --deny-known");
    }
    let style = Style { every_test: arguments.only == [SuitePart::Stats], ..output.style() };
    output.say(&report.subjects.last().map(terminal::summary).unwrap_or_default());
    output.say(&terminal::statistics(&report.stats[tests..], style));
    output.say(&terminal::findings(&report.findings[findings..], style));
    if matches!(result, Err(Error::Interrupted)) {
        return result;
    }
    record(report, result);
    Ok(())
}
