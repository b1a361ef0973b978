//! Making cases: at random, by enumeration, and from other cases. The twin runs each as it is written.

mod coverage;
mod enumerate;
mod generator;
pub mod mutate;
mod recipe;
pub mod reseed;
mod run;

pub use coverage::Coverage;
pub use recipe::{FULL_ENUMERATION, ROUND, Recipe, generate};
pub use run::{Run, RunBuilder};
