//! A known bug excuses what it causes, and nothing else.

use super::*;
use crate::case::tests::recipe;
use crate::case::{Action, Failure, Outcome, corpus};
use crate::check::cause::{possible_misuse, proved, resembled, shown_by_twin};
use crate::generate::{ROUND, Recipe, generate};
use crate::judge::Rule;
use crate::judge::rules::{self, Violation};
use crate::map::Bug;
use crate::map::policy::Hazard;
use crate::twin::known_bugs::is_possible;
use crate::twin::{Observer, Profile};

fn corpus_case(name: &str) -> Case {
    corpus().into_iter().find(|loaded| loaded.name.ends_with(&format!("/{name}.ops"))).unwrap().case
}

#[test]
fn each_bug_has_a_corpus_case_that_its_fix_mends() {
    let cases: Vec<_> = corpus().into_iter().filter(|loaded| loaded.case.known.is_some()).collect();
    assert!(Bug::ALL.iter().all(|&bug| cases.iter().any(|loaded| loaded.case.known == Some(bug))));
    for loaded in cases {
        let shown = |profile: Profile| shown_by_twin(&profile, &Recipe::new(profile).run(&loaded.case).unwrap());
        let profile = Profile::of(loaded.case.go.unwrap());
        assert_eq!(shown(profile), loaded.case.known, "{}", loaded.name);
        assert_eq!(shown(profile.fixing(loaded.case.known.unwrap())), None, "{}", loaded.name);
    }
}

#[test]
fn a_bug_ends_with_the_release_that_gos_history_gives() {
    let ends = [
        (Bug::CloneMisaddresses, "1.21.0", "1.21.1"),
        (Bug::CloneShares, "1.21.5", "1.21.6"),
        (Bug::CloneOverruns, "1.22.7", "1.22.8"),
        (Bug::CloneOverruns, "1.23.1", "1.23.2"),
    ];
    for (bug, last, fixed) in ends {
        assert_eq!(
            [last, fixed].map(|release| recipe(release).profile.behaviour.bugs.has(bug)),
            [true, false],
            "{last}"
        );
    }
}

#[test]
fn a_fix_that_ends_iterations_does_not_explain_other_rules() {
    let recipe = recipe("1.26");
    let run = recipe.run(&corpus_case("reseed-repeats-swiss")).unwrap();
    let twice = rules::judge(&run.program, &run.twin).unwrap();
    assert_eq!(proved(&recipe.profile, &run.program, &twice), Some(Bug::ReseedRepeats));
    let removed = Violation { rule: Rule::Removed, symptom: Rule::Removed, ..twice };
    assert_eq!(proved(&recipe.profile, &run.program, &removed), None);
}

/// The twin stands in for a plain Go here, since it can say what the cause really was.
#[test]
fn whatever_a_bug_does_to_the_twin_resembles_a_known_bug() {
    let (mut violations, mut hazards) = (0, 0);
    for recipe in ["1.14", "1.20", "1.21.0", "1.21.5", "1.23.1", "1.24", "1.24-noswiss", "1.26"].map(recipe) {
        let (profile, bugs) = (recipe.profile, recipe.profile.behaviour.bugs);
        for run in (0..6000).map(|round| generate(&Recipe { giants: false, ..recipe.clone() }, round * ROUND)) {
            let misuse = possible_misuse(&profile, bugs, &run);
            if let Some((answer, Hazard::Corrupts(bug))) = run.twin.hazard {
                let circumstances = Observer::new(&profile, &run.program, &run.twin).at(answer, None).unwrap();
                assert!(is_possible(bug, &circumstances), "{bug:?}:\n{}", run.case);
                assert!(misuse.is_some_and(|(step, _)| Some(step) <= run.steps_before_hazard()));
                hazards += 1;
            }
            let mut observer = Observer::new(&profile, &run.program, &run.twin);
            for violation in rules::violations(&run.program, &run.twin) {
                assert!(
                    resembled(bugs, misuse, false, &mut observer, &violation).is_some(),
                    "{violation:?} {bugs:?}:\n{}",
                    run.case
                );
                violations += 1;
            }
        }
    }
    assert!(violations > 1000 && hazards > 100, "{violations} and {hazards}");
}

