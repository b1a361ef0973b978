//! Which known Go bug, if any, causes a violation.

use crate::case::Program;
use crate::judge::Rule;
use crate::judge::rules::{self, Violation};
use crate::map::Bug;
use crate::map::policy::Hazard;
use crate::subject::Model;

/// The bug behind `violation`, which the twin of `model` commits on `program`.
///
/// It is the bug whose fix makes the violation go away. There is none unless the twin with every fix
/// breaks no rule at all, so a known bug early in a case cannot hide a new one later.
pub fn cause(model: &Model, program: &Program, violation: &Violation) -> Option<Bug> {
    let bugs = model.profile.behaviour.bugs;
    let judged = |model: &Model| rules::judge(program, &model.trace(program));
    let goes_away = |model: &Model| {
        judged(model).is_none_or(|other| other.answer != violation.answer || other.key != violation.key)
    };
    if judged(&bugs.iter().fold(model.clone(), |model, bug| model.fixing(bug))).is_some() {
        return None;
    }
    // If two bugs each suffice, no single fix helps; then the fixes pile up until one does.
    let mut piled = model.clone();
    let last_of_a_pile = || {
        bugs.iter().find(|&bug| {
            piled = piled.fixing(bug);
            goes_away(&piled)
        })
    };
    // These two fixes end the iteration, which would make any violation go away.
    let can_cause =
        |bug: &Bug| !matches!(bug, Bug::ClearInOverflow | Bug::ReseedRepeats) || violation.symptom == Rule::TwiceNew;
    bugs.iter().filter(can_cause).find(|&bug| goes_away(&model.fixing(bug))).or_else(last_of_a_pile).filter(can_cause)
}

/// The known bug that the twin alone shows in `run`, by a violation or by a hazard before any.
pub fn shown_by_twin(model: &Model, run: &super::Run) -> Option<(Bug, Option<Violation>)> {
    let violation = rules::judge(&run.program, &run.twin);
    match run.twin.hazard {
        Some((at, Hazard::Corrupts(bug))) if violation.is_none_or(|violation| violation.answer >= at) => {
            Some((bug, None))
        }
        _ => Some((cause(model, &run.program, &violation?)?, violation)),
    }
}
