//! Puts a violation or a lockstep difference into words, and finds the lines to point at.

use super::Problem;
use crate::Result;
use crate::case::{Action, Failure, Fields, Layout, Outcome, Program, Step, Trace};
use crate::generate::Run;
use crate::judge::Rule;
use crate::judge::lockstep::{self, Difference};
use crate::judge::rules::Violation;
use crate::subject::{Declaration, Subject};
use crate::twin::Profile;

pub fn violation(subject: &Declaration, run: &Run, trace: &Trace, violation: &Violation) -> Problem {
    let Run { case, program, .. } = run;
    let Some(answer) = trace.answers.get(violation.answer).filter(|answer| answer.step() < program.steps.len()) else {
        let lines = trace.answers.last().map(|last| [0, 1].map(|later| program.line_of(last.step() + later)));
        let labels = match lines {
            Some([last, next]) if last == next => vec![(last, "it got no further than this".into())],
            Some([last, next]) => vec![
                (last, "this was the last operation to be answered".into()),
                (next, "it did not get through this".into()),
            ],
            None => Vec::new(),
        };
        return Problem { labels, ..failure(subject, trace.failure.as_ref()) };
    };
    let step = program.steps[answer.step()];
    let key = violation.key.map(|key| case.key_text(key)).unwrap_or_default();
    let expected = violation.expected.map_or("nothing".into(), |value| case.value_text(value));
    let got = case.exchange_text(program, answer).1;
    let same_key = |other: u64| violation.key.is_some_and(|key| case.key.identity(key) == case.key.identity(other));
    // The latest earlier step on the same map that `wanted` accepts, with a label.
    let earlier = |wanted: &dyn Fn(&Step) -> bool, label: String| {
        let found = program.steps[..answer.step()].iter().rposition(|other| other.map == step.map && wanted(other));
        found.map(|index| (program.line_of(index), label))
    };
    let written = || {
        earlier(
            &|other| (other.action.assigns() || other.action == Action::Delete) && same_key(other.key),
            format!("{key} was last written here"),
        )
    };
    let wrong_length = format!("the length is {} here, not {}", answer.len, violation.expected.unwrap_or(0));
    let (message, here, related) = match violation.rule {
        Rule::Removed => (
            "yielded an entry that was already removed",
            format!("{got} was yielded here"),
            earlier(
                &|other| {
                    other.action == Action::Clear
                        || other.action == Action::Delete
                            && case.key.identity(other.key).is_some()
                            && same_key(other.key)
                },
                "it was removed here".into(),
            ),
        ),
        Rule::Twice | Rule::TwiceNew => {
            let first = trace.answers[..violation.answer].iter().rfind(|other| {
                let same_iterator =
                    program.steps.get(other.step()).is_some_and(|other| other.iterator == step.iterator);
                other.outcome() == Outcome::Yielded && same_key(other.key) && same_iterator
            });
            let message =
                if violation.rule == Rule::Twice { "yielded an entry twice" } else { "yielded a new entry twice" };
            (
                message,
                format!("{got} was yielded again here"),
                first.map(|first| (program.line_of(first.step()), "it was first yielded here".into())),
            )
        }
        Rule::Missed => (
            "never yielded an entry that was there all along",
            format!("the iteration ended here without {key} => {expected}"),
            earlier(
                &|other| {
                    step.action == Action::Next && other.action == Action::Start && other.iterator == step.iterator
                },
                "it began here".into(),
            ),
        ),
        Rule::Stale => {
            ("yielded an outdated value", format!("{got} was yielded here, but the value is {expected}"), written())
        }
        Rule::Lookup => {
            ("gave a wrong answer to a lookup", format!("{key} gave `{got}`, but the map holds {expected}"), written())
        }
        Rule::Panic if answer.outcome() == Outcome::Panicked => {
            ("panicked where the spec allows no panic", "it panicked here".into(), None)
        }
        Rule::Panic => ("did not panic where the spec says it must", "this must panic".into(), None),
        Rule::Len => ("has a wrong length", wrong_length, None),
        _ => (
            "has a clone and a source that do not hold what they should",
            match violation.key {
                Some(_) => format!("for {key} it gave `{got}`, and should hold {expected}"),
                None => wrong_length,
            },
            program.steps[..answer.step()]
                .iter()
                .rposition(|other| other.action == Action::Clone)
                .map(|index| (program.line_of(index), "the clone was made here".into())),
        ),
    };
    let mut problem = Problem::new(&subject.name, violation.rule, format!("{} {message}", subject.name));
    problem.answer = Some(violation.answer);
    problem.labels = [(program.line_of(answer.step()), here)].into_iter().chain(related).collect();
    match (violation.rule, &trace.failure) {
        (Rule::TwiceNew, _) => problem.notes.push(
            "Go's internal/runtime/maps/map.go lists this first among its rules for iteration: whatever is added or \
             deleted meanwhile, no entry may come twice"
                .into(),
        ),
        (Rule::Panic, Some(Failure::Panic(message))) => problem.notes.push(message.clone()),
        _ => {}
    }
    problem
}