/// Makes the last yield of a named iterator a repeat of the one before.
fn repeat_a_yield(program: &Program, trace: &mut Trace, _: Process) {
    let is_yield = |answer: &&mut crate::case::Answer| {
        answer.outcome() == Outcome::Yielded && program.steps[answer.step()].action == Action::Next
    };
    if let [.., before, last] = &mut trace.answers.iter_mut().filter(is_yield).collect::<Vec<_>>()[..] {
        (last.key, last.value) = (before.key, before.value);
    }
}

#[test]
fn on_plain_go_a_violation_resembles_a_bug_only_if_the_trace_has_what_the_bug_needs() {
    let mut plain = spoiled(&go("1.23"), true, repeat_a_yield);
    let mut first = |lines: &str| problems(&mut plain, &case("u64 string", lines)).remove(0);
    let churned = first("fill 0 3; fill 10 30; churn 100; iter a; next a 1; set 0 \"1\"; drain a");
    assert!(churned.rule == Rule::Twice && churned.resembles && churned.excuse().starts_with("resembles known Go bug"));
    // No write during the iteration; too few insertions for a same-size growth; and a `known` line is no excuse.
    for lines in [
        "fill 10 30; churn 100; iter a; next a 1; drain a",
        "fill 0 3; fill 10 30; iter a; next a 1; set 0 \"1\"; drain a",
        "known same-size-skips-filter; fill 0 20; iter a; next a 1; drain a",
    ] {
        assert!(first(lines).is_new(), "{lines}");
    }
}

/// A wrong length at the very end, where the case has gone on to a new map.
fn miscount(_: &Program, trace: &mut Trace, _: Process) {
    trace.answers.iter_mut().filter(|answer| answer.len == 777).for_each(|answer| answer.len += 1);
}

#[test]
fn a_new_violation_behind_a_known_one_is_reported() {
    for (name, plain) in [("clear-leaves-nan", false), ("clear-leaves-nan", true), ("second-same-size-growth", false)] {
        let mut case = corpus_case(name);
        case.lines.extend(super::case("u64 u64", "make; fill 0 777").lines);
        let mut checker = spoiled(&go(&case.go.unwrap().to_string()), plain, miscount);
        let found = problems(&mut checker, &case);
        assert!(
            found.iter().any(|problem| problem.is_new() && problem.labels[0].1.contains("778")),
            "{name}: {found:#?}"
        );
    }
}

#[test]
fn a_time_out_after_a_hazard_is_neither_a_known_bug_nor_a_pass() {
    for plain in [false, true] {
        let mut checker = spoiled(&go("1.23"), plain, |_, trace, process| {
            if process.mode == Mode::Throwaway {
                *trace = Trace::failed(Failure::Hang);
            }
        });
        let run = checker.settings.recipe.run(&corpus_case("freed-overflow")).unwrap();
        match checker.check_one(&run).unwrap() {
            Verdict::Skipped(why) => assert!(plain && why.contains("went silent")),
            // Lockstep has judged the steps before the hazard, and only those count.
            Verdict::Passed(answered) => assert!(!plain && answered.skipped > 0),
            failed => panic!("{failed:?}"),
        }
    }
}

#[test]
fn a_hang_before_any_misuse_of_memory_is_a_finding_on_plain_go() {
    let mut checker = spoiled(&go("1.23"), true, |program, trace, _| {
        if !program.steps.is_empty() {
            *trace = Trace::failed(Failure::Hang);
        }
    });
    let found = problems(&mut checker, &corpus_case("freed-overflow"));
    assert!(matches!(&found[..], [hang] if hang.rule == Rule::Hang && hang.is_new()), "{found:?}");
}

#[test]
fn a_crash_is_excused_only_once_memory_may_have_been_misused() {
    let crash_at = |answers: usize| {
        let mut checker = spoiled(&go("1.23"), true, move |program, trace, _| {
            if !program.steps.is_empty() {
                trace.answers.truncate(answers);
                trace.failure = Some(Failure::Crash("planted".into()));
            }
        });
        problems(&mut checker, &corpus_case("freed-overflow")).pop().unwrap().known
    };
    assert_eq!([10, 87].map(crash_at), [None, Some(Bug::FreedOverflow)]);
}
