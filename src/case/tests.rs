//! The text form and the byte form.

use std::fs;

use super::*;
use crate::generate::{Recipe, generate};
use crate::twin::Profile;

pub fn case(kinds: &str, operations: &str) -> Case {
    parsed(&format!("gomap 1\nmap {kinds}\n{}", operations.replace("; ", "\n")))
}

pub fn recipe(release: &str) -> Recipe {
    Recipe::new(Profile::of(release.parse().unwrap()))
}

fn parsed(text: &str) -> Case {
    parse(text).unwrap().remove(0).0
}

/// What reading a folder with this one file gives, and what reading the file itself does.
fn read(name: &str, content: impl AsRef<[u8]>) -> (Result<Vec<Loaded>, String>, Result<Loaded, String>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    let in_folder = load_all(folder.path()).collect::<crate::Result<_>>();
    (in_folder.map_err(|error| error.to_string()), load(&folder.path().join(name)).map_err(|error| error.to_string()))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} in:\n{text}");
}

const CLEAN: &str = "gomap 1\nmap string string\ngo 1.21.5\nset \"a #b\" \"\\x00\"\niter a\nnext a 2 @7\nclear\n";

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        format!("# note\n{CLEAN}").replace('\n', "\r"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace("set ", "\tset\t").replace('\n', " \t\n"),
        format!("\n\n{}", CLEAN.replace('\n', "  # note\n\n")),
        CLEAN.replace("set", "SET").replace("next", "Next").replace("gomap", "GOMAP"),
        CLEAN.replace("1.21.5", "go1.21.5"),
        CLEAN.trim_end().into(),
    ];
    let utf_16 = variants[2].encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in variants.map(String::into_bytes).into_iter().chain([utf_16]) {
        // Without its extension, it must still not pass for a raw fuzz input.
        for name in ["case.ops", "case"] {
            assert_eq!(read(name, &text).1.unwrap().case, parsed(CLEAN), "{name}: {text:?}");
        }
    }
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let refusal = read("a.ops", b"gomap 1\nmap string string\nget \"caf\xe9\"\n").1.unwrap_err();
    assert_has(&refusal, &["a.ops:3", "save the file as UTF-8"]);
}

#[test]
fn text_never_passes_for_a_fuzz_input() {
    let texts: [&[u8]; 4] = [b"404: Not Found", b"<html>caf\xe9</html>\n", b"", b"# Cases\ngomap replay runs them.\n"];
    for text in texts {
        let (in_folder, named) = read("download", text);
        assert!(in_folder.unwrap().is_empty());
        assert_has(&named.unwrap_err(), &["this is text, but no case"]);
    }
    // A download that failed may have the name of a fuzz input, but not its digest.
    let named_for = |text: &str| format!("crash-{}", sha1_smol::Sha1::from(text).digest());
    assert_has(&read(&named_for("an input"), "404: Not Found").0.unwrap_err(), &["this is text, but no case"]);
    assert_eq!(read(&named_for("an input"), "an input").1.unwrap().case, bytes::decode(b"an input"));
}

#[test]
fn an_archive_never_passes_for_a_fuzz_input() {
    let tar = [&[0; 257][..], b"ustar\0"].concat();
    for archive in [&b"PK\x03\x04\x14\0"[..], b"\x1f\x8b\x08\0", &tar] {
        let (in_folder, named) = read("findings", archive);
        assert!(in_folder.unwrap().is_empty());
        assert_has(&named.unwrap_err(), &["an archive"]);
    }
}

#[test]
fn a_mistyped_case_is_an_error_under_any_name_and_in_a_folder() {
    let mistakes: [(&[u8], &str); 5] = [
        (b"gomp 1\nmap u64 u64\nset 1 1\n", "did you mean `gomap`?"),
        (b"gomap1\nmap u64 u64\n", "did you mean `gomap`?"),
        (b"map u64 u64\nset 1 1\n", "starts with the line `gomap 1`"),
        (b"gomp 1\nmap string u64\nset \"caf\xe9\" 1\n", "not UTF-8"),
        (b"gomp 1\nmap u64 u64\nset 1 1\n\x1a", "did you mean `gomap`?"),
    ];
    for (text, cause) in mistakes {
        let (in_folder, named) = read("case.txt", text);
        [in_folder.unwrap_err(), named.unwrap_err()].iter().for_each(|error| assert_has(error, &[cause]));
    }
    assert!(read("README.md", "An example:\ngomap 1\nmap u64 u64\n").0.unwrap().is_empty());
}

