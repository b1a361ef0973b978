//! Operations a second through each way in, on one thread of the harness: `cargo bench --bench subjects`.
//! It counts the best of three whole checks, with generating and judging the cases, and needs `node` and `go`.

use std::collections::HashMap;
use std::process::Command;
use std::time::Instant;

use gomap::conformance::{Options, Testable};
use serde_json::Value;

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

/// The operations that `gomap check` judges on the subject of `command`, which is the example `name`.
fn served(command: &str, name: &str, out: &std::path::Path) -> u64 {
    let flags =
        format!("check --json --seed=1 --jobs=1 --cases={CASES} --known-failures=examples/{name}/known-failures.txt");
    let mut check = Command::new(env!("CARGO_BIN_EXE_gomap"));
    let output =
        check.args(flags.split(' ')).args(["--subject", command, "--out"]).arg(out).output().expect("gomap runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).expect("JSON")["ops"].as_u64().expect("a count")
}

fn measure(name: &str, operations: impl Fn() -> u64) {
    let rate = || {
        let began = Instant::now();
        operations() as f64 / began.elapsed().as_secs_f64()
    };
    println!("{name:32} {:>10.0} operations a second", [rate(), rate(), rate()].into_iter().fold(0.0, f64::max));
}

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let (out, swiss) = (folder.path(), folder.path().join("swiss"));
    let built = Command::new("go").args(["build", "-C", "examples/swiss", "-o"]).arg(&swiss).status();
    assert!(built.expect("go runs").success());
    let options = Options { seed: Some(1), cases: CASES, time: None, out: out.into(), ..Options::default() };
    measure("Rust trait, HashMap", || {
        let report = options.search::<Hashed>().expect("the suite runs");
        assert!(!report.fails(false), "{}", report.json());
        report.ops
    });
    measure("Go adapter, cockroachdb/swiss", || served(&shell_words::quote(&swiss.to_string_lossy()), "swiss", out));
    measure("JSON Lines, Node's Map", || served("node examples/node/map.js", "node", out));
}
