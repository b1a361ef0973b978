//! Which known Go bug, if any, causes a violation. The twin can prove that; without one, it is a resemblance.

use super::judging::Misuse;
use crate::case::{Action, Program};
use crate::generate::Run;
use crate::judge::Rule;
use crate::judge::rules::{self, Violation};
use crate::map::policy::Hazard;
use crate::map::{Bug, Bugs};
use crate::twin::known_bugs::{can_break, is_possible};
use crate::twin::{Observer, Profile};

/// The bug behind `violation`, which the twin commits on `program`.
///
/// It is a bug that can break that rule, and whose fix makes the violation go away. There is none unless the twin
/// with every fix breaks no rule at all, so a known bug early in a case cannot hide a new one later.
pub fn proved(profile: &Profile, program: &Program, violation: &Violation) -> Option<Bug> {
    let bugs = profile.behaviour.bugs;
    let judged = |profile: &Profile| rules::judge(program, &profile.trace(program));
    let goes_away = |profile: &Profile| {
        judged(profile).is_none_or(|other| other.answer != violation.answer || other.key != violation.key)
    };
    if judged(&bugs.iter().fold(*profile, Profile::fixing)).is_some() {
        return None;
    }
    // If two bugs each suffice, no single fix helps; then the fixes pile up until one does.
    let mut piled = *profile;
    let last_of_a_pile = || {
        bugs.iter().find(|&bug| {
            piled = piled.fixing(bug);
            goes_away(&piled)
        })
    };
    let can_cause = |&bug: &Bug| can_break(bug, violation.symptom);
    bugs.iter().filter(can_cause).find(|&bug| goes_away(&profile.fixing(bug))).or_else(last_of_a_pile).filter(can_cause)
}

/// The known bug that the twin alone shows in `run`, by a violation or by a hazard before any.
pub fn shown_by_twin(profile: &Profile, run: &Run) -> Option<Bug> {
    let violation = rules::judge(&run.program, &run.twin);
    match run.twin.hazard {
        Some((at, Hazard::Corrupts(bug))) if violation.is_none_or(|violation| violation.answer >= at) => Some(bug),
        _ => proved(profile, &run.program, &violation?),
    }
}

/// A bug of `bugs` that can break the rule of `violation`, and that has all it needs at that point of the trace.
/// One that misuses memory counts only from the step of `misuse` on.
pub fn resembled(
    bugs: Bugs,
    misuse: Option<Misuse>,
    pinned: bool,
    observer: &mut Observer,
    violation: &Violation,
) -> Option<Bug> {
    let step = observer.step_of(violation.answer);
    let misusing = misuse.filter(|misuse| misuse.0 <= step).map(|misuse| misuse.1);
    if violation.rule == Rule::Crash {
        // The collector may come upon the damage at any later step.
        return misusing.filter(|&bug| can_break(bug, Rule::Crash));
    }
    let circumstances = observer.at(violation.answer, violation.key)?;
    // A misuse of memory resembles almost anything, so it comes last, unless the twin has proved it.
    let [harmless, dangerous] =
        [false, true].map(|is| bugs.iter().filter(move |&bug| can_break(bug, Rule::Crash) == is));
    let dangerous = misusing.into_iter().chain(dangerous.filter(|_| misusing.is_some()));
    let mut candidates = misusing.filter(|_| pinned).into_iter().chain(harmless).chain(dangerous);
    candidates.find(|&bug| can_break(bug, violation.symptom) && is_possible(bug, &circumstances))
}

/// The first step of `run` at which one of `bugs` could make Go misuse memory, under some hashes or other.
pub fn possible_misuse(profile: &Profile, bugs: Bugs, run: &Run) -> Option<Misuse> {
    let dangerous = || bugs.iter().filter(|&bug| can_break(bug, Rule::Crash));
    dangerous().next()?;
    let mut observer = Observer::new(profile, &run.program, &run.twin);
    let steps = run.twin.answers.iter().map(|answer| answer.step()).enumerate();
    steps.filter(|&(_, step)| matches!(run.program.steps[step].action, Action::Next | Action::Clone)).find_map(
        |(answer, step)| {
            let circumstances = observer.at(answer, None)?;
            Some((step, dangerous().find(|&bug| is_possible(bug, &circumstances))?))
        },
    )
}
