//! The moments of a case, and which of them a page has room for.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use crate::case::{Abilities, Action, Expander, Fields, Op, Outcome, Trace};
use crate::generate::Run;
use crate::map::inspect::State;
use crate::{Error, Result};

/// Dump words that any page may cost, and how many dumps of the largest map it may cost besides.
/// Both together keep the work in proportion to the case.
const BASE_WORDS: usize = 8 << 20;
const LARGEST_DUMPS: usize = 12;

/// `N` or `N.K`: after operation N of a case, or after the Kth single step within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct At {
    pub operation: usize,
    pub step: Option<usize>,
}

impl FromStr for At {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let number =
            |text: &str| text.parse().map_err(|_| "expected an operation such as 3, or a step in it such as 3.20");
        let (operation, step) = text.split_once('.').map_or((text, None), |(operation, step)| (operation, Some(step)));
        Ok(Self { operation: number(operation)?, step: step.map(number).transpose()? })
    }
}

impl fmt::Display for At {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.operation)?;
        self.step.map_or(Ok(()), |step| write!(f, ".{step}"))
    }
}

/// The instant after one single operation, or after a line that has none, such as `swap`.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// An index into the case's lines. One past the last stands for the checks at the end.
    pub line: usize,
    /// Counts from 1 within the line. The `make` that a case leaves unsaid is 0.
    pub step: usize,
    /// The latest of Go's answers.
    pub answer: usize,
    /// That answer is this moment's own.
    pub answered: bool,
    /// The slot of the map to show.
    pub map: u8,
}

/// Every moment up to where Go had to stop.
pub struct Timeline {
    pub moments: Vec<Moment>,
    /// The line that Go did not finish, if any.
    pub cut: Option<usize>,
    lines: usize,
}

impl Timeline {
    pub fn new(run: &Run, go: &Trace, abilities: Abilities) -> Self {
        let Run { case, program, twin, .. } = run;
        let lines = case.lines.len();
        let cut = twin.hazard.map(|(answer, _)| program.line_of(twin.answers[answer].step()).unwrap_or(lines));
        let mut expander = Expander::new(case, abilities);
        let (mut moments, mut next) = (Vec::with_capacity(go.answers.len()), 0);
        for line in 0..=cut.unwrap_or(lines) {
            let op = case.lines.get(line).map(|line| line.op);
            let end = program.line_ends.get(line).map_or(usize::MAX, |&end| end as usize);
            let mut step = 0;
            while let Some(answer) = go.answers.get(next).filter(|answer| answer.step() < end) {
                let source = program.steps[answer.step()];
                if answer.outcome() != Outcome::Inspected {
                    step += usize::from(source.action != Action::Make || matches!(op, Some(Op::Make(..))));
                    moments.push(Moment { line, step, answer: next, answered: true, map: source.map });
                }
                next += 1;
            }
            let Some(op) = op else { break };
            expander.push(case, op, 0);
            if step == 0 && cut != Some(line) {
                moments.push(Moment { line, step: 1, answer: next - 1, answered: false, map: expander.current_map() });
            }
        }
        Self { moments, cut, lines }
    }

    /// The last moment of `line`, or else of the lines before it.
    pub fn end_of(&self, line: usize) -> usize {
        self.moments.partition_point(|moment| moment.line <= line).saturating_sub(1)
    }

    /// The last moment before the checks at the end.
    pub fn end(&self) -> usize {
        self.end_of(self.lines.saturating_sub(1))
    }

    /// The moment of an answer. A checkpoint has none, and counts toward the moment before it.
    pub fn of_answer(&self, answer: usize) -> usize {
        let is_before = |moment: &Moment| moment.answer < answer || moment.answer == answer && moment.answered;
        self.moments.partition_point(is_before).saturating_sub(1)
    }

    /// The moment that `at` names. `stop` says why the timeline is cut, if it is.
    pub fn find(&self, at: At, stop: Option<&str>) -> Result<usize> {
        let refuse = |cause: String| Err(Error::Input(format!("--at {at}: {cause}")));
        let line = match at.operation.checked_sub(1) {
            Some(line) if line < self.lines => line,
            _ if self.lines == 0 => return refuse("the case has no operations".into()),
            _ => return refuse(format!("the case has operations 1 to {}", self.lines)),
        };
        let wanted = (line, at.step.unwrap_or(usize::MAX));
        let last = self.end_of(line);
        match self.moments.binary_search_by_key(&wanted, |moment| (moment.line, moment.step)) {
            Ok(index) => Ok(index),
            Err(index) if index == self.moments.len() && self.cut.is_some_and(|cut| cut <= line) => {
                refuse(stop.unwrap_or_default().into())
            }
            Err(_) if at.step.is_none() => Ok(last),
            Err(_) => refuse(format!("operation {} has steps 1 to {}", at.operation, self.moments[last].step)),
        }
    }

    /// About `most` moments in order: all if they fit. Those in `needed` and the ones just before them are
    /// always there. The rest are shared evenly between the neighbours of `needed[0]`, the ends of lines,
    /// the moments around growth, and the case as a whole.
    pub fn choose(&self, go: &Trace, fields: Fields, needed: &[usize], most: usize) -> Vec<usize> {
        let count = self.moments.len();
        let state = |index: usize| &go.states[self.moments[index].answer];
        let shapes: Vec<_> =
            fields.header.iter().filter(|field| ["B", "growing", "dirLen"].contains(&field.name)).collect();
        let grew = |&index: &usize| shapes.iter().any(|field| field.get(state(index)) != field.get(state(index - 1)));
        let cost =
            |index: usize| 2 * (go.answers[self.moments[index].answer].len as usize + groups(state(index), fields));
        let growths: Vec<usize> = (1..count).filter(grew).collect();
        let ends: Vec<usize> =
            (1..count).filter(|&index| self.moments[index].step <= 1).map(|index| index - 1).collect();
        let mut wishes: [Box<dyn Iterator<Item = usize>>; 4] = [
            Box::new(spread(ends.len()).map(|index| ends[index])),
            Box::new(spread(growths.len()).flat_map(|index| [growths[index], growths[index] - 1, growths[index] + 1])),
            Box::new(spread(count)),
            Box::new((1..count).flat_map(|distance| [needed[0] + distance, needed[0].saturating_sub(distance)])),
        ];
        let mut chosen: BTreeSet<usize> = needed.iter().flat_map(|&index| [index.saturating_sub(1), index]).collect();
        let mut words = BASE_WORDS + LARGEST_DUMPS * (0..count).map(cost).max().unwrap_or(0);
        for _ in 0..2 * most {
            for index in wishes.iter_mut().filter_map(Iterator::next).filter(|&index| index < count) {
                if chosen.len() < most && cost(index) <= words && chosen.insert(index) {
                    words -= cost(index);
                }
            }
        }
        chosen.into_iter().collect()
    }
}

/// At most this many buckets or groups, leaving out overflow buckets.
fn groups(state: &State, fields: Fields) -> usize {
    const GROUPS_IN_FULL_TABLE: usize = 128;
    if fields.swiss {
        fields.get("dirLen", state) as usize * GROUPS_IN_FULL_TABLE
    } else {
        3 << fields.get("B", state) >> 1
    }
}

/// The numbers below `count`, in an order of which every prefix is spread evenly.
fn spread(count: usize) -> impl Iterator<Item = usize> {
    let bits = count.next_power_of_two().ilog2();
    (0..1_usize << bits)
        .map(move |index| index.reverse_bits().unbounded_shr(usize::BITS - bits))
        .filter(move |&index| index < count)
}
