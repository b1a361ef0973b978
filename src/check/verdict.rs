//! What became of one case on one subject.

use super::history::History;
use crate::case::{Action, OPERATIONS, Outcome, Program, Trace};
use crate::judge::Rule;
use crate::map::Bug;

/// Every count of cases and operations comes from these, and so does every finding about a case.
#[derive(Debug)]
pub enum Verdict {
    Passed(Answered),
    Skipped(&'static str),
    /// The problems may be known bugs, or waived.
    Failed(Answered, Vec<Problem>),
    /// It failed, and then passed when it ran again. That is a failure too.
    FailedOnce(Answered, Vec<Problem>),
}

impl Verdict {
    pub fn into_problems(self) -> Vec<Problem> {
        Judged::from(self).problems
    }
}

/// A verdict in parts, while problems may still be added.
#[derive(Default)]
pub struct Judged {
    pub answered: Answered,
    pub problems: Vec<Problem>,
    /// Why the case is no pass, even if it has no problem.
    pub skip: Option<&'static str>,
}

impl Judged {
    pub(super) fn into_verdict(self) -> Verdict {
        match (self.problems.first(), self.skip) {
            (Some(first), _) if first.once => Verdict::FailedOnce(self.answered, self.problems),
            (Some(_), _) => Verdict::Failed(self.answered, self.problems),
            (None, Some(reason)) => Verdict::Skipped(reason),
            (None, None) if self.answered.accepted == 0 => Verdict::Skipped("it gave no answer"),
            (None, None) => Verdict::Passed(self.answered),
        }
    }
}

impl From<Verdict> for Judged {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Skipped(reason) => Self { skip: Some(reason), ..Self::default() },
            Verdict::Passed(answered) => Self { answered, ..Self::default() },
            Verdict::Failed(answered, problems) | Verdict::FailedOnce(answered, problems) => {
                Self { answered, problems, skip: None }
            }
        }
    }
}

/// What the subject really did with a case.
#[derive(Debug, Default)]
pub struct Answered {
    pub trace: Trace,
    /// How many of the answers the judges accepted, from the first on.
    pub accepted: usize,
    /// Operations that the subject lacks, or that could not be judged.
    pub skipped: u64,
}

impl Answered {
    /// Adds the accepted operations to `mix`, and returns their number.
    pub fn count(&self, program: &Program, mix: &mut Mix) -> u64 {
        let before: u64 = mix.0.iter().sum();
        for answer in &self.trace.answers[..self.accepted] {
            let place = match (answer.outcome(), program.steps[answer.step()].action) {
                (Outcome::Inspected, _) => continue,
                (Outcome::Yielded, _) => OPERATIONS.len(),
                (Outcome::Ended, _) => OPERATIONS.len() + 1,
                (Outcome::Panicked, _) => OPERATIONS.len() + 2,
                (_, Action::Audit) => Action::Get as usize,
                (_, action) => action as usize,
            };
            mix.0[place] += 1;
        }
        mix.0.iter().sum::<u64>() - before
    }
}

/// Counts of single operations: by the row of each operation, and then yields, ends of iterations and panics.
#[derive(Clone, Debug, Default)]
pub struct Mix([u64; OPERATIONS.len() + 3]);

impl Mix {
    /// The other operations are counted as the single ones that they stand for.
    pub fn by_name(&self) -> std::collections::BTreeMap<&'static str, u64> {
        let single = |name: &&str| ["make", "clear", "clone"].contains(name);
        let rows = OPERATIONS.iter().map(|row| Some(row.name).filter(|name| single(name) || row.operands.has_key()));
        let names = rows.chain(["yield", "end", "panic"].map(Some));
        names.zip(self.0).filter_map(|(name, count)| Some((name?, count))).collect()
    }
}

/// Something that a case shows to be wrong.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub subject: String,
    pub rule: Rule,
    /// For lockstep, the field that differs; for statistics, the test; or the key kind that a waiver names.
    pub field: Option<String>,
    pub message: String,
    /// Indices into the case's lines, each with what happened there. The first is where it shows.
    pub labels: Vec<(Option<usize>, String)>,
    pub notes: Vec<String>,
    /// The index of the answer where it shows.
    pub answer: Option<usize>,
    pub known: Option<Bug>,
    /// It only resembles the known bug, since no twin could prove the cause.
    pub resembles: bool,
    /// A known-failures file excuses it.
    pub waived: bool,
    /// It did not show again when its case ran alone.
    pub once: bool,
    /// What the subject's process had run before.
    pub(super) lead_up: History,
}

impl Problem {
    pub(super) fn new(subject: &str, rule: Rule, message: String) -> Self {
        Self { subject: subject.into(), rule, message, ..Self::default() }
    }

    /// The index of the line where it shows, unless that is in the checks at the case's end.
    pub fn line(&self) -> Option<usize> {
        self.labels.first()?.0
    }

    /// Whether it is neither a known bug nor waived.
    pub fn is_new(&self) -> bool {
        self.known.is_none() && !self.waived
    }

    /// Whether the subject died or hung, for no known cause. Each costs a process or a long wait.
    pub(super) fn is_fatal(&self) -> bool {
        self.known.is_none() && matches!(self.rule, Rule::Crash | Rule::Hang)
    }

    pub(super) fn ends_search(&self) -> bool {
        self.is_fatal() && !self.waived
    }

    /// Whether `other` breaks the same rule for the same cause.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.rule, self.known, &self.field, &self.subject) == (other.rule, other.known, &other.field, &other.subject)
    }
}
