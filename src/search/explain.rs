//! Puts a violation or a lockstep difference into words, and finds the lines to point at.

use super::examiner::Problem;
use super::session::Run;
use crate::case::{Action, Program, Step};
use crate::judge::Rule;
use crate::judge::lockstep::{self, Difference, answer_text};
use crate::judge::rules::Violation;
use crate::subject::{Failure, Fields, Layout, Model, Outcome, Subject, Trace};
use crate::{Error, Result};

pub fn violation(subject: String, run: &Run, trace: &Trace, violation: &Violation) -> Problem {
    let Run { case, program, .. } = run;
    let Some(answer) = trace.answers.get(violation.answer).filter(|answer| answer.step() < program.steps.len()) else {
        return failure(subject, program, trace);
    };
    let step = program.steps[answer.step()];
    let key = violation.key.map(|key| case.key_text(key)).unwrap_or_default();
    let expected = violation.expected.map_or("nothing".into(), |value| case.value_text(value));
    let got = if step.action == Action::Index { case.value_text(answer.value) } else { answer_text(case, answer) };
    let same_key = |other: u64| violation.key.is_some_and(|key| case.key.identity(key) == case.key.identity(other));
    // The latest earlier step on the same map that `wanted` accepts, with a label.
    let earlier = |wanted: &dyn Fn(&Step) -> bool, label: String| {
        let found = program.steps[..answer.step()].iter().rposition(|other| other.map == step.map && wanted(other));
        found.map(|index| (program.line_of(index), label))
    };
    let written = || {
        earlier(
            &|other| matches!(other.action, Action::Set | Action::Add | Action::Delete) && same_key(other.key),
            format!("{key} was last written here"),
        )
    };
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
                let same_iterator = program.steps[other.step()].iterator == step.iterator;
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
        Rule::Len => (
            "has a wrong length",
            format!("the length is {} here, not {}", answer.len, violation.expected.unwrap_or(0)),
            None,
        ),
        _ => (
            "has a clone and a source that do not hold what they should",
            match violation.key {
                Some(_) => format!("for {key} it gave `{got}`, and should hold {expected}"),
                None => format!("the length is {} here, not {}", answer.len, violation.expected.unwrap_or(0)),
            },
            program.steps[..answer.step()]
                .iter()
                .rposition(|other| other.action == Action::Clone)
                .map(|index| (program.line_of(index), "the clone was made here".into())),
        ),
    };
    let mut problem = Problem::new(subject.clone(), violation.rule, format!("{subject} {message}"));
    problem.answer = Some(violation.answer);
    problem.labels = [(program.line_of(answer.step()), here)].into_iter().chain(related).collect();
    if violation.rule == Rule::TwiceNew {
        let reading = "the spec says that an entry created during iteration \"may be produced or may be skipped\"; \
            that it is produced at most once is a reading of this";
        problem.notes.push(reading.into());
    }
    problem
}

fn failure(subject: String, program: &Program, trace: &Trace) -> Problem {
    let (rule, message) = match &trace.failure {
        Some(Failure::Hang) => (Rule::Hang, format!("{subject} stopped answering")),
        Some(Failure::Crash(cause)) => (Rule::Crash, format!("{subject} crashed: {cause}")),
        None => (Rule::Crash, format!("{subject} answered to a step that does not exist")),
    };
    let label = trace
        .answers
        .last()
        .map(|last| (program.line_of(last.step()), "this was the last operation to be answered".into()));
    Problem { labels: label.into_iter().collect(), ..Problem::new(subject, rule, message) }
}

/// Runs both sides again with every field recorded, to name the first operation and field that differ.
pub fn difference(go: &mut impl Subject, model: &Model, run: &Run, program: &Program, index: usize) -> Result<Problem> {
    let fields = Fields::of(model.profile.swiss);
    let mut step = run.twin.answers.get(index).map_or(program.steps.len() - 1, |answer| answer.step());
    let mut both = |steps: Vec<Step>| -> Result<(Trace, Trace)> {
        let probe = Program { detail: true, ..program.with_steps(steps) };
        Ok((go.run(&probe)?, model.trace(&probe)))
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
    let name = go.name();
    let Some(Difference { field, place, go: theirs, twin: ours }) = named else {
        let message = format!(
            "{name} gave two different answers to one pinned case, so pinning does not hold on it:\n{}",
            run.case
        );
        return Err(Error::Environment(message));
    };
    let place = if place.is_empty() { place } else { format!(" in {place}") };
    Ok(Problem {
        labels: vec![(program.line_of(step), format!("{field}{place}: Go has {theirs}, the twin has {ours}"))],
        field: Some(field.clone()),
        answer: Some(index.min(run.twin.answers.partition_point(|answer| answer.step() <= step).saturating_sub(1))),
        ..Problem::new(name.clone(), Rule::Lockstep, format!("{name} and the twin differ in {field}"))
    })
}
