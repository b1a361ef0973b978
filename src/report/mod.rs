//! Reports: what a command found, for terminals, JSON, JUnit and HTML.

pub mod export;
mod finding;
pub mod html;
mod junit;
pub mod show;
pub mod terminal;
pub mod trace;

use std::collections::BTreeMap;

pub use finding::Finding;
pub use junit::junit;
use serde::Serialize;

pub use crate::file::write as write_file;
use crate::search::sampling::Sampled;
pub use crate::text::{printable, shell_word};

/// Everything that `check` or `replay` has to say. Its JSON form is documented in docs/commands.md.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub seed: Option<u64>,
    /// Cases and single operations, once for each Go or subject that was chosen.
    pub cases: u64,
    pub ops: u64,
    pub seconds: f64,
    pub subjects: Vec<Summary>,
    pub results: Vec<Replayed>,
    pub findings: Vec<Finding>,
    pub stats: Vec<Sampled>,
    /// Files that could not be replayed, and whatever cut the run short.
    pub errors: Vec<String>,
}

/// How far one subject was checked.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub go: String,
    pub lockstep: bool,
    pub cases: u64,
    pub ops: u64,
    /// Cases that the subject cannot run.
    pub skipped_cases: u64,
    /// Operations that it lacks, and those after a step at which Go would misuse memory.
    pub skipped_ops: u64,
    pub seconds: f64,
    pub mix: BTreeMap<&'static str, u64>,
    pub states: BTreeMap<&'static str, u64>,
    pub notes: Vec<String>,
}

/// One replayed case on one Go, with each side's last state.
#[derive(Debug, Serialize)]
pub struct Replayed {
    pub case: String,
    pub go: String,
    pub go_state: BTreeMap<&'static str, u64>,
    pub rust_state: BTreeMap<&'static str, u64>,
    pub skipped_ops: u64,
}

impl Report {
    pub fn add(&mut self, summary: Summary) {
        self.cases += summary.cases;
        self.ops += summary.ops;
        self.subjects.push(summary);
    }

    /// Whether any finding should fail the run.
    pub fn fails(&self, deny_known: bool) -> bool {
        self.findings.iter().any(|finding| finding.fails(deny_known))
    }

    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys")
    }
}
