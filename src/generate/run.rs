//! A case that grows line by line while the twin runs it.

use std::ops::Range;

use super::coverage::{Coverage, Moment};
use crate::case::{Abilities, Case, Expander, KeyKind, Line, Op, Outcome, Program, Trace, limits};
use crate::map::policy::Hazard;
use crate::twin::{Profile, Twin, Vitals};
use crate::{Error, Result};

/// A case with its steps and the twin's answers to them.
#[derive(Clone, Debug)]
pub struct Run {
    pub case: Case,
    pub program: Program,
    pub twin: Trace,
    pub coverage: Coverage,
}

impl Run {
    /// The steps before the one at which Go would misuse memory or never end, if there is one.
    pub fn steps_before_hazard(&self) -> Option<usize> {
        Some(self.twin.answers[self.twin.hazard?.0].step())
    }

    /// Whether Go would split a table forever. Only chosen hashes can cause that.
    pub fn never_ends(&self) -> bool {
        self.case.key == KeyKind::Chosen && matches!(self.twin.hazard, Some((_, Hazard::SplitsForever)))
    }
}

/// A [`Run`] whose case is still being written.
pub struct RunBuilder {
    /// The lines so far.
    pub case: Case,
    /// The current map as it is now.
    pub vitals: Vitals,
    /// What the last operation did.
    pub moment: Moment,
    expander: Expander,
    twin: Twin,
    coverage: Coverage,
    emptied: bool,
    growths: u32,
    slot_work: usize,
}

impl RunBuilder {
    /// Takes the header of `case`, and none of its lines.
    /// With `detail`, subjects will record every field of every answer.
    pub fn new(case: &Case, profile: &Profile, abilities: Abilities, detail: bool) -> Self {
        let mut expander = Expander::new(case, abilities);
        expander.program.detail = detail;
        Self {
            case: case.with_lines(Vec::with_capacity(case.lines.len().max(32))),
            vitals: Vitals { room: 8, tables: 1, ..Vitals::default() },
            moment: Moment { swiss: profile.swiss, ..Moment::default() },
            twin: Twin::new(profile, &expander.program),
            expander,
            coverage: Coverage::default(),
            emptied: false,
            growths: 0,
            slot_work: 0,
        }
    }

    /// Runs every line of `case`. Fails if it passes a limit.
    pub fn run(mut self, case: &Case) -> Result<Run> {
        for (index, &line) in case.lines.iter().enumerate() {
            let refuse =
                |limit: String| Err(Error::Input(format!("operation {} passes the limit of {limit}", index + 1)));
            if case.key == KeyKind::Chosen && self.vitals.len + line.op.growth() > limits::CHOSEN_ENTRIES {
                return refuse(format!("{} entries with chosen keys", limits::CHOSEN_ENTRIES));
            }
            self.push(line);
            if self.operations() > limits::OPERATIONS + 64 {
                return refuse(format!("{} single operations in a case", limits::OPERATIONS));
            }
            if self.slot_work > limits::SLOT_WORK {
                return refuse(format!("{} buckets made, cleared, cloned or ranged over in a case", limits::SLOT_WORK));
            }
        }
        Ok(self.finish())
    }

    /// Single operations so far.
    pub fn operations(&self) -> usize {
        self.twin.trace.answers.len()
    }

    pub fn abilities(&self) -> Abilities {
        self.expander.abilities
    }

    pub fn window(&self) -> Range<u32> {
        self.expander.window()
    }

    /// The key of the latest yield, if that was not long ago.
    pub fn last_yield(&self) -> Option<u64> {
        let mut recent = self.twin.trace.answers.iter().rev().take(8);
        recent.find(|answer| answer.outcome() == Outcome::Yielded).map(|answer| answer.key)
    }

    pub fn push(&mut self, line: impl Into<Line>) {
        let line = line.into();
        self.case.lines.push(line);
        self.expander.push(&self.case, line.op, self.case.entropy(self.case.lines.len() - 1));
        let answered = self.operations();
        let before = self.advance();
        self.note(line.op, before, answered);
    }

    /// Pushes `line`, a `fill` or `churn`, and lengthens it by one key or round at a time, `most` times
    /// or until `reached` accepts the vitals before and after a round.
    pub fn push_until(&mut self, line: impl Into<Line>, most: u32, mut reached: impl FnMut(&Vitals, &Vitals) -> bool) {
        let line = line.into();
        let (mut before, mut noted) = (self.vitals, None);
        self.push(line);
        let index = self.case.lines.len() - 1;
        let entropy = self.case.entropy(index);
        for _ in 0..most {
            if reached(&before, &self.vitals) {
                break;
            }
            let (whole, more) = match self.case.lines[index].op {
                Op::Fill(from, to) => (Op::Fill(from, to + 1), Op::Fill(to, to + 1)),
                Op::Churn(rounds) => (Op::Churn(rounds + 1), Op::Churn(1)),
                other => unreachable!("{other:?} cannot be lengthened"),
            };
            self.case.lines[index].op = whole;
            self.expander.extend(&self.case, more, entropy);
            before = self.advance();
            noted = Some(before);
            if before.growing != self.vitals.growing {
                self.note(more, before, self.operations());
                noted = None;
            }
        }
        if let Some(before) = noted {
            self.note(line.op, before, self.operations());
        }
    }

    /// Lets the twin run the new steps. Returns the vitals from before.
    fn advance(&mut self) -> Vitals {
        let program = &mut self.expander.program;
        if program.strings.literals().len() != self.case.strings.literals().len() {
            program.strings = self.case.strings.clone();
        }
        self.twin.catch_up(program);
        std::mem::replace(&mut self.vitals, self.twin.vitals(self.expander.current_map()))
    }

    fn note(&mut self, op: Op, before: Vitals, answered: usize) {
        let iterates = matches!(op, Op::Next(..) | Op::Drain(_) | Op::Range(_));
        let answers = if iterates { &self.twin.trace.answers[answered..] } else { &[] };
        let yields = answers.iter().filter(|answer| answer.outcome() == Outcome::Yielded).count() as u64;
        let Self { vitals: after, emptied, growths, .. } = *self;
        self.moment = Moment { op: Some(op), swiss: self.moment.swiss, before, after, yields, emptied, growths };
        self.coverage.note(&self.moment);
        let watched = self.vitals.iterators > 0;
        self.emptied = watched && (self.emptied || self.vitals.len == 0);
        self.growths = if watched { self.growths + u32::from(self.moment.grew()) } else { 0 };
        let walked = match op {
            Op::Range(Some(count)) | Op::Next(_, count) => (count as usize).saturating_mul(8) / self.vitals.len.max(1),
            Op::Make(..) | Op::Clear | Op::Clone | Op::Range(None) | Op::Drain(_) => 8,
            _ => 0,
        };
        self.slot_work += (walked.min(8) << self.vitals.size.max(before.size)) / 8;
    }

    pub fn finish(mut self) -> Run {
        self.expander.finish(&self.case);
        self.advance();
        Run { case: self.case, program: self.expander.program, twin: self.twin.trace, coverage: self.coverage }
    }
}
