//! Go's own bugs: found unaided, attributed, and exported as plain Go.

use std::process::Command;

use gomap::case::{KeyKind, ValueKind, corpus};
use gomap::judge::Rule;
use gomap::judge::rules::{self, Violation};
use gomap::map::Bug;
use gomap::map::profile::fixed_in;
use gomap::report::export::go_program;
use gomap::search::{Recipe, Run, cause, generate, shown_by_twin};
use gomap::subject::{Model, Subject};
use gomap::toolchain::Toolchain;

use crate::support::{Folder, assert_has, both_families, case, go, items};

#[test]
fn each_bug_has_a_corpus_case_that_its_fix_mends() {
    let cases: Vec<_> = corpus().into_iter().filter(|loaded| loaded.case.known.is_some()).collect();
    assert!(Bug::ALL.iter().all(|&bug| cases.iter().any(|loaded| loaded.case.known == Some(bug))));
    for loaded in cases {
        let shown = |model: Model| {
            shown_by_twin(&model, &Run::new(&loaded.case, &model, model.abilities()).unwrap()).map(|shown| shown.0)
        };
        let model = Model::new(loaded.case.go.unwrap().profile());
        assert_eq!(shown(model.clone()), loaded.case.known, "{}", loaded.name);
        assert_eq!(shown(model.fixing(loaded.case.known.unwrap())), None, "{}", loaded.name);
    }
}

#[test]
fn a_fix_that_ends_iterations_does_not_explain_other_rules() {
    let loaded = corpus().into_iter().find(|loaded| loaded.name.ends_with("reseed-repeats-swiss.ops")).unwrap();
    let model = Model::new(loaded.case.go.unwrap().profile());
    let run = Run::new(&loaded.case, &model, model.abilities()).unwrap();
    let twice = rules::judge(&run.program, &run.twin).unwrap();
    assert_eq!(cause(&model, &run.program, &twice), Some(Bug::ReseedRepeats));
    assert_eq!(cause(&model, &run.program, &Violation { rule: Rule::Removed, symptom: Rule::Removed, ..twice }), None);
}

#[test]
fn the_search_finds_the_reported_bugs_and_shrinks_them() {
    let report = Folder::new().run("check --go 1.21 --only generated --cases 100000 --seed 1 --json", 0).json();
    for bug in ["golang/go#70189", "golang/go#69110"] {
        assert!(items(&report["findings"]).iter().any(|finding| finding["known"] == bug), "{bug}");
    }
    assert!(items(&report["findings"]).iter().all(|finding| finding["operations"].as_u64().unwrap() <= 12));
}

/// Builds `source` and runs it for at most `limit`. Returns what it printed if it failed.
fn failure_of(source: &str, go: &Toolchain, limit: &str) -> Option<String> {
    let folder = Folder::new();
    folder.write("main.go", source);
    go.command(&["build", "-o", "main.exe", "main.go"]).dir(folder.path("")).run().expect(source);
    let output = Command::new(folder.path("main.exe")).arg(limit).output().unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[test]
fn an_exported_bug_fails_on_its_release_and_passes_on_a_fixed_one() {
    let loaded = corpus().into_iter().find(|loaded| loaded.case.known == Some(Bug::ClearLeavesNan)).unwrap();
    let source = go_program(&loaded.case);
    assert!(!source.contains("unsafe") && !source.contains("linkname"));
    assert_has(&failure_of(&source, &go("1.21"), "60s").unwrap(), &["range yielded NaN", "not in the map"]);
    assert_eq!(failure_of(&source, &both_families()[1], "200ms"), None);
}

#[test]
fn exported_keys_stay_text() {
    let case = case("string string", r#"set "\");panic(\"{{ 1 }}`\n\xff" "*/ </script>"; range"#);
    assert_eq!(failure_of(&go_program(&case), &both_families()[0], "10ms"), None);
}

#[test]
#[ignore = "builds 72 Go programs"]
fn a_case_of_each_kind_exports_to_a_program_that_passes() {
    for go in both_families() {
        for (key, value) in KeyKind::ALL.into_iter().flat_map(|key| ValueKind::ALL.map(|value| (key, value))) {
            let recipe = Recipe::new(Model::new(go.profile));
            let recipe = Recipe { keys: vec![key], values: vec![value], operations: Some(20), ..recipe };
            let mut case = generate(&recipe, 4 * key as u64 + value as u64).case;
            case.go = Some(go.release());
            assert_eq!(failure_of(&go_program(&case), &go, "1ms"), None, "{case}");
        }
    }
}

#[test]
#[ignore = "needs many Go releases"]
fn every_exported_bug_fails_where_it_is_listed_and_passes_where_it_is_fixed() {
    for loaded in corpus() {
        // conda-forge has no Go 1.21.0, the one release with this bug.
        let Some(bug) = loaded.case.known.filter(|&bug| bug != Bug::CloneMisaddresses) else { continue };
        let (source, affected) = (go_program(&loaded.case), loaded.case.go.unwrap());
        assert!(failure_of(&source, &go(&affected.to_string()), "120s").is_some(), "{}", loaded.name);
        if let Some(fixed) = fixed_in(bug, affected.version()) {
            assert_eq!(failure_of(&source, &go(&format!("1.{}", fixed.0)), "2s"), None, "{}", loaded.name);
        }
    }
}
