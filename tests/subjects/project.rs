//! A user's folder, with the commands that they would run in it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use shell_words::quote;
use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Project(TempDir);

/// What a command said.
pub struct Said {
    /// `Null` if it ended before it had a report.
    pub json: Value,
    pub text: String,
}

impl Said {
    pub fn findings(&self, waived: bool) -> Vec<&Value> {
        self.json["findings"].as_array().unwrap().iter().filter(|finding| finding["waived"] == waived).collect()
    }

    pub fn rules(&self, waived: bool) -> Vec<&str> {
        self.findings(waived).into_iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
    }

    /// The finding of `rule` that fails the run.
    #[track_caller]
    pub fn finding(&self, rule: &str) -> &Value {
        let found = self.findings(false).into_iter().find(|finding| finding["rule"] == rule);
        found.unwrap_or_else(|| panic!("no `{rule}` in:\n{}", self.text))
    }

    #[track_caller]
    pub fn mentions(&self, words: &str) {
        assert!(self.text.contains(words), "no `{words}` in:\n{}", self.text);
    }
}

impl Project {
    /// It holds `map.js`, which takes the name of a fault.
    pub fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("map.js", include_str!("fixtures/map.js"));
        project
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// The operations of a finding's saved case.
    pub fn operations(&self, finding: &Value) -> Vec<String> {
        operations(&self.read(finding["case"].as_str().unwrap()))
    }

    /// Runs a `gomap ...` command line, and checks its exit status.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> Said {
        let words = shell_words::split(line).unwrap();
        assert_eq!(words[0], "gomap");
        let mut gomap = Command::new(env!("CARGO_BIN_EXE_gomap"));
        let output = gomap.current_dir(self.path()).args(&words[1..]).arg("--json").output().unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}\n{text}");
        Said { json: serde_json::from_slice(&output.stdout).unwrap_or_default(), text }
    }

    #[track_caller]
    pub fn check(&self, subject: &str, flags: &str, status: i32) -> Said {
        self.run(&format!("gomap check --seed 1 --jobs 1 --subject {} {flags}", quote(subject)), status)
    }

    #[track_caller]
    pub fn go(&self, arguments: &[&str]) {
        let output = Command::new("go").current_dir(self.path()).args(arguments).output().expect("`go` is on PATH");
        assert!(output.status.success(), "go {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

/// The lines of a case after its header.
pub fn operations(case: &str) -> Vec<String> {
    let is_header = |line: &&str| ["#", "gomap ", "map ", "seed ", "model "].iter().any(|word| line.starts_with(word));
    case.lines().skip_while(is_header).map(Into::into).collect()
}
