//! Applies the judges to one case, with a throwaway process for any part of it in which Go may misuse memory.

use std::borrow::Cow;

use super::setup::Settings;
use super::verdict::{Answered, Judged};
use super::{Checker, Problem, cause, explain};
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

/// How a case is run.
pub struct Part<'a> {
    /// The steps that may share a process with other cases: those before Go could corrupt its memory.
    pub shared: Cow<'a, Program>,
    /// A Go that is not pinned may come to misuse memory. It shares nothing then, and runs all in a throwaway process.
    throwaway: Option<Misuse>,
}

const WENT_SILENT: &str = "Go went silent where it may have misused memory";

fn first_steps(program: &Program, count: usize) -> Program {
    program.with_steps(program.steps[..count].into())
}

impl Checker {
    pub fn safe_part<'a>(&self, run: &'a Run) -> Part<'a> {
        let Settings { recipe, bugs, .. } = &self.settings;
        let throwaway = if self.is_pinned() { None } else { cause::possible_misuse(&recipe.profile, *bugs, run) };
        let end = if self.is_pinned() { run.steps_before_hazard() } else { throwaway.map(|_| 0) };
        let shared = end.map_or(Cow::Borrowed(&run.program), |end| Cow::Owned(first_steps(&run.program, end)));
        Part { shared, throwaway }
    }

    /// Judges the trace of the shared part of `run`, and has any other part run.
    pub(super) fn judge(&mut self, run: &Run, part: &Part, trace: Trace, twin_obeys_rules: bool) -> Result<Judged> {
        let mut judged = match part.throwaway {
            _ if trace.is_lost() => self.broken_rules(run, &part.shared, trace, None),
            Some(misuse) => self.in_throwaway(run, &run.program, misuse)?,
            None if self.is_pinned() => self.in_lockstep(run, &part.shared, trace, twin_obeys_rules)?,
            None => self.broken_rules(run, &part.shared, trace, None),
        };
        if self.settings.go.is_none() && judged.answered.trace.failure.is_none() {
            judged.problems.extend(self.wrong_growth(run, &judged.answered.trace));
        }
        let end = if part.throwaway.is_some() { run.program.steps.len() } else { part.shared.steps.len() };
        judged.answered.skipped = run.program.skipped as u64 + operations_from(run, end);
        if self.is_pinned() && run.never_ends() {
            judged.skip = Some("the keys share so much of their hash that Go would split a table forever");
        } else if run.program.skipped >= run.case.lines.len().max(1) {
            judged.skip = Some("it lacks every operation in the case");
        }
        Ok(judged)
    }

    /// Runs `program` in a process that runs nothing else, and does not wait long: past `misuse` it may be lost in
    /// wild pointers, or merely slow. Before that step silence has no such excuse, and gets the full patience.
    fn in_throwaway(&self, run: &Run, program: &Program, misuse: Misuse) -> Result<Judged> {
        let mut trace = self.subject.sibling(Mode::Throwaway).run(program, Pace::Stepwise)?;
        let silent = trace.failure.take_if(|failure| *failure == Failure::Hang).is_some();
        let before_misuse = trace.answers.last().is_none_or(|last| last.step() + 1 < misuse.0);
        let mut judged = self.broken_rules(run, program, trace, Some(misuse));
        if silent && before_misuse {
            let safe = first_steps(program, misuse.0);
            let trace = self.subject.sibling(Mode::Usual).run(&safe, Pace::Stepwise)?;
            judged.problems.extend(self.broken_rules(run, &safe, trace, None).problems);
        }
        Ok(Judged { skip: silent.then_some(WENT_SILENT), ..judged })
    }

    /// The rules alone. The problems are the first known bug, each waived rule, the first violation that has no
    /// excuse, and a death or hang. Whatever else follows that violation may only be its echo.
    pub(super) fn broken_rules(&self, run: &Run, program: &Program, trace: Trace, misuse: Option<Misuse>) -> Judged {
        let (settings, mut observer) = (&self.settings, None);
        let (mut accepted, mut problems, mut only_echoes) = (trace.answers.len(), Vec::<Problem>::new(), false);
        for mut violation in rules::violations(program, &trace) {
            accepted = accepted.min(violation.answer);
            let is_waived = |rule| settings.waivers.cover(rule, Some(run.case.key.name()));
            // A failure that is known without clones is no news in a clone.
            if violation.rule == Rule::Clone && is_waived(violation.symptom) {
                violation.rule = violation.symptom;
            }
            let observer = observer.get_or_insert_with(|| Observer::new(&settings.recipe.profile, program, &trace));
            let known = cause::resembled(settings.bugs, misuse, self.is_pinned(), observer, &violation);
            let is_repeat =
                problems.iter().any(|old| known.is_some() || old.known.is_none() && old.rule == violation.rule);
            let is_death = violation.answer == trace.answers.len();
            if !is_repeat && (is_death || !only_echoes) {
                let proved = self.is_pinned() && misuse.is_some_and(|(_, bug)| known == Some(bug));
                let problem = explain::violation(self.subject.declaration(), run, &trace, &violation);
                let field = settings.waivers.scope(violation.rule, run.case.key).map(Into::into);
                let (resembles, waived) = (known.is_some() && !proved, is_waived(violation.rule));
                problems.push(Problem { known, resembles, waived, field, ..problem });
            }
            only_echoes |= known.is_none() && !is_waived(violation.rule);
        }
        Judged { answered: Answered { trace, accepted, skipped: 0 }, problems, skip: None }
    }

    fn in_lockstep(&mut self, run: &Run, program: &Program, go: Trace, twin_obeys_rules: bool) -> Result<Judged> {
        let profile = self.settings.recipe.profile;
        let twin = if run.twin.hazard.is_some() { &profile.trace(program) } else { &run.twin };
        let differs_at = lockstep::first_difference(&go, twin);
        let violation = if twin_obeys_rules && differs_at.is_none() { None } else { rules::judge(program, &go) };
        let broken = violation.map(|violation| explain::violation(self.subject.declaration(), run, &go, &violation));
        let accepted = violation.map_or(go.answers.len(), |violation| violation.answer);
        let accepted = accepted.min(differs_at.unwrap_or(accepted));
        // A hazard that this Go cannot have is a difference, or the twin could get out of any comparison.
        let unfounded = |name: &str, field: &str, what: &str| Problem {
            field: Some(field.into()),
            labels: vec![(run.program.line_of(program.steps.len()), "the twin cannot go on here".into())],
            answer: run.twin.hazard.map(|hazard| hazard.0),
            ..Problem::new(name, Rule::Lockstep, format!("the twin {what}, and {name} does not"))
        };
        let mut problems = Vec::new();
        match (differs_at, run.twin.hazard.map(|hazard| hazard.1)) {
            (Some(index), _) => {
                let difference = explain::difference(&mut *self.subject, &profile, run, program, &go, index)?;
                let notes = vec!["the twin differs from this Go, so no known bug can be ruled in or out".into()];
                // Under another release's model, Go's own known bugs would pass for new ones.
                let broken = broken.filter(|_| self.settings.model.is_none());
                let broken = broken.map(|broken| Problem { notes, once: difference.once, ..broken });
                problems.extend([difference].into_iter().chain(broken));
            }
            (_, Some(Hazard::SplitsForever)) if !run.never_ends() => {
                problems.push(unfounded(self.name(), "tables", "splits a table forever"));
            }
            (_, Some(Hazard::Corrupts(bug))) if !self.settings.bugs.has(bug) => {
                problems.push(unfounded(self.name(), bug.name(), &format!("has the bug {}", bug.name())));
            }
            (_, Some(Hazard::Corrupts(bug))) if broken.is_none() => {
                problems = self.past_hazard(run, (program.steps.len(), bug))?;
            }
            _ => {
                let known = violation.and_then(|violation| cause::proved(&profile, program, &violation));
                problems.extend(broken.map(|broken| Problem { known, ..broken }));
            }
        }
        Ok(Judged { answered: Answered { trace: go, accepted, skipped: 0 }, problems, skip: None })
    }

    /// Lets a throwaway Go run all of a case in which it misuses memory. Only its problems count: whether or
    /// not it answers, the steps from the misuse on are skipped ones.
    fn past_hazard(&self, run: &Run, misuse: Misuse) -> Result<Vec<Problem>> {
        let (profile, mut bare) = (&self.settings.recipe.profile, run.program.clone());
        bare.steps[misuse.0].collects = true;
        // Without checkpoints, whatever goes wrong is Go's doing and not the inspector's.
        bare.steps.iter_mut().filter(|step| step.action == Action::Inspect).for_each(|step| step.action = Action::Get);
        let Judged { answered: Answered { trace, .. }, mut problems, .. } = self.in_throwaway(run, &bare, misuse)?;
        // Where Go still equals the twin, the misuse did no harm, and something else is to blame.
        if let Some(violation) = rules::judge(&bare, &trace)
            && trace.failure.is_none()
            && lockstep::first_difference(&trace, &profile.trace(&bare)).is_none()
        {
            let problem = explain::violation(self.subject.declaration(), run, &trace, &violation);
            return Ok(vec![Problem { known: cause::proved(profile, &bare, &violation), ..problem }]);
        }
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
