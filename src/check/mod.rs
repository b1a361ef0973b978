//! From a subject and the judges to verdicts, and from what fails to findings.
//!
//! A [`Checker`] is made for one subject (`setup`). It runs cases (`checker`), and judges each (`judging`). That
//! gives a [`Verdict`], which a [`Report`] counts (`totals`). `suite` and `replay` decide which cases run, and
//! `sampling` and `promises` gather what the statistics need.
//!
//! What fails is put into words (`explain`), traced to a known bug (`cause`) or to a waiver, shown again
//! (`reproduce`, `flaky`), made small (`shrink`), and saved as a [`Finding`].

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
pub use verdict::{Judged, Problem, Verdict};
pub use waivers::Waivers;
