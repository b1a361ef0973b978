//! The twin equals Go, and the harness would notice if it did not.

use super::*;
use crate::case::tests::recipe;
use crate::case::{Action, Answer, Fields, KeyKind, Outcome, ValueKind, corpus, digest, load};
use crate::generate::{ROUND, Recipe, generate};
use crate::judge::{Rule, lockstep};
use crate::map::inspect::{DRAWS, GROUP};

#[test]
fn the_corpus_runs_in_lockstep_and_shows_each_listed_bug() {
    for go in both_families() {
        let report = suite(&mut pinned(&go), SuitePart::Corpus, 0).0;
        let mut shown: Vec<_> = report.findings.iter().map(|finding| finding.problem.known).collect();
        shown.sort();
        assert_eq!(shown, go.profile.behaviour.bugs.iter().map(Some).collect::<Vec<_>>(), "{:#?}", report.findings);
        assert!(report.cases >= 40);
    }
}

#[test]
fn generated_cases_run_in_lockstep_and_reach_every_state_and_operation() {
    // The classic Go here has clear and clone.
    for go in [go("1.21"), both_families().remove(1)] {
        let report = suite(&mut pinned(&go), SuitePart::Generated, 30_000).0;
        assert!(!report.fails(false), "{:#?}", report.findings);
        let (summary, mix) = (&report.subjects[0], report.subjects[0].mix.by_name());
        assert!(summary.states.len() >= 13);
        for (name, &count) in summary.states.iter().chain(&mix) {
            assert!(count > 0, "{} never reached {name}", summary.go);
        }
        assert!(mix["del"] * 10 >= summary.ops && mix["yield"] * 10 >= summary.ops);
    }
}

#[test]
fn the_most_stack_maps_that_a_case_may_have_stay_in_place() {
    for go in both_families() {
        for kinds in ["iface empty", "struct string"] {
            let found = problems(&mut pinned(&go), &case(kinds, &"make stack; fill 0 3; range; ".repeat(64)));
            assert!(found.is_empty(), "{found:?}");
        }
    }
}

/// Were there a use after free that the twin does not foresee, lockstep would depend on when Go collects.
#[test]
fn collecting_garbage_changes_nothing_before_a_hazard() {
    for go in [both_families().remove(0), go("1.21"), both_families().remove(1)] {
        let mut oracle = pinned(&go).subject.sibling(Mode::Throwaway);
        let (keys, values) = (vec![KeyKind::U64, KeyKind::Chosen, KeyKind::String], vec![ValueKind::U64]);
        let recipe = Recipe { keys, values, ..Recipe::new(go.profile) };
        for run in (0..1500).map(|round| generate(&recipe, round * ROUND)) {
            let mut steps = run.program.steps.clone();
            steps.truncate(run.steps_before_hazard().unwrap_or(steps.len()));
            let latest = steps.iter_mut().rev().filter(|step| step.action == Action::Next);
            latest.take(4).for_each(|step| step.collects = true);
            let program = run.program.with_steps(steps);
            let difference =
                lockstep::first_difference(&oracle.run(&program, Pace::Usual).unwrap(), &go.profile.trace(&program));
            assert_eq!(difference, None, "on {}:\n{}", go.name(), run.case);
        }
    }
}

/// A Go in which `field` is wrong while the map has at least `from_len` entries.
fn faulty(go: &Toolchain, field: &'static str, from_len: u32) -> Checker {
    let fields = Fields::of(go.profile.swiss);
    spoiled(go, false, move |_, trace, _| {
        let mut dumps = trace.dumps.iter_mut();
        for (answer, state) in trace.answers.iter_mut().zip(&mut trace.states) {
            let (yielded, dump) =
                (answer.outcome() == Outcome::Yielded, (answer.outcome() == Outcome::Inspected).then(|| dumps.next()));
            match (field, dump.flatten()) {
                _ if answer.len < from_len => {}
                ("count", _) => answer.len += 1,
                ("key", _) if yielded => answer.key ^= 1,
                ("value", _) if answer.outcome() == Outcome::Found => answer.value ^= 1,
                (_, Some(dump)) if field == "slot" || fields.part.contains(&field) => {
                    // A dump has a group's record, its control word and its entries, and ends with the fields of a part.
                    let is_full = |at: usize| dump[at] == GROUP && dump[at + 3] >= 1000 && dump[at + 2] < 1000;
                    let first_value = || (0..dump.len() - 3).find(|&at| is_full(at)).map_or(3, |at| at + 3);
                    let place = fields.part.iter().position(|&name| name == field);
                    let at = place.map_or_else(first_value, |place| dump.len() - fields.part.len() + place);
                    (dump[at], answer.value) = (dump[at] ^ 1, !answer.value);
                }
                _ => {
                    let watched = fields.header.iter().chain(if yielded { fields.cursor } else { &[] }).chain([&DRAWS]);
                    watched.filter(|watched| watched.name == field).for_each(|watched| watched.flip(state, 1));
                    answer.state = digest(state);
                }
            }
        }
    })
}

