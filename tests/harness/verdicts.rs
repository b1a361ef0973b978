//! `ok` means that something was judged, and a finding is real.

use crate::support::{Folder, assert_has, items};

#[test]
fn a_run_that_judged_nothing_is_no_pass() {
    for flags in [
        "--only generated --cases 0",
        "--only stats --plain",
        "--only generated --cases 8 --shard 2/2",
        "--only stats --shard 2/2",
    ] {
        let printed = Folder::new().run(&format!("check --go 1.21 {flags}"), 3);
        assert_has(&printed.out, &["INCOMPLETE: 0 cases"]);
        assert_has(&printed.errors, &["nothing passed on go1.21.13"]);
    }
}

#[test]
fn a_replay_of_what_the_subject_cannot_do_is_no_pass() {
    let folder = Folder::new();
    for (lines, flags) in [("clone", "--go 1.14"), ("stats\nfill 0 9", "--plain")] {
        folder.write("a.ops", format!("gomap 1\nmap u64 u64\n{lines}\n"));
        assert_has(&folder.run(&format!("replay a.ops {flags}"), 3).errors, &["every case was skipped"]);
    }
}

#[test]
fn gos_known_bugs_raise_no_alarm_on_plain_go_and_are_called_resemblances() {
    let report =
        Folder::new().run("check --plain --go 1.14 --go 1.21 --only generated --cases 20000 --seed 1 --json", 0).json();
    assert!(!items(&report["findings"]).is_empty());
    for finding in items(&report["findings"]) {
        assert!(finding["resembles"] == true && finding["known"].is_string(), "{finding}");
    }
}

#[test]
fn a_resemblance_names_the_narrowest_bug_that_fits() {
    let folder = Folder::new();
    folder.write("a.ops", "gomap 1\nmap f64 u64\nnans 4\niter a\nnext a\nfill 0 20\nclear\ndrain a\n");
    assert_has(&folder.run("replay a.ops --go 1.21 --plain", 0).out, &["resembles known Go bug golang/go#70189"]);
}

#[test]
#[ignore = "needs Go 1.23.1"]
fn the_last_release_with_a_bug_shows_it() {
    assert_has(&Folder::new().run("check --go 1.23.1 --only corpus", 0).out, &["known Go bug golang/go#69110"]);
}
