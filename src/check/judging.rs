//! Applies the judges to one trace.

use std::borrow::Cow;

use super::verdict::Answered;
use super::{Checker, Problem, Verdict, cause, explain};
use crate::Result;
use crate::case::{Action, Failure, Outcome, Program, Release, Trace};
use crate::generate::Run;
use crate::judge::{Rule, lockstep, rules};
use crate::map::Bug;
use crate::map::policy::Hazard;
use crate::subject::{Mode, Pace};
use crate::twin::{Observer, growth};

/// The step from which a known bug may make Go misuse memory.
pub type Misuse = (usize, Bug);

/// The single operations of `run` from `step` on.
fn operations_from(run: &Run, step: usize) -> u64 {
    let later = run.twin.answers.iter().rev().take_while(|answer| answer.step() >= step);
    later.filter(|answer| answer.outcome() != Outcome::Inspected).count() as u64
}

impl Checker {
    /// The steps of `run` that may share a process with other cases: those before Go could corrupt its memory.
    pub(super) fn safe_part<'a>(&self, run: &'a Run) -> Cow<'a, Program> {
        let end = if self.is_pinned() { run.steps_before_hazard() } else { self.possible_misuse(run).map(|_| 0) };
        end.map_or(Cow::Borrowed(&run.program), |end| {
            Cow::Owned(run.program.with_steps(run.program.steps[..end].into()))
        })
    }

    fn possible_misuse(&self, run: &Run) -> Option<Misuse> {
        cause::possible_misuse(&self.settings.recipe.profile, self.settings.bugs, run)
    }

    pub(super) fn verdict(&self, run: &Run, answered: Answered, problems: Vec<Problem>) -> Verdict {
        if problems.is_empty() && self.is_pinned() && run.never_ends() {
            return Verdict::Skipped("the keys share so much of their hash that Go would split a table forever");
        }
        Verdict::new(answered, problems)
    }

    /// Judges the trace of `program`, the safe part of `run`. `lawful` means that the twin's is known to break no rule.
    pub(super) fn judge(
        &mut self,
        run: &Run,
        program: &Program,
        mut trace: Trace,
        lawful: bool,
    ) -> Result<(Answered, Vec<Problem>)> {
        let mut judged_steps = program.steps.len();
        let (accepted, mut problems) = if self.is_pinned() && !trace.is_lost() {
            self.in_lockstep(run, program, &trace, lawful)?
        } else if program.steps.is_empty() && !trace.is_lost() {
            trace = self.run_throwaway(&run.program)?;
            let answered = trace.answers.last().map_or(0, |last| last.step() + 1);
            judged_steps = if trace.failure.is_none() { answered } else { run.program.steps.len() };
            self.broken_rules(run, &run.program, &trace, self.possible_misuse(run))
        } else {
            self.broken_rules(run, program, &trace, None)
        };
        if self.settings.go.is_none() && trace.failure.is_none() {
            problems.extend(self.wrong_growth(run, &trace));
        }
        let skipped = run.program.skipped as u64 + operations_from(run, judged_steps);
        Ok((Answered { trace, accepted, skipped }, problems))
    }

    /// Runs `program` in a process that runs nothing else. If that goes silent, it may be lost in wild pointers
    /// or merely slow. Its trace then just ends, and the rest is not judged.
    fn run_throwaway(&self, program: &Program) -> Result<Trace> {
        let mut trace = self.subject.sibling(Mode::Throwaway).run(program, Pace::Stepwise)?;
        trace.failure.take_if(|failure| *failure == Failure::Hang);
        Ok(trace)
    }

    /// The rules alone. Gives the number of answers before the first violation, and the problems: the first
    /// known bug, each waived rule, the first violation that has no excuse, and a death or hang.
    pub(super) fn broken_rules(
        &self,
        run: &Run,
        program: &Program,
        trace: &Trace,
        misuse: Option<Misuse>,
    ) -> (usize, Vec<Problem>) {
        let (settings, mut observer) = (&self.settings, None);
        let (mut accepted, mut problems, mut only_echoes) = (trace.answers.len(), Vec::<Problem>::new(), false);
        for mut violation in rules::violations(program, trace) {
            accepted = accepted.min(violation.answer);
            let is_waived = |rule| settings.waivers.cover(rule, Some(run.case.key.name()));
            // A failure that is known without clones is no news in a clone.
            if violation.rule == Rule::Clone && is_waived(violation.symptom) {
                violation.rule = violation.symptom;
            }
            let observer = observer.get_or_insert_with(|| Observer::new(&settings.recipe.profile, program, trace));
            let known = cause::resembled(settings.bugs, misuse, observer, &violation);
            let repeats =
                |old: &Problem| if known.is_some() { true } else { old.known.is_none() && old.rule == violation.rule };
            if (!only_echoes || violation.answer == trace.answers.len()) && !problems.iter().any(repeats) {
                let proved = self.is_pinned() && misuse.is_some_and(|(_, bug)| known == Some(bug));
                let problem = explain::violation(self.subject.declaration(), run, trace, &violation);
                let field = settings.waivers.scope(violation.rule, run.case.key).map(Into::into);
                let (resembles, waived) = (known.is_some() && !proved, is_waived(violation.rule));
                problems.push(Problem { known, resembles, waived, field, ..problem });
            }
            only_echoes |= known.is_none() && !is_waived(violation.rule);
        }
        (accepted, problems)
    }

    fn in_lockstep(&mut self, run: &Run, program: &Program, go: &Trace, lawful: bool) -> Result<(usize, Vec<Problem>)> {
        let profile = self.settings.recipe.profile;
        let twin = if run.twin.hazard.is_some() { &profile.trace(program) } else { &run.twin };
        let differs_at = lockstep::first_difference(go, twin);
        let violation = if lawful && differs_at.is_none() { None } else { rules::judge(program, go) };
        let broken = violation.map(|violation| explain::violation(self.subject.declaration(), run, go, &violation));
        let accepted = violation.map_or(go.answers.len(), |violation| violation.answer);
        if let Some(index) = differs_at {
            let difference = explain::difference(&mut *self.subject, &profile, run, program, go, index)?;
            let notes = vec!["the twin differs from this Go, so no known bug can be ruled in or out".into()];
            // Under another release's model, Go's own known bugs would pass for new ones.
            let broken = broken.filter(|_| self.settings.model.is_none());
            let broken = broken.map(|broken| Problem { notes, once: difference.once, ..broken });
            return Ok((accepted.min(index), [difference].into_iter().chain(broken).collect()));
        }
        let known = violation.and_then(|violation| cause::proved(&profile, program, &violation));
        // A hazard that this Go cannot have is a difference, or the twin could get out of any comparison.
        let unfounded = |field: &str, what: &str| Problem {
            field: Some(field.into()),
            labels: vec![(run.program.line_of(program.steps.len()), "the twin cannot go on here".into())],
            answer: run.twin.hazard.map(|hazard| hazard.0),
            ..Problem::new(self.name(), Rule::Lockstep, format!("the twin {what}, and {} does not", self.name()))
        };
        let problems = match run.twin.hazard.map(|hazard| hazard.1) {
            Some(Hazard::SplitsForever) if !run.never_ends() => vec![unfounded("tables", "splits a table forever")],
            Some(Hazard::Corrupts(bug)) if !self.settings.bugs.has(bug) => {
                vec![unfounded(bug.name(), &format!("has the bug {}", bug.name()))]
            }
            Some(Hazard::Corrupts(bug)) if broken.is_none() => self.past_hazard(run, (program.steps.len(), bug))?,
            _ => broken.map(|broken| Problem { known, ..broken }).into_iter().collect(),
        };
        Ok((accepted, problems))
    }

    /// Lets a throwaway Go run all of a case in which it misuses memory.
    fn past_hazard(&self, run: &Run, misuse: Misuse) -> Result<Vec<Problem>> {
        let (profile, mut bare) = (&self.settings.recipe.profile, run.program.clone());
        bare.steps[misuse.0].collects = true;
        // Without checkpoints, whatever goes wrong is Go's doing and not the inspector's.
        bare.steps.iter_mut().filter(|step| step.action == Action::Inspect).for_each(|step| step.action = Action::Get);
        let trace = self.run_throwaway(&bare)?;
        let Some(violation) = rules::judge(&bare, &trace) else { return Ok(Vec::new()) };
        // Where Go still equals the twin, the misuse did no harm, and something else is to blame.
        if trace.failure.is_none() && lockstep::first_difference(&trace, &profile.trace(&bare)).is_none() {
            let problem = explain::violation(self.subject.declaration(), run, &trace, &violation);
            return Ok(vec![Problem { known: cause::proved(profile, &bare, &violation), ..problem }]);
        }
        let mut problems = self.broken_rules(run, &bare, &trace, Some(misuse)).1;
        for problem in problems.iter_mut().filter(|problem| problem.known == Some(misuse.1)) {
            problem.notes.push("the twin shows that Go misuses memory here, so the symptom may vary".into());
            if problem.rule == Rule::Crash {
                problem.labels = vec![(run.program.line_of(misuse.0), "Go misuses memory here".into())];
            }
        }
        Ok(problems)
    }

    /// A map that reports B must grow as Go's does.
    fn wrong_growth(&self, run: &Run, trace: &Trace) -> Option<Problem> {
        let (step, theirs, go) = growth::first_difference(&self.settings.recipe.profile, &run.program, trace)?;
        let (name, release) = (self.name(), self.settings.model.unwrap_or(Release::OLDEST));
        Some(Problem {
            field: Some("B".into()),
            labels: vec![(run.program.line_of(step), format!("B is {theirs} here, and {go} in Go"))],
            waived: self.settings.waivers.cover(Rule::Lockstep, Some("B")),
            ..Problem::new(name, Rule::Lockstep, format!("{name} and Go {release} differ in B"))
        })
    }
}
