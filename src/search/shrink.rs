//! Makes a failing case small, keeping its rule and its cause.

use fastrand::Rng;

use super::attribute::shown_by_twin;
use super::chance::{self, Odds};
use super::examiner::{Examiner, Problem};
use super::session::{Run, Session};
use super::vary;
use crate::case::{Case, Form, Hash, KeyKind, Line, Op, ValueKind};
use crate::judge::Rule;
use crate::{Error, Result};

/// The work to spend, in single operations on the twin. It is a count and not a time, so that a seed
/// gives the same finding on every machine.
const BUDGET: usize = 25_000_000;
/// A case this short is not worth a long search for new randomness.
const SHORT: usize = 10;

/// The smallest case found that has a problem like `problem`, and that problem. An interrupt ends the search early.
pub fn shrink(examiner: &mut dyn Examiner, case: &Case, problem: &Problem) -> Result<(Case, Problem)> {
    if examiner.is_pinned() {
        return minimise(examiner, case, problem, None);
    }
    match shrink_unpinned(examiner, case, problem) {
        Err(Error::Interrupted) => Ok((case.clone(), problem.clone())),
        result => result,
    }
}

fn shrink_unpinned(examiner: &mut dyn Examiner, case: &Case, problem: &Problem) -> Result<(Case, Problem)> {
    let noted = |note: &str| {
        Ok((case.clone(), Problem { notes: [&problem.notes[..], &[note.into()]].concat(), ..problem.clone() }))
    };
    if problem.rule == Rule::Hang && !examiner.hurry(true) {
        return noted("the case was not shrunk, since each try could hang");
    }
    let run = examiner.prepare(case)?;
    let Some(odds) = Odds::measure(examiner, &run, problem)? else {
        return noted("it did not show again, so the case was not shrunk, and a replay may pass");
    };
    let small = minimise(examiner, case, problem, Some(odds));
    examiner.hurry(false);
    let (mut small, shown) = small?;
    // Only pinned randomness takes any notice of entropy.
    small.lines.iter_mut().for_each(|line| line.entropy = None);
    if shown.rule == Rule::Clone
        && let Some((bare, other)) = chance::without_clones(examiner, &small)?
    {
        return shrink(examiner, &bare, &other);
    }
    // What follows is what a replay will do.
    examiner.restart();
    let run = examiner.prepare(&small)?;
    if examiner.problems(&run, chance::retries(&run))?.is_empty() {
        return noted("a shrunk case did not show it reliably, so this is the case as it was found");
    }
    Ok((small, shown))
}

fn minimise(
    examiner: &mut dyn Examiner,
    case: &Case,
    problem: &Problem,
    odds: Option<Odds>,
) -> Result<(Case, Problem)> {
    let mut best = case.clone();
    best.spell_out_entropy();
    let mut shrinker = Shrinker { examiner, best, problem: problem.clone(), odds, spent: 0, rng: Rng::with_seed(1) };
    match shrinker.run() {
        Ok(()) | Err(Error::Interrupted) => Ok((shrinker.best, shrinker.problem)),
        Err(error) => Err(error),
    }
}

struct Shrinker<'a> {
    examiner: &'a mut dyn Examiner,
    best: Case,
    problem: Problem,
    /// For a subject that is not pinned, in place of the budget.
    odds: Option<Odds>,
    spent: usize,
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
        // What remains is cheap, and makes the case portable and easy to read.
        self.spent = self.spent.min(BUDGET - BUDGET / 5);
        self.simplify_header(2000)?;
        self.spent = self.spent.min(BUDGET - BUDGET / 10);
        self.reduce(0)?;
        self.tidy()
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
            let found = odds.weigh(self.examiner, run, &self.problem)?;
            return Ok(self.adopt(run, found));
        }
        let operations = run.twin.answers.len();
        self.spent += operations + 50;
        // The twin alone can tell that a known bug is gone.
        if self.problem.known.is_some()
            && shown_by_twin(&self.examiner.recipe().model, run).map(|shown| shown.0) != self.problem.known
        {
            return Ok(false);
        }
        self.spent += match self.problem.rule {
            // Each of these costs a process.
            _ if run.twin.hazard.is_some() => BUDGET / 400,
            Rule::Crash => BUDGET / 1000,
            _ => 4 * operations + 1000,
        };
        let problems = self.examiner.problems(run, 1)?;
        // A misuse of memory can turn into a hang in any candidate.
        self.spent += problems.iter().filter(|problem| problem.rule == Rule::Hang).count() * BUDGET / 8;
        let found = problems.into_iter().find(|problem| problem.is_like(&self.problem));
        Ok(self.adopt(run, found))
    }

    fn adopt(&mut self, run: &Run, found: Option<Problem>) -> bool {
        found.map(|problem| (self.best, self.problem) = (run.case.clone(), problem)).is_some()
    }

    /// Tries `case` as it is, and then in so many variants.
    fn try_case(&mut self, mut case: Case, variants: usize) -> Result<bool> {
        crate::interrupt::check()?;
        case.declare_iterators();
        if self.spent > BUDGET || self.odds.as_ref().is_some_and(Odds::is_out_of_time) || !self.examiner.accepts(&case)
        {
            return Ok(false);
        }
        if self.examiner.prepare(&case).map_or(Ok(false), |run| self.shows_problem(&run))? {
            return Ok(true);
        }
        if variants == 0 || !self.examiner.is_pinned() {
            return Ok(false);
        }
        // A churn keeps the aim that the churn with its entropy has in the best case.
        let recipe = self.examiner.recipe().clone();
        let known = vary::aims(&self.best, &recipe.model, &recipe);
        let aim_of = |line: &Line| {
            self.best.lines.iter().zip(&known).find(|(other, aim)| other.entropy == line.entropy && aim.is_some())
        };
        let aims: Vec<_> = case.lines.iter().map(|line| *aim_of(line)?.1).collect();
        for variant in 0..variants {
            if self.spent > BUDGET {
                break;
            }
            let shaken = if variant == 0 { case.clone() } else { vary::shaken(&case, &mut self.rng) };
            if self.shows_problem(&vary::aimed(&shaken, &aims, &recipe))? {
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
            while end >= chunk && self.spent <= BUDGET {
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
        let recipe = self.examiner.recipe();
        let mut session = Session::new(&self.best, &recipe.model, recipe.abilities);
        let mut lengths = Vec::new();
        for &line in &self.best.lines {
            session.push(line);
            lengths.push((session.vitals.len as u32, session.window().end));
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
        while at > 1 && self.spent <= BUDGET {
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
                (Op::Fill(a, b), Op::Set(..) | Op::Add(..) | Op::Nans(_)) => {
                    vec![Op::Fill(a, b + second.growth() as u32)]
                }
                (Op::Fill(a, b), Op::Del(_) | Op::Unfill(..)) => {
                    vec![Op::Fill(a, b.saturating_sub(second.steps() as u32).max(a))]
                }
                (Op::Set(..) | Op::Add(..) | Op::Nans(_), Op::Fill(c, d)) => {
                    vec![Op::Fill(c, d + first.growth() as u32), Op::Fill(c.saturating_sub(first.growth() as u32), d)]
                }
                (Op::Nans(a), Op::Set(..)) | (Op::Set(..), Op::Nans(a)) => vec![Op::Nans(a + 1)],
                (Op::Set(..), Op::Set(..)) => {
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
        self.spent = self.spent.min(BUDGET - BUDGET / 10);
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
            Op::Nans(_) if key.nan().is_none() => return None,
            Op::Add(key, amount) if value != ValueKind::U64 => Op::Set(key, amount),
            op => op,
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
