//! The twin equals Go, and the harness would notice if it did not.

use gomap::case::{Action, KeyKind, ValueKind, load};
use gomap::judge::{Rule, lockstep};
use gomap::report::{Finding, Report};
use gomap::search::{Examiner, Part, ROUND, Recipe, Rig, Setup, generate, replay, shrink};
use gomap::subject::{Fields, Mode, Model, Oracle, PlantedFault, Subject};
use gomap::toolchain::Toolchain;

use crate::support::{Folder, both_families, case, go, suite};

#[test]
fn the_corpus_runs_in_lockstep_and_shows_each_listed_bug() {
    for go in both_families() {
        let report = suite(&mut Rig::start(&Setup::new(go.clone())).unwrap(), Part::Corpus, 0, &Folder::new());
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
        let report = suite(&mut Rig::start(&Setup::new(go)).unwrap(), Part::Generated, 30_000, &Folder::new());
        assert!(!report.fails(false), "{:#?}", report.findings);
        let summary = &report.subjects[0];
        assert!(summary.states.len() >= 13);
        for (name, &count) in summary.states.iter().chain(&summary.mix) {
            assert!(count > 0, "{} never reached {name}", summary.go);
        }
        assert!(summary.mix["del"] * 10 >= summary.ops && summary.mix["yield"] * 10 >= summary.ops);
    }
}

#[test]
fn the_most_stack_maps_that_a_case_may_have_stay_in_place() {
    for go in both_families() {
        for kinds in ["iface empty", "struct string"] {
            let mut rig = Rig::start(&Setup::new(go.clone())).unwrap();
            let run = rig.prepare(&case(kinds, &"make stack; fill 0 3; range; ".repeat(64))).unwrap();
            assert_eq!(rig.problems(&run, 1).unwrap(), []);
        }
    }
}

/// Were there a use after free that the twin does not foresee, lockstep would depend on when Go collects.
#[test]
fn collecting_garbage_changes_nothing_before_a_hazard() {
    for go in [both_families().remove(0), go("1.21"), both_families().remove(1)] {
        let (model, mut oracle) = (Model::new(go.profile), Oracle::start(&go, Mode::Clobbering).unwrap());
        let (keys, values) = (vec![KeyKind::U64, KeyKind::Chosen, KeyKind::String], vec![ValueKind::U64]);
        let recipe = Recipe { keys, values, ..Recipe::new(model.clone()) };
        for run in (0..1500).map(|round| generate(&recipe, round * ROUND)) {
            let mut steps = run.program.steps.clone();
            steps.truncate(run.steps_before_hazard().unwrap_or(steps.len()));
            let latest = steps.iter_mut().rev().filter(|step| step.action == Action::Next);
            latest.take(4).for_each(|step| step.collects = true);
            let program = run.program.with_steps(steps);
            let difference = lockstep::first_difference(&oracle.run(&program).unwrap(), &model.trace(&program));
            assert_eq!(difference, None, "on {}:\n{}", go.name(), run.case);
        }
    }
}

fn faulty(go: &Toolchain, field: &str, from_len: u32) -> Rig {
    let fault = Some(PlantedFault { field: field.into(), from_len });
    Rig::start(&Setup { fault, ..Setup::new(go.clone()) }).unwrap()
}

#[test]
fn a_fault_in_any_compared_field_is_caught_saved_and_fails_again() {
    let case = case("u64 u64", "fill 0 20; get 3; iter a; next a 2; del 4; drain a");
    for go in both_families() {
        let fields = Fields::of(go.profile.swiss);
        let in_state = fields.header.iter().chain(fields.cursor).map(|field| field.name);
        let planted = ["count", "draws", "slot", "key", "value"].into_iter().chain(in_state);
        for field in planted.chain(fields.part.iter().copied()) {
            let (mut rig, folder) = (faulty(&go, field, 10), Folder::new());
            let problem = rig.problems(&rig.prepare(&case).unwrap(), 1).unwrap().remove(0);
            let reported = match field {
                "key" => "iteration set",
                "value" => "answer",
                field => field,
            };
            assert_eq!((problem.rule, problem.field.as_deref()), (Rule::Lockstep, Some(reported)));
            let saved = Finding::save(&rig, case.clone(), problem.clone(), &folder.path("findings"), 0.0);
            let loaded = load(saved.path.unwrap().as_ref()).unwrap();
            let mut report = Report::default();
            replay(&mut rig, &loaded, false, true, &mut report).unwrap();
            assert!(report.fails(false) && report.findings[0].problem.is_like(&problem), "{field}");
        }
    }
}

#[test]
fn a_difference_names_the_first_operation_and_both_values() {
    let mut rig = faulty(&both_families()[0], "B", 9);
    let run = rig.prepare(&case("u64 u64", "fill 0 8; set 100 1; set 101 1")).unwrap();
    let problem = rig.problems(&run, 1).unwrap().remove(0);
    assert_eq!(problem.labels, [(Some(1), "B: Go has 1, the twin has 0".into())]);
}

#[test]
fn a_wrong_order_is_told_from_a_wrong_set() {
    let go = both_families().remove(0);
    let case = case("u64 u64", "fill 0 5; range");
    let right = gomap::search::Run::new(&case, &Model::new(go.profile), gomap::case::Abilities::ALL).unwrap().twin;
    let field = |change: fn(&mut [gomap::subject::Answer])| {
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
            let mut rig = faulty(&go, field, 60);
            let problem = rig.problems(&rig.prepare(&long).unwrap(), 1).unwrap().remove(0);
            let (small, same) = shrink(&mut rig, &long, &problem).unwrap();
            assert!(small.lines.len() <= 12 && same.is_like(&problem), "{field} on {}:\n{small}", go.name());
        }
    }
}
