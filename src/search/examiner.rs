//! A subject together with the judges that apply to it.

use super::explain;
use super::generate::Recipe;
use super::sampling::Sampled;
use super::session::Run;
use crate::Result;
use crate::case::Case;
use crate::judge::{Rule, rules};
use crate::map::{Bug, Bugs};
use crate::subject::{Subject, Trace};

/// The try at which a subject is first restarted. Restarts then grow ever rarer, since they are slow.
const RESTART_FROM: usize = 32;

/// Something that a case shows to be wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub subject: String,
    pub rule: Rule,
    pub known: Option<Bug>,
    /// For lockstep, the field that differs; for statistics, the test.
    pub field: Option<String>,
    pub message: String,
    /// Indices into the case's lines, each with what happened there. The first is where it shows.
    pub labels: Vec<(Option<usize>, String)>,
    pub notes: Vec<String>,
    /// The index of the answer where it shows.
    pub answer: Option<usize>,
}

impl Problem {
    pub fn new(subject: String, rule: Rule, message: String) -> Self {
        Self { subject, rule, known: None, field: None, message, labels: Vec::new(), notes: Vec::new(), answer: None }
    }

    /// The index of the line where it shows, unless that is in the checks at the case's end.
    pub fn line(&self) -> Option<usize> {
        self.labels.first()?.0
    }

    /// Whether the subject died or hung, for no known cause.
    pub fn is_fatal(&self) -> bool {
        self.known.is_none() && matches!(self.rule, Rule::Crash | Rule::Hang)
    }

    /// Whether `other` breaks the same rule for the same cause.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.rule, self.known, &self.field, &self.subject) == (other.rule, other.known, &other.field, &other.subject)
    }
}

/// What came of one case.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// The subject's answers; `None` if the case was skipped.
    pub trace: Option<Trace>,
    pub problems: Vec<Problem>,
}

/// Runs cases on one subject and judges them.
pub trait Examiner: Send {
    fn name(&self) -> String;

    /// The twin that steers cases for this subject, and what the subject can run.
    fn recipe(&self) -> &Recipe;

    /// Another examiner of the same subject, for another thread.
    fn sibling(&self) -> Result<Box<dyn Examiner>>;

    /// One verdict for each run. They may end early, with one that [ends the search](Examiner::ends_search).
    fn examine(&mut self, runs: &[Run]) -> Result<Vec<Verdict>>;

    /// Whether the subject is held in lockstep, so that a case alone decides its verdict.
    fn is_pinned(&self) -> bool {
        false
    }

    /// The statistical tests that apply, on the map that `case` leaves or else on the usual ones.
    fn statistics(&mut self, _case: Option<&Case>) -> Result<Vec<Sampled>> {
        Ok(Vec::new())
    }

    /// The known bugs that the subject must show.
    fn listed_bugs(&self) -> Bugs {
        Bugs::NONE
    }

    /// An examiner of the same Go without any runtime access.
    fn plain(&self) -> Result<Option<Box<dyn Examiner>>> {
        Ok(None)
    }

    /// What a report must say about how far this subject was checked.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Writes into `case` what `gomap replay` needs, and returns the flags that it needs besides.
    fn sign(&self, _case: &mut Case) -> String {
        String::new()
    }

    /// Whether a known-failures file excuses `problem`.
    fn waives(&self, _problem: &Problem) -> bool {
        false
    }

    /// Each death costs a process and each hang a long wait, so the first new one ends the search.
    fn ends_search(&self, problem: &Problem) -> bool {
        problem.is_fatal() && !self.waives(problem)
    }

    /// Renews whatever randomness the subject draws only once in a process.
    fn restart(&mut self) {}

    /// Makes the wait for a hang short, or long again. Returns whether this subject allows that.
    fn hurry(&mut self, _hurried: bool) -> bool {
        false
    }

    /// Whether the subject has the kinds and the hash of `case`.
    fn accepts(&self, case: &Case) -> bool {
        let Recipe { keys, values, hashes, .. } = self.recipe();
        keys.contains(&case.key)
            && values.contains(&case.value)
            && (!self.is_pinned() || case.hash.is_none_or(|hash| hashes.contains(&hash)))
    }

    /// Runs `case` on the twin, ready for [`Examiner::examine`].
    fn prepare(&self, case: &Case) -> Result<Run> {
        Run::new(case, &self.recipe().model, self.recipe().abilities)
    }

    /// The problems of one run, which gets up to `tries` tries if the subject is not pinned.
    /// Waived problems do not end the tries.
    fn problems(&mut self, run: &Run, tries: usize) -> Result<Vec<Problem>> {
        let mut problems: Vec<Problem> = Vec::new();
        for tried in 0..if self.is_pinned() { 1 } else { tries } {
            if tried >= RESTART_FROM && tried.is_power_of_two() {
                self.restart();
            }
            let mut found = self.examine(std::slice::from_ref(run))?.remove(0).problems;
            found.retain(|new| !problems.iter().any(|old| old.is_like(new)));
            problems.extend(found);
            if problems.iter().any(|problem| problem.is_fatal() || !self.waives(problem)) {
                break;
            }
        }
        Ok(problems)
    }
}

/// Runs a case on `subject`, and judges its trace by the rules.
pub fn by_the_rules(subject: &mut impl Subject, run: &Run) -> Result<Verdict> {
    let trace = subject.run(&run.program)?;
    let problem =
        rules::judge(&run.program, &trace).map(|violation| explain::violation(subject.name(), run, &trace, &violation));
    Ok(Verdict { trace: Some(trace), problems: problem.into_iter().collect() })
}
