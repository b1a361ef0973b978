//! A Go that fails only now and then is not passed, and one that is slow is not failed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::*;
use crate::case::{Failure, load_all};
use crate::judge::Rule;

/// Whether a process's 50,000th step is in `program`.
fn wears_out(program: &Program, process: Process) -> bool {
    (process.steps..process.steps + program.steps.len()).contains(&50_000)
}

/// The one finding that fails the run, which must have failed once and not alone.
fn only_finding(report: &Report) -> &Finding {
    let [finding] = report.findings.iter().filter(|finding| finding.fails(false)).collect::<Vec<_>>()[..] else {
        panic!("{:#?}", report.findings)
    };
    assert!(finding.problem.once && report.status(false) == Status::Finding && report.errors.is_empty());
    finding
}

/// The new problems that a replay of `finding` shows in a new process.
fn replayed(checker: &Checker, finding: &Finding) -> Vec<Rule> {
    let (mut checker, mut report) = (checker.sibling(), Report::default());
    for loaded in load_all(finding.path.as_ref().unwrap().as_ref()) {
        replay(&mut checker, &loaded.unwrap(), false, &mut report).unwrap();
    }
    report.findings.iter().filter(|finding| finding.fails(false)).map(|finding| finding.problem.rule).collect()
}

#[test]
fn a_go_that_dies_after_a_while_is_a_finding_that_replays_with_the_cases_before_it() {
    for (plain, failure, rule) in [
        (false, Failure::Crash("worn out".into()), Rule::Crash),
        (true, Failure::Crash("worn out".into()), Rule::Crash),
        (false, Failure::Late, Rule::Hang),
    ] {
        let mut checker = spoiled(&go("1.26"), plain, move |program, trace, process| {
            trace.failure = wears_out(program, process).then(|| failure.clone());
        });
        let (report, _folder) = suite(&mut checker, SuitePart::Generated, 2000);
        let finding = only_finding(&report);
        assert!(finding.problem.notes.iter().any(|note| note.contains("again after the same cases")), "{finding:?}");
        assert_eq!((replayed(&checker, finding), report.subjects[0].failed_once_cases), (vec![rule], 1));
    }
}

#[test]
fn a_go_that_answers_wrongly_after_a_while_is_a_finding_and_loses_no_other_verdict() {
    let mut checker = spoiled(&go("1.26"), false, |program, trace, process| {
        trace.answers[0].state ^= u64::from(wears_out(program, process));
    });
    let (report, _folder) = suite(&mut checker, SuitePart::Generated, 2000);
    assert_eq!(replayed(&checker, only_finding(&report)), [Rule::Lockstep]);
    let summary = &report.subjects[0];
    assert_eq!(summary.passed_cases + summary.failed_cases + summary.failed_once_cases + summary.skipped_cases, 2000);
}

#[test]
fn a_wrong_answer_that_never_recurs_is_still_a_finding_with_its_values() {
    let struck = AtomicBool::new(false);
    let mut checker = spoiled(&go("1.26"), false, move |program, trace, process| {
        let strikes = wears_out(program, process) && !struck.swap(true, Relaxed);
        trace.answers[0].len += u32::from(strikes);
    });
    let (report, _folder) = suite(&mut checker, SuitePart::Generated, 2000);
    let finding = report.findings.iter().find(|finding| finding.problem.rule == Rule::Lockstep).unwrap();
    assert!(finding.problem.once && finding.problem.notes[0].contains("did not happen again"), "{finding:?}");
    assert_eq!(finding.problem.labels[0].1, "count: Go has 1, the twin has 0");
    assert!(load_all(finding.path.as_ref().unwrap().as_ref()).count() > 100);
}

#[test]
fn a_case_that_is_late_in_a_batch_but_keeps_answering_passes() {
    let mut checker = spoiled(&go("1.26"), false, |program, trace, process| match process.pace {
        _ if program.steps.is_empty() => {}
        Pace::Stepwise => std::thread::sleep(Duration::from_millis(5100)),
        _ => trace.failure = Some(Failure::Late),
    });
    let run = checker.settings.recipe.run(&case("u64 u64", "fill 0 100")).unwrap();
    assert!(matches!(checker.check_one(&run).unwrap(), Verdict::Passed(answered) if answered.accepted == 102));
}

#[test]
fn a_go_that_dies_while_it_is_sampled_is_a_finding() {
    let mut checker = spoiled(&go("1.26"), false, |_, trace, process| {
        trace.failure = (process.mode == Mode::Observed).then(|| Failure::Crash("planted".into()));
    });
    let report = suite(&mut checker, SuitePart::Stats, 0).0;
    assert_eq!((report.status(false), report.findings[0].problem.rule), (Status::Finding, Rule::Crash));
}
