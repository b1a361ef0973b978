//! From a subject and the judges to verdicts, and from what fails to findings.
//!
//! A [`Checker`] runs cases on one subject (`checker`), and judges each trace (`judging`). That gives a
//! [`Verdict`], which a [`Report`] counts. `suite` and `replay` decide which cases run. What fails is traced to a
//! known bug if there is one (`cause`), shown again (`reproduce`), made small (`shrink`), and saved as a [`Finding`].

mod cause;
mod checker;
mod explain;
mod finding;
mod flaky;
mod history;
mod judging;
mod promises;
mod replay;
mod reproduce;
mod sampling;
mod setup;
mod shrink;
mod suite;
#[cfg(test)]
mod tests;
mod totals;
mod verdict;
mod waivers;

pub use checker::Checker;
pub use finding::Finding;
pub use replay::replay;
pub use reproduce::{reduce, shrink_file};
pub use sampling::{Sampled, order};
pub use setup::GoOptions;
pub use suite::{Plan, SuitePart, run_suite};
pub use totals::{Report, Status, Summary};
pub use verdict::{Problem, Verdict};
pub use waivers::Waivers;
