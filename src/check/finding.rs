//! A problem with the case that shows it, in a file.

use std::path::Path;

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use super::{Checker, Problem};
use crate::case::{Case, Loaded, Source, parse};
use crate::file;
use crate::text::{counted, printable, shell_word};
use crate::twin::known_bugs::fixed_in;

/// A problem, where its case is kept, and how to see it again.
#[derive(Clone, Debug)]
pub struct Finding {
    pub problem: Problem,
    /// The path of the case; `None` if it could not be saved.
    pub path: Option<String>,
    pub source: Source,
    /// The flags that `gomap replay` needs for it.
    pub flags: String,
    /// The whole replay command, for a subject that `gomap replay` cannot reach.
    pub command: Option<String>,
    /// When it was first seen.
    pub seconds: f64,
}

/// Where the last case of `text` stands in it.
fn source_of(text: &str) -> Source {
    parse(text).ok().and_then(|mut cases| cases.pop()).expect("a printed case parses").1
}

/// `case` with the header that replays it on the subject of `checker`.
fn signed(checker: &Checker, case: &Case) -> Case {
    let go = checker.settings.go.as_ref().map(|go| go.release);
    Case { go, model: checker.settings.model, hash: go.and(case.hash), ..case.clone() }
}

impl Finding {
    fn new(checker: &Checker, mut problem: Problem, path: Option<String>, source: Source, seconds: f64) -> Self {
        if let (Some(bug), Some(go)) = (problem.known, &checker.settings.go) {
            let fixed = fixed_in(bug, go.release.version());
            let status = fixed.map_or("still in the newest Go".into(), |version| format!("gone in Go {version}"));
            problem.notes.push(format!("{}, {status}", problem.excuse()));
            let unproved = "the trace has all that this bug needs, but without lockstep the cause cannot be proved";
            problem.notes.extend(problem.resembles.then(|| unproved.into()));
        }
        Self { problem, path, source, flags: checker.settings.flags.clone(), command: None, seconds }
    }

    /// Saves `case` in `folder`, after the cases that led up to it if it does not fail alone. If saving fails,
    /// the finding says so and carries the case.
    pub fn save(checker: &Checker, case: &Case, mut problem: Problem, folder: &Path, seconds: f64) -> Self {
        let last = Case { known: problem.known, ..signed(checker, case) }.to_string();
        let lead_up =
            problem.lead_up.cases().filter(|_| problem.once).map(|case| format!("{}\n", signed(checker, &case)));
        let cases = lead_up.collect::<String>() + &last;
        let flags = &checker.settings.flags;
        let comments = [Some(problem.message.clone()), (!flags.is_empty()).then(|| format!("Replay it with{flags}"))];
        let comment = |text: &String| format!("# {}\n", printable(text).replace('\n', " "));
        let text = comments.iter().flatten().map(comment).collect::<String>() + &cases;
        let path = folder.join(format!("{}-{}.ops", problem.rule, &hex::encode(Sha256::digest(cases))[..8]));
        let saved = file::write(&path, text.as_bytes());
        if let Err(error) = &saved {
            problem.notes.push(format!("{error}; here is the case:\n{}", last.trim_end()));
        }
        Self::new(checker, problem, saved.ok().map(|()| path.display().to_string()), source_of(&text), seconds)
    }

    /// A finding in a case that is already in a file.
    pub fn in_file(checker: &Checker, loaded: &Loaded, mut problem: Problem, seconds: f64) -> Self {
        let earlier = counted(problem.lead_up.len() as u64, "case");
        let note = format!("it did not happen again when this case ran alone; the process had run {earlier} before");
        problem.notes.extend(problem.once.then_some(note));
        let source = loaded.source.clone().unwrap_or_else(|| source_of(&loaded.case.to_string()));
        let mut finding = Self::new(checker, problem, Some(loaded.name.clone()), source, seconds);
        let Case { go, model, .. } = signed(checker, &loaded.case.with_lines(Vec::new()));
        if let Some(go) = go.filter(|&go| loaded.case.go != Some(go) && !finding.flags.contains("--go")) {
            finding.flags += &format!(" --go {go}");
        }
        if let Some(model) = model.filter(|&model| loaded.case.model != Some(model)) {
            finding.flags += &format!(" --model {model}");
        }
        finding
    }

    /// A finding about a whole run.
    pub(super) fn without_case(checker: &Checker, problem: Problem) -> Self {
        Self::new(checker, problem, None, Source::default(), 0.0)
    }

    pub fn fails(&self, deny_known: bool) -> bool {
        !self.problem.waived && (deny_known || self.problem.known.is_none())
    }

    pub fn replay_command(&self) -> Option<String> {
        let word = |path: &str| shell_word(&format!("{}{path}", if path.starts_with('-') { "./" } else { "" }));
        self.command.clone().or_else(|| Some(format!("gomap replay {}{}", word(self.path.as_ref()?), self.flags)))
    }
}

impl Problem {
    /// Why it does not fail the run.
    pub fn excuse(&self) -> String {
        let verb = if self.resembles { "resembles " } else { "" };
        self.known.map_or("waived".into(), |bug| format!("{verb}known Go bug {}", bug.name()))
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let problem = &self.problem;
        let span = problem.line().and_then(|line| self.source.spans.get(line));
        let fields = serde_json::json!({
            "go": problem.subject,
            "rule": problem.rule,
            "known": problem.known.map(|bug| bug.name()),
            "resembles": problem.resembles,
            "waived": problem.waived,
            "once": problem.once,
            "case": self.path,
            "seconds": self.seconds,
            "field": problem.field,
            "message": problem.message,
            "detail": problem.labels.first().map(|label| &label.1),
            "line": span.map(|span| file::lines(&self.source.text[..=span.start]).count()),
            "operations": self.source.spans.len(),
            "notes": problem.notes,
            "replay": self.replay_command(),
        });
        fields.serialize(serializer)
    }
}
