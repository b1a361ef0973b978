//! The text form and the byte form.

use gomap::case::{Abilities, Case, KeyKind, Loaded, Program, bytes, corpus, load, parse};
use gomap::search::{Recipe, Run, generate};
use gomap::subject::Model;
use gomap::toolchain::Release;

use crate::support::{Folder, assert_has, case};

const CLEAN: &str = "gomap 1\nmap string string\ngo 1.21.5\nset \"a #b\" \"\\x00\"\niter a\nnext a 2 @7\nclear\n";

fn model() -> Model {
    Model::new("1.26".parse::<Release>().unwrap().profile())
}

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
    let folder = Folder::new();
    let utf_16 = variants[2].encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in variants.map(String::into_bytes).into_iter().chain([utf_16]) {
        // Without its extension, it must still not pass for a raw fuzz input.
        for name in ["case.ops", "case"] {
            folder.write(name, &text);
            assert_eq!(load(&folder.path(name)).unwrap().case, parse(CLEAN).unwrap().0, "{name}: {text:?}");
        }
    }
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let folder = Folder::new();
    folder.write("a.ops", b"gomap 1\nmap string string\nget \"caf\xe9\"\n");
    assert_has(&load(&folder.path("a.ops")).unwrap_err().to_string(), &["a.ops:3", "save the file as UTF-8"]);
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
        let error = Loaded::from_text("a.ops".into(), &format!("gomap 1\nmap string string\n{line}\n")).unwrap_err();
        assert_has(&error.to_string(), &["a.ops:3", cause]);
        assert!(error.to_string().len() < 1000);
    }
    assert_has(&parse("gomap 2\nmap u64 u64").unwrap_err().message, &["newer gomap"]);
    assert_has(&parse("").unwrap_err().message, &["starts with"]);
}

#[test]
fn work_past_a_limit_is_refused() {
    let refusal = |case: Case| Run::new(&case, &model(), Abilities::ALL).unwrap_err().to_string();
    assert_has(&refusal(case("chosen u64", "fill 0 20000")), &["16384 entries"]);
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge.ops")).unwrap().set_len((64 << 20) + 1).unwrap();
    assert_has(&load(&folder.path("huge.ops")).unwrap_err().to_string(), &["64 MiB"]);
}

#[test]
fn long_generated_cases_stay_within_the_limits() {
    let recipe = Recipe { operations: Some(50_000), keys: vec![KeyKind::Chosen], ..Recipe::new(model()) };
    for case in (0..30).map(|index| generate(&recipe, index).case) {
        Run::new(&parse(&case.to_string()).unwrap().0, &model(), Abilities::ALL).unwrap();
    }
}

/// What a case does, whatever numbers its iterators and strings have.
fn yields(case: &Case) -> Vec<(String, u64)> {
    let answers = model().trace(&Program::new(case, Abilities::ALL)).answers.into_iter();
    let named = answers.filter(|answer| answer.outcome() == gomap::subject::Outcome::Yielded);
    named.map(|answer| (case.key_text(answer.key), answer.state)).collect()
}

#[test]
fn cases_survive_both_forms() {
    let recipe = Recipe { operations: Some(200), ..Recipe::new(model()) };
    for case in (0..1000).map(|index| generate(&recipe, index).case) {
        assert_eq!(yields(&parse(&case.to_string()).unwrap().0), yields(&case), "{case}");
        assert_eq!(bytes::decode(&bytes::encode(&case)).to_string(), case.to_string());
    }
    for Loaded { case, .. } in corpus() {
        assert_eq!(parse(&case.to_string()).unwrap().0, case);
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
        assert_eq!(parse(&case.to_string()).unwrap().0.lines.len(), case.lines.len());
        Run::new(&case, &model(), Abilities::ALL).unwrap();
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
