//! Runs cases on one subject, and finds out which case is to blame when the subject dies or hangs.

use std::time::{Duration, Instant};

use super::history::History;
use super::judging::Part;
use super::setup::Settings;
use super::verdict::Judged;
use super::{Problem, Verdict, explain};
use crate::case::{Case, Failure, Program, Trace};
use crate::generate::Run;
use crate::judge::rules;
use crate::subject::{Access, Mode, Pace, Subject};
use crate::{Error, Result, interrupt};

/// The try at which a subject is first restarted. Restarts then grow ever rarer, since they are slow.
const RESTART_FROM: usize = 32;
/// No further try of one case begins after this long.
const RETRY_TIME: Duration = Duration::from_secs(5);

/// A time-out is put down to slowness if the same work takes over one in so many parts of the patience again.
const SLOW_SHARE: u32 = 3;

/// A subject together with the judges that apply to it.
pub struct Checker {
    pub settings: Settings,
    pub(super) subject: Box<dyn Subject>,
    history: History,
}

/// Cases that the subject is working on.
pub struct Sent<'a> {
    runs: &'a [Run],
    parts: Vec<Part<'a>>,
}

fn shared<'a>(parts: &'a [Part]) -> Vec<&'a Program> {
    parts.iter().map(|part| &*part.shared).collect()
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
        let parts: Vec<Part> = runs.iter().map(|run| self.safe_part(run)).collect();
        self.subject.send(&shared(&parts), Pace::Usual)?;
        if self.subject.declaration().in_own_process {
            self.history.record(runs.iter().map(|run| &run.case));
        }
        Ok(Sent { runs, parts })
    }

    pub fn finish(&mut self, Sent { runs, parts }: Sent) -> Result<Vec<Verdict>> {
        // While Go works, the rules judge the twin's traces. They stand for Go's wherever the two are equal.
        let obeys = |run: &Run| self.is_pinned() && rules::judge(&run.program, &run.twin).is_none();
        let twin_obeys_rules: Vec<bool> = runs.iter().map(obeys).collect();
        let mut traces = self.subject.receive(&shared(&parts), Pace::Usual)?;
        let lost = traces.pop_if(|trace| trace.is_lost());
        let mut verdicts = Vec::with_capacity(runs.len());
        for (index, trace) in traces.into_iter().enumerate() {
            let mut judged = self.judge(&runs[index], &parts[index], trace, twin_obeys_rules[index])?;
            for problem in judged.problems.iter_mut().filter(|problem| problem.is_new()) {
                problem.lead_up = self.history.before_last(runs.len() - index);
            }
            verdicts.push(judged.into_verdict());
        }
        if let Some(lost) = lost {
            let done = verdicts.len();
            verdicts.extend(self.blame(&runs[done..], &parts[done..], lost)?);
        }
        Ok(verdicts)
    }

    /// The subject was lost somewhere in `runs`, so each runs again alone. If none does it again, the last one
    /// takes the blame, together with all that the process had run before.
    fn blame(&mut self, runs: &[Run], parts: &[Part], mut lost: Trace) -> Result<Vec<Verdict>> {
        let lead_up = std::mem::take(&mut self.history).before_last(1);
        let (mut judged, mut recurred, mut work) = (Vec::new(), false, Duration::ZERO);
        for (run, part) in runs.iter().zip(parts) {
            // A thread that hangs cannot be killed, but it does tell where it hangs.
            let is_certain = judged.is_empty() && !self.subject.declaration().in_own_process;
            let again = if is_certain { Ok((lost.clone(), work)) } else { self.rerun(&part.shared, &mut lost) };
            let (trace, time) = match again {
                Err(Error::Interrupted) if lost.failure == Some(Failure::Late) => return Err(Error::Interrupted),
                // It cannot run again, but it has failed all the same.
                Err(_) => break,
                Ok(again) => again,
            };
            (recurred, work) = (recurred || trace.is_lost(), work + time);
            judged.push(self.judge(run, part, trace, false)?);
            if judged.last().is_some_and(|last| last.problems.iter().any(Problem::ends_search)) {
                break;
            }
        }
        // Work that takes a good share of the patience now may well have taken all of it before.
        let is_long = self.subject.declaration().patience.is_some_and(|patience| work > patience / SLOW_SHARE);
        let is_explained = recurred || lost.failure == Some(Failure::Late) && is_long;
        let failure = lost.failure.take().filter(|_| !is_explained);
        if failure.is_some() {
            let problem = explain::failure(self.subject.declaration(), failure.as_ref());
            // Any of the cases may have caused it.
            let waived = runs.iter().all(|run| self.settings.waivers.cover(problem.rule, Some(run.case.key.name())));
            let field = self.settings.waivers.scope(problem.rule, runs[0].case.key).filter(|_| waived).map(Into::into);
            judged.resize_with(runs.len(), Judged::default);
            judged[runs.len() - 1].problems.insert(0, Problem { once: true, waived, field, lead_up, ..problem });
        }
        // What it answered before it was lost still counts against it.
        for early in self.broken_rules(&runs[0], &parts[0].shared, lost, None).problems {
            if early.is_new() && !judged[0].problems.iter().any(|again| again.is_like(&early)) {
                judged[0].problems.push(early);
            }
        }
        Ok(judged.into_iter().map(Judged::into_verdict).collect())
    }

    /// Runs a suspect alone, and if it fails, once more in a new process and one step at a time. Gives the last
    /// trace and its time. A death on the way is worse than any time-out, and takes its place in `lost`.
    fn rerun(&mut self, program: &Program, lost: &mut Trace) -> Result<(Trace, Duration)> {
        let in_own_process = self.subject.declaration().in_own_process;
        let mut timed = |pace| {
            // Starting a process is no part of the work.
            self.subject.run(&program.with_steps(Vec::new()), Pace::Usual)?;
            let began = Instant::now();
            self.subject.run(program, pace).map(|trace| (trace, began.elapsed()))
        };
        let (trace, time) = timed(Pace::Hurried)?;
        if !trace.is_lost() || !in_own_process {
            return Ok((trace, time));
        }
        lost.failure = trace.failure.filter(|failure| *failure != Failure::Late).or(lost.failure.take());
        timed(Pace::Stepwise)
    }

    /// The problems of one quick try, which blames the case for whatever happens.
    pub(super) fn try_once(&mut self, run: &Run, pace: Pace) -> Result<Vec<Problem>> {
        let part = self.safe_part(run);
        let trace = self.subject.run(&part.shared, pace)?;
        Ok(self.judge(run, &part, trace, false)?.problems)
    }

    /// Runs a probe on the subject, unjudged. It must stop short of any hazard.
    pub fn probe(&mut self, program: &Program) -> Result<Trace> {
        self.subject.run_patiently(program)
    }

    /// How often a replay tries `run` before it calls it clean.
    pub(super) fn tries(&self, run: &Run) -> usize {
        if self.is_pinned() { 1 } else { (400_000 / (run.twin.answers.len() + 100)).clamp(1, 2000) }
    }

    /// The verdict of the first try, with the problems of up to `tries` in all. Waived problems do not end the tries.
    pub fn retry(&mut self, run: &Run, tries: usize) -> Result<Verdict> {
        let began = Instant::now();
        let mut judged = Judged::from(self.check_one(run)?);
        let is_enough = |problem: &Problem| problem.is_fatal() || !problem.waived;
        for tried in 1..tries {
            if judged.problems.iter().any(is_enough) || began.elapsed() > RETRY_TIME {
                break;
            }
            interrupt::check()?;
            if tried >= RESTART_FROM && tried.is_power_of_two() {
                self.restart();
            }
            let mut found = self.check_one(run)?.into_problems();
            found.retain(|new| !judged.problems.iter().any(|old| old.is_like(new)));
            judged.problems.extend(found);
        }
        Ok(judged.into_verdict())
    }
}
