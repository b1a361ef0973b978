//! Operations a second through each way in, on one thread of the harness: `cargo bench --bench subjects`.
//! It counts the best of three whole checks, with generating and judging the cases, and needs `node` and `go`.

use std::collections::HashMap;
use std::process::Command;
use std::time::Instant;

use gomap::conformance::{Options, Testable};
use gomap::report::{Report, shell_word};
use gomap::search::{GuestExaminer, Plan, Suite, Waivers};
use gomap::subject::External;

const CASES: u64 = 20_000;

struct Hashed(HashMap<u64, u64>);

impl Testable for Hashed {
    type Key = u64;
    type Value = u64;

    const CLEAR: Option<fn(&mut Self)> = Some(|map| map.0.clear());

    fn make(hint: usize) -> Self {
        Self(HashMap::with_capacity(hint))
    }

    fn set(&mut self, key: u64, value: u64) {
        self.0.insert(key, value);
    }

    fn get(&mut self, key: &u64) -> Option<u64> {
        self.0.get(key).copied()
    }

    fn delete(&mut self, key: &u64) {
        self.0.remove(key);
    }

    fn count(&mut self) -> usize {
        self.0.len()
    }

    fn range(&mut self, mut visit: impl FnMut(&u64, &u64)) {
        self.0.iter().for_each(|(key, value)| visit(key, value));
    }
}

fn external(command: &str, waivers: &str, out: &std::path::Path) -> Report {
    let subject = External::start(command, External::PATIENCE).expect("the subject starts");
    let waivers = Waivers::parse(String::new(), waivers).expect("the waivers parse");
    let mut suite = Suite::new(Plan { jobs: 1, out: out.into(), ..Plan::new(1, CASES) });
    suite.run(&mut GuestExaminer::new(subject, None, waivers)).expect("the suite runs");
    suite.report
}

fn measure(name: &str, run: impl Fn() -> Report) {
    let rate = || {
        let (began, report) = (Instant::now(), run());
        assert!(!report.fails(false), "{}", report.json());
        report.ops as f64 / began.elapsed().as_secs_f64()
    };
    println!("{name:32} {:>10.0} operations a second", [rate(), rate(), rate()].into_iter().fold(0.0, f64::max));
}

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let (out, swiss) = (folder.path(), folder.path().join("swiss"));
    let built = Command::new("go").args(["build", "-C", "examples/swiss", "-o"]).arg(&swiss).status();
    assert!(built.expect("go runs").success());
    let options = Options { seed: Some(1), cases: CASES, time: None, out: out.into(), ..Options::default() };
    measure("Rust trait, HashMap", || options.search::<Hashed>().expect("the suite runs"));
    let (swiss, waivers) = (shell_word(&swiss.to_string_lossy()), include_str!("../examples/swiss/known-failures.txt"));
    measure("Go adapter, cockroachdb/swiss", || external(&swiss, waivers, out));
    let waivers = include_str!("../examples/node/known-failures.txt");
    measure("JSON Lines, Node's Map", || external("node examples/node/map.js", waivers, out));
}
