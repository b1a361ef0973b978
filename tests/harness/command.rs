//! The command: what it prints, what it saves, and its exit status.

use serde_json::json;

use crate::support::{Folder, assert_has, in_repository, items};

const GOOD: &str = "gomap 1\nmap u64 u64\nfill 0 100\nget 1\n";

#[test]
fn replay_reports_both_sides_as_json() {
    let folder = Folder::new();
    folder.write("a.ops", GOOD);
    let report = folder.run("replay a.ops --go go1.21.13 --json", 0).json();
    let result = &report["results"][0];
    assert_eq!((&report["cases"], &report["ops"], &result["go"]), (&json!(1), &json!(102), &json!("go1.21.13")));
    assert_eq!((&result["go_state"]["count"], &result["go_state"]["B"]), (&json!(100), &json!(5)));
    assert_eq!(result["go_state"], result["rust_state"]);
}

#[test]
fn one_bad_file_does_not_stop_the_rest() {
    let folder = Folder::new();
    folder.write("cases/a.ops", GOOD.replace("get", "gte"));
    folder.write("cases/b.ops", GOOD);
    folder.write("cases/deeper/raw", [2, 1, 0, 7, 0, 6, 0, 20]);
    let printed = folder.run("replay missing.ops cases --go 1.21 --json", 2);
    assert_has(&printed.errors, &["missing.ops", "a.ops:4", "did you mean `get`?"]);
    assert_eq!((items(&printed.json()["results"]).len(), items(&printed.json()["errors"]).len()), (2, 2));
}

#[test]
fn a_folder_with_only_other_text_is_no_pass() {
    let folder = Folder::new();
    folder.write("cases/README.md", "# Cases\ngomap replay runs them.\n");
    assert_has(&folder.run("replay cases", 2).errors, &["left out \"cases/README.md\"", "hold no case"]);
}

#[test]
fn a_report_never_replaces_a_case() {
    let folder = Folder::new();
    for name in ["a.ops", "b.ops", "raw"] {
        folder.write(name, GOOD);
    }
    for slip in ["replay --html a.ops b.ops", "replay --junit raw b.ops", "show a.ops --html a.ops"] {
        assert_has(&folder.run(slip, 2).errors, &["would replace"]);
    }
    assert_eq!([folder.read("a.ops"), folder.read("raw")], [GOOD; 2]);
    assert_has(&folder.run("show a.ops --subject nothing", 2).errors, &["--subject"]);
}

#[test]
fn what_a_release_lacks_is_skipped_and_not_passed() {
    let folder = Folder::new();
    folder.write("a.ops", "gomap 1\nmap f64 u64\nset 1 1\nclear\nclone\n");
    let report = folder.run("replay a.ops --json", 0).json();
    assert_eq!([0, 1].map(|go| report["results"][go]["skipped_ops"].as_u64().unwrap()), [2, 0]);
}

#[test]
fn what_follows_a_misuse_of_memory_is_not_counted_as_lockstep() {
    let folder = Folder::new();
    let case = std::fs::read_to_string(in_repository("corpus/bugs/clone-overruns-1.21.ops")).unwrap();
    folder.write("a.ops", case + "fill 1000 3000\n");
    let report = folder.run("replay a.ops --json", 0).json();
    let result = &report["results"][0];
    assert!(report["ops"] == 452 && result["skipped_ops"].as_u64().unwrap() > 2000, "{report}");
    assert_eq!(result["go_state"], result["rust_state"]);
}

#[test]
fn a_replay_that_ran_nothing_is_no_pass() {
    let folder = Folder::new();
    folder.write("a.ops", "gomap 1\nmap chosen u64\ncollide 0xffffffffffffffff\nfill 0 1000\n");
    assert_has(&folder.run("replay a.ops --go 1.26", 3).errors, &["every case was skipped"]);
}

#[test]
fn a_replay_command_keeps_the_flags_that_overrode_the_case() {
    let case = in_repository("corpus/bugs/clear-leaves-nan.ops");
    let printed = Folder::new().run(&format!("replay '{case}' --go 1.21 --seed 0 --hash portable"), 0);
    assert_has(&printed.out, &["--go 1.21.13 --seed 0 --hash portable\n"]);
}

#[test]
fn statistics_refuse_a_map_that_is_nearly_all_empty_buckets() {
    let folder = Folder::new();
    folder.write("a.ops", "gomap 1\nmap u64 u64\nstats\nmake 1000000\nset 1 1\n");
    assert_has(&folder.run("replay a.ops --library swiss", 2).errors, &["at most 671 buckets for each entry"]);
}

