//! Subjects: the maps under test. A subject says what it can do, and runs programs. It judges nothing.

mod countdown;
mod json_lines;
mod library;
mod oracle;
mod process;
pub mod rust;

use std::time::Duration;

use countdown::Countdown;
pub use json_lines::JsonLines;
pub use library::Library;
pub use oracle::Oracle;

use crate::Result;
use crate::case::{Abilities, Failure, Hash, KeyKind, Program, Trace, ValueKind};

pub trait Subject: Send {
    fn declaration(&self) -> &Declaration;

    /// The same map in a process of its own, which starts when it is first needed.
    fn sibling(&self, mode: Mode) -> Box<dyn Subject>;

    /// Lets a subject begin on `programs` while the caller does something else. [`Subject::receive`] must follow.
    fn send(&mut self, _programs: &[&Program], _pace: Pace) -> Result<()> {
        Ok(())
    }

    /// A trace for each program. An error means that the harness could not run them.
    ///
    /// If the subject dies or stops answering, the traces end early with one that [is lost](Trace::is_lost).
    /// Answers may have been on their way, so the fault can lie in that program or in any later one.
    fn receive(&mut self, programs: &[&Program], pace: Pace) -> Result<Vec<Trace>>;

    fn run(&mut self, program: &Program, pace: Pace) -> Result<Trace> {
        self.send(&[program], pace)?;
        Ok(self.receive(&[program], pace)?.remove(0))
    }

    /// Runs a program that is no case, such as a probe or a sample. It takes as long as it needs.
    fn run_patiently(&mut self, program: &Program) -> Result<Trace> {
        let trace = self.run(program, Pace::Usual)?;
        if trace.failure == Some(Failure::Late) { self.run(program, Pace::Stepwise) } else { Ok(trace) }
    }
}

/// What a subject can do, and what it promises.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// The name in reports.
    pub name: String,
    pub keys: Vec<KeyKind>,
    pub values: Vec<ValueKind>,
    /// The hashes that it can be pinned to.
    pub hashes: Vec<Hash>,
    pub abilities: Abilities,
    pub access: Access,
    /// Successive iterations over one map differ in order.
    pub random_order: bool,
    /// How long one operation may take, if that is watched.
    pub patience: Option<Duration>,
    /// It can be killed, so a hang can be tried again without leaving a thread spinning.
    pub in_own_process: bool,
}

impl Declaration {
    fn new(name: String, abilities: Abilities) -> Self {
        Self {
            name,
            keys: KeyKind::ALL.into(),
            values: ValueKind::ALL.into(),
            hashes: vec![Hash::Portable],
            abilities,
            access: Access::Answers,
            random_order: false,
            patience: None,
            in_own_process: false,
        }
    }
}

/// How much of a subject the harness can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Answers,
    /// Also its header, its iterators and its slots.
    Structures,
    /// It can set the subject's randomness too, so the twin can follow.
    Pinned,
}

/// What a sibling is for. Only Go tells these apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Usual,
    /// Its randomness is left alone, for the statistics.
    Observed,
    /// It may misuse memory. Go overwrites what its collector frees, so that any later use of it shows.
    Throwaway,
}

/// How programs are sent, and how long their answers are waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Many steps at once, with the subject's patience for all of them.
    Usual,
    /// The same with a short wait, for when a hang is expected.
    Hurried,
    /// One step at a time, with the full patience for each. Only this can tell a hang from a slow subject.
    Stepwise,
}

impl Pace {
    pub fn limit(self, patience: Duration) -> Duration {
        if self == Self::Hurried { patience / 15 } else { patience }
    }
}
