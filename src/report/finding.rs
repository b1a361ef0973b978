//! A problem with the case that shows it.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use super::{printable, shell_word, write_file};
use crate::case::{Case, Loaded, Source, parse};
use crate::map::profile::fixed_in;
use crate::search::{Examiner, Problem};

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
    /// A known-failures file excuses it.
    pub waived: bool,
}

fn source_of(case: &Case, comment: &str) -> Source {
    parse(&format!("{comment}{case}")).expect("a printed case parses").1
}

impl Finding {
    /// Saves `case` in `folder`. If that fails, the finding says so and carries the whole case.
    pub fn save(examiner: &dyn Examiner, mut case: Case, mut problem: Problem, folder: &Path, seconds: f64) -> Self {
        let flags = examiner.sign(&mut case);
        case.known = problem.known;
        let comments =
            [problem.message.clone()].into_iter().chain((!flags.is_empty()).then(|| format!("Replay it with{flags}")));
        let comments: String =
            comments.map(|comment| format!("# {}\n", printable(&comment).replace('\n', " "))).collect();
        let source = source_of(&case, &comments);
        let digest = format!("{:x}", Sha256::digest(case.to_string()));
        let path = folder.join(format!("{}-{}.ops", problem.rule, &digest[..8]));
        let saved = write_file(&path, source.text.as_bytes());
        if let Err(error) = &saved {
            problem.notes.push(format!("{error}; here is the case:\n{}", source.text.trim_end()));
        }
        let path = saved.ok().map(|()| path.display().to_string());
        let waived = examiner.waives(&problem);
        Self { problem: with_known_note(problem, &case), path, source, flags, command: None, seconds, waived }
    }

    /// A finding in a case that is already in a file.
    pub fn in_file(examiner: &dyn Examiner, loaded: &Loaded, problem: Problem, seconds: f64) -> Self {
        let mut signed = loaded.case.with_lines(Vec::new());
        let mut flags = examiner.sign(&mut signed);
        if let Some(go) = signed.go.filter(|&go| loaded.case.go != Some(go) && !flags.contains("--go")) {
            flags += &format!(" --go {go}");
        }
        if let Some(model) = signed.model.filter(|&model| loaded.case.model != Some(model)) {
            flags += &format!(" --model {model}");
        }
        let source = loaded.source.clone().unwrap_or_else(|| source_of(&loaded.case, ""));
        Self {
            waived: examiner.waives(&problem),
            problem: with_known_note(problem, &signed),
            path: Some(loaded.name.clone()),
            source,
            flags,
            command: None,
            seconds,
        }
    }

    /// A finding about a whole run.
    pub fn without_case(problem: Problem) -> Self {
        let (source, flags) = Default::default();
        Self { problem, path: None, source, flags, command: None, seconds: 0.0, waived: false }
    }

    pub fn fails(&self, deny_known: bool) -> bool {
        !self.waived && (deny_known || self.problem.known.is_none())
    }

    pub fn replay_command(&self) -> Option<String> {
        let word = |path: &str| shell_word(&format!("{}{path}", if path.starts_with('-') { "./" } else { "" }));
        self.command.clone().or_else(|| Some(format!("gomap replay {}{}", word(self.path.as_ref()?), self.flags)))
    }

    /// The finding in one line.
    pub fn brief(&self) -> String {
        let Problem { subject, rule, known, .. } = &self.problem;
        let excuse = known.map_or("waived".into(), |bug| format!("known Go bug {}", bug.name()));
        let line = format!("{excuse}: {subject} breaks `{rule}`");
        printable(
            &self.path.as_ref().map_or_else(
                || format!("{line}; {}", self.problem.notes.join("; ")),
                |path| format!("{line} in {path}"),
            ),
        )
    }

    /// The finding in full, as a compiler would put it.
    pub fn render(&self, renderer: &Renderer) -> String {
        let Problem { rule, message, labels, notes, .. } = &self.problem;
        let path = printable(self.path.as_deref().unwrap_or("unsaved case"));
        let mut snippet = Snippet::source(&self.source.text).path(&path);
        for (index, (line, label)) in labels.iter().enumerate() {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let (span, label) = match line.and_then(|line| self.source.spans.get(line)) {
                Some(span) => (span, label.clone()),
                None => (
                    self.source.spans.last().unwrap_or(&(0..0)),
                    format!("in the checks after this last line, {label}"),
                ),
            };
            snippet = snippet.annotation(kind.span(span.clone()).label(label));
        }
        let level = if self.fails(false) { Level::ERROR } else { Level::WARNING };
        let notes = notes.iter().cloned().chain(self.replay_command().map(|command| format!("replay: {command}")));
        let notes = notes.map(|note| Level::NOTE.no_name().message(printable(&note)));
        let report = level
            .primary_title(printable(message))
            .id(rule.name())
            .elements((!labels.is_empty()).then_some(snippet))
            .elements(notes);
        renderer.render(&[report])
    }
}

fn with_known_note(mut problem: Problem, signed: &Case) -> Problem {
    if let Some(bug) = problem.known {
        let fixed = signed.go.and_then(|go| fixed_in(bug, go.version()));
        let status = fixed.map_or("still in the newest Go".into(), |version| format!("gone in Go {version}"));
        problem.notes.push(format!("known Go bug {}, {status}", bug.name()));
    }
    problem
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Problem { subject, rule, known, field, message, labels, notes, .. } = &self.problem;
        let span = self.problem.line().and_then(|line| self.source.spans.get(line));
        let fields = serde_json::json!({
            "go": subject,
            "rule": rule,
            "known": known.map(|bug| bug.name()),
            "case": self.path,
            "seconds": self.seconds,
            "field": field,
            "message": message,
            "detail": labels.first().map(|label| &label.1),
            "line": span.map(|span| 1 + self.source.text[..span.start].matches('\n').count()),
            "operations": self.source.spans.len(),
            "notes": notes,
            "waived": self.waived,
            "replay": self.replay_command(),
        });
        fields.serialize(serializer)
    }
}
