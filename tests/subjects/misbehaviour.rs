//! Subjects that exit, hang, flood or print junk.

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::project::{Project, Said};

/// Generous, since other tests share the processor. Each of these takes about five seconds at most.
const LIMIT: Duration = Duration::from_secs(30);

/// Checks `command`, started with a child of its own, and makes sure that neither outlives the run.
#[track_caller]
fn survive(project: &Project, command: &str, flags: &str, status: i32) -> Said {
    project.write("start.sh", &format!("sleep 100 &\necho $$ $! >> pids\n{command}\n"));
    let began = Instant::now();
    let said = project.check("sh start.sh", &format!("--only generated --cases 2000 {flags}"), status);
    assert!(began.elapsed() < LIMIT, "it took {:?}", began.elapsed());
    assert!(said.text.len() < 4000 && !said.text.contains('\x1b'), "{:?}", said.text);
    let pids = project.read("pids").split_whitespace().collect::<Vec<_>>().join(",");
    let lives = || {
        let states = Command::new("ps").args(["-o", "stat=", "-p", &pids]).output().unwrap().stdout;
        String::from_utf8(states).unwrap().lines().any(|state| !state.trim().starts_with('Z'))
    };
    // A killed process takes a moment to go.
    let gone = (0..40).any(|_| !lives() || (sleep(Duration::from_millis(50)), false).1);
    assert!(gone, "one of {pids} is still there");
    said
}

#[track_caller]
fn fault(name: &str, flags: &str, rule: &str, words: &str) -> (Project, Said) {
    let project = Project::new();
    let said = survive(&project, &format!("exec node map.js {name}"), flags, 1);
    said.finding(rule);
    said.mentions(words);
    (project, said)
}

#[test]
fn an_exit_is_reported_with_its_status_and_last_words() {
    let (project, said) = fault("exits", "", "crash", "exit status: 7");
    said.mentions("out of luck");
    // The case that is blamed must be the guilty one, although the replies before it were lost too.
    project.run(said.finding("crash")["replay"].as_str().unwrap(), 1).finding("crash");
}

#[test]
fn a_replay_points_at_the_last_line_before_an_exit() {
    let project = Project::new();
    project.write("case.ops", "gomap 1\nmap u64 u64\nfill 0 5\nget 1\nget 2\ndel 1\nget 3\n");
    let said = project.run("gomap replay case.ops --subject 'node map.js exits'", 1);
    assert_eq!(said.finding("crash")["line"], 5);
    said.mentions("6 | del 1\n  | ----- it did not get through this");
}

#[test]
fn an_exit_that_no_one_case_causes_is_still_reported() {
    let (project, said) = fault("wears-out", "", "crash", "exit status: 9");
    said.mentions("again after the same cases, but not alone");
    project.run(said.finding("crash")["replay"].as_str().unwrap(), 1).finding("crash");
}

#[test]
fn so_is_a_hang() {
    fault("tires", "--patience 2s", "hang", "again after the same cases, but not alone");
}

#[test]
fn a_subject_that_is_slow_over_many_requests_has_not_hung() {
    let project = Project::new();
    project.write("case.ops", "gomap 1\nmap u64 u64\nfill 0 400\n");
    let began = Instant::now();
    let said = project.run("gomap replay case.ops --subject 'node map.js slow' --patience 1s", 0);
    assert!(said.json["ops"].as_u64().unwrap() > 400 && began.elapsed() < LIMIT);
}

#[test]
fn a_hang_is_reported() {
    fault("hangs", "--patience 1500ms", "hang", "stopped answering").1.mentions("raise --patience");
}

#[test]
fn a_flood_of_errors_does_not_put_off_the_verdict() {
    fault("floods-errors", "--patience 1500ms", "hang", "stopped answering");
}

#[test]
fn an_endless_line_is_cut_off() {
    fault("floods", "", "crash", "without ending a line");
}

