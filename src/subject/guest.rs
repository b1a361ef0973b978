//! Other people's maps: what they declare, and what they can report besides answers.

use super::{Answer, Failure, Outcome, Subject, Trace};
use crate::Result;
use crate::case::{Abilities, KeyKind, Program, ValueKind};

/// What a third-party map can do, and what it promises.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub name: String,
    pub keys: Vec<KeyKind>,
    pub values: Vec<ValueKind>,
    pub abilities: Abilities,
    /// Successive iterations over one map differ in order.
    pub random_order: bool,
}

/// A third-party map.
pub trait Guest: Send + 'static {
    fn declaration(&self) -> &Declaration;

    /// The same map, for another thread.
    fn sibling(&self) -> Self;

    /// Runs `programs` in one round trip. It may stop after one in which the map died or hung.
    fn run_many(&mut self, programs: &[&Program]) -> Result<Vec<Trace>>;

    /// The flags with which `gomap replay` reaches this map.
    fn flags(&self) -> String {
        String::new()
    }

    /// See [`crate::search::Examiner::restart`].
    fn restart(&mut self) {}

    /// See [`crate::search::Examiner::hurry`].
    fn hurry(&mut self, _hurried: bool) -> bool {
        false
    }
}

impl<G: Guest> Subject for G {
    fn name(&self) -> String {
        self.declaration().name.clone()
    }

    fn abilities(&self) -> Abilities {
        self.declaration().abilities
    }

    fn run(&mut self, program: &Program) -> Result<Trace> {
        Ok(self.run_many(&[program])?.remove(0))
    }
}

/// The header of a map that is built like Go's classic one. It travels in [`Answer::state`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buckets {
    /// The map has `2^b` buckets.
    pub b: u8,
    /// The overflow buckets of the current array, if the map counts them.
    pub noverflow: Option<u32>,
}

impl Buckets {
    pub(crate) fn pack(self) -> u64 {
        self.noverflow.map_or(0, |count| u64::from(count) + 1) << 16 | u64::from(self.b) << 8 | 1
    }

    pub(crate) fn of(answer: &Answer) -> Option<Self> {
        let noverflow = (answer.state >> 16).checked_sub(1).map(|count| count as u32);
        (answer.state & 1 != 0).then_some(Self { b: (answer.state >> 8) as u8, noverflow })
    }
}

/// Ends `trace` with a panic in `step`. Nothing can be expected of the map afterwards.
pub(crate) fn end_in_panic(trace: &mut Trace, step: usize, message: String) {
    trace.answers.push(Answer::new(step, Outcome::Panicked, 0, 0, 0));
    trace.failure = Some(Failure::Crash(message));
}
