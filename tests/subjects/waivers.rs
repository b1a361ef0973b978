//! The known-failures file.

use crate::project::{Project, Said};

#[track_caller]
fn check(fault: &str, file: &str, flags: &str, status: i32) -> Said {
    let project = Project::new();
    project.write("known.txt", file);
    project.check(&format!("node map.js {fault}"), &format!("--known-failures known.txt {flags}"), status)
}

#[test]
fn a_waiver_that_is_needed_passes_the_run_whatever_editor_wrote_it() {
    let said = check("stale-strings", "\u{feff}stale\tstring  # why\r\n\r\n# more\r\n", "--cases 500", 0);
    assert_eq!(said.rules(true), ["stale"]);
    said.mentions("waived: fixture breaks `stale`");
}

#[test]
fn a_waiver_covers_only_its_rule_and_key_kind() {
    for file in ["stale u64", "missed"] {
        assert_eq!(check("stale-strings", file, "--only generated --cases 50", 1).rules(false), ["stale"]);
    }
}

#[test]
fn a_waiver_that_is_no_longer_needed_fails_the_run_unless_it_is_rare() {
    let said = check("", "rare twice\nstale string\n", "--cases 500", 1);
    assert_eq!(said.rules(false), ["stale"]);
    said.mentions("known.txt:2: the waiver `stale string` is no longer needed");
}

#[test]
fn a_rare_waiver_still_waives() {
    assert_eq!(check("stale-strings", "rare stale", "--only generated --cases 50", 0).rules(true), ["stale"]);
}

#[test]
fn a_partial_run_does_not_call_a_waiver_unneeded() {
    for flags in ["--only generated --cases 600", "--cases 1200 --shard 2/2", "--cases 20"] {
        check("", "stale", flags, 0).mentions("too partial to tell");
    }
}

#[test]
fn a_waived_crash_does_not_end_the_search() {
    let said = check("omits-len", "crash", "--only generated --cases 60", 0);
    let count = |name: &str| said.json["subjects"][0][name].as_u64().unwrap();
    assert_eq!((said.rules(true), count("passed_cases") + count("failed_cases")), (vec!["crash"], 60));
    assert_eq!(count("cases"), count("passed_cases"));
}

#[test]
fn a_subject_that_answers_nothing_does_not_pass_by_a_waiver() {
    let said = check("never-makes", "panic", "--cases 100", 3);
    said.mentions("nothing passed on fixture");
    assert_eq!((&said.json["cases"], &said.json["ops"]), (&0.into(), &0.into()));
}

#[test]
fn the_file_reads_as_a_case_does() {
    let project = Project::new();
    let text = "\u{feff}# why\rSTALE String\r";
    let run = |content: &[u8], status| {
        std::fs::write(project.path().join("known.txt"), content).unwrap();
        project.check("node map.js stale-strings", "--known-failures known.txt --only generated --cases 50", status)
    };
    assert_eq!(run(&Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)), 0).rules(true), ["stale"]);
    run(b"stale\n# caf\xe9\n", 2).mentions("known.txt:2: not UTF-8");
}

#[test]
fn a_statistical_test_can_be_waived() {
    assert_eq!(check("claims-random", "random-start order-varies", "--only stats", 0).rules(true), ["random-start"]);
    check("", "random-start", "--only stats,corpus", 1).mentions("no longer needed");
}

#[test]
fn a_typo_is_refused_with_its_line() {
    for (file, words) in [
        ("len\nmised\n", "known.txt:2: `mised` is not a rule; choose from lockstep, len"),
        ("len float", "known.txt:1: `float` is not a key kind"),
        ("random-start u64", "`u64` is not a test"),
        ("rare", "`rare` is not a rule"),
    ] {
        check("", file, "", 2).mentions(words);
    }
    Project::new().check("node map.js", "--known-failures absent.txt", 2).mentions("absent.txt");
}
