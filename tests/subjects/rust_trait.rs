//! The Rust trait, from a test and from a fuzz target.

use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::time::Duration;
use std::{fs, thread};

use gomap::SwissMap;
use gomap::conformance::Report;
use gomap::conformance::Rule;
use gomap::conformance::{Cursor, Options, Testable};
use gomap::internals::{bytes, parse};
use tempfile::TempDir;

use crate::project::operations;

const SOUND: u8 = 0;
const KEEPS_KEY: u8 = 1;
/// Like `KEEPS_KEY`, one time in eight.
const SOMETIMES_KEEPS_KEY: u8 = 2;
const PANICS: u8 = 3;
const HANGS: u8 = 4;
const RANGES_FOREVER: u8 = 5;
const CLAIMS_RANDOM: u8 = 6;

/// A sorted map whose faults strike when it has five entries.
struct Faulty<const FAULT: u8>(BTreeMap<u64, u64>);

impl<const FAULT: u8> Testable for Faulty<FAULT> {
    type Key = u64;
    type Value = u64;

    const RANDOM_ORDER: bool = FAULT == CLAIMS_RANDOM;

    fn make(_hint: usize) -> Self {
        Self(BTreeMap::new())
    }

    fn set(&mut self, key: u64, value: u64) {
        self.0.insert(key, value);
    }

    fn get(&mut self, key: &u64) -> Option<u64> {
        self.0.get(key).copied()
    }

    fn delete(&mut self, key: &u64) {
        match if self.0.len() == 5 { FAULT } else { SOUND } {
            KEEPS_KEY => {}
            SOMETIMES_KEEPS_KEY if fastrand::u8(..8) == 0 => {}
            PANICS => panic!("five is too many"),
            HANGS => loop {
                thread::park();
            },
            _ => drop(self.0.remove(key)),
        }
    }

    fn count(&mut self) -> usize {
        self.0.len()
    }

    fn range(&mut self, mut visit: impl FnMut(&u64, &u64)) {
        let most = if FAULT == RANGES_FOREVER && self.0.len() == 5 { usize::MAX } else { self.0.len() };
        self.0.iter().cycle().take(most).for_each(|(key, value)| visit(key, value));
    }
}

/// Our own map, which has every optional part.
struct Swiss(SwissMap<String, String>);

impl Testable for Swiss {
    type Key = String;
    type Value = String;

    const CLEAR: Option<fn(&mut Self)> = Some(|map| map.0.clear());
    const CLONE: Option<fn(&Self) -> Self> = Some(|map| Self(map.0.clone()));
    const CURSOR: Option<fn(&mut Self) -> Cursor<Self>> = Some(|map| {
        let mut cursor = map.0.cursor();
        Box::new(move |map| cursor.next(&map.0).map(|(key, value)| (key.clone(), value.clone())))
    });
    const RANDOM_ORDER: bool = true;

    fn make(hint: usize) -> Self {
        Self(SwissMap::with_capacity(hint))
    }

    fn set(&mut self, key: String, value: String) {
        self.0.insert(key, value);
    }

    fn get(&mut self, key: &String) -> Option<String> {
        self.0.get(key).cloned()
    }

    fn delete(&mut self, key: &String) {
        self.0.remove(key);
    }

    fn count(&mut self) -> usize {
        self.0.len()
    }

    fn range(&mut self, mut visit: impl FnMut(&String, &String)) {
        let mut cursor = self.0.cursor();
        while let Some((key, value)) = cursor.next(&self.0) {
            visit(key, value);
        }
    }
}

pub fn options() -> (TempDir, Options) {
    let folder = TempDir::new().unwrap();
    let options = Options { seed: Some(1), cases: 600, time: None, out: folder.path().into(), ..Options::default() };
    (folder, options)
}

pub fn rules(report: &Report) -> Vec<Rule> {
    assert_eq!(report.errors, [""; 0]);
    report.findings.iter().map(|finding| finding.problem.rule).collect()
}

fn panic_of(work: impl FnOnce() + std::panic::UnwindSafe) -> String {
    *catch_unwind(work).unwrap_err().downcast().unwrap()
}

fn finds_shrinks_and_replays<const FAULT: u8>() {
    let (_folder, options) = options();
    let report = options.search::<Faulty<FAULT>>().unwrap();
    assert_eq!(rules(&report), [Rule::Len]);
    let path = report.findings[0].path.as_ref().unwrap();
    let case = fs::read_to_string(path).unwrap();
    assert!(operations(&case).len() <= 3, "{case}");
    assert_eq!(rules(&options.replay::<Faulty<FAULT>>(path).unwrap()), [Rule::Len]);
    assert_eq!(rules(&options.replay::<Faulty<SOUND>>(path).unwrap()), []);
}

