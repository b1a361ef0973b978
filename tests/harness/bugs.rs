//! Go's own bugs: found unaided, attributed, and exported as plain Go.

use std::process::Command;

use std::time::{Duration, Instant};

use gomap::internals::{KeyKind, Recipe, Toolchain, ValueKind, corpus, fixed_in, generate};
use gomap::map::Bug;

use crate::support::{Folder, assert_has, both_families, go, items};

#[test]
fn the_search_finds_the_reported_bugs_and_shrinks_them() {
    let report = Folder::new().run("check --go 1.21 --only generated --cases 100000 --seed 1 --json", 0).json();
    for bug in ["golang/go#70189", "golang/go#69110"] {
        assert!(items(&report["findings"]).iter().any(|finding| finding["known"] == bug), "{bug}");
    }
    assert!(items(&report["findings"]).iter().all(|finding| finding["operations"].as_u64().unwrap() <= 12));
}

/// A case as `gomap export` prints it.
fn exported(case: impl ToString) -> String {
    let folder = Folder::new();
    folder.write("a.ops", case.to_string());
    folder.run("export a.ops", 0).out
}

/// A reproducer, built.
struct Reproducer(Folder);

impl Reproducer {
    fn build(source: &str, go: &Toolchain) -> Self {
        let folder = Folder::new();
        folder.write("main.go", source);
        go.command(&["build", "-o", "main.exe", "main.go"]).dir(folder.path("")).run().expect(source);
        Self(folder)
    }

    /// Its tries, or else what it printed as it failed.
    fn run(&self, limit: &str) -> Result<u64, String> {
        let output = Command::new(self.0.path("main.exe")).arg(limit).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.success() { Ok(text.split(' ').nth(3).unwrap().parse().unwrap()) } else { Err(text) }
    }
}

/// Shows that `source` fails on `broken`, and gives what it printed. On `fixed`, it must then pass twenty times as
/// many tries as a failure took on average.
fn fails_until_fixed(source: &str, broken: &Toolchain, fixed: Option<Toolchain>) -> String {
    let broken = Reproducer::build(source, broken);
    let (began, failures) = (Instant::now(), [(); 3].map(|()| broken.run("120s").expect_err(source)));
    // A crash does not say in which try it came. No try takes less than ten microseconds.
    let most = (began.elapsed().as_micros() / Duration::from_micros(30).as_micros()) as u64;
    let tries = |text: &String| text.strip_prefix("try ")?.split(':').next()?.parse().ok();
    let needed = 20 * failures.iter().map(|text| tries(text).unwrap_or(most)).sum::<u64>() / 3;
    if let Some(fixed) = fixed.map(|go| Reproducer::build(source, &go)) {
        let mut passed = 0;
        while passed < needed {
            passed += fixed.run("500ms").expect(source);
        }
    }
    failures.concat()
}

#[test]
fn an_exported_bug_fails_on_its_release_and_passes_on_a_fixed_one() {
    let loaded = corpus().into_iter().find(|loaded| loaded.case.known == Some(Bug::ClearLeavesNan)).unwrap();
    let source = exported(&loaded.case);
    assert!(!source.contains("unsafe") && !source.contains("linkname"));
    assert_has(
        &fails_until_fixed(&source, &go("1.21"), both_families().pop()),
        &["range yielded NaN", "not in the map"],
    );
}

#[test]
fn exported_keys_stay_text() {
    let lines = [r#"set "\");panic(\"{{ 1 }}`\n\xff" "*/ </script>""#, r#"set "m.clone(" """#, "range"];
    let source = exported(format!("gomap 1\nmap string string\ngo 1.14\n{}", lines.join("\n")));
    Reproducer::build(&source, &both_families()[0]).run("10ms").unwrap();
}

#[test]
#[ignore = "builds 72 Go programs"]
fn a_case_of_each_kind_exports_to_a_program_that_passes() {
    for go in both_families() {
        for (key, value) in KeyKind::ALL.into_iter().flat_map(|key| ValueKind::ALL.map(|value| (key, value))) {
            let recipe =
                Recipe { keys: vec![key], values: vec![value], operations: Some(20), ..Recipe::new(go.profile) };
            let mut case = generate(&recipe, 4 * key as u64 + value as u64).case;
            case.go = Some(go.release);
            assert_eq!(Reproducer::build(&exported(&case), &go).run("1ms").err(), None, "{case}");
        }
    }
}

#[test]
#[ignore = "needs many Go releases"]
fn every_exported_bug_fails_where_it_is_listed_and_passes_where_it_is_fixed() {
    for loaded in corpus() {
        // conda-forge has no Go 1.21.0, the one release with this bug.
        let Some(bug) = loaded.case.known.filter(|&bug| bug != Bug::CloneMisaddresses) else { continue };
        let affected = loaded.case.go.unwrap();
        let fixed = fixed_in(bug, affected.version()).map(|fixed| go(&format!("1.{}", fixed.0)));
        fails_until_fixed(&exported(&loaded.case), &go(&affected.to_string()), fixed);
    }
}
