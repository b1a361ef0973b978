//! A finding in words.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::check::{Finding, Problem};
use crate::text::printable;

impl Finding {
    /// The finding in one line.
    pub fn brief(&self) -> String {
        let Problem { subject, rule, notes, .. } = &self.problem;
        let place = self.path.as_ref().map_or_else(|| format!("; {}", notes.join("; ")), |path| format!(" in {path}"));
        printable(&format!("{}: {subject} breaks `{rule}`{place}", self.problem.excuse()))
    }

    /// The finding in full, as a compiler would put it.
    pub fn render(&self, renderer: &Renderer) -> String {
        let Problem { rule, message, labels, notes, .. } = &self.problem;
        let path = printable(self.path.as_deref().unwrap_or("unsaved case"));
        let mut snippet = Snippet::source(&*self.source.text).path(&path);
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
            .elements((!labels.is_empty() && !self.source.spans.is_empty()).then_some(snippet))
            .elements(notes);
        renderer.render(&[report])
    }
}
