//! Runs cases on one subject, and finds out which case is to blame when the subject dies or hangs.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use super::history::History;
use super::setup::Settings;
use super::{Problem, Verdict};
use crate::case::{Case, Failure, Program, Trace};
use crate::generate::Run;
use crate::judge::rules;
use crate::subject::{Access, Mode, Pace, Subject};
use crate::{Result, interrupt};

/// The try at which a subject is first restarted. Restarts then grow ever rarer, since they are slow.
const RESTART_FROM: usize = 32;
/// No further try of one case begins after this long.
const RETRY_TIME: Duration = Duration::from_secs(5);

/// A subject together with the judges that apply to it.
pub struct Checker {
    pub settings: Settings,
    pub(super) subject: Box<dyn Subject>,
    history: History,
}

/// Cases that the subject is working on.
pub struct Sent<'a> {
    runs: &'a [Run],
    programs: Vec<Cow<'a, Program>>,
}

impl Checker {
    pub(super) fn new(subject: Box<dyn Subject>, settings: Settings) -> Self {
        Self { settings, subject, history: History::default() }
    }

    pub fn name(&self) -> &str {
        &self.subject.declaration().name
    }

    /// Whether the subject is held in lockstep, so that a case alone should decide its verdict.
    pub fn is_pinned(&self) -> bool {
        self.subject.declaration().access == Access::Pinned
    }

    /// Another checker of the same subject, in a new process.
    pub(super) fn sibling(&self) -> Self {
        Self::new(self.subject.sibling(Mode::Usual), self.settings.clone())
    }

    pub(super) fn restart(&mut self) {
        *self = self.sibling();
    }

