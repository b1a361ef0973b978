//! Problems that show only now and then, on a subject whose randomness cannot be pinned.

use std::time::{Duration, Instant};

use super::shrink::pace_for;
use super::{Checker, Problem};
use crate::generate::Run;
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

/// Decides which smaller cases still show a problem often enough for a replay to see it.
pub struct Odds {
    deadline: Instant,
    /// The latest that progress can move the deadline to.
    limit: Instant,
    /// The tries that the best case so far takes for one showing.
    gap: usize,
    restarts: bool,
}

impl Odds {
    /// Measures the case that the shrinker starts from. `None` if its problem does not show again.
    pub fn measure(checker: &mut Checker, run: &Run, like: &Problem) -> Result<Option<Self>> {
        let (now, in_all) = (Instant::now(), if like.is_fatal() { TIME } else { TIME_IN_ALL });
        let mut odds = Self { deadline: now + TIME, limit: now + in_all, gap: 1, restarts: false };
        if like.rule == Rule::Hang {
            return Ok(Some(odds));
        }
        let most = 4 * checker.tries(run);
        // A process that wears out would die of any case that ran often enough, so each try of a death gets a new one.
        odds.restarts = like.is_fatal();
        let shown = odds.count(checker, run, like, showings(like), most)?;
        odds.deadline = Instant::now() + TIME;
        Ok(shown.map(|(_, hits, tries)| Self { gap: tries / hits, restarts: false, ..odds }))
    }

    pub fn is_out_of_time(&self) -> bool {
        self.deadline < Instant::now()
    }

    /// The problem of `run`, if it is like `like` and shows reliably, or no more rarely than before.
    pub fn weigh(&mut self, checker: &mut Checker, run: &Run, like: &Problem) -> Result<Option<Problem>> {
        let first_tries = if like.is_fatal() { 2 * self.gap - 1 } else { 3 * self.gap + 1 };
        let Some((problem, ..)) = self.count(checker, run, like, 1, first_tries)? else { return Ok(None) };
        if like.rule == Rule::Hang {
            return Ok(Some(problem));
        }
        // The lucky first showing is left out of the estimate.
        let (wanted, rarest) = (showings(like), (checker.tries(run) / MARGIN).min(2 * self.gap + 1).max(self.gap));
        let shown = self.count(checker, run, like, wanted, wanted * rarest)?.filter(|shown| shown.1 == wanted);
        Ok(shown.map(|(_, hits, tries)| {
            self.gap = tries.div_ceil(hits);
            self.deadline = self.deadline.max(self.limit.min(Instant::now() + TIME));
            problem
        }))
    }

    /// Tries until `wanted` showings, at `most` so often. Gives the problem, its showings and the tries.
    fn count(
        &self,
        checker: &mut Checker,
        run: &Run,
        like: &Problem,
        wanted: usize,
        most: usize,
    ) -> Result<Option<(Problem, usize, usize)>> {
        let (mut shown, mut hits, mut tries) = (None, 0, 0);
        while hits < wanted && tries < most && !self.is_out_of_time() {
            interrupt::check()?;
            if self.restarts {
                checker.restart();
            }
            let found = checker.try_once(run, pace_for(like))?.into_iter().find(|problem| problem.is_like(like));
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
