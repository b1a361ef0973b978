//! A case's answers, one a line, for `replay --trace`.

use std::fmt::Write;

use crate::case::{Fields, Outcome, Trace};
use crate::check::Checker;
use crate::generate::Run;
use crate::text::printable;

/// Each single operation, the subject's answer, and the header fields that it changed.
pub fn render(name: &str, checker: &Checker, run: &Run, trace: &Trace) -> String {
    let Run { program, twin, .. } = run;
    let fields = Fields::of(checker.settings.recipe.profile.swiss);
    let mut text = format!("{} on {}\n", printable(name), checker.name());
    let mut shown = None;
    for (index, answer) in trace.answers.iter().enumerate().filter(|(_, answer)| answer.outcome() != Outcome::Inspected)
    {
        if answer.step() >= program.steps.len() {
            break;
        }
        let (operation, said) = run.case.exchange_text(program, answer);
        let mut row = format!("  {operation:24} {said:22} count={}", answer.len);
        if let Some(state) = trace.states.get(index) {
            let changed =
                fields.header.iter().filter(|field| shown.is_none_or(|shown| field.get(shown) != field.get(state)));
            changed.for_each(|field| write!(row, " {}={}", field.name, field.get(state)).expect("writing to a string"));
            shown = Some(state);
        }
        let differs = checker.is_pinned() && twin.answers.get(index) != Some(answer);
        writeln!(text, "{row}{}", if differs { "   <- the twin differs" } else { "" }).expect("writing to a string");
    }
    text
}