#[test]
fn a_known_bug_fails_only_when_denied() {
    let replay = format!("replay '{}' --go 1.21", in_repository("corpus/bugs/clear-leaves-nan.ops"));
    let printed = Folder::new().run(&replay, 0);
    assert_has(&printed.out, &["[removed]", "it was removed here", "known Go bug golang/go#70189, gone in Go 1.24"]);
    Folder::new().run(&format!("{replay} --deny-known"), 1);
}

#[test]
fn check_prints_its_seed_first_and_saves_what_replays_without_flags() {
    let folder = Folder::new();
    let printed = folder.run("check --go 1.21 --model 1.20 --only generated --cases 200 --seed 3 --junit j.xml", 1);
    assert!(printed.out.starts_with("seed 3\n"));
    assert_has(&folder.read("j.xml"), &["<failure", "lockstep"]);
    let saved = folder.list("findings");
    assert!(!saved.is_empty());
    for name in saved {
        assert_has(&printed.out, &[&format!("replay: gomap replay findings/{name}\n")]);
        assert_has(&folder.run(&format!("replay findings/{name}"), 1).out, &["error[lockstep]"]);
    }
}

#[test]
fn shrink_leaves_its_input_and_saves_a_small_case() {
    let folder = Folder::new();
    let noise: String = (0..100).map(|key| format!("get {key}\n")).collect();
    let long =
        format!("gomap 1\nmap f64 u64\ngo 1.21\nnans 5\n{noise}iter a\nnext a\nfill 0 90\n{noise}clear\ndrain a\n");
    folder.write("long.ops", &long);
    let finding = &folder.run("shrink long.ops --json", 0).json()["findings"][0];
    assert!(finding["known"] == "golang/go#70189" && finding["operations"].as_u64().unwrap() <= 6, "{finding}");
    assert_eq!(folder.read("long.ops"), long);
    folder.run("replay findings --deny-known", 1);
    folder.write("good.ops", GOOD);
    assert_has(&folder.run("shrink good.ops", 2).errors, &["nothing to shrink"]);
}

#[test]
fn odd_keys_stay_text_in_terminals_and_xml() {
    let folder = Folder::new();
    let key = "</failure>]]>\u{1b}[2J";
    folder.write("a.ops", format!("gomap 1\nmap string u64\nfill 0 12\nset \"{key}\" 1\n"));
    let printed = folder.run("replay a.ops --go 1.21 --model 1.20 --trace --junit j.xml", 1);
    let xml = folder.read("j.xml");
    assert!(!printed.out.contains('\u{1b}') && !xml.contains('\u{1b}'));
    assert_has(&xml, &["&lt;/failure&gt;]]&gt;"]);
}

#[test]
fn bad_usage_gets_status_2_and_every_command_has_examples() {
    let folder = Folder::new();
    for arguments in
        ["check --go 1.13", "check --go 1.23-noswiss", "check --shard 0/2", "check --go ./nothing", "replay"]
    {
        assert_has(&folder.run(arguments, 2).errors, &["error"]);
    }
    for command in ["check", "replay", "shrink", "export", "show", "go"] {
        assert_has(&folder.run(&format!("{command} --help"), 0).out, &["Example", &format!("  gomap {command} ")]);
    }
}

#[test]
fn an_assignment_operator_starts_from_zero_and_wraps() {
    let folder = Folder::new();
    folder.write("a.ops", "gomap 1\nmap string u64\nadd \"a\" 5\nsub \"a\" 2\nget \"a\"\nsub \"b\" 1\nget \"b\"\n");
    assert_has(&folder.run("replay a.ops --trace", 0).out, &["found 3 ", &format!("found {} ", u64::MAX)]);
    assert_has(&folder.run("export a.ops", 0).out, &["w.m[k] += v", "w.m[k] -= v"]);
}

#[test]
fn floats_that_round_to_one_float32_stay_two_interface_keys() {
    let folder = Folder::new();
    let lines = "fill 0 20\nset 16777216.0 1\nset 16777217.0 2\nset 5e-324 3\nget 16777216.0\nget 0.0\nrange";
    folder.write("a.ops", format!("gomap 1\nmap iface u64\n{lines}\n"));
    for flags in ["", "--plain"] {
        assert_has(&folder.run(&format!("replay a.ops --trace {flags}"), 0).out, &["found 1 ", "16777217.0 => 2"]);
    }
    assert_has(&folder.run("export a.ops", 0).out, &["float32(16777216.0)", "float64(16777217.0)", "float64(5e-324)"]);
}
