//! `--subject`, on a map that keeps to the protocol.

use crate::project::Project;

#[test]
fn a_bug_is_found_shrunk_replayed_and_gone_once_fixed() {
    let project = Project::new();
    let said = project.check("node map.js keeps-key", "--cases 100 --only generated", 1);
    let finding = said.finding("len");
    assert!(project.operations(finding).len() <= 3, "{}", said.text);
    let replay = finding["replay"].as_str().unwrap();
    project.run(replay, 1).mentions("the length is 5 here, not 4");

    project.write("map.js", &project.read("map.js").replace("\"keeps-key\":", "\"fixed\":"));
    project.run(replay, 0);
    project.check("node map.js keeps-key", "--cases 100 --only generated", 0);
}

#[test]
fn shrink_cuts_a_case_down_to_its_cause() {
    let project = Project::new();
    let noise = "get 3\nrange\nset 2 9\n".repeat(10);
    project.write("long.ops", &format!("gomap 1\nmap u64 u64\nfill 0 5\n{noise}del 1\n{noise}"));
    let said = project.run("gomap shrink long.ops --subject 'node map.js keeps-key'", 1);
    assert_eq!(project.operations(said.finding("len")), ["fill 0 5", "del 1"]);
}

#[test]
fn a_reported_panic_is_a_finding_with_its_message() {
    let said = Project::new().check("node map.js throws", "--cases 100 --only generated", 1);
    assert_eq!(said.rules(false), ["panic"]);
    said.mentions("index out of range");
}

#[test]
fn a_fixed_order_fails_only_a_map_that_promised_a_random_one() {
    let project = Project::new();
    assert_eq!(project.check("node map.js", "--only stats,corpus", 0).json["stats"], serde_json::json!([]));
    project.check("node map.js", "--only stats", 3).mentions("nothing passed on fixture");
    let said = project.check("node map.js claims-random", "--only stats", 1);
    assert_eq!(said.finding("random-start")["field"], "order-varies");
    project.run(said.finding("random-start")["replay"].as_str().unwrap(), 1).finding("random-start");
}

#[test]
fn what_was_not_declared_is_skipped_and_said() {
    let project = Project::new();
    project.write("clone.ops", "gomap 1\nmap u64 u64\nfill 0 3\nclone\nset 18446744073709551615 1\n");
    project.write("float.ops", "gomap 1\nmap f64 u64\nset nan 1\n");
    let said = project.run("gomap replay clone.ops float.ops --subject 'node map.js'", 0);
    said.mentions("skipped 1 case and 2 operations");
    said.mentions("it has no clone");
}

#[test]
fn the_command_is_split_into_words_and_no_shell_sees_it() {
    let project = Project::new();
    let name = "my map; $(touch ran) 'x'.js";
    project.write(name, &project.read("map.js"));
    let said = project.check(&shell_words::join(["node", name, "keeps-key"]), "--cases 100 --only generated", 1);
    project.run(said.finding("len")["replay"].as_str().unwrap(), 1).finding("len");
    assert!(!project.path().join("ran").exists());
}

#[test]
fn what_a_map_holds_is_checked_even_if_no_line_looks_at_it() {
    let project = Project::new();
    project.write("case.ops", "gomap 1\nmap u64 u64\nfill 0 1000\n");
    project.run("gomap replay case.ops --subject 'node map.js stores-zero'", 1).finding("stale");
}
