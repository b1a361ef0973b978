//! Problems that show only now and then, on a subject whose randomness cannot be pinned.

use std::time::{Duration, Instant};

use super::examiner::{Examiner, Problem};
use super::session::Run;
use crate::case::{Action, Case, Line, Op};
use crate::judge::Rule;
use crate::{Result, interrupt};

/// How long a shrink may go without progress. Its outcome depends on chance anyway, so a clock does no harm.
const TIME: Duration = Duration::from_secs(3);
/// How long it may take in all. A death or hang gets only [`TIME`], so that it is reported at once.
const TIME_IN_ALL: Duration = Duration::from_secs(15);
/// A case is reliable if a replay's tries should show its problem this often.
const MARGIN: usize = 25;
/// The showings from which a case's chance is estimated.
const SHOWINGS: usize = 6;

/// How often a replay tries `run` before it calls it clean.
pub fn retries(run: &Run) -> usize {
    (400_000 / (run.twin.answers.len() + 100)).clamp(1, 2000)
}

/// Decides which smaller cases still show a problem often enough for a replay to see it.
pub struct Odds {
    deadline: Instant,
    /// The latest that progress can move the deadline to.
    limit: Instant,
    /// The tries that the best case so far takes for one showing.
    gap: usize,
}

impl Odds {
    /// Measures the case that the shrinker starts from. `None` if its problem does not show again.
    pub fn measure(examiner: &mut dyn Examiner, run: &Run, like: &Problem) -> Result<Option<Self>> {
        let (now, in_all) = (Instant::now(), if like.is_fatal() { TIME } else { TIME_IN_ALL });
        let mut odds = Self { deadline: now + TIME, limit: now + in_all, gap: 1 };
        if like.rule == Rule::Hang {
            return Ok(Some(odds));
        }
        let shown = odds.count(examiner, run, like, showings(like), 4 * retries(run))?;
        odds.deadline = Instant::now() + TIME;
        Ok(shown.map(|(_, hits, tries)| Self { gap: tries / hits, ..odds }))
    }

    pub fn is_out_of_time(&self) -> bool {
        self.deadline < Instant::now()
    }

    /// The problem of `run`, if it is like `like` and shows reliably, or no more rarely than before.
    pub fn weigh(&mut self, examiner: &mut dyn Examiner, run: &Run, like: &Problem) -> Result<Option<Problem>> {
        let first_tries = if like.is_fatal() { 2 * self.gap - 1 } else { 3 * self.gap + 1 };
        let Some((problem, ..)) = self.count(examiner, run, like, 1, first_tries)? else { return Ok(None) };
        if like.rule == Rule::Hang {
            return Ok(Some(problem));
        }
        // The lucky first showing is left out of the estimate.
        let (wanted, rarest) = (showings(like), (retries(run) / MARGIN).min(2 * self.gap + 1).max(self.gap));
        let shown = self.count(examiner, run, like, wanted, wanted * rarest)?.filter(|shown| shown.1 == wanted);
        Ok(shown.map(|(_, hits, tries)| {
            self.gap = tries.div_ceil(hits);
            self.deadline = self.deadline.max(self.limit.min(Instant::now() + TIME));
            problem
        }))
    }

    /// Tries until `wanted` showings, at `most` so often. Gives the problem, its showings and the tries.
    fn count(
        &self,
        examiner: &mut dyn Examiner,
        run: &Run,
        like: &Problem,
        wanted: usize,
        most: usize,
    ) -> Result<Option<(Problem, usize, usize)>> {
        let (mut shown, mut hits, mut tries) = (None, 0, 0);
        while hits < wanted && tries < most && !self.is_out_of_time() {
            interrupt::check()?;
            let found = examiner.problems(run, 1)?.into_iter().find(|problem| problem.is_like(like));
            (hits, tries) = (hits + usize::from(found.is_some()), tries + 1);
            shown = found.or(shown);
        }
        Ok(shown.map(|problem| (problem, hits, tries)))
    }
}

/// Each crash costs a new process.
fn showings(problem: &Problem) -> usize {
    if problem.is_fatal() { 1 } else { SHOWINGS }
}

/// `case` without clones, if it then still breaks a rule. Only clones are audited, so a map's other faults
/// often show there first; here a loop and lookups stand in for the audits.
pub fn without_clones(examiner: &mut dyn Examiner, case: &Case) -> Result<Option<(Case, Problem)>> {
    let steps = examiner.prepare(case)?.program.steps;
    let sets = steps.iter().filter(|step| matches!(step.action, Action::Set | Action::Add)).take(4096);
    let audit: Vec<Line> = sets.map(|step| Op::Get(step.key)).chain([Op::Range(None)]).map(Line::from).collect();
    let lines = case.lines.iter().flat_map(|line| match line.op {
        Op::Clone | Op::Swap => &audit,
        _ => std::slice::from_ref(line),
    });
    let bare = case.with_lines(lines.chain(&audit).copied().collect());
    let Ok(run) = examiner.prepare(&bare) else { return Ok(None) };
    let problems = examiner.problems(&run, retries(&run).div_ceil(4))?;
    Ok(problems.into_iter().find(|problem| !examiner.waives(problem)).map(|problem| (bare, problem)))
}
