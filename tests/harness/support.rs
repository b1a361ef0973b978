//! What the tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gomap::internals::{Store, Toolchain};
use serde_json::Value;
use tempfile::TempDir;

pub fn go(release: &str) -> Toolchain {
    Store::new(false).unwrap().get(&release.parse().unwrap()).unwrap()
}

/// The classic Go and the Swiss Go that commands use by default.
pub fn both_families() -> Vec<Toolchain> {
    Store::new(false).unwrap().choose(&[]).unwrap()
}

pub fn in_repository(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).display().to_string()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{}", &text[..text.floor_char_boundary(20_000)]);
    }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// An empty folder in which to run the command.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in one of its folders, in order.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).into_iter().flatten();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().display().to_string()).collect();
        names.sort();
        names
    }

    /// `gomap` with these arguments, split as a shell would.
    pub fn gomap(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gomap"));
        command.current_dir(&self.0).args(shell_words::split(arguments).unwrap());
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> Printed {
        finish(&mut self.gomap(arguments), status)
    }
}

pub struct Printed {
    pub out: String,
    pub errors: String,
}

impl Printed {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// Runs `command`, which must exit with `status`.
#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> Printed {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{out}\n{errors}");
    Printed { out, errors }
}