    /// Why the subject cannot run `case`, if it cannot.
    pub fn refusal(&self, case: &Case) -> Option<&'static str> {
        let recipe = &self.settings.recipe;
        if !recipe.keys.contains(&case.key) || !recipe.values.contains(&case.value) {
            return Some("it lacks the key or value kind");
        }
        let lacks_hash = self.is_pinned() && case.hash.is_some_and(|hash| !recipe.hashes.contains(&hash));
        lacks_hash.then_some("the hash is not in use on this machine or in this run")
    }

    /// One verdict for each run. They may end early, with a death or a hang that ends the search.
    pub fn check(&mut self, runs: &[Run]) -> Result<Vec<Verdict>> {
        let sent = self.send(runs)?;
        self.finish(sent)
    }

    pub fn check_one(&mut self, run: &Run) -> Result<Verdict> {
        Ok(self.check(std::slice::from_ref(run))?.remove(0))
    }

    /// The first half of [`Checker::check`]. The subject works until [`Checker::finish`] is called.
    pub fn send<'a>(&mut self, runs: &'a [Run]) -> Result<Sent<'a>> {
        let programs: Vec<Cow<Program>> = runs.iter().map(|run| self.safe_part(run)).collect();
        self.subject.send(&programs.iter().map(|program| &**program).collect::<Vec<_>>(), Pace::Usual)?;
        if self.subject.declaration().in_own_process {
            self.history.record(runs);
        }
        Ok(Sent { runs, programs })
    }

    pub fn finish(&mut self, Sent { runs, programs }: Sent) -> Result<Vec<Verdict>> {
        // While Go works, the rules judge the twin's traces. They stand for Go's wherever the two are equal.
        let lawful = |run: &Run| self.is_pinned() && rules::judge(&run.program, &run.twin).is_none();
        let lawful: Vec<bool> = runs.iter().map(lawful).collect();
        let programs: Vec<&Program> = programs.iter().map(|program| &**program).collect();
        let mut traces = self.subject.receive(&programs, Pace::Usual)?;
        let lost = traces.pop_if(|trace| trace.is_lost());
        let mut verdicts = Vec::with_capacity(runs.len());
        for (index, trace) in traces.into_iter().enumerate() {
            let (answered, mut problems) = self.judge(&runs[index], programs[index], trace, lawful[index])?;
            for problem in problems.iter_mut().filter(|problem| problem.is_new()) {
                problem.lead_up = self.history.before_last(runs.len() - index);
            }
            verdicts.push(self.verdict(&runs[index], answered, problems));
        }
        if let Some(lost) = lost {
            let done = verdicts.len();
            verdicts.extend(self.blame(&runs[done..], &programs[done..], lost)?);
        }
        Ok(verdicts)
    }

    /// The subject was lost somewhere in `runs`, so each runs again alone. If none does it again, the last one
    /// takes the blame, together with all that the process had run before.
    fn blame(&mut self, runs: &[Run], programs: &[&Program], mut lost: Trace) -> Result<Vec<Verdict>> {
        let declared = self.subject.declaration().clone();
        let lead_up = std::mem::take(&mut self.history).before_last(1);
        let (mut verdicts, mut recurred, mut work) = (Vec::new(), false, Duration::ZERO);
        for (index, (run, program)) in runs.iter().zip(programs).enumerate() {
            // Starting a process is no part of the work.
            self.subject.run(&program.with_steps(Vec::new()), Pace::Usual)?;
            let began = Instant::now();
            // A thread that hangs cannot be killed, but it does tell where it hangs.
            let is_certain = index == 0 && !declared.in_own_process;
            let mut trace = if is_certain { lost.clone() } else { self.subject.run(program, Pace::Hurried)? };
            if trace.is_lost() && declared.in_own_process {
                if trace.failure != Some(Failure::Late) {
                    lost.failure = trace.failure;
                }
                trace = self.subject.run(program, Pace::Stepwise)?;
            }
            (recurred, work) = (recurred || trace.is_lost(), work + began.elapsed());
            let (answered, mut problems) = self.judge(run, program, trace, false)?;
            // Work that takes a good share of the patience now may well have taken all of it before.
            let was_slow = lost.failure == Some(Failure::Late) && declared.patience.is_some_and(|all| work > all / 15);
            if index == 0 {
                // What it answered before it was lost still counts against it.
                let early = Trace { failure: None, ..lost.clone() };
                let early = self.broken_rules(run, program, &early, None).1.into_iter().filter(Problem::is_new);
                problems.extend(Vec::from_iter(early.filter(|early| !problems.iter().any(|now| now.is_like(early)))));
            }
            if index + 1 == runs.len() && !recurred && !was_slow {
                let once = self
                    .broken_rules(run, program, &Trace { failure: lost.failure.take(), ..Trace::default() }, None)
                    .1;
                problems
                    .splice(..0, once.into_iter().map(|once| Problem { once: true, lead_up: lead_up.clone(), ..once }));
            }
            let ends_search = problems.iter().any(Problem::ends_search);
            verdicts.push(self.verdict(run, answered, problems));
            if ends_search {
                break;
            }
        }
        Ok(verdicts)
    }

    /// The problems of one quick try, which blames the case for whatever happens.
    pub(super) fn try_once(&mut self, run: &Run, pace: Pace) -> Result<Vec<Problem>> {
        let program = self.safe_part(run);
        let trace = self.subject.run(&program, pace)?;
        Ok(self.judge(run, &program, trace, false)?.1)
    }

    /// Runs a probe on the subject, unjudged. It must stop short of any hazard.
    pub fn probe(&mut self, program: &Program) -> Result<Trace> {
        run_patiently(&mut *self.subject, program)
    }

    /// How often a replay tries `run` before it calls it clean.
    pub(super) fn tries(&self, run: &Run) -> usize {
        if self.is_pinned() { 1 } else { (400_000 / (run.twin.answers.len() + 100)).clamp(1, 2000) }
    }

    /// The verdict of the first try, with the problems of up to `tries` in all. Waived problems do not end the tries.
    pub fn retry(&mut self, run: &Run, tries: usize) -> Result<Verdict> {
        let began = Instant::now();
        let (answered, mut problems) = self.check_one(run)?.into_parts();
        for tried in 1..tries {
            if problems.iter().any(|problem| problem.is_fatal() || !problem.waived) || began.elapsed() > RETRY_TIME {
                break;
            }
            interrupt::check()?;
            if tried >= RESTART_FROM && tried.is_power_of_two() {
                self.restart();
            }
            let mut found = self.check_one(run)?.into_parts().1;
            found.retain(|new| !problems.iter().any(|old| old.is_like(new)));
            problems.extend(found);
        }
        Ok(self.verdict(run, answered, problems))
    }
}

/// Runs a program that is no case, such as a probe or a sample. It takes as long as it needs.
pub fn run_patiently(subject: &mut dyn Subject, program: &Program) -> Result<Trace> {
    let trace = subject.run(program, Pace::Usual)?;
    if trace.failure == Some(Failure::Late) { subject.run(program, Pace::Stepwise) } else { Ok(trace) }
}