#[test]
fn junk_is_quoted_with_its_request() {
    let (_, said) = fault("prints-junk", "", "crash", "debug: deleting` is not JSON");
    said.mentions(r#"after {"op":"del""#);
}

#[test]
fn a_missing_field_is_named() {
    fault("omits-len", "", "crash", "the reply has no `len`");
}

#[test]
fn an_extra_reply_is_blamed_on_the_protocol_and_not_the_map() {
    let (_, said) = fault("answers-twice", "", "crash", "it broke the protocol");
    assert_eq!(said.rules(false), ["crash"]);
}

#[test]
fn a_subject_that_fails_to_declare_itself_could_not_run() {
    let hello = |fields: &str| format!(r#"echo '{{"name":"x","values":["u64"],{fields}}}'; cat > /dev/null"#);
    for (command, words) in [
        ("echo no such module >&2; exit 4".into(), "exit status: 4; no such module"),
        ("exec sleep 100".into(), "did not answer `hello`"),
        ("exec yes".into(), "`y` is not JSON"),
        ("exec cat /dev/zero".into(), "without ending a line"),
        ("exec cat".into(), "unknown field `op`"),
        (hello(r#""protocol":2,"keys":["u64"]"#), "it speaks protocol 2"),
        (hello(r#""protocol":1,"keys":[]"#), "`keys` is empty"),
        (hello(r#""protocol":1,"keys":["int"]"#), "none of string, u32, u64, f64"),
        (hello(r#""protocol":1,"keys":["u64"],"features":["cursors"]"#), "`features` has \"cursors\""),
    ] {
        survive(&Project::new(), &command, "--patience 700ms", 3).mentions(words);
    }
}

#[test]
fn a_command_that_is_none_is_refused() {
    let project = Project::new();
    project.check("./absent", "", 3).mentions("cannot start");
    project.check(" ", "", 2).mentions("needs a command");
    project.check("node 'map.js", "", 2).mentions("missing closing quote");
}

#[test]
fn a_hang_that_comes_twice_and_no_more_is_not_taken_for_slowness() {
    let project = Project::new();
    project.write("case.ops", "gomap 1\nmap u64 u64\nfill 0 5\ndel 1\n");
    let said = project.run("gomap replay case.ops --subject 'node map.js hangs-twice'", 1);
    assert_eq!(said.finding("hang")["once"], true);
}

#[test]
fn an_exit_is_reported_even_if_the_subject_cannot_start_again() {
    let project = Project::new();
    let said = project.check("node map.js stays-dead", "--only generated --cases 200", 1);
    assert!(!project.operations(said.finding("crash")).is_empty());
}

#[test]
fn a_wrong_answer_that_does_not_recur_is_counted_as_failed_once() {
    let said = Project::new().check("node map.js wrong-once", "--only generated --cases 200", 1);
    assert_eq!(said.finding("len")["once"], true);
    assert_eq!(["failed_cases", "failed_once_cases"].map(|field| &said.json["subjects"][0][field]), [0, 1]);
}

#[test]
fn a_waiver_for_one_key_kind_does_not_cover_an_exit_that_any_case_may_have_caused() {
    // Some of these seeds end the batch with the waived kind.
    for seed in 1..=4 {
        let project = Project::new();
        project.write("known.txt", "rare crash string");
        let flags = format!("--seed {seed} --jobs 1 --only generated --cases 9 --known-failures known.txt");
        project.run(&format!("gomap check --subject 'node map.js exits-once' {flags}"), 1).finding("crash");
    }
}

#[test]
fn the_statistics_do_not_pass_a_map_that_stores_nothing() {
    Project::new().check("node map.js stores-nothing", "--only stats", 1).finding("len");
}

#[test]
fn a_replay_that_only_makes_its_map_before_a_waived_failure_is_no_pass() {
    let project = Project::new();
    project.write("case.ops", "gomap 1\nmap u64 u64\nset 1 1\n");
    project.write("known.txt", "len\nmissed\nlookup");
    project.run("gomap replay case.ops --subject 'node map.js stores-nothing' --known-failures known.txt", 3);
}
