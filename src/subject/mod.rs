//! Subjects: whatever can run a program and return a trace.

mod external;
mod go_type;
pub(crate) mod guest;
mod layout;
mod library;
mod machine;
mod oracle;
pub(crate) mod process;
mod trace;
mod twin;

pub use external::External;
pub use guest::{Buckets, Declaration, Guest};
pub use layout::{Fields, Group, Layout, Part};
pub use library::LibrarySubject;
pub use machine::{Machine, Reply, Stop, interpret};
pub use oracle::{Mode, Oracle};
pub use trace::{Answer, Failure, Outcome, Trace};
pub(crate) use twin::grown;
pub use twin::{Fault as PlantedFault, Model, Twin, Vitals};

use crate::Result;
use crate::case::{Abilities, Program};

/// Something that runs programs.
pub trait Subject {
    /// The name in reports.
    fn name(&self) -> String;

    fn abilities(&self) -> Abilities;

    /// Runs `program` from a fresh start. If the subject itself fails, the trace says so; an error
    /// means that the harness could not run it.
    fn run(&mut self, program: &Program) -> Result<Trace>;
}