#[test]
fn a_file_may_hold_cases_that_run_one_after_another() {
    let (in_folder, named) = read("a.ops", format!("{CLEAN}gomap 1\nmap u64 u64\nget 1\n"));
    let cases: Vec<_> = in_folder.unwrap().into_iter().map(|loaded| (loaded.case, loaded.leads_up)).collect();
    assert_eq!(cases, [(parsed(CLEAN), true), (case("u64 u64", "get 1"), false)]);
    assert_eq!(named.unwrap().case, case("u64 u64", "get 1"));
}

#[test]
fn a_float_in_an_interface_key_is_never_rounded() {
    let key = |word: &str| parse(&format!("gomap 1\nmap iface u64\nget {word}")).map(|mut cases| cases.remove(0).0);
    for (word, printed) in [("1.5", "1.5"), ("0.1", "0.1"), ("-0", "-0.0"), ("nan", "nan"), ("-inf", "-inf")] {
        assert_has(&key(word).unwrap().to_string(), &[&format!("get {printed}\n")]);
    }
    for (word, rounded) in [("16777217.0", "16777216.0"), ("1e300", "inf"), ("5e-324", "0.0"), ("0.1000000001", "0.1")]
    {
        assert_has(&key(word).unwrap().to_string(), &[&format!("get {word}\n")]);
        assert_ne!(key(word).unwrap().lines[0].op, key(rounded).unwrap().lines[0].op);
    }
}

#[test]
fn maps_are_limited_by_the_memory_that_they_hold_together() {
    let refusal = |kinds: &str, lines: &str| {
        let text = format!("gomap 1\nmap {kinds}\n{}", lines.replace("; ", "\n"));
        Loaded::from_text("a.ops", &text).err().map(|error| error.to_string())
    };
    let held: String = (0..4).map(|name| format!("make 8388608; iter a{name}; next a{name}; ")).collect();
    assert_has(&refusal("string string", &held).unwrap(), &["a.ops:12", "at most 2 GiB"]);
    assert_has(&refusal("big big", "fill 0 4000000; clone").unwrap(), &["a.ops:4"]);
    // Maps that come and go, and keys that are set again, do not add up.
    assert_eq!(refusal("string string", &"make 8388608; ".repeat(20)), None);
    assert_eq!(refusal("big big", &"fill 0 1000000; ".repeat(16)), None);
    assert_eq!(refusal("string string", "fill 0 16777216"), None);
}

#[test]
fn each_row_builds_the_operation_that_has_its_number() {
    for (number, row) in OPERATIONS.iter().enumerate() {
        assert_eq!(usize::from((row.build)(1, 1).parts().0), number, "{}", row.name);
    }
}

#[test]
fn a_mistake_gets_its_line_and_cause() {
    let long = format!("get \"{}\"", "x".repeat((1 << 20) + 1));
    let mistakes = [
        ("sett \"1\" \"2\"", "did you mean `set`?"),
        ("set \"1\"", "the value is missing"),
        ("set 1 2", "double quotes"),
        ("set “1” “2”", "straight double quotes"),
        ("get \"1", "no closing quote"),
        ("get \"\\q\"", "the escapes are"),
        ("get \"1\" \"2\"", "one word too many"),
        ("next a", "no `iter` line"),
        ("fill 5 1", "cannot be the smaller"),
        ("nans 1", "needs f64"),
        ("go /bin/sh", "expected a Go release"),
        ("make 99999999999", "from 0 to 8388608"),
        ("churn 16000000", "at most 16777216 single operations"),
        (&long, "at most 1048576 bytes"),
    ];
    for (line, cause) in mistakes {
        let error = Loaded::from_text("a.ops", &format!("gomap 1\nmap string string\n{line}\n")).unwrap_err();
        assert_has(&error.to_string(), &["a.ops:3", cause]);
        assert!(error.to_string().len() < 1000);
    }
    assert_has(&parse("gomap 2\nmap u64 u64").unwrap_err().message, &["newer gomap"]);
    assert_has(&parse("").unwrap_err().message, &["starts with"]);
}

