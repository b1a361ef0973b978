//! A case as one self-contained page.

use minijinja::{Value, context};

use crate::check::Finding;
use crate::report::html;
use crate::text::printable;
use crate::view::{Film, Recording, shorten};

/// Of a finding's message, which may quote a huge key.
const MESSAGE_CHARACTERS: usize = 400;

pub fn render(recording: &Recording, film: Film) -> String {
    let finding = |Finding { problem, .. }: &Finding| {
        let detail = problem.labels.first().map(|label| shorten(label.1.clone(), MESSAGE_CHARACTERS));
        context! { rule => problem.rule.name(), known => problem.known.is_some(), message => &problem.message, detail, notes => problem.notes.clone() }
    };
    let case = &recording.run.case;
    let values = context! {
        name => printable(&recording.name),
        go => recording.go(),
        key => case.key.name(),
        value => case.value.name(),
        seed => case.seed,
        hash => recording.run.program.hash.to_string(),
        swiss => recording.fields.swiss,
        notes => recording.notes.clone(),
        findings => recording.findings.iter().map(finding).collect::<Vec<_>>(),
        shown => film.frames,
        moments => film.moments,
        data => Value::from_safe_string(film.json),
    };
    html::render("show/page.html", values)
}
