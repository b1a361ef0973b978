//! What a subject answered.

use bytemuck::{Pod, Zeroable};

use crate::map::inspect::State;
use crate::map::policy::Hazard;

/// How a step, or one turn of an iteration, came out. `go-oracle/machine.go` has the same list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    Found,
    Missing,
    Yielded,
    Ended,
    Panicked,
    /// The answer's value is a digest of every slot.
    Inspected,
}

/// One answer, laid out as on the oracle's wire. A step that iterates has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Answer {
    /// The key that an iteration met, or else 0.
    pub key: u64,
    pub value: u64,
    /// A digest of the map's header and the iterator, from subjects that can see them.
    pub state: u64,
    /// The map's length afterwards.
    pub len: u32,
    tag: u32,
}

impl Answer {
    #[inline]
    pub fn new(step: usize, outcome: Outcome, key: u64, value: u64, len: usize) -> Self {
        Self { key, value, state: 0, len: len.min(u32::MAX as usize) as u32, tag: (step as u32) << 4 | outcome as u32 }
    }

    #[inline]
    pub fn step(&self) -> usize {
        (self.tag >> 4) as usize
    }

    #[inline]
    pub fn outcome(&self) -> Outcome {
        match self.tag & 15 {
            0 => Outcome::Done,
            1 => Outcome::Found,
            2 => Outcome::Missing,
            3 => Outcome::Yielded,
            4 => Outcome::Ended,
            5 => Outcome::Panicked,
            _ => Outcome::Inspected,
        }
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

/// Why a trace ends early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The last answer was a panic with this message. The subject lives, but nothing can be expected of that map.
    Panic(String),
    /// The subject died, with what is known of the cause.
    Crash(String),
    /// It took too long over one single operation.
    Hang,
    /// It took too long over many at once, which a slow subject does too.
    Late,
}

/// Everything that a subject answered to a program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub answers: Vec<Answer>,
    /// With `Program::detail`, the fields behind each answer's digest.
    pub states: Vec<State>,
    /// The words of each `Inspect` step that asked for a dump; see [`super::Layout`].
    pub dumps: Vec<Vec<u64>>,
    pub failure: Option<Failure>,
    /// The twin's alone: the first answer at which it could not follow Go, and why.
    pub hazard: Option<(usize, Hazard)>,
}

impl Trace {
    pub fn failed(failure: Failure) -> Self {
        Self { failure: Some(failure), ..Self::default() }
    }

    pub fn end_in_panic(&mut self, step: usize, message: String) {
        self.answers.push(Answer::new(step, Outcome::Panicked, 0, 0, 0));
        self.failure = Some(Failure::Panic(message));
    }

    /// Whether the subject's process ended with it.
    pub fn is_lost(&self) -> bool {
        !matches!(self.failure, None | Some(Failure::Panic(_)))
    }
}

/// One round of the digest that `go-oracle/inspect.go` also computes. A change to any one word changes it.
#[inline(always)]
pub fn absorb(digest: u64, word: u64) -> u64 {
    (digest ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

#[inline(always)]
pub fn digest(state: &State) -> u64 {
    let half = |at: usize| absorb(absorb(absorb(0, state[at]), state[at + 1]), state[at + 2]);
    half(0).wrapping_add(half(3).wrapping_mul(3))
}