#[test]
fn a_fault_in_any_compared_field_is_caught_saved_and_fails_again() {
    let case = case("u64 u64", "fill 0 20; get 3; iter a; next a 2; del 4; drain a");
    for go in both_families() {
        let fields = Fields::of(go.profile.swiss);
        let in_state = fields.header.iter().chain(fields.cursor).map(|field| field.name);
        let planted = ["count", "draws", "slot", "key", "value"].into_iter().chain(in_state);
        for field in planted.chain(fields.part.iter().copied()) {
            let (mut checker, folder) = (faulty(&go, field, 10), tempfile::tempdir().unwrap());
            let problem = problems(&mut checker, &case).remove(0);
            let reported = match field {
                "key" => "iteration set",
                "value" => "answer",
                field => field,
            };
            assert_eq!((problem.rule, problem.field.as_deref()), (Rule::Lockstep, Some(reported)));
            let saved = Finding::save(&checker, &case, problem.clone(), folder.path(), 0.0);
            let loaded = load(saved.path.unwrap().as_ref()).unwrap();
            let mut report = Report::default();
            replay(&mut checker, &loaded, false, &mut report).unwrap();
            assert!(report.fails(false) && report.findings[0].problem.is_like(&problem), "{field}");
        }
    }
}

#[test]
fn a_difference_names_the_first_operation_and_both_values() {
    let mut checker = faulty(&both_families()[0], "B", 9);
    let problem = problems(&mut checker, &case("u64 u64", "fill 0 8; set 100 1; set 101 1")).remove(0);
    assert_eq!(problem.labels, [(Some(1), "B: Go has 0, the twin has 1".into())]);
}

#[test]
fn a_wrong_order_is_told_from_a_wrong_set() {
    let case = case("u64 u64", "fill 0 5; range");
    let right = recipe("1.14").run(&case).unwrap().twin;
    let field = |change: fn(&mut [Answer])| {
        let mut wrong = right.clone();
        change(&mut wrong.answers[6..]);
        let index = lockstep::first_difference(&right, &wrong).unwrap();
        lockstep::name_field(&case, &right, &wrong, index, Fields::of(false)).unwrap().field
    };
    assert_eq!(field(|yields| yields.swap(0, 1)), "iteration order");
    assert_eq!(field(|yields| yields[0] = yields[1]), "iteration set");
}

#[test]
fn a_fault_in_a_thousand_operations_shrinks_to_a_dozen() {
    let mut rng = fastrand::Rng::with_seed(1);
    let line = |_| match (rng.u8(..10), rng.u32(..150)) {
        (0..5, key) => format!("set {key} {}", rng.u8(..)),
        (5..7, key) => format!("del {key}"),
        (7..9, key) => format!("get {key}"),
        _ => "next a 2".into(),
    };
    let long = case("u64 u64", &format!("iter a; {}", (1..1000).map(line).collect::<Vec<_>>().join("; ")));
    for go in both_families() {
        for field in ["count", "value", "slot"] {
            let mut checker = faulty(&go, field, 60);
            let problem = problems(&mut checker, &long).remove(0);
            let (small, same) = reduce(&mut checker, &long, &problem).unwrap();
            assert!(small.lines.len() <= 12 && same.is_like(&problem), "{field} on {}:\n{small}", go.name());
        }
    }
}

#[test]
fn the_library_maps_break_no_rule_even_where_go_does() {
    for swiss in [false, true] {
        let mut library = Checker::library(swiss, None);
        let recipe = library.settings.recipe.clone();
        // The library cannot be pinned, so Go's bugs get many tries.
        let bugs = corpus().into_iter().filter(|loaded| loaded.case.known.is_some());
        let runs = bugs.map(|loaded| (recipe.run(&loaded.case).unwrap(), 200));
        for (run, tries) in runs.chain((0..5000).map(|index| (generate(&recipe, index), 1))) {
            assert!(matches!(library.retry(&run, tries).unwrap(), Verdict::Passed(_)), "{}", run.case);
        }
    }
}
