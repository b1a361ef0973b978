//! Makes a failing case small, keeping its rule and its cause.

use fastrand::Rng;

use super::cause::shown_by_twin;
use super::flaky::Odds;
use super::{Checker, Problem};
use crate::case::{Action, Case, Form, Hash, KeyKind, Line, Op, ValueKind};
use crate::generate::{Run, reseed};
use crate::judge::Rule;
use crate::subject::Pace;
use crate::{Error, Result};

/// The work to spend, in single operations on the twin. It is a count and not a time, so that a seed
/// gives the same finding on every machine.
const BUDGET: isize = 25_000_000;
/// A case this short is not worth a long search for new randomness.
const SHORT: usize = 10;

/// Each try of a hang is a wait, so those are short. The result is confirmed at full length.
pub fn pace_for(problem: &Problem) -> Pace {
    if problem.rule == Rule::Hang { Pace::Hurried } else { Pace::Usual }
}

/// The smallest case found that has a problem like `problem`, and that problem. An interrupt ends the search early.
pub fn shrink(checker: &mut Checker, case: &Case, problem: &Problem, odds: Option<Odds>) -> Result<(Case, Problem)> {
    let mut best = case.clone();
    best.spell_out_entropy();
    let mut shrinker = Shrinker { checker, best, problem: problem.clone(), odds, budget: 0, rng: Rng::with_seed(1) };
    match shrinker.run() {
        Ok(()) | Err(Error::Interrupted) => Ok((shrinker.best, shrinker.problem)),
        Err(error) => Err(error),
    }
}

struct Shrinker<'a> {
    checker: &'a mut Checker,
    best: Case,
    problem: Problem,
    /// For a subject that is not pinned, in place of the budget.
    odds: Option<Odds>,
    /// The work that is left.
    budget: isize,
    rng: Rng,
}

/// Smaller is better.
fn size(case: &Case) -> (usize, usize) {
    (case.lines.len(), case.steps())
}

/// A key number past those of the case's bulk operations, and past those that people write by hand.
fn unused_key_number(case: &Case) -> u32 {
    let end = |line: &Line| if let Op::Fill(_, to) = line.op { to } else { 0 };
    let used = case.lines.iter().map(end).max().unwrap_or(0) as usize + case.steps();
    (used.next_multiple_of(1000) as u32).min(crate::case::limits::KEY_NUMBERS / 2)
}

