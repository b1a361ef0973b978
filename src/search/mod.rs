//! Making cases, running many of them, and turning what fails into findings.

mod attribute;
mod chance;
mod enumerate;
mod examiner;
mod explain;
pub mod fuzz;
mod generate;
mod guest;
mod library;
mod mutate;
mod reach;
mod replay;
mod rig;
pub mod sampling;
mod session;
mod shrink;
mod suite;
mod vary;

pub use attribute::{cause, shown_by_twin};
pub use chance::retries;
pub use examiner::{Examiner, Problem, Verdict, by_the_rules};
pub use generate::{FULL_ENUMERATION, ROUND, Recipe, generate};
pub use guest::{GuestExaminer, Waivers};
pub use library::LibraryExaminer;
pub use reach::Reach;
pub use replay::replay;
pub use rig::{Rig, Setup, examiner_for, plain_examiner_for};
pub use session::{Run, Session};
pub use shrink::shrink;
pub use suite::{Part, Plan, Suite};
pub use vary::reseeded;
