//! Which operations and rare states a run has reached, as the twin saw them.

use std::collections::BTreeMap;

use crate::case::{Action, Op, Program};
use crate::subject::{Outcome, Trace, Vitals};

/// A state that blind input seldom reaches.
pub struct State {
    pub name: &'static str,
    /// Whether it belongs to the Swiss map or the classic one alone.
    pub swiss: Option<bool>,
    /// How many times a moment counts.
    count: fn(&Moment) -> u64,
}

/// One operation, or one stretch of a bulk operation.
pub struct Moment {
    pub op: Op,
    pub before: Vitals,
    pub after: Vitals,
    pub yields: u64,
    /// Since the oldest live iterator began, the map has been empty.
    pub emptied: bool,
    /// Since then, growth has begun this many times.
    pub growths: u32,
}

impl Moment {
    fn watched(&self) -> bool {
        self.before.iterators > 0 && self.after.iterators > 0
    }

    pub fn grew(&self) -> bool {
        let (before, after) = (self.before, self.after);
        let writes = !matches!(self.op, Op::Make(..) | Op::Clone | Op::Swap);
        writes && (after.size > before.size || after.tables > before.tables || after.growing && !before.growing)
    }

    fn split(&self) -> bool {
        self.grew() && self.after.tables > self.before.tables
    }

    fn yields_if(&self, condition: bool) -> u64 {
        if condition { self.yields } else { 0 }
    }
}

const fn state(name: &'static str, swiss: Option<bool>, count: fn(&Moment) -> u64) -> State {
    State { name, swiss, count }
}

const CLASSIC: Option<bool> = Some(false);
const SWISS: Option<bool> = Some(true);

const STATES: [State; 22] = [
    state("growth with live iterators", None, |m| (m.grew() && m.watched()).into()),
    state("yields after two growths", None, |m| m.yields_if(m.growths > 1)),
    state("emptied with live iterators", None, |m| (m.watched() && m.before.len > 0 && m.after.len == 0).into()),
    state("yields after being emptied", None, |m| m.yields_if(m.emptied)),
    state("clear with live iterators", None, |m| (matches!(m.op, Op::Clear) && m.watched()).into()),
    state("several live iterators", None, |m| (m.after.iterators > 1).into()),
    state("one insert from growth", None, |m| (m.after.room == 0 && m.after.len > 0).into()),
    state("B past 16", CLASSIC, |m| (m.after.size > 16 && m.after.worn).into()),
    state("overflow buckets", CLASSIC, |m| m.after.worn.into()),
    state("mid-growth", CLASSIC, |m| m.after.growing.into()),
    state("yields in mid-growth", CLASSIC, |m| m.yields_if(m.after.growing)),
    state("same-size growth", CLASSIC, |m| (m.grew() && m.after.same_size).into()),
    state("same-size growth with live iterators", CLASSIC, |m| (m.grew() && m.after.same_size && m.watched()).into()),
    state("yields in same-size growth", CLASSIC, |m| m.yields_if(m.after.same_size)),
    state("clear in mid-growth", CLASSIC, |m| (matches!(m.op, Op::Clear) && m.before.growing).into()),
    state("clone in mid-growth", CLASSIC, |m| (matches!(m.op, Op::Clone) && m.before.growing).into()),
    state("small map outgrown with live iterators", SWISS, |m| (m.grew() && m.before.size == 0 && m.watched()).into()),
    state("tombstones", SWISS, |m| m.after.worn.into()),
    state("clone with tombstones", SWISS, |m| (matches!(m.op, Op::Clone) && m.before.worn).into()),
    state("split", SWISS, |m| m.split().into()),
    state("split with live iterators", SWISS, |m| (m.split() && m.watched()).into()),
    state("yields in an uneven directory", SWISS, |m| m.yields_if(!m.after.tables.is_power_of_two())),
];

const OPERATIONS: [&str; 11] = ["make", "set", "add", "get", "index", "del", "clear", "clone", "yield", "end", "panic"];

/// Counts of operations and states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reach {
    operations: [u64; OPERATIONS.len()],
    states: [u64; STATES.len()],
}

impl Reach {
    /// Counts `moment`, and returns the set of its states as bits.
    #[inline]
    pub(super) fn note(&mut self, moment: &Moment, swiss: bool) -> u32 {
        let mut bits = 0;
        // Spelled out, so that each state's test is inlined: this runs for every line.
        macro_rules! count {
            ($($index:literal)*) => {
                const _: [usize; STATES.len()] = [$($index),*];
                $(if STATES[$index].swiss != Some(!swiss) {
                    let count = const { STATES[$index].count }(moment);
                    self.states[$index] += count;
                    bits |= u32::from(count > 0) << $index;
                })*
            };
        }
        count!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21);
        bits
    }

    pub(super) fn count_operations(&mut self, program: &Program, trace: &Trace) {
        for answer in &trace.answers {
            self.operations[match (answer.outcome(), program.steps[answer.step()].action) {
                (Outcome::Inspected, _) => continue,
                (Outcome::Yielded, _) => 8,
                (Outcome::Ended, _) => 9,
                (Outcome::Panicked, _) => 10,
                (_, Action::Audit) => Action::Get as usize,
                (_, action) => action as usize,
            }] += 1;
        }
    }

    pub fn add(&mut self, other: &Self) {
        let totals = self.operations.iter_mut().chain(&mut self.states);
        totals.zip(other.operations.iter().chain(&other.states)).for_each(|(total, count)| *total += count);
    }

    /// Single operations in all.
    pub fn total(&self) -> u64 {
        self.operations.iter().sum()
    }

    pub fn operations(&self) -> BTreeMap<&'static str, u64> {
        OPERATIONS.into_iter().zip(self.operations).collect()
    }

    /// The states of one family.
    pub fn states(&self, swiss: bool) -> BTreeMap<&'static str, u64> {
        let counts = STATES.iter().zip(self.states).filter(|(state, _)| state.swiss != Some(!swiss));
        counts.map(|(state, count)| (state.name, count)).collect()
    }
}