#[test]
fn a_bug_is_found_shrunk_replayed_and_gone_once_fixed() {
    finds_shrinks_and_replays::<KEEPS_KEY>();
    assert_eq!(rules(&options().1.search::<Faulty<SOUND>>().unwrap()), []);
}

#[test]
fn so_is_a_bug_that_shows_only_by_chance() {
    finds_shrinks_and_replays::<SOMETIMES_KEEPS_KEY>();
}

#[test]
fn a_map_with_every_optional_part_passes() {
    let report = options().1.search::<Swiss>().unwrap();
    assert_eq!((rules(&report), report.stats.len(), report.subjects[0].notes.len()), (vec![], 2, 0));
}

#[test]
fn check_panics_with_the_finding_and_how_to_replay_it() {
    let (_folder, options) = options();
    let text = panic_of(|| options.check::<Faulty<KEEPS_KEY>>());
    for words in ["GOMAP_SEED=1", "error[len]: Faulty<1>", "GOMAP_REPLAY=", "cargo test rust_trait::check_panics_with"]
    {
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn a_fuzz_input_is_shrunk_saved_and_replayed() {
    let (folder, options) = options();
    let case = parse("gomap 1\nmap u64 u64\nfill 0 5\nget 2\nrange\ndel 1\nfill 5 40\n").unwrap().remove(0).0;
    let (input, path) = (bytes::encode(&case), folder.path().join("crash-1"));
    options.fuzz::<Faulty<SOUND>>(&input);
    let text = panic_of(|| options.fuzz::<Faulty<KEEPS_KEY>>(&input));
    assert!(text.contains("error[len]"), "{text}");
    let saved = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    assert_eq!(operations(&fs::read_to_string(saved).unwrap()), ["fill 0 5", "del 1"]);

    fs::write(&path, &input).unwrap();
    assert_eq!(rules(&options.replay::<Faulty<KEEPS_KEY>>(&path).unwrap()), [Rule::Len]);
    assert_eq!(rules(&options.shrink::<Faulty<KEEPS_KEY>>(&path).unwrap()), [Rule::Len]);
    assert!(options.shrink::<Faulty<SOUND>>(&path).unwrap_err().to_string().contains("nothing to shrink"));
}

#[test]
fn no_fuzz_input_fails_a_sound_map() {
    let ((folder, options), mut rng) = (options(), fastrand::Rng::with_seed(1));
    for length in 0..200 {
        options.fuzz::<Swiss>(&Vec::from_iter((0..length).map(|_| rng.u8(..))));
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn a_panic_is_a_finding_with_its_message() {
    let report = options().1.search::<Faulty<PANICS>>().unwrap();
    assert_eq!(rules(&report), [Rule::Panic]);
    assert!(report.findings[0].problem.notes[0].contains("five is too many"));
}

#[test]
fn a_hang_is_a_finding_that_points_at_its_line() {
    let (folder, options) = options();
    let (options, path) = (Options { patience: Duration::from_millis(500), ..options }, folder.path().join("a.ops"));
    assert_eq!(rules(&options.search::<Faulty<HANGS>>().unwrap()), [Rule::Hang]);
    fs::write(&path, "gomap 1\nmap u64 u64\nfill 0 5\nget 1\nget 2\ndel 1\nget 3\n").unwrap();
    assert_eq!(options.replay::<Faulty<HANGS>>(&path).unwrap().findings[0].problem.line(), Some(2));
}

#[test]
fn a_range_that_never_ends_is_cut_off() {
    assert_eq!(rules(&options().1.search::<Faulty<RANGES_FOREVER>>().unwrap()), [Rule::Twice]);
}

#[test]
fn a_promise_of_random_order_is_tested_and_can_be_waived() {
    let (_folder, options) = options();
    assert_eq!(rules(&options.search::<Faulty<CLAIMS_RANDOM>>().unwrap()), [Rule::RandomStart]);
    let options = Options { known_failures: "random-start", ..options };
    assert!(!options.search::<Faulty<CLAIMS_RANDOM>>().unwrap().fails(false));
    assert!(panic_of(|| options.check::<Faulty<SOUND>>()).contains("no longer needed"));
}

#[test]
fn a_case_of_other_kinds_is_refused() {
    let (folder, options) = options();
    let path = folder.path().join("a.ops");
    fs::write(&path, "gomap 1\nmap f64 u64\nset nan 1\n").unwrap();
    assert!(options.replay::<Swiss>(&path).unwrap_err().to_string().contains("no case for a `map string string`"));
}
