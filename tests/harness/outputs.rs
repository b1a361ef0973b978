//! Whatever goes wrong with one output, the others and the exit status survive.

use std::process::Stdio;

use crate::support::{Folder, assert_has, finish, in_repository, items};

const PASSING: &str = "check --library swiss --only generated --cases 50";
const FAILING: &str = "check --go 1.21 --model 1.20 --only generated --cases 50 --seed 1";

#[test]
fn a_reader_that_has_gone_costs_no_report() {
    let (folder, (reader, writer)) = (Folder::new(), std::io::pipe().unwrap());
    drop(reader);
    let mut command = folder.gomap(&format!("{FAILING} --json --junit j.xml"));
    assert_eq!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code(), Some(1));
    assert_has(&folder.read("j.xml"), &["<failure", "</testsuites>"]);
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_no_success() {
    let (folder, export) = (Folder::new(), format!("export '{}'", in_repository("corpus/intro.ops")));
    for (arguments, status) in [(PASSING, 3), (&export, 3), (FAILING, 1)] {
        let full = Stdio::from(std::fs::File::create("/dev/full").unwrap());
        assert_has(&finish(folder.gomap(arguments).stdout(full), status).errors, &["cannot write to standard output"]);
    }
}

#[test]
fn a_report_that_cannot_be_written_hides_neither_the_next_nor_a_finding() {
    for (arguments, status) in [(PASSING, 3), (FAILING, 1)] {
        let folder = Folder::new();
        folder.write("file", "");
        let printed = folder.run(&format!("{arguments} --junit file/j.xml --html page.html --json"), status);
        assert_has(&printed.json()["errors"][0].to_string(), &["cannot write file/j.xml"]);
        assert_has(&folder.read("page.html"), &["j.xml"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn junit_is_not_green_when_a_later_output_fails() {
    let folder = Folder::new();
    folder.write("page/file", "");
    folder.run(&format!("{PASSING} --junit j.xml --html page"), 3);
    assert_has(&folder.read("j.xml"), &[r#"errors="1""#]);
    let full = Stdio::from(std::fs::File::create("/dev/full").unwrap());
    let printed = finish(folder.gomap(&format!("{PASSING} --junit j.xml --json")).stdout(full), 3);
    assert!(printed.errors.lines().last().unwrap().starts_with("INCOMPLETE"), "{}", printed.errors);
    assert_has(&folder.read("j.xml"), &[r#"errors="1""#, "standard output"]);
    assert_has(&folder.run(&format!("{PASSING} --junit j.xml --html j.xml"), 2).errors, &["both name"]);
}

#[test]
fn a_skipped_case_is_named_and_is_a_skipped_test() {
    let folder = Folder::new();
    folder.write("cases/a.ops", "gomap 1\nmap u64 u64\nget 1\n");
    folder.write("cases/b.ops", "gomap 1\nmap u64 u64\nclone\n");
    assert_has(&folder.run("replay cases --go 1.14 --junit j.xml", 0).out, &["b.ops on go1.14"]);
    assert_has(&folder.read("j.xml"), &[r#"skipped="1""#, "lacks every operation"]);
}

#[test]
fn a_run_that_cannot_start_says_so_in_every_report() {
    for (arguments, status) in [
        ("check --subject ./absent", 3),
        ("check --go ./absent", 2),
        ("check --subject x --known-failures absent", 2),
        ("replay absent.ops", 2),
    ] {
        let folder = Folder::new();
        folder.write("j.xml", "<the last report/>");
        assert_eq!(items(&folder.run(&format!("{arguments} --json --junit j.xml"), status).json()["errors"]).len(), 1);
        assert_has(&folder.read("j.xml"), &[r#"errors="1""#, "absent"]);
    }
    assert_eq!(items(&Folder::new().run("shrink absent.ops --json", 2).json()["errors"]).len(), 1);
}

#[test]
fn junit_is_valid_xml_with_skipped_counts_and_no_name_twice() {
    let folder = Folder::new();
    let case = std::fs::read_to_string(in_repository("corpus/bugs/clear-leaves-nan.ops")).unwrap();
    for name in ["a", "b\u{fffe}", "c"] {
        folder.write(&format!("cases/{name}.ops"), case.replace("clear\n", "clear # \u{ffff}\u{1}\n"));
    }
    folder.run("replay cases --go 1.21 --junit j.xml", 0);
    let xml = folder.read("j.xml");
    assert!(!xml.contains(['\u{ffff}', '\u{fffe}', '\u{1}']) && !xml.contains("disabled="), "{xml}");
    assert_has(&xml, &[r#"skipped="3""#, r#"go#70189" "#, r#"go#70189 #2""#, r#"go#70189 #3""#]);
}

#[test]
fn a_time_out_that_cannot_be_read_is_refused() {
    let folder = Folder::new();
    assert_has(&finish(folder.gomap("check --go 1.21").env("GOMAP_TIMEOUT", "soon"), 2).errors, &["GOMAP_TIMEOUT"]);
}