/// The problem of a subject that gave no answer where one was due.
pub fn failure(subject: &Declaration, failure: Option<&Failure>) -> Problem {
    let name = &subject.name;
    match failure {
        Some(Failure::Hang | Failure::Late) => {
            let waited = humantime::format_duration(subject.patience.unwrap_or_default());
            let option = if subject.in_own_process { "--patience" } else { "Options::patience" };
            let notes = vec![format!("it gave no answer for {waited}; if it is only slow, raise {option}")];
            Problem { notes, ..Problem::new(name, Rule::Hang, format!("{name} stopped answering")) }
        }
        Some(Failure::Crash(cause)) => Problem::new(name, Rule::Crash, format!("{name} crashed: {cause}")),
        Some(Failure::Panic(message)) => Problem::new(name, Rule::Panic, format!("{name} panicked: {message}")),
        None => Problem::new(name, Rule::Crash, format!("{name} answered to a step that does not exist")),
    }
}

/// Runs both sides again with every field recorded, to name the first operation and field that differ.
/// `first` is Go's trace of `program`, which differs from the twin's at answer `index`.
pub fn difference(
    go: &mut dyn Subject,
    profile: &Profile,
    run: &Run,
    program: &Program,
    first: &Trace,
    index: usize,
) -> Result<Problem> {
    let fields = Fields::of(profile.swiss);
    let last = program.steps.len().saturating_sub(1);
    let mut step = run.twin.answers.get(index).map_or(last, |answer| answer.step().min(last));
    let mut both = |steps: Vec<Step>| -> Result<(Trace, Trace)> {
        let probe = Program { detail: true, ..program.with_steps(steps) };
        Ok((go.run_patiently(&probe)?, profile.trace(&probe)))
    };
    let mut steps = program.steps[..=step].to_vec();
    // An iteration that differs runs on to its end, which tells a wrong set from a wrong order.
    if matches!(steps[step].action, Action::Start | Action::Next | Action::Range) {
        steps[step].value = steps[step].value.max(2 * steps.len() as u64);
    }
    let (theirs, ours) = both(steps)?;
    let mut named = lockstep::name_field(&run.case, &theirs, &ours, index, fields);
    if named.is_none() {
        // Only the slots differ. They agreed when the map was made, so bisect.
        let map = program.steps[step].map;
        let mut slots_after = |step: usize| -> Result<Option<Difference>> {
            let (theirs, ours) = both([&program.steps[..=step], &[Step::new(Action::Inspect, map, 1, 0)]].concat())?;
            let layout = |trace: &Trace| Layout::parse(trace.dumps.last().map_or(&[], Vec::as_slice), fields);
            Ok(lockstep::name_slot(&run.case, &layout(&theirs), &layout(&ours), fields))
        };
        let is_birth = |other: &Step| other.map == map && matches!(other.action, Action::Make | Action::Clone);
        let mut first = program.steps[..step].iter().rposition(is_birth).unwrap_or(0);
        while first < step {
            let middle = first.midpoint(step);
            if slots_after(middle)?.is_some() { step = middle } else { first = middle + 1 }
        }
        named = slots_after(step)?;
    }
    // If Go agrees this time, all that is left is what it answered before.
    let (name, once) = (&go.declaration().name, named.is_none());
    let digest = |trace: &Trace| trace.answers.get(index).map_or(0, |answer| answer.state ^ answer.value);
    let named = named.or_else(|| lockstep::name_field(&run.case, first, &run.twin, index, fields));
    let Difference { field, place, go: theirs, twin: ours } = named.unwrap_or_else(|| {
        let [go, twin] = [first, &run.twin].map(|trace| format!("{:#x}", digest(trace)));
        Difference { field: "a digest".into(), place: String::new(), go, twin }
    });
    let place = if place.is_empty() { place } else { format!(" in {place}") };
    Ok(Problem {
        labels: vec![(program.line_of(step), format!("{field}{place}: Go has {theirs}, the twin has {ours}"))],
        field: Some(field.clone()),
        answer: Some(index.min(run.twin.answers.partition_point(|answer| answer.step() <= step).saturating_sub(1))),
        once,
        ..Problem::new(name, Rule::Lockstep, format!("{name} and the twin differ in {field}"))
    })
}
