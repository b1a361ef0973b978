//! Subjects that exit, hang, flood or print junk.

use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::desk::{Desk, Said};

/// Generous, since other tests share the processor. Each of these takes about five seconds at most.
const LIMIT: Duration = Duration::from_secs(30);

/// Checks `command`, started with a child of its own, and makes sure that neither outlives the run.
#[track_caller]
fn survive(desk: &Desk, command: &str, flags: &str, status: i32) -> Said {
    desk.write("start.sh", &format!("sleep 100 &\necho $$ $! >> pids\n{command}\n"));
    let began = Instant::now();
    let said = desk.check("sh start.sh", &format!("--only generated --cases 2000 {flags}"), status);
    assert!(began.elapsed() < LIMIT, "it took {:?}", began.elapsed());
    assert!(said.text.len() < 4000 && !said.text.contains('\x1b'), "{:?}", said.text);
    let pids = desk.read("pids").split_whitespace().collect::<Vec<_>>().join(",");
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
fn fault(name: &str, flags: &str, rule: &str, words: &str) -> (Desk, Said) {
    let desk = Desk::new();
    let said = survive(&desk, &format!("exec node map.js {name}"), flags, 1);
    said.finding(rule);
    said.mentions(words);
    (desk, said)
}

#[test]
fn an_exit_is_reported_with_its_status_and_last_words() {
    let (desk, said) = fault("exits", "", "crash", "exit status: 7");
    said.mentions("out of luck");
    // The case that is blamed must be the guilty one, although the replies before it were lost too.
    desk.run(said.finding("crash")["replay"].as_str().unwrap(), 1).finding("crash");
}

#[test]
fn a_replay_points_at_the_last_line_before_an_exit() {
    let desk = Desk::new();
    desk.write("case.ops", "gomap 1\nmap u64 u64\nfill 0 5\nget 1\nget 2\ndel 1\nget 3\n");
    assert_eq!(desk.run("gomap replay case.ops --subject 'node map.js exits'", 1).finding("crash")["line"], 5);
}

#[test]
fn an_exit_that_no_one_case_causes_is_still_reported() {
    fault("wears-out", "", "crash", "exit status: 9");
}

#[test]
fn a_hang_is_reported() {
    fault("hangs", "--patience 1500ms", "hang", "stopped answering");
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
        survive(&Desk::new(), &command, "--patience 700ms", 3).mentions(words);
    }
}

#[test]
fn a_command_that_is_none_is_refused() {
    let desk = Desk::new();
    desk.check("./absent", "", 3).mentions("cannot start");
    desk.check(" ", "", 2).mentions("needs a command");
    desk.check("node 'map.js", "", 2).mentions("missing closing quote");
}
