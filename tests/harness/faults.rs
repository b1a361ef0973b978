//! Ctrl-C, a dying oracle and a full disk lose no finding and leave nothing behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::{Folder, assert_has, finish, go};

/// A check that finds a difference at once, and then goes on.
const FAILING: &str = "check --go 1.21 --model 1.20 --only generated --seed 1 --jobs 1 --junit j.xml";

/// Makes `command` start each oracle through a script, which notes its process id and then runs `last_line`.
fn through_script(folder: &Folder, command: &mut Command, last_line: &str) {
    go("1.21").oracle(gomap::internals::Build::Inspecting).unwrap();
    folder.write("start", format!("#!/bin/sh\necho $$ >> pids\n{last_line}\n"));
    fs::set_permissions(folder.path("start"), fs::Permissions::from_mode(0o755)).unwrap();
    command.env("GOMAP_EXEC", folder.path("start"));
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(60), "never: {what}");
        sleep(Duration::from_millis(20));
    }
}

/// Starts `arguments`, and waits until its oracle has been sent a megabyte of cases.
fn under_way(folder: &Folder, arguments: &str) -> Child {
    let mut command = folder.gomap(arguments);
    through_script(folder, &mut command, "tee -a sent | \"$1\"");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("cases are sent", || fs::metadata(folder.path("sent")).is_ok_and(|sent| sent.len() > 1 << 20));
    child
}

fn signal(name: &str, target: impl ToString) {
    finish(Command::new("sh").args(["-c", &format!("kill -{name} {}", target.to_string())]), 0);
}

fn assert_no_oracle_is_left(folder: &Folder) {
    wait_until("every oracle is gone", || {
        let processes = finish(Command::new("ps").args(["-A", "-o", "pgid=,stat="]), 0).out;
        let living = |group: &str| {
            processes.lines().any(|line| line.split_whitespace().next() == Some(group) && !line.contains('Z'))
        };
        !folder.read("pids").lines().any(living)
    });
}

#[test]
fn ctrl_c_keeps_the_findings_and_the_report() {
    let folder = Folder::new();
    let child = under_way(&folder, &format!("{FAILING} --time 10m"));
    signal("INT", child.id());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&output.stdout), &["error[lockstep]", "FAILED"]);
    assert_has(&folder.read("j.xml"), &["interrupted", "</testsuites>"]);
    assert!(folder.list("findings").iter().all(|name| name.ends_with(".ops")));
    folder.run("replay findings", 1);
    assert_no_oracle_is_left(&folder);
}

#[test]
fn no_oracle_outlives_a_killed_command() {
    let folder = Folder::new();
    let mut child = under_way(&folder, &format!("{FAILING} --time 10m"));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_no_oracle_is_left(&folder);
}

#[test]
fn an_oracle_that_dies_once_is_a_finding_with_the_cases_that_led_up_to_it() {
    let folder = Folder::new();
    let child = under_way(&folder, "check --go 1.21 --only generated --seed 1 --jobs 1 --time 10m");
    signal("KILL", format!("-{}", folder.read("pids").lines().next().unwrap()));
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let out = String::from_utf8_lossy(&output.stdout);
    assert_has(&out, &["error[crash]", "SIGKILL", "did not happen again", "that led up to it"]);
    let saved = out.split("replay: gomap replay ").nth(1).unwrap().lines().next().unwrap();
    assert!(folder.read(saved).matches("gomap 1\n").count() > 100);
    assert_no_oracle_is_left(&folder);
}

#[test]
fn a_command_that_is_suspended_for_longer_than_its_patience_blames_nobody() {
    let folder = Folder::new();
    let child = under_way(&folder, "check --go 1.21 --only generated --seed 1 --jobs 1 --cases 15000 --patience 2s");
    // With the oracle stopped first, the command is certain to be waiting for it.
    let oracle = format!("-{}", folder.read("pids").lines().next().unwrap());
    signal("STOP", &oracle);
    sleep(Duration::from_millis(200));
    signal("STOP", child.id());
    sleep(Duration::from_secs(4));
    signal("CONT", child.id());
    sleep(Duration::from_millis(200));
    signal("CONT", &oracle);
    let output = child.wait_with_output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), &["ok: 15,000 cases"]);
}

#[test]
fn an_oracle_that_always_dies_or_hangs_is_reported_with_its_case() {
    // Each greets, and then gets no input: at once its end, or never.
    for (last_line, rule) in [
        ("\"$1\" < /dev/null", "error[crash]"),
        ("sleep 600 | \"$1\"", "no answer for 1s 500ms; if it is only slow, raise --patience"),
    ] {
        let folder = Folder::new();
        folder.write("a.ops", "gomap 1\nmap u64 u64\nset 1 1\n");
        let mut command = folder.gomap("replay a.ops --go 1.21");
        through_script(&folder, &mut command, last_line);
        assert_has(&finish(command.env("GOMAP_TIMEOUT", "1500ms"), 1).out, &[rule, "gomap replay a.ops"]);
        assert_no_oracle_is_left(&folder);
    }
}

#[test]
fn on_a_full_disk_the_case_is_printed_and_no_file_is_half_written() {
    let folder = Folder::new();
    go("1.21").oracle(gomap::internals::Build::Inspecting).unwrap();
    folder.write("j.xml", "the last report");
    // With this limit, each write to a file fails as it does on a full disk.
    let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {FAILING} --cases 50");
    let mut command = Command::new("sh");
    let printed = finish(command.args(["-c", &script, env!("CARGO_BIN_EXE_gomap")]).current_dir(folder.path("")), 1);
    assert_has(&printed.out, &["error[lockstep]", "here is the case", "gomap 1"]);
    assert_has(&printed.errors, &["cannot write j.xml"]);
    assert_eq!((folder.list("findings"), folder.list("")), (vec![], vec!["findings".into()]));
}
