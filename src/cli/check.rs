//! `gomap check`.

use std::time::Duration;

use super::arguments::Check;
use super::{CLEAN, complain};
use crate::Result;
use crate::report::terminal::{self, Style};
use crate::search::{Examiner, Part, Plan, Suite};

const CASES: u64 = crate::search::FULL_ENUMERATION;
/// Subjects differ too much in speed for a number of cases to suit them all.
const SUBJECT_TIME: Duration = Duration::from_secs(10);
/// The library's maps get this share of the cases and the time that a Go gets.
const LIBRARY_SHARE: u32 = 8;

pub fn run(arguments: &Check) -> Result<u8> {
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u32(..).into());
    arguments.output.say(&format!("seed {seed}\n"));
    let mut errors = Vec::new();
    let mut examiners = arguments.target.available_examiners(&mut errors)?;
    let mut libraries = arguments.target.libraries(&examiners);
    let by_clock = arguments.target.subject.is_some() && arguments.cases.is_none();
    let time = arguments.time.or(by_clock.then_some(SUBJECT_TIME));
    let usual = Plan::new(seed, arguments.cases.unwrap_or(if time.is_some() { u64::MAX } else { CASES }));
    let shares = LIBRARY_SHARE * examiners.len().max(1) as u32 + libraries.len() as u32;
    let plan = Plan {
        time: time.map(|time| time / shares * LIBRARY_SHARE),
        jobs: arguments.jobs.map_or(usual.jobs, |jobs| jobs.get().into()),
        shard: arguments.shard.unwrap_or(usual.shard),
        parts: if arguments.only.is_empty() { usual.parts.clone() } else { arguments.only.clone() },
        operations: arguments.ops.map(|operations| operations as usize),
        out: arguments.out.clone(),
        ..usual
    };
    let mut suite = Suite::new(plan.clone());
    let mut check_all = || -> Result<()> {
        for examiner in &mut examiners {
            check(arguments, &mut suite, &mut **examiner, &plan, true)?;
            // Real randomness could make a generated case flake, so the plain oracle gets only the corpus.
            if plan.parts.contains(&Part::Corpus)
                && let Some(mut plain) = examiner.plain()?
            {
                check(arguments, &mut suite, &mut *plain, &Plan { parts: vec![Part::Corpus], ..plan.clone() }, false)?;
            }
        }
        let lesser = Plan {
            cases: plan.cases.div_ceil(LIBRARY_SHARE.into()),
            time: plan.time.map(|time| time / LIBRARY_SHARE),
            ..plan.clone()
        };
        libraries.iter_mut().try_for_each(|library| check(arguments, &mut suite, &mut **library, &lesser, false))
    };
    errors.extend(check_all().err());
    suite.report.errors.extend(errors.iter().map(ToString::to_string));
    arguments.output.conclude(&suite.report, errors.iter().map(complain).max().unwrap_or(CLEAN))
}

/// Runs `plan` on one examiner and prints what came of it. Only a `chosen` one counts toward the totals.
fn check(arguments: &Check, suite: &mut Suite, examiner: &mut dyn Examiner, plan: &Plan, chosen: bool) -> Result<()> {
    let (findings, tests) = (suite.report.findings.len(), suite.report.stats.len());
    suite.plan = plan.clone();
    let result = if chosen { suite.run(examiner) } else { suite.run_second_opinion(examiner) };
    if result.is_ok() {
        arguments.target.waivers()?.audit(plan, &mut suite.report);
    }
    if arguments.output.deny_known {
        suite.report.findings[findings..].iter_mut().for_each(|finding| finding.flags += " --deny-known");
    }
    let style = Style { every_test: arguments.only == [Part::Stats], ..arguments.output.style() };
    let report = &suite.report;
    arguments.output.say(&report.subjects.last().map(terminal::summary).unwrap_or_default());
    arguments.output.say(&terminal::statistics(&report.stats[tests..], style));
    arguments.output.say(&terminal::findings(&report.findings[findings..], style));
    result
}
