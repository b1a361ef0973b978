//! A case's answers, one a line, for `replay --trace`.

use std::fmt::Write;

use super::printable;
use crate::case::{Action, Op};
use crate::judge::lockstep::answer_text;
use crate::search::{Examiner, Run};
use crate::subject::{Answer, Fields, Outcome, Trace};

/// Each single operation, the subject's answer, and the header fields that it changed.
pub fn render(name: &str, examiner: &dyn Examiner, run: &Run, trace: &Trace) -> String {
    let Run { program, twin, .. } = run;
    let fields = Fields::of(examiner.recipe().model.profile.swiss);
    let mut text = format!("{} on {}\n", printable(name), examiner.name());
    let mut shown = None;
    for (index, answer) in trace.answers.iter().enumerate().filter(|(_, answer)| answer.outcome() != Outcome::Inspected)
    {
        if answer.step() >= program.steps.len() {
            break;
        }
        let (operation, said) = words(run, answer);
        let mut row = format!("  {operation:24} {said:22} count={}", answer.len);
        if let Some(state) = trace.states.get(index) {
            let changed =
                fields.header.iter().filter(|field| shown.is_none_or(|shown| field.get(shown) != field.get(state)));
            changed.for_each(|field| write!(row, " {}={}", field.name, field.get(state)).expect("writing to a string"));
            shown = Some(state);
        }
        let differs = examiner.is_pinned() && twin.answers.get(index) != Some(answer);
        writeln!(text, "{row}{}", if differs { "   <- the twin differs" } else { "" }).expect("writing to a string");
    }
    text
}

/// The single operation that `answer` belongs to, and what it says.
pub fn words(Run { case, program, .. }: &Run, answer: &Answer) -> (String, String) {
    let step = program.steps[answer.step()];
    let line = program.line_of(answer.step()).map(|line| case.lines[line].op);
    let operation = match (step.action, line) {
        (Action::Set, _) => case.op_text(Op::Set(step.key, step.value)),
        (Action::Delete, _) => case.op_text(Op::Del(step.key)),
        (Action::Audit, _) => "(audit)".into(),
        (Action::Make, Some(Op::Make(form, hint))) => case.op_text(Op::Make(form, hint)),
        (Action::Make, _) | (_, None) => "(make)".into(),
        (_, Some(op)) => case.op_text(op),
    };
    let said = if step.action == Action::Index && answer.outcome() == Outcome::Done {
        case.value_text(answer.value)
    } else {
        answer_text(case, answer)
    };
    (operation, said)
}
