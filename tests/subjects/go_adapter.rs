//! The Go adapter, from a module of the user's own.

use crate::project::{Project, ROOT};

const SOURCE: &str = include_str!("fixtures/main.go");

/// Sets up a module as docs/subjects.md says, and builds `./mine`.
fn module() -> Project {
    let project = Project::new();
    project.write("main.go", SOURCE);
    project.go(&["mod", "init", "example.com/mine"]);
    project.go(&["mod", "edit", "-replace", &format!("gomap/subject={ROOT}/go-subject")]);
    project.go(&["mod", "tidy"]);
    project.go(&["build"]);
    project
}

#[test]
fn a_bug_is_found_shrunk_replayed_and_gone_once_fixed() {
    let project = module();
    let said = project.check("./mine mine", "--cases 200", 1);
    let finding = said.finding("removed");
    assert!(project.operations(finding).len() <= 6, "{}", said.text);
    let replay = finding["replay"].as_str().unwrap();
    project.run(replay, 1).finding("removed");

    project.write("main.go", &SOURCE.replace("planted = true", "planted = false"));
    project.go(&["build"]);
    project.run(replay, 0);
    project.check("./mine mine", "--cases 200", 0);
}

#[test]
fn gos_own_map_passes_with_every_key_kind_and_a_random_order() {
    let said = module().check("./mine builtin", "--cases 400", 0);
    let summary = &said.json["subjects"][0];
    for operation in ["set", "get", "clear", "clone"] {
        assert!(summary["mix"][operation].as_u64().unwrap() > 0, "{summary}");
    }
    assert_eq!(said.json["stats"].as_array().unwrap().len(), 8);
}

#[test]
fn every_byte_and_number_crosses_the_wire() {
    let project = module();
    let bytes: String = (0..=255).map(|byte| format!("\\x{byte:02x}")).collect();
    let text = format!("set \"{bytes}\" \"\\\\u0041{bytes}\"\nset \"\" \"\\\",}}\"\nget \"{bytes}\"\nget \"\"");
    let floats = "set nan \"a\"\nset -0 \"b\"\nset -inf \"c\"\nset 5e-324 \"d\"\nget 0\nget nan";
    let numbers = format!("set {} \"a\"\nget {}", u64::MAX, u64::MAX - 1);
    for (kind, operations, len) in [("string", &*text, 2), ("f64", floats, 4), ("u64", &numbers, 1)] {
        project.write("case.ops", &format!("gomap 1\nmap {kind} string\n{operations}\nrange\n"));
        let said = project.run("gomap replay case.ops --subject './mine builtin'", 0);
        let result = &said.json["results"][0];
        assert_eq!((&result["skipped_ops"], &result["go_state"]["count"]), (&0.into(), &len.into()), "{kind}");
    }
}

#[test]
fn a_map_that_locks_and_prints_while_it_ranges_passes() {
    module().check("./mine locked", "--cases 200", 0).mentions("never changed during an iteration");
}

#[test]
fn a_panic_in_a_range_is_a_finding_with_its_message() {
    let project = module();
    let said = project.check("./mine brittle", "--cases 50 --only generated", 1);
    assert_eq!(said.rules(false), ["panic"]);
    said.mentions("the third entry");
}

#[test]
fn b_is_compared_with_gos() {
    let project = module();
    let said = project.check("./mine flat", "--only corpus", 1);
    assert_eq!(project.operations(said.finding("lockstep")).len(), 1);
    said.mentions("B is 0 here, and 1 in Go");
}

#[test]
fn a_missing_pair_of_kinds_is_named() {
    module().check("./mine lopsided", "", 3).mentions("lacks string with u64");
}