impl Shrinker<'_> {
    fn run(&mut self) -> Result<()> {
        self.budget = BUDGET;
        self.search()?;
        // The rest is cheap, and makes the case portable and easy to read. Each phase has a budget of its own.
        self.budget = BUDGET / 5;
        self.simplify_header(2000)?;
        self.budget = BUDGET / 10;
        self.reduce(0)?;
        self.budget = BUDGET / 10;
        self.tidy()
    }

    fn search(&mut self) -> Result<()> {
        if let Some(line) = self.problem.line() {
            self.try_lines(self.best.lines[..=line].to_vec(), 0)?;
        }
        self.reduce(0)?;
        self.simplify_header(100)?;
        for variants in [8, 64, 512] {
            if variants == 8 || self.best.lines.len() > SHORT {
                self.reduce(variants)?;
            }
        }
        Ok(())
    }

    /// Applies every reduction until none helps, with so many variants for each candidate.
    fn reduce(&mut self, variants: usize) -> Result<()> {
        loop {
            let before = size(&self.best);
            self.remove_lines(variants)?;
            self.replace_beginning(variants)?;
            self.merge_lines(variants)?;
            if variants == 0 {
                self.lower_arguments()?;
            }
            if size(&self.best).0 >= before.0 && (variants > 0 || size(&self.best) >= before) {
                return Ok(());
            }
        }
    }

    fn shows_problem(&mut self, run: &Run) -> Result<bool> {
        if let Some(odds) = &mut self.odds {
            let found = odds.weigh(self.checker, run, &self.problem)?;
            return Ok(self.adopt(run, found));
        }
        let operations = run.twin.answers.len() as isize;
        self.budget -= operations + 50;
        // The twin alone can tell that a known bug is gone.
        if self.problem.known.is_some()
            && shown_by_twin(&self.checker.settings.recipe.profile, run) != self.problem.known
        {
            return Ok(false);
        }
        self.budget -= match self.problem.rule {
            // Each of these costs a process.
            _ if run.twin.hazard.is_some() => BUDGET / 400,
            Rule::Crash => BUDGET / 1000,
            _ => 4 * operations + 1000,
        };
        let problems = self.checker.try_once(run, pace_for(&self.problem))?;
        // A misuse of memory can turn into a hang in any candidate.
        self.budget -= problems.iter().filter(|problem| problem.rule == Rule::Hang).count() as isize * BUDGET / 8;
        let found = problems.into_iter().find(|problem| problem.is_like(&self.problem) && !problem.once);
        Ok(self.adopt(run, found))
    }

    fn adopt(&mut self, run: &Run, found: Option<Problem>) -> bool {
        let Some(problem) = found else { return false };
        (self.best, self.problem) = (run.case.clone(), problem);
        true
    }

    /// Tries `case` as it is, and then in so many variants.
    fn try_case(&mut self, mut case: Case, variants: usize) -> Result<bool> {
        crate::interrupt::check()?;
        case.declare_iterators();
        if self.budget < 0
            || self.odds.as_ref().is_some_and(Odds::is_out_of_time)
            || self.checker.refusal(&case).is_some()
        {
            return Ok(false);
        }
        if self.checker.settings.recipe.run(&case).map_or(Ok(false), |run| self.shows_problem(&run))? {
            return Ok(true);
        }
        if variants == 0 || !self.checker.is_pinned() {
            return Ok(false);
        }
        // A churn keeps the aim that the churn with its entropy has in the best case.
        let recipe = self.checker.settings.recipe.clone();
        let known = reseed::aims(&self.best, &recipe);
        let aim_of = |line: &Line| {
            self.best.lines.iter().zip(&known).find(|(other, aim)| other.entropy == line.entropy && aim.is_some())
        };
        let aims: Vec<_> = case.lines.iter().map(|line| *aim_of(line)?.1).collect();
        for variant in 0..variants {
            if self.budget < 0 {
                break;
            }
            let shaken = if variant == 0 { case.clone() } else { reseed::shaken(&case, &mut self.rng) };
            if self.shows_problem(&reseed::aimed(&shaken, &aims, &recipe))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tries other lines, if they make a smaller case.
    fn try_lines(&mut self, lines: Vec<Line>, variants: usize) -> Result<bool> {
        let mut case = self.best.with_lines(lines);
        case.declare_iterators();
        Ok(size(&case) < size(&self.best) && self.try_case(case, variants)?)
    }

    fn try_splice(&mut self, from: usize, to: usize, ops: &[Op], variants: usize) -> Result<bool> {
        let mut lines = self.best.lines.clone();
        let entropy = lines[to - 1].entropy;
        lines.splice(from..to, ops.iter().map(|&op| Line { op, entropy }));
        self.try_lines(lines, variants)
    }

    fn remove_lines(&mut self, variants: usize) -> Result<()> {
        for iterator in 0..crate::case::limits::ITERATORS as u8 {
            let others = self.best.lines.iter().filter(|line| line.op.iterator() != Some(iterator));
            self.try_lines(others.copied().collect(), variants)?;
        }
        let mut chunk = self.best.lines.len().next_power_of_two().div_ceil(2);
        while chunk > 0 {
            let mut end = self.best.lines.len();
            while end >= chunk && self.budget >= 0 {
                self.try_splice(end - chunk, end, &[], variants)?;
                // Pairs overlap, so that an `iter` goes together with its `next` wherever they stand.
                end = (end - if chunk == 2 { 1 } else { chunk }).min(self.best.lines.len());
            }
            chunk /= 2;
        }
        Ok(())
    }

    /// Replaces the first lines with a fill that gives a map of the same length.
    fn replace_beginning(&mut self, variants: usize) -> Result<()> {
        let recipe = &self.checker.settings.recipe;
        let mut builder = recipe.builder(&self.best);
        let mut lengths = Vec::new();
        for &line in &self.best.lines {
            builder.push(line);
            lengths.push((builder.vitals.len as u32, builder.window().end));
        }
        let stride = lengths.len().div_ceil(24).max(1);
        for (last, &(len, end)) in lengths.iter().enumerate().rev().step_by(stride) {
            let to = end.max(len);
            if self.try_splice(0, last + 1, &[Op::Fill(to - len, to)], variants)? {
                break;
            }
        }
        Ok(())
    }

    /// Joins two lines into one that does about the same.
    fn merge_lines(&mut self, variants: usize) -> Result<()> {
        let mut at = self.best.lines.len();
        while at > 1 && self.budget >= 0 {
            at -= 1;
            let (first, second) = (self.best.lines[at - 1].op, self.best.lines[at].op);
            let merged: &[Op] = &match (first, second) {
                (Op::Churn(a), Op::Churn(b)) => vec![Op::Churn(a + b)],
                (Op::Nans(a), Op::Nans(b)) => vec![Op::Nans(a + b)],
                (Op::Next(i, a), Op::Next(j, b)) if i == j => vec![Op::Next(i, a.saturating_add(b))],
                (Op::Unfill(a, b), Op::Unfill(c, d)) => vec![Op::Unfill(a.min(c), b.max(d))],
                (Op::Fill(a, b), Op::Fill(c, d)) => {
                    vec![Op::Fill(a, b + (d - c)), Op::Fill(c.saturating_sub(b - a), d), Op::Fill(a.min(c), b.max(d))]
                }
                (Op::Fill(a, b), Op::Keyed(..) | Op::Nans(_)) if second.growth() > 0 => {
                    vec![Op::Fill(a, b + second.growth() as u32)]
                }
                (Op::Fill(a, b), Op::Keyed(Action::Delete, ..) | Op::Unfill(..)) => {
                    vec![Op::Fill(a, b.saturating_sub(second.steps() as u32).max(a))]
                }
                (Op::Keyed(..) | Op::Nans(_), Op::Fill(c, d)) if first.growth() > 0 => {
                    vec![Op::Fill(c, d + first.growth() as u32), Op::Fill(c.saturating_sub(first.growth() as u32), d)]
                }
                (Op::Nans(a), Op::Keyed(Action::Set, ..)) | (Op::Keyed(Action::Set, ..), Op::Nans(a)) => {
                    vec![Op::Nans(a + 1)]
                }
                (Op::Keyed(Action::Set, ..), Op::Keyed(Action::Set, ..)) => {
                    let unused = unused_key_number(&self.best);
                    vec![Op::Fill(0, 2), Op::Fill(unused, unused + 2)]
                }
                _ => vec![],
            };
            for &op in merged {
                if self.try_splice(at - 1, at + 1, &[op], variants)? {
                    break;
                }
            }
            at = at.min(self.best.lines.len());
        }
        Ok(())
    }

    fn try_op(&mut self, at: usize, op: Op) -> Result<bool> {
        let mut case = self.best.clone();
        Ok(std::mem::replace(&mut case.lines[at].op, op) != op && self.try_case(case, 0)?)
    }

    /// Lowers a number of the operation at `at` toward `least`, by ever smaller steps.
    fn lower(&mut self, at: usize, least: u32, mut number: u32, with: impl Fn(u32) -> Op) -> Result<()> {
        let mut step = number.saturating_sub(least);
        while step > 0 {
            if number >= least + step && self.try_op(at, with(number - step))? {
                number -= step;
            } else {
                step /= 2;
            }
        }
        Ok(())
    }

    fn lower_arguments(&mut self) -> Result<()> {
        for at in 0..self.best.lines.len() {
            match self.best.lines[at].op {
                Op::Make(Form::Hint, hint) => self.lower(at, 0, hint, |hint| Op::Make(Form::Hint, hint))?,
                Op::Churn(rounds) => self.lower(at, 1, rounds, Op::Churn)?,
                Op::Nans(count) => self.lower(at, 1, count, Op::Nans)?,
                Op::Next(iterator, count) => self.lower(at, 1, count, |count| Op::Next(iterator, count))?,
                Op::Range(Some(count)) => self.lower(at, 1, count, |count| Op::Range(Some(count)))?,
                Op::Fill(from, to) => self.lower_range(at, from, to, Op::Fill)?,
                Op::Unfill(from, to) => self.lower_range(at, from, to, Op::Unfill)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn lower_range(&mut self, at: usize, from: u32, to: u32, with: fn(u32, u32) -> Op) -> Result<()> {
        self.lower(at, 1, to - from, |count| with(from, from + count))?;
        let to = from + self.best.lines[at].op.steps() as u32;
        self.lower(at, 1, to - from, |count| with(to - count, to))?;
        self.try_op(at, with(0, self.best.lines[at].op.steps() as u32)).map(drop)
    }

    /// Prefers the portable hash and plain types.
    fn simplify_header(&mut self, variants: usize) -> Result<()> {
        if self.best.hash == Some(Hash::Aes) {
            self.try_case(Case { hash: Some(Hash::Portable), ..self.best.clone() }, variants)?;
        }
        let kinds = [(KeyKind::U64, ValueKind::U64), (KeyKind::U64, ValueKind::String), (KeyKind::F64, ValueKind::U64)];
        let own = [(KeyKind::U64, self.best.value), (self.best.key, ValueKind::U64)];
        for (key, value) in kinds.into_iter().chain(own) {
            if (key, value) == (self.best.key, self.best.value) {
                break;
            }
            if retyped(&self.best, key, value).map_or(Ok(false), |case| self.try_case(case, variants / 4))? {
                break;
            }
        }
        Ok(())
    }

    /// Small keys and values, iterators from `a`, and `@N` only where it matters.
    fn tidy(&mut self) -> Result<()> {
        let mut case = self.best.clone();
        let mut names = Vec::new();
        for iterator in case.lines.iter_mut().filter_map(|line| line.op.iterator_mut()) {
            if !names.contains(iterator) {
                names.push(*iterator);
            }
            *iterator = names.iter().position(|name| name == iterator).expect("just added") as u8;
        }
        self.try_case(case, 0)?;
        self.try_case(Case { seed: 0, ..self.best.clone() }, 0)?;
        for at in 0..self.best.lines.len() {
            for small in 1..=2 {
                let mut op = self.best.lines[at].op;
                match op.codes_mut() {
                    (_, Some(value)) if small == 1 => *value = self.best.value.numbered(at as u64 + 1),
                    (Some(key), _) => *key = self.best.numbered_key(1),
                    _ => {}
                }
                self.try_op(at, op)?;
            }
            let mut case = self.best.clone();
            case.lines[at].entropy = None;
            self.try_case(case, 0)?;
        }
        Ok(())
    }
}

/// `case` with other kinds, if each of its operations has a counterpart there.
fn retyped(case: &Case, key: KeyKind, value: ValueKind) -> Option<Case> {
    let mut other = Case { key, value, collide: if key == case.key { case.collide } else { 0 }, ..case.clone() };
    for index in 0..case.lines.len() {
        let mut op = match case.lines[index].op {
            op if other.meets(op.row().need) => op,
            Op::Keyed(_, key, operand) => Op::set(key, operand),
            _ => return None,
        };
        let (key_code, value_code) = op.codes_mut();
        if let Some(code) = key_code.filter(|_| key != case.key) {
            // A key that no fill can have set becomes another such key.
            let number = (0..1 << 13)
                .find(|&number| case.numbered_key(number) == *code)
                .unwrap_or((1 << 13) + *code as u32 % 1000);
            *code = if case.key.identity(*code).is_none() { key.nan()? } else { other.numbered_key(number) };
        }
        if let Some(code) = value_code.filter(|_| value != case.value) {
            *code = value.numbered(index as u64 + 1);
        }
        other.lines[index].op = op;
    }
    Some(other)
}