#[test]
fn work_past_a_limit_is_refused() {
    let refusal = |case: Case| recipe("1.26").run(&case).unwrap_err().to_string();
    assert_has(&refusal(case("chosen u64", "fill 0 20000")), &["16384 entries"]);
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len((64 << 20) + 1).unwrap();
    assert_has(&load(huge.path()).unwrap_err().to_string(), &["64 MiB"]);
}

#[test]
fn long_generated_cases_stay_within_the_limits() {
    let cases = Recipe { operations: Some(50_000), keys: vec![KeyKind::Chosen], ..recipe("1.26") };
    for case in (0..30).map(|index| generate(&cases, index).case) {
        recipe("1.26").run(&parsed(&case.to_string())).unwrap();
    }
}

/// What a case does, whatever numbers its iterators and strings have.
fn yields(case: &Case) -> Vec<(String, u64)> {
    let answers = recipe("1.26").profile.trace(&Program::new(case, Abilities::ALL)).answers.into_iter();
    let named = answers.filter(|answer| answer.outcome() == Outcome::Yielded);
    named.map(|answer| (case.key_text(answer.key), answer.state)).collect()
}

#[test]
fn cases_survive_both_forms() {
    let cases = Recipe { operations: Some(200), ..recipe("1.26") };
    for case in (0..1000).map(|index| generate(&cases, index).case) {
        assert_eq!(yields(&parsed(&case.to_string())), yields(&case), "{case}");
        assert_eq!(bytes::decode(&bytes::encode(&case)).to_string(), case.to_string());
    }
    for Loaded { case, .. } in corpus() {
        assert_eq!(parsed(&case.to_string()), case);
    }
}

#[test]
fn any_bytes_are_a_case_within_the_limits() {
    let mut rng = fastrand::Rng::with_seed(1);
    for len in 0..300 {
        let mut input = vec![0; len];
        rng.fill(&mut input);
        let case = bytes::decode(&input);
        assert_eq!(bytes::decode(&bytes::encode(&case)).to_string(), case.to_string());
        assert_eq!(parsed(&case.to_string()).lines.len(), case.lines.len());
        recipe("1.26").run(&case).unwrap();
    }
}

/// Stored fuzz corpora depend on these bytes.
#[test]
fn the_byte_form_is_frozen() {
    let text = "seed 300; hash aes; make 9; set 1 2; add 1 2; get 1; index 1; del 1; fill 2 5; unfill 2 3; churn 4; \
        nans 2; iter a; next a 3 @5; drain a; range; range 2; clear; clone; swap; make nil";
    let stored: &[u8] = &[
        3, 1, 1, 172, 2, 0, 0, 1, 9, 1, 191, 224, 3, 2, 2, 191, 224, 3, 2, 3, 191, 224, 3, 4, 191, 224, 3, 5, 191, 224,
        3, 6, 2, 3, 7, 2, 1, 8, 4, 9, 2, 10, 0, 139, 0, 3, 5, 12, 0, 13, 0, 13, 2, 14, 15, 16, 0, 4,
    ];
    assert_eq!(bytes::encode(&case("f64 u64", text)), stored);
    assert_eq!(bytes::decode(stored), case("f64 u64", text));
}

#[test]
fn a_later_operation_has_a_prefix_and_leaves_its_code_in_version_1_as_it_was() {
    let stored: &[u8] = b"\0gomap\0\x02\x12\xed\x02\x01\0\0\0\x11\x01\x02";
    let later = case("u64 u64", "hash portable; sub 1 2");
    assert_eq!((bytes::encode(&later), bytes::decode(stored)), (stored.to_vec(), later));
    assert_eq!(bytes::decode(&stored[10..]), case("u64 u64", "hash portable; make 2"));
}
