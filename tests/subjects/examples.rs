//! The verdicts that docs/subjects.md gives for the examples. examples/rust_map.rs holds its own tests.

use shell_words::quote;

use crate::project::{Project, ROOT};

fn example(path: &str) -> String {
    quote(&format!("{ROOT}/examples/{path}")).into()
}

fn swiss() -> Project {
    let project = Project::new();
    project.go(&[
        "build",
        "-C",
        &format!("{ROOT}/examples/swiss"),
        "-o",
        project.path().join("swiss").to_str().unwrap(),
    ]);
    project
}

#[test]
fn javascripts_map_differs_from_gos_only_in_its_float_keys() {
    let flags = format!("--cases 1000 --known-failures {}", example("node/known-failures.txt"));
    let said = Project::new().check(&format!("node {}", example("node/map.js")), &flags, 0);
    assert_eq!(said.rules(true), ["len", "lookup", "missed"]);
    assert!(said.findings(true).iter().all(|finding| finding["field"] == "f64"));
}

#[test]
fn swiss_breaks_only_the_rules_that_its_file_waives() {
    let flags = format!("--cases 8000 --known-failures {}", example("swiss/known-failures.txt"));
    let said = swiss().check("./swiss", &flags, 0);
    assert!(["missed", "removed", "stale"].iter().all(|rule| said.rules(true).contains(rule)), "{}", said.text);
}

#[test]
fn the_saved_swiss_cases_still_fail() {
    let project = swiss();
    // These cases can break other rules too, and a replay ends at the first that is not waived.
    let rules = ["missed", "twice", "twice-new", "removed", "stale"];
    for (case, rule, subject) in [
        ("split-misses", "missed", "./swiss"),
        ("rehash-repeats", "twice", "./swiss"),
        ("growth-keeps-removed", "removed", "./swiss"),
        ("growth-keeps-stale", "stale", "./swiss"),
        ("zero-clear-hangs", "hang", "'./swiss -zero' --patience 1s"),
    ] {
        project.write("others.txt", &Vec::from_iter(rules.into_iter().filter(|&other| other != rule)).join("\n"));
        let case = example(&format!("swiss/cases/{case}.ops"));
        project.run(&format!("gomap replay {case} --known-failures others.txt --subject {subject}"), 1).finding(rule);
    }
}
