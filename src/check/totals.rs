//! Counts verdicts, and derives the exit status. docs/commands.md describes the JSON form.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::verdict::Mix;
use super::{Checker, Finding, Sampled, Verdict};
use crate::Error;
use crate::case::Program;
use crate::text::counted;

/// Everything that a command has to say.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub seed: Option<u64>,
    /// The sums of those of each Go or subject that was chosen.
    pub cases: u64,
    pub ops: u64,
    pub seconds: f64,
    pub subjects: Vec<Summary>,
    pub results: Vec<Replayed>,
    pub findings: Vec<Finding>,
    pub stats: Vec<Sampled>,
    /// Files that could not be replayed, and whatever cut the run short.
    pub errors: Vec<String>,
    #[serde(skip)]
    worst_error: Status,
}

/// How far one subject was checked.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub go: String,
    pub lockstep: bool,
    /// The cases in which the judges accepted any answer, and the operations that they accepted.
    pub cases: u64,
    pub ops: u64,
    /// The cases by their verdicts.
    pub passed_cases: u64,
    pub failed_cases: u64,
    pub failed_once_cases: u64,
    pub skipped_cases: u64,
    pub skip_reasons: BTreeMap<&'static str, u64>,
    /// Operations that it lacks, and those after a step at which Go would misuse memory.
    pub skipped_ops: u64,
    pub seconds: f64,
    #[serde(serialize_with = "by_name")]
    pub mix: Mix,
    pub states: BTreeMap<&'static str, u64>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(super) second_opinion: bool,
}

fn by_name<S: Serializer>(mix: &Mix, serializer: S) -> Result<S::Ok, S::Error> {
    mix.by_name().serialize(serializer)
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

/// The exit status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Clean = 0,
    Finding = 1,
    BadInput = 2,
    CouldNotRun = 3,
}

impl Status {
    pub fn of(error: &Error) -> Self {
        if matches!(error, Error::Input(_)) { Self::BadInput } else { Self::CouldNotRun }
    }
}

impl Summary {
    pub(super) fn count_as_failed_once(&mut self) {
        let moved = self.failed_cases.min(1);
        (self.failed_cases, self.failed_once_cases) = (self.failed_cases - moved, self.failed_once_cases + moved);
    }

    /// The error of a run that shows nothing about this subject, although it found nothing new either.
    pub fn nothing_passed(&self) -> Error {
        let why = match (self.skipped_cases, self.failed_cases + self.failed_once_cases) {
            (0, 0) => "no case and no test was run".into(),
            (_, 0) => "every case was skipped".into(),
            (_, failed) => format!("{} failed", counted(failed, "case")),
        };
        Error::Environment(format!("nothing passed on {}: {why}", self.go))
    }
}

impl Report {
    pub fn with_seed(seed: Option<u64>) -> Self {
        Self { seed, ..Self::default() }
    }

    /// Adds an empty summary for `checker`, and returns its place.
    pub(super) fn begin(&mut self, checker: &Checker) -> usize {
        let (notes, second_opinion) = (checker.settings.notes.clone(), checker.settings.second_opinion);
        let (go, lockstep) = (checker.name().into(), checker.is_pinned());
        self.subjects.push(Summary { go, lockstep, notes, second_opinion, ..Summary::default() });
        self.subjects.len() - 1
    }

    pub(super) fn skip(&mut self, subject: usize, reason: &'static str) {
        self.subjects[subject].skipped_cases += 1;
        *self.subjects[subject].skip_reasons.entry(reason).or_default() += 1;
    }

    /// Counts the verdict of one case for the summary in place `subject`.
    pub(super) fn count(&mut self, subject: usize, program: &Program, verdict: &Verdict) {
        let summary = &mut self.subjects[subject];
        let (answered, tally) = match verdict {
            Verdict::Skipped(reason) => return self.skip(subject, reason),
            Verdict::Passed(answered) => (answered, &mut summary.passed_cases),
            Verdict::Failed(answered, _) => (answered, &mut summary.failed_cases),
            Verdict::FailedOnce(answered, _) => (answered, &mut summary.failed_once_cases),
        };
        *tally += 1;
        let ops = answered.count(program, &mut summary.mix);
        (summary.cases, summary.ops) = (summary.cases + u64::from(ops > 0), summary.ops + ops);
        summary.skipped_ops += answered.skipped;
        if !summary.second_opinion {
            (self.cases, self.ops) = (self.cases + u64::from(ops > 0), self.ops + ops);
        }
    }

    pub fn note_error(&mut self, error: &Error) {
        self.errors.push(error.to_string());
        self.worst_error = self.worst_error.max(Status::of(error));
    }

    /// Whether any finding should fail the run.
    pub fn fails(&self, deny_known: bool) -> bool {
        self.findings.iter().any(|finding| finding.fails(deny_known))
    }

    /// A finding matters more than whatever else went wrong.
    pub fn status(&self, deny_known: bool) -> Status {
        if self.fails(deny_known) { Status::Finding } else { self.worst_error }
    }

    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys")
    }
}
